"""The medications table: each mention of a drug that is no allergy."""

import numpy as np
import pyarrow as pa

from medner.rules.columns import is_among
from medner.rules.drugs.runs import are_other_names
from medner.rules.tails import end_in
from medner.schemas import DATE, INTEGER, NUMBER, STRING
from medner.tabulate.entities import ENTITIES
from medner.tabulate.table import CITATION, Evidence, Rows, Table

_STATUSES = ("given", "stopped", "planned", "withheld")
_OF_ENTITY = {"name": "term", "dose": "value", "dose_unit": "unit"}
_OF_ATTRIBUTES = {
    "status": "status",
    "frequency": "frequency_code",
    "route": "route_code",
    "regimen": "regimen",
    "cycles": "cycles",
}


def _build(evidence: Evidence) -> Rows:
    batch = evidence.batch
    rows = np.flatnonzero(batch.are("drug"))
    attributes = batch.annotations.attributes
    if not len(rows) or "status" not in attributes:
        return []
    names = [*CITATION, *_OF_ENTITY.values(), "concept_id", "event_date", "subject"]
    drugs = evidence.rows_of(ENTITIES).select(names).take(rows).combine_chunks()
    columns = {name: drugs[name].chunk(0) for name in names}
    columns |= {name: columns[source] for name, source in _OF_ENTITY.items()}
    for name, key in _OF_ATTRIBUTES.items():
        if key in attributes:
            columns[name] = attributes[key].take(rows).cast(MEDICATIONS.schema.field(name).type)
    wanted = is_among(columns["status"], *_STATUSES) & ~is_among(columns["subject"], "family")
    # 降压药物 says what a drug was for, and not which it was.
    is_unnamed = end_in(columns["name"], evidence.rules["drugs"]["unnamed_endings"])
    wanted &= ~is_unnamed | end_in(columns["name"], ["白药"])
    wanted &= ~are_other_names(batch, evidence.rules, rows)
    return pa.table(columns).filter(wanted)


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
