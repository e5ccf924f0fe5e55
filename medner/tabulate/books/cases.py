"""The cases table: each visit of a case record."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Ints
from medner.rules.books.outline import Marks
from medner.rules.books.visits import Visit, find_visits
from medner.rules.pack import RulePack
from medner.rules.patterns import NUMERALS, read_number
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
_NUMBER = f"[{NUMERALS}\\d]{{1,4}}"
_AGE = re.compile(
    f"(?P<years>{_NUMBER})余?岁|年[逾近已届方甫约将及过才]{{0,2}}(?P<about>{_NUMBER})(?![月日次发{NUMERALS}])(?P<tens>旬)?"
    f"|[(,](?P<digits>[一二三四五六七八九][一二三四五六七八九十]|十[一二三四五六七八九]|[廿卅][一二三四五六七八九]?)[),]"
)
_INTRODUCTION = re.compile("(?:[^。,\\n]{0,6}?治)?(?P<patient>[^。,\\n 患病年]{1,16}(?: [男女] )?)")
_REACH_OF_AGE = 40
_OLDEST = 120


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
    text, words = evidence.batch.text.string, evidence.rules.compiled(_Words)
    stated = _stated(evidence)
    marks = {name: Marks(evidence.batch, type) for name, type in _LISTS.items()}
    rows, patient = [], {}
    for visit in visits:
        if visit.number == 1:
            patient = _patient(text, visit, words)
        row = patient | _outcome(text, visit, words) | {"visit": visit.number}
        for name, some in marks.items():
            found = some.within(visit.start, visit.end)
            row[name] = [*dict.fromkeys(text[start:end] for at, start, end in found if stated[at])]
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


def _stated(evidence: Evidence) -> list[bool]:
    """Which entities are neither denied nor another person's."""
    columns, stated = (
        evidence.batch.annotations.columns,
        np.ones(len(evidence.batch.entities), np.bool_),
    )
    for column, value in (("assertion", "absent"), ("subject", "family")):
        if column in columns:
            stated &= pc.not_equal(columns[column], value).fill_null(True).to_numpy(False)
    return stated.tolist()


class _Words:
    def __init__(self, rules: RulePack) -> None:
        self.person, self.sex_of = rules.regex("{patients}(?!科)"), rules["patients"].name_of
        self.outcome, self.result_of = (
            rules.regex("{outcomes}(?![甚加剧])"),
            rules["outcomes"].name_of,
        )


def _patient(text: str, visit: Visit, words: _Words) -> dict[str, Any]:
    """Of several people, the last is the patient: 陈公之妻."""
    introduction = _INTRODUCTION.match(text, visit.start, visit.end)
    named = introduction["patient"] if introduction else ""
    # 左 and 右 are people only right after a surname.
    called = [
        word
        for word in words.person.findall(named)
        if word not in "左右" or named[1:3] in (word, f"{word}(")
    ]
    sexes = [words.sex_of[word] for word in called if words.sex_of[word] != "either"]
    age = _AGE.search(text, visit.start, min(visit.start + _REACH_OF_AGE, visit.end))
    return {"sex": sexes[-1] if sexes else None, "age": age and _years(age)}


def _years(age: re.Match[str]) -> float | None:
    written = age["years"] or age["about"] or age["digits"]
    if len(written) == 2 and not set(written) & {*"十廿卅"} and not written.isascii():
        tens, ones = read_number(written[0]), read_number(written[1])  # 五八 is 58
        years = tens and ones and 10 * tens + ones
    else:
        years = read_number(written)
    years = years and years * (10 if age["tens"] else 1)
    return years if years and years <= _OLDEST else None


def _outcome(text: str, visit: Visit, words: _Words) -> dict[str, Any]:
    """The last one told. One early in the visit is that of another physician's attempt."""
    said = words.outcome.findall(text, (visit.start + visit.end) // 2, visit.end)
    return {"outcome": said[-1], "result": words.result_of[said[-1]]} if said else {}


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
