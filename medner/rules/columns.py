"""Small operations on columns, with names that say what they do."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Ints, Mask
from medner.spans import Spans, first_after, last_before

NONE = -1
"""In the place of a row number."""


class Groups:
    """Runs of consecutive rows. `opens` marks the first row of each."""

    def __init__(self, opens: Mask) -> None:
        self.of = np.cumsum(opens) - 1
        """The run of each row."""
        self.first = np.flatnonzero(opens)
        self.last = np.append(self.first, len(opens))[1:] - 1

    @property
    def sizes(self) -> Ints:
        return self.last - self.first + 1

    def count(self, mask: Mask) -> Ints:
        return np.bincount(self.of[mask], minlength=len(self.first))

    def any(self, mask: Mask) -> Mask:
        """For each row, whether `mask` is set anywhere in its run."""
        return self.count(mask)[self.of] > 0

    def at_first(self, mask: Mask) -> Mask:
        return mask[self.first][self.of]

    def at_last(self, mask: Mask) -> Mask:
        return mask[self.last][self.of]

    def so_far(self, mask: Mask) -> Mask:
        """For each row, whether `mask` is set for it or an earlier one of its run."""
        total = np.cumsum(mask)
        return total > (total - mask)[self.first][self.of]

    def from_here(self, mask: Mask) -> Mask:
        """For each row, whether `mask` is set for it or a later one of its run."""
        total = np.cumsum(mask)
        return total[self.last][self.of] > total - mask

    def earlier(self, mask: Mask) -> Mask:
        """For each row, whether `mask` is set for an earlier row of its run."""
        before = np.cumsum(mask) - mask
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


def take(values: pa.Array, rows: Ints) -> pa.Array:
    """The values at some rows, and null where the row is NONE."""
    return values.take(pa.array(rows, mask=rows == NONE))


def is_among(strings: pa.Array, *wanted: str) -> Mask:
    if not len(strings):
        return np.zeros(0, np.bool_)
    return pc.is_in(strings, pa.array(wanted, pa.string())).to_numpy(zero_copy_only=False)


def holds(spans: Spans, marks: Ints) -> Mask:
    """Which spans hold one of the sorted `marks`."""
    return marks.searchsorted(spans.end) > marks.searchsorted(spans.start)


def marks_in(spans: Spans, marks: Ints) -> tuple[Ints, Ints]:
    """Each span paired with each of the sorted `marks` that it holds, as rows of the two."""
    first = marks.searchsorted(spans.start)
    inside = Spans(first, np.maximum(first, marks.searchsorted(spans.end)))
    return np.repeat(np.arange(len(spans)), inside.length), inside.positions()
