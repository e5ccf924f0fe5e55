"""The regimen that some drugs make up, and how many cycles were given."""

import re
from typing import NamedTuple

from medner.rules.pack import RulePack
from medner.rules.patterns import NUMERALS
from medner.rules.quantities import Place, value_of

_REACH = 40
_CUE = re.compile("方案|周期|程(?<!过程)|化疗")
_ENDS_COURSE = re.compile(r"[。;\n]|,(?!共|化疗\d\d?[个次周疗程]|\d\d?个?(?:周期|疗程))")
_DAY = re.compile(r"D\d[\d-]*")
_MOST_CYCLES = 99
_DIGIT = rf"[\d{NUMERALS}两]"
_NAME = r"(?P<name>[A-Z](?<![A-Z\d].)[A-Z\d]*+(?:[-→/+][A-Z\d]++){0,3})(?<![A-Z\d]{13})"
_CYCLES = re.compile(
    rf"""(?P<count>{_DIGIT} (?<!(?:[第、~.每日天周-]|{_DIGIT}).) {_DIGIT}{{0,2}}) [ ]? 个?
    (?: 周期 | 疗程 | 程 | 次(?=[^,。;]{{0,12}}化疗) | (?P<times>次) )""",
    re.VERBOSE,
)


class Course(NamedTuple):
    regimen: str | None
    cycles: int | None


class CourseReader:
    def __init__(self, rules: RulePack) -> None:
        named = rf'{_NAME}[ "”)]*(?:{{drugs.regimen_links}}{{0,2}}方案|(?=化疗))'
        self._named = rules.regex(named)
        self._listed = rules.regex(r'方案[为是:( "“]+(?P<name>{drugs.regimens})(?![A-Z])')
        self._routes = rules["routes"].name_of
        self._known = set(rules["drugs"]["regimens"])
        self._other_drugs = rules.regex(r"{drugs.regimen_ends}|,[后再遂分别于]*(?:19|20)\d\d")
        self._details = rules.regex("{drugs.regimen_details}")

    def around(self, text: str, start: int, end: int, bounds: Place) -> Course | None:
        """For the drugs or the treatment from `start` to `end`, within `bounds`."""
        first, last = max(start - _REACH, bounds[0]), min(end + _REACH, bounds[1])
        if not _CUE.search(text, first, last):
            return None
        first = self._opening(text, first, start)
        last = self._closing(text, end, last)
        names = [found for found in self._named.finditer(text, first, last) if self._fits(found)]
        names = names or [*self._listed.finditer(text, first, last)]
        earlier = [found for found in names if found.start() < end]
        name = earlier[-1] if earlier else next((n for n in names if n.start() - end < 6), None)
        # The count stands in the clause of the regimen's name or in that of the drugs.
        clause = max(first, text.rfind(",", first, min(name.start(), start) if name else start) + 1)
        if not name and self._details.search(text, clause - 1, start):
            clause = first
        cycles = self._cycles(text, clause, start) or self._cycles(text, start, last)
        regimen = name and name["name"]
        return Course(regimen, cycles) if regimen or cycles else None

    def _fits(self, found: re.Match[str]) -> bool:
        """The last drug of 甲+S1方案 is no regimen, nor is the route of 甲ivdrip方案."""
        name = found["name"]
        if name in self._known:
            return True
        is_drug = (
            found.string[found.start() - 1] in "+." or name in self._routes or _DAY.fullmatch(name)
        )
        return "方案" in found[0] and len(name) > 1 and not is_drug

    def _opening(self, text: str, first: int, start: int) -> int:
        """Back to a full stop, unless the details follow it, or to where other drugs begin."""
        stops = "\n" if self._details.search(text, max(first, start - 12), start) else "\n。;"
        first = max(first, *(text.rfind(stop, first, start) + 1 for stop in stops))
        for found in self._other_drugs.finditer(text, first, start):
            first = found.end()
        return first

    def _closing(self, text: str, end: int, last: int) -> int:
        """To the end of the clause, and on through one that only counts: ，共6周期."""
        found = _ENDS_COURSE.search(text, end, last)
        return found.start() if found else last

    def _cycles(self, text: str, start: int, end: int) -> int | None:
        for found in _CYCLES.finditer(text, start, end):
            at = found.start()
            is_ordinal = text[at - 1] == "," and text[at - 2].isdigit()  # 第1,2周期
            if is_ordinal or (
                found["times"] and not text.endswith(("化疗", "方案", "化疗共"), 0, at)
            ):
                continue
            count = value_of(found["count"])
            return int(count) if count and count <= _MOST_CYCLES else None
        return None
