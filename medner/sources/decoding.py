"""From bytes to text. Invalid bytes become U+FFFD, and line ends stay as they are."""

import io
import re
from typing import BinaryIO

import chardet

from medner.sources.records import UnreadableError

REPLACEMENT = "\ufffd"
NOT_TEXT = (
    "The content is binary, or its encoding could not be told. "
    "Name it with --encoding, such as utf-16-le or big5."
)

_UNICODE = ("utf-8", "utf-8-sig", "utf-16")
_ENCODINGS = (*_UNICODE, "gb18030", "big5", "utf-16-le", "utf-16-be")
_SAMPLE_BYTES = 4096
_MOST_ASCII_BYTES = 1 << 24
# For a control code, or a UTF-8 character that a database cut, chardet would rule UTF-8 out.
_NOISE = re.compile(
    rb"""[\x01-\x08\x0e-\x1f\xe0-\xef\xff] (?![\x80-\xbf]{2}(?<=[\xe0-\xef]..)) (?:
        (?<=[\x01-\x1f])
      | (?<=.\xff) (?<!\A\xfe\xff)  # but not a byte order mark
      | (?: (?<=[\xe0-\xef][\x80-\xbf]{2}[\xe0-\xef]) | (?<=[\n-?][\xe0-\xef]) )
        [\x80-\xbf]? (?![@-\xbf])
    )""",
    re.VERBOSE | re.DOTALL,
)


def decode(data: bytes, encoding: str | None = None) -> str:
    """A whole file's text, without a byte order mark. Binary data is an UnreadableError."""
    return data.decode(_encoding_of(io.BytesIO(data), encoding), "replace")


def open_text(stream: BinaryIO, encoding: str | None = None) -> io.TextIOWrapper:
    """The same for a seekable stream, piece by piece."""
    encoding = _encoding_of(stream, encoding)
    stream.seek(0)
    return io.TextIOWrapper(stream, encoding, "replace", newline="")


def is_garbled(text: str) -> bool:
    """Whether more of a text was replaced than a few invalid bytes would explain."""
    return text.count(REPLACEMENT) > 4 + len(text) / 10


def _encoding_of(stream: BinaryIO, named: str | None) -> str:
    """A named encoding is for files that are not plainly Unicode, as an archive may hold both."""
    sample = _sample(stream)
    result = chardet.detect(
        _NOISE.sub(lambda noise: b" " * len(noise[0]), sample),
        include_encodings=_UNICODE if named else _ENCODINGS,
        no_match_encoding=None if named else "gb18030",
    )
    encoding = result["encoding"] or named
    if encoding is None or is_garbled(sample.decode(encoding, "replace")):
        raise UnreadableError("not_text", NOT_TEXT)
    return encoding


def _sample(stream: BinaryIO) -> bytes:
    """The first block that is not all ASCII, which looks alike in most encodings."""
    first = block = stream.read(_SAMPLE_BYTES)
    while block and block.isascii() and stream.tell() < _MOST_ASCII_BYTES:
        block = stream.read(_SAMPLE_BYTES)
    return (block or first) + stream.read(_SAMPLE_BYTES // 8)
