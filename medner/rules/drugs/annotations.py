"""Each drug's dosage and regimen, as its columns and attributes."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from medner.batch import Batch
from medner.codes import character_class
from medner.entities import Annotations
from medner.rules.columns import holds
from medner.rules.drugs.regimens import Course, CourseReader
from medner.rules.drugs.runs import Drug, are_other_names, read_runs
from medner.rules.pack import RulePack
from medner.rules.quantities import Place
from medner.rules.tails import quoted, spread
from medner.schemas import NUMBER, STRING
from medner.spans import Spans

_NEAR = 8
_TELLS_COURSE = character_class("案期程次ABCDEFGHIJKLMNOPQRSTUVWXYZ")


def annotate_drugs(batch: Batch, rules: RulePack) -> Annotations:
    rows = np.flatnonzero(batch.are("drug"))
    rows = rows[batch.entities.spans[rows].is_outermost()]
    if not len(rows):
        return _courses(batch, rules, [])
    is_other_name = are_other_names(batch, rules, rows)
    runs = read_runs(batch, rules, rows[~is_other_name])
    drugs = [drug for run in runs for drug in run]
    named = np.cumsum(~is_other_name) - 1
    for row, number in zip(
        rows[is_other_name].tolist(), named[is_other_name].tolist(), strict=True
    ):
        drugs.append(replace(drugs[number], row=row))
    return _dosages(batch, drugs) | _courses(batch, rules, runs)


def _dosages(batch: Batch, drugs: list[Drug]) -> Annotations:
    drugs = [drug for drug in drugs if drug.dose or drug.route or drug.frequency or drug.strength]
    if not drugs:
        return Annotations()

    def quotes(places: Iterable[Place | None]) -> pa.Array:
        return quoted(batch.text, Spans(*np.array([place or (0, 0) for place in places]).T))

    doses = [drug.dose for drug in drugs]
    columns = {
        "value": pa.array([dose and dose.value for dose in doses], NUMBER),
        "value_text": quotes(dose and dose.count for dose in doses),
        "unit": pa.array([dose and dose.unit for dose in doses], STRING),
    }
    attributes = {
        "dose": quotes(dose and dose.words for dose in doses),
        "strength": quotes(drug.strength and drug.strength.words for drug in drugs),
    }
    for name in ("frequency", "route"):
        parts = [getattr(drug, name) for drug in drugs]
        attributes[name] = quotes(part and part.words for part in parts)
        attributes[f"{name}_code"] = pa.array([part and part.code for part in parts], STRING)
    rows = np.array([drug.row for drug in drugs])
    return Annotations(*(spread(c, rows, len(batch.entities)) for c in (columns, attributes)))


def _courses(batch: Batch, rules: RulePack, runs: list[list[Drug]]) -> Annotations:
    """A regimen whose drugs aren't named is told on its treatment: 行FOLFOX方案化疗6周期."""
    text, spans = batch.text, batch.entities.spans
    treatments = np.flatnonzero(batch.are("treatment"))
    treatments = treatments[text.codes[spans.end[treatments] - 2] == ord("化")]
    near = Spans(spans.start[treatments] - _NEAR, spans.end[treatments] + _NEAR)
    treatments = treatments[holds(near, np.flatnonzero(_TELLS_COURSE.take(text.codes)))]
    places = [(run[0].start, run[-1].end, [drug.row for drug in run]) for run in runs]
    places += [(int(spans.start[row]), int(spans.end[row]), [row]) for row in treatments.tolist()]
    if not places:
        return Annotations()
    documents = text.documents[text.document_of(np.array([start for start, _, _ in places]))]
    bounds = map(range, documents.start.tolist(), documents.end.tolist())
    reader = rules.compiled(CourseReader)
    courses: dict[int, Course] = {}
    for (start, end, rows), within in zip(places, bounds, strict=True):
        if course := reader.around(text.string, start, end, within):
            courses |= dict.fromkeys(rows, course)
    if not courses:
        return Annotations()
    attributes = {
        "regimen": pa.array([course.regimen for course in courses.values()], STRING),
        "cycles": pa.array([c.cycles and str(c.cycles) for c in courses.values()], STRING),
    }
    return Annotations(attributes=spread(attributes, np.array([*courses]), len(spans)))
