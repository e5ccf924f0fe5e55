"""SQL over records. They are hashes, so whatever spills to disk holds no text."""

import glob
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar
from uuid import uuid4

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from medner.incremental.records import Kind
from medner.tables.storage import Storage, is_url

_SETTINGS: dict[str, Any] = {
    "threads": 2,
    # Statistics say nothing about hashes, and these two take much of a small run's time.
    "disabled_optimizers": "compressed_materialization,statistics_propagation",
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}
_MEGABYTES = 200
_MOST_MEGABYTES = 16_000
_BATCH_ROWS = 65_536
_DEFINITIONS = "SET enable_progress_bar = false;" + "".join(
    f"CREATE MACRO is_{kind.name.lower()}(kind) AS kind = {kind.value};" for kind in Kind
)

_Result = TypeVar("_Result")


class Database:
    def __init__(self, link: duckdb.DuckDBPyConnection, storage: Storage, local: str) -> None:
        self._link, self._storage, self._local = link, storage, local
        self._limit(_MEGABYTES)
        self.run(_DEFINITIONS)

    def run(self, sql: str) -> None:
        for statement in self._link.extract_statements(sql):
            self._with_room(partial(self._link.execute, statement))

    def rows(self, query: str) -> list[tuple]:
        return self._with_room(lambda: self._link.execute(query).fetchall())

    def column(self, query: str) -> list:
        return [value for (value,) in self.rows(query)]

    def value(self, query: str) -> Any:
        return self.column(query)[0]

    def has(self, query: str) -> bool:
        return bool(self.rows(f"SELECT 1 FROM ({query}) LIMIT 1"))

    def table(self, query: str) -> pa.Table:
        return self._with_room(lambda: self._link.sql(query).to_arrow_table())

    def add(self, name: str, table: pa.Table, more: Iterable[pa.Table] = ()) -> None:
        """Make a table of some rows, and any more. They pass through a file, not through memory."""
        path = f"{self._local}/{uuid4().hex}"
        with pq.ParquetWriter(path, table.schema, use_dictionary=False) as writer:
            for rows in chain([table], more):
                writer.write_table(rows)
        self.run(f"CREATE OR REPLACE TABLE {name} AS FROM {self.parquet([path])}")

    def parquet(self, paths: Sequence[str]) -> str:
        """Some files, as a query names them after FROM."""
        names = (glob.escape(self._fetch(path)).replace("'", "''") for path in paths)
        listed = ", ".join(f"'{name}'" for name in names)
        return f"read_parquet([{listed}], hive_partitioning = false)"

    def save(self, query: str, path: str, schema: pa.Schema | None = None) -> None:
        self._with_room(partial(self._save, query, path, schema))

    def _with_room(self, query: Callable[[], _Result]) -> _Result:
        """Most queries spill to disk at the limit. One that can't is given more memory."""
        while self._megabytes < _MOST_MEGABYTES:
            try:
                return query()
            except (duckdb.Error, OSError) as error:  # Arrow's reader makes an OSError of it.
                if "Out of Memory" not in str(error):
                    raise
            self._limit(self._megabytes * 3 // 2)
        return query()

    def _limit(self, megabytes: int) -> None:
        self._megabytes = megabytes
        self._link.execute(f"SET memory_limit = '{megabytes}MB'")

    def _save(self, query: str, path: str, schema: pa.Schema | None) -> None:
        batches = self._link.sql(query).to_arrow_reader(_BATCH_ROWS)
        schema = schema or batches.schema
        with (
            self._storage.create(path) as file,
            pq.ParquetWriter(file, schema, use_dictionary=False, write_statistics=False) as writer,
        ):
            for batch in batches:
                writer.write_batch(batch.select(schema.names).cast(schema))

    def _fetch(self, path: str) -> str:
        if not is_url(path):
            return path
        copy = Path(self._local, uuid4().hex)
        with self._storage.open(path) as remote, copy.open("wb") as local:
            shutil.copyfileobj(remote, local)
        return str(copy)


@contextmanager
def open_database(storage: Storage, scratch: str) -> Iterator[Database]:
    """None is open while workers fork, so they inherit neither its memory nor its locks."""
    if not is_url(scratch):
        Path(scratch).mkdir(mode=0o700, parents=True, exist_ok=True)
    with (
        TemporaryDirectory(prefix="medner-", dir=None if is_url(scratch) else scratch) as local,
        duckdb.connect(config=_SETTINGS | {"temp_directory": f"{local}/spill"}) as link,
    ):
        try:
            yield Database(link, storage, local)
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # DuckDB's form of Ctrl-C.
                raise KeyboardInterrupt from None
            raise
