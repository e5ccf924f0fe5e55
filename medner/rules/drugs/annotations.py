"""Each drug's dosage and regimen, as its columns and attributes."""

from bisect import bisect_right
from collections.abc import Iterator

from medner.batch import Batch
from medner.rules.drugs.regimens import CourseReader
from medner.rules.drugs.runs import Drug, read_runs
from medner.rules.pack import RulePack
from medner.rules.sheet import Sheet

_Named = tuple[int, int, list[int]]
"""The start and end of some therapies, and their rows."""


def fill_dosages(sheet: Sheet, batch: Batch, rules: RulePack) -> None:
    runs = read_runs(batch, rules)
    for run in runs:
        for drug in run:
            for row in drug.rows:
                _fill_dosage(sheet, row, drug)
    named = [(run[0].start, run[-1].end, [r for drug in run for r in drug.rows]) for run in runs]
    _fill_courses(sheet, batch, rules, [*named, *_chemotherapies(batch)])


def _fill_dosage(sheet: Sheet, row: int, drug: Drug) -> None:
    if dose := drug.dose:
        sheet["value"][row], sheet["unit"][row] = dose.value, dose.unit
        sheet["value_text"][row] = sheet.quote(dose.figure)
        sheet["dose"][row] = sheet.quote(dose.words)
    if strength := drug.strength:
        sheet["strength"][row] = sheet.quote(strength.words)
    if frequency := drug.frequency:
        sheet["frequency"][row] = sheet.quote(frequency.words)
        sheet["frequency_code"][row] = frequency.code
    if route := drug.route:
        sheet["route"][row], sheet["route_code"][row] = sheet.quote(route.words), route.code


def _chemotherapies(batch: Batch) -> Iterator[_Named]:
    """A regimen whose drugs aren't named is told on its treatment: 行FOLFOX方案化疗6周期."""
    spans, (rows,) = batch.entities.spans, batch.are("treatment").nonzero()
    if len(rows):
        for row in rows[batch.text.codes[spans.end[rows] - 2] == ord("化")].tolist():
            yield int(spans.start[row]), int(spans.end[row]), [row]


def _fill_courses(sheet: Sheet, batch: Batch, rules: RulePack, named: list[_Named]) -> None:
    text, reader = batch.text.string, rules.compiled(CourseReader)
    starts, ends = batch.text.documents.start.data, batch.text.documents.end.data
    for start, end, rows in named:
        document = bisect_right(ends, start)
        if course := reader.around(text, start, end, (starts[document], ends[document])):
            for row in rows:
                sheet["regimen"][row] = course.regimen
                sheet["cycles"][row] = str(course.cycles) if course.cycles else None
