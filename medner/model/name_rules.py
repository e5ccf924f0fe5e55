"""The three rules of Bao, Song, Zhang and Sun, which add names that a model missed.

A candidate is a stretch between punctuation, cue words and the model's entities. It is added if:

1. it is a known name, and follows a leading word or comes before a trailing one;
2. it is a known name or is spelled like one, and a joining word ties it to a known name;
3. it is spelled like a name, and follows a leading word or comes before a trailing one.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from medner.arrays import Codes, Mask
from medner.batch import Batch
from medner.codes import character_class
from medner.entities import Entities, Origin
from medner.spans import Spans, runs
from medner.text.lexicon import MISSING, Lexicon
from medner.text.sentences import PUNCTUATION

Lists = Mapping[str, Sequence[str]]

_IS_MARK = character_class(PUNCTUATION + '\n ()"“”')


class NameRules:
    def __init__(self, numbers: Sequence[int], cues: Lists, types: Mapping[str, Lists]) -> None:
        """`cues` are leading, trailing and joining words. Each type has names, and the characters
        that stand first, middle and last in them."""
        self._numbers = numbers
        words = sorted({word for listed in cues.values() for word in listed})
        self._cues = Lexicon(words)
        self._is_kind = {kind: np.isin(words, listed) for kind, listed in cues.items()}
        self._types = {name: _Spelling(lists) for name, lists in types.items()}

    def __call__(self, batch: Batch, sentences: Spans, found: Entities) -> Entities:
        codes, size = batch.text.codes, len(batch.text)
        cues, word = self._cues.longest(codes)
        taken = found.spans.mask(size)
        free = sentences.mask(size) & ~taken & ~_IS_MARK.take(codes) & ~cues.mask(size)
        candidates = runs(free)

        leading, trailing, joining = (
            cues[self._is_kind[kind][word]] for kind in ("leading", "trailing", "joining")
        )
        cued = np.isin(candidates.start, leading.end) | np.isin(candidates.end, trailing.start)
        # A cue or a joining word inside one of the model's entities ties nothing together.
        joining = joining[~taken[joining.start]]
        neighbours = Spans.concat([candidates, found.spans])

        added, is_open = [], np.ones(len(candidates), np.bool_)
        for name, spelling in self._types.items():
            known, alike = spelling.is_name(codes, candidates), spelling.fits(codes, candidates)
            joined = _joined(candidates, joining, neighbours[spelling.is_name(codes, neighbours)])
            rules = {1: known & cued, 2: (known | alike) & joined, 3: alike & cued}
            chosen = is_open & np.any([rules[number] for number in self._numbers], 0)
            added.append(Entities.of(candidates[chosen], 0, [name], Origin.RULE))
            is_open &= ~chosen
        return Entities.merge(found, *added)


class _Spelling:
    def __init__(self, lists: Lists) -> None:
        self._names = Lexicon(lists["names"])
        self._first, self._middle, self._last = (
            np.array([*map(ord, lists[place])], np.int32) for place in ("first", "middle", "last")
        )

    def is_name(self, codes: Codes, spans: Spans) -> Mask:
        return self._names.lookup(codes, spans) != MISSING

    def fits(self, codes: Codes, spans: Spans) -> Mask:
        """Which spans of several characters have each character from the list for its place."""
        strangers = np.cumsum(~np.isin(codes, self._middle))
        return (
            (spans.length > 1)
            & np.isin(codes[spans.start], self._first)
            & np.isin(codes[spans.end - 1], self._last)
            & (strangers[spans.end - 2] == strangers[spans.start])
        )


def _joined(spans: Spans, joining: Spans, names: Spans) -> Mask:
    """Which spans have one of the `joining` words between them and one of `names`."""
    before_name = joining.start[np.isin(joining.end, names.start)]
    after_name = joining.end[np.isin(joining.start, names.end)]
    return np.isin(spans.end, before_name) | np.isin(spans.start, after_name)
