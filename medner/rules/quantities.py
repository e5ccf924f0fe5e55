"""Numbers and units as notes write them. The patterns are for folded text."""

import math
import re
from collections.abc import Iterable

from medner.folding import fold_terms
from medner.rules.pack import RulePack
from medner.rules.patterns import NUMERALS, any_of, read_number

Place = tuple[int, int]
"""A start and an end in the text that was read."""

_IDENTIFIER = r"(?:86[ -]?)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}|0\d\d\d?-\d{7}|\d{12}"
"""A telephone's or an identity card's number is never a quantity."""
NUMBER = rf"(?!{_IDENTIFIER})(?:\d{{1,3}}(?:,\d{{3}})+(?![\d/])|\d+)(?:\.\d+)?"
SPACED_NUMBER = r"[1-9]\d?[ ]\d{3}(?:\.\d+)?(?=[ ][A-ZΜ])"
"""As journals set thousands before a unit: 12 560 ng/L."""
TO = "(?:--?|~|—|–|至|到)"
COUNT = f"(?:{NUMBER}(?:(?:{TO}|/){NUMBER})?|[{NUMERALS}两半数几]{{1,4}})"

_NEED_SLASH = ("/MIN", "/UL")
_SHORT_LIST = 24


def moved(place: Place, by: int) -> Place:
    return place[0] + by, place[1] + by


def one_of(words: Iterable[str]) -> str:
    """Like `any_of`, but a long list fails at its first character and not word by word."""
    listed = [*words]
    firsts = re.escape("".join(sorted({word[0] for word in listed})))
    return f"(?:(?=[{firsts}]){any_of(listed)})" if len(listed) > _SHORT_LIST else any_of(listed)


def value_of(number: str) -> float | None:
    """The value of -3.2, 1,200 or 十二. A range has none, nor has a row of digits past belief."""
    digits = number.replace(",", "").replace(" ", "").removeprefix("-")
    value = read_number(digits) if digits else None
    if value is None or not math.isfinite(value) or value >= 1e15:
        return None
    return -value if value and number.startswith("-") else value


class Units:
    """The [units] table, for finding a unit and giving its standard spelling."""

    def __init__(self, rules: RulePack) -> None:
        table = rules["units"]
        listed = dict(zip(fold_terms([*table.lists]).to_pylist(), table.lists, strict=True))
        listed |= table.name_of
        # Some exports lose every slash.
        bare = {
            word.replace("/", ""): unit for word, unit in listed.items() if word not in _NEED_SLASH
        }
        self.standard = bare | listed
        self.pattern = re.compile(any_of(self.standard))

    def past(self, text: str, start: int, end: int) -> int:
        """Where a name starts that has run into the unit before it: 3.1mmol/LNa."""
        found = text[start - 1].isdigit() and self.pattern.match(text, start, end - 1)
        return found.end() if found else start
