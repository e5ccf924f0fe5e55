"""A text with its identifiers replaced, and the way from the old text's places to the new one's."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from datetime import date
from functools import cached_property
from typing import NamedTuple

import numpy as np

from medner.arrays import Ints
from medner.folding import FoldedText
from medner.privacy.finder import Findings
from medner.privacy.identifiers import AGE, DATE, OLDEST_AGE, blanked
from medner.privacy.moving import rewritten
from medner.privacy.secret import Secret

_BEFORE_ROW = 200
"""A cell's words are looked for from so many characters before its row."""


class Replacement(NamedTuple):
    start: int
    end: int
    """In the document's text as it was."""
    kind: str
    new: str


class Redaction:
    """Of one document."""

    def __init__(
        self, old: str, findings: Findings, places: Ints, new_words: Sequence[str]
    ) -> None:
        """`places` has the offset in `old` of each folded character."""
        self.old, self._findings, self._places = old, findings, places
        self.replacements = [
            Replacement(int(places[start]), int(places[end - 1]) + 1, kind, new)
            for (start, end, kind), new in zip(findings.identifiers, new_words, strict=True)
        ]
        self._starts = [replacement.start for replacement in self.replacements]
        self._ends = [replacement.end for replacement in self.replacements]
        pieces, reached, self._growth = [], 0, [0]
        for start, end, _, new in self.replacements:
            pieces += [old[reached:start], new]
            self._growth.append(self._growth[-1] + len(new) - (end - start))
            reached = end
        self.text = "".join([*pieces, old[reached:]])
        self._quotes: dict[str, str | None] = {}

    def start(self, old: int) -> int:
        """Where a span starts now. One that began inside an identifier takes in all of it."""
        passed = bisect_right(self._ends, old)
        if passed < len(self._starts):
            old = min(old, self._starts[passed])
        return old + self._growth[passed]

    def end(self, old: int) -> int:
        begun = bisect_left(self._starts, old)
        return (max(old, self._ends[begun - 1]) if begun else old) + self._growth[begun]

    def touches(self, start: int, end: int) -> bool:
        return bisect_right(self._ends, start) < bisect_left(self._starts, end)

    def quote(self, cell: str, folded: str, near: int) -> str | None:
        """What a cell's words have become, or None if they aren't the text's."""
        if cell not in self._quotes:
            self._quotes[cell] = self._quote(cell, folded, max(near - _BEFORE_ROW, 0))
        return self._quotes[cell]

    def _quote(self, cell: str, folded: str, near: int) -> str | None:
        if not folded or self._rest.find(folded, near) >= 0 or folded in self._rest:
            return cell  # The new text shows these words anyway.
        if (at := self._findings.text.find(folded)) < 0:
            return None
        start, end = self._places[at], self._places[at + len(folded) - 1] + 1
        return self.text[self.start(start) : self.end(end)]

    @cached_property
    def _rest(self) -> str:
        return blanked(self._findings.text, self._findings.identifiers)


def redactions(
    texts: Sequence[str],
    folded: FoldedText,
    found: Sequence[Findings],
    *,
    patients: Sequence[str],
    days: Sequence[date | None],
    secret: Secret,
) -> Iterator[Redaction]:
    """`days` are those on which the texts were written, where known."""
    places = np.split(folded.source_index, folded.documents.end[:-1])
    for number, findings in enumerate(found):
        new_words = list(_new_words(findings, patients[number], days[number], secret))
        own_places = places[number] - folded.source_offsets[number]
        yield Redaction(texts[number], findings, own_places, new_words)


def _new_words(findings: Findings, patient: str, day: date | None, secret: Secret) -> Iterator[str]:
    dates = rewritten(findings.dates, secret.offset(patient), day)
    for start, end, kind in findings.identifiers:
        if kind == AGE:
            yield f"{OLDEST_AGE + 1}+"
        else:
            moved = next(dates) if kind == DATE else None
            yield moved or secret.placeholder(patient, kind, findings.text[start:end])
