"""Typed spans, and what rules and the linker say about them, in columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Floats, Ints, Mask
from medner.bundled import bundled_rows
from medner.spans import Spans


class Origin(IntEnum):
    MODEL = 0
    DICTIONARY = 1
    RULE = 2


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

    @classmethod
    def empty(cls) -> Self:
        return cls.of(Spans.empty(), 0, (), Origin.MODEL)

    @staticmethod
    def merge(*parts: "Entities") -> "Entities":
        """All entities, sorted. Of those with one span and type, the earliest part's is kept."""
        names = tuple(sorted({name for part in parts for name in part.type_names}))
        types = [
            np.array([names.index(name) for name in part.type_names], np.int64)[part.type]
            for part in parts
        ]
        merged = Entities(
            Spans.concat([part.spans for part in parts]),
            np.concatenate(types),
            names,
            np.concatenate([part.confidence for part in parts]),
            np.concatenate([part.origin for part in parts]),
        )
        return merged[np.unique(merged.keys(), return_index=True)[1]]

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


@dataclass(frozen=True, slots=True)
class Annotations:
    """What is known about a batch's entities. Each array has a row for each entity."""

    columns: Mapping[str, pa.Array] = field(default_factory=dict)
    """By the name of a column of the entities table."""
    attributes: Mapping[str, pa.Array] = field(default_factory=dict)
    """Strings, by their key in the `attributes` column; null where the key doesn't apply."""
    relations: tuple[Relations, ...] = ()

    def __or__(self, other: "Annotations") -> "Annotations":
        """Both together. Where both have a value, this one's stands."""
        return Annotations(
            _coalesce(self.columns, other.columns),
            _coalesce(self.attributes, other.attributes),
            self.relations + other.relations,
        )


def standard_type(label: str) -> str:
    """The standard type that a label such as 症状 or SYM stands for, else the label itself."""
    return _standard_types().get(label.casefold(), label)


@cache
def _among(names: tuple[str, ...], types: tuple[str, ...]) -> Mask:
    return np.array([standard_type(name) in types for name in names], np.bool_)


@cache
def _standard_types() -> dict[str, str]:
    rows = bundled_rows("text/labels.tsv")
    return {label.casefold(): name for name, labels in rows for label in (name, *labels.split("|"))}


def _coalesce(first: Mapping[str, pa.Array], second: Mapping[str, pa.Array]) -> dict[str, pa.Array]:
    shared = {name: pc.coalesce(first[name], second[name]) for name in first if name in second}
    return {**first, **second, **shared}
