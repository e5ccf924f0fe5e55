"""From spans as a labelling tool wrote them to checked labels in code points."""

import logging
import re
from collections.abc import Sequence
from typing import NamedTuple

from medner.errors import UsageError
from medner.training.examples import Label

_log = logging.getLogger(__name__)

_RAGGED = re.compile(r"^[\s，。；：、]|[\s，。；：、]$|[\r\n]")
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


def counted_as_shown(records: Sequence[tuple[str, Sequence[Mark]]]) -> Counting:
    """How a file without quotes counts CR LF, which tools in a browser see as one character.

    Under the wrong counting, spans begin or end in a line break or a punctuation mark.
    """
    ours, shown = Counting(), Counting(crlf_as_one=True)
    unsure = [
        (text, marks)
        for text, marks in records
        if any("\r\n" in text[: mark.end] and not mark.quote for mark in marks)
    ]

    def ragged(counting: Counting) -> int:
        return sum(
            label is None or bool(_RAGGED.search(text[label.start : label.end]))
            for text, marks in unsure
            for label in counting.labels(text, marks)
        )

    if unsure and ragged(ours) == ragged(shown):
        _log.warning("%s: CR LF is counted as two characters", unsure[0][1][0].place)
    return min((ours, shown), key=ragged)


def to_labels(text: str, marks: Sequence[Mark], usual: Counting = _COUNTINGS[0]) -> list[Label]:
    """Another counting than the file's usual one is taken only if every quote confirms it."""
    attempts = []
    for counting in _COUNTINGS if all(mark.quote for mark in marks) else [usual]:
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
