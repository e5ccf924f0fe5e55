"""What an output remembers between runs: its source files, and an entry for each document."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from medner.tables.folder import STATE, Folder
from medner.tables.manifest import Manifest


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


_SOURCE_FILES = pa.schema(
    {"source": pa.string(), **dict.fromkeys(SourceFile._fields[1:], pa.uint64())}
)


def no_entries() -> Entries:
    return np.zeros(0, ENTRY)


def entries_to_table(entries: Entries) -> pa.Table:
    return pa.table({name: entries[name] for name in ENTRY.names or ()})


def entries_from_table(table: pa.Table) -> Entries:
    entries = np.zeros(len(table), ENTRY)
    for name in table.column_names:
        entries[name] = table[name].to_numpy()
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
        files, entries = (
            folder.storage.read_table(f"{folder.root}/{name}")
            for name in _file_names(manifest.generation)
        )
        rows = map(SourceFile, *(column.to_pylist() for column in files.columns))
        return cls({file.source: file for file in rows}, entries_from_table(entries))

    def save(self, folder: Folder, generation: int) -> list[str]:
        """Write to the work folder, and give the files' relative paths."""
        columns = list(zip(*self.files.values(), strict=True)) or [()] * len(_SOURCE_FILES)
        tables = pa.table(columns, schema=_SOURCE_FILES), entries_to_table(self.entries)
        names = _file_names(generation)
        for name, table in zip(names, tables, strict=True):
            folder.storage.write_table(f"{folder.work}/{name}", table)
        return names

    def sources_of(self, entries: Entries) -> pa.Array:
        ids = pa.array([file.id for file in self.files.values()], pa.uint64())
        rows = pc.index_in(pa.array(entries["file"]), ids)
        return pa.array(list(self.files), pa.string()).take(rows)


def _file_names(generation: int) -> list[str]:
    return [f"{STATE}/{name}-{generation:06}.parquet" for name in ("files", "entries")]
