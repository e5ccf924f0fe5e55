"""A batch's TCM passages as the prescription rules see them: body text, notes and headings."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Codes, Ints, Mask
from medner.batch import Batch
from medner.codes import NEWLINE
from medner.entities import Entities
from medner.folding import IS_HAN
from medner.rules.pack import WordTable
from medner.spans import Spans, in_order, is_at, last_before

# Folding leaves neither control character in a text.
NOTE = "\v"
BREAK = "\f"
NONE = -1
"""In the place of a row number."""
FINDINGS = ("symptom", "syndrome", "disease")
_HEADED_SECTIONS = ("chapter", "formula", "subheading")
# A page turn, or the 处方： after a formula's name, starts nothing new.
_RUNNING_SECTIONS = ("page", "prescription")
_LONGEST_NOTE = 400


@dataclass(frozen=True, slots=True)
class Cues:
    """Where the words of one table stand. Call it with the names of some of its lists."""

    spans: Spans
    word: Ints
    table: WordTable

    def __call__(self, *lists: str) -> Spans:
        return self.spans[self.table.among(*lists)[self.word]]


class Page:
    def __init__(self, batch: Batch, sentences: Mask) -> None:
        self.text = text = batch.text
        self.body: Codes = text.codes.copy()
        """The folded text, with NOTE over what is in brackets and BREAK over other sentences."""
        self.body[batch.sentences[~sentences].positions()] = ord(BREAK)
        self.body[text.documents.end - 1] = ord(BREAK)
        line_ends = np.flatnonzero((self.body == NEWLINE) | (self.body == ord(BREAK)))
        self._lines = Spans(np.append(0, line_ends[:-1] + 1), line_ends)

        kinds = batch.sections.kind
        starts = text.from_source(batch.sections.source_spans).start
        breaks = starts[~is_among(kinds, *_RUNNING_SECTIONS)]
        self.breaks = np.sort(np.append(breaks, text.documents.start))
        """Where a section or a document starts."""
        # A heading that stood in mid-line has a line feed put before it.
        starts = starts[is_among(kinds, *_HEADED_SECTIONS)]
        headings = self.line_of(starts + (self.body[starts] == NEWLINE)).outermost()
        self.headings = headings[headings.length > 0]

        # 〔 after a word opens a note; elsewhere it opens a label such as 〔附方〕.
        square = self._bracketed("〔", "〕")
        square = square[IS_HAN[self.body[square.start - 1]]]
        notes = in_order(square, self._bracketed("(", ")"))
        notes = Spans(notes.start - (self.body[notes.start - 1] == ord("各")), notes.end)
        self.notes = notes[~is_at(notes.start, self.headings.start)].outermost()
        self.body[self.notes.positions()] = ord(NOTE)

    def __len__(self) -> int:
        return len(self.body)

    def line_of(self, positions: Ints) -> Spans:
        """The line that holds each position, without its line feed."""
        return self._lines[np.searchsorted(self._lines.end, positions)]

    def is_wrap(self, positions: Ints) -> Mask:
        """Whether the source has a line end just before each position, which folding dropped."""
        index = self.text.source_index
        return index[positions] - index[positions - 1] > 1

    def rows(self, entities: Entities, *types: str) -> Ints:
        """The entities of some types that stand in TCM passages and outside notes."""
        rows = np.flatnonzero(entities.is_type(*types))
        spans = entities.spans[rows]
        return rows[np.minimum(self.body[spans.start], self.body[spans.end - 1]) > ord(BREAK)]

    def spans(self, entities: Entities, *types: str) -> Spans:
        """The outermost spans of `rows`."""
        return entities.spans[self.rows(entities, *types)].outermost()

    def cues(self, table: WordTable, *, names: Spans) -> Cues:
        """A table's words in the body, but for those that are part of a name: 加 in 五加皮."""
        spans, word = table.lexicon.longest(self.body)
        covers = np.append(names.end, len(self))[np.searchsorted(names.start, spans.start)]
        kept = (covers <= spans.end) & (spans.length > 2) | ~spans.overlaps(names)
        return Cues(spans[kept], word[kept], table)

    def _bracketed(self, opening: str, closing: str) -> Spans:
        """Where a damaged line has lost its closing bracket, the span runs to that line's end."""
        marks = np.flatnonzero((self.body == ord(opening)) | (self.body == ord(closing)))
        opens = self.body[marks] == ord(opening)
        start, following = marks[opens], np.append(marks, len(self))[1:][opens]
        is_closed = np.append(~opens, False)[1:][opens] & (following - start <= _LONGEST_NOTE)
        is_closed &= last_before(self.breaks, following) <= start
        cut = np.minimum(self.line_of(start).end, following)
        return Spans(start, np.where(is_closed, following + 1, cut))


def is_among(strings: pa.Array, *wanted: str) -> Mask:
    if not len(strings):
        return np.zeros(0, np.bool_)
    return pc.is_in(strings, pa.array(wanted, pa.string())).to_numpy(zero_copy_only=False)
