"""What the finders that go by a layout have in common."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.entities import Entities, Origin
from medner.rules.quantities import Place
from medner.spans import Spans


class Name(NamedTuple):
    start: int
    end: int
    type: str


class Known:
    """Some entities, for looking up one place at a time."""

    def __init__(self, entities: Entities, chosen: Mask) -> None:
        self.spans = entities.spans[chosen]
        self._types = entities.type[chosen]
        self._type_names = entities.type_names
        self._starts = self.spans.start.tolist()

    def last_in(self, start: int, end: int) -> Name | None:
        """The last one that overlaps a stretch."""
        row = bisect_left(self._starts, end) - 1
        while row > 0 and self._starts[row - 1] == self._starts[row]:  # The longest comes first.
            row -= 1
        if row < 0 or self.spans.end[row] <= start:
            return None
        return Name(self._starts[row], int(self.spans.end[row]), self._type_names[self._types[row]])


def in_notes(batch: Batch, positions: Ints) -> Mask:
    return ~batch.is_tcm[batch.text.document_of(positions)]


def with_names(
    batch: Batch, names: Sequence[Name], kind: str, noise: Sequence[Place] = ()
) -> Batch:
    """The batch with names that a layout vouches for, and with nothing inside `noise`.

    A name replaces what it overlaps. But an entity of its `kind` with the same span stands, and so
    does a finding that holds it.
    """
    if not (names or noise):
        return batch
    found = batch.entities.spans
    dropped = found.within(Spans(*np.array([(0, 0), *sorted(noise)], np.int64).T))
    if not names:
        return batch.keep(~dropped) if dropped.any() else batch
    starts, ends, types = zip(*sorted(set(names), key=lambda n: (n.start, -n.end, n)), strict=True)
    type_names = sorted(set(types))
    numbers = np.array([*map(type_names.index, types)])
    new = Entities.of(Spans(np.array(starts), np.array(ends)), numbers, type_names, Origin.RULE)
    new = new[new.spans.is_outermost()]
    new = new[~np.isin(_keys(new.spans), _keys(found[batch.are(kind) & ~dropped]))]
    stands = batch.are("finding") & _hold_a_name(found, new.spans)
    dropped |= found.overlaps(new.spans) & ~stands
    return batch.keep(~dropped).add(new) if len(new) or dropped.any() else batch


def _keys(spans: Spans) -> Ints:
    return spans.start << 32 | spans.length


def _hold_a_name(found: Spans, names: Spans) -> Mask:
    """Which spans hold a name, and more on both sides: 左乳结节BI-RADS 3类."""
    inner = names.start.searchsorted(found.start, side="right")
    return np.append(names.end, np.iinfo(np.int64).max)[inner] < found.end
