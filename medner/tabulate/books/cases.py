"""The cases table."""

from medner.schemas import INTEGER, NUMBER, STRING, STRINGS
from medner.tabulate.table import CITATION, Evidence, Rows, Table


def _build(evidence: Evidence) -> Rows:
    return []  # TO BE BUILT


CASES = Table(
    "cases",
    {
        **CITATION,
        "case_id": STRING,
        "visit": INTEGER,
        "sex": STRING,
        "age": NUMBER,
        "symptoms": STRINGS,
        "pulse": STRINGS,
        "tongue": STRINGS,
        "syndromes": STRINGS,
        "outcome": STRING,
    },
    _build,
)
