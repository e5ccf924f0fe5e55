"""Notes inside something else: a cell of HTML, an attachment in base64, a misnamed file."""

import binascii
import io
import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import replace
from html import unescape
from itertools import filterfalse
from typing import BinaryIO

from medner.errors import UsageError
from medner.sources import limits
from medner.sources.columns import has_role, heading_of
from medner.sources.decoding import decode, mended
from medner.sources.formats import reader_for
from medner.sources.headers import is_export
from medner.sources.readable import HAN, REPLACEMENT, doubt_about
from medner.sources.records import (
    Document,
    Part,
    ReadOptions,
    Record,
    Reject,
    UnreadableError,
    as_string,
    is_null,
    join_sections,
)
from medner.sources.signatures import binary_format, format_of_text

# What database tools write where they leave a long value out.
_PLACEHOLDER = re.compile(
    r"[<(\[]+(?:HUGE|N|ORA|WIDE)?(?:[CB]LOB|MEMO|LONG(?: ?TEXT)?|BINARY(?: DATA)?)\b[^<>()]*[>)\]]+"
    r"(?: [\d.]+ ?\w{1,5})?|<(?:长?二进制|大字段|长文本)\w{0,2}>|#(?:VALUE!|REF!|NAME\?|#+)"
    r"|N?[CB]LOB|System\.Byte\[\]|[\w.$\[]+@[0-9a-f]{5,8}|\[object Object\]",
    re.IGNORECASE,
)
_LONGEST_CHINESE_PLACEHOLDER = 8
_HEXADECIMAL = re.compile(r"(?:0x|\\x)?((?:[0-9A-Fa-f]{2}){8,})")
_BASE64 = re.compile(r"(?:data:[\w/;=.+-]+,)?([A-Za-z0-9+/\r\n]{12,}={0,2})")
_UNICODE_ESCAPE = re.compile(r"\\u[4-9][0-9a-fA-F]{3}")
_ESCAPED_MARKUP = re.compile(r"\s*(?:&lt;[\w?!][\s\S]*&gt;\s*\Z|&#x?\w{4,5};)")
_FIRST_TAG = re.compile(r"\s*<([\w:.-]+)")
# Quill and canvas-editor store a sentence in pieces, one for each style or control.
_WEB_EDITOR = re.compile(r'"(?:ops|main)"\s*:\s*\[')
_COMPRESSED = (b"\x1f\x8b", b"\x78\x9c", b"\x78\xda")
_ZLIB_OR_GZIP = 32 + zlib.MAX_WBITS


def read_any(stream: BinaryIO, part: Part, options: ReadOptions) -> Iterator[Record]:
    """A text file, or whatever else turns out to be saved as one."""
    data = limits.read_whole(stream, limits.MAX_BINARY_BYTES)
    if name := binary_format(data):
        return reader_for("pdf" if name == "pdf" else "docx")(io.BytesIO(data), part, options)
    text = mended(decode(data, options.encoding))
    if (name := "csv" if is_export(text) else format_of_text(text)) != "txt":
        return _read_markup(text, name, options)
    limits.check_size(len(data), limits.MAX_TEXT_BYTES)
    return iter([Document(cell_text(text) if text.isascii() else text)])


def read_misnamed(data: bytes, options: ReadOptions) -> Iterator[Record]:
    """A file that is not what its suffix says is read only if it plainly holds something else."""
    for record in read_any(io.BytesIO(data), Part(), options):
        if isinstance(record, Document) and doubt_about(record.text):
            detail = "The file is not what its suffix says, and has no Chinese text."
            raise UnreadableError("unsupported_format", detail)
        yield record


