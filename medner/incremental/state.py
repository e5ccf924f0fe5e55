"""What an output remembers between runs: its source files, and every record that they held."""

from dataclasses import dataclass
from typing import NamedTuple, Self
from uuid import uuid4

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
    records: list[str]
    """Parquet files of RECORDS."""

    @classmethod
    def empty(cls, folder: Folder, scratch: str) -> Self:
        folder.storage.write_table(path := records_path(scratch), RECORDS.empty_table())
        return cls({}, [path])

    @classmethod
    def load(cls, folder: Folder, manifest: Manifest) -> Self:
        files, *records = (f"{folder.live}/{STATE}/{name}" for name in manifest.state)
        ids, *columns = (column.to_pylist() for column in folder.storage.read_table(files).columns)
        return cls(dict(zip(ids, map(SourceFile, *columns), strict=True)), records)

    def save(self, folder: Folder, generation: int) -> dict[str, str]:
        """Where each file of the state is now, by its name."""
        files = f"{folder.work}/files-{generation:06}.parquet"
        columns = list(zip(*self.files.values(), strict=True)) or [()] * len(SourceFile._fields)
        folder.storage.write_table(files, pa.table([list(self.files), *columns], schema=_FILES))
        return {path.rpartition("/")[2]: path for path in (files, *self.records)}


def records_path(scratch: str) -> str:
    return f"{scratch}/records-{uuid4().hex[:16]}.parquet"
