"""From plain records of any Beam source to rows of the tables, without a Run."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any

import apache_beam as beam
import pyarrow as pa
from apache_beam.metrics import Metrics

from medner.errors import MednerError, UsageError
from medner.extractor import shared_extractor
from medner.schemas import DOCUMENTS, REJECTS, Tables, make_table
from medner.settings import Settings
from medner.sources.dates import parse_date
from medner.sources.records import CHUNK_CHARACTERS
from medner.stages.chunks import PROBES
from medner.stages.failures import describe
from medner.tabulate.registry import chosen_tables

_Record = dict[str, Any]


class ExtractTables(beam.PTransform):
    """Records to a dict of PCollections: for each table, and for `rejects`, its rows as dicts.

    A record is a dict, a named tuple or a `beam.Row`. The keywords name its fields, and its `id`
    becomes the `doc_id`. Each table costs a conversion, so name the `tables` that you use.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        id: str = "id",
        text: str = "text",
        patient: str = "patient_id",
        date: str = "date",
        tables: Sequence[str] = (),
    ) -> None:
        super().__init__()
        self._settings = settings or Settings()
        self._fields = {"doc_id": id, "text": text, "patient_id": patient, "date": date}
        known = [table.name for table in chosen_tables(words=self._settings.words)]
        if unknown := set(tables) - {*known, "rejects"}:
            raise UsageError(f"There is no table {min(unknown)}. Choose from {', '.join(known)}.")
        self._tables = dict.fromkeys([*(tables or known), "rejects"])

    def expand(self, records: beam.PCollection) -> Any:  # Beam warns of a hint that is a dict.
        batches = (
            records
            | beam.Map(_chosen_fields, self._fields)
            | beam.BatchElements(CHUNK_CHARACTERS, CHUNK_CHARACTERS, element_size_fn=_size)
            | beam.ParDo(_Extract(self._settings))
        )
        # Branches, because DaskRunner gives every row to each of several tagged outputs.
        return {name: batches | name >> beam.FlatMap(_rows, name) for name in self._tables}


class _Extract(beam.DoFn):
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._done = Metrics.counter("medner", "documents")
        self._rejected = Metrics.counter("medner", "rejected")

    def setup(self) -> None:
        self._extractor = shared_extractor(self._settings)
        self._extractor(PROBES)  # What fails on any text must fail the job, not each record.

    def process(self, records: list[_Record]) -> Iterator[Tables]:
        """A batch that fails is halved, until the records to blame are rejected alone."""
        try:
            tables = self._extractor.extract(_documents(records))
        except MemoryError:
            raise
        except Exception as error:
            problem = describe(error)
        else:
            self._done.inc(len(records))
            yield tables
            return
        if middle := len(records) // 2:
            yield from self.process(records[:middle])
            yield from self.process(records[middle:])
            return
        self._rejected.inc()
        reject = {"record_id": [records[0]["doc_id"]], "reason": ["failed"], "detail": [problem]}
        yield {"rejects": make_table(REJECTS, reject)}


def _chosen_fields(record: Any, fields: dict[str, str]) -> _Record:
    given = record._asdict() if hasattr(record, "_asdict") else record
    if not isinstance(given, Mapping) or fields["text"] not in given:
        raise MednerError(f"A record has no field {fields['text']!r}. Name its field with text=.")
    if given.get(fields["doc_id"]) is None:
        raise MednerError(f"A record has no field {fields['doc_id']!r}. Name its field with id=.")
    chosen = {column: given.get(field) for column, field in fields.items()}
    as_text = {column: _spelled(chosen[column]) for column in ("doc_id", "patient_id", "date")}
    return as_text | {"text": chosen["text"] or ""}


def _spelled(value: object) -> str | None:
    return value.isoformat() if isinstance(value, date) else None if value is None else str(value)


def _size(record: _Record) -> int:
    return 1 + len(str(record["text"]))


def _documents(records: list[_Record]) -> pa.Table:
    columns = {column: [record[column] for record in records] for column in records[0]}
    dates = [parse_date(written) if written else None for written in columns["date"]]
    return make_table(DOCUMENTS, columns | {"record_id": columns["doc_id"], "date": dates})


def _rows(tables: Tables, name: str) -> list[_Record]:
    return tables[name].to_pylist(maps_as_pydicts="lossy") if name in tables else []
