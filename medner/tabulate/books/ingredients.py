"""The ingredients table."""

from medner.schemas import NUMBER, STRING
from medner.tabulate.table import CITATION, Evidence, Rows, Table


def _build(evidence: Evidence) -> Rows:
    return []  # TO BE BUILT


INGREDIENTS = Table(
    "ingredients",
    {
        **CITATION,
        "prescription_id": STRING,
        "herb": STRING,
        "concept_id": STRING,
        "value": NUMBER,
        "unit": STRING,
        "preparation": STRING,
        "grams": NUMBER,
    },
    _build,
)
