"""The two passes over one part of an output. Each may run in a process of its own."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from medner.folding import fold
from medner.privacy.documents import REVIEW, Redactor, review_rows
from medner.privacy.finder import KnownTerms, bundled_finder
from medner.privacy.known import known_terms, patient_of
from medner.privacy.rows import RowMapper
from medner.privacy.secret import Secret
from medner.schemas import STRING
from medner.tables.parts import PartWriter, part_tables, row_groups
from medner.tables.storage import Storage
from medner.tabulate.registry import SCHEMAS

_TERMS = pa.schema(dict.fromkeys(("patient", "term", "kind"), STRING))
_CHARACTERS_AT_A_TIME = 200_000
_END_OF_EMPIRE = 1912


@dataclass(frozen=True, kw_only=True)
class Part:
    number: int
    files: Mapping[str, Path]
    """Of each table."""
    scratch: Path
    """A private folder outside the copy, since what is kept there holds identifiers."""

    def collect(self) -> None:
        """Leave the part's patients in `patients`, and what it shows of each in `terms`."""
        classics, patients, terms = self._classics(), set(), set()
        for rows in self._documents():
            rows = rows.filter(pc.invert(pc.is_in(rows["doc_id"], pa.array(classics, STRING))))
            found = bundled_finder()(fold(rows["text"])) if len(rows) else []
            for document, findings in zip(rows.to_pylist(), found, strict=True):
                patients.add(patient := patient_of(document))
                terms |= {(patient, *term) for term in known_terms(document, findings)}
        own = {"patient": pa.array(patients, STRING), "part": np.full(len(patients), self.number)}
        Storage().write_table(f"{self.scratch}/patients/{self.number}", pa.table(own))
        columns = list(zip(*terms, strict=True)) or [()] * len(_TERMS)
        Storage().write_table(
            f"{self.scratch}/terms/{self.number}", pa.table(columns, schema=_TERMS)
        )

    def rewrite(
        self, secret: Secret, keep_meta: frozenset[str], folder: str, name: str
    ) -> dict[str, int]:
        """Write the part's copy below `folder` and its replacements in `review`. Count its rows."""
        redactor = Redactor(secret, self._known(), set(self._classics()))
        others = {
            table: _Rows(self._groups(table), table) for table in self.files.keys() - {"documents"}
        }
        writer = PartWriter(part_tables(words="words" in self.files))
        review = [REVIEW.empty_table()]
        for rows in self._documents():
            documents, doc_ids = redactor.documents(rows), rows["doc_id"].combine_chunks()
            tables = {table: stored.of(doc_ids) for table, stored in others.items()}
            writer.add({"documents": redactor.table(documents, keep_meta=keep_meta)})
            writer.add(RowMapper(documents, tables, redactor).tables())
            review.append(review_rows(documents))
        assert all(stored.is_used_up() for stored in others.values())
        writer.save(Storage(), folder, name)
        Storage().write_table(f"{self.scratch}/review/{self.number}", pa.concat_tables(review))
        return writer.rows

    def _groups(self, table: str) -> Iterator[pa.Table]:
        if table in self.files:
            yield from row_groups(Storage(), str(self.files[table]), table)

    def _documents(self) -> Iterator[pa.Table]:
        for rows in self._groups("documents"):
            lot = np.cumsum(pc.utf8_length(rows["text"]).to_numpy()) // _CHARACTERS_AT_A_TIME
            _, firsts, counts = np.unique(lot, return_index=True, return_counts=True)
            yield from map(rows.slice, firsts, counts)

    def _classics(self) -> list[str]:
        books = (book for rows in self._groups("books") for book in rows.to_pylist())
        return [
            book["doc_id"]
            for book in books
            if (book["year_to"] or book["dynasty_from"] or _END_OF_EMPIRE) < _END_OF_EMPIRE
        ]

    def _known(self) -> KnownTerms:
        files = (self.scratch / "known" / f"part={self.number}").glob("*")
        tables = (pq.ParquetFile(file).read(_TERMS.names).to_pydict() for file in files)
        return KnownTerms(row for table in tables for row in zip(*table.values(), strict=True))


class _Rows:
    """Hands out a table's rows by documents, which must be asked for in their order."""

    def __init__(self, groups: Iterator[pa.Table], table: str) -> None:
        self._groups, self._held = groups, SCHEMAS[table].empty_table()

    def of(self, doc_ids: pa.Array) -> pa.Table:
        taken = []
        while True:
            is_wanted = pc.is_in(self._held["doc_id"], doc_ids)
            taken.append(self._held.filter(is_wanted))
            self._held = self._held.filter(pc.invert(is_wanted))
            if len(self._held) or (group := next(self._groups, None)) is None:
                return pa.concat_tables(taken)
            self._held = group

    def is_used_up(self) -> bool:
        return not len(self._held)
