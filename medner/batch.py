"""The one record that passes through every step."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pyarrow as pa

from medner.arrays import Ints, Mask
from medner.entities import Annotations, Entities
from medner.spans import Spans
from medner.text.folding import FoldedText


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

    def section_of(self, positions: Ints) -> Ints:
        """The row of `sections` that holds each folded position, or -1."""
        return self.sections.source_spans.containing(self.text.source_index[positions])
