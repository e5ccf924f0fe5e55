"""Ranges of code points and places among them, in columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from medner.arrays import Ints, Mask, kernel, offsets_of

_NEARBY = 8
_FEW = 200
"""For fewer positions, calling a kernel costs more than it saves."""


@dataclass(frozen=True, slots=True)
class Spans:
    """Half-open ranges into one array of code points."""

    start: Ints
    end: Ints

    @classmethod
    def empty(cls) -> Self:
        return cls(np.empty(0, np.int64), np.empty(0, np.int64))

    @classmethod
    def between(cls, offsets: Ints) -> Self:
        """The ranges from each offset to the next."""
        return cls(offsets[:-1], offsets[1:])

    @classmethod
    def concat(cls, parts: Sequence["Spans"]) -> Self:
        parts = parts or [cls.empty()]
        return cls(
            np.concatenate([part.start for part in parts]),
            np.concatenate([part.end for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, rows: Ints | Mask | slice) -> "Spans":
        if isinstance(rows, np.ndarray) and rows.dtype == np.bool_:
            (kept,) = rows.nonzero()  # Several times faster than applying the mask twice.
            return Spans(self.start.take(kept), self.end.take(kept))
        return Spans(self.start[rows], self.end[rows])

    @property
    def length(self) -> Ints:
        return self.end - self.start

    def positions(self) -> Ints:
        """Every position of every span, span by span."""
        if not len(self.start):
            return self.start
        length = self.length
        offsets = offsets_of(length)
        return np.arange(offsets[-1]) + (self.start - offsets[:-1]).repeat(length)

    def mask(self, size: int) -> Mask:
        """Which of `size` positions some span covers."""
        covered = np.zeros(size, np.bool_)
        covered[self.positions()] = True
        return covered

    def containing(self, positions: Ints) -> Ints:
        """The span that holds each position, or -1. The spans must be sorted and disjoint."""
        rows = count_before(self.start, positions + 1) - 1
        if len(self):
            rows[positions >= self.end[rows]] = -1
        return rows

    def overlaps(self, others: "Spans") -> Mask:
        """Which spans share a position with one of `others`, which must be sorted by start."""
        if not (len(self.start) and len(others.start)):  # as is usual in a short text
            return np.zeros(len(self.start), np.bool_)
        return others._reach().take(count_before(others.start, self.end)) > self.start

    def within(self, others: "Spans") -> Mask:
        """Which spans lie inside, or equal, one of `others`, which must be sorted by start."""
        return others._reach()[count_before(others.start, self.start + 1)] >= self.end

    def is_outermost(self) -> Mask:
        """Which spans overlap no earlier one. They must be sorted by start."""
        return self.start >= self._reach()[:-1]

    def outermost(self) -> "Spans":
        return self[self.is_outermost()] if len(self.start) > 1 else self

    def _reach(self) -> Ints:
        """The furthest end among the first none, one, two and so on of the spans."""
        return np.maximum.accumulate(np.concatenate([[0], self.end]))


def in_order(*parts: Spans) -> Spans:
    spans = Spans.concat(parts)
    return spans[spans.start.argsort(kind="stable")]


def runs(mask: Mask) -> Spans:
    """The stretches where `mask` is set."""
    padded = np.zeros(len(mask) + 2, np.bool_)
    padded[1:-1] = mask
    (edges,) = (padded[1:] != padded[:-1]).nonzero()
    return Spans(edges[::2], edges[1::2])


def count_before(marks: Ints, positions: Ints) -> Ints:
    """How many of the sorted `marks` stand before each position: a faster `searchsorted`."""
    if positions.size < _FEW or positions.ndim > 1:
        return marks.searchsorted(positions)
    return _count_before(*(np.ascontiguousarray(each, np.int64) for each in (marks, positions)))


def last_before(marks: Ints, positions: Ints) -> Ints:
    """For each position, the last of the sorted `marks` at or before it, or -1."""
    return np.concatenate([[-1], marks]).take(count_before(marks, positions + 1))


def first_after(marks: Ints, positions: Ints, default: int) -> Ints:
    """For each position, the first of the sorted `marks` at or after it."""
    return np.concatenate([marks, [default]]).take(count_before(marks, positions))


def is_at(positions: Ints, marks: Ints) -> Mask:
    """Which positions are among the sorted `marks`."""
    if not len(marks):
        return np.zeros(positions.shape, np.bool_)
    return marks.take(count_before(marks, positions), mode="clip") == positions


@kernel
def _count_before(marks: Ints, positions: Ints) -> Ints:
    """Positions mostly come in order, so each answer is first looked for just after the last."""
    counts, count = np.empty(len(positions), np.int64), 0
    for row, position in enumerate(positions):
        is_onward = count == 0 or marks[count - 1] < position
        if is_onward and count + _NEARBY < len(marks) and position <= marks[count + _NEARBY]:
            first = np.uint64(count)  # An unsigned index needs no check for counting from the end.
            for step in range(_NEARBY):
                count += marks[first + np.uint64(step)] < position
        else:
            count, left = 0, len(marks)
            while left:
                half = (left + 1) // 2
                count += half * (marks[count + half - 1] < position)
                left //= 2
        counts[row] = count
    return counts
