"""The measurements table: each result of a test, a vital sign, a scale or a marker."""

import re
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Ints, Mask
from medner.ontology.linker import Linker
from medner.rules.columns import NONE, is_among, preceding
from medner.rules.pack import RulePack
from medner.rules.results.annotations import units_of
from medner.rules.results.collection import collect_results
from medner.rules.results.prose import IMPLIED_NAMES
from medner.rules.results.result import Result
from medner.rules.tails import Sheet, end_in
from medner.schemas import DATE, NUMBER, STRING
from medner.spans import Spans
from medner.tabulate.entities import ENTITIES
from medner.tabulate.table import CITATION, Evidence, Rows, Table

_AIM_REACH = 12
_OF_ENTITY = (
    *("entity_id", "term", "concept_id", "side", "event_date", "assertion", "subject"),
    *("value", "value_text", "unit"),
)


def _build(evidence: Evidence) -> Rows:
    batch = evidence.batch
    has_values = batch.annotations.columns.keys() & {"value", "value_text"}
    if not has_values and (batch.is_tcm.all() or "最高" not in batch.text.string):
        return []
    rows, sheet = _results(evidence)
    if not len(rows):
        return []
    entities = evidence.rows_of(ENTITIES).select(_OF_ENTITY).take(rows).combine_chunks()
    own = {name: entities[name].chunk(0) for name in _OF_ENTITY}
    results, names = sheet.readings, batch.entities.spans[rows]
    said = sheet.spans((result.words[0], result.end) for result in results)
    cited = Spans(np.minimum(names.start, said.start), np.maximum(names.end, said.end))
    is_aside = sheet.column([result.is_aside for result in results], pa.bool_()).fill_null(False)
    columns = {
        **evidence.place(cited),
        "entity_id": own["entity_id"],
        **_names(evidence, rows, sheet, own),
        "side": pc.coalesce(sheet.column([result.side for result in results]), own["side"]),
        "comparator": sheet.column([result.comparator for result in results]),
        **_values(sheet, own),
        "low": sheet.column([result.low for result in results], NUMBER),
        "high": sheet.column([result.high for result in results], NUMBER),
        "flag": sheet.column([result.direction for result in results]),
        "systolic": sheet.column([result.systolic for result in results]).cast(NUMBER),
        "diastolic": sheet.column([result.diastolic for result in results]).cast(NUMBER),
        "event_date": pc.coalesce(
            sheet.column([result.day for result in results], DATE),
            pc.if_else(is_aside, pa.scalar(None, DATE), own["event_date"]),
        ),
    }
    if specimens := batch.annotations.attributes.get("specimen"):
        columns["specimen"] = specimens.take(rows)
    # A target or a warning is no result: 如体温超过38.5℃.
    is_unreal = is_among(own["assertion"], "conditional") | is_among(own["subject"], "family")
    is_unreal |= _are_aims(evidence, cited, columns["comparator"])
    # In 白细胞(WBC)12 two names have one result.
    is_second_name = batch.text.codes[names.start - 1] == ord("(")
    is_second_name &= said.start == preceding(said.start, NONE)
    return pa.table(columns).filter(~is_unreal & ~is_second_name)


def _results(evidence: Evidence) -> tuple[Ints, Sheet[Result]]:
    """The entity of each row, and its result. That is NONE where a user's rule gave the value."""
    batch, none = evidence.batch, np.empty(0, np.int64)
    found = collect_results(batch, evidence.rules, of_findings=True)
    rows = found.entity if found else none
    sheet = found.sheet if found else Sheet(batch.text, [], none, none)
    has_value = np.zeros(len(batch.entities), np.bool_)
    for name in batch.annotations.columns.keys() & {"value", "value_text"}:
        has_value |= batch.annotations.columns[name].is_valid().to_numpy(zero_copy_only=False)
    has_value[rows] = False
    given = np.flatnonzero(has_value & batch.are("test"))
    kept = _are_measured(evidence, rows, sheet)
    rows = np.concatenate([rows[kept], given])
    which = np.concatenate([sheet.which[kept], np.full(len(given), NONE)])
    origin = np.concatenate([sheet.origin[kept], batch.entities.spans.end[given]])
    order = rows.argsort(kind="stable")
    return rows[order], Sheet(batch.text, sheet.readings, which[order], origin[order])


def _are_measured(evidence: Evidence, rows: Ints, sheet: Sheet[Result]) -> Mask:
    """What an examiner describes (呼吸音粗) stays in `entities`, as does 血常规正常."""
    batch, results = evidence.batch, sheet.readings
    is_number = np.array([r.is_number or r.is_grade for r in results], np.bool_)[sheet.which]
    is_description = np.array([r.is_description for r in results], np.bool_)[sheet.which]
    names = batch.text.terms(batch.entities.spans[rows])
    words = evidence.rules["results"]
    of_panel = end_in(names, words["panels"]) & (is_description | is_number)
    of_exam = is_number & ~end_in(names, words["not_measured"])
    is_transfused = end_in(names, ["细胞", "血小板", "血浆"]) & is_among(units_of(sheet), "U", "mL")
    return np.where(batch.are("exam")[rows], of_exam, ~of_panel & ~is_transfused)


def _are_aims(evidence: Evidence, cited: Spans, comparators: pa.Array) -> Mask:
    """建议血压控制在130/80mmHg以下."""
    text, aim = evidence.batch.text, evidence.rules.compiled(_aim)
    is_kept = pc.match_substring_regex(text.terms(cited), "控制|维持|保持|目标")
    found = pc.or_(is_kept, comparators.is_valid()).to_numpy(zero_copy_only=False, writable=True)
    for row in np.flatnonzero(found).tolist():
        start, end = cited.start[row], cited.end[row]
        found[row] = aim.search(text.string, max(start - _AIM_REACH, 0), end) is not None
    return found


def _aim(rules: RulePack) -> re.Pattern[str]:
    return rules.regex(r"{results.aims}[^,。;\n]*\Z")


def _names(
    evidence: Evidence, rows: Ints, sheet: Sheet[Result], own: dict[str, pa.Array]
) -> dict[str, pa.Array]:
    """The entity's, but the temperature of a fever is 体温."""
    is_implied = evidence.batch.are("finding")[rows]
    if not is_implied.any():
        return {"name": own["term"], "concept_id": own["concept_id"]}
    concepts = _implied_concepts(evidence.linker)
    units = [result.unit or "" for result in sheet.readings]
    name, concept = (sheet.column(map(table.get, units)) for table in (IMPLIED_NAMES, concepts))
    return {
        "name": pc.if_else(is_implied, name, own["term"]),
        "concept_id": pc.if_else(is_implied, concept, own["concept_id"]),
    }


@lru_cache(maxsize=1)
def _implied_concepts(linker: Linker) -> dict[str, str | None]:
    links = linker.link_terms([*IMPLIED_NAMES.values()], type="exam")
    return {unit: link["concept_id"] for unit, link in zip(IMPLIED_NAMES, links, strict=True)}


def _values(sheet: Sheet[Result], own: dict[str, pa.Array]) -> dict[str, pa.Array]:
    read = {
        "value": sheet.column([result.value for result in sheet.readings], NUMBER),
        "value_text": sheet.quotes(result.words for result in sheet.readings),
        "unit": units_of(sheet),
    }
    return {name: pc.if_else(sheet.which == NONE, own[name], read[name]) for name in read}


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
