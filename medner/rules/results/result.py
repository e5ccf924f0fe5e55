"""One result, and the reading of its parts: number, unit, flag and reference range."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from medner.rules.pack import RulePack
from medner.rules.patterns import any_of
from medner.rules.quantities import NUMBER, SPACED_NUMBER, TO, Place, Units, value_of

COMPARATORS = {
    **dict.fromkeys(("<", "小于", "低于", "不足", "不到", "&LT;"), "<"),
    **dict.fromkeys((">", "大于", "高于", "超过", "&GT;"), ">"),
    **dict.fromkeys(("<=", "≤", "≦", "⩽", "不超过", "不高于", "小于等于"), "<="),
    **dict.fromkeys((">=", "≥", "≧", "⩾", "不低于", "大于等于"), ">="),
}
SIGNS = r"[1-4]\+(?!级|\d=)|\+[1-4](?![\d.])|\+/?-|±|\+{1,4}(?:~\+{2,4})|\+{2,4}"
LONE_SIGN = "[-+—–−]"
REFERENCE = (
    rf"(?:(?P<low>-?{NUMBER})(?:%|[×X*]10\^?\d\d?(?:/L)?)?[ ]?{TO}[ ]?(?P<high>[-+]?{NUMBER})"
    rf"|(?P<limits>{any_of(COMPARATORS)})[ ]?(?P<limit>{NUMBER}))"
)

_OVER = r"[ ]?(?:MMHG)?[ ]?[/\\][ ]?"
_BY = r"[×X*](?![ ]?10[\d^~*E⁴-⁹∧ˆ])"
_DATE_OR_ITEM_NUMBER = r"(?:19|20)\d\d[-./]\d\d?[-./]|\d\d?-\d\d?-\d\d?[日号]|\d[.、](?![\d\s])"
# 7.8, <0.01, 3-5, 130/90, 2.5×3.0, 1:320
_QUANTITY = re.compile(
    rf"""(?!{_DATE_OR_ITEM_NUMBER} | -?0\d)
    (?:(?P<comparator>{any_of(COMPARATORS)})[ ]?)?
    (?P<number> 1[:∶](?:\d[ ]\d{{3}}|\d{{2,5}})(?![\d.:]) | \d\+\d=\d\d? | {SPACED_NUMBER}
      | {NUMBER} (?=10[\^~*∧ˆE]?(?:6|9|12)/?L)  # 22010^9/L, which has lost its ×
      | [-+]?{NUMBER} (?:(?:{_OVER}|%?{TO}[ ]?|{_BY}){NUMBER}){{0,3}} (?:/-)? ) (?!\.\d)""",
    re.VERBOSE,
)
_PLAIN = re.compile(
    r"(?:[ :为约达示]|最高|回报|控制在|波动[在于])*+"
    r"((?:[1-9]\d{0,5}|0)(?:\.\d{1,6}|/\d{2,3})?)[ ×X*]*((?<!\d)10\S+?|[^\d\s.]+?)[ ,。;、\n]*"
)
_EXPONENT = re.compile(r"E([-+]?\d\d?)(?!\d)|[ ]?[×X*][ ]?10[\^*~∧ˆE]?([-+]?[\d⁴-⁹]\d?)")
_SUPERSCRIPTS = str.maketrans("⁴⁵⁶⁷⁸⁹", "456789")
_UNLISTED_UNIT = re.compile(r"[ ]?((?:[A-ZΜ]{1,6}|个|次)(?:/(?:24|10+|1\.73)?[A-ZΜ]+2?){1,3})")
_RUNS_ON = re.compile(r"(?<=[A-Z])(?:/(?!\d)|[A-Z])|钟")
_PRESSURES = re.compile(rf"([12]\d\d|[4-9]\d)(?:{_OVER})?(1\d\d|[2-9]\d)")
_MOST_BARE_DIGITS = 6
"""A longer number without a unit is that of a record or a telephone."""
_BOUNDS = {"以下": "<", "以内": "<=", "以上": ">"}
_POSSIBLE = {"℃": (10, 47), "次/分": (0, 400)}


@dataclass(slots=True)
class Result:
    """Places count from the start of the text that was read."""

    words: Place
    """Of the value alone."""
    end: int
    """Of all that belongs to the result."""
    value: float | None = None
    comparator: str | None = None
    unit: str | None = None
    unlisted_unit: Place | None = None
    flag: Place | None = None
    direction: str | None = None
    """What the flag means: high or low."""
    low: float | None = None
    high: float | None = None
    side: str | None = None
    systolic: float | None = None
    diastolic: float | None = None
    is_number: bool = False
    is_grade: bool = False
    is_description: bool = False
    """Words such as 粗 or 正常, as against 阳性 or a grade."""
    is_aside: bool = False
    """An earlier or a usual value, beside the one that the entity takes."""
    may_be_aim: bool = False
    """It is a limit, or a level that is kept, and so a target if it is advised."""
    day: date | None = None
    """Where the result has a date of its own, as in a table's dated column."""

    @property
    def has_unit(self) -> bool:
        return bool(self.unit or self.unlisted_unit)

    def spelled_unit(self, quote: Callable[[Place, int], str], origin: int) -> str | None:
        """The standard spelling, or the source's own for a unit that isn't listed."""
        return self.unit or (quote(self.unlisted_unit, origin) if self.unlisted_unit else None)

    def set_reference(self, found: re.Match[str]) -> None:
        """From a match of REFERENCE."""
        if not found["limits"]:
            self.low, self.high = value_of(found["low"]), value_of(found["high"].lstrip("+"))
        elif COMPARATORS[found["limits"]].startswith("<"):
            self.high = value_of(found["limit"])
        else:
            self.low = value_of(found["limit"])

    def take_as_pressure(self, text: str) -> None:
        """Some exports lose the slash, and 15080 is then no single number."""
        written = text[slice(*self.words)]
        if len(written) > 3 and written.isdigit():
            self.value = None
        if pair := _PRESSURES.fullmatch(written):
            self.systolic, self.diastolic = map(float, pair.groups())
        if self.unit in ("mm", "m"):
            self.unit = "mmHg"


