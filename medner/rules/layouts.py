"""What the finders that go by a layout have to go on, and what they find."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.entities import Entities, Origin
from medner.rules.quantities import Place
from medner.spans import Spans, in_order
from medner.text.lexicon import Lexicon


class Name(NamedTuple):
    start: int
    end: int
    type: str


class Known:
    """Some entities, for looking up one place at a time."""

    def __init__(self, entities: Entities, chosen: Mask) -> None:
        self._entities = entities
        (self._rows,) = chosen.nonzero()
        self.spans = entities.spans[self._rows]
        self._starts, self._ends = self.spans.start.data, self.spans.end.data

    def last_in(self, start: int, end: int) -> Name | None:
        """The last one that overlaps a stretch."""
        at = bisect_left(self._starts, end) - 1
        while at > 0 and self._starts[at - 1] == self._starts[at]:  # The longest comes first.
            at -= 1
        if at < 0 or self._ends[at] <= start:
            return None
        kind = self._entities.type_names[self._entities.type[self._rows[at]]]
        return Name(self._starts[at], self._ends[at], kind)

    def has(self, start: int, end: int) -> bool:
        found = self.last_in(start, start + 1)
        return found is not None and found[:2] == (start, end)


class Layout:
    """The names that a batch's notes vouch for, and the stretches where nothing is an entity."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.text = batch.text.string
        self.noise: list[Place] = []
        self._noise_spans: list[Spans] = []
        self._names: list[Name] = []
        self._is_taken = bytearray(len(self.text))
        self._known: dict[tuple[str, ...], Known] = {}
        self._has_books = batch.is_tcm.any()

    def known(self, *kinds: str) -> Known:
        """The entities of some types or traits."""
        if kinds not in self._known:
            self._known[kinds] = Known(self.batch.entities, self.batch.are(*kinds))
        return self._known[kinds]

    @cached_property
    def terms(self) -> Known:
        """The ontology's tests."""
        return Known(self.batch.matches, self.batch.matches.is_type("exam", "lab_test"))

    def is_in_note(self, at: int) -> bool:
        text = self.batch.text
        return not (self._has_books and self.batch.is_tcm[text.document_of(np.array([at]))[0]])

    def find(self, lexicon: Lexicon) -> tuple[Spans, Ints]:
        """Its longest matches in the notes."""
        spans, word = lexicon.longest(self.batch.text.codes)
        if not self._has_books:
            return spans, word
        in_note = ~self.batch.is_tcm[self.batch.text.document_of(spans.start)]
        return spans[in_note], word[in_note]

    def forbid(self, spans: Spans) -> None:
        """Like adding to `noise`, for many places at once."""
        self._noise_spans.append(spans)

    def add(self, names: Iterable[Name]) -> None:
        """An entity of a name's kind with the same span stands, as does a name found earlier."""
        for name in names:
            start, end, kind = name
            if start < end and not any(self._is_taken[start:end]):
                self._is_taken[start:end] = b"\1" * (end - start)
                if not self.known("drug" if kind == "drug" else "test").has(start, end):
                    self._names.append(name)

    def applied(self) -> Batch:
        """A name replaces the entities that it overlaps, except a finding that holds it."""
        if not (self._names or self.noise or self._noise_spans):
            return self.batch
        batch, noise = self.batch, in_order(_spans(self.noise), *self._noise_spans)
        dropped = batch.entities.spans.within(noise)
        if not self._names:
            return batch.keep(~dropped) if dropped.any() else batch
        names = sorted(self._names)
        type_names = sorted({name.type for name in names})
        types = np.array([type_names.index(name.type) for name in names])
        new = Entities.of(_spans(name[:2] for name in names), types, type_names, Origin.RULE)
        new = new[~new.spans.within(noise)]
        (touched,) = batch.entities.spans.overlaps(new.spans).nonzero()
        holds_it = _hold_a_name(batch.entities.spans[touched], new.spans)
        dropped[touched[~(holds_it & batch.are("finding")[touched])]] = True
        return batch.keep(~dropped).add(new)


def _spans(places: Iterable[Place]) -> Spans:
    edges = np.fromiter(chain.from_iterable(places), np.int64)
    return Spans(edges[::2].copy(), edges[1::2].copy())


def _hold_a_name(found: Spans, names: Spans) -> Mask:
    """Which spans hold a name, and more on both sides: 左乳结节BI-RADS 3类."""
    inner = names.start.searchsorted(found.start, side="right")
    return np.append(names.end, np.iinfo(np.int64).max)[inner] < found.end
