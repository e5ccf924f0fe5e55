"""A batch's TCM passages as the prescription rules see them: body text, notes and headings."""

from functools import cache, cached_property

import numpy as np
import pyarrow as pa

from medner.arrays import Codes, Ints, Mask, offsets_of
from medner.batch import Batch, Sections
from medner.codes import NEWLINE, character_class, to_strings
from medner.entities import Entities
from medner.folding import IS_HAN
from medner.rules.columns import Groups, following, is_among, merged, pick, preceding, previous
from medner.rules.pack import WordTable
from medner.spans import Spans, count_before, first_after, in_order, is_at, last_before, runs

# Folding leaves neither control character in a text.
NOTE = "\v"
BREAK = "\f"
FINDINGS = ("symptom", "syndrome", "disease")
_HEADED_SECTIONS = ("chapter", "formula", "subheading")
# A page turn, or the 处方： after a formula's name, starts nothing new.
_RUNNING_SECTIONS = ("page", "prescription")
_LONGEST_NOTE = 400
_LONGEST_TITLE = 12
_ENDS_NAME = character_class("汤散丸丹膏饮")
_FEWEST_DOSES = 3
_WEIGHS, _COUNTS = character_class("两钱"), character_class("一二三四五六七八九半")
_VERSE_LINE, _FEWEST_VERSE_LINES = 7, 4
_ENDS_CLAUSE = character_class(",。;:!?○\n")
_ENDS_SENTENCE = character_class(f"。;!?○\n{BREAK}")


class Cues:
    """Where the words of one table stand. Call it with the names of some of its lists."""

    def __init__(self, spans: Spans, word: Ints, table: WordTable) -> None:
        self.spans, self._word, self._table = spans, word, table
        self._of_lists: dict[tuple[str, ...], Spans] = {}

    def __call__(self, *lists: str) -> Spans:
        if not len(self._word):
            return self.spans
        if lists not in self._of_lists:
            self._of_lists[lists] = self.spans[self._table.among(*lists).take(self._word)]
        return self._of_lists[lists]

    @property
    def lists(self) -> Ints:
        """For each word, the number of the list that holds it."""
        return _list_numbers(self._table).take(self._word)

    def outside(self, others: Spans) -> "Cues":
        (kept,) = (~self.spans.overlaps(others)).nonzero()
        return Cues(self.spans[kept], self._word[kept], self._table)


