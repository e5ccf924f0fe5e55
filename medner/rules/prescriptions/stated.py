"""The findings that a prescription's own entry gives as its indications."""

from typing import NamedTuple

import numpy as np

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.rules.columns import holds, is_among, marks_in, preceding
from medner.rules.prescriptions.entries import indication_rows
from medner.rules.prescriptions.page import BREAK, Cues, Page
from medner.rules.prescriptions.reading import Prescriptions
from medner.spans import Spans, first_after, is_at, last_before

_REACH = 12
"""Of a warning, since text without punctuation has no clauses."""
_REACH_OF_FAILURE = 4
_REACH_OF_DIAGNOSIS = 200
_LONGEST_DIAGNOSES = 40
_REACH_OF_LABEL = 30
"""From 方药： to its herbs, past a name."""
ORIGINS = ("sentence", "entry", "chapter")
"""Where an indication is stated, the surest first."""


class Stated(NamedTuple):
    """Pairs of a prescription and a finding, as rows of the reading and of the entities."""

    origin: str
    prescription: Ints
    finding: Ints


def stated_indications(batch: Batch, found: Prescriptions, is_denied: Mask) -> list[Stated]:
    page, entries = found.page, found.entries
    rows = indication_rows(page, batch, found.cues)
    spans = batch.entities.spans[rows]
    warned = _in_clause(page, found.cues("warns"), before=_REACH, after=_REACH)
    conditions = _in_clause(page, found.cues("adds"), before=_REACH, after=0)
    is_excluded = is_denied[rows] | spans.overlaps(warned) | spans.overlaps(conditions)
    is_excluded |= is_at(spans.start, found.cues("refers").end)
    causes = found.cues("causes").end
    is_excluded |= is_at(spans.start, causes[page.body[causes - 1] == ord("人")])  # 令人霍乱
    rows, places = rows[~is_excluded], spans.start[~is_excluded]

    stated, has_failed = [], _have_failed(found)
    if len(labels := found.cues("labels").end):
        label = last_before(labels, found.lists.start)
        floor = np.maximum(preceding(found.lists.end, 0), found.lists.start - _REACH_OF_LABEL)
        floor = np.maximum(floor, last_before(page.text.documents.start, found.lists.start))
        (labelled,) = (label > floor).nonzero()
        row, finding = diagnoses_above(batch, found, label[labelled], is_denied)
        stated.append(Stated("entry", labelled[row], finding))
    for origin, scopes in (
        ("sentence", entries.statement),
        ("sentence", entries.sequel),
        ("entry", entries.earlier),
        ("chapter", entries.chapter),
    ):
        prescription, finding = marks_in(scopes, places)
        is_offered = ~has_failed[prescription]
        stated.append(Stated(origin, prescription[is_offered], rows[finding[is_offered]]))
    return stated


def diagnoses_above(
    batch: Batch, found: Prescriptions, labels: Ints, is_denied: Mask
) -> tuple[Ints, Ints]:
    """A record's 方药： answers the last line before it that names a disease or a syndrome.

    Gives pairs of a label's row and an entity.
    """
    page, start = found.page, batch.entities.spans.start
    (rows,) = (batch.are("indication") & ~is_denied & (page.body[start] != ord(BREAK))).nonzero()
    is_diagnosis = batch.entities.is_type("disease", "syndrome")[rows]
    line = page.line_of(np.maximum(last_before(start[rows[is_diagnosis]], labels), 0))
    floors = [line.start, labels - _REACH_OF_DIAGNOSIS, last_before(found.lists.end, labels)]
    floor = np.maximum.reduce([*floors, last_before(page.chapters, labels)])
    label, finding = marks_in(Spans(floor, np.minimum(line.end, labels)), start[rows])
    # In a line of diagnoses, 咳嗽 too is the name of a disease.
    is_kept = is_diagnosis[finding] | (line.length[label] <= _LONGEST_DIAGNOSES)
    is_kept &= holds(line, start[rows[is_diagnosis]])[label]
    return label[is_kept], rows[finding[is_kept]]


def failures(bars: Cues, *lists: str) -> Ints:
    """Where a remedy is said to have failed, and not only that it might: 如不应; 不效再服."""
    cues = bars(*lists)
    is_foreseen = is_at(cues.start, bars("foresees").end)
    is_foreseen |= holds(Spans(cues.end, cues.end + 2), bars("repeats").start)
    return cues.start[~is_foreseen]


def _have_failed(found: Prescriptions) -> Mask:
    """Which recipes a story tells of as failures: 用木瓜、紫苏、乌梅，服之愈甚."""
    page, end = found.page, np.maximum(found.lists.end, found.directions.end)
    limit = np.minimum(end + _REACH_OF_FAILURE, page.line_of(end).end)
    limit = np.minimum(limit, first_after(found.bars("others").start, found.lists.end, len(page)))
    return found.is_recipe & holds(Spans(found.lists.end, limit), failures(found.bars, "failed"))


def _in_clause(page: Page, cues: Spans, *, before: int, after: int) -> Spans:
    """Each cue with some characters around it, as far as its clause goes."""
    clauses = page.clause_of(cues)
    start = np.maximum(clauses.start, cues.start - before)
    return Spans(start, np.minimum(clauses.end, cues.end + after))


def are_denied(batch: Batch) -> Mask:
    """Which entities the text denies, or gives to a relative."""
    is_denied = np.zeros(len(batch.entities), np.bool_)
    for column, value in (("assertion", "absent"), ("subject", "family")):
        if column in batch.annotations.columns:
            is_denied |= is_among(batch.annotations.columns[column], value)
    return is_denied
