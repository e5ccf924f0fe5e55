"""The `treats` relations of TCM text, each with where it is stated."""

import numpy as np

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.codes import NEWLINE
from medner.entities import Relations
from medner.rules.columns import NONE, merged, preceding
from medner.rules.prescriptions.page import Mentions
from medner.rules.prescriptions.reading import Prescriptions
from medner.rules.prescriptions.stated import diagnoses_above, stated_indications
from medner.rules.treats.bars import are_barred, are_claimed
from medner.rules.treats.features import Features
from medner.rules.treats.runs import Runs, find_runs
from medner.rules.treats.scorer import pair_scores
from medner.spans import is_at, last_before

_LEAST_SCORE = 0.28
"""On development passages F1 is level from 0.2 to 0.35."""
_SCORE_OF_ADVICE = 0.4
_LONGEST_GAP = 2


def find_treats(batch: Batch, found: Prescriptions, heads: Ints) -> tuple[Relations, ...]:
    """`heads` is the entity that names each prescription, or NONE. A rule's origin comes first."""
    if not (batch.are("indication").any() and batch.are("remedy").any()):
        return ()
    is_barred = are_barred(batch, found)
    groups = _of_prescriptions(batch, found, heads, is_barred)
    for diagnosed in _under_diagnoses(batch, found, is_barred):
        groups.append(diagnosed)
        is_barred[diagnosed.head] = True  # The scorer has learned from the classics alone.
    groups += _scored(batch, found, is_barred)
    return tuple(group for group in groups if len(group.head))


def _of_prescriptions(
    batch: Batch, found: Prescriptions, heads: Ints, is_barred: Mask
) -> list[Relations]:
    if (heads == NONE).all():
        return []
    groups = []
    for origin, prescription, finding in stated_indications(batch, found, is_barred):
        head = heads[prescription]
        is_given = (head != NONE) & ~is_barred[head]
        groups.append(Relations("treats", head[is_given], finding[is_given], origin))
    return groups


def _scored(batch: Batch, found: Prescriptions, is_barred: Mask) -> list[Relations]:
    """A group for each tenth of the score, which is its confidence."""
    runs = find_runs(batch, found, is_barred)
    if not runs.is_remedy.any():
        return []
    features = Features(batch, found, runs)
    remedy, finding, scores = features.remedy, features.finding, pair_scores(features, _LEAST_SCORE)
    if not (is_likely := scores >= _LEAST_SCORE).all():
        scores[~is_likely & _are_advised(found, runs, remedy, finding)] = _SCORE_OF_ADVICE
        (rows,) = (scores >= _LEAST_SCORE).nonzero()
        remedy, finding, scores = remedy[rows], finding[rows], scores[rows]
    is_free = ~are_claimed(found, runs, remedy, finding)
    remedy, finding, scores = remedy[is_free], finding[is_free], scores[is_free]
    head, tail, pair = runs.each_with_each(remedy, finding)
    tenths = np.rint(scores * 10).astype(np.int64)
    heading = found.page.headings.containing(runs.spans.start)
    in_heading = (heading[finding] != NONE) & (heading[finding] != heading[remedy])
    group_of = (2 * tenths + in_heading)[pair]
    groups = []
    for group in np.flatnonzero(np.bincount(group_of)).tolist():
        own, (tenth, is_chapter) = group_of == group, divmod(group, 2)
        origin = "chapter" if is_chapter else "sentence"
        groups.append(Relations("treats", head[own], tail[own], origin, confidence=tenth / 10))
    return groups


def _are_advised(found: Prescriptions, runs: Runs, remedy: Ints, finding: Ints) -> Mask:
    """宜桂枝汤 and 桂枝汤主之 answer their sentence, however long, back to the remedy before."""
    start, cues = runs.spans.start, found.cues
    is_advised = is_at(start, cues("advises").end) | is_at(runs.spans.end, cues("prescribed").start)
    codes = found.page.text.codes
    bounds = merged(
        np.flatnonzero((codes == ord("。")) | (codes == NEWLINE)), start[runs.is_remedy]
    )
    floor = np.where(is_advised, last_before(bounds, start - 1), start)
    return (finding < remedy) & (start[finding] > floor[remedy])


def _under_diagnoses(batch: Batch, found: Prescriptions, is_barred: Mask) -> list[Relations]:
    """The formulas and acupoints after a label such as 方药：, with the diagnoses above it."""
    page, entities, labels = found.page, batch.entities, found.cues("labels")
    if not len(labels):
        return []
    remedies = Mentions(page.body, entities).rows("formula", "acupoint")
    remedies = remedies[~is_barred[remedies]]
    spans = entities.spans[remedies]
    # Remedies named together share their label: 取穴：合谷、太冲.
    document = last_before(page.text.documents.start, spans.start)
    earlier_end = preceding(spans.end, NONE)
    opens_row = (spans.start - earlier_end > 1) | (earlier_end < document)
    start = last_before(spans.start[opens_row], spans.start)
    label = last_before(labels.end, start)
    is_labelled = (label > document) & (start - label <= _LONGEST_GAP)
    row, diagnosis = diagnoses_above(batch, found, label[is_labelled], is_barred)
    return [Relations("treats", remedies[is_labelled][row], diagnosis, "entry")]
