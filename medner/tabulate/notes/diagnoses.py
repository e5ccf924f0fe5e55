"""The diagnoses table."""

from medner.schemas import INTEGER, STRING
from medner.tabulate.table import CITATION, Evidence, Rows, Table


def _build(evidence: Evidence) -> Rows:
    return []  # TO BE BUILT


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
