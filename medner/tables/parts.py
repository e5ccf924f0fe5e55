"""A part: the rows of some documents, as one Parquet file of the same name in each table."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from medner.arrays import Ints, offsets_of
from medner.schemas import Tables, upgraded
from medner.tables.storage import Storage
from medner.tabulate.registry import SCHEMAS, chosen_tables

_UNIQUE_COLUMNS = {"text", "record_id", "entity_id", "relation_id", "head_id", "tail_id"}
_FILTER_COLUMNS = ["doc_id", "date", "patient_id"]


def part_tables(*, words: bool) -> list[str]:
    """The tables whose rows belong to documents."""
    return [table.name for table in chosen_tables(words=words)]


def file_name(part: int) -> str:
    return f"part-{part:016x}.parquet"


def part_number(name: str) -> int:
    return int(name.removeprefix("part-").removesuffix(".parquet"), 16)


class PartWriter:
    """Gathers a part in memory, compressed. Each call of `add` makes one row group a table."""

    def __init__(self, tables: list[str]) -> None:
        self.rows = dict.fromkeys(tables, 0)
        self._sinks = {table: pa.BufferOutputStream() for table in tables}
        self._writers = {table: _writer(sink, table) for table, sink in self._sinks.items()}

    def add(self, tables: Tables) -> None:
        for name, table in tables.items():
            if len(table):
                self._writers[name].write_table(table)
                self.rows[name] += len(table)

    def save(self, storage: Storage, folder: str, name: str) -> None:
        for table, writer in self._writers.items():
            writer.close()
            storage.write(f"{folder}/{table}/{name}", self._sinks[table].getvalue())


def row_groups(storage: Storage, path: str, table: str) -> Iterator[pa.Table]:
    """A stored part of a table, in today's schema."""
    with storage.open(path) as file:
        parquet = pq.ParquetFile(file)
        for group in range(parquet.num_row_groups):
            yield upgraded(parquet.read_row_group(group, use_threads=False), SCHEMAS[table])


def take_rows(storage: Storage, path: str, rows: Ints) -> Iterator[pa.Table]:
    """Some rows of a documents file, given in ascending order. Only their row groups are read."""
    with storage.open(path) as file:
        parquet = pq.ParquetFile(file)
        sizes = [parquet.metadata.row_group(n).num_rows for n in range(parquet.num_row_groups)]
        starts = offsets_of(np.array(sizes, np.int64))
        for group, wanted in enumerate(np.split(rows, np.searchsorted(rows, starts[1:-1]))):
            if len(wanted):
                documents = parquet.read_row_group(group, use_threads=False)
                yield upgraded(documents.take(wanted - starts[group]), SCHEMAS["documents"])


def _writer(sink: pa.NativeFile, table: str) -> pq.ParquetWriter:
    schema = SCHEMAS[table]
    return pq.ParquetWriter(
        sink,
        schema,
        use_dictionary=[name for name in schema.names if name not in _UNIQUE_COLUMNS],
        write_statistics=_FILTER_COLUMNS,
    )
