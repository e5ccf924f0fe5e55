"""What an output remembers between runs: its source files, and every record that they held."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import pyarrow as pa

from medner.incremental.records import RECORDS
from medner.tables.folder import STATE, Folder
from medner.tables.manifest import Manifest

NEWLY_KEYED, OF_FORMAT_1 = 0, 1
"""Values of a record's `made_with` that no fingerprint has."""


class SourceFile(NamedTuple):
    source: str | None
    """None if all of its notes are forgotten: a file may be named after its patient."""
    version: int = 0
    """A hash of its size and times."""
    recipe: int = 0
    """A hash of the options and fingerprints with which it was read, or 0 to read it again."""
    records: int = 0
    # The bookmark of a file of lines: where it ended, and a hash of all its bytes.
    size: int = 0
    lines: int = 0
    digest: int = 0


Files = dict[int, SourceFile]
"""By the hash of their source."""

_FILES = pa.schema(
    {"id": pa.uint64(), "source": pa.string()} | dict.fromkeys(SourceFile._fields[1:], pa.uint64())
)


@dataclass(frozen=True)
class State:
    files: Files
    records: str
    """The path of a Parquet file of RECORDS."""

    @classmethod
    def empty(cls, folder: Folder, scratch: str) -> Self:
        folder.storage.write_table(f"{scratch}/empty.records", RECORDS.empty_table())
        return cls({}, f"{scratch}/empty.records")

    @classmethod
    def load(cls, folder: Folder, manifest: Manifest) -> Self:
        files, records = (f"{folder.live}/{name}" for name in _names(manifest.generation))
        ids, *columns = (column.to_pylist() for column in folder.storage.read_table(files).columns)
        return cls(dict(zip(ids, map(SourceFile, *columns), strict=True)), records)

    def save(self, folder: Folder, generation: int) -> dict[str, str]:
        """Where each file of the state is now, by its relative path in the commit."""
        files, records = _names(generation)
        columns = list(zip(*self.files.values(), strict=True)) or [()] * len(SourceFile._fields)
        table = pa.table([list(self.files), *columns], schema=_FILES)
        folder.storage.write_table(f"{folder.work}/{files}", table)
        return {files: f"{folder.work}/{files}", records: self.records}


def _names(generation: int) -> list[str]:
    return [f"{STATE}/{name}-{generation:06}.parquet" for name in ("files", "records")]
