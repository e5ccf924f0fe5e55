"""The habits table: what a note says of smoking and of alcohol."""

import numpy as np

from medner.rules.habits import read_habits
from medner.schemas import NUMBER, STRING
from medner.spans import Spans
from medner.tabulate.table import CITATION, Evidence, Rows, Table


def _build(evidence: Evidence) -> Rows:
    habits = read_habits(evidence.batch, evidence.rules)
    if not habits:
        return []
    spans = Spans(*np.array([(habit.start, habit.end) for habit in habits], np.int64).T)
    return {
        **evidence.place(spans),
        "name": [habit.name for habit in habits],
        "status": [habit.status for habit in habits],
        "per_day": [habit.amount[0] for habit in habits],
        "unit": [habit.amount[1] for habit in habits],
        "years": [habit.years for habit in habits],
    }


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
