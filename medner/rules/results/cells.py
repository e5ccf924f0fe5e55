"""The cells of one line of a pasted table, told apart by their shapes."""

import re
from dataclasses import replace
from datetime import date
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from medner.rules.pack import RulePack
from medner.rules.patterns import any_of
from medner.rules.results.result import LONE_SIGN, REFERENCE, SIGNS, Numbers, Result
from medner.rules.sheet import REMEMBERED

_CELL = re.compile(
    r"(?:[(\[]?[\d.]+[ ][-~][ ](?=\d)|[<>≤≥][ ](?=\d))?"
    r"(?:[^ |│┃丨,;\"]|(?<=\d),(?=\d{3}(?![\d.,-])))+"
)
_DATE = re.compile(
    r"((?:19|20)\d\d)[-./年](\d\d?)[-./月](\d\d?)日?|\d\d?月\d\d?日|0\d[-/]\d\d|\d\d?:\d\d"
)
_PER_AMOUNT = re.compile(r"/\d*(?:[A-ZΜ]?L|H|MIN|S|[KM]G|MB|C?M2|HPF?|D|M?MOL)\)?$|\w\w/G")
_LONGEST_VALUE = 32
_LONGEST_OUTCOME = 8
_REFERENCE = re.compile(rf"[(\[]?{REFERENCE}")


class Shape(Enum):
    WORDS = auto()
    NUMBER = auto()
    LIMIT = auto()
    """<7 may be a result or a reference."""
    RANGE = auto()
    OUTCOME = auto()
    UNIT = auto()
    FLAG = auto()
    DATE = auto()


class Cell(NamedTuple):
    shape: Shape
    start: int
    end: int
    as_result: Result | None = None
    """Its places count from the cell's start."""
    as_reference: Result | None = None


class CellReader:
    def __init__(self, rules: RulePack) -> None:
        results = rules["results"]
        self._numbers = rules.compiled(Numbers)
        outcomes = any_of([*results["outcomes"], *rules["values"]["results"]])
        sign = f"(?:{SIGNS}|{LONE_SIGN})"
        self._outcome = re.compile(rf"\(?({outcomes}(?:\({sign}\))?|{sign})\)?[↑↓]?")
        self._cell = lru_cache(REMEMBERED)(self._read_cell)

    def cells(self, text: str, start: int, end: int) -> list[Cell]:
        return [
            Cell(shape, *found.span(), result, reference)
            for found in _CELL.finditer(text, start, end)
            for shape, result, reference in [self._cell(found[0])]
        ]

    def _read_cell(self, words: str) -> tuple[Shape, Result | None, Result | None]:
        if len(words) > _LONGEST_VALUE or (words.isalpha() and len(words) > _LONGEST_OUTCOME):
            return Shape.WORDS, None, None
        whole = Result((0, len(words)), len(words))
        if found := _DATE.fullmatch(words):
            return Shape.DATE, replace(whole, day=_day(found)), None
        if direction := self._numbers.directions.get(words.strip("()")):
            return Shape.FLAG, replace(whole, flag=whole.words, direction=direction), None
        if found := self._outcome.fullmatch(words):
            return Shape.OUTCOME, Result(found.span(1), len(words)), None
        unit = Result((0, 0), int(words.startswith("(")))
        is_unit = self._numbers.add_unit(unit, words) and words[unit.end :] in ("", ")")
        is_unit &= not unit.unlisted_unit or _PER_AMOUNT.search(words) is not None  # not A/G
        if is_unit and (len(words) > 1 or not words.isalpha() or words in "S秒"):
            return Shape.UNIT, unit, None
        result = self._numbers.read(words, 0)
        result = result if result and words[result.end :] in ("", "*", "H", "L") else None
        if found := _REFERENCE.match(words):
            reference = Result((0, 0), found.end())
            self._numbers.add_unit(reference, words)
            if words[reference.end :] in ("", ")", "]"):
                reference.set_reference(found)
                return Shape.LIMIT if found["limits"] else Shape.RANGE, result, reference
        return Shape.NUMBER if result else Shape.WORDS, result, None


def _day(found: re.Match[str]) -> date | None:
    try:
        return date(*map(int, found.groups()))
    except (TypeError, ValueError):  # no year, or no such day
        return None
