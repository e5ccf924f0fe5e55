"""The medications table: each mention of a drug that is no allergy."""

from collections.abc import Iterator

import pyarrow as pa

from medner.rules.drugs.runs import is_second_name
from medner.schemas import DATE, INTEGER, NUMBER, STRING
from medner.tabulate.notes.columns import columns_of, kept
from medner.tabulate.table import CITATION, Evidence, Rows, Table

_STATUSES = ("given", "stopped", "planned", "withheld")
_SAME_NAME = (*CITATION, "concept_id", "status", "regimen", "cycles", "event_date", "subject")
_RENAMED = {
    "name": "term",
    "dose": "value",
    "dose_unit": "unit",
    "frequency": "frequency_code",
    "route": "route_code",
}


def _build(evidence: Evidence) -> Rows:
    if not (rows := [*_named_drugs(evidence)]):
        return []
    drugs = columns_of(evidence, rows, (*_SAME_NAME, *_RENAMED.values()))
    drugs |= {name: drugs.pop(source) for name, source in _RENAMED.items()}
    cycles = [int(n) if n and n.isdecimal() else None for n in drugs["cycles"].to_pylist()]
    drugs["cycles"] = pa.array(cycles, INTEGER)
    context = zip(drugs["status"].to_pylist(), drugs["subject"].to_pylist(), strict=True)
    return kept(drugs, [status in _STATUSES and whose != "family" for status, whose in context])


def _named_drugs(evidence: Evidence) -> Iterator[int]:
    """降压药物 says what a drug was for, and not which it was."""
    batch, rules, previous = evidence.batch, evidence.rules, None
    text, unnamed = batch.text.string, tuple(rules["drugs"]["unnamed_endings"])
    starts, ends = batch.entities.spans.start.data, batch.entities.spans.end.data
    for row in batch.are("drug").nonzero()[0].tolist():
        name = starts[row], ends[row]
        is_named = not text.endswith(unnamed, *name) or text.endswith("白药", *name)
        if is_named and not is_second_name(text, previous, name, rules):
            yield row
        previous = name


MEDICATIONS = Table(
    "medications",
    {
        **CITATION,
        "name": STRING,
        "concept_id": STRING,
        "status": STRING,
        "dose": NUMBER,
        "dose_unit": STRING,
        "frequency": STRING,
        "route": STRING,
        "regimen": STRING,
        "cycles": INTEGER,
        "event_date": DATE,
    },
    _build,
)
