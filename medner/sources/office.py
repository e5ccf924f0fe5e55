"""Word and Excel files, which are zip files of XML."""

import io
import re
from collections.abc import Iterator
from contextlib import closing
from typing import Any, BinaryIO
from zipfile import ZipFile

from medner.sources import limits
from medner.sources.markup import Element, parse_xml, tag_of
from medner.sources.records import Document, Part, ReadOptions, Record, UnreadableError

# Office's old container, which also wraps any file that has a password.
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_BODY = re.compile(r"word.document\d*\.xml")
_SIGNS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Formatting, tracked deletions, and the second copy of each text box.
_UNSHOWN_TAGS = frozenset(("pPr", "rPr", "del", "moveFrom", "Fallback"))


def read_docx(stream: BinaryIO, part: Part, options: ReadOptions) -> Iterator[Record]:
    """The body in reading order, with its tables, text boxes and content controls."""
    with ZipFile(_package(stream)) as package:
        body = min(filter(_BODY.fullmatch, package.namelist()))
        limits.check_size(package.getinfo(body).file_size, limits.MAX_XML_BYTES)
        text = _shown_text(parse_xml(package.read(body))).strip()
    if not text:
        raise UnreadableError("no_text", "The Word file has no text. Pictures of text need OCR.")
    yield Document(text)


def worksheets(stream: BinaryIO) -> Iterator[Any]:
    """A workbook's sheets, as openpyxl streams them."""
    import openpyxl

    with closing(openpyxl.load_workbook(_package(stream), read_only=True, data_only=True)) as book:
        for sheet in book.worksheets:
            # Some writers declare a wrong size, to which openpyxl would cut the sheet.
            sheet.reset_dimensions()
            yield sheet


def _package(stream: BinaryIO) -> io.BytesIO:
    data = limits.read_whole(stream, limits.MAX_BINARY_BYTES)
    if data.startswith(_COMPOUND_FILE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise UnreadableError("encrypted", "The file has a password. Save it without one.")
        detail = "This is an old Office file under a new suffix. Save it as .docx or .xlsx."
        raise UnreadableError("unsupported_format", detail)
    with ZipFile(io.BytesIO(data)) as package:
        size = sum(member.file_size for member in package.infolist())
    limits.check_size(size, limits.MAX_UNPACKED_BYTES)
    return io.BytesIO(data)


def _shown_text(element: Element) -> str:
    tag = tag_of(element)
    if tag == "t":
        return element.text or ""
    if tag in _UNSHOWN_TAGS:
        return ""
    text = _SIGNS.get(tag, "") + "".join(map(_shown_text, element))
    if tag == "tc":
        return text.strip() + "\t"
    return text.rstrip("\t") + "\n" if tag in ("p", "tr") else text
