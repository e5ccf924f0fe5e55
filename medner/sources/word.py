"""Documents from Word: .docx, the XML of Word 2003, and the binary .doc."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO
from zipfile import ZipFile

from medner.sources import limits
from medner.sources.embedded import attachment_text, read_misnamed
from medner.sources.markup import Element, parse_xml, spanned, tag_of
from medner.sources.office import open_package, refuse_password
from medner.sources.pages import page_text
from medner.sources.records import Document, Part, ReadOptions, Record, UnreadableError
from medner.sources.signatures import binary_format
from medner.sources.symbols import TICKED, UNTICKED, box, in_font, raised

_BODY = re.compile(r"word.document\d*\.xml")
_SIGNS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Formatting, tracked deletions, glosses above a word, and the second copy of each text box.
_UNSHOWN_TAGS = frozenset(
    ("pPr", "rPr", "sdtPr", "del", "moveFrom", "rt", "Fallback", "hdr", "ftr")
)
_UNSHOWN_FORMATS = ("vanish", "strike", "dstrike")


def read_word(stream: BinaryIO, part: Part, options: ReadOptions) -> Iterator[Record]:
    """The body in reading order, with its tables, text boxes and controls."""
    data = limits.read_whole(stream, limits.MAX_BINARY_BYTES)
    match binary_format(data):
        case "package":
            with open_package(data) as package:
                yield _document(_docx_text(package))
        case "compound":
            yield _document(page_text(_doc_as_html(data).encode(), "utf-8"))
        case _:  # A .doc is as often HTML or RTF.
            yield from read_misnamed(data, options)


def read_word_xml(root: Element) -> Record:
    """A Word file saved as one XML file."""
    body = _Body(_hidden_styles(root))
    return _document("".join(map(body.text, root.iter("{*}body"))))


def _document(text: str) -> Document:
    if not text.strip():
        raise UnreadableError("no_text", "The Word file has no text. Pictures of text need OCR.")
    return Document(text.strip())


def _doc_as_html(data: bytes) -> str:
    """The library's plain text has struck-out words, and runs a table's rows together."""
    import office_oxide

    refuse_password(data)
    try:
        return office_oxide.Document.from_bytes(data, "doc").to_html()
    except office_oxide.OfficeOxideError as error:
        if re.search("encrypt|password", str(error), re.IGNORECASE):
            raise UnreadableError(
                "encrypted", "The file has a password. Save it without."
            ) from None
        detail = "The file is damaged, or older than Word 97. Save it as .docx."
        raise UnreadableError("damaged", detail) from None


def _docx_text(package: ZipFile) -> str:
    name = min(filter(_BODY.fullmatch, package.namelist()))
    limits.check_size(package.getinfo(name).file_size, limits.MAX_XML_BYTES)
    root, body = parse_xml(package.read(name)), _Body(frozenset())
    is_styled = next(root.iter("{*}rStyle", "{*}pStyle"), None) is not None
    if is_styled and "word/styles.xml" in package.namelist():
        styles = package.read("word/styles.xml")
        body.hidden_styles = (
            _hidden_styles(parse_xml(styles)) if b"vanish" in styles else frozenset()
        )
    if root.find(".//{*}altChunk") is not None:
        # Systems that write Word files often put the whole note in as a file of HTML or RTF.
        for link in parse_xml(package.read(f"word/_rels/{posixpath.basename(name)}.rels")):
            if link.get("Type", "").lower().endswith("/afchunk"):
                path = posixpath.normpath(posixpath.join("/word", link.get("Target")))
                body.chunks[link.get("Id")] = attachment_text(package.read(path[1:]))
    return body.text(root)


@dataclass
class _Body:
    hidden_styles: frozenset[str]
    chunks: dict[str, str] = field(default_factory=dict)
    """The text of each inserted file, by its id."""
    _last: str = ""

    def text(self, element: Element) -> str:
        match tag := tag_of(element):
            case "t":
                return element.text or ""
            case "r":
                return self._run(element)
            case "sym":
                return in_font(chr(int(_get(element, "char"), 16)), _get(element, "font"))
            case "sdt" if (shown := _control(element.find("{*}sdtPr"))) is not None:
                return shown + "\n" * (element.find("{*}sdtContent/{*}p") is not None)
            case "ffData":
                return _old_control(element)
            case "instrText":  # Word's "enclosed character" draws a tick over a box.
                return TICKED if "√" in (element.text or "") else ""
            case "altChunk":
                return self.chunks.get(_get(element, "id"), "") + "\n"
            case _ if tag in _UNSHOWN_TAGS:
                return ""
            case "p" if _get(element.find("{*}pPr/{*}pStyle")) in self.hidden_styles:
                return ""
        text = _SIGNS.get(tag, "") + "".join(map(self.text, element))
        if tag == "tc":
            columns = _get(element.find("{*}tcPr/{*}gridSpan"))
            return text.strip() + "\t" * spanned(columns)
        return text.rstrip("\t") + "\n" if tag in ("p", "tr") else text

    def _run(self, run: Element) -> str:
        text = "".join(map(self.text, run))
        if (style := run.find("{*}rPr")) is not None:
            if _is_hidden(style) or _get(style.find("{*}rStyle")) in self.hidden_styles:
                return ""
            if run.find("{*}sym") is None:
                text = in_font(text, _get(style.find("{*}rFonts"), "ascii"))
            is_lifted = _get(style.find("{*}position")).lstrip("0").isdigit()
            if is_lifted or _get(style.find("{*}vertAlign")) == "superscript":
                text = raised(self._last, text)
        self._last = text or self._last
        return text


def _control(settings: Element | None) -> str | None:
    """What a content control says, if that is not simply its content."""
    if settings is None:
        return None
    if (check_box := settings.find("{*}checkbox")) is not None:
        return box(_is_on(check_box.find("{*}checked")))
    if _is_on(settings.find("{*}showingPlcHdr")):
        return UNTICKED * any(tag_of(kind) in ("dropDownList", "comboBox") for kind in settings)
    return None


def _old_control(settings: Element) -> str:
    """The state of a form field, which has no text of its own in the file."""
    if (check_box := settings.find("{*}checkBox")) is not None:
        state = check_box.find("{*}checked")
        return box(_is_on(check_box.find("{*}default") if state is None else state))
    if entries := settings.findall("{*}ddList/{*}listEntry"):
        chosen = _get(settings.find(".//{*}result")) or _get(settings.find(".//{*}default"))
        return _get(entries[min(int(chosen or 0), len(entries) - 1)])
    return ""


def _hidden_styles(root: Element) -> frozenset[str]:
    styles = root.iter("{*}style")
    return frozenset(
        _get(s, "styleId") for s in styles if any(map(_is_hidden, s.findall("{*}rPr")))
    )


def _is_hidden(style: Element) -> bool:
    return any(tag_of(setting) in _UNSHOWN_FORMATS and _is_on(setting) for setting in style)


def _is_on(setting: Element | None) -> bool:
    return setting is not None and _get(setting) not in ("0", "false", "off")


def _get(element: Element | None, name: str = "val") -> str:
    """An attribute, in whichever of Word's namespaces."""
    attributes = () if element is None else element.items()
    return next((value for key, value in attributes if key.rpartition("}")[2] == name), "")
