"""The one record that passes through every step."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from medner.arrays import Ints, Mask
from medner.entities import Annotations, Entities
from medner.entity_types import Types, bundled_types
from medner.errors import MednerError
from medner.folding import FoldedText
from medner.spans import Spans

_Reading = TypeVar("_Reading")


@dataclass(frozen=True, slots=True)
class Sections:
    """Sorted, disjoint parts of documents. Nesting is told by `path`."""

    source_spans: Spans
    """Into the text's `source_codes`, because a book's headings may be markup."""
    heading: pa.Array
    path: pa.Array
    kind: pa.Array

    @staticmethod
    @cache
    def empty() -> "Sections":
        strings = pa.array([], pa.string())
        return Sections(Spans.empty(), strings, pa.array([], pa.list_(pa.string())), strings)

    @classmethod
    def merge(cls, *parts: "Sections") -> "Sections":
        spans = Spans.concat([part.source_spans for part in parts])
        order = np.argsort(spans.start, kind="stable")
        columns = zip(*((part.heading, part.path, part.kind) for part in parts), strict=True)
        return cls(spans[order], *(pa.concat_arrays(column).take(order) for column in columns))


@dataclass(frozen=True, slots=True)
class Batch:
    """Documents in columns. Each step returns a copy with its own fields filled in."""

    documents: pa.Table
    """Rows of the documents table, in the order of `text`."""
    text: FoldedText
    is_tcm: Mask
    """For each document, whether its profile is tcm."""
    sections: Sections
    sentences: Spans
    words: Spans
    tcm_sentences: Mask
    """For each sentence, whether the tcm model reads it: all of a book, parts of some notes."""
    matches: Entities = field(default_factory=Entities.empty)
    """Ontology terms, by maximum matching."""
    entities: Entities = field(default_factory=Entities.empty)
    annotations: Annotations = field(default_factory=Annotations)
    """They point at rows of `entities`, so change those through `keep` and `add`."""
    types: Types = field(default_factory=bundled_types)
    readings: Mapping[type, Any] = field(default_factory=dict)
    """What rules have read for later steps, by its class. It points at text, never at rows."""

    def __post_init__(self) -> None:
        described = (*self.annotations.columns.values(), *self.annotations.attributes.values())
        if any(len(values) != len(self.entities) for values in described):
            raise MednerError("Entities and annotations are out of line. Use batch.keep or add.")

    def are(self, *kinds: str) -> Mask:
        """Which entities are of one of some types, or of a type with one of some traits."""
        return self.entities.is_type(*self.types.names(*kinds))

    def keep(self, kept: Mask) -> "Batch":
        """The batch with some of its entities, their annotations, and the relations among them."""
        entities = self.entities[kept]
        new_row = np.where(kept, np.cumsum(kept) - 1, -1)
        annotations = self.annotations.moved(new_row, len(entities))
        return replace(self, entities=entities, annotations=annotations)

    def add(self, entities: Entities, annotations: Annotations | None = None) -> "Batch":
        """The batch with more entities, and with `annotations` of these, by their own rows.

        An entity with the span and type of one that is there already only adds its annotations.
        """
        joined = Entities.concat(self.entities, entities)
        _, first, new_row = np.unique(joined.keys(), return_index=True, return_inverse=True)
        of_old, of_new = np.split(new_row, [len(self.entities)])
        known = self.annotations.moved(of_old, len(first))
        known |= (annotations or Annotations()).moved(of_new, len(first))
        return replace(self, entities=joined[first], annotations=known)

    def annotated(self, annotations: Annotations) -> "Batch":
        """The batch with more annotations. A value that it has already stands."""
        return replace(self, annotations=self.annotations | annotations)

    def with_reading(self, reading: object) -> "Batch":
        return replace(self, readings={**self.readings, type(reading): reading})

    def reading(self, kind: type[_Reading]) -> _Reading | None:
        return self.readings.get(kind)

    def section_of(self, positions: Ints) -> Ints:
        """The row of `sections` that holds each folded position, or -1."""
        return self.sections.source_spans.containing(self.text.source_index[positions])
