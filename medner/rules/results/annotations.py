"""Each entity's own result, as its columns and attributes."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.batch import Batch
from medner.entities import Annotations
from medner.rules.columns import NONE, Groups, preceding
from medner.rules.pack import RulePack
from medner.rules.results.collection import Collection, collect_results
from medner.rules.results.result import Result
from medner.rules.results.specimens import find_specimens
from medner.rules.tails import Sheet, quoted, spread
from medner.schemas import NUMBER
from medner.spans import Spans


def annotate_results(batch: Batch, rules: RulePack) -> Annotations:
    found = collect_results(batch, rules, of_findings=False)
    if not found or not len(found.entity):
        return find_specimens(batch, rules, units=None)
    rows, sheet, words, is_single = _own_results(found)
    results = sheet.readings
    # A limit is no value: a mean over <0.01 and >200 would mislead.
    values = sheet.column([None if r.comparator else r.value for r in results], NUMBER)
    columns = {
        "value": pc.if_else(is_single, values, pa.scalar(None, NUMBER)),
        "value_text": quoted(batch.text, words),
        "unit": units_of(sheet),
    }
    attributes = {
        "flag": sheet.quotes(result.flag for result in results),
        "comparator": sheet.column([result.comparator for result in results]),
        "low": sheet.column([_plain(result.low) for result in results]),
        "high": sheet.column([_plain(result.high) for result in results]),
        "systolic": sheet.column([result.systolic for result in results]),
        "diastolic": sheet.column([result.diastolic for result in results]),
    }
    own = Annotations(*(spread(c, rows, len(batch.entities)) for c in (columns, attributes)))
    return own | find_specimens(batch, rules, units=own.columns.get("unit"))


def units_of(sheet: Sheet[Result]) -> pa.Array:
    """The standard spelling, or the source's own for a unit that isn't listed."""
    listed = sheet.column([result.unit for result in sheet.readings])
    if not any(result.unlisted_unit for result in sheet.readings):
        return listed
    return pc.coalesce(listed, sheet.quotes(result.unlisted_unit for result in sheet.readings))


def _own_results(found: Collection) -> tuple[np.ndarray, Sheet[Result], Spans, np.ndarray]:
    """The entities with a result, that result, its words, and whether it is the only one.

    Where each side has its own, as in 视力：右眼0.8，左眼0.6, the words take in both.
    """
    sheet, results = found.sheet, found.sheet.readings
    groups = Groups(found.entity != preceding(found.entity, NONE))
    is_main = np.array([not result.is_aside for result in results])[sheet.which]
    has_side = np.array([result.side is not None for result in results])[sheet.which]
    first = groups.first_of(is_main)
    last = np.where(has_side[first], groups.last_of(is_main), first)
    words = sheet.spans(result.words for result in results)
    own = Sheet(sheet.text, results, sheet.which[first], sheet.origin[first])
    return found.entity[first], own, Spans(words.start[first], words.end[last]), first == last


def _plain(number: float | None) -> str | None:
    return None if number is None else f"{number:.15g}"
