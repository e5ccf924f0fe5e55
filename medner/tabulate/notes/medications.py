"""The medications table."""

from medner.schemas import DATE, INTEGER, NUMBER, STRING
from medner.tabulate.table import CITATION, Evidence, Rows, Table


def _build(evidence: Evidence) -> Rows:
    return []  # TO BE BUILT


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
