"""The allergies table."""

from medner.schemas import STRING
from medner.tabulate.table import CITATION, Evidence, Rows, Table


def _build(evidence: Evidence) -> Rows:
    return []  # TO BE BUILT


ALLERGIES = Table(
    "allergies",
    {
        **CITATION,
        "name": STRING,
        "assertion": STRING,
        "reaction": STRING,
    },
    _build,
)
