"""The habits table."""

from medner.schemas import NUMBER, STRING
from medner.tabulate.table import CITATION, Evidence, Rows, Table


def _build(evidence: Evidence) -> Rows:
    return []  # TO BE BUILT


HABITS = Table(
    "habits",
    {
        **CITATION,
        "name": STRING,
        "status": STRING,
        "per_day": NUMBER,
        "unit": STRING,
        "years": NUMBER,
    },
    _build,
)
