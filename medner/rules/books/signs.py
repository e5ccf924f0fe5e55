"""The words that tell a patient's story from a theory: 余诊之, 遂, 二剂, 而愈."""

from bisect import bisect_left

import numpy as np

from medner.arrays import Ints
from medner.batch import Batch
from medner.rules.columns import holds
from medner.rules.pack import RulePack
from medner.spans import Spans
from medner.text.lexicon import Lexicon

_AFTER_OUTCOME = 16


class _Words:
    def __init__(self, rules: RulePack) -> None:
        kinds, outcomes = {**rules["story_signs"].lists}, rules["outcomes"]
        kinds["course"] = kinds["course"] + outcomes["improved"] + outcomes["unchanged"]
        kinds["outcome"] = outcomes["cured"] + outcomes["died"]
        self.lexicon = Lexicon([word for words in kinds.values() for word in words])
        self.kind = np.repeat(np.arange(len(kinds)), [len(words) for words in kinds.values()])
        self.teller, self.outcome = map([*kinds].index, ("teller", "outcome"))


class Signs:
    def __init__(self, batch: Batch, rules: RulePack) -> None:
        self._words = rules.compiled(_Words)
        found, word = self._words.lexicon.longest(batch.text.codes)
        kinds = self._words.kind[word]
        self._by_kind = [found.start[kinds == kind] for kind in range(self._words.outcome + 1)]
        self.after_outcomes: Ints = found.end[kinds == self._words.outcome]
        self._starts, self._kinds = found.start.tolist(), kinds.tolist()

    def count(self, start: int, end: int) -> int:
        """Of the kinds of sign in a span."""
        return len({*self._within(start, end)})

    def counts(self, spans: Spans) -> Ints:
        return np.sum([holds(spans, starts) for starts in self._by_kind], axis=0)

    def has_teller(self, start: int, end: int) -> bool:
        return self._words.teller in self._within(start, end)

    def ends_in_outcome(self, end: int) -> bool:
        """Whether a passage does, but for a few words."""
        return self._words.outcome in self._within(end - _AFTER_OUTCOME, end)

    def _within(self, start: int, end: int) -> list[int]:
        return self._kinds[bisect_left(self._starts, start) : bisect_left(self._starts, end)]
