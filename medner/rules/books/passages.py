"""Cuts books into the passages that a case is made of: lines, and parts where one may begin."""

import re
from typing import NamedTuple

import numpy as np

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.codes import NEWLINE, character_class
from medner.rules.books.outline import Chapter, Marks
from medner.rules.books.signs import Signs
from medner.rules.books.wordings import NUMBERED_VISIT, Wordings
from medner.rules.columns import merged
from medner.rules.pack import RulePack
from medner.spans import Spans, is_at, last_before

_VISIT_IN_MID_LINE = re.compile(f"。({NUMBERED_VISIT})$")
_ENDS_SENTENCE = character_class("。)○")
_BEFORE_SOMEONE = character_class("。)○ 治又有昔:〕")
_TELLS_OF_PATIENT = character_class("患岁旬治")
_CHARACTERS_TO_A_HERB = 14
_LONGEST_LEAD = 12


class Passage(NamedTuple):
    start: int
    end: int
    is_list: bool
    opens_line: bool


class Passages:
    def __init__(self, batch: Batch, rules: RulePack, signs: Signs) -> None:
        codes = batch.text.codes
        remedies = Marks(batch, "herb", "formula").spans
        self._starts = starts = _starts(batch, rules, signs, remedies)
        ends = np.append(starts[1:], len(codes))
        self._ends = ends - (codes[ends - 1] == NEWLINE)
        self._opens_line = codes[starts - 1] == NEWLINE
        self._is_list = _are_lists(Spans(starts, self._ends), remedies)
        self.of_prose: Ints = starts[~self._is_list]
        """Where those start that are no lists."""

    def of(self, chapter: Chapter) -> list[Passage]:
        rows = slice(*self._starts.searchsorted((chapter.body, chapter.end)).tolist())
        columns = (self._starts, self._ends, self._is_list, self._opens_line)
        passages = map(Passage, *(column[rows].tolist() for column in columns))
        return [passage for passage in passages if passage.start < passage.end]

    def has_list(self, chapter: Chapter) -> bool:
        first, last = self._starts.searchsorted((chapter.body, chapter.end))
        return bool(self._is_list[first:last].any())


def _starts(batch: Batch, rules: RulePack, signs: Signs, remedies: Spans) -> Ints:
    text, codes, outcomes = batch.text, batch.text.codes, signs.after_outcomes
    # A printed line that was joined to the one above may have begun a paragraph after all.
    joined = np.flatnonzero(np.diff(text.source_index) > 1) + 1
    ends_list = is_at(joined, remedies.end) & ~is_at(joined, remedies.start)
    is_start = np.append(True, codes == NEWLINE)
    is_start[joined[_ENDS_SENTENCE[codes[joined - 1]] | ends_list]] = True
    is_start[outcomes[codes[outcomes] == ord("。")] + 1] = True
    is_start[_someones(batch, rules, np.sort(np.append(joined, outcomes)))] = True
    is_start[_named(batch, rules, joined)] = True
    for end in (np.flatnonzero(codes == ord("诊")) + 1).tolist():
        if found := _VISIT_IN_MID_LINE.search(text.string, max(end - _LONGEST_LEAD, 0), end):
            is_start[found.start(1)] = True
    starts = np.flatnonzero(is_start[:-1])
    return starts[(codes[starts] != NEWLINE) | (codes[starts - 1] == NEWLINE)]


def _someones(batch: Batch, rules: RulePack, breaks: Ints) -> list[int]:
    """The sentences that bring in 一妇人. Where stops are lost, `breaks` stand for them."""
    text, codes, someone = batch.text.string, batch.text.codes, rules.compiled(Wordings).someone
    ones, starts = np.flatnonzero(codes == ord("一")), []
    for at in ones[_BEFORE_SOMEONE[codes[ones - 1]] | is_at(ones, breaks)].tolist():
        if someone.match(text, at):
            before = text[max(at - _LONGEST_LEAD, 0) : at].rjust(_LONGEST_LEAD, "\n")
            lead = before[max(map(before.rfind, "。○\n")) + 1 :]  # 丹溪治
            if len(lead) < len(before):
                starts.append(at - len(lead) * lead.endswith((*"治又有昔:〕 ",)))
            elif not lead.endswith(("治", "有", ":")):
                starts.append(at)
    return starts


def _named(batch: Batch, rules: RulePack, breaks: Ints) -> list[int]:
    """The sentences that plainly name a patient: 周子朝患…, 陈妪年已七旬, 余尝治一荐绅."""
    text, codes = batch.text.string, batch.text.codes
    marks = np.flatnonzero(_TELLS_OF_PATIENT.take(codes))
    marks = marks[(codes[marks] != ord("治")) | (codes.take(marks + 1, mode="clip") == ord("一"))]
    starts = last_before(merged(np.flatnonzero(codes == ord("。")) + 1, breaks), marks)
    starts = np.unique(starts[(starts > 0) & (marks - starts <= _LONGEST_LEAD)])
    newcomer = rules.compiled(Wordings).newcomer
    return [start for start in starts.tolist() if newcomer.match(text, start)]


def _are_lists(passages: Spans, remedies: Spans) -> Mask:
    """Of herbs or formulas. The first character doesn't count: 朱 may be a surname."""
    count = remedies.start.searchsorted(passages.end) - remedies.start.searchsorted(passages.start)
    opens_with_one = Spans(passages.start + 1, passages.start + 3).overlaps(remedies)
    return opens_with_one & (_CHARACTERS_TO_A_HERB * count >= passages.length)
