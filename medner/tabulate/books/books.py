"""The books table."""

from medner.schemas import INTEGER, STRING
from medner.tabulate.table import CITATION, Evidence, Rows, Table


def _build(evidence: Evidence) -> Rows:
    return []  # TO BE BUILT


BOOKS = Table(
    "books",
    {
        **CITATION,
        "title": STRING,
        "author": STRING,
        "dynasty": STRING,
        "year_from": INTEGER,
        "year_to": INTEGER,
    },
    _build,
)
