"""Parsing XML safely, and the text that an element of XML or HTML shows."""

import re
from typing import TypeAlias

from lxml import etree

from medner.sources.decoding import decode
from medner.sources.records import UnreadableError

Element: TypeAlias = etree._Element

# HTML's names, and those of CDA's narrative.
BLOCK_TAG = re.compile(
    "address|article|aside|blockquote|br|caption|center|d[dlt]|div|fieldset|figcaption|footer|form"
    "|h[1-6r]|header|item|legend|li|list|main|nav|[ou]l|p|para|paragraph|pre|section|table|tr"
)
# XML forbids these, but they get into notes, and exporters write them out all the same.
_CONTROL_CHARACTER = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f]|&#x0*(1?[0-8bcefBCEF]|1[9adAD]);")
_CELL_END = "\0"  # Unlike a tab, it is not stripped from the start of a line.
_MOST_SPANNED = 1000
_SPACES = re.compile(r"[ \t\r\n]+")
# A line wrap in HTML's source shows as a space, but not within Chinese.
_WRAP_IN_CHINESE = re.compile(r"(?<=[\u3000-\uffef])[ \t]*\n\s*(?=[\u3000-\uffef])")


def parse_xml(data: bytes, encoding: str | None = None) -> Element:
    """The root of a file. No entity or DTD is loaded from anywhere else."""
    # Decoded here, because exports often declare one encoding and are saved in another.
    parser = etree.XMLParser(
        encoding="utf-8",
        resolve_entities="internal",
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    source = _CONTROL_CHARACTER.sub(" ", decode(data, encoding))
    try:
        return etree.fromstring(source.lstrip().encode(), parser)
    except etree.XMLSyntaxError as error:
        detail = f"The XML is cut off or invalid, or uses an external entity (line {error.lineno})."
        raise UnreadableError("damaged", detail) from None


def tag_of(element: Element) -> str:
    """The name without its namespace."""
    return str(element.tag).rpartition("}")[2]


def spanned(count: str) -> int:
    """How many rows or columns a cell takes, by the attribute that says so."""
    return min(max(int(count), 1), _MOST_SPANNED) if count.strip().isdecimal() else 1


def shown_text(root: Element, *, html: bool = False) -> str:
    """An element's text, with a line for each block and a tab between cells."""
    pieces: list[str] = []
    verbatim = 0 if html else 1
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        tag, starts = tag_of(element).lower(), event == "start"
        if tag in ("pre", "textarea"):
            verbatim += 1 if starts else -1
        if BLOCK_TAG.fullmatch(tag):
            pieces.append("\n")
        elif tag in ("td", "th") and element is not root:
            if starts:  # Word puts a paragraph in each cell, which must not end the row.
                ends = _CELL_END * spanned(element.get("colspan", ""))
                pieces.append(shown_text(element, html=html) + ends)
                walk.skip_subtree()
            elif element.tail:
                pieces.append(element.tail.strip())
            continue
        text = element.text if starts else element is not root and element.tail
        if text and not (tag == "tr" and text.isspace()):
            pieces.append(text if verbatim else _SPACES.sub(" ", _WRAP_IN_CHINESE.sub("", text)))
    stripped = map(str.strip, "".join(pieces).split("\n"))
    lines = (line.replace(_CELL_END, "\t").rstrip() for line in stripped)
    return "\n".join(filter(None, lines))