class Mentions:
    """The entities that stand in TCM passages and outside notes. Call it with some types."""

    def __init__(self, body: Codes, entities: Entities) -> None:
        self._entities, spans = entities, entities.spans
        # NOTE and the line feed come before BREAK.
        self._in_body = np.minimum(body[spans.start], body[spans.end - 1]) > ord(BREAK)
        self._of_types: dict[tuple[str, ...], Spans] = {}

    def __call__(self, *types: str) -> Spans:
        """The outermost spans."""
        if types not in self._of_types:
            self._of_types[types] = self._entities.spans[self.rows(*types)].outermost()
        return self._of_types[types]

    def rows(self, *types: str) -> Ints:
        return (self._entities.is_type(*types) & self._in_body).nonzero()[0]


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
        is_break = self.body == ord(BREAK)
        # Most of a note is BREAK, and only the edges of such a stretch need end anything.
        self._is_edge = is_break.copy()
        self._is_edge[1:-1] &= ~(is_break[:-2] & is_break[2:])
        (line_ends,) = ((self.body == NEWLINE) | self._is_edge).nonzero()
        self.lines = Spans(preceding(line_ends + 1, 0), line_ends)

        self.breaks = text.documents.start
        """Where a section or a document starts."""
        self.chapters = text.documents.start
        """Where a chapter or a document starts."""
        self.headings = Spans.empty()
        if len(batch.sections.kind):
            self._add_sections(batch.sections)
        self.notes = self._find_notes()
        self.body[self.notes.positions()] = ord(NOTE)

        self.known = Mentions(self.body, batch.matches)
        """What the ontology knows."""
        self.tagged = Mentions(self.body, batch.entities)
        """What was found before the prescriptions were read."""

    def __len__(self) -> int:
        return len(self.body)

    def line_of(self, positions: Ints) -> Spans:
        """The line that holds each position, without its line feed."""
        return self.lines[count_before(self.lines.end, positions)]

    @cached_property
    def clause_ends(self) -> Ints:
        return (_ENDS_CLAUSE.take(self.body) | self._is_edge).nonzero()[0]

    @cached_property
    def sentence_ends(self) -> Ints:
        return self.clause_ends.compress(_ENDS_SENTENCE.take(self.body[self.clause_ends]))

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
        noted_before = offsets_of(self.notes.length)
        first, last = (count_before(self.notes.end, at + 1) for at in (spans.start, spans.end))
        return spans.length - (noted_before[last] - noted_before[first])

    def as_written(self, spans: Spans) -> pa.Array:
        """The source's own characters, without the line wraps between them."""
        codes = self.text.source_codes[self.text.source_index[spans.positions()]]
        return to_strings(codes, Spans.between(offsets_of(spans.length)))

    def is_wrap(self, positions: Ints) -> Mask:
        """Whether the source has a line end just before each position, which folding dropped."""
        index = self.text.source_index
        return index[positions] - index[positions - 1] > 1

    def cues(self, table: WordTable, *, names: Spans) -> Cues:
        """A table's words in the body, but for those that are part of a name: 加 in 五加皮."""
        spans, word = table.lexicon.longest(self.body)
        if not (len(word) and len(names)):
            return Cues(spans, word, table)
        is_kept = ~spans.overlaps(names)
        (long,) = (~is_kept & (spans.length > 2)).nonzero()
        if len(long):  # Such a word may hold the name: 绿豆大.
            next_name = count_before(names.start, spans.start[long])
            is_kept[long] = pick(names.end, next_name, len(self)) <= spans.end[long]
        (kept,) = is_kept.nonzero()
        return Cues(spans[kept], word[kept], table)

    def _add_sections(self, sections: Sections) -> None:
        starts = count_before(self.text.source_index, sections.source_spans.start)
        breaks = starts[~is_among(sections.kind, *_RUNNING_SECTIONS)]
        self.breaks = merged(self.breaks, breaks)
        self.chapters = merged(self.chapters, starts[is_among(sections.kind, "chapter")])
        # A heading that stood in mid-line has a line feed put before it.
        starts = starts[is_among(sections.kind, *_HEADED_SECTIONS)]
        headings = self.line_of(starts + (self.body[starts] == NEWLINE)).outermost()
        self.headings = headings[headings.length > 0]

    def _find_notes(self) -> Spans:
        notes = self._bracketed("(", ")")
        if len(square := self._bracketed("〔", "〕")):
            # 〔 after a word opens a note; elsewhere it opens a label such as 〔附方〕.
            notes = in_order(square[IS_HAN[self.body[square.start - 1]]], notes)
        if not len(notes):
            return notes
        notes = Spans(notes.start - (self.body[notes.start - 1] == ord("各")), notes.end)
        notes = notes[~is_at(notes.start, self.headings.start)].outermost()
        return notes[~self._are_recipes(notes) & ~self._are_titles(notes)]

    def _are_titles(self, notes: Spans) -> Mask:
        """Some books open an entry with its name in brackets: (化毒汤)治疮豆."""
        body = self.body
        is_name = (notes.length <= _LONGEST_TITLE) & _ENDS_NAME[body[notes.end - 2]]
        is_alias = body.take(notes.start + 2, mode="clip") == ord("名")
        opens_line = body[notes.start - 1] <= ord(BREAK)
        return is_name & ~is_alias & opens_line & IS_HAN[body[notes.end]]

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

    def _bracketed(self, opening: str, closing: str) -> Spans:
        """Where a damaged line has lost its closing bracket, the span runs to that line's end."""
        (marks,) = ((self.body == ord(opening)) | (self.body == ord(closing))).nonzero()
        if not len(marks):
            return Spans.empty()
        opens = self.body[marks] == ord(opening)
        start, next_mark = marks[opens], following(marks, len(self))[opens]
        is_closed = following(~opens, False)[opens] & (next_mark - start <= _LONGEST_NOTE)
        is_closed &= last_before(self.breaks, next_mark) <= start
        cut = np.minimum(self.line_of(start).end, next_mark)
        return Spans(start, np.where(is_closed, next_mark + 1, cut))
