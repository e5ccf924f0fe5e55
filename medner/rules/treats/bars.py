"""The remedies that treat nothing, whatever else the text suggests: failed and forbidden ones."""

import numpy as np

from medner.arrays import Mask
from medner.batch import Batch
from medner.rules.columns import Groups, holds, preceding
from medner.rules.pack import RulePack
from medner.rules.prescriptions.page import Page
from medner.rules.prescriptions.reading import Prescriptions
from medner.rules.prescriptions.stated import are_denied
from medner.rules.treats.pairs import Pairs
from medner.spans import Spans, first_after, is_at, last_before

_LONGEST_CREDIT = 2
"""Between 误用 and its remedy: 误用仲景麻黄汤."""
_REACH_OF_FAILURE = 8
"""From a remedy to its 不效, as in 二陈汤数剂，俱不效."""
_LONGEST_JOINT = 2
_LONGEST_LEAD = 6


def are_barred(batch: Batch, page: Page, rules: RulePack) -> Mask:
    """For each entity, whether it is denied, or a remedy that is not offered."""
    is_barred, rows = are_denied(batch), np.flatnonzero(batch.are("remedy"))
    spans = batch.entities.spans[rows]
    cues = page.cues(rules["treats_bars"], names=spans)
    if not len(cues("forbidden", "failed", "rejected", "discussed")):
        return is_barred

    # Remedies in a row share their fate: 服二陈、四物加黄连不效.
    gaps = Spans(preceding(spans.end, 0), spans.start)
    is_apart = (gaps.length > _LONGEST_JOINT) | holds(gaps, page.clause_ends)
    is_apart |= holds(gaps, cues.spans.start)
    is_apart[:1] = True
    groups = Groups(is_apart)
    start, end = spans.start[groups.first], spans.end[groups.last]

    warning = last_before(cues("forbidden", "rejected").end, start)
    is_forbidden = (warning >= 0) & (start - warning <= _LONGEST_CREDIT)
    is_forbidden &= ~holds(Spans(warning, start), page.clause_ends)
    is_forbidden &= warning > preceding(end, 0)

    failures = cues("failed", "rejected").start
    failures = failures[~is_at(failures, cues("foresees").end)]
    failure = first_after(failures, end, len(page))
    has_failed = page.length_without_notes(Spans(end, failure)) <= _REACH_OF_FAILURE
    has_failed &= (failure < page.line_of(end).end) & (
        failure <= first_after(start, end, len(page))
    )
    # 桂枝汤主之，不可与麻黄汤 forbids the second.
    has_failed &= ~is_at(first_after(cues("rejected").end, failure, len(page)), start)
    has_failed &= ~holds(Spans(end, failure), cues("others").start)

    is_barred[rows] |= (is_forbidden | has_failed | is_at(end, cues("discussed").start))[groups.of]
    return is_barred


def are_claimed(found: Prescriptions, pairs: Pairs) -> Mask:
    """Which pairs' findings are the condition of something else.

    In 渴者，五苓散主之；呕者，温胆汤主之 the first finding is the first remedy's alone, and in
    渴者忌服 it is no remedy's.
    """
    remedies, findings = pairs.remedies.spans, pairs.findings.spans
    cues, page = found.cues, found.page
    those = findings.end + (page.text.codes[findings.end] == ord("者"))
    is_warning = is_at(those, cues("warns", "adds").start)
    is_warning |= page.body[findings.start - 1] == ord("非")

    # The first remedy after 者 answers it, and so do those that follow with no 者 of their own.
    is_condition = those > findings.end
    answer = first_after(remedies.start, findings.end, len(page))
    stops = page.sentence_ends[page.body[page.sentence_ends] == ord("。")]
    has_comma = page.body[those] == ord(",")  # In books without commas a stop ends nothing.
    answer = np.where(has_comma, np.minimum(answer, first_after(stops, those, len(page))), answer)
    after_answer = Spans(answer[pairs.finding], remedies.start[pairs.remedy])
    is_passed = is_condition[pairs.finding] & holds(after_answer, findings.start[is_condition])
    return is_warning[pairs.finding] | is_passed | _are_in_other_entries(found, pairs)


def _are_in_other_entries(found: Prescriptions, pairs: Pairs) -> Mask:
    """What 理中丸 治霍乱 names is not the indication of a remedy on a later line."""
    page, remedies, findings = found.page, pairs.remedies.spans, pairs.findings.spans
    titles = remedies[page.line_of(remedies.start).start == remedies.start]
    gaps = Spans(last_before(titles.end, findings.start), findings.start)
    is_stated = (gaps.start > last_before(page.breaks, findings.start)) & (
        gaps.length <= _LONGEST_LEAD
    )
    is_stated &= holds(gaps, found.cues("treats", "governs").start)
    is_later = remedies.start[pairs.remedy] > page.line_of(findings.end).end[pairs.finding]
    return is_stated[pairs.finding] & is_later
