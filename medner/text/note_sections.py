"""The sections of hospital notes, from their headings."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Ints, Mask
from medner.batch import Batch, Sections
from medner.codes import NEWLINE, SPACE, character_class
from medner.folding import FoldedText
from medner.spans import Spans, last_before
from medner.text.lexicon import Lexicon

_CLOSES_HEADING = character_class(":】],\n")
_BRACKETED_LINE = re.compile(r"【([^\n【】]{1,60}?):?】:?(?=\n)")
# The start of a phrase, then perhaps a number and a bracket. The 78 of P:78 numbers nothing.
_OPENING = re.compile(
    r"(?<![^\n。;,!?:)\]】”\"])(?!(?<=:)\d+\Z)[#*]*"
    r"(?:\(?(?:\d{1,2}|[一二三四五六七八九十]{1,3})[、.,)]{0,2}|[①-⑳])?[【\[]?\Z"
)
_LONGEST_OPENING = 10
# Shorter headings, such as 诊断 and 病史, also end ordinary phrases.
_UNMISTAKABLE_LENGTH = 3
# Some exports turn every colon into a comma. Other headings also stand in lists: 手术史，输血史.
_SET_OFF_BY_COMMAS = ("现病史", "入院症见", "既往史", "个人史", "婚育史", "月经史", "家族史")


class _Heading(NamedTuple):
    opening: int
    """Where the section starts: at the heading's number or bracket."""
    start: int
    end: int
    kind: str | None
    is_outer: bool


class Headings:
    """Finds sections by a table of folded headings, listed under the `kind` that they open."""

    def __init__(self, table: Mapping[str, Sequence[str]]) -> None:
        # A table's column may be named after a kind.
        kinds = {kind.upper().replace("_", gap): kind for kind in table for gap in ("_", "")}
        kinds |= {word.replace(" ", ""): kind for kind, words in table.items() for word in words}
        self._lexicon = Lexicon(list(kinds))
        self._kinds = list(kinds.values())

    def find(self, text: FoldedText, documents: Mask) -> Sections:
        """The sections of the chosen documents. Each runs up to the next heading."""
        if not documents.any():
            return Sections.empty()
        # Headings are often spaced out: 主  诉.
        text = text.without(is_space) if (is_space := text.codes == SPACE).any() else text
        spans, words = self._lexicon.longest(text.codes)
        if not len(spans) and "【" not in text.string:
            return Sections.empty()
        closed = _CLOSES_HEADING[text.codes[spans.end]] | _follows_space(text, spans.end)
        spans, words = spans[closed], words[closed]
        known = [*zip(spans.start.tolist(), spans.end.tolist(), words.tolist(), strict=True)]
        found = {heading.opening: heading for heading in self._listed(text, known)}
        found = _with_bracketed_lines(text, found, {end: self._kinds[w] for _, end, w in known})
        headings = [found[opening] for opening in sorted(found)]
        return _sections(text, headings, documents) if headings else Sections.empty()

    def _listed(self, text: FoldedText, known: list[tuple[int, int, int]]) -> Iterator[_Heading]:
        string = text.string
        for start, end, word in known:
            opening = _OPENING.search(string, max(start - _LONGEST_OPENING, 0), start)
            at = opening.start() if opening else start
            if string[end] == "\n":
                is_heading = opening is not None and string[at - 1] == "\n"
            elif string[end] == ":":
                is_long = end - start >= _UNMISTAKABLE_LENGTH
                is_heading = bool(opening or is_long or _follows_space(text, start))
            elif string[end] == ",":
                is_heading = opening is not None and string[start:end] in _SET_OFF_BY_COMMAS
            elif string[end] in "】]":
                is_heading, at = string[start - 1] in "【[", min(at, start - 1)
            else:  # Only a space follows.
                is_heading = opening is not None and string[at - 1] in "\n。"
            if is_heading:
                yield _Heading(at, start, end, self._kinds[word], is_outer=False)


def add_note_sections(batch: Batch, headings: Headings) -> Batch:
    """Find the sections of each document but the books, which have theirs already."""
    text, books = batch.text, batch.sections
    is_note = np.ones(len(batch.documents), np.bool_)
    is_note[text.source_offsets.searchsorted(books.source_spans.start, "right") - 1] = False
    notes = headings.find(text, is_note)
    return replace(batch, sections=Sections.merge(books, notes)) if len(notes.kind) else batch


def sections_of_kind(batch: Batch, kinds: Sequence[str]) -> Mask:
    """Which sections are of one of some kinds. The last entry serves the text outside any."""
    chosen = np.zeros(len(batch.sections.kind) + 1, np.bool_)
    if len(batch.sections.kind):
        chosen[:-1] = pc.is_in(batch.sections.kind, pa.array(kinds, pa.string())).to_numpy(False)
    return chosen


def _follows_space(text: FoldedText, at: Ints | int) -> Mask:
    return text.source_index[at] - text.source_index[at - 1] > 1


def _with_bracketed_lines(
    text: FoldedText, found: dict[int, _Heading], kind_ending_at: Mapping[int, str]
) -> dict[int, _Heading]:
    """`【...】` alone on a line is a heading, whatever it says: 门诊初步诊断 takes 诊断's kind."""
    lines = {
        line.start(): _Heading(line.start(), *line.span(1), kind_ending_at.get(line.end(1)), True)
        for line in _BRACKETED_LINE.finditer(text.string)
        if text.codes[line.start() - 1] == NEWLINE
    }
    inside = {at for line in lines.values() for at in range(line.start, line.end)}
    return {at: heading for at, heading in found.items() if heading.start not in inside} | lines


def _sections(text: FoldedText, headings: list[_Heading], documents: Mask) -> Sections:
    opening, start, end, kinds, is_outer = (np.array(c) for c in zip(*headings, strict=True))
    document = text.document_of(opening)
    source_start = text.source_index[opening]
    document_end = text.source_offsets[document + 1] - 1
    source_end = np.minimum(np.append(source_start[1:], document_end[-1]), document_end)

    names = [
        "".join(name.split()) if not name.isascii() else name
        for name in text.mentions(Spans(start, end)).to_pylist()
    ]
    outer = last_before(np.flatnonzero(is_outer), np.arange(len(names)))
    nested = (outer >= 0) & ~is_outer & (document[outer] == document)
    paths = [
        [names[parent], name] if is_nested else [name]
        for name, parent, is_nested in zip(names, outer.tolist(), nested.tolist(), strict=True)
    ]
    rows = np.flatnonzero(documents[document])
    return Sections(
        Spans(source_start, source_end)[rows],
        pa.array(names, pa.string()).take(rows),
        pa.array(paths, pa.list_(pa.string())).take(rows),
        pa.array(kinds.tolist(), pa.string()).take(rows),
    )
