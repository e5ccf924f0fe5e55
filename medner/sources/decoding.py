"""From bytes to text. Invalid bytes become U+FFFD, and line ends stay as they are."""

import io
import re
from contextlib import suppress
from itertools import islice
from typing import BinaryIO

import chardet

from medner.sources.readable import REPLACEMENT, doubt_about, is_misread, was_read_as_latin
from medner.sources.records import UnreadableError

NOT_TEXT = (
    "The content is binary, or its encoding could not be told. "
    "Name it with --encoding, such as utf-8, big5 or utf-16-le."
)

_UNICODE = ("utf-8", "utf-8-sig", "utf-16")
_ENCODINGS = (*_UNICODE, "gb18030", "big5", "utf-16-le", "utf-16-be")
# Plain ASCII looks alike in most encodings.
_TELLING_BYTE = re.compile(rb"[\0\x80-\xff]")
# What a database leaves of a character in UTF-8 when it cuts a field.
_CUT_CHARACTER = re.compile(rb"[\xe3-\xef](?<=[\xe3-\xef][\x80-\xbf]{2}.)[\x80-\xbf]?(?=[\t-,|])")
_BLOCK_BYTES = 256
_SEARCHED_BLOCKS = 65_536
# Few, because one invalid byte in its sample makes chardet rule an encoding out.
_SAMPLE_BLOCKS = 4
# Windows shows signs such as € for Latin-1's control codes.
_WINDOWS_SIGNS = {
    ord(sign): code
    for code in range(0x80, 0xA0)
    for sign in bytes([code]).decode("cp1252", "ignore")
}


def decode(data: bytes, encoding: str | None = None) -> str:
    """A whole file's text, without a byte order mark. Binary data is an UnreadableError."""
    return open_text(io.BytesIO(data), encoding).read()


def open_text(stream: BinaryIO, encoding: str | None = None) -> io.TextIOWrapper:
    """The same for a seekable stream. Plain Unicode is read as such, whatever `encoding` says."""
    blocks = islice(iter(lambda: stream.read(_BLOCK_BYTES), b""), _SEARCHED_BLOCKS)
    sample = b"".join(islice(filter(_TELLING_BYTE.search, blocks), _SAMPLE_BLOCKS))
    sample = _CUT_CHARACTER.sub(b"", sample)
    told = chardet.detect(
        sample, include_encodings=_UNICODE if encoding else _ENCODINGS, no_match_encoding=None
    )
    encoding = told["encoding"] or encoding or "gb18030"
    if is_misread(sample.decode(encoding, "replace").removesuffix(REPLACEMENT)):
        raise UnreadableError("not_text", NOT_TEXT)
    stream.seek(0)
    return io.TextIOWrapper(stream, encoding, "replace", newline="")


def mended(text: str) -> str:
    """Chinese that was read as Latin-1 before it was saved. Other text stays as it is."""
    if not was_read_as_latin(text):
        return text
    with suppress(UnreadableError):
        original = decode(text.translate(_WINDOWS_SIGNS).encode("latin-1", "replace"))
        return text if doubt_about(original) else original
    return text
