"""The prescriptions table."""

from medner.schemas import STRING, STRINGS
from medner.tabulate.table import CITATION, Evidence, Rows, Table


def _build(evidence: Evidence) -> Rows:
    return []  # TO BE BUILT


PRESCRIPTIONS = Table(
    "prescriptions",
    {
        **CITATION,
        "prescription_id": STRING,
        "name": STRING,
        "concept_id": STRING,
        "indications": STRINGS,
        "form": STRING,
        "directions": STRING,
        "quoted_from": STRING,
        "composition_id": STRING,
        "case_id": STRING,
    },
    _build,
)
