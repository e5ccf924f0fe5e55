"""Lets a JSON Lines or CSV file that has only grown be read from where it ended before.

The records above a bookmark are passed over only if reading them would give the entries that the
index holds: the bytes and the options are the same, and every one of them is in the tables.
"""

from collections.abc import Callable, Mapping
from hashlib import sha256
from typing import BinaryIO, NamedTuple

from medner.incremental.state import Bookmark, State
from medner.sources.columns import SAMPLE_RECORDS
from medner.sources.reading import Part, ReadOptions, split
from medner.tables.storage import Listed

_BLOCK_BYTES = 1 << 20


class Resumption(NamedTuple):
    """Where to go on reading a file, if the bytes above have this digest."""

    start: Part
    digest: int


def resumptions(state: State, changed: Mapping[str, Listed], recipe: int) -> dict[str, Resumption]:
    """By source. A file that had a reject has no recipe, and so is read from the top."""
    marked = [(state.files[s], mark) for s, mark in state.bookmarks.items() if s in changed]
    present = state.index.totals("file", "present") if marked else {}
    return {
        file.source: Resumption(Part(file.records, None, mark.size, mark.lines), mark.digest)
        for file, mark in marked
        # The first records decide which columns are the text and the id, for all of them.
        if file.recipe == recipe and SAMPLE_RECORDS <= file.records == present.get(file.id)
    }


def split_unread(
    source: str,
    open_file: Callable[[], BinaryIO],
    size: int,
    options: ReadOptions,
    resumption: Resumption | None,
    *,
    target_bytes: int,
) -> tuple[list[Part], Bookmark | None]:
    """The parts of a file that have to be read, and its new bookmark if it can have one."""
    head, start = _Head(open_file), Part()
    try:
        if resumption and resumption.start.offset <= size:
            is_same = head.digest(resumption.start.offset) == resumption.digest
            start = resumption.start if is_same else start
        parts = split(source, open_file, start, options, target_bytes=target_bytes)
        if parts[-1].offset == size:
            return parts, Bookmark(source, size, parts[-1].line, head.digest(size))
    except Exception:  # Reading meets the same fault, and reports it.
        return [Part()], None
    return parts, None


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
