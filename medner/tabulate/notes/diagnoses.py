"""The diagnoses table: each single diagnosis in a list, with its code."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from medner.ontology.concepts import STARTER, icd_code
from medner.rules.diagnoses.compounds import Diagnosis, Findings, Splitter
from medner.rules.diagnoses.headings import DiagnosisList, ListFinder
from medner.rules.diagnoses.items import ItemReader
from medner.schemas import INTEGER, STRING
from medner.spans import Spans
from medner.tabulate.entities import ENTITIES
from medner.tabulate.table import CITATION, Evidence, Rows, Table

_Code = tuple[str | None, str | None]


class _Row(NamedTuple):
    diagnosis: Diagnosis
    kind: str
    rank: int


def _build(evidence: Evidence) -> Rows:
    lists = evidence.rules.compiled(ListFinder)(evidence.batch)
    if not lists:
        return []
    findings = Findings(evidence.batch)
    rows = [row for listed in lists for row in _rows(evidence, listed, findings)]
    if not rows:
        return []
    spans = Spans(*np.array([(row.diagnosis.start, row.diagnosis.end) for row in rows]).T)
    codes, code_names = zip(*_codes(evidence, rows), strict=True)
    return {
        **evidence.place(spans),
        "entity_id": _entity_ids(evidence, spans, findings),
        "name": evidence.batch.text.terms(spans),
        "kind": [row.kind for row in rows],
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
            yield _Row(diagnosis, listed.kind, phrase.item or count)


def _codes(evidence: Evidence, rows: list[_Row]) -> Iterator[_Code]:
    """The code of each diagnosis with its stage, or else of its bare name."""
    string = evidence.batch.text.string
    terms = [string[d.start : end] for d, *_ in rows for end in (d.full_end, d.end)]
    in_tcm = np.repeat([row.kind == "tcm" for row in rows], 2)
    links = evidence.linker.concepts_of(terms, type="disease", in_tcm=in_tcm)
    columns = (links[name].to_pylist() for name in ("concept_id", "concept_name", "ontology"))
    codes = [_code(*link) for link in zip(*columns, strict=True)]
    for staged, bare in zip(codes[::2], codes[1::2], strict=True):
        yield staged if staged[0] else bare


def _code(concept_id: str | None, name: str | None, ontology: str | None) -> _Code:
    """A user's table gives its code as it is. The starter's own ids are no codes."""
    if concept_id is None or concept_id == f"{ontology}:{name}":
        return None, None
    code = icd_code(concept_id) if ontology == STARTER else concept_id
    return code, name if code else None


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
