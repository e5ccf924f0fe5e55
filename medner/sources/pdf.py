"""Documents from the text layer of PDFs."""

import re
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from threading import Lock
from typing import BinaryIO

import pypdfium2 as pdfium

from medner.sources import limits
from medner.sources.records import Document, Part, ReadOptions, Record, UnreadableError

# PDFium is not thread-safe, and some runners' workers are threads.
_PDFIUM = Lock()
# A scanner's stamp or a page number on a picture is not the page's text.
_STAMP_CHARACTERS = 20
_MIN_WRAPPED_WIDTH = 40
_NEW_PARAGRAPH = re.compile(r"\s|【|\w{1,8}[:：]|\d+[、)）]|\d+\.\D")


def read_pdf(stream: BinaryIO, part: Part, options: ReadOptions) -> Iterator[Record]:
    data = limits.read_whole(stream, limits.MAX_BINARY_BYTES)
    try:
        with _PDFIUM, closing(pdfium.PdfDocument(data)) as pdf:
            pages = list(_page_texts(pdf))
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise UnreadableError(
                "encrypted", "The PDF has a password. Save it without one."
            ) from None
        raise
    lines = [line for page in pages if page for line in page.splitlines() if line.strip()]
    if not lines:
        raise UnreadableError("no_text", "The PDF has no text layer. A scan needs OCR first.")
    yield Document(_unwrap(lines), warnings=("pages_without_text",) if None in pages else ())


def _page_texts(pdf: pdfium.PdfDocument) -> Iterator[str | None]:
    """The text of each page, or None for a scanned one."""
    characters = 0
    for page in pdf:
        with closing(page):
            text = page.get_textpage().get_text_bounded()
            pictures = page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])
            yield None if len(text.strip()) < _STAMP_CHARACTERS and any(pictures) else text
        characters += len(text)
        if characters > 2 * limits.MAX_DOCUMENT_CHARACTERS:
            raise UnreadableError("too_large", "The PDF has too much text. Split the file.")


def _unwrap(lines: list[str]) -> str:
    """Join lines that only the page's margin broke, so that no term or negation is cut."""
    widths = [len(line.encode("gb18030", "replace")) for line in lines]
    full = max(0.85 * sorted(widths)[len(widths) * 9 // 10], _MIN_WRAPPED_WIDTH)
    pieces = []
    for (line, following), width in zip(pairwise([*lines, " "]), widths, strict=True):
        if width < full or line.endswith("。") or _NEW_PARAGRAPH.match(following):
            pieces.append(line + "\n")
        else:
            pieces.append(line + " " * (line[-1] + following[0]).isascii())
    return "".join(pieces).strip()
