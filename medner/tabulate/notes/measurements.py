"""The measurements table: each result of a test, a vital sign, a scale or a marker."""

from bisect import bisect_left
from functools import lru_cache
from operator import attrgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.batch import Batch
from medner.ontology.linker import Linker
from medner.rules.results.annotations import Measurement, Reported
from medner.rules.results.measured import UNNAMED
from medner.rules.results.prose import IMPLIED_NAMES
from medner.rules.results.result import Result
from medner.rules.sheet import Source, have_values
from medner.schemas import DATE, INTEGER, NUMBER, STRING
from medner.tabulate.notes.columns import Columns, columns_of, kept
from medner.tabulate.table import CITATION, Evidence, Rows, Table

_OF_ENTITY = (
    *CITATION,
    "term",
    "concept_id",
    "specimen",
    "side",
    "event_date",
    "assertion",
    "subject",
)
_OF_RESULT = {
    "comparator": STRING,
    **dict.fromkeys(("value", "low", "high", "systolic", "diastolic"), NUMBER),
    "unit": STRING,
    "direction": STRING,
}
_RESULT = pa.struct(_OF_RESULT)


def _build(evidence: Evidence) -> Rows:
    if not (reported := evidence.batch.reading(Reported)):
        return []
    rows, measurements = _with_rows(evidence.batch, reported.measurements)
    columns = _as_read(evidence, rows, measurements) if rows else {}
    if given := _given_by_users(evidence, reported):
        parts = [part for part in (columns, _as_given(evidence, given)) if part]
        table = pa.concat_tables(map(pa.table, parts), promote_options="default")
        table = table.take(np.argsort([*rows, *given], kind="stable"))
        columns = dict(zip(table.column_names, table.columns, strict=True))
    if not columns:
        return []
    # A warning is no result: 如体温超过38.5℃.
    context = zip(columns["assertion"].to_pylist(), columns["subject"].to_pylist(), strict=True)
    return kept(columns, [how != "conditional" and whose != "family" for how, whose in context])


def _with_rows(batch: Batch, read: list[Measurement]) -> tuple[list[int], list[Measurement]]:
    """The entity of each measurement. A user's step may have removed some since they were read."""
    starts, ends = batch.entities.spans.start.data, batch.entities.spans.end.data
    is_qualifier, rows, measurements = batch.are("qualifier").data, [], []
    for measurement in read:
        start, end, _, _ = measurement
        row = bisect_left(starts, start)
        while row < len(starts) and starts[row] == start:
            if ends[row] == end and not is_qualifier[row]:
                rows.append(row)
                measurements.append(measurement)
                break
            row += 1
    return rows, measurements


def _as_read(evidence: Evidence, rows: list[int], measurements: list[Measurement]) -> Columns:
    columns = columns_of(evidence, rows, _OF_ENTITY)
    results, source = [result for _, _, _, result in measurements], Source(evidence.batch.text)
    of_results = pa.array([*map(attrgetter(*_OF_RESULT), results)], _RESULT)
    columns |= zip(_OF_RESULT, of_results.flatten(), strict=True)
    columns["name"], columns["flag"] = columns["term"], columns["direction"]
    words = [source.quote(result.words, origin) for _, _, origin, result in measurements]
    columns["value_text"] = pa.array(words, STRING)
    columns["end_char"] = _ends(columns["end_char"].to_pylist(), measurements, source)
    if any(result.unlisted_unit for result in results):
        units = [result.spelled_unit(source.quote, at) for _, _, at, result in measurements]
        columns["unit"] = pa.array(units, STRING)
    return (
        columns
        | _own_sides_and_dates(columns, results)
        | _implied(evidence, rows, columns, results)
    )


def _ends(name_ends: list[int], measurements: list[Measurement], source: Source) -> pa.Array:
    """A row cites the name and the result."""
    ends = [
        name_end + source.end_of(origin + result.end) - source.end_of(end)
        for name_end, (_, end, origin, result) in zip(name_ends, measurements, strict=True)
    ]
    return pa.array(ends, INTEGER)


def _own_sides_and_dates(entities: Columns, results: list[Result]) -> Columns:
    """A result's own side or date stands, and an earlier value lacks the entity's date."""
    columns = {}
    if any(sides := [result.side for result in results]):
        columns["side"] = pc.coalesce(pa.array(sides, STRING), entities["side"])
    if any(is_aside := [result.is_aside for result in results]):
        columns["event_date"] = pc.if_else(is_aside, None, entities["event_date"])
    if any(days := [result.day for result in results]):
        others = columns.get("event_date", entities["event_date"])
        columns["event_date"] = pc.coalesce(pa.array(days, DATE), others)
    return columns


def _implied(
    evidence: Evidence, rows: list[int], entities: Columns, results: list[Result]
) -> Columns:
    """The name and concept of a reading that the text doesn't name: 体温 in 发热，最高39℃."""
    names, is_finding = entities["term"].to_pylist(), evidence.batch.are("finding").data
    unnamed = [n for n, row in enumerate(rows) if is_finding[row] or names[n].endswith(UNNAMED)]
    if not unnamed:
        return {}
    concepts = entities["concept_id"].to_pylist()
    for number in unnamed:
        names[number] = IMPLIED_NAMES.get(results[number].unit or "", names[number])
        concepts[number] = _concept_of(names[number], evidence.linker)
    return {"name": pa.array(names, STRING), "concept_id": pa.array(concepts, STRING)}


@lru_cache(maxsize=len(IMPLIED_NAMES))
def _concept_of(name: str, linker: Linker) -> str | None:
    return linker.link_terms([name], type="exam")[0]["concept_id"]


def _given_by_users(evidence: Evidence, reported: Reported) -> list[int]:
    """The tests that got their value from a pattern or from a user's step."""
    batch = evidence.batch
    if not (reported.had_values or evidence.settings.steps):
        return []
    rows = (batch.are("test") & have_values(batch)).nonzero()[0].tolist()
    return [row for row in rows if batch.entities.spans.end[row] not in reported.name_ends]


def _as_given(evidence: Evidence, rows: list[int]) -> Columns:
    columns = columns_of(evidence, rows, (*_OF_ENTITY, "value", "value_text", "unit"))
    return columns | {"name": columns["term"]}


MEASUREMENTS = Table(
    "measurements",
    {
        **CITATION,
        "name": STRING,
        "concept_id": STRING,
        "specimen": STRING,
        "side": STRING,
        "comparator": STRING,
        "value": NUMBER,
        "value_text": STRING,
        "unit": STRING,
        "low": NUMBER,
        "high": NUMBER,
        "flag": STRING,
        "event_date": DATE,
        "systolic": NUMBER,
        "diastolic": NUMBER,
    },
    _build,
)
