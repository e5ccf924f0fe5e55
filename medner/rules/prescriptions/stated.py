"""The findings that a prescription's own entry gives as its indications."""

from typing import NamedTuple

import numpy as np

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.rules.columns import holds, is_among, marks_in
from medner.rules.prescriptions.entries import indication_rows
from medner.rules.prescriptions.reading import Prescriptions
from medner.spans import Spans

_REACH = 12
"""Of a warning, since text without punctuation has no clauses."""
ORIGINS = ("sentence", "entry", "chapter")
"""Where an indication is stated, the surest first."""


class Stated(NamedTuple):
    """Pairs of a prescription and a finding, as rows of the reading and of the entities."""

    origin: str
    prescription: Ints
    finding: Ints


def stated_indications(batch: Batch, found: Prescriptions) -> list[Stated]:
    page, entries = found.page, found.entries
    rows = indication_rows(page, batch, found.cues)
    rows = rows[~are_denied(batch)[rows]]
    spans, cues = batch.entities.spans[rows], found.cues
    clauses = page.clause_of(spans)
    near = Spans(
        np.maximum(clauses.start, spans.start - _REACH), np.minimum(clauses.end, spans.end + _REACH)
    )
    is_condition = holds(Spans(spans.end, near.end), cues("adds").start)
    rows = rows[~holds(near, cues("warns").start) & ~is_condition]

    stated = []
    for origin, scopes in (
        ("sentence", entries.statement),
        ("sentence", entries.sequel),
        ("entry", entries.earlier),
        ("chapter", entries.chapter),
    ):
        prescription, finding = marks_in(scopes, batch.entities.spans.start[rows])
        stated.append(Stated(origin, prescription, rows[finding]))
    return stated


def are_denied(batch: Batch) -> Mask:
    """Which entities the text denies, or gives to a relative."""
    is_denied = np.zeros(len(batch.entities), np.bool_)
    for column, value in (("assertion", "absent"), ("subject", "family")):
        if column in batch.annotations.columns:
            is_denied |= is_among(batch.annotations.columns[column], value)
    return is_denied
