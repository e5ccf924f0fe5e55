"""Cutting text into what a network reads at once, and grouping that by length."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from medner.arrays import Ints, kernel
from medner.folding import FoldedText
from medner.spans import Spans


@dataclass(frozen=True, slots=True)
class Windows:
    read: Spans
    kept: Spans
    """The part of each window whose tags count. These parts are disjoint."""

    def __len__(self) -> int:
        return len(self.read)

    def __getitem__(self, rows: Ints) -> "Windows":
        return Windows(self.read[rows], self.kept[rows])


def make_windows(text: FoldedText, sentences: Spans, size: int) -> Windows:
    """Pack adjacent sentences of a document into windows of at most `size` characters.

    A longer sentence is read in overlapping windows, so every character is seen in context.
    """
    document = text.document_of(sentences.start)
    start, end, kept_start, kept_end = _pack(sentences.start, sentences.end, document, size)
    return Windows(Spans(start, end), Spans(kept_start, kept_end))


def group_by_length(lengths: Ints, budget: int, *, multiple: int = 1) -> Iterator[Ints]:
    """Rows of similar length, each group within `budget` characters once padded."""
    order = np.argsort(-lengths, kind="stable")
    at = 0
    while at < len(order):
        count = max(1, budget // lengths[order[at]])
        count = count // multiple * multiple or count
        yield order[at : at + count]
        at += count


@kernel
def _pack(start: Ints, end: Ints, document: Ints, size: int) -> Ints:
    context = size // 6
    stride = size - 2 * context
    windows = np.empty((4, len(start) + (end - start).sum() // stride), np.int64)
    count = row = 0
    while row < len(start):
        first, last = start[row], end[row]
        row += 1
        while (
            row < len(start)
            and start[row] == last
            and document[row] == document[row - 1]
            and end[row] - first <= size
        ):
            last = end[row]
            row += 1
        kept = first
        while kept < last:
            left = max(first, kept - context)
            right = min(left + size, last)
            windows[0, count], windows[1, count], windows[2, count] = left, right, kept
            kept = last if right == last else right - context
            windows[3, count] = kept
            count += 1
    return windows[:, :count].copy()
