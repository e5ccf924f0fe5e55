"""A physician's own records may name nobody: just findings and a plan, above the herbs."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from medner.batch import Batch
from medner.rules.books.outline import Marks
from medner.rules.books.passages import Passage
from medner.rules.books.wordings import COMMENT, LATER_VISIT, Wordings
from medner.rules.pack import RulePack
from medner.rules.patterns import NUMERALS

# What is said of a formula and not of a patient: 治…; …者,某汤主之; 上为末
_OF_A_FORMULA = re.compile(
    r"^.{0,4}[治疗]|者[,。宜]|主之|方[。:]?$|[曰云][:,。]|^又方|^一|宜$", re.MULTILINE
)
_DIRECTIONS = re.compile(f"[上右](?:[为件药㕮锉各]|[{NUMERALS}]+味)|每服")
_LONGEST = 600
_SIGNS_ALONE = 3
"""So many show a record that has no others around it."""


class _AboveList(NamedTuple):
    start: int
    signs: int
    """A pulse, a tongue and each word of a plan."""
    is_like_formula: bool


class Records:
    def __init__(self, batch: Batch, rules: RulePack, findings: Marks) -> None:
        self._text, self._findings = batch.text.string, findings
        self._plan = rules.compiled(Wordings).plan
        self._is_pulse = batch.are("pulse")
        self.examined = Marks(batch, "pulse", "tongue")

    def starts(self, passages: list[Passage], cases: set[int], is_casebook: bool) -> set[int]:
        """Of those in a chapter, whose named `cases` are known."""
        found = [*self._above_lists(passages, cases)]
        # Among named cases, words without any sign are more likely a comment.
        needed = bool(cases) if is_casebook or _are_mostly_records(found) else _SIGNS_ALONE
        return {
            one.start
            for one in found
            if one.signs >= (_SIGNS_ALONE + 1 if one.is_like_formula else needed)
        }

    def _above_lists(self, passages: list[Passage], cases: set[int]) -> Iterator[_AboveList]:
        """The findings above each list that no case or later visit has."""
        text, start, is_taken = self._text, None, False
        for passage in passages:
            if passage.is_list:
                if start is not None and not is_taken and passage.start - start < _LONGEST:
                    yield self._weighed(start, passage)
                start, is_taken = None, False
            elif passage.start in cases or LATER_VISIT.match(text, passage.start, passage.end + 1):
                is_taken = True
            elif COMMENT.match(text, passage.start):
                start = None
            elif start is None and self._findings.touch(passage.start, passage.end):
                start = passage.start

    def _weighed(self, start: int, herbs: Passage) -> _AboveList:
        words = self._text[start : herbs.start]
        examined = {self._is_pulse[row] for row in self.examined.touching(start, herbs.start)}
        has_directions = _DIRECTIONS.search(self._text, herbs.start, herbs.end + 6)
        is_like_formula = bool(has_directions or _OF_A_FORMULA.search(words))
        return _AboveList(start, len(examined) + len({*self._plan.findall(words)}), is_like_formula)


def _are_mostly_records(found: list[_AboveList]) -> bool:
    """Few are like a formula, and a tenth have a sign: two at least, where there are few lists."""
    plain = [one for one in found if not one.is_like_formula]
    needed = 1 + len(found) // 10 if len(found) >= 4 else 2
    return len(plain) >= 0.75 * len(found) and sum(one.signs > 0 for one in plain) >= needed
