"""The chapters of a batch's books and the entities in them, for rules that read them in Python."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from medner.batch import Batch
from medner.entities import Entities

Span = tuple[int, int]


class Chapter(NamedTuple):
    """Or the text before a document's first chapter, which has no heading."""

    document: int
    start: int
    body: int
    """Where the line after the heading starts."""
    end: int


def chapters(batch: Batch) -> Iterator[Chapter]:
    if not batch.is_tcm.any():
        return
    text = batch.text
    is_chapter = np.array([kind == "chapter" for kind in batch.sections.kind.to_pylist()], np.bool_)
    starts = text.from_source(batch.sections.source_spans[is_chapter]).start.tolist()
    for document in np.flatnonzero(batch.is_tcm).tolist():
        first, last = int(text.documents.start[document]), int(text.documents.end[document])
        own = starts[bisect_left(starts, first) : bisect_left(starts, last)]
        if not own or own[0] > first:
            yield Chapter(document, first, first, own[0] if own else last)
        for start, end in pairwise([*own, last]):
            start += text.string.startswith("\n", start)
            if start < end:
                yield Chapter(document, start, text.string.find("\n", start, end) + 1 or end, end)


class Marks:
    """Some entities that don't overlap, by place."""

    def __init__(self, batch: Batch, *kinds: str, among: Entities | None = None) -> None:
        entities = batch.entities if among is None else among
        rows = np.flatnonzero(entities.is_type(*batch.types.names(*kinds)))
        rows = rows[entities.spans[rows].is_outermost()]
        self._rows: list[int] = rows.tolist()
        self._starts: list[int] = entities.spans.start[rows].tolist()
        self._ends: list[int] = entities.spans.end[rows].tolist()

    def end_of(self, start: int) -> int | None:
        """The end of the one that starts here."""
        at = bisect_left(self._starts, start)
        return self._ends[at] if self._starts[at : at + 1] == [start] else None

    def touching(self, start: int, end: int) -> list[int]:
        """The rows of those that share a character with a span."""
        return self._rows[bisect_right(self._ends, start) : bisect_left(self._starts, end)]

    def within(self, start: int, end: int) -> Iterator[tuple[int, int, int]]:
        """The row, start and end of each that starts in a span."""
        chosen = slice(bisect_left(self._starts, start), bisect_left(self._starts, end))
        return zip(self._rows[chosen], self._starts[chosen], self._ends[chosen], strict=True)
