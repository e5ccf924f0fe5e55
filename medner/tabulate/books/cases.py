"""The cases table: each visit of a case record."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.rules.books.outline import Marks, Span
from medner.rules.books.patients import Patients
from medner.rules.books.visits import Visit, find_visits
from medner.rules.pack import RulePack
from medner.schemas import INTEGER, NUMBER, STRING, STRINGS
from medner.spans import Spans
from medner.tabulate.table import CITATION, Evidence, Rows, Table

_LISTS = {
    "symptoms": "symptom",
    "pulse": "pulse",
    "tongue": "tongue",
    "syndromes": "syndrome",
    "diseases": "disease",
    "formulas": "formula",
}
_ORGANS = {"pulse": re.compile("脉"), "tongue": re.compile("[舌苔胎]")}
_PLACE_OF_PULSE = re.compile("[左右寸关尺部]")


def case_ids(evidence: Evidence, positions: Ints) -> pa.Array:
    """The case that each place of the folded text lies in, or null."""
    if not (visits := evidence.shared(_visits)):
        return pa.nulls(len(positions), STRING)
    visit = _spans(visits).containing(positions)
    return evidence.rows_of(CASES)["case_id"].combine_chunks().take(pa.array(visit, mask=visit < 0))


def _visits(evidence: Evidence) -> list[Visit]:
    return find_visits(evidence.batch, evidence.rules)


def _spans(visits: list[Visit]) -> Spans:
    return Spans(*np.array([(visit.start, visit.end) for visit in visits]).T)


def _build(evidence: Evidence) -> Rows:
    if not (visits := evidence.shared(_visits)):
        return []
    batch, rules = evidence.batch, evidence.rules
    text, is_unstated = batch.text.string, ~_stated(batch)
    marks = {name: Marks(batch, type, but=is_unstated) for name, type in _LISTS.items()}
    rows, patient = [], {}
    for visit in visits:
        if visit.start == visit.case_start:
            patient = rules.compiled(Patients).of(text, visit)
        row = patient | _outcome(text, visit, rules) | {"visit": visit.number}
        for name, some in marks.items():
            found = [(start, end) for _, start, end in some.within(visit.start, visit.end)]
            if name in _ORGANS:
                found = _with_qualities(found, text, _ORGANS[name])
            row[name] = [*dict.fromkeys(text[start:end] for start, end in found)]
        rows.append(row)
    openings = np.array([visit.case_start for visit in visits])
    case = evidence.place(Spans(openings, openings + 1))
    return {
        **{name: [row.get(name) for row in rows] for name in CASES.schema.names},
        **evidence.place(_spans(visits)),
        "case_id": pc.binary_join_element_wise(
            case["doc_id"], case["start_char"].cast(STRING), ":"
        ),
    }


def _with_qualities(found: list[Span], text: str, organ: re.Pattern[str]) -> list[Span]:
    """One that doesn't name the pulse or the tongue goes on from the last: 脉洪大,按之如无.

    Further off, it is the physician's reasoning, unless it names a side or a place. So is 弦为中虚.
    """
    joined: list[Span] = []
    for start, end in found:
        if joined and text[end] in "主为则者":
            continue
        if not joined or organ.search(text, start, end):
            joined.append((start, end))
        elif start - joined[-1][1] <= 1:
            joined[-1] = joined[-1][0], end
        elif _PLACE_OF_PULSE.search(text, start, end):
            joined.append((start, end))
    return joined


def _stated(batch: Batch) -> Mask:
    """Which entities are neither denied nor another person's."""
    columns = batch.annotations.columns
    stated = np.ones(len(batch.entities), np.bool_)
    for column, value in (("assertion", "absent"), ("subject", "family")):
        if column in columns:
            stated &= pc.not_equal(columns[column], value).fill_null(True).to_numpy(False)
    return stated


def _outcome(text: str, visit: Visit, rules: RulePack) -> dict[str, Any]:
    """The last one told. One early in the visit is that of another physician's attempt."""
    said = rules.compiled(_outcomes).findall(text, (visit.start + visit.end) // 2, visit.end)
    return {"outcome": said[-1], "result": rules["outcomes"].name_of[said[-1]]} if said else {}


def _outcomes(rules: RulePack) -> re.Pattern[str]:
    """Not 愈甚, nor a hope such as 可痊愈."""
    return rules.regex("{outcomes}(?![甚加剧])(?<!可.)(?<!可..)(?<!有不.)")


CASES = Table(
    "cases",
    {
        **CITATION,
        "case_id": STRING,
        "visit": INTEGER,
        "sex": STRING,
        "age": NUMBER,
        "symptoms": STRINGS,
        "pulse": STRINGS,
        "tongue": STRINGS,
        "syndromes": STRINGS,
        "outcome": STRING,
        "result": STRING,
        "diseases": STRINGS,
        "formulas": STRINGS,
    },
    _build,
)
