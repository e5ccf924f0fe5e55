"""The measurements table."""

from medner.schemas import DATE, NUMBER, STRING
from medner.tabulate.table import CITATION, Evidence, Rows, Table


def _build(evidence: Evidence) -> Rows:
    return []  # TO BE BUILT


MEASUREMENTS = Table(
    "measurements",
    {
        **CITATION,
        "name": STRING,
        "concept_id": STRING,
        "specimen": STRING,
        "side": STRING,
        "comparator": STRING,
        "value": NUMBER,
        "value_text": STRING,
        "unit": STRING,
        "low": NUMBER,
        "high": NUMBER,
        "flag": STRING,
        "event_date": DATE,
    },
    _build,
)
