"""The measurements table: each result of a test, a vital sign, a scale or a marker."""

from functools import lru_cache
from operator import attrgetter
from typing import Any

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
from medner.schemas import DATE, INTEGER, NUMBER, STRING, make_table
from medner.spans import is_at
from medner.tabulate.notes.columns import columns_of
from medner.tabulate.table import CITATION, Evidence, Rows, Table

_OF_ENTITY = (*CITATION, "term", "concept_id", "specimen", "side", "event_date")
_OF_CONTEXT = ("assertion", "subject")
_OF_RESULT = {
    "comparator": STRING,
    **dict.fromkeys(("value", "low", "high", "systolic", "diastolic"), NUMBER),
    "unit": STRING,
    "direction": STRING,
}
_RESULT = pa.struct(_OF_RESULT)


def _build(evidence: Evidence) -> Rows:
    batch = evidence.batch
    if not (reported := batch.reading(Reported)):
        return []
    rows, measurements = _with_rows(batch, reported.measurements)
    table = _as_read(evidence, rows, measurements) if rows else None
    if given := _given_by_users(batch, reported):
        parts = [*([table] if table else []), _as_given(evidence, given)]
        table = pa.concat_tables(parts).take(np.argsort([*rows, *given], kind="stable"))
    if table is None:
        return []
    # A warning is no result: 如体温超过38.5℃.
    context = zip(*(table[name].to_pylist() for name in _OF_CONTEXT), strict=True)
    is_real = [assertion != "conditional" and whose != "family" for assertion, whose in context]
    return table if all(is_real) else table.filter(is_real)


def _with_rows(batch: Batch, read: list[Measurement]) -> tuple[list[int], list[Measurement]]:
    """The entity of each measurement. A user's step may have removed some since they were read."""
    if not read:
        return [], []
    spans = batch.entities.spans
    starts = np.array([start for start, _, _, _ in read])
    (near,) = (is_at(spans.start, starts) & ~batch.are("qualifier")).nonzero()
    places = zip(spans.start[near].tolist(), spans.end[near].tolist(), strict=True)
    row_at = dict(zip(places, near.tolist(), strict=True))
    kept = [measurement for measurement in read if measurement[:2] in row_at]
    return [row_at[measurement[:2]] for measurement in kept], kept


def _as_read(evidence: Evidence, rows: list[int], measurements: list[Measurement]) -> pa.Table:
    entities = columns_of(evidence, rows, _OF_ENTITY + _OF_CONTEXT)
    results, source = [result for _, _, _, result in measurements], Source(evidence.batch.text)
    of_results = pa.array(map(attrgetter(*_OF_RESULT), results), _RESULT, size=len(results))
    columns = {
        **dict(zip(entities.column_names, entities.columns, strict=True)),
        **dict(zip(_OF_RESULT, of_results.flatten(), strict=True)),
        "value_text": pa.array([source.quote(r.words, at) for _, _, at, r in measurements], STRING),
        "end_char": _ends(entities["end_char"].to_pylist(), measurements, source),
    }
    columns |= {"name": columns["term"], "flag": columns["direction"]}
    if any(result.unlisted_unit for result in results):
        units = [result.spelled_unit(source.quote, at) for _, _, at, result in measurements]
        columns["unit"] = pa.array(units, STRING)
    columns |= _own_sides_and_dates(entities, results) | _implied(evidence, rows, entities, results)
    return make_table(_SCHEMA, columns)


def _ends(name_ends: list[int], measurements: list[Measurement], source: Source) -> pa.Array:
    """A row cites the name and the result."""
    index = source.index
    ends = [
        name_end + index[origin + result.end - 1] - index[end - 1]
        for name_end, (_, end, origin, result) in zip(name_ends, measurements, strict=True)
    ]
    return pa.array(ends, INTEGER)


def _own_sides_and_dates(entities: pa.Table, results: list[Result]) -> dict[str, pa.Array]:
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
    evidence: Evidence, rows: list[int], entities: pa.Table, results: list[Result]
) -> dict[str, list[Any]]:
    """The name and concept of a reading that the text doesn't name: 体温 in 发热，最高39℃."""
    names, is_finding = entities["term"].to_pylist(), evidence.batch.are("finding").data
    unnamed = [n for n, row in enumerate(rows) if is_finding[row] or names[n].endswith(UNNAMED)]
    if not unnamed:
        return {}
    concepts = entities["concept_id"].to_pylist()
    for number in unnamed:
        names[number] = IMPLIED_NAMES.get(results[number].unit or "", names[number])
        concepts[number] = _concept_of(names[number], evidence.linker)
    return {"name": names, "concept_id": concepts}


@lru_cache(maxsize=len(IMPLIED_NAMES))
def _concept_of(name: str, linker: Linker) -> str | None:
    return linker.link_terms([name], type="exam")[0]["concept_id"]


def _given_by_users(batch: Batch, reported: Reported) -> list[int]:
    """The tests that got their value from a pattern or from a user's step."""
    (rows,) = (batch.are("test") & have_values(batch)).nonzero()
    return rows[~is_at(batch.entities.spans.end[rows], reported.name_ends)].tolist()


def _as_given(evidence: Evidence, rows: list[int]) -> pa.Table:
    tests = columns_of(evidence, rows, (*_OF_ENTITY, *_OF_CONTEXT, "value", "value_text", "unit"))
    columns = dict(zip(tests.column_names, tests.columns, strict=True))
    return make_table(_SCHEMA, columns | {"name": columns["term"]})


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
_SCHEMA = pa.schema([*MEASUREMENTS.schema, *((name, STRING) for name in _OF_CONTEXT)])
