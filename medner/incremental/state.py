"""What an output remembers between runs: its source files, and an entry for each document."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeVar

import pyarrow as pa

from medner.incremental.entries import Entries
from medner.incremental.hashes import Lookup
from medner.incremental.index import Index
from medner.tables.folder import STATE, Folder
from medner.tables.manifest import Manifest
from medner.tables.storage import Storage


class SourceFile(NamedTuple):
    source: str
    id: int
    """A hash of the path at which the file was first seen. It stays when the file moves."""
    version: int
    """A hash of its size and times."""
    recipe: int
    """A hash of the options and models with which it was done, or 0 if something was rejected."""
    records: int


class Bookmark(NamedTuple):
    """The end of a file of lines when it was last read."""

    source: str
    size: int
    lines: int
    digest: int
    """A hash of all its bytes."""


_Row = TypeVar("_Row", SourceFile, Bookmark)


@dataclass(frozen=True)
class State:
    files: dict[str, SourceFile]
    """By source, as the bookmarks are."""
    bookmarks: dict[str, Bookmark]
    index: Index

    @classmethod
    def load(cls, folder: Folder, manifest: Manifest | None, scratch: str) -> Self:
        storage = folder.storage
        if manifest is None:
            return cls({}, {}, Index.write(storage, f"{scratch}/empty.entries", []))
        files, bookmarks, index = (f"{folder.root}/{n}" for n in _file_names(manifest.generation))
        return cls(
            _read_rows(storage, files, SourceFile),
            _read_rows(storage, bookmarks, Bookmark) if storage.exists(bookmarks) else {},
            Index.open(storage, index),
        )

    def save(self, folder: Folder, generation: int) -> dict[str, str]:
        """Where each file of the state is now, by its relative path in the commit."""
        files, bookmarks, index = _file_names(generation)
        places = {name: f"{folder.work}/{name}" for name in (files, bookmarks)}
        _write_rows(folder.storage, places[files], SourceFile, self.files)
        _write_rows(folder.storage, places[bookmarks], Bookmark, self.bookmarks)
        return places | {index: self.index.path}


class Sources:
    """The sources of entries, which name their files by id."""

    def __init__(self, files: Mapping[str, SourceFile]) -> None:
        self._ids = Lookup([file.id for file in files.values()])
        self._sources = pa.array(list(files), pa.string())

    def of(self, entries: Entries) -> pa.Array:
        return self._sources.take(self._ids.find(entries["file"]))


def _file_names(generation: int) -> list[str]:
    return [f"{STATE}/{name}-{generation:06}.parquet" for name in ("files", "bookmarks", "entries")]


def _read_rows(storage: Storage, path: str, kind: type[_Row]) -> dict[str, _Row]:
    columns = storage.read_table(path).columns
    return {row.source: row for row in map(kind, *(column.to_pylist() for column in columns))}


def _write_rows(storage: Storage, path: str, kind: type[_Row], rows: dict[str, _Row]) -> None:
    schema = pa.schema({"source": pa.string(), **dict.fromkeys(kind._fields[1:], pa.uint64())})
    columns = list(zip(*rows.values(), strict=True)) or [()] * len(schema)
    storage.write_table(path, pa.table(columns, schema=schema))
