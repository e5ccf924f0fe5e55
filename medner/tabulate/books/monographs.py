"""The monographs table."""

from medner.schemas import INTEGER, NUMBER, STRING, STRINGS
from medner.tabulate.table import CITATION, Evidence, Rows, Table


def _build(evidence: Evidence) -> Rows:
    return []  # TO BE BUILT


MONOGRAPHS = Table(
    "monographs",
    {
        **CITATION,
        "type": STRING,
        "name": STRING,
        "concept_id": STRING,
        "aliases": STRINGS,
        "natures": STRINGS,
        "flavours": STRINGS,
        "meridians": STRINGS,
        "effects": STRINGS,
        "indications": STRINGS,
        "toxicity": STRING,
        "location": STRING,
        "depth": NUMBER,
        "cones": INTEGER,
    },
    _build,
)
