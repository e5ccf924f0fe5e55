"""The diagnoses table: each single diagnosis in a list, with its code."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from medner.ontology.concepts import STARTER, icd_code
from medner.rules.diagnoses.compounds import Diagnosis, Findings, Splitter
from medner.rules.diagnoses.headings import DiagnosisList, ListFinder
from medner.rules.diagnoses.items import ItemReader
from medner.rules.pack import RulePack
from medner.schemas import INTEGER, STRING
from medner.spans import Spans
from medner.tabulate.entities import ENTITIES
from medner.tabulate.table import CITATION, Evidence, Rows, Table

_DIABETES = re.compile(r"((?:[12一二ⅠⅡ]|II?)型)糖尿病")
_UNTYPED_DIABETES = re.compile(r"(?:[左右双][侧眼]?)?(糖尿病.*)")
_AFTER_SURGERY = "手术后状态"

_Code = tuple[str | None, str | None]


class _Row(NamedTuple):
    diagnosis: Diagnosis
    listed: DiagnosisList
    rank: int


def _build(evidence: Evidence) -> Rows:
    lists = evidence.rules.compiled(ListFinder)(evidence.batch)
    if not lists:
        return []
    findings = Findings(evidence.batch)
    rows = [row for listed in lists for row in _rows(evidence, listed, findings)]
    if not rows:
        return []
    spans = Spans(
        np.array([row.diagnosis.start for row in rows]),
        np.array([row.diagnosis.end for row in rows]),
    )
    codes, code_names = zip(*_codes(evidence, rows), strict=True)
    return {
        **evidence.place(spans),
        "entity_id": _entity_ids(evidence, spans, findings),
        "name": evidence.batch.text.terms(spans),
        "kind": [row.listed.kind for row in rows],
        "rank": [row.rank for row in rows],
        "assertion": [row.diagnosis.assertion for row in rows],
        "code": list(codes),
        "code_name": list(code_names),
    }


def _rows(evidence: Evidence, listed: DiagnosisList, findings: Findings) -> Iterator[_Row]:
    """The parts of a numbered item share its rank. Otherwise each diagnosis has its own."""
    string, split = evidence.batch.text.string, evidence.rules.compiled(Splitter)
    count = 0
    for phrase in evidence.rules.compiled(ItemReader)(string, listed):
        for diagnosis in split(string, phrase, findings, listed.kind):
            count += 1
            yield _Row(diagnosis, listed, phrase.item or count)


def _codes(evidence: Evidence, rows: list[_Row]) -> list[_Code]:
    """The code of each diagnosis's first wording that has one."""
    string, operated = evidence.batch.text.string, evidence.rules.compiled(_operated)
    wordings = [_wordings(string, row, operated) for row in rows]
    distinct = list(dict.fromkeys(chain.from_iterable(wordings)))
    terms, in_tcm = zip(*distinct, strict=True)
    links = evidence.linker.concepts_of(terms, type="disease", in_tcm=np.array(in_tcm))
    columns = (links[name].to_pylist() for name in ("concept_id", "concept_name", "ontology"))
    codes = {
        wording: code for wording, code in zip(distinct, map(_code, *columns), strict=True) if code
    }
    return [next(filter(None, map(codes.get, tried)), (None, None)) for tried in wordings]


def _operated(rules: RulePack) -> re.Pattern[str]:
    """A disease that an operation has ended. A tumour keeps its code, as it is still followed."""
    return rules.regex(r"(?!.*(?:[癌瘤]|转移|占位|肿物|CA)).*{diagnosis_words.endings}术后")


def _wordings(string: str, row: _Row, operated: re.Pattern[str]) -> list[tuple[str, bool]]:
    """With the stage and then without, each with whether it is TCM's.

    A complication of diabetes is coded by the type that its list gives.
    """
    start, end, full_end, _ = row.diagnosis
    terms = [string[start:full_end], string[start:end]]
    if (untyped := _UNTYPED_DIABETES.match(terms[1])) and (
        typed := _DIABETES.search(string, row.listed.start, row.listed.limit)
    ):
        terms.insert(0, typed[1] + untyped[1])
    if terms[1].endswith("术后") and operated.fullmatch(terms[1]):
        terms.insert(0, _AFTER_SURGERY)
    return [(term, row.listed.kind == "tcm") for term in terms]


def _code(concept_id: str | None, name: str | None, ontology: str | None) -> _Code | None:
    """A user's table gives its code as it is. The starter's own ids are no codes."""
    if concept_id is None or concept_id == f"{ontology}:{name}":
        return None
    code = icd_code(concept_id) if ontology == STARTER else concept_id
    return (code, name) if code else None


def _entity_ids(evidence: Evidence, spans: Spans, findings: Findings) -> pa.Array:
    """The last finding that begins before each diagnosis ends, if the two overlap."""
    if not len(findings.rows):
        return pa.nulls(len(spans), STRING)
    last = np.searchsorted(findings.spans.start, spans.end) - 1
    is_apart = (last < 0) | (findings.spans.end[last] <= spans.start)
    return evidence.rows_of(ENTITIES)["entity_id"].take(
        pa.array(findings.rows[last], mask=is_apart)
    )


DIAGNOSES = Table(
    "diagnoses",
    {
        **CITATION,
        "name": STRING,
        "kind": STRING,
        "rank": INTEGER,
        "assertion": STRING,
        "code": STRING,
        "code_name": STRING,
    },
    _build,
)
