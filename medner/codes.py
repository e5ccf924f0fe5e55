"""Between Arrow strings and arrays of code points."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from medner.arrays import Codes, Ints, kernel
from medner.spans import Spans

Strings: TypeAlias = Sequence[str] | pa.Array | pa.ChunkedArray

NEWLINE = ord("\n")
SPACE = ord(" ")
CODE_POINTS = 0x110000


def to_codes(strings: Strings) -> tuple[Codes, Ints]:
    """Join strings, each followed by a line feed. Also gives each one's start, and the end."""
    if isinstance(strings, pa.ChunkedArray):
        strings = strings.chunk(0) if strings.num_chunks == 1 else strings.combine_chunks()
    array = strings if isinstance(strings, pa.Array) else pa.array(strings, pa.string())
    if array.type != pa.string():
        array = array.cast(pa.string())
    _, offsets, data = array.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(array) + 1, 4 * array.offset)
    return _decode(np.frombuffer(data or b"", np.uint8), bounds)


def to_strings(codes: Codes, spans: Spans) -> pa.Array:
    """The text of each span."""
    data, offsets = _encode(codes, spans.start, spans.end)
    return pa.StringArray.from_buffers(len(spans), pa.py_buffer(offsets), pa.py_buffer(data))


def to_string(codes: Codes) -> str:
    """One string with the same indices as `codes`, for regular expressions."""
    return str(codes.data, "utf-32-le")


def character_class(characters: str) -> NDArray[np.bool_]:
    """A table that says of each code point whether it is one of `characters`."""
    table = np.zeros(CODE_POINTS, np.bool_)
    table[[ord(character) for character in characters]] = True
    return table


@kernel
def _decode(data: NDArray[np.uint8], bounds: NDArray[np.int32]) -> tuple[Codes, Ints]:
    count = len(bounds) - 1
    codes = np.empty(bounds[-1] - bounds[0] + count, np.int32)
    offsets = np.zeros(count + 1, np.int64)
    size = 0
    for row in range(count):
        at = np.int64(bounds[row])
        while at < bounds[row + 1]:
            code = np.int64(data[at])
            width = 1 + (code >= 0xC0) + (code >= 0xE0) + (code >= 0xF0)
            if width > 1:
                code &= 0x7F >> width
            for step in range(1, width):
                code = code << 6 | data[at + step] & 0x3F
            codes[size] = code
            size += 1
            at += width
        codes[size] = NEWLINE
        size += 1
        offsets[row + 1] = size
    return codes[:size], offsets


@kernel
def _encode(codes: Codes, start: Ints, end: Ints) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
    data = np.empty(4 * (end.sum() - start.sum()), np.uint8)
    offsets = np.zeros(len(start) + 1, np.int32)
    size = 0
    for row in range(len(start)):
        for at in range(start[row], end[row]):
            code = codes[at]
            width = 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
            for step in range(width - 1, 0, -1):
                data[size + step] = 0x80 | code & 0x3F
                code >>= 6
            data[size] = code if width == 1 else code | 0xF00 >> width & 0xFF
            size += width
        offsets[row + 1] = size
    return data[:size], offsets
