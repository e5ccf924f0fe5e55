"""From the folded view of books to a view of their words alone, with sections and front matter."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Mask
from medner.batch import Sections
from medner.codes import NEWLINE
from medner.folding import FoldedText
from medner.spans import Spans
from medner.text.books.layout import LONGEST_HEADING, Layout
from medner.text.books.repairs import repair
from medner.text.books.wraps import find_blanks, find_wraps
from medner.text.editions import editions_of
from medner.text.edits import edited, in_batch, views_of

# All markup holds one of these (T as in KT). Other texts are one line, and need no reader.
_HAS_LAYOUT = re.compile(r"[\n<\\¶&#/@T{*]|^(?:\d|内容:|属性:)")


@dataclass(frozen=True, slots=True)
class Books:
    text: FoldedText
    sections: Sections
    facts: dict[int, dict[str, str]]
    """Title, author, dynasty and year, by the row of the document."""


def read_books(text: FoldedText, is_book: Mask) -> Books:
    """Take markup, line wraps and known damage out of the documents that are books."""
    if not is_book.any():
        return Books(text, Sections.empty(), {})
    if not (layouts := _read_layouts(text, is_book)):
        return Books(repair(text, text.documents[is_book]), Sections.empty(), {})
    view, fixed = _without_markup(text, layouts)
    view = view.without(find_wraps(view, is_book, fixed).mask(len(view)))
    view = repair(view, view.documents[is_book])
    has_layout = np.isin(np.arange(len(is_book)), list(layouts))
    view = view.without(find_blanks(view, has_layout))
    facts = {row: layout.facts for row, layout in layouts.items() if layout.facts}
    return Books(view, _sections(text, layouts), facts)


def _read_layouts(text: FoldedText, is_book: Mask) -> dict[int, Layout]:
    views = views_of(text, is_book.nonzero()[0].tolist())
    return {
        row: _read_layout(folded, spelling)
        for row, folded, spelling in views
        if _HAS_LAYOUT.search(folded, 0, len(folded) - 1)
    }


def _read_layout(folded: str, spelling: str) -> Layout:
    # Their patterns take a while to compile, and notes need none.
    from medner.text.books.item_lists import drop_herb_numbers
    from medner.text.books.kanripo import is_kanripo, read_kanripo
    from medner.text.books.marked import read_marked
    from medner.text.books.tagged import read_tagged

    layout = Layout(folded, spelling)
    if is_kanripo(folded):
        read_kanripo(layout)
        return layout
    if "<篇名>" not in folded:
        drop_herb_numbers(layout)
        if editions := editions_of(folded):
            read_marked(layout, editions)
    if not layout.sections:
        read_tagged(layout)
    return layout


def _without_markup(text: FoldedText, layouts: dict[int, Layout]) -> tuple[FoldedText, Mask]:
    """The view as the readers have marked it, and which of its line ends are certain."""
    line_ends = in_batch(text, {row: layout.line_ends for row, layout in layouts.items()})
    codes = text.codes.copy()
    codes[line_ends] = NEWLINE
    view = edited(replace(text, codes=codes), layouts)
    is_fixed = np.zeros(len(text.source_codes), np.bool_)
    is_fixed[text.source_index[line_ends]] = True
    return view, is_fixed[view.source_index]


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
    names = pa.array(paths, pa.list_(pa.string()))
    return Sections(
        Spans(start, end),
        _shortened(pa.array(headings, pa.string())),
        pa.ListArray.from_arrays(names.offsets, _shortened(names.values)),
        pa.array(kinds, pa.string()),
    )


def _shortened(headings: pa.Array) -> pa.Array:
    return pc.utf8_slice_codeunits(headings, 0, LONGEST_HEADING)
