"""Changes to the view of some documents: characters dropped, or replaced by one other."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain

import numpy as np

from medner.arrays import Ints, Mask
from medner.bundled import bundled_rows
from medner.codes import to_string
from medner.folding import FoldedText
from medner.spans import Spans, in_order


@dataclass
class Edits:
    """What to change in one document. All positions are indices into `folded`."""

    folded: str
    """With its closing line feed."""
    spelling: str
    """The document's own character at each index of `folded`."""
    dropped: list[tuple[int, int]] = field(default_factory=list)
    replaced: dict[int, str] = field(default_factory=dict)
    """These stay, even inside a stretch that is dropped."""
    spelled_out: list[tuple[int, int]] = field(default_factory=list)
    """Stretches that a quote of the character that stands for them must take whole."""

    def is_dropped(self) -> bytearray:
        flags = bytearray(len(self.folded))
        for start, end in self.dropped:
            flags[start:end] = b"\1" * (end - start)
        return flags

    def put(self, character: str, start: int, end: int) -> None:
        """Let one character stand for a stretch."""
        if start < end:
            self.dropped.append((start, end))
            self.replaced[start] = character


def documents_at(text: FoldedText, positions: Ints, among: Mask | None = None) -> list[int]:
    """The rows of the documents that hold some positions."""
    if not len(positions):
        return []
    rows = np.unique(text.document_of(positions))
    return (rows if among is None else rows[among[rows]]).tolist()


def views_of(text: FoldedText, rows: list[int]) -> Iterator[tuple[int, str, str]]:
    """The row, the folded text and the spelling of some documents."""
    for row in rows:
        start, end = text.documents.start.item(row), text.documents.end.item(row)
        spelling = text.source_codes.take(text.source_index[start:end])
        yield row, to_string(text.codes[start:end]), to_string(spelling)


def edited(text: FoldedText, edits: Mapping[int, Edits]) -> FoldedText:
    """The view with the edits of some documents, by their rows."""
    if not any(each.dropped or each.replaced for each in edits.values()):
        return text
    replaced = in_batch(text, {row: [*each.replaced] for row, each in edits.items()})
    codes = text.codes.copy()
    codes[replaced] = [ord(sign) for each in edits.values() for sign in each.replaced.values()]
    closing = text.documents.end - 1
    codes[closing] = text.codes[closing]
    dropped = _spans(text, {row: each.dropped for row, each in edits.items()}).mask(len(text))
    dropped[replaced] = False
    spelled_out = _spans(text, {row: each.spelled_out for row, each in edits.items()})
    spelled_out = in_order(text.spelled_out, text.to_source(spelled_out))
    return replace(text, codes=codes, spelled_out=spelled_out).without(dropped)


def _spans(text: FoldedText, stretches: Mapping[int, list[tuple[int, int]]]) -> Spans:
    bounds = in_batch(text, {row: [*chain(*each)] for row, each in stretches.items()})
    return Spans(bounds[::2], bounds[1::2])


def in_batch(text: FoldedText, positions: Mapping[int, list[int]]) -> Ints:
    """Positions within documents, by their rows, as positions in the whole view."""
    starts = np.repeat(text.documents.start[list(positions)], [*map(len, positions.values())])
    return np.fromiter(chain(*positions.values()), np.int64) + starts


@cache
def layout_words(role: str) -> tuple[str, ...]:
    """A list in layout_words.tsv, the longest words first."""
    words = dict(bundled_rows("text/layout_words.tsv"))[role].split("|")
    return tuple(sorted(words, key=len, reverse=True))
