"""Every result of a batch, each with the entity that it belongs to."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import TypeAlias

import numpy as np

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.codes import character_class
from medner.rules.columns import following
from medner.rules.pack import RulePack
from medner.rules.results.prose import ProseReader, Results
from medner.rules.sheet import CLAUSE, SENTENCE, have_values, tails_of
from medner.spans import runs
from medner.text.lexicon import MISSING, Lexicon

# A label that medner doesn't know may well be a test's.
_WITHOUT_RESULTS = ("finding", "imaging", "therapy", "qualifier")
# A result goes on past a comma to the other side, a reference range or another time.
_RESULT = re.compile(
    r"(?:[^,。;\n]++|,(?=[\d左右参正O最平一现目控维波细阳约]|[^,。\d]{1,7}+(?<=[查至])\d))*+.?",
    re.DOTALL,
)
_JOINS_NAMES = character_class("/、及和与")
_NO_RESULT = character_class("。;\n/、及和与")
"""No result of its own follows a name before one of these."""


Report: TypeAlias = tuple[int, int, Results]
"""An entity's row, the place that the places of its results count from, and those results."""


@dataclass(frozen=True, slots=True)
class Laid:
    """The results that a layout gives, by the end of their name. Places are in the whole text."""

    results: dict[int, Results]


def results_of_tests(batch: Batch, rules: RulePack) -> list[Report]:
    spans, codes, text = batch.entities.spans, batch.text.codes, batch.text.string
    tests = _unread(batch, ~batch.are(*_WITHOUT_RESULTS))
    if not len(tests):
        return []
    rows = tests[~_NO_RESULT[codes[spans.end[tests]]]]
    starts, ends = spans.start[rows].tolist(), spans.end[rows].tolist()
    # A bracket after a name is read through: 白细胞(WBC)12.
    limits = spans.start[~batch.are("qualifier", "finding")]
    tails = tails_of(text, spans.end[rows], _RESULT, limits[codes[limits - 1] != ord("(")])
    names = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    reader = rules.compiled(ProseReader)
    read = zip(rows.tolist(), ends, map(reader.after, names, tails), strict=True)
    reports = {report[0]: report for report in read if report[2]}

    for listed in _lists_of_names(batch, tests):
        at = bisect_left(ends, end := int(spans.end[listed[-1]]))
        if ends[at : at + 1] == [end]:
            shared = _shared(reader, listed, names[at], tails[at])
            reports |= {row: (row, end, results) for row, results in shared}
    if laid := (batch.reading(Laid) or Laid({})).results:
        places = zip(tests.tolist(), spans.end[tests].tolist(), strict=True)
        reports |= {row: (row, 0, laid[end]) for row, end in places if end in laid}
    return [*reports.values()]


def readings_of_findings(batch: Batch, rules: RulePack) -> list[Report]:
    """The temperature of a fever, and the pressure of a hypertension."""
    spans = batch.entities.spans
    is_listed = rules.compiled(_measured_findings).lookup(batch.text.codes, spans) != MISSING
    if not is_listed.any():
        return []
    limits = spans.start[is_listed | ~batch.are(*_WITHOUT_RESULTS)]
    peak = rules.compiled(ProseReader).peak
    return _read_after(batch, is_listed & batch.are("finding"), peak, SENTENCE, limits)


def descriptions_of_parts(batch: Batch, rules: RulePack) -> list[Report]:
    """What is said of a part of the body: 气管居中."""
    spans, is_part = batch.entities.spans, batch.are("body_part")
    if not is_part.any():
        return []
    may_have_one = is_part & rules.compiled(_opens_description)[batch.text.codes[spans.end]]
    description = rules.compiled(ProseReader).description
    return _read_after(batch, may_have_one, description, CLAUSE, spans.start)


def _read_after(
    batch: Batch, wanted: Mask, read: Callable[[str], Results], reach: re.Pattern[str], limits: Ints
) -> list[Report]:
    """For the `wanted` entities of notes."""
    rows = _unread(batch, wanted)
    rows = rows[~batch.is_tcm[batch.text.document_of(batch.entities.spans.start[rows])]]
    ends = batch.entities.spans.end[rows]
    results = map(read, tails_of(batch.text.string, ends, reach, limits))
    return [each for each in zip(rows.tolist(), ends.tolist(), results, strict=True) if each[2]]


def _unread(batch: Batch, wanted: Mask) -> Ints:
    """What follows the 腹 of 腹痛 is not about it, and a value from a rule file stands."""
    ends = batch.entities.spans.end
    return (wanted & (np.maximum.accumulate(ends) == ends) & ~have_values(batch)).nonzero()[0]


def _lists_of_names(batch: Batch, tests: Ints) -> Iterator[list[int]]:
    """The rows of each list such as ALT/AST or ER、PR."""
    if len(tests) < 2:
        return
    spans = batch.entities.spans[tests]
    goes_on = _JOINS_NAMES[batch.text.codes[spans.end]]
    goes_on &= following(spans.start, MISSING) == spans.end + 1
    lists = runs(goes_on)
    for first, last in zip(lists.start.tolist(), lists.end.tolist(), strict=True):
        yield tests[first : last + 1].tolist()


def _shared(
    reader: ProseReader, listed: list[int], last_name: str, tail: str
) -> list[tuple[int, Results]]:
    """A number for each name of a list, or the same words for all."""
    if len(tail) > 1 and (shares := reader.shares(tail, len(listed))):
        return [(row, (share,)) for row, share in zip(listed, shares, strict=True)]
    results = reader.after(last_name, tail)
    has_number = any(result.is_number or result.value is not None for result in results)
    is_for_all = results and ("均" in tail[:2] or not has_number)
    return [(row, results) for row in listed] if is_for_all else []


def _measured_findings(rules: RulePack) -> Lexicon:
    return Lexicon(rules["results"]["measured_findings"])


def _opens_description(rules: RulePack) -> Mask:
    lists = [rules["results"]["shades"], rules["results"]["qualities"], rules["values"]["results"]]
    return character_class("均呈叩:" + "".join(word[0] for word in chain(*lists)))
