"""The tumours table."""

from medner.schemas import DATE, INTEGER, NUMBER, STRING
from medner.tabulate.table import CITATION, Evidence, Rows, Table


def _build(evidence: Evidence) -> Rows:
    return []  # TO BE BUILT


TUMOURS = Table(
    "tumours",
    {
        **CITATION,
        "role": STRING,
        "site": STRING,
        "side": STRING,
        "histology": STRING,
        "grade": STRING,
        "size_text": STRING,
        "size_mm": NUMBER,
        "t": STRING,
        "n": STRING,
        "m": STRING,
        "stage": STRING,
        "nodes_positive": INTEGER,
        "nodes_examined": INTEGER,
        "event_date": DATE,
    },
    _build,
)
