"""Lets a JSON Lines or CSV file that has only grown be read from where it ended before."""

from collections.abc import Callable
from hashlib import sha256
from typing import BinaryIO

from medner.incremental.state import SourceFile
from medner.sources.columns import SAMPLE_RECORDS
from medner.sources.reading import Part, ReadOptions, split

_BLOCK_BYTES = 1 << 20


def may_resume(known: SourceFile, recipe: int) -> bool:
    # The first records decide which columns are the text and the id, for all of them.
    return known.size > 0 and known.recipe == recipe and known.records >= SAMPLE_RECORDS


def split_unread(
    source: str,
    open_file: Callable[[], BinaryIO],
    size: int,
    options: ReadOptions,
    known: SourceFile | None,
    *,
    target_bytes: int,
) -> tuple[list[Part], dict[str, int]]:
    """The parts of a file that have to be read, and its new bookmark if it can have one."""
    head, start = _Head(open_file), Part()
    try:
        if known and known.size <= size and head.digest(known.size) == known.digest:
            start = Part(known.records, None, known.size, known.lines)
        parts = split(source, open_file, start, options, target_bytes=target_bytes)
        if parts[-1].offset == size:
            return parts, {"size": size, "lines": parts[-1].line, "digest": head.digest(size)}
    except Exception:  # Reading meets the same fault, and reports it.
        return [Part()], {}
    return parts, {}


class _Head:
    """Hashes ever more of a file's first bytes, reading each only once."""

    def __init__(self, open_file: Callable[[], BinaryIO]) -> None:
        self._open, self._hash, self._size = open_file, sha256(), 0

    def digest(self, size: int) -> int:
        with self._open() as stream:
            stream.seek(self._size)
            while block := stream.read(min(_BLOCK_BYTES, size - self._size)):
                self._hash.update(block)
                self._size += len(block)
        return int.from_bytes(self._hash.digest()[:8], "little")
