"""Documents from HTML: what a browser shows, with forms as they are filled in."""

import email
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import BinaryIO

from lxml import etree

from medner.sources import limits
from medner.sources.book_pages import book_in
from medner.sources.decoding import decode
from medner.sources.markup import Element, shown_text, spanned
from medner.sources.records import Document, Part, ReadOptions, Record, UnreadableError
from medner.sources.symbols import UNTICKED, box, in_font, raised

_UNSHOWN_TAGS = frozenset(
    ("title", "script", "style", "template", "xml", "del", "s", "strike", "rt", "rp")
) | {"button", "datalist"}
_HIDING = re.compile(
    r"display\s*:\s*none|visibility\s*:\s*hidden|mso-hide\s*:\s*all|line-through", re.IGNORECASE
)
_BLOCK_FOR_SOME_MEDIA = re.compile(r"@media[^{}]*\{(?:[^{}]*\{[^{}]*\})*[^{}]*\}|/\*.*?\*/", re.S)
_FONT = re.compile(r"font-family\s*:\s*([^;,]+)", re.IGNORECASE)
_UNSHOWN_INPUTS = ("hidden", "button", "submit", "reset", "image", "file", "password")
_CHECKED = re.compile(r"(?<![a-z])(?<!not-)checked\b")
# What common toolkits hide, in style sheets that are not saved with the page.
_HIDDEN_CLASSES = (
    ".hide",
    ".hidden",
    ".d-none",
    ".layui-hide",
    ".ng-hide",
    ".dropdown-menu",
    ".placeholder",
)
_DENIAL = re.compile("[无無否未]")
_PROMPT = re.compile(r"\W*(?:请选择|請選擇|$)")

_Selectors = Mapping[str, list[set[str]]]
"""For each hidden class or id, the sets of those that it is hidden inside."""


def read_html(stream: BinaryIO, part: Part, options: ReadOptions) -> Iterator[Record]:
    yield _document([limits.read_whole(stream, limits.MAX_XML_BYTES)], options)


def read_mime(stream: BinaryIO, part: Part, options: ReadOptions) -> Iterator[Record]:
    """A page that was saved as one file with its pictures."""
    yield _document(mime_pages(limits.read_whole(stream, limits.MAX_XML_BYTES))[:1], options)


def mime_pages(data: bytes) -> list[bytes]:
    parts = email.message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip()).walk()
    pages = (p.get_payload(decode=True) for p in parts if p.get_content_type() == "text/html")
    return [page for page in pages if isinstance(page, bytes)]


def page_roots(data: bytes, encoding: str | None) -> list[Element]:
    """The page without what is hidden, and with each control replaced by what it says."""
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
    )
    root = etree.fromstring(decode(data, encoding).encode(), parser)
    if any(error.level == etree.ErrorLevels.FATAL for error in parser.error_log):
        raise UnreadableError("damaged", "The HTML is nested too deeply to be read to its end.")
    if root is None:
        return []
    title, hidden = root.findtext(".//title", "").strip(), _hidden_selectors(root)
    # What follows a premature </html> is parsed as further roots.
    roots = [root, *root.itersiblings()]
    for element in [element for each in roots for element in each.iterdescendants()]:
        if (shown := _replacement(element, hidden)) is not None:
            element.clear(keep_tail=True)
            element.tag, element.text = "span", shown
    root.set("title", title)
    return roots


def page_text(data: bytes, encoding: str | None) -> str:
    return _text_of(page_roots(data, encoding))


def table_rows(table: Element) -> Iterator[list[str]]:
    """A cell that spans rows is repeated in each, so that the others keep their columns."""
    carried: dict[int, tuple[str, int]] = {}
    for number, row in enumerate(table.iter("tr")):
        cells: list[str] = []
        for cell in row.iterchildren("td", "th"):
            while carried.get(len(cells), ("", 0))[1] > number:
                cells.append(carried[len(cells)][0])
            text = shown_text(cell, html=True)
            carried[len(cells)] = text, number + spanned(cell.get("rowspan", ""))
            cells += [text, *[""] * (spanned(cell.get("colspan", "")) - 1)]
        yield cells


def _document(pages: list[bytes], options: ReadOptions) -> Document:
    roots = [root for page in pages for root in page_roots(page, options.encoding)]
    text, facts = (book_in(roots[0]) if roots else None) or (_text_of(roots), {})
    if not text:
        raise UnreadableError("no_text", "The page has no text.")
    title = facts.pop("title", "") or roots[0].get("title")
    return Document(text, title=title or None, meta=list(facts.items()))


