"""The medications table: each mention of a drug that is no allergy."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.rules.columns import is_among
from medner.rules.patterns import any_of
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
    wanted &= ~_are_unnamed(evidence, columns["name"])
    return pa.table(columns).filter(wanted)


def _are_unnamed(evidence: Evidence, names: pa.Array) -> np.ndarray:
    """降压药物 says what a drug was for, and not which it was."""
    endings = any_of(evidence.rules["drugs"]["unnamed_endings"])
    is_vague = pc.match_substring_regex(names, f"{endings}$").to_numpy(zero_copy_only=False)
    return is_vague & ~pc.ends_with(names, "白药").to_numpy(zero_copy_only=False)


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
