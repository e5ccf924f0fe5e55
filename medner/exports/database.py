"""SQL over a run's output, in bounded memory."""

import glob
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from medner.errors import MednerError
from medner.tables.output import Output
from medner.tabulate.registry import SCHEMAS

_SETTINGS: dict[str, Any] = {
    # DuckDB spills to disk past this, and each thread needs a share of it.
    "memory_limit": "1GB",
    "threads": 2,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}
_ROWS_AT_A_TIME = 256

_DEFINITIONS = """
SET enable_progress_bar = false;

-- A case record may have a title and an author too. And of a book's files, only one may name them.
CREATE TABLE book_documents AS
SELECT doc_id, title,
    coalesce(meta['author'], min(meta['author']) OVER (PARTITION BY title)) AS author,
    coalesce(meta['dynasty'], min(meta['dynasty']) OVER (PARTITION BY title)) AS dynasty
FROM documents
WHERE profile = 'tcm' AND title IS NOT NULL AND patient_id IS NULL AND date IS NULL AND (
    meta['dynasty'] IS NOT NULL
    OR doc_id IN (SELECT doc_id FROM sections WHERE kind IN ('chapter', 'page'))
);

-- Whether nothing denies or doubts an entity, or gives it to a relative.
CREATE MACRO affirmed(assertion, subject) AS
    coalesce(assertion, 'present') = 'present' AND coalesce(subject, 'patient') = 'patient';
"""


class Database:
    """The output's tables as views of the same names, and the table `book_documents`."""

    def __init__(self, output: Output, connection: duckdb.DuckDBPyConnection) -> None:
        self.output = output
        self._connection = connection
        for table in SCHEMAS.keys() - {"words"}:
            self.add_view(output, table, name=table)
        self.execute(_DEFINITIONS)

    def add_view(self, output: Output, table: str, *, name: str) -> None:
        """With today's columns, also where an earlier release wrote fewer, or not this table."""
        self.add_table(f"no_{name}", SCHEMAS[table].empty_table())
        query = f"FROM no_{name}"
        if patterns := [quote(glob.escape(str(path))) for path in output.files(table)]:
            files = f"read_parquet([{', '.join(patterns)}], hive_partitioning = false)"
            query += f" UNION ALL BY NAME FROM {files}"
        self.execute(f"CREATE VIEW {name} AS {query}")

    def keep_documents(self, condition: str, **parameters: object) -> None:
        """From now on, the views hold only the rows of the documents that meet a condition."""
        self.execute(
            f"CREATE TABLE kept AS SELECT doc_id FROM documents WHERE {condition}", **parameters
        )
        self.execute("DELETE FROM book_documents WHERE doc_id NOT IN (FROM kept)")
        for table in SCHEMAS.keys() - {"words", "rejects", "concepts"}:
            self.execute(f"""
                ALTER VIEW {table} RENAME TO all_{table};
                CREATE VIEW {table} AS FROM all_{table} SEMI JOIN kept USING (doc_id)
            """)

    def arrow(self, query: str, **parameters: object) -> pa.Table:
        return self._connection.sql(query, params=parameters).to_arrow_table()

    def add_table(self, name: str, rows: pa.Table) -> None:
        self._connection.from_arrow(rows).create(name)

    def execute(self, sql: str, **parameters: object) -> None:
        self._connection.execute(sql, parameters)

    def rows(self, query: str, **parameters: object) -> Iterator[dict[str, Any]]:
        """Several queries can be read at the same time."""
        with self._connection.cursor() as cursor:
            names = [column[0] for column in cursor.execute(query, parameters).description]
            while rows := cursor.fetchmany(_ROWS_AT_A_TIME):
                yield from (dict(zip(names, row, strict=True)) for row in rows)

    def count(self, source: str) -> int:
        return next(self.rows(f"SELECT count(*) AS n FROM {source}"))["n"]

    def types(self, query: str) -> Mapping[str, str]:
        """The SQL type of each column."""
        return {row["column_name"]: row["column_type"] for row in self.rows(f"DESCRIBE {query}")}

    def copy(self, query: str, path: Path, *, options: str) -> None:
        self.execute(f"COPY ({query}) TO {quote(str(path.absolute()))} (FORMAT csv, {options})")


@contextmanager
def open_database(output: Output, *, scratch: Path) -> Iterator[Database]:
    """`scratch` takes what does not fit in memory, so it must be a private folder."""
    try:
        with duckdb.connect(config=_SETTINGS | {"temp_directory": str(scratch / "spill")}) as link:
            yield Database(output, link)
    except duckdb.Error as error:
        # DuckDB's own message may quote a row.
        raise MednerError(
            f"The tables could not be read or converted ({type(error).__name__}). "
            "Check that the disk has room, and that no Parquet file is missing or damaged."
        ) from None
    except RuntimeError as error:
        if str(error) == "Query interrupted":  # DuckDB's form of Ctrl-C.
            raise KeyboardInterrupt from None
        raise


def quote(text: str) -> str:
    """An SQL string literal."""
    return "'" + text.replace("'", "''") + "'"