def _text_of(roots: list[Element]) -> str:
    for root in roots:
        _fill_spanned_rows(root)
    return "\n".join(filter(None, (shown_text(root, html=True) for root in roots)))


def _fill_spanned_rows(root: Element) -> None:
    """Put empty cells under one that spans rows, so that each tick stays in its column."""
    for row in root.xpath(".//tr[*/@rowspan]"):
        for place, cell in enumerate(row):
            for below in islice(row.itersiblings("tr"), spanned(cell.get("rowspan", "")) - 1):
                below.insert(place, below.makeelement("td", colspan=cell.get("colspan", "")))


def _replacement(element: Element, hidden: _Selectors) -> str | None:
    """The text that stands for an element, or None if its content does."""
    kind = element.get("type", "text").lower()
    # A styled box is often hidden behind a picture of one.
    if element.tag == "input" and kind in ("checkbox", "radio"):
        _join_label(element)
        return box(_is_checked(element)) + element.get("title", "") * (not _has_label(element))
    if element.get("role") in ("checkbox", "radio") and element.find(".//input") is None:
        return box(_is_checked(element)) + "".join(element.itertext()).strip()
    if element.tag in _UNSHOWN_TAGS or _is_hidden(element, hidden):
        return ""
    if element.tag == "input":
        return "" if kind in _UNSHOWN_INPUTS else element.get("value", "")
    if element.tag == "select":
        return _chosen(element)
    if element.tag == "sup":
        return raised(element.xpath("string(preceding::text()[1])"), "".join(element.itertext()))
    if len(element) or not element.text:
        return None
    styled = _FONT.search(element.get("style", ""))
    shown = in_font(element.text, styled[1] if styled else element.get("face", ""))
    return None if shown == element.text else shown


def _is_checked(control: Element) -> bool:
    """Toolkits keep a box's state in a class of its wrapper, which a saved page still has."""
    wrapper = control.getparent()
    is_own = len(wrapper.findall(".//input")) == 1
    states = (control.get("checked", "false"), control.get("aria-checked", "false"))
    return states != ("false", "false") or (
        is_own and bool(_CHECKED.search(wrapper.get("class", "")))
    )


def _join_label(control: Element) -> None:
    """A box and its one neighbour are on one line, even if that is a block."""
    wrapper = control.getparent()
    if len(wrapper) == 2 and not ((wrapper.text or "") + (control.tail or "")).strip():
        for label in wrapper.iterchildren("div", "p"):
            label.tag = "span"


def _has_label(control: Element) -> bool:
    """Else the page's scripts draw the words of its title beside it."""
    following = control.getnext()
    has_words = following is not None and following.tag != "input" and "".join(following.itertext())
    return bool((control.tail or "").strip() or has_words)


def _chosen(select: Element) -> str:
    """With no choice made a browser shows the first option, which can be trusted to deny only."""
    options = [(option, "".join(option.itertext()).strip()) for option in select.iter("option")]
    chosen = [text for option, text in options if option.get("selected") is not None]
    chosen = chosen or [text for _, text in options[:1] if _DENIAL.match(text)]
    return "、".join(text for text in chosen if not _PROMPT.match(text)) or UNTICKED


def _is_hidden(element: Element, hidden: _Selectors) -> bool:
    if element.get("hidden") is not None or _HIDING.search(element.get("style", "")):
        return element.tag != "body"  # A page may hide itself until its scripts have run.
    return any(
        outer <= {name for ancestor in element.iterancestors() for name in _names(ancestor)}
        for name in _names(element)
        for outer in hidden.get(name, ())
    )


def _names(element: Element) -> list[str]:
    names = ["", *(f".{name}" for name in element.get("class", "").split())]
    names += [f"#{element.get('id')}"] * ("id" in element.attrib)
    return [*names[1:], *(f"{element.tag}{name}" for name in names)]


def _hidden_selectors(root: Element) -> _Selectors:
    sheets = (s.text or "" for s in root.iter("style") if s.get("media", "") != "print")
    rules = (r.rpartition("{") for r in _BLOCK_FOR_SOME_MEDIA.sub("", " ".join(sheets)).split("}"))
    hiding = (selectors for selectors, _, settings in rules if _HIDING.search(settings))
    hidden = defaultdict(list)
    for selector in (*_HIDDEN_CLASSES, *(each for rule in hiding for each in rule.split(","))):
        # A rule for a bare tag is there for others to overrule.
        if re.search("[.#]", selector):
            *outer, name = selector.replace("<!--", "").replace(">", " ").split()
            hidden[name].append(set(outer))
    return hidden
