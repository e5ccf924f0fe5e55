"""Files by path. The Beam stages extend this to URLs."""

import glob
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

LOCK = "_medner.lock"
"""Every output folder holds this file, from before its first commit."""


class Listed(NamedTuple):
    """A file in a listing, or the reason why a file or folder couldn't be listed."""

    path: str
    size: int = 0
    modified: float = 0
    changed: float = 0
    """Unlike `modified`, a copying tool can't set this back."""
    error: str | None = None
    inode: int = 0
    is_link: bool = False


def is_url(path: str) -> bool:
    return "://" in path


def absolute(path: str) -> str:
    """One spelling for a path or URL. Symbolic links stay, as part of the name that users know."""
    path = path.removeprefix("file://")
    return path.rstrip("/") if is_url(path) else os.path.normpath(Path(path).absolute())


class Storage:
    """The local file system. What it writes is whole or absent, and private to its owner."""

    def open(self, path: str) -> BinaryIO:
        return Path(path).open("rb")

    def exists(self, path: str) -> bool:
        return os.path.lexists(path)

    def read(self, path: str) -> bytes:
        with self.open(path) as file:
            return file.read()

    def create(self, path: str) -> AbstractContextManager[BinaryIO]:
        return _created(path)

    def write(self, path: str, content: bytes | pa.Buffer) -> None:
        with self.create(path) as file:
            file.write(content)

    def delete_folder(self, folder: str) -> None:
        shutil.rmtree(folder, ignore_errors=True)

    def names(self, folder: str) -> list[str]:
        """What a folder holds, if it exists."""
        return sorted(path.name for path in Path(folder).iterdir()) if self.exists(folder) else []

    def find(self, pattern: str) -> Iterator[Listed]:
        """The files at or below what a path or glob names, but for hidden ones and outputs."""
        literal = self.exists(pattern)
        seen: set[tuple[int, int]] = set()
        for path in [pattern] if literal else sorted(glob.glob(pattern, recursive=True)):  # noqa: PTH207
            if literal or not any((folder / LOCK).exists() for folder in Path(path).parents):
                yield from _walk(path, seen)

    def read_table(self, path: str) -> pa.Table:
        with self.open(path) as file:
            return pq.ParquetFile(file).read(use_threads=False)

    def write_table(self, path: str, table: pa.Table) -> None:
        sink = pa.BufferOutputStream()
        pq.write_table(table, sink, use_dictionary=False)
        self.write(path, sink.getvalue())


@contextmanager
def _created(path: str) -> Iterator[BinaryIO]:
    folder = Path(path).parent
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(dir=folder, prefix=".")
    with os.fdopen(descriptor, "wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
    Path(temporary).replace(path)


def _walk(path: str, seen: set[tuple[int, int]]) -> Iterator[Listed]:
    # Plain strings: pathlib would double the time for a folder of a million notes.
    try:
        status = os.lstat(path)
        if is_link := stat.S_ISLNK(status.st_mode):
            status = os.stat(path)  # noqa: PTH116
        if stat.S_ISREG(status.st_mode):
            times, inode = (status.st_mtime, status.st_ctime), status.st_dev << 64 | status.st_ino
            yield Listed(path, status.st_size, *times, None, inode, is_link)
        elif stat.S_ISDIR(status.st_mode) and (status.st_dev, status.st_ino) not in seen:
            seen.add((status.st_dev, status.st_ino))
            names = sorted(os.listdir(path))  # noqa: PTH208
            for name in names if LOCK not in names else []:
                if not name.startswith(".") and name != "lost+found":
                    yield from _walk(f"{path}/{name}", seen)
    except OSError as error:
        yield Listed(path, error=error.strerror)
