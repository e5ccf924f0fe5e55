r"""Books marked up with <目录>, <篇名> and \x, and plain text, which may have any part of that."""

import re

from medner.text.books.layout import Layout, names_formula

_LINE_OPENING = r"(?=内容:|属性:|\d)(?P<label>(?:内容:|属性:)?)(?:(?P<clause>\d{1,4})[.、](?!\d))?"
_OPENING = re.compile(_LINE_OPENING)
# Every branch starts with a fixed character, which lets the regex engine skip ordinary text.
_MARKUP = re.compile(
    rf"\n{_LINE_OPENING}"
    r"""
    # A heading fills its line. Where line breaks are lost, the next markup or space ends it.
    | <目录>(?P<volume>[^\n<]{0,200}(?=\n|<篇名>) | [^\ ,。<]{0,30})
    | <篇名>(?P<chapter>[^\n:<]{0,200}(?=\n)
        | .{0,200}?(?=\n|内容:|属性:|书名:|<目录>|<篇名>) | [^\ ,。<]{0,30})
    | \\X(?P<mark>(?:[^\\\n]{30,}\\X\ ?\n\\X)*[^\\\n]*)\\X
    | \\R[^\\]{0,80}\\P[^\\\n]*\\R  # a picture
    | \\X
    | @@@
    | FS(?=\ )
    # KT or HT is the font of a lost glyph.
    | T(?<=[KH]T)(?<![-A-SU-Z]..)(?![0-9A-GIJL-Z])(?P<glyph>\ ?)
    """,
    re.VERBOSE,
)
_WRAP_IN_MARK = re.compile(r"\\X ?\n\\X|KT|HT")
_PLAIN_HEADING = re.compile(
    r"""^\ *(?:
        (?P<plain_volume>[㐀-鿿]{0,12}卷[之第]?[一二三四五六七八九十百上中下首末]+
          | 第[一二三四五六七八九十百]+卷)
      | (?P<plain_chapter>[㐀-鿿]{2,20}第[一二三四五六七八九十百]+
          | 第[一二三四五六七八九十百]+[章篇节]\ ?[㐀-鿿]{0,20}
          | [㐀-鿿]{0,8}[序跋] | 凡例 | (?!\A)[㐀-鿿]{2,12}(?:[篇论门]|并治|证治)[上中下]?
          | (?<=\n\n)(?:[㐀-鿿]{1,12} | [㐀-鿿]\ +[㐀-鿿])(?=\ *\n\n))
    )\ *$""",
    re.VERBOSE | re.MULTILINE,
)
# A copy from the web may have its site's name on the line above.
_TITLE = re.compile(r"\s*(?:[㐀-鿿]+ *\n *)?《?([㐀-鿿]{2,20})》? *\n")


def read_tagged(layout: Layout) -> None:
    """Fill in the layout of a book that is not in Kanripo's form."""
    layout.read_facts()
    markup = [*_MARKUP.finditer(layout.folded)]
    if opening := _OPENING.match(layout.folded):
        markup.insert(0, opening)
    if "<篇名>" not in layout.folded:
        headings = [*_PLAIN_HEADING.finditer(layout.folded)]
        _read_plain_front_matter(layout, headings)
        markup = sorted(markup + headings, key=re.Match.start)

    volume: tuple[str, ...] = ()
    for found in markup:
        match found.lastgroup:
            case "plain_volume":
                _read_plain_heading(layout, found, ())
                volume = (layout.spelled(found),)
            case "plain_chapter":
                _read_plain_heading(layout, found, volume)
            case "volume":
                volume = tuple(filter(None, layout.spelled(found, "volume").split("\\")))
                layout.dropped.append(found.span())
            case "chapter":
                _read_chapter(layout, found, volume)
            case "mark":
                _read_mark(layout, found)
            case "clause":
                _read_clause(layout, found)
            case "glyph":
                layout.lose_glyph(found.start() - 1, found.end())
            case "label":
                layout.dropped.append(found.span("label"))
            case _:
                layout.dropped.append(found.span())


def _read_plain_heading(layout: Layout, match: re.Match[str], volume: tuple[str, ...]) -> None:
    layout.open_chapter(match.start(), (*volume, layout.spelled(match)))
    layout.keep_as_line(*match.span())


def _read_clause(layout: Layout, match: re.Match[str]) -> None:
    """Before any heading, a number further down is an item of a list, as in a case record."""
    start = match.start("label")
    if start not in layout.herb_lines and (layout.sections or not start):
        layout.dropped.append((start, match.end()))
        layout.open_clause(start, match["clause"])
        layout.line_ends += [start - 1] if start else []
    else:
        layout.dropped.append(match.span("label"))


def _read_chapter(layout: Layout, match: re.Match[str], volume: tuple[str, ...]) -> None:
    start, end = match.span("chapter")
    heading = _without_markup(layout, start, end)
    following = layout.folded[end : end + len("\n书名:")]
    if not heading or following.startswith(("\n书名:", "书名:")):
        layout.dropped.append(match.span())  # the book's own title is front matter
        layout.state("书名", heading)
        return
    layout.open_chapter(match.start(), (*volume, heading))
    layout.dropped.append((match.start(), start - 1))
    if has_label := following.startswith(("内容:", "属性:")):
        layout.dropped.append((end + 1, end + len("内容:")))
    is_closed = has_label or following[0] in "\n "
    layout.line_ends += (start - 1, end) if is_closed else (start - 1,)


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
    while markup := _WRAP_IN_MARK.search(layout.folded, start, end):
        layout.dropped.append(markup.span())
        heading += layout.spelling[start : markup.start()]
        start = markup.end()
    return (heading + layout.spelling[start:end]).strip()


def _read_plain_front_matter(layout: Layout, headings: list[re.Match[str]]) -> None:
    """A plain text's title is a short line at its top, above its author or its first heading."""
    below = [match.start() for match in (layout.read_byline(), *headings[:1]) if match]
    if below and (title := _TITLE.match(layout.folded, 0, min(below))):
        layout.facts.setdefault("title", layout.spelled(title, 1))
