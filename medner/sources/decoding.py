"""From bytes to text. Invalid bytes become U+FFFD, and line ends stay as they are."""

import io
from typing import BinaryIO

import chardet

from medner.sources.records import UnreadableError

REPLACEMENT = "\ufffd"
NOT_TEXT = (
    "The content is not text in UTF-8, GB18030, Big5 or UTF-16, or is damaged. "
    "Mend damaged GB18030 with: iconv -c -f GB18030 -t UTF-8."
)

_ENCODINGS = ("utf-8", "utf-8-sig", "gb18030", "big5", "utf-16", "utf-16-le", "utf-16-be")
# Small, because one invalid byte in its sample makes chardet rule an encoding out.
_SAMPLE_BYTES = 4096
# Hospital systems leave control codes in notes, for which chardet would call them binary.
_NOISE = bytes([*range(0x01, 0x09), *range(0x0E, 0x20), 0xFF])
_WITHOUT_NOISE = bytes.maketrans(_NOISE, b" " * len(_NOISE))


def decode(data: bytes) -> str:
    """A whole file's text, without a byte order mark. Binary data is an UnreadableError."""
    return data.decode(_encoding_of(data), "replace")


def open_text(stream: BinaryIO) -> io.TextIOWrapper:
    """The same for a seekable stream, piece by piece."""
    encoding = _encoding_of(stream.read(_SAMPLE_BYTES))
    stream.seek(0)
    return io.TextIOWrapper(stream, encoding, "replace", newline="")


def is_garbled(text: str) -> bool:
    """Whether more of a text was replaced than a few invalid bytes would explain."""
    return text.count(REPLACEMENT) > 4 + len(text) / 10


def _encoding_of(data: bytes) -> str:
    # The first two bytes may be a byte order mark.
    sample = data[:2] + data[2:_SAMPLE_BYTES].translate(_WITHOUT_NOISE)
    result = chardet.detect(sample, include_encodings=_ENCODINGS, no_match_encoding="utf-8")
    encoding = result["encoding"]
    if encoding is None or is_garbled(data[:_SAMPLE_BYTES].decode(encoding, "replace")):
        raise UnreadableError("not_text", NOT_TEXT)
    return encoding
