r"""Books marked up with <目录>, <篇名> and \x, and plain text, which may have any part of that."""

import re

from medner.text.books.layout import Layout, names_formula

# Every branch starts with a fixed character, which lets the regex engine skip ordinary text.
_MARKUP = re.compile(
    r"""
      <目录>(?P<volume>.*)
    | <篇名>(?P<chapter>.*)
    | \n(?P<label>(?:内容|属性):)(?:(?P<first_clause>\d{1,4})[.、](?!\d))?
    | \n(?P<clause>\d{1,4})[.、](?!\d)
    | \\X(?P<mark>(?:[^\\\n]{30,}\\X\ ?\n\\X)*[^\\\n]*)\\X
    | \\R[^\\]{0,80}\\P[^\\\n]*\\R  # a picture
    | \\X
    | @@@
    | KT(?=\ ) | HT(?=\ ) | FS(?=\ )  # the font of a glyph that has become a space
    """,
    re.VERBOSE,
)
_WRAP_IN_MARK = re.compile(r"\\X ?\n\\X|[KH]T(?= )")
_OPENING = re.compile(r"(?P<label>(?:内容|属性):)?(?:(?P<clause>\d{1,4})[.、](?!\d))?")
_PLAIN_HEADING = re.compile(
    r"""^\ *(?:
        (?P<volume>[㐀-鿿]{0,12}卷[之第]?[一二三四五六七八九十百上中下首末]+
          | 第[一二三四五六七八九十百]+卷)
      | (?P<chapter>[㐀-鿿]{2,20}第[一二三四五六七八九十百]+
          | 第[一二三四五六七八九十百]+[章篇节]\ ?[㐀-鿿]{0,20}
          | [㐀-鿿]{0,8}[序跋] | 凡例
          | (?<=\n\n)(?:[㐀-鿿]{1,12} | [㐀-鿿]\ +[㐀-鿿])(?=\ *\n\n))
    )\ *$""",
    re.VERBOSE | re.MULTILINE,
)
_TITLE = re.compile(r"^ *《?([㐀-鿿]{2,20})》? *\n\s*\Z", re.MULTILINE)


def read_tagged(layout: Layout) -> None:
    """Fill in the layout of a book that is not in Kanripo's form."""
    layout.read_facts()
    markup = list(_MARKUP.finditer(layout.folded))
    if "<篇名>" not in layout.folded:
        _read_plain_title(layout)
        markup += _PLAIN_HEADING.finditer(layout.folded)
        markup.sort(key=re.Match.start)
    if (opening := _OPENING.match(layout.folded)) and opening[0]:
        markup.insert(0, opening)

    volume: tuple[str, ...] = ()
    for match in markup:
        kind = match.lastgroup
        if match.re is _PLAIN_HEADING:
            heading = layout.spelled(match)
            volume = () if kind == "volume" else volume
            layout.open_chapter(match.start(), (*volume, heading))
            layout.keep_as_line(*match.span())
            volume = (heading,) if kind == "volume" else volume
        elif kind == "volume":
            volume = tuple(filter(None, layout.spelled(match, kind).split("\\")))
            layout.dropped.append(match.span())
        elif kind == "chapter":
            _read_chapter(layout, match, volume)
        elif kind == "mark":
            _read_mark(layout, match)
        else:
            start = match.start() + match[0].startswith("\n")
            layout.dropped.append((start, match.end()))
            if kind in ("clause", "first_clause"):
                layout.open_clause(start, match[kind])
                layout.line_ends += [start - 1] if start else []


def _read_chapter(layout: Layout, match: re.Match[str], volume: tuple[str, ...]) -> None:
    heading = layout.spelled(match, "chapter")
    if not heading or layout.folded.startswith("\n书名:", match.end()):
        layout.dropped.append(match.span())  # the book's own title is front matter
        return
    start, end = match.span("chapter")
    layout.open_chapter(match.start(), (*volume, _without_markup(layout, start, end)))
    layout.dropped.append((match.start(), start - 1))
    layout.keep_as_line(start, end)


def _read_mark(layout: Layout, match: re.Match[str]) -> None:
    """A mark is bold type: a heading, unless it stands in the middle of a sentence."""
    start, end = match.span("mark")
    heading = _without_markup(layout, start, end)
    before, after = layout.folded[match.start() - 1], layout.folded[match.end()]
    if not heading or (before.isalpha() and not after.isspace()):
        layout.dropped += [(match.start(), start), (end, match.end())]
        return
    layout.dropped += [(match.start(), start - 1), (end + 1, match.end())]
    layout.keep_as_line(start, end)
    layout.open_subheading(match.start(), heading, is_formula=names_formula(match["mark"].strip()))


def _without_markup(layout: Layout, start: int, end: int) -> str:
    """A heading in the book's spelling. Markup inside it is dropped, from the view too."""
    heading = ""
    for markup in _WRAP_IN_MARK.finditer(layout.folded, start, end):
        layout.dropped.append(markup.span())
        heading += layout.spelling[start : markup.start()]
        start = markup.end()
    return (heading + layout.spelling[start:end]).strip()


def _read_plain_title(layout: Layout) -> None:
    """The title of a plain text is the line above its author's."""
    byline = layout.read_byline()
    if byline and (title := _TITLE.search(layout.folded, 0, byline.start())):
        layout.facts.setdefault("title", layout.spelled(title, 1))
