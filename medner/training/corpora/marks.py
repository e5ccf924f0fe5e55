"""From spans as a labelling tool wrote them to checked labels in code points."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from medner.errors import UsageError
from medner.training.examples import Label

# In quotes, brat writes a line break as a space, and Label Studio as a backslash and an n.
_SPACING = re.compile(r"(?:\s|\\n)+")


class Mark(NamedTuple):
    """A span in the file's own units."""

    start: int
    end: int
    type: str
    quote: str | None
    """The span's text, where the file repeats it."""
    place: str
    """The file and line, for errors."""


class Counting(NamedTuple):
    """A way to count offsets. The default is ours: code points, end exclusive."""

    utf16: bool = False
    crlf_as_one: bool = False
    inclusive: bool = False
    counts_bom: bool = False

    def labels(self, text: str, marks: Sequence[Mark]) -> list[Label | None]:
        """Each mark in code points; None if it is outside the text or is not what it quotes."""
        index = self._code_point_of_unit(text)
        labels: list[Label | None] = []
        for start, end, label, quote, _ in marks:
            start, end = start - self.counts_bom, end - self.counts_bom + self.inclusive
            fits = 0 <= start < end < len(index) and _agrees(text[index[start] : index[end]], quote)
            labels.append(Label(index[start], index[end], label) if fits else None)
        return labels

    def _code_point_of_unit(self, text: str) -> Sequence[int]:
        if not (self.utf16 or self.crlf_as_one):
            return range(len(text) + 1)
        index: list[int] = []
        for at, character in enumerate(text):
            if not (self.crlf_as_one and text[at - 1 : at + 1] == "\r\n"):
                index += [at, at] if self.utf16 and character > "\uffff" else [at]
        return [*index, len(text)]


# Older versions of Label Studio count UTF-16 units, and CMeEE's first edition includes the end.
_COUNTINGS = (
    Counting(),
    Counting(utf16=True),
    Counting(inclusive=True),
    Counting(crlf_as_one=True),
    Counting(utf16=True, crlf_as_one=True),
    Counting(counts_bom=True),
    Counting(counts_bom=True, crlf_as_one=True),
)


def to_labels(text: str, marks: Sequence[Mark]) -> list[Label]:
    """Another counting than ours is taken only if every quote confirms it."""
    attempts = []
    for counting in _COUNTINGS if all(mark.quote for mark in marks) else _COUNTINGS[:1]:
        labels = counting.labels(text, marks)
        if None not in labels:
            return list(filter(None, labels))
        attempts.append(labels)
    closest = min(attempts, key=lambda labels: labels.count(None))
    raise _misplaced(marks[closest.index(None)], len(text))


def _agrees(found: str, quote: str | None) -> bool:
    return not quote or _SPACING.sub(" ", found) == _SPACING.sub(" ", quote)


def _misplaced(mark: Mark, size: int) -> UsageError:
    if mark.start >= mark.end:
        fault = "is empty or reversed"
    elif mark.start < 0 or mark.end > size:
        fault = f"is outside its text of {size} characters"
    else:
        fault = "does not hold the words that it quotes"
    return UsageError(
        f"{mark.place}: the span [{mark.start}, {mark.end}) {fault}. Correct its offsets."
    )