class Numbers:
    """Reads a result that is a number, from where it starts."""

    def __init__(self, rules: RulePack) -> None:
        values, results = rules["values"], rules["results"]
        self.units = rules.compiled(Units)
        self.directions = {word: name for name in ("high", "low") for word in results[name]}
        self._unit = re.compile(rf"[ ×X*]*({self.units.pattern.pattern})")
        self._next_name = re.compile(rf"{any_of(results['vital_signs'])}[ :]*\d")
        self._decimals = re.compile(  # 38度5, but not 38度5天
            rf"(?:(?<=度)\d|(?<=米)\d\d?)(?![\d次点号]|[-.:~]\d|[余多]?{any_of(values['periods'])})"
        )
        self._no_result = re.compile(
            rf"[\dA-Z^/+]|[-:~]\d|[ ]\d{{3}}[ ]?[A-Z]|[ ]?{any_of(values['counters'])}"
        )
        flags = any_of([*values["flags"], *results["bracketed_flags"]])
        self._remark = re.compile(
            rf"""[ )\]]*
            (?: [ (\[]* (?P<flag>{any_of(values["flags"])}) (?![至到达为]|[\d.]+%)
              | [ ]?[ (\[] (?P<short_flag>{flags}) (?=[)\],;。\n] | [ ](?!\d++[^-~.]) | $)
              | (?: [ ,(\[]* {any_of(results["references"])} [ :为]* [(\[]? | [ ]*[(\[] | [ ]+ )
                (?!{_DATE_OR_ITEM_NUMBER}) {REFERENCE} (?![\d.]|[-/]\d|[ ]?[年月日天周时点]) )""",
            re.VERBOSE,
        )

    def read_plain(self, tail: str) -> Result | None:
        """A short cut for the commonest tail, which is a number and a listed unit and no more."""
        found = _PLAIN.fullmatch(tail)
        if not found or not (unit := self.units.standard.get(found[2])):
            return None
        value = None if "/" in found[1] else float(found[1])
        least, most = _POSSIBLE.get(unit, (0, math.inf))
        if value is not None and not least <= value <= most:
            return None
        return Result(found.span(1), found.end(2), value, unit=unit, is_number=True)

    def read(self, text: str, at: int) -> Result | None:
        if not (found := _QUANTITY.match(text, at)):
            return None
        number = found["number"].lstrip("+").rpartition("=")[2]
        comparator = COMPARATORS.get(found["comparator"])
        result = Result(found.span(), found.end(), value_of(number), comparator, is_number=True)
        if not self.add_unit(result, text):
            self._add_exponent(result, text)
        if not result.has_unit and self._no_result.match(text, result.end):
            return None
        if not result.has_unit and len(number) > _MOST_BARE_DIGITS and number.isdigit():
            return None
        self._add_decimals(result, text)
        if bound := _BOUNDS.get(text[result.end : result.end + 2]):
            result.comparator, result.end = result.comparator or bound, result.end + 2
        self.add_remarks(result, text)
        least, most = _POSSIBLE.get(result.unit or "", (-math.inf, math.inf))
        if result.value is not None and not least <= result.value <= most:
            if text[found.end()] in "度°":
                result.unit = "°"
            else:
                result.value = None
        return result

    def add_unit(self, result: Result, text: str) -> bool:
        found = self._unit.match(text, result.end)
        if found and self._is_whole_unit(text, found):
            result.unit, result.end = self.units.standard[found[1]], found.end()
        elif found := _UNLISTED_UNIT.match(text, result.end):
            result.unlisted_unit, result.end = found.span(1), found.end()
        return found is not None

    def _is_whole_unit(self, text: str, found: re.Match[str]) -> bool:
        """The M of MOSM is none. But the next name may follow a long unit at once."""
        if not (more := _RUNS_ON.match(text, found.end())):
            return True
        is_long = "/" in found[1] or len(found[1]) > 3
        return more[0] != "/" and (is_long or bool(self._next_name.match(text, found.end())))

    def add_remarks(self, result: Result, text: str) -> None:
        """A flag, a reference range and a late unit, in any order."""
        while found := self._remark.match(text, result.end):
            if flag := found["flag"] or found["short_flag"]:
                if result.flag:
                    return
                result.flag = found.span("flag" if found["flag"] else "short_flag")
                result.direction = self.directions.get(flag)
            elif result.low is None and result.high is None:
                result.set_reference(found)
            else:
                return
            result.end = found.end()
            self._add_late_unit(result, text)
            if any(bracket in found[0] for bracket in "([") and text.startswith(
                (")", "]"), result.end
            ):
                result.end += 1
                if not result.has_unit:
                    self._add_late_unit(result, text)

    def _add_late_unit(self, result: Result, text: str) -> None:
        late = Result(result.words, result.end)
        if self.add_unit(late, text) and not result.has_unit:
            result.unit, result.unlisted_unit = late.unit, late.unlisted_unit
        result.end = late.end

    def _add_exponent(self, result: Result, text: str) -> None:
        if not (found := _EXPONENT.match(text, result.end)):
            return
        power, result.end = int((found[1] or found[2]).translate(_SUPERSCRIPTS)), found.end()
        if not self.add_unit(result, text) and found[2] and power in (9, 12):
            result.unit = f"10^{power}/L"  # A count of cells that has lost its /L.
            return
        if result.value is not None:
            result.value = float(f"{result.value:f}e{power}") if abs(power) < 15 else None
        result.words = result.words[0], found.end()

    def _add_decimals(self, result: Result, text: str) -> None:
        if result.unit not in ("℃", "m") or not (found := self._decimals.match(text, result.end)):
            return
        if (whole := text[slice(*result.words)]).isdigit():
            result.value = value_of(f"{whole}.{found[0]}")
            result.words, result.end = (result.words[0], found.end()), found.end()
