"""Books from TEI. The text marks its headings as Markdown does, and has its notes in brackets."""

import re

from medner.sources.markup import Element, tag_of
from medner.sources.records import Document, Record, Reject

_BLOCKS = frozenset(("p", "l", "lg", "ab", "item", "row", "byline", "trailer", "docTitle"))
# Editors' own words, and the readings that they rejected.
_UNSHOWN = frozenset(("fw", "del", "rdg", "figDesc", "mulu", "docNumber"))
_CHOSEN = ("corr", "reg", "expan")
_WRAP = re.compile(r"\s*\n\s*")
_DEEPEST_HEADING = 6


def read_tei(root: Element, position: str) -> Record:
    shown = "".join(_shown(text, 0) for text in root.iterchildren("{*}text"))
    text = "\n".join(filter(None, map(str.strip, shown.split("\n"))))
    if not text:
        return Reject("no_text", "The TEI document has no text.", position)
    title, author = (_stated(root, name) for name in ("title", "author"))
    return Document(
        text, position, title=title or None, meta=[("author", author)] if author else []
    )


def _stated(root: Element, name: str) -> str:
    element = root.find(f"{{*}}teiHeader//{{*}}titleStmt/{{*}}{name}")
    return "" if element is None else " ".join("".join(element.itertext()).split())


def _shown(element: Element, depth: int) -> str:
    tag = tag_of(element)
    is_editorial = element.get("place") in ("foot", "bottom", "end") or element.get("resp")
    if tag in _UNSHOWN or (tag == "note" and is_editorial):
        return ""
    if tag == "choice" and len(element):
        return _shown(next((c for c in element if tag_of(c) in _CHOSEN), element[0]), depth)
    depth += tag.startswith("div")
    pieces = [_WRAP.sub("", element.text or "")]
    for child in element:
        pieces += (_shown(child, depth), _WRAP.sub("", child.tail or ""))
    text = "".join(pieces)
    if tag == "head":
        # The first level is the book's title.
        return f"\n{'#' * min(max(depth, 1) + 1, _DEEPEST_HEADING)} {text.strip()}\n"
    if tag == "note":
        return f"（{text.strip()}）"
    if tag in ("gap", "space", "cell", "g"):
        return text + " " if tag == "cell" else text or " "
    return f"\n{text}\n" if tag in _BLOCKS or tag.startswith("div") else text
