"""Where a patient is introduced. The less plainly that is done, the more story must follow."""

import re
from bisect import bisect_left
from enum import IntEnum

import numpy as np

from medner.arrays import Ints
from medner.batch import Batch
from medner.codes import NEWLINE, character_class
from medner.rules.books.outline import Chapter, Marks
from medner.rules.books.signs import Signs
from medner.rules.books.wordings import ANY_HEADER, COMMENT, PREFACE, Wordings
from medner.rules.columns import holds
from medner.rules.pack import RulePack
from medner.rules.patterns import NUMERALS
from medner.spans import Spans, first_after

_GENERAL = re.compile(
    "者[,。]?[宜当须为是乃皆此多名必]|宜[用服多]|主之|必须|[不勿]可?[宜令]|岁[以已][上下]"
    f"|凡(?![{NUMERALS}数])"
)
_SPEAKS = re.compile("[曰云谓论][^病患,。]")
_ESSAY = re.compile("[序跋论法辨说歌传书候篇汤丸散丹膏]|先生|方(?!伯)")
_DOSE = re.compile(f"[{NUMERALS}半各][钱两分枚斤升片]|钱半|去|炒|炙")
_IS_ILL = re.compile("患|病此|岁")
_TERMS = ("indication", "pulse", "tongue", "remedy", "effect")
_NEVER_FIRST = character_class("上右每以若如此凡故而其是之用为在则盖或即及并加去经照(")
_MARKS_PATIENT = character_class("一有姓某×岁龄年患之乃令氏")
_ENDS_HEADER = character_class("左右 (")
_HEADER_LENGTHS = np.arange(1, 6)
_MAY_BE_PLAIN = re.compile("[一有姓某×岁龄年患之乃令治氏]")
_MARKS_NAME = character_class("氏姓某")
_LONGEST_INTRODUCTION = 36
_STORY = 450
"""Within so many characters, a story tells of an illness and of what was done."""
_FIRST_SENTENCE = 50
_REACH_OF_FINDING = 100


class Introduction(IntEnum):
    """Each is the number of kinds of story sign that must follow. A remedy counts as one."""

    HEADER = 0
    PLAIN = 1
    NAMED = 3
    HINTED = 4


