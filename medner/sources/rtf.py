"""Documents from RTF.

The libraries for it keep hidden and deleted text, and read the Symbol font's μg as mg.
"""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import BinaryIO

from medner.sources import limits
from medner.sources.decoding import decode, mended
from medner.sources.embedded import read_misnamed
from medner.sources.records import Document, Part, ReadOptions, Record, UnreadableError
from medner.sources.symbols import box, in_font, is_symbol_font, raised

_TOKEN = re.compile(
    r"\\(?P<word>[a-zA-Z]+)(?P<number>-?\d{1,10})? ?|\\'(?P<byte>[0-9a-fA-F]{2})"
    r"|\\(?P<sign>[\s\S])|(?P<brace>[{}])|(?P<text>[^\\{}\r\n]+)"
)
_FONT = re.compile(r"\\f(\d+)((?:[^;{}]|\{[^{}]{0,99}\}){0,200});")
_CONTROL = re.compile(r"\{[^{}]*\}|\\[a-z]+-?\d* ?")
_SYMBOL_FIELD = re.compile(r'\{\\\*\\fldinst[^"]{0,200}?SYMBOL (\d+) \\\\f "([^"]+)"')
_CHECK_BOX = re.compile(r"\{\\\*\\formfield[ {]*(?=[^{}]*\\fftype1)([^{}]*)")
_TICKED = re.compile(r"\\ffres1(?!\d)|\\ffres25.*\\ffdefres1")
_CHARSETS = {"134": "gb18030", "136": "big5"}
_SIGNS = {
    **dict.fromkeys(("par", "line", "row", "sect", "page", "\n", "\r"), "\n"),
    **dict.fromkeys(("tab", "cell", "nestcell"), "\t"),
    **dict(zip(("lquote", "rquote", "ldblquote", "rdblquote"), "‘’“”", strict=True)),
    "emdash": "—",
    "endash": "–",
    "bullet": "•",
    "~": " ",
    "_": "-",
}
_UNSHOWN_GROUP = re.compile(
    r"\*|(?:font|color|list|rev)tbl|stylesheet|info|pict|objdata|fldinst|footnote|annotation"
    r"|(?:header|footer)[lrf]?|nonshppict"
)
_HIDING_WORDS = ("v", "deleted", "strike", "striked")


def read_rtf(stream: BinaryIO, part: Part, options: ReadOptions) -> Iterator[Record]:
    data = limits.read_whole(stream, limits.MAX_XML_BYTES)
    if b"{\\rtf" not in data:
        yield from read_misnamed(data, options)
        return
    source = decode(data, options.encoding)
    reader = _Reader(source)
    if not (text := mended(reader.read())):
        raise UnreadableError("no_text", "The RTF has no text. Pictures of text need OCR.")
    yield Document(text, warnings=("text_missing",) if reader.is_cut_off else ())


@dataclass(frozen=True)
class _Style:
    """What holds until the end of a group."""

    font: str = ""
    is_skipped: bool = False
    is_hidden: bool = False
    is_raised: bool = False
    stand_ins: int = 1
    """How many characters follow a Unicode one, for readers that don't know it."""


class _Reader:
    def __init__(self, source: str) -> None:
        self._source = source
        self._fonts = dict(_FONT.findall(source, 0, 200_000)[::-1])
        page = re.search(r"\\ansicpg(\d+)", source[:200])
        self._encoding = _code_page(page[1] if page else "936")
        self._styles = [_Style()]
        self._pieces = [""]
        self._bytes = bytearray()
        self._to_skip = 0

    @property
    def is_cut_off(self) -> bool:
        return len(self._styles) > 1

    def read(self) -> str:
        for token in _TOKEN.finditer(self._source):
            if token["byte"]:
                self._add(bytes.fromhex(token["byte"]))
            elif text := token["text"] or (token["sign"] in ("\\", "{", "}") and token["sign"]):
                self._add_text(text)
            else:
                self._flush()
                self._to_skip = 0
                self._follow(token)
        self._flush()
        # A character beyond U+FFFF is written as two halves.
        text = "".join(self._pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return text.replace("\t\n", "\n").replace("\0", "").strip()

    def _follow(self, token: re.Match[str]) -> None:
        style = self._styles[-1]
        if token["brace"] == "{":
            self._styles.append(style)
            self._show_field(token.start())
        elif token["brace"]:
            del self._styles[max(len(self._styles) - 1, 1) :]
        elif (word := token["word"] or token["sign"]) in _SIGNS:
            self._show(_SIGNS[word])
        elif word == "u" and token["number"]:
            self._show(in_font(chr(int(token["number"]) % 0x10000), self._font_name()))
            self._to_skip = style.stand_ins
        else:
            self._styles[-1] = _restyled(style, word, token["number"])

    def _show_field(self, at: int) -> None:
        if symbol := _SYMBOL_FIELD.match(self._source, at):
            self._show(in_font(chr(int(symbol[1]) % 0x10000), symbol[2]))
        elif check_box := _CHECK_BOX.match(self._source, at):
            self._pieces.append(box(bool(_TICKED.search(check_box[1]))))

    def _add_text(self, text: str) -> None:
        if text.isascii():  # It may hold the second byte of a Chinese character.
            self._add(text.encode())
        else:
            self._flush()
            self._show(text[self._to_skip :])
            self._to_skip = 0

    def _add(self, data: bytes) -> None:
        self._bytes += data[self._to_skip :]
        self._to_skip = max(self._to_skip - len(data), 0)

    def _flush(self) -> None:
        if not self._bytes:
            return
        if is_symbol_font(font := self._font_name()):
            self._show(in_font(self._bytes.decode("latin-1"), font))
        else:
            self._show(self._decoded(bytes(self._bytes)))
        self._bytes.clear()

    def _decoded(self, data: bytes) -> str:
        charset = re.search(r"\\fcharset(\d+)", self._fonts.get(self._styles[-1].font, ""))
        number = charset[1] if charset else ""
        is_western = number == "0" and not re.search(rb"[\x80-\xff]{2}", data)
        encoding = "cp1252" if is_western else _CHARSETS.get(number, self._encoding)
        return data.decode(encoding, "replace")

    def _show(self, text: str) -> None:
        style = self._styles[-1]
        if text and not (style.is_skipped or style.is_hidden):
            self._pieces.append(raised(self._pieces[-1], text) if style.is_raised else text)

    def _font_name(self) -> str:
        return _CONTROL.sub("", self._fonts.get(self._styles[-1].font, "")).strip()


def _restyled(style: _Style, word: str, number: str | None) -> _Style:
    if _UNSHOWN_GROUP.fullmatch(word):
        return replace(style, is_skipped=True)
    if word in _HIDING_WORDS:
        return replace(style, is_hidden=number != "0")
    if word in ("super", "up", "nosupersub"):
        return replace(style, is_raised=word != "nosupersub" and number != "0")
    if word in ("f", "deff"):
        return replace(style, font=number or "")
    if word == "uc":
        return replace(style, stand_ins=max(int(number or 1), 0))
    return (
        _Style(is_skipped=style.is_skipped, stand_ins=style.stand_ins) if word == "plain" else style
    )


def _code_page(number: str) -> str:
    """Chinese systems write GBK under a Western code page too."""
    try:
        return "gb18030" if number in ("936", "1252") else codecs.lookup(f"cp{number}").name
    except LookupError:
        return "gb18030"
