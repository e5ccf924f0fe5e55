"""Typed spans, and what rules and the linker say about them, in columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cache
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Floats, Ints, Mask
from medner.entity_types import standard_type
from medner.spans import Spans


class Origin(IntEnum):
    MODEL = 0
    DICTIONARY = 1
    RULE = 2
    CORRECTION = 3


@dataclass(frozen=True, slots=True)
class Entities:
    """Typed spans of a folded text. In a batch they are sorted by start, then longest first."""

    spans: Spans
    type: Ints
    """An index into `type_names`."""
    type_names: tuple[str, ...]
    confidence: Floats
    """NaN where there is no estimate, as for a dictionary match."""
    origin: Ints

    @classmethod
    def of(cls, spans: Spans, types: Ints | int, type_names: Sequence[str], origin: Origin) -> Self:
        """Entities without a confidence."""
        count = len(spans)
        return cls(
            spans,
            np.full(count, types, np.int64),
            tuple(type_names),
            np.full(count, np.nan, np.float32),
            np.full(count, origin, np.int64),
        )

    @staticmethod
    @cache
    def empty() -> "Entities":
        return Entities.of(Spans.empty(), 0, (), Origin.MODEL)

    @staticmethod
    def merge(*parts: "Entities") -> "Entities":
        """All entities, sorted. Of those with one span and type, the earliest part's is kept."""
        joined = Entities.concat(*parts)
        return joined[np.unique(joined.keys(), return_index=True)[1]]

    @staticmethod
    def concat(*parts: "Entities") -> "Entities":
        names = tuple(sorted({name for part in parts for name in part.type_names}))
        types = [
            np.array([names.index(name) for name in part.type_names], np.int64)[part.type]
            for part in parts
        ]
        return Entities(
            Spans.concat([part.spans for part in parts]),
            np.concatenate(types),
            names,
            np.concatenate([part.confidence for part in parts]),
            np.concatenate([part.origin for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, rows: Ints | Mask) -> "Entities":
        return Entities(
            self.spans[rows],
            self.type[rows],
            self.type_names,
            self.confidence[rows],
            self.origin[rows],
        )

    def keys(self) -> Ints:
        """One number for each span and type, which sorts in the order of a batch."""
        return self.spans.start << 32 | (0xFFFFF - self.spans.length) << 12 | self.type

    def is_type(self, *types: str) -> Mask:
        """Which entities are of a standard type, under its own name or a user's label for it."""
        return _among(self.type_names, types)[self.type]


@dataclass(frozen=True, slots=True)
class Relations:
    """Relations of one type. Heads and tails are rows of a batch's entities."""

    type: str
    head: Ints
    tail: Ints
    origin: str = "rule"
    """What the relations rest on, for the column of this name."""
    confidence: float = np.nan
    """How often this rule is right, if that was measured. A less sure head or tail lowers it."""

    def renumbered(self, new_row: Ints) -> "Relations":
        """After each entity has moved to its `new_row`, which is -1 if it is gone."""
        head, tail = new_row[self.head], new_row[self.tail]
        is_whole = (head >= 0) & (tail >= 0)
        return replace(self, head=head[is_whole], tail=tail[is_whole])


@dataclass(frozen=True, slots=True)
class Annotations:
    """What is known about a batch's entities. Each array has a row for each entity."""

    columns: Mapping[str, pa.Array] = field(default_factory=dict)
    """By the name of a column of the entities table."""
    attributes: Mapping[str, pa.Array] = field(default_factory=dict)
    """Strings, by their key in the `attributes` column; null where the key doesn't apply."""
    relations: tuple[Relations, ...] = ()

    def moved(self, new_row: Ints, count: int) -> "Annotations":
        """For `count` entities, after each old one has moved to its `new_row`, or -1 if it is gone.

        Nothing is known of the entities that no old one has become.
        """
        if not (self.columns or self.attributes or self.relations):
            return self
        stays = np.flatnonzero(new_row >= 0)
        old_row = np.full(count, -1)
        old_row[new_row[stays]] = stays
        rows = pa.array(old_row, mask=old_row < 0)
        return Annotations(
            {name: values.take(rows) for name, values in self.columns.items()},
            {name: values.take(rows) for name, values in self.attributes.items()},
            tuple(group.renumbered(new_row) for group in self.relations),
        )

    def __or__(self, other: "Annotations") -> "Annotations":
        """Both together. Where both have a value, this one's stands."""
        return Annotations(
            _coalesce(self.columns, other.columns),
            _coalesce(self.attributes, other.attributes),
            self.relations + other.relations,
        )


@cache
def _among(names: tuple[str, ...], types: tuple[str, ...]) -> Mask:
    return np.array([standard_type(name) in types for name in names], np.bool_)


def _coalesce(first: Mapping[str, pa.Array], second: Mapping[str, pa.Array]) -> dict[str, pa.Array]:
    shared = {name: pc.coalesce(first[name], second[name]) for name in first if name in second}
    return {**first, **second, **shared}