class Openings:
    def __init__(self, batch: Batch, rules: RulePack, signs: Signs, starts: Ints) -> None:
        self._text, self._signs = batch.text.string, signs
        self._wordings = rules.compiled(Wordings)
        self.findings, self.remedies = Marks(batch, "finding"), Marks(batch, "remedy")
        # No name holds a term. But the tagger takes some names for terms: 朱, 黄氏妇崩.
        spans, codes = batch.entities.spans, batch.text.codes
        is_name = (spans.length < 2) | holds(spans, np.flatnonzero(_MARKS_NAME[codes]))
        self._terms = Marks(batch, *_TERMS, but=is_name)
        self._starts, self._are_stories = self._worth_reading(starts, batch)

    def _worth_reading(self, starts: Ints, batch: Batch) -> tuple[list[int], list[bool]]:
        """Which of the places may introduce anybody, and whether some story follows each."""
        codes = batch.text.codes
        starts = starts[~_NEVER_FIRST[codes[starts]]]
        limit = batch.text.documents.end[batch.text.document_of(starts)]
        line_end = first_after(np.flatnonzero(codes == NEWLINE), starts, len(codes))
        term = first_after(self._terms.spans.start, starts, len(codes))
        head = Spans(starts, np.minimum(np.minimum(term, line_end), starts + _LONGEST_INTRODUCTION))
        at = head.positions()
        # 治 marks a patient only after a physician's name.
        is_marked = holds(head, at[_MARKS_PATIENT[codes[at]]])
        is_marked |= holds(Spans(starts + 1, head.end), at[codes[at] == ord("治")])
        is_header = _ENDS_HEADER[codes.take(starts[:, None] + _HEADER_LENGTHS, mode="clip")]
        is_header &= starts[:, None] + _HEADER_LENGTHS <= head.end[:, None]
        signs = self._signs.counts(Spans(starts, np.minimum(starts + _STORY, limit)))
        is_story = signs + is_marked >= 2
        may_be_name = (head.length > 1) & (codes[starts] != ord("治"))
        chosen = is_marked | is_header.any(axis=1) | (is_story & may_be_name)
        return starts[chosen].tolist(), is_story[chosen].tolist()

    def of_cases(self, chapter: Chapter, is_casebook: bool) -> set[int]:
        """Where the chapter's cases begin. Among cases, one sign less will do."""
        first, stop = (
            bisect_left(self._starts, chapter.body),
            bisect_left(self._starts, chapter.end),
        )
        found = [
            (self._starts[at], how)
            for at in range(first, stop)
            if (how := self._introduction(at, chapter, is_casebook)) is not None
        ]
        if self._is_named_in_heading(chapter) and not (found and found[0][0] == chapter.body):
            found.insert(0, (chapter.body, Introduction.PLAIN))
        cases: set[int] = set()
        for number, (start, how) in enumerate(found, 1):
            others = (at for at, other in found[number : number + 9] if other < Introduction.HINTED)
            end = min(next(others, chapter.end), start + _STORY)
            if self._is_told(start, end, how, is_casebook or bool(cases)):
                cases.add(start)
        return cases

    def _is_told(self, start: int, end: int, how: Introduction, is_among_cases: bool) -> bool:
        text, near = self._text, min(end, start + _REACH_OF_FINDING)
        if not (self.findings.touch(start, near) or _IS_ILL.search(text, start, near)):
            return False
        if how is Introduction.HINTED and not (
            is_among_cases or self._signs.has_teller(start, end)
        ):
            return False
        first = text[start : min(start + _FIRST_SENTENCE, end)].partition("\n")[0]
        needed = how + 2 * bool(how and _GENERAL.search(first)) - is_among_cases
        return self._signs.count(start, end) + self.remedies.touch(start, end) >= needed

    def _introduction(self, at: int, chapter: Chapter, is_casebook: bool) -> Introduction | None:
        text, wordings, start = self._text, self._wordings, self._starts[at]
        if self._has_header(start, chapter.end, is_casebook):
            return Introduction.HEADER
        preface = PREFACE.match(text, start, chapter.end)
        head = self._head(preface.end() if preface else start, chapter.end)
        if wordings.theory.match(head):
            return None
        if _MAY_BE_PLAIN.search(head) and wordings.plain.search(head):
            return Introduction.PLAIN
        if not self._are_stories[at] or _SPEAKS.search(head, 0, 7) or COMMENT.match(head):
            return None
        if wordings.named.match(head):
            return Introduction.NAMED
        if text[start - 1] == "\n" and wordings.hinted.match(head):
            return Introduction.HINTED
        return Introduction.HINTED if is_casebook and start == chapter.body else None

    def _is_named_in_heading(self, chapter: Chapter) -> bool:
        """庆方伯耳鸣, 一仆妇瘟疫; but not an essay on somebody's teaching."""
        if chapter.body - chapter.start < 4 or _ESSAY.search(
            self._text, chapter.start, chapter.body
        ):
            return False
        if len(heading := self._head(chapter.start, chapter.body)) < 2:
            return False
        return bool(self._wordings.named.match(heading) or self._wordings.plain.match(heading))

    def _head(self, start: int, limit: int) -> str:
        """The words of a line before its first term."""
        end = min(start + _LONGEST_INTRODUCTION, limit)
        return self._text[start : self._terms.first_start(start, end)].partition("\n")[0]

    def _has_header(self, start: int, limit: int, is_casebook: bool) -> bool:
        """A name that is set off above a physician's own record."""
        found = self._wordings.header.match(self._text, start, limit)
        if not found and is_casebook:
            found = ANY_HEADER.match(self._text, start, limit)
        if not found or _DOSE.search(found[0]) or self._text[start - 1] == "。":
            return False
        end = found.end()
        return self._terms.first_start(start, end) == end and not self.remedies.touch(end, end + 2)
