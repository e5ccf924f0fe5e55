"""The sizes past which input is refused, so that no file can exhaust a worker."""

from typing import BinaryIO

from medner.sources.records import UnreadableError

MIB = 1 << 20

MAX_DOCUMENT_CHARACTERS = 16_000_000
MAX_TEXT_BYTES = 64 * MIB
MAX_JSON_VALUE_CHARACTERS = 128_000_000
MAX_XML_BYTES = 256 * MIB
"""Also for HTML, and for the text of a Word file."""
MAX_BINARY_BYTES = 512 * MIB
"""For a PDF, Word or Excel file as it is stored."""
MAX_UNPACKED_BYTES = 1024 * MIB
MAX_UNPACKED_RATIO = 100
"""A gzip or zip file may unpack to this many times its size, if that is more."""
MAX_ARCHIVE_DEPTH = 3

_SMALL_FILE_BYTES = 1 << 16


def read_whole(stream: BinaryIO, limit: int) -> bytes:
    # Asking for `limit` bytes at once would allocate them for every tiny file.
    data = stream.read(_SMALL_FILE_BYTES)
    if len(data) == _SMALL_FILE_BYTES:
        data += stream.read(limit)
    check_size(len(data), limit)
    return data


def check_size(size: int, limit: int) -> None:
    if size > limit:
        detail = f"The content is over the limit of {limit // MIB:,} MiB. Split the file."
        raise UnreadableError("too_large", detail)
