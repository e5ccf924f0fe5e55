"""Books in the Kanseki Repository's form, which copies the printed page column by column."""

import re
from bisect import bisect_right

from medner.text.books.layout import Layout, Section

_SIGNS = ("¶", "<PB:", "#+TITLE:", "&KR")
_TITLE = re.compile(r"^#\+TITLE:([^#<¶\n]{0,100})", re.MULTILINE)
_HEADER = re.compile(r"^#[ +].{0,500}\n", re.MULTILINE)
_PAGE = re.compile(r"<PB:(?:[^<>_\n]*_)*([^<>_\n]*)>(?:¶?\n(?!\Z))?")
_GLYPH = re.compile(r"&KR\d+;")
_NOTE = re.compile(r"\(([^()/\n]*)/([^()\n]*)\)")
_HAN_NOTE = re.compile(r"\([㐀-鿿]+/[㐀-鿿]+\)")
_LINE = re.compile(r"^(?!#[ +]|<PB:[^>\n]*>¶?$)( *)(.*[^ ¶\n]|)[ ¶]*$", re.MULTILINE)
_NUMBER = "[一二三四五六七八九十廿百]+"
_VOLUME = re.compile(rf"\w{{0,12}}卷[之第]?(?:{_NUMBER}|[上中下])")
_CHAPTER = re.compile(rf"○?(\w{{2,24}}第{_NUMBER}|\w{{0,12}}[序跋]|\w{{0,12}}目录|释音)(?:\(.*\))?")
_SUBHEADING = re.compile(r"○?(\w{2,18})(?:\(.*\))?")
_DIRECTIONS = re.compile(rf"右{_NUMBER}味")
_HEADING_INDENT = 3


def is_kanripo(folded: str) -> bool:
    """Whether a text has Kanripo's markup or, as a bare excerpt, its notes and no punctuation."""
    if "<篇名>" in folded:
        return False
    if any(sign in folded for sign in _SIGNS):
        return True
    return "。" not in folded and "," not in folded and bool(_HAN_NOTE.search(folded))


def read_kanripo(layout: Layout) -> None:
    """Fill in the layout of a book in Kanripo's form."""
    folded = layout.folded
    if title := _TITLE.search(folded):
        layout.facts["title"] = layout.spelled(title, 1)
    layout.read_byline()
    layout.dropped += [line.span() for line in _HEADER.finditer(folded)]
    layout.dropped += [(note.end(1), note.start(2)) for note in _NOTE.finditer(folded)]
    for glyph in _GLYPH.finditer(folded):
        layout.lose_glyph(*glyph.span())
    layout.dropped += [sign.span() for sign in re.finditer("¶", folded)]
    _read_lines(layout)
    _read_pages(layout)


def _read_lines(layout: Layout) -> None:
    """Find the headings, and join each column that reaches the foot of the page to the next."""
    lines = list(_LINE.finditer(layout.folded, 0, len(layout.folded) - 1))
    heights = [_height(line) for line in lines]
    foot = sorted(heights)[len(heights) * 4 // 5] - 1 if lines else 0
    volume: tuple[str, ...] = ()
    previous, is_full = None, False
    for line, height in zip(lines, heights, strict=True):
        start, end = line.span(2)
        is_heading = True
        if _VOLUME.fullmatch(line[2]):
            volume = (layout.spelled(line, 2),)
            layout.open_chapter(line.start(), volume)
        elif chapter := _CHAPTER.fullmatch(layout.folded, start, end):
            layout.open_chapter(line.start(), (*volume, layout.spelled(chapter, 1)))
        elif (name := _formula(layout, line)) and not (is_full and len(line[1]) < _HEADING_INDENT):
            layout.open_subheading(line.start(), layout.spelled(name, 1), is_formula=True)
        else:
            is_heading = False
        layout.dropped.append(line.span(1))
        if previous and is_full and not is_heading and _continues(previous, line):
            splits_note = previous[2].endswith(")") and line[2].startswith("(")
            layout.dropped.append((previous.end(2) - splits_note, start + splits_note))
        elif previous:
            layout.line_ends.append(previous.end())
        previous, is_full = line, height >= foot and not is_heading


def _height(line: re.Match[str]) -> int:
    """How far down the page a line reaches. A note's two columns stand side by side."""
    text = line[2]
    if "&" in text or "(" in text:
        text = _NOTE.sub(lambda note: max(note.groups(), key=len), _GLYPH.sub(" ", text))
    return len(line[1]) + len(text)


def _formula(layout: Layout, line: re.Match[str]) -> re.Match[str] | None:
    name = _SUBHEADING.fullmatch(layout.folded, *line.span(2))
    return name if name and name[1].endswith("方") else None


def _continues(previous: re.Match[str], line: re.Match[str]) -> bool:
    """Whether a line can be the rest of the one before: a list or a heading is set lower."""
    if line[2].startswith("(") or previous[2].startswith("("):
        return True  # the copy doesn't indent lines that start with a note
    is_list = " " in previous[2] and len(previous[1]) >= _HEADING_INDENT
    is_lower = len(line[1]) >= len(previous[1]) + _HEADING_INDENT
    return bool(line[2]) and not (is_list or is_lower or _DIRECTIONS.match(line[2]))


def _read_pages(layout: Layout) -> None:
    """Split the sections where a page turns, and end each one's path with its page number."""
    pages = list(_PAGE.finditer(layout.folded))
    layout.dropped += [page.span() for page in pages]
    numbers = {page.start(): layout.spelled(page, 1) for page in pages}
    turns = list(numbers)
    headed = {section.start: section for section in layout.sections}
    section = Section(0, "", (), "page")
    layout.sections = []
    for start in sorted({*turns, *headed}):
        section = headed.get(start) or section._replace(start=start, kind="page")
        page = (numbers[turns[row - 1]],) if (row := bisect_right(turns, start)) else ()
        heading = section.heading or numbers[start]
        layout.sections.append(Section(start, heading, section.path + page, section.kind))
