"""Finds where each case and each of its visits begins and ends."""

import re
from typing import NamedTuple

from medner.batch import Batch
from medner.rules.books.openings import Openings
from medner.rules.books.outline import Chapter, outline_of
from medner.rules.books.passages import Passage, Passages
from medner.rules.books.records import Records
from medner.rules.books.signs import Signs
from medner.rules.books.wordings import COMMENT, LATER_VISIT, SEQUEL, Wordings
from medner.rules.pack import RulePack
from medner.rules.patterns import read_number

# A text of one line without any of these is no case, which spares a short one all the rest.
_MAY_HOLD_CASE = re.compile("[\n一某姓氏岁年患诊愈痊安( ]")
_AFTERWARDS = re.compile("[其厥]?后[因又复用以遂]|继[以因用]|[次翌][日年早]|越.{1,2}[日月]")
_LONGEST_DIRECTIONS = 40


class Visit(NamedTuple):
    start: int
    end: int
    case_start: int
    number: int
    heading: str = ""
    """Of the chapter that the case opens, since that may name the patient."""


def find_visits(batch: Batch, rules: RulePack) -> list[Visit]:
    if not (batch.is_tcm.any() and batch.are("finding").any()):
        return []
    text = batch.text.string
    chosen = [
        (row, book)
        for row, book in outline_of(batch).books.items()
        if book and _MAY_HOLD_CASE.search(text, book[0].start, book[-1].end - 1)
    ]
    if not chosen:
        return []
    reader, titles = _Reader(batch, rules), batch.documents["title"].to_pylist()
    return [visit for row, book in chosen for visit in reader.visits(book, titles[row] or "")]


class _Reader:
    def __init__(self, batch: Batch, rules: RulePack) -> None:
        self._text, self._wordings = batch.text.string, rules.compiled(Wordings)
        self._signs = Signs(batch, rules)
        self._passages = Passages(batch, rules, self._signs)
        self._openings = Openings(batch, rules, self._signs, self._passages.of_prose)
        self._records = Records(batch, rules, self._openings.findings)

    def visits(self, book: list[Chapter], title: str) -> list[Visit]:
        visits: list[Visit] = []
        for chapter in book:
            if chapter.path.endswith(("序", "跋")):
                continue
            is_casebook = bool(self._wordings.casebook.search(title + chapter.path))
            cases = self._openings.of_cases(chapter, is_casebook)
            if visits and (later := LATER_VISIT.match(self._text, chapter.start, chapter.body)):
                case_start, number = visits[-1].case_start, _number(later, visits[-1].number)
                headed = Visit(chapter.start, chapter.body - 1, case_start, number)
                visits += self._read(chapter, cases, is_casebook, [headed])
            elif cases or is_casebook or self._may_hold_records(chapter):
                visits += self._read(chapter, cases, is_casebook, [])
        return visits

    def _may_hold_records(self, chapter: Chapter) -> bool:
        is_examined = self._records.examined.touch(chapter.body, chapter.end)
        return is_examined and self._passages.has_list(chapter)

    def _read(
        self, chapter: Chapter, cases: set[int], is_casebook: bool, visits: list[Visit]
    ) -> list[Visit]:
        """A chapter's visits, of which the first is given if it is headed 复诊."""
        passages = self._passages.of(chapter)
        records = self._records.starts(passages, cases, is_casebook)
        if visits:
            records.discard(chapter.body)
        elif not (cases or records):
            return []
        is_open, after_list = bool(visits), False
        for passage in passages:
            start, end = passage.start, passage.end
            if visits and (number := self._next(visits[-1], passage, after_list, start in records)):
                visits.append(Visit(start, end, visits[-1].case_start, number))
            elif start in cases or start in records:
                heading = self._text[chapter.start : start] if start == chapter.body else ""
                visits.append(Visit(start, end, start, 1, heading))
            elif is_open and self._goes_on(visits[-1], passage, after_list, is_casebook):
                visits[-1] = visits[-1]._replace(end=end)
            is_open, after_list = bool(visits) and visits[-1].end == end, passage.is_list
        return visits

    def _next(self, last: Visit, passage: Passage, after_list: bool, is_record: bool) -> int | None:
        """The number of the later visit that a passage opens."""
        is_open = last.end >= passage.start - 1
        if passage.is_list or not (is_open or passage.opens_line):
            return None
        found = LATER_VISIT.match(self._text, passage.start, passage.end + 1)
        if not found:
            return (
                last.number + 1 if is_record and SEQUEL.match(self._text, passage.start) else None
            )
        is_treated = last.number > 1 or self._openings.remedies.touch(last.start + 1, last.end)
        if found["bare"] and not is_treated:
            return None  # A date below the patient's name is that of the first visit.
        if found["also"] and not after_list:
            return None  # In prose, 又 with a comma only means "also".
        return number if (number := _number(found, last.number)) > 1 else None

    def _goes_on(self, visit: Visit, passage: Passage, after_list: bool, is_casebook: bool) -> bool:
        """A case runs on through its story, its lists and their directions, up to a comment."""
        text, start, end = self._text, passage.start, passage.end
        if COMMENT.match(text, start):
            return False
        if is_casebook or not passage.opens_line or _AFTERWARDS.match(text, start):
            return True
        if self._signs.ends_in_outcome(visit.end) or self._wordings.theory.match(text, start):
            return False
        if passage.is_list or (after_list and end - start < _LONGEST_DIRECTIONS):
            return True
        is_treated = self._openings.remedies.touch(visit.start + 1, visit.end)
        return not is_treated or self._signs.count(start, end) > 0


def _number(later_visit: re.Match[str], last: int) -> int:
    return int(read_number(later_visit["number"] or "") or last + 1)