def cell_text(cell: str) -> str:
    """What a reader of the note would see. Plain text stays as it is."""
    if cell.isascii() or len(cell) <= _LONGEST_CHINESE_PLACEHOLDER:
        bare = cell.strip()
        if is_null(bare):
            return ""
        if _PLACEHOLDER.fullmatch(bare):
            detail = "The export has a placeholder for the text. Export long columns in full."
            raise UnreadableError("no_text", detail)
        if (decoded := _encoded_text(bare)) is not None:
            return decoded
    if _ESCAPED_MARKUP.match(cell) and (cell.isascii() or format_of_text(unescape(cell)) != "txt"):
        cell = unescape(cell)
    cell = mended(cell)
    name = format_of_text(cell)
    if name == "json":
        return _json_text(cell)
    return cell if name == "txt" else _joined(_read_markup(cell, name, ReadOptions()))


def attachment_text(data: bytes) -> str:
    """The text of a file of any format that has no name."""
    if data.startswith(_COMPRESSED):
        data = zlib.decompressobj(_ZLIB_OR_GZIP).decompress(data, limits.MAX_TEXT_BYTES + 1)
        limits.check_size(len(data), limits.MAX_TEXT_BYTES)
    try:
        return _joined(read_any(io.BytesIO(data), Part(), ReadOptions()))
    except UsageError:  # No option can name the text column of a table in a cell.
        return decode(data)


def base64_text(encoded: str) -> str:
    return attachment_text(binascii.a2b_base64(encoded + "=="))


def is_unchosen(item: object) -> bool:
    """Whether an item of a JSON list is an option such as {"label": "高血压", "checked": false}."""
    fields = item.items() if isinstance(item, dict) else ()
    return any(has_role(key, "chosen") and has_role(str(value), "false") for key, value in fields)


def _json_text(cell: str) -> str:
    """A note's parts, stored as an object. Chinese names and those of sections are headings."""
    try:
        parts = [(heading_of(name) or name, text) for name, text in _strings(json.loads(cell))]
    except (ValueError, RecursionError):
        return cell
    if _WEB_EDITOR.search(cell):
        return "".join(text for name, text in parts if name in ("insert", "value")) or cell
    shown = (part for part in parts if not "".join(part).isascii())
    return join_sections(("" if name.isascii() else name, text) for name, text in shown) or cell


def _strings(value: object, name: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            if not has_role(key, "json_unshown"):
                yield from _strings(inner, name if has_role(key, "text") else key)
    elif isinstance(value, list):
        for number, inner in enumerate(filterfalse(is_unchosen, value)):
            yield from _strings(inner, "" if number else name)
    elif text := as_string(value):
        yield name, text


def _encoded_text(cell: str) -> str | None:
    """A long code or word is valid base64 too, so only what decodes to Chinese counts."""
    try:
        if found := _HEXADECIMAL.fullmatch(cell):
            text = attachment_text(bytes.fromhex(found[1]))
        elif _UNICODE_ESCAPE.search(cell) and format_of_text(cell) == "txt":
            text = cell.encode().decode("unicode_escape")
        elif found := _BASE64.fullmatch(cell):
            text = base64_text(found[1])
        else:
            return None
    except (UnreadableError, ValueError, zlib.error):
        return None
    is_sound = text.count(REPLACEMENT) <= 1 and len(HAN.findall(text[:4000])) >= 4
    return text if is_sound and not doubt_about(text) else None


def _read_markup(text: str, name: str, options: ReadOptions) -> Iterator[Record]:
    first = _FIRST_TAG.match(text) if name == "xml" else None
    if first and text.partition(f"</{first[1]}>")[2].strip():
        text = f"<note>{text}</note>"  # A cell may hold several elements and no root.
    stream = io.BytesIO(text.encode("utf-8-sig", "replace"))
    return reader_for(name)(stream, Part(), replace(options, encoding="utf-8"))


def _joined(records: Iterator[Record]) -> str:
    """Markup without any text is an empty note."""
    texts = []
    try:
        for record in records:
            if isinstance(record, Reject):
                raise UnreadableError(record.reason, record.detail)
            texts.append(record.text)
    except UnreadableError as error:
        if error.reason != "no_text":
            raise
    return "\n".join(texts)
