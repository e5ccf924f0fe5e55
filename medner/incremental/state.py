"""What an output remembers between runs: its source files, and an entry for each document."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from medner.tables.folder import STATE, Folder
from medner.tables.manifest import Manifest
from medner.tables.storage import Storage


class Kind(IntEnum):
    """What identifies a record."""

    ROW = 0
    """Its place among its file's records, since it has no id."""
    NAMED = 1
    """Its file, and its id or its name in a zip."""
    FILE = 2
    """Its file, which holds nothing else."""
    KEYED = 3
    """Its value in the --key column."""


ENTRY = np.dtype(
    [
        # Which document it is.
        ("doc", "u8"),  # The doc_id.
        ("file", "u8"),  # A SourceFile's id.
        ("kind", "u1"),
        ("name", "u8"),  # A hash of its id or key.
        ("present", "?"),  # Whether its file held it when last read.
        # Which version of it.
        ("digest", "u8"),  # A hash of all that was read but the source.
        ("text", "u4"),
        ("patient", "u4"),
        ("date", "i8"),
        ("modified", "f8"),
        ("characters", "i4"),
        ("warned", "?"),
        # Where its text is: in the documents table, or staged by tonight's scan.
        ("part", "u8"),
        ("row", "i4"),
        ("stale", "?"),  # Whether its rows have yet to be made with the current models.
        ("replaces", "u8"),  # The doc_id of its committed version, or 0.
    ]
)
Entries = NDArray[np.void]
"""An array of ENTRY. The entries that a file holds are in the file's order."""


class SourceFile(NamedTuple):
    source: str
    id: int
    """A hash of the path at which the file was first seen. It stays when the file moves."""
    version: int
    """A hash of its size and times."""
    recipe: int
    """A hash of the options and models with which it was done, or 0 if something was rejected."""
    records: int


_ENTRIES = pa.schema({name: pa.from_numpy_dtype(ENTRY[name]) for name in ENTRY.names or ()})
_ROWS_AT_ONCE = 32_768
_SOURCE_FILES = pa.schema(
    {"source": pa.string(), **dict.fromkeys(SourceFile._fields[1:], pa.uint64())}
)


def no_entries() -> Entries:
    return np.zeros(0, ENTRY)


def write_entries(storage: Storage, path: str, entries: Entries) -> None:
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(sink, _ENTRIES, use_dictionary=False, write_statistics=False) as out:
        for start in range(0, len(entries), _ROWS_AT_ONCE):
            rows = entries[start : start + _ROWS_AT_ONCE]
            out.write_table(pa.table([rows[name] for name in _ENTRIES.names], schema=_ENTRIES))
    storage.write(path, sink.getvalue())


def read_entries(storage: Storage, path: str) -> Entries:
    with storage.open(path) as file:
        parquet = pq.ParquetFile(file)
        entries = np.zeros(parquet.metadata.num_rows, ENTRY)
        start = 0
        for batch in parquet.iter_batches(_ROWS_AT_ONCE, use_threads=False):
            for name in batch.column_names:
                entries[name][start : start + len(batch)] = batch[name]
            start += len(batch)
    return entries


@dataclass(frozen=True)
class State:
    files: dict[str, SourceFile] = field(default_factory=dict)
    """By source."""
    entries: Entries = field(default_factory=no_entries)

    @classmethod
    def load(cls, folder: Folder, manifest: Manifest | None) -> Self:
        if manifest is None:
            return cls()
        files_path, entries_path = (f"{folder.root}/{n}" for n in _file_names(manifest.generation))
        columns = folder.storage.read_table(files_path).columns
        files = map(SourceFile, *(column.to_pylist() for column in columns))
        return cls(
            {file.source: file for file in files}, read_entries(folder.storage, entries_path)
        )

    def save(self, folder: Folder, generation: int) -> list[str]:
        """Write to the work folder, and give the files' relative paths."""
        names = _file_names(generation)
        files_path, entries_path = (f"{folder.work}/{name}" for name in names)
        columns = list(zip(*self.files.values(), strict=True)) or [()] * len(_SOURCE_FILES)
        folder.storage.write_table(files_path, pa.table(columns, schema=_SOURCE_FILES))
        write_entries(folder.storage, entries_path, self.entries)
        return names

    def sources_of(self, entries: Entries) -> pa.Array:
        ids = pa.array([file.id for file in self.files.values()], pa.uint64())
        rows = pc.index_in(pa.array(entries["file"]), ids)
        return pa.array(list(self.files), pa.string()).take(rows)


def _file_names(generation: int) -> list[str]:
    return [f"{STATE}/{name}-{generation:06}.parquet" for name in ("files", "entries")]
