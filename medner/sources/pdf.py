"""Documents from the text layer of PDFs."""

import ctypes
import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise, takewhile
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
_PAGE_NUMBER = re.compile(
    r"第\s*[\d一二三四五六七八九十]+\s*[页頁]|共\s*\d+\s*[页頁]|[页頁][码碼]?\s*[:：][\s\d/]+"
    r"|page\s*\d+(?:\s*(?:of|/)\s*\d+)?|^[-—–·\s]*\d{1,3}(?:\s*/\s*\d{1,2})?[-—–·\s]*$",
    re.IGNORECASE,
)
_PRINT_TIME = re.compile(r"(?<=打印时间|打印日期)[\d\s:：/.年月日-]+")
_MARGIN_LINES = 5
_BOX = re.compile("[□☐☑☒■√✓✔]")
_MAY_BE_MICRO = re.compile(r"m ?(?:[glLm]|I?U)")
_SYMBOL_FONT = re.compile(rb"(?:\w+\+)?Symbol(?:MT)?(?:[-,]\w+)?")
_SPACE_IN_HEIGHTS = 0.15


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
    lines = _without_margins(
        [[*filter(str.strip, p.splitlines())] for p in pages if p and p.strip()]
    )
    if not lines:
        raise UnreadableError("no_text", "The PDF has no text layer. A scan needs OCR first.")
    yield Document(_unwrap(lines), warnings=("pages_without_text",) if None in pages else ())


def _page_texts(pdf: pdfium.PdfDocument) -> Iterator[str | None]:
    """The text of each page, or None for a scanned one."""
    characters = 0
    for page in pdf:
        with closing(page):
            letters = page.get_textpage()
            text = letters.get_text_bounded()
            if _MAY_BE_MICRO.search(text):
                text = _with_micro_signs(text, letters)
            if _BOX.search(text):
                text = _with_boxes_in_place(text, letters)
            pictures = page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])
            yield None if len(text.strip()) < _STAMP_CHARACTERS and any(pictures) else text
        characters += len(text)
        if characters > 2 * limits.MAX_DOCUMENT_CHARACTERS:
            raise UnreadableError("too_large", "The PDF has too much text. Split the file.")


def _with_micro_signs(text: str, letters: pdfium.PdfTextPage) -> str:
    """In the Symbol font an m shows as μ, and 50μg must not become 50mg."""
    search, font = letters.search("m", match_case=True), ctypes.create_string_buffer(128)

    def shown(letter: re.Match[str]) -> str:
        if not (found := search.get_next()):
            return letter[0]
        font.value = b""
        pdfium.raw.FPDFText_GetFontInfo(letters, found[0], font, len(font), None)
        return "μ" if _SYMBOL_FONT.fullmatch(font.value) else letter[0]

    return re.sub("m", shown, text)


def _with_boxes_in_place(text: str, letters: pdfium.PdfTextPage) -> str:
    """A form's boxes come from another font, and may be drawn after all the words of their line."""
    codes = (pdfium.raw.FPDFText_GetUnicode(letters, at) for at in range(letters.count_chars()))
    drawn = "".join(map(chr, codes))
    with_boxes = [line for line in re.finditer(r"[^\r\n]+", drawn) if _BOX.search(line[0])]
    lines = text.splitlines()
    rows = [row for row, line in enumerate(lines) if _BOX.search(line)]
    for row, line in zip(rows, with_boxes, strict=False):
        if "".join(lines[row].split()) == "".join(line[0].split()):
            lines[row] = _left_to_right(line, letters)
    return "\n".join(lines)


def _left_to_right(line: re.Match[str], letters: pdfium.PdfTextPage) -> str:
    shown = (each for each in enumerate(line[0], line.start()) if not each[1].isspace())
    placed = sorted((letters.get_charbox(at, loose=True), letter) for at, letter in shown)
    text, reached = "", math.inf
    for (left, bottom, right, top), letter in placed:
        text += " " * (left - reached > _SPACE_IN_HEIGHTS * (top - bottom)) + letter
        reached = right
    return text


def _without_margins(pages: list[list[str]]) -> list[str]:
    """The pages' lines, with what they all repeat at their top or foot only at the two ends."""
    edges = (page[:_MARGIN_LINES] + page[-_MARGIN_LINES:] for page in pages)
    counts = Counter(key for lines in edges for key in set(map(_running_text, lines)))

    def margin(lines: list[str]) -> int:
        """How many lines in a row, from a page's edge, are not its own."""
        is_margin = (
            counts[_running_text(line)] >= max(2, len(pages) / 2)
            or (bool(_PAGE_NUMBER.search(line)) and not re.search("[，。]", line))
            for line in lines[:_MARGIN_LINES]
        )
        return sum(takewhile(bool, is_margin))

    lines: list[str] = []
    for number, page in enumerate(pages, 1):
        top, foot = margin(page), margin(page[::-1])
        if top + foot >= len(page) and counts[_running_text(page[len(page) // 2])] > 1:
            top = foot = 0  # Pages that are all alike have no margins to tell.
        start, end = top * (number > 1), len(page) - foot * (number < len(pages))
        lines += page[start:end]
    return lines


def _running_text(line: str) -> str:
    """A line without what differs from page to page."""
    return "".join(_PRINT_TIME.sub("", _PAGE_NUMBER.sub("", line)).split())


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
