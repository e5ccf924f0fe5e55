"""What takes no part in `treats`, whatever else the text suggests."""

import numpy as np

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.rules.columns import Groups, holds, preceding
from medner.rules.prescriptions.page import Cues, Page
from medner.rules.prescriptions.reading import Prescriptions
from medner.rules.prescriptions.stated import are_denied, failures
from medner.rules.treats.runs import Runs
from medner.spans import Spans, first_after, is_at, last_before

_LONGEST_CREDIT = 2
"""Between 误用 and its remedy: 误用仲景麻黄汤."""
_REACH_OF_FAILURE = 8
"""From a remedy to its 不效, as in 二陈汤数剂，俱不效."""
_LONGEST_JOINT = 2
_LONGEST_LEAD = 6


def are_barred(batch: Batch, found: Prescriptions) -> Mask:
    """For each entity, whether it is denied, a remedy not offered, or a finding not treated."""
    is_barred, spans = are_denied(batch), batch.entities.spans
    (remedies,), (findings,) = batch.are("remedy").nonzero(), batch.are("indication").nonzero()
    is_barred[remedies] |= _are_not_offered(found.page, found.bars, spans[remedies])
    is_barred[findings] |= _are_not_treated(found, spans[findings])
    return is_barred


def _are_not_treated(found: Prescriptions, findings: Spans) -> Mask:
    """Conditions (渴者忌服, 渴者加麦冬), what a thing is not (非痞也), and cross-references."""
    codes = found.page.text.codes
    past_those = findings.end + (codes[findings.end] == ord("者"))
    is_barred = is_at(past_those, found.cues("warns", "adds").start)
    is_barred |= codes[findings.start - 1] == ord("非")
    return is_barred | is_at(findings.start, found.cues("refers").end)


def _are_not_offered(page: Page, cues: Cues, remedies: Spans) -> Mask:
    """Remedies that failed, are forbidden, or are only spoken of."""
    if not len(cues("forbidden", "failed", "rejected", "discussed")):
        return np.zeros(len(remedies), np.bool_)

    # Remedies in a row share their fate: 服二陈、四物加黄连不效.
    gaps = Spans(preceding(remedies.end, 0), remedies.start)
    is_apart = (gaps.length > _LONGEST_JOINT) | holds(gaps, page.clause_ends)
    is_apart |= holds(gaps, cues.spans.start)
    is_apart[:1] = True
    groups = Groups(is_apart)
    start, end = remedies.start[groups.first], remedies.end[groups.last]

    warning = last_before(cues("forbidden", "rejected").end, start)
    is_forbidden = (warning >= 0) & (start - warning <= _LONGEST_CREDIT)
    is_forbidden &= ~holds(Spans(warning, start), page.clause_ends)
    is_forbidden &= warning > preceding(end, 0)

    failure = first_after(failures(cues, "failed", "rejected"), end, len(page))
    has_failed = page.length_without_notes(Spans(end, failure)) <= _REACH_OF_FAILURE
    has_failed &= failure < page.line_of(end).end
    has_failed &= failure <= first_after(start, end, len(page))
    # 桂枝汤主之，不可与麻黄汤 forbids the second.
    has_failed &= ~is_at(first_after(cues("rejected").end, failure, len(page)), start)
    has_failed &= ~holds(Spans(end, failure), cues("others").start)
    return (is_forbidden | has_failed | is_at(end, cues("discussed").start))[groups.of]


def are_claimed(found: Prescriptions, runs: Runs, remedy: Ints, finding: Ints) -> Mask:
    """For pairs of runs, whether the finding belongs to an earlier remedy alone."""
    place, findings = runs.spans.start[remedy], runs.spans[finding]
    is_answered = _are_answered(found.page, runs, findings, place)
    return is_answered | _are_in_other_entries(found, runs, findings, place)


def _are_answered(page: Page, runs: Runs, findings: Spans, place: Ints) -> Mask:
    """渴者，五苓散主之；呕者，温胆汤主之: a remedy with a 者 of its own answers no earlier one."""
    codes = page.text.codes
    conditions = runs.spans.start[(codes[runs.spans.end] == ord("者")) & ~runs.is_remedy]
    if len(conditions) < 2:
        return np.zeros(len(place), np.bool_)
    answer = first_after(runs.spans.start[runs.is_remedy], findings.end, len(page))
    # A full stop closes a condition too, but not in the books that have no commas.
    stop = first_after(np.flatnonzero(page.body == ord("。")), findings.end, len(page))
    has_comma = codes.take(findings.end + 1, mode="clip") == ord(",")
    answer = np.where(has_comma, np.minimum(answer, stop), answer)
    return (codes[findings.end] == ord("者")) & holds(Spans(answer, place), conditions)


def _are_in_other_entries(found: Prescriptions, runs: Runs, findings: Spans, place: Ints) -> Mask:
    """What 理中丸 治霍乱 names is not the indication of a remedy on a later line."""
    page, verbs = found.page, found.cues("treats", "governs")
    if not len(verbs):
        return np.zeros(len(place), np.bool_)
    remedies = runs.spans[runs.is_remedy]
    titles = remedies[page.line_of(remedies.start).start == remedies.start]
    gaps = Spans(last_before(titles.end, findings.start), findings.start)
    is_near = (gaps.start > last_before(page.breaks, gaps.end)) & (gaps.length <= _LONGEST_LEAD)
    return is_near & holds(gaps, verbs.start) & (place > page.line_of(findings.end).end)
