"""Each entity's own result, as its columns and attributes, and the batch's measurements."""

from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import TypeAlias

from medner.batch import Batch
from medner.rules.pack import RulePack
from medner.rules.results.collection import (
    Report,
    descriptions_of_parts,
    readings_of_findings,
    results_of_tests,
)
from medner.rules.results.measured import Selector
from medner.rules.results.prose import Results
from medner.rules.results.result import Result
from medner.rules.sheet import Sheet, have_values

Measurement: TypeAlias = tuple[int, int, int, Result]
"""The start and end of a name, the place that its result's places count from, and that result."""


@dataclass(frozen=True, slots=True)
class Reported:
    measurements: list[Measurement]
    """In the order of their names."""
    name_ends: set[int]
    """Of all tests with a result, whether it is a measurement or not."""
    had_values: bool
    """Whether a rule file's pattern had given a test its value before."""


def fill_results(sheet: Sheet, batch: Batch, rules: RulePack) -> Reported:
    of_tests = results_of_tests(batch, rules)
    for row, origin, results in (*of_tests, *descriptions_of_parts(batch, rules)):
        if results[0].is_description and len(results) == 1:
            sheet["value_text"][row] = sheet.quote(results[0].words, origin)
        else:
            _fill(sheet, row, origin, results)
    reports = sorted([*of_tests, *readings_of_findings(batch, rules)], key=itemgetter(0))
    ends = batch.entities.spans.end.data
    had_values = bool(batch.annotations.columns) and (batch.are("test") & have_values(batch)).any()
    measurements = [*_measurements(batch, rules, reports)]
    return Reported(measurements, {ends[row] for row, _, _ in of_tests}, bool(had_values))


def _measurements(batch: Batch, rules: RulePack, reports: list[Report]) -> Iterator[Measurement]:
    text, is_exam, selector = batch.text.string, batch.are("exam").data, rules.compiled(Selector)
    starts, ends = batch.entities.spans.start.data, batch.entities.spans.end.data
    for row, origin, results in reports:
        if is_exam[row] and results[0].is_description:  # 呼吸音粗
            continue
        start, end = starts[row], ends[row]
        if not selector.is_measured(text[start:end], results[0], bool(is_exam[row])):
            continue
        if text[start - 1] == "(" and text[end] == ")" and text[start - 2].isalpha():
            continue  # In 白细胞(WBC)12 the first name has the result.
        for result in results:
            if not (result.may_be_aim and selector.is_aim(text, start, origin + result.end)):
                yield start, end, origin, selector.with_denial(text, start, origin, result)


def _fill(sheet: Sheet, row: int, origin: int, results: Results) -> None:
    """Where each side has its own result, as in 视力：右眼0.8，左眼0.6, the words take in both."""
    first = last = results[0]
    if len(results) > 1:
        own = [result for result in results if not result.is_aside] or results
        first, last = own[0], own[-1 if own[0].side else 0]
    sheet["value_text"][row] = sheet.quote((first.words[0], last.words[1]), origin)
    # A limit is no value: a mean over <0.01 and >200 would mislead.
    if first.comparator:
        sheet["comparator"][row] = first.comparator
    elif first is last:
        sheet["value"][row] = first.value
    sheet["unit"][row] = first.spelled_unit(sheet.quote, origin)
    if first.flag:
        sheet["flag"][row] = sheet.quote(first.flag, origin)
    if first.systolic:
        sheet["systolic"][row] = f"{first.systolic:g}"
        sheet["diastolic"][row] = f"{first.diastolic:g}"
    if first.low is not None:
        sheet["low"][row] = f"{first.low:.15g}"
    if first.high is not None:
        sheet["high"][row] = f"{first.high:.15g}"
