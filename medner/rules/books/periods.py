"""Dynasties and years, from the many ways in which books give them."""

import re
from functools import cache
from typing import NamedTuple

from medner.bundled import bundled_rows
from medner.folding import fold_terms
from medner.rules.patterns import any_of

_YEAR = re.compile(r"(前|(?<![\d年])-)? ?(?<![\dA-Z])(\d{1,4})(?![\d世])")
_LIFETIME = 60
"""An author may write so many years outside the dynasty that claims them."""
_LATEST_YEAR = 2100


class Dynasty(NamedTuple):
    name: str
    year_from: int
    year_to: int

    def contradicts(self, year_from: int, year_to: int) -> bool:
        return year_from > self.year_to + _LIFETIME or year_to < self.year_from - _LIFETIME


def read_dynasty(written: str | None) -> Dynasty | None:
    """The first that is named: 明末清初 is 明, and 初刊于宋·元丰年间 is 宋."""
    return next(iter(read_dynasties(written)), None)


def read_dynasties(written: str | None) -> list[Dynasty]:
    spellings = _spellings()
    found = re.findall(any_of(spellings), _folded(written).replace("公元", ""))
    return [spellings[spelling] for spelling in found]


def read_years(written: str | None) -> tuple[int, int] | None:
    """The first and the last year. Those before the common era are negative."""
    years = [
        -int(year) if before else int(year) for before, year in _YEAR.findall(_folded(written))
    ]
    if not years or max(years) > _LATEST_YEAR:
        return None
    return min(years), max(years)


def _folded(written: str | None) -> str:
    return fold_terms([written])[0].as_py() if written else ""


@cache
def _spellings() -> dict[str, Dynasty]:
    return {
        spelling: Dynasty(name, int(first), int(last))
        for name, first, last, spellings in bundled_rows("books/dynasties.tsv")
        for spelling in (name, *spellings.split("|"))
    }
