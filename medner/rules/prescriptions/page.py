"""A batch's TCM passages as the prescription rules see them: body text, notes and headings."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from medner.arrays import Codes, Ints, Mask
from medner.batch import Batch
from medner.codes import NEWLINE, character_class
from medner.entities import Entities
from medner.folding import IS_HAN
from medner.rules.columns import Groups, following, is_among, pick, preceding, previous
from medner.rules.pack import WordTable
from medner.spans import Spans, first_after, in_order, is_at, last_before, runs

# Folding leaves neither control character in a text.
NOTE = "\v"
BREAK = "\f"
FINDINGS = ("symptom", "syndrome", "disease")
_HEADED_SECTIONS = ("chapter", "formula", "subheading")
# A page turn, or the 处方： after a formula's name, starts nothing new.
_RUNNING_SECTIONS = ("page", "prescription")
_LONGEST_NOTE = 400
_FEWEST_DOSES = 3
_WEIGHS, _COUNTS = character_class("两钱"), character_class("一二三四五六七八九半")
_VERSE_LINE, _FEWEST_VERSE_LINES = 7, 4
_ENDS_CLAUSE = character_class(f",。;:!?○\n{BREAK}")
_ENDS_SENTENCE = character_class(f"。;!?○\n{BREAK}")


@dataclass(frozen=True, slots=True)
class Cues:
    """Where the words of one table stand. Call it with the names of some of its lists."""

    spans: Spans
    word: Ints
    table: WordTable

    def __call__(self, *lists: str) -> Spans:
        return self.spans[self.table.among(*lists)[self.word]]

    @property
    def lists(self) -> Ints:
        """For each word, the number of the list that holds it."""
        return _list_numbers(self.table)[self.word]

    def outside(self, others: Spans) -> "Cues":
        kept = ~self.spans.overlaps(others)
        return Cues(self.spans[kept], self.word[kept], self.table)


@cache
def _list_numbers(table: WordTable) -> Ints:
    names = [*table.lists]
    return np.array([names.index(table.name_of[word]) for word in table.words])


class Page:
    def __init__(self, batch: Batch, sentences: Mask) -> None:
        self.text = text = batch.text
        self.body: Codes = text.codes.copy()
        """The folded text, with NOTE over what is in brackets and BREAK over other sentences."""
        self.body[batch.sentences[~sentences].positions()] = ord(BREAK)
        self.body[text.documents.end - 1] = ord(BREAK)
        line_ends = np.flatnonzero((self.body == NEWLINE) | (self.body == ord(BREAK)))
        self._lines = Spans(preceding(line_ends + 1, 0), line_ends)

        kinds = batch.sections.kind
        starts = text.from_source(batch.sections.source_spans).start
        breaks = starts[~is_among(kinds, *_RUNNING_SECTIONS)]
        self.breaks = np.sort(np.append(breaks, text.documents.start))
        """Where a section or a document starts."""
        chapters = starts[is_among(kinds, "chapter")]
        self.chapters = np.sort(np.append(chapters, text.documents.start))
        """Where a chapter or a document starts."""
        # A heading that stood in mid-line has a line feed put before it.
        starts = starts[is_among(kinds, *_HEADED_SECTIONS)]
        headings = self.line_of(starts + (self.body[starts] == NEWLINE)).outermost()
        self.headings = headings[headings.length > 0]

        # 〔 after a word opens a note; elsewhere it opens a label such as 〔附方〕.
        square = self._bracketed("〔", "〕")
        square = square[IS_HAN[self.body[square.start - 1]]]
        notes = in_order(square, self._bracketed("(", ")"))
        notes = Spans(notes.start - (self.body[notes.start - 1] == ord("各")), notes.end)
        notes = notes[~is_at(notes.start, self.headings.start)].outermost()
        self.notes = notes[~self._are_recipes(notes)]
        self.body[self.notes.positions()] = ord(NOTE)

    def __len__(self) -> int:
        return len(self.body)

    def line_of(self, positions: Ints) -> Spans:
        """The line that holds each position, without its line feed."""
        return self._lines[np.searchsorted(self._lines.end, positions)]

    @cached_property
    def clause_ends(self) -> Ints:
        return np.flatnonzero(_ENDS_CLAUSE.take(self.body))

    @cached_property
    def sentence_ends(self) -> Ints:
        return self.clause_ends[_ENDS_SENTENCE[self.body[self.clause_ends]]]

    @cached_property
    def phrases(self) -> Spans:
        """The runs of Chinese characters."""
        return runs(IS_HAN.take(self.body))

    @cached_property
    def verses(self) -> Spans:
        """Mnemonic verses, which name a formula's herbs but are not its list."""
        lines = self.phrases[self.phrases.length == _VERSE_LINE]
        if len(lines) < _FEWEST_VERSE_LINES:
            return Spans.empty()
        is_apart = lines.start - preceding(lines.end, -len(self)) > 2
        document = self.text.document_of(lines.start)
        stanzas = Groups(is_apart | (document != previous(document)))
        verses = Spans(lines.start[stanzas.first], lines.end[stanzas.last])
        return verses[stanzas.sizes >= _FEWEST_VERSE_LINES]

    def clause_of(self, spans: Spans) -> Spans:
        """Each span, widened to the nearest marks of punctuation."""
        start = last_before(self.clause_ends, spans.start - 1) + 1
        return Spans(start, first_after(self.clause_ends, spans.end, len(self) - 1))

    def length_without_notes(self, spans: Spans) -> Ints:
        if not len(self.notes):
            return spans.length
        noted_before = np.append(0, self.notes.length.cumsum())
        first, last = self.notes.end.searchsorted((spans.start, spans.end), side="right")
        return spans.length - (noted_before[last] - noted_before[first])

    def is_wrap(self, positions: Ints) -> Mask:
        """Whether the source has a line end just before each position, which folding dropped."""
        index = self.text.source_index
        return index[positions] - index[positions - 1] > 1

    def rows(self, entities: Entities, *types: str) -> Ints:
        """The entities of some types that stand in TCM passages and outside notes."""
        rows = np.flatnonzero(entities.is_type(*types))
        spans = entities.spans[rows]
        return rows[self._is_text(spans.start) & self._is_text(spans.end - 1)]

    def spans(self, entities: Entities, *types: str) -> Spans:
        """The outermost spans of `rows`."""
        return entities.spans[self.rows(entities, *types)].outermost()

    def cues(self, table: WordTable, *, names: Spans) -> Cues:
        """A table's words in the body, but for those that are part of a name: 加 in 五加皮."""
        spans, word = table.lexicon.longest(self.body)
        if not len(spans):
            return Cues(spans, word, table)
        next_name = np.searchsorted(names.start, spans.start)
        holds_name = pick(names.end, next_name, len(self)) <= spans.end  # 绿豆大
        kept = holds_name & (spans.length > 2) | ~spans.overlaps(names)
        return Cues(spans[kept], word[kept], table)

    def _are_recipes(self, notes: Spans) -> Mask:
        """Books of verses give the prescription itself in brackets, after the last full stop."""
        is_recipe = self.body[notes.start - 1] == ord("。")
        if not is_recipe.any():
            return is_recipe
        places = notes[is_recipe].positions()
        doses = places[_WEIGHS[self.body[places]] & _COUNTS[self.body[places - 1]]]
        count = doses.searchsorted(notes.end) - doses.searchsorted(notes.start)
        is_variant = _COUNTS[self.body[notes.start + 1]]  # 一方, 一本
        return (count >= _FEWEST_DOSES) & ~is_variant

    def _is_text(self, positions: Ints) -> Mask:
        return self.body[positions] > ord(BREAK)  # NOTE and the line feed come before it.

    def _bracketed(self, opening: str, closing: str) -> Spans:
        """Where a damaged line has lost its closing bracket, the span runs to that line's end."""
        marks = np.flatnonzero((self.body == ord(opening)) | (self.body == ord(closing)))
        if not len(marks):
            return Spans.empty()
        opens = self.body[marks] == ord(opening)
        start, next_mark = marks[opens], following(marks, len(self))[opens]
        is_closed = following(~opens, False)[opens] & (next_mark - start <= _LONGEST_NOTE)
        is_closed &= last_before(self.breaks, next_mark) <= start
        cut = np.minimum(self.line_of(start).end, next_mark)
        return Spans(start, np.where(is_closed, next_mark + 1, cut))
