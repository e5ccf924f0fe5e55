"""Reads one commit of a local output folder, whatever a run does to the folder meanwhile."""

import fcntl
import os
import weakref
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from medner.errors import UsageError
from medner.schemas import upgraded
from medner.tables.folder import newest_generation
from medner.tables.manifest import MANIFEST, parse_manifest
from medner.tabulate.registry import SCHEMAS


class Output:
    """The tables of one commit. Runs leave its files in place for as long as this object lives.

    All rows of a document lie in files of one name. So `files(table)` lines up for all
    tables with a `doc_id`, and these can be joined file by file. Within a file the documents have
    the same order in each table. Concepts and rejects are one file each.

    In the output of an earlier release, a table added since is empty, and a column is null.
    """

    def __init__(self, folder: Path) -> None:
        is_linked = (folder / MANIFEST).exists()
        live = folder if is_linked else newest_generation(folder) or folder
        manifest = (live / MANIFEST).resolve()
        pin = os.open(manifest, os.O_RDONLY)
        weakref.finalize(self, os.close, pin)
        fcntl.flock(pin, fcntl.LOCK_SH)
        self.manifest = parse_manifest(manifest.read_bytes(), str(folder))
        self._generation = manifest.parent

    def files(self, table: str) -> list[Path]:
        if table not in self.manifest.files and table not in SCHEMAS.keys() - {"words"}:
            tables = ", ".join(self.manifest.files)
            raise UsageError(f"This output has no table {table!r}. Its tables are: {tables}.")
        return [self._generation / table / name for name in self.manifest.files.get(table, ())]

    def batches(self, table: str, *, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        """The table in pieces of bounded size."""
        for path in self.files(table):
            with pq.ParquetFile(path) as file:
                is_current = file.schema_arrow.names == SCHEMAS[table].names
                for group in range(file.num_row_groups):
                    if is_current:
                        yield file.read_row_group(group, columns)
                    else:
                        rows = upgraded(file.read_row_group(group), SCHEMAS[table])
                        yield rows.select(columns or rows.column_names)

    def read(self, table: str, *, columns: Sequence[str] | None = None) -> pa.Table:
        """The whole table, in memory."""
        pieces = list(self.batches(table, columns=columns))
        empty = SCHEMAS[table].empty_table()
        return pa.concat_tables(pieces or [empty.select(columns or empty.column_names)])


def open_output(path: str | Path) -> Output:
    """Open the last commit in the `--out` folder of `medner run`."""
    if "://" in str(path):
        raise UsageError(f"{path} is a URL. Copy the output to a local folder, and name that.")
    try:
        return Output(Path(path))
    except (FileNotFoundError, NotADirectoryError):
        raise UsageError(
            f"{path} is not an output of `medner run`: it has no {MANIFEST}. "
            "Name the --out folder of a finished run."
        ) from None
    except PermissionError:
        raise UsageError(f"{path} is readable by its owner alone. See --readable-by.") from None
