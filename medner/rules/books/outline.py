"""The chapters of a batch's books and the entities in them, for rules that read them in Python."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from medner.arrays import Mask
from medner.batch import Batch
from medner.entities import Entities
from medner.rules.lazy import deferred

Span = tuple[int, int]

BRACKETS = deferred(r"\([^()]*\)")
REMARK = r"(?:\([^()]{0,20}\))?"
_DIGIT = "[一二三四五六七八九十百零]"
# 【莲子】, 72.穿山甲解, 六十一、〔命门〕, (寒)黄芩, 车前百十九, 人参(上品)
_HEADING = deferred(
    rf"(?:[\d.、 ]+|{_DIGIT}+、|\([^()]{{1,4}}\)(?=[㐀-鿿]))?[【〔(]?"
    f"(?P<name>[㐀-鿿][㐀-鿿 ]{{0,6}}?)解?(?:第{_DIGIT}+|{_DIGIT}{{2,}})?"
    r"[】〕)]?(?: ?\([^()]*\)?|〈[^〉]*〉){0,2}[ :。]*\n"
)


class Chapter(NamedTuple):
    """Or the text before a document's first chapter, which has no heading."""

    start: int
    body: int
    """Where the line after the heading starts."""
    end: int
    path: str = ""
    """The headings of its volume and its own, joined."""


class Outline(NamedTuple):
    books: dict[int, list[Chapter]]
    """The chapters of each tcm document, by its row."""


def outline_of(batch: Batch) -> Outline:
    return batch.reading(Outline) or Outline(dict(_books(batch)))


def _books(batch: Batch) -> Iterator[tuple[int, list[Chapter]]]:
    text, (starts, paths) = batch.text, _headings(batch)
    for document in np.flatnonzero(batch.is_tcm).tolist():
        first, last = int(text.documents.start[document]), int(text.documents.end[document])
        own = slice(bisect_left(starts, first), bisect_left(starts, last))
        bounds = [*starts[own], last]
        chapters = [Chapter(first, first, bounds[0])] if first < bounds[0] else []
        for (start, end), path in zip(pairwise(bounds), paths[own], strict=True):
            start += text.string.startswith("\n", start)
            if start < end:
                body = text.string.find("\n", start, end) + 1 or end
                chapters.append(Chapter(start, body, end, path))
        yield document, chapters


def _headings(batch: Batch) -> tuple[list[int], list[str]]:
    sections = batch.sections
    if not len(sections.kind):
        return [], []
    is_chapter = pc.equal(sections.kind, "chapter").fill_null(False).to_numpy(False)
    paths = pc.binary_join(sections.path, "/").to_numpy(False)[is_chapter]
    return batch.text.from_source(sections.source_spans[is_chapter]).start.tolist(), paths.tolist()


def heading_name(text: str, chapter: Chapter) -> Span | None:
    """A heading without its number and remarks, if it is short enough to be a name."""
    found = _HEADING.fullmatch(text, chapter.start, chapter.body)
    return found.span("name") if found else None


class Marks:
    """Some entities that don't overlap, by place."""

    def __init__(
        self, batch: Batch, *kinds: str, among: Entities | None = None, but: Mask | None = None
    ) -> None:
        entities = batch.entities if among is None else among
        is_chosen = entities.is_type(*batch.types.names(*kinds))
        rows = np.flatnonzero(is_chosen if but is None else is_chosen & ~but)
        rows = rows[entities.spans[rows].is_outermost()]
        self.spans = entities.spans[rows]
        # `bisect` searches an array's buffer without the cost of making a list.
        self._rows, self._starts, self._ends = rows.data, self.spans.start.data, self.spans.end.data

    def has(self, start: int, end: int) -> bool:
        """Whether one is exactly this span."""
        return self.end_of(start) == end

    def end_of(self, start: int) -> int | None:
        """The end of the one that starts here."""
        at = bisect_left(self._starts, start)
        return self._ends[at] if at < len(self._starts) and self._starts[at] == start else None

    def first_start(self, start: int, end: int) -> int:
        """Of those that start in a span, or else its end."""
        at = bisect_left(self._starts, start)
        return min(self._starts[at], end) if at < len(self._starts) else end

    def touching(self, start: int, end: int) -> memoryview:
        """The rows of those that share a character with a span."""
        return self._rows[bisect_right(self._ends, start) : bisect_left(self._starts, end)]

    def touch(self, start: int, end: int) -> bool:
        """Whether any does, in half the time."""
        at = bisect_right(self._ends, start)
        return at < len(self._starts) and self._starts[at] < end

    def within(self, start: int, end: int) -> Iterator[tuple[int, int, int]]:
        """The row, start and end of each that starts in a span."""
        chosen = slice(bisect_left(self._starts, start), bisect_left(self._starts, end))
        return zip(self._rows[chosen], self._starts[chosen], self._ends[chosen], strict=True)
