"""From the folded view of books to a view of their words alone, with sections and front matter."""

import re
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pyarrow as pa

from medner.arrays import Ints, Mask
from medner.batch import Sections
from medner.codes import NEWLINE, SPACE, to_string
from medner.folding import FoldedText
from medner.spans import Spans
from medner.text.books.kanripo import is_kanripo, read_kanripo
from medner.text.books.layout import Layout
from medner.text.books.repairs import repair
from medner.text.books.tagged import read_tagged
from medner.text.books.wraps import find_blanks, find_wraps

# All markup holds one of these (T as in KT). Other texts are one line, and need no reader.
_HAS_LAYOUT = re.compile(r"[\n<\\¶&#/@T]|^(?:\d|内容:|属性:)")


@dataclass(frozen=True, slots=True)
class Books:
    text: FoldedText
    sections: Sections
    facts: dict[int, dict[str, str]]
    """Title, author, dynasty and year, by the row of the document."""


def read_books(text: FoldedText, is_book: Mask) -> Books:
    """Take markup, line wraps and known damage out of the documents that are books."""
    layouts = _read_layouts(text, is_book)
    if not layouts:
        view = repair(text, text.documents[is_book]) if is_book.any() else text
        return Books(view, Sections.empty(), {})
    view, fixed = _without_markup(text, layouts)
    view = view.without(find_wraps(view, is_book, fixed).mask(len(view)))
    view = repair(view, view.documents[is_book])
    has_layout = np.isin(np.arange(len(is_book)), list(layouts))
    view = view.without(find_blanks(view, has_layout))
    facts = {row: layout.facts for row, layout in layouts.items() if layout.facts}
    return Books(view, _sections(text, layouts), facts)


def _read_layouts(text: FoldedText, is_book: Mask) -> dict[int, Layout]:
    layouts = {}
    books = text.documents[is_book]
    rows = np.flatnonzero(is_book).tolist()
    for row, start, end in zip(rows, books.start.tolist(), books.end.tolist(), strict=True):
        folded = text.string[start:end]
        if _HAS_LAYOUT.search(folded, 0, len(folded) - 1):
            spelling = to_string(text.source_codes.take(text.source_index[start:end]))
            layouts[row] = layout = Layout(folded, spelling)
            (read_kanripo if is_kanripo(folded) else read_tagged)(layout)
    return layouts


def _without_markup(text: FoldedText, layouts: dict[int, Layout]) -> tuple[FoldedText, Mask]:
    """The view as the readers have marked it, and which of its line ends are certain."""

    def positions(lists: list[list[int]]) -> Ints:
        starts = np.repeat(text.documents.start[list(layouts)], [len(each) for each in lists])
        return np.fromiter(chain(*lists), np.int64) + starts

    found = layouts.values()
    bounds = positions([[*chain(*layout.dropped)] for layout in found])
    dropped = Spans(bounds[::2], bounds[1::2]).mask(len(text))
    dropped[text.documents.end - 1] = False
    line_ends = positions([layout.line_ends for layout in found])
    fixed = np.zeros(len(text), np.bool_)
    fixed[line_ends] = True
    codes = text.codes.copy()
    codes[line_ends] = NEWLINE
    codes[positions([layout.lost_glyphs for layout in found])] = SPACE
    return replace(text, codes=codes).without(dropped), fixed[~dropped]


def _sections(text: FoldedText, layouts: dict[int, Layout]) -> Sections:
    """Each section runs to the start of the next one, or to the end of its document."""
    sections = [section for layout in layouts.values() for section in layout.sections]
    if not sections:
        return Sections.empty()
    document = np.repeat(list(layouts), [len(layout.sections) for layout in layouts.values()])
    starts, headings, paths, kinds = zip(*sections, strict=True)
    start = text.source_index[text.documents.start[document] + starts]
    end = np.minimum(
        np.append(start[1:], len(text.source_codes)), text.source_offsets[document + 1] - 1
    )
    return Sections(
        Spans(start, end),
        pa.array(headings, pa.string()),
        pa.array(paths, pa.list_(pa.string())),
        pa.array(kinds, pa.string()),
    )
