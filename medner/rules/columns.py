"""Small operations on columns, with names that say what they do."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Ints, Mask
from medner.spans import Spans, count_before, first_after, last_before

NONE = -1
"""In the place of a row number."""
_BEYOND = 1 << 62
_FEW = 16
"""So many strings are quicker to look at in Python."""


class Groups:
    """Runs of consecutive rows. `opens` marks the first row of each."""

    def __init__(self, opens: Mask) -> None:
        self.of: Ints = opens.cumsum() - 1
        """The run of each row."""
        (self.first,) = opens.nonzero()
        self.last = following(self.first, len(opens)) - 1

    @property
    def sizes(self) -> Ints:
        return self.last - self.first + 1

    def count(self, mask: Mask) -> Ints:
        return np.bincount(self.of.compress(mask), minlength=len(self.first))

    def any(self, mask: Mask) -> Mask:
        """For each row, whether `mask` is set anywhere in its run."""
        return self.count(mask)[self.of] > 0

    def at_first(self, mask: Mask) -> Mask:
        return mask[self.first][self.of]

    def at_last(self, mask: Mask) -> Mask:
        return mask[self.last][self.of]

    def so_far(self, mask: Mask) -> Mask:
        """For each row, whether `mask` is set for it or an earlier one of its run."""
        total: Ints = mask.cumsum()
        return total > (total[self.first] - mask[self.first])[self.of]

    def from_here(self, mask: Mask) -> Mask:
        """For each row, whether `mask` is set for it or a later one of its run."""
        total: Ints = mask.cumsum()
        return total[self.last][self.of] > total - mask

    def earlier(self, mask: Mask) -> Mask:
        """For each row, whether `mask` is set for an earlier row of its run."""
        before: Ints = mask.cumsum() - mask
        return before > before[self.first][self.of]

    def first_of(self, mask: Mask) -> Ints:
        """For each run, its first row where `mask` is set, or NONE."""
        row = first_after(np.flatnonzero(mask), self.first, NONE)
        return np.where(row <= self.last, row, NONE)

    def last_of(self, mask: Mask) -> Ints:
        """For each run, its last row where `mask` is set, or NONE."""
        row = last_before(np.flatnonzero(mask), self.last)
        return np.where(row >= self.first, row, NONE)


def previous(values: np.ndarray) -> np.ndarray:
    """Each row's predecessor, and the last row for the first. `np.roll` is far slower to call."""
    return np.concatenate([values[-1:], values[:-1]])


def following(values: np.ndarray, last: object) -> np.ndarray:
    """Each row's successor, and `last` for the last row."""
    return np.concatenate([values, [last]])[1:]


def preceding(values: np.ndarray, first: object) -> np.ndarray:
    """Each row's predecessor, and `first` for the first row."""
    return np.concatenate([[first], values])[:-1]


def pick(values: np.ndarray, rows: Ints, default: object) -> np.ndarray:
    """The values at some rows, and `default` where the row is NONE."""
    return np.concatenate([values, [default]])[rows]


def merged(*marks: Ints) -> Ints:
    """All marks, sorted. `np.union1d` is far slower."""
    return np.sort(np.concatenate(marks), kind="stable")


def take(values: pa.Array, rows: Ints) -> pa.Array:
    """The values at some rows, and null where the row is NONE."""
    return values.take(pa.array(rows, mask=rows == NONE))


def is_among(strings: pa.Array, *wanted: str) -> Mask:
    if len(strings) <= _FEW:
        return np.array([string in wanted for string in strings.to_pylist()], np.bool_)
    if len(wanted) == 1:
        return pc.equal(strings, *wanted).fill_null(False).to_numpy(zero_copy_only=False)
    return pc.is_in(strings, pa.array(wanted, pa.string())).to_numpy(zero_copy_only=False)


def holds(spans: Spans, marks: Ints) -> Mask:
    """Which spans hold one of the sorted `marks`."""
    if not len(marks):
        return np.zeros(len(spans), np.bool_)
    return first_after(marks, spans.start, _BEYOND) < spans.end


def first_in(spans: Spans, marks: Ints) -> Ints:
    """The row of the first of the sorted `marks` that each span holds, or NONE."""
    row = count_before(marks, spans.start)
    return np.where(pick(marks, row, _BEYOND) < spans.end, row, NONE)


def marks_in(spans: Spans, marks: Ints) -> tuple[Ints, Ints]:
    """Each span paired with each of the sorted `marks` that it holds, as rows of the two."""
    first = count_before(marks, spans.start)
    inside = Spans(first, np.maximum(first, count_before(marks, spans.end)))
    return np.arange(len(spans)).repeat(inside.length), inside.positions()
