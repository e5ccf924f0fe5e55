"""The relations of an entry's herb or acupoint: what it treats and does, and its names and foes."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from medner.batch import Batch
from medner.entities import Annotations, Relations
from medner.rules.books.entries import Entries, Entry
from medner.rules.books.outline import Marks, Span
from medner.rules.pack import RulePack

ORIGIN = "monograph"

_LABEL = re.compile("[【〔](?P<label>[^】〕]{1,3})[】〕]")
_SENTENCE = re.compile(r"[^。;\n○()]+")
_OPENING = 100
"""This near the name, a finding needs no verb to be an indication."""
_REACH = 120


def relate_entries(batch: Batch, rules: RulePack) -> Annotations:
    if not (found := batch.reading(Entries)):
        return Annotations()
    reader = _Uses(batch, rules)
    pairs: dict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
    for entry in found.entries:
        for head in reader.remedies.touching(*entry.name)[:1]:
            for type, origin, tail in reader.of(entry):
                pairs[type, origin].append((tail, head) if type == "alias_of" else (head, tail))
    groups = (Relations(type, *np.array(p).T, origin=origin) for (type, origin), p in pairs.items())
    return Annotations(relations=tuple(groups))


class _Words:
    def __init__(self, rules: RulePack) -> None:
        self.giving = rules.regex("{monograph_words.giving}")
        self.caution = rules.regex("{monograph_words.cautions}")
        self.asides = rules["monograph_words"]["asides"]
        self.foe = rules.regex("{incompatibilities}")
        self.kind_of_foe = rules["incompatibilities"].name_of


class _Uses:
    def __init__(self, batch: Batch, rules: RulePack) -> None:
        self._text = batch.text.string
        self._words = rules.compiled(_Words)
        self.remedies = Marks(batch, "herb", "acupoint")
        self._formulas = Marks(batch, "formula")
        self._effects, self._findings = Marks(batch, "effect"), Marks(batch, "indication")

    def of(self, entry: Entry) -> Iterator[tuple[str, str, int]]:
        """The type, the origin and the other entity of each relation."""
        for alias in entry.aliases:
            yield from (("alias_of", ORIGIN, row) for row in self.remedies.touching(*alias))
        if entry.type == "herb":
            yield from self._foes(entry)
        given_at = entry.name[1] + _OPENING - _REACH
        for start, end in self._statements(entry):
            effects, findings = (
                self._effects.touching(start, end),
                self._findings.touching(start, end),
            )
            if not (effects or findings) or self._words.caution.search(self._text, start, end):
                continue
            if self._names_formula(start, end):
                continue
            yield from (("has_effect", ORIGIN, row) for row in effects)
            verb = self._words.giving.search(self._text, start, end)
            for row, at, _ in self._findings.within(start, end):
                if (verb and verb.start() < at) or at < given_at + _REACH:
                    given_at = max(given_at, at - _REACH + 12)  # A list goes on.
                    yield "treats", ORIGIN, row

    def _names_formula(self, start: int, end: int) -> bool:
        """Then it speaks of that. A name without its form, such as 补中益气, may be an effect."""
        return any(
            self._text[stop - 1] in "汤丸散丹饮膏" for *_, stop in self._formulas.within(start, end)
        )

    def _statements(self, entry: Entry) -> Iterator[Span]:
        """Its sentences, but for those under a label such as 【集解】."""
        start, is_aside = entry.name[1], False
        for label in [*_LABEL.finditer(self._text, start, entry.end), None]:
            if not is_aside:
                end = label.start() if label else entry.end
                yield from (found.span() for found in _SENTENCE.finditer(self._text, start, end))
            if label:
                start, is_aside = label.end(), label["label"] in self._words.asides

    def _foes(self, entry: Entry) -> Iterator[tuple[str, str, int]]:
        """畏, 恶 or 反, and the list of herbs right after it."""
        for cue in self._words.foe.finditer(self._text, entry.name[1], entry.end):
            at = cue.end()
            while end := self.remedies.end_of(at):
                yield (
                    "incompatible_with",
                    self._words.kind_of_foe[cue[0]],
                    self.remedies.touching(at, end)[0],
                )
                at = end + (self._text[end] in "、及 ")
