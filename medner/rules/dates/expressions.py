"""Finds the words that name a time, and reads what they say by themselves."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from medner.arrays import Codes, Ints
from medner.codes import character_class
from medner.rules.dates.periods import Interval
from medner.rules.pack import RulePack
from medner.rules.patterns import read_number
from medner.spans import first_after, is_at, runs
from medner.text.lexicon import Lexicon

TODAY, LAST, PRESENTATION = "today", "last", "presentation"
"""Anchors, beside the events of [counted_from]. 3天前 counts from the presentation: the day when
the patient came, which is the note's own unless it tells of an earlier admission."""


class Time(NamedTuple):
    """去年3月 is the anchor `today`, a shift of a year back, and a month."""

    anchor: str | None = None
    shift: Interval | None = None
    """None beside an anchor where the text is vague: 数年前."""
    year: int | None = None
    month: int | None = None
    day: int | None = None
    weekday: int | None = None
    is_duration: bool = False
    """Bare 3天 is a time only after a finding."""
    is_distant: bool = False
    """Long ago, whatever the date: 多年前, 20岁时."""


class Expression(NamedTuple):
    start: int
    end: int
    time: Time


_NUMERALS = "0123456789〇○零一二三四五六七八九十两廿卅半数几多"
_IS_NUMERAL = character_class(_NUMERALS)
_AS_DIGITS = str.maketrans("〇○零O一二三四五六七八九", "0000123456789")
_WEEKDAYS = "一二三四五六日天"
_FIRST_YEAR_OF_REPUBLIC = 1912
_FIRST_OF_LAST_CENTURY = 50
_LONGEST_PREFIX = 6
_ENDS_PREFIX = "前后的第约近去每/Q孕隔期娠"
_OPENS_PHRASE = ",。;\n( "
_JOINS_DATE = character_class("-./—–")
# Between a number and its unit: the 余个 of 3余个月, or the -5 of 3-5天.
_OPENS_INFIX = character_class("-~至到、./余+个 ")
_LONGEST_INFIX = 4

_ONES = "一二三四五六七八九"
_HAN_YEAR = rf"(?:一九|二[〇○零O])[〇○零O{_ONES}]{{2}}"
_MONTH = rf"(?P<month>\d{{1,2}}|十[一二]?|[{_ONES}元]) ?月份?"
_DAY = rf"(?P<day>\d{{1,2}}|(?:[二三]?十|[廿卅])[{_ONES}]?|[{_ONES}])"
_MONTH_AND_DAY = rf"{_MONTH}(?: ?{_DAY}(?: ?[日号]|(?![\d.:余多+个]|{{time_units}}|[次例A-Z])))?"
_NO_UNIT = r"(?![\d%℃]|[./-]\d| ?(?:[MUGLCKN]?[MGLU]|MMOL|MMHG|IU)(?![A-Z])|[次个枚岁分级度])"
_CLOCK = r"(?: ?[T ]?\d{1,2}[:时点](?:\d{1,2}(?::\d\d|分)?)?)?"
_NUMERIC = r"(?P<month>\d{1,2}) ?[-./—–] ?(?P<day>\d{1,2})"
_COUNT = r"\d{1,3}(?:\.\d)?|[一二三四五六七八九十两廿卅]{1,3}|[半数几多]|数十|十[数几]"
_INTERVAL = (
    rf"(?P<count>{_COUNT})(?P<upto>[-~至到、]\d{{1,3}})?[余多+]?个?(?P<half>半)?[余多+]? ?"
    r"(?P<unit>{time_units})(?![A-Z]|[期岁龄制经初底末份]|[上中下]旬)(?P<and_half>半)?[余多+]?(?:左右|许)?"
)
# In the order in which they are tried.
_DATES = (
    rf"(?P<year>(?:19|20)\d\d) ?[-./—–年] ?{_NUMERIC}(?:[日号]|(?!\d)|(?=\d\d:)){_CLOCK}",
    rf"(?P<year>\d{{4}}|{_HAN_YEAR}) ?年(?: ?{_MONTH_AND_DAY})?{_CLOCK}",
    rf"(?P<year>(?:19|20)\d\d)[-./](?P<month>\d{{1,2}})(?:月份?|(?=-(?:19|20)\d\d)|{_NO_UNIT})",
    rf"(?<![A-Z号:#-])(?P<year>(?:19|20)\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d){_NO_UNIT}",
    rf"{_NUMERIC}[-./](?P<year>(?:19|20)\d\d)(?!\d)",
    rf"(?P<year>1[01]\d)(?P<mark>[/.-])(?P<month>[01]?\d)(?P=mark)(?P<day>[0-3]?\d){_NO_UNIT}",
    rf"(?P<year>\d{{2,3}})年(?=\S{{1,2}}月(?![前余来])){_MONTH_AND_DAY}",
    r"(?:(?<=民国)(?P<year>\d{2,3})年)",
    r"(?P<year>0\d)年(?![前余来])",
    rf"(?=\S{{1,2}} ?月 ?\S{{1,3}} ?[日号]){_MONTH_AND_DAY}{_CLOCK}",
    rf"{_MONTH}(?:(?<=份)|[初底末]|[上中下]旬)",
    r"(?P<month>\d{1,2})[./](?P<day>\d{1,2})[日号](?![前后来余])",
)
# These are dates only beside words such as 于 and 行.
_SHORT_DATES = (
    rf"(?P<year>[0-2]\d)(?P<mark>[-./])(?P<month>[01]?\d)(?P=mark)(?P<day>[0-3]?\d){_NO_UNIT}",
    rf"{_NUMERIC}{_NO_UNIT}(?! ?[余个]?{{time_units}}){_CLOCK}",
    rf"{_MONTH}(?![前后来余内半多+]|[以之][前后来])",
    rf"{_DAY}[日号](?![前后来余内]|[以之][前后来])",
    rf"(?P<year>(?:19|20)\d\d){_NO_UNIT}",
)


class Expressions:
    """The compiled patterns, and the readings of the strings met so far."""

    def __init__(self, rules: RulePack) -> None:
        self._rules = rules
        self._named = {
            word: Time(anchor, Interval.of(int(name.split()[0]), name.split()[1]))
            for anchor, table in ((TODAY, "times_from_today"), (LAST, "times_from_last"))
            for word, name in rules[table].name_of.items()
        }
        words = [*self._named, *rules["dates"]["ignored"]]
        self._first_unit = len(words)
        self._lexicon = Lexicon([*words, *rules["time_units"].words, "号", "岁时", "岁那"])
        leads = "".join(word[-1] for word in rules["dates"]["before_short"])
        self._leads_date = character_class(leads + _OPENS_PHRASE)
        self._dates = [*map(rules.regex, _DATES)]
        self._short_dates = [*map(rules.regex, _SHORT_DATES)]
        self._interval = rules.regex(
            _INTERVAL + r"(?:(?P<ago> ?[以之]?前(?![臂额胸列])|以?来| AGO)"
            r"|(?P<later>[以之]?后| LATER))?"
        )
        self._age = re.compile(rf"(?:{_COUNT})余?岁[时那]")
        self._name = rules.regex(
            "(?P<name>{times_from_today}|{times_from_last})"
            rf"(?:(?<=年){_MONTH_AND_DAY}|(?<=月)(?P<date>\d{{1,2}})[日号]"
            rf"|(?<=[周期拜])(?P<weekday>[{_WEEKDAYS}])(?![次般直]))?"
        )
        self._prefix = rules.regex(
            r"(?:(?P<event>{counted_from})(?:(?P<before>前)|(?P<after>以?后))?的?(?P<nth>第)?约?"
            r"|(?P<recent>近|过去)|(?P<only_nth>第)|(?P<every>[每/Q孕]|每隔|周期|妊娠))\Z"
        )
        self._ends_prefix = {*(word[-1] for word in rules["counted_from"].words), *_ENDS_PREFIX}
        self._opens_short = rules.regex(
            r"(?<![大小等少多低高约位升降增减加量]){dates.before_short}\Z"
        )
        self._closes_short = rules.regex(" ?{dates.after_short}")
        self._read_interval = lru_cache(4096)(self._interval_of)

    def starts(self, codes: Codes) -> Ints:
        """Where an expression may start. Most numbers in a note are none, and Python is slow."""
        words, word = self._lexicon.longest(codes)
        names, units = words.start[word < len(self._named)], words.start[word >= self._first_unit]
        numbers = runs(_IS_NUMERAL.take(codes))
        start, end = numbers.start, numbers.end
        to_unit = first_after(units, end, len(codes) + _LONGEST_INFIX) - end
        has_unit = (to_unit == 0) | ((to_unit <= _LONGEST_INFIX) & _OPENS_INFIX[codes[end]])
        is_long = (end - start == len("2019")) | (end - start == len("20190312"))
        is_year = is_long & (codes[start] <= ord("2"))
        # 3-12 is a date only at the start of a phrase or after 于, and 19.3.12 anywhere.
        is_joined = _JOINS_DATE[codes[end]] & is_at(end + 1, start)
        is_next_joined = np.append(is_joined[1:], False)
        is_short_date = is_joined & (is_next_joined | self._leads_date[codes[start - 1]])
        return np.sort(np.append(start[has_unit | is_year | is_short_date], names))

    def read(self, text: str, starts: list[int], first: int) -> Iterator[Expression]:
        """The expressions of the document that begins at `first`."""
        reached = first
        for at in starts:
            if at < reached:
                continue
            if text[at] not in _NUMERALS:
                found = self._named_time(text, at, reached)
            elif text[at - 1] in "./-" and text[at - 2].isdigit() and at - 1 > reached:
                continue  # the rest of a number
            else:
                found = self._numeric(text, at, reached)
            if found:
                reached = found.end
                yield found

    def _numeric(self, text: str, at: int, floor: int) -> Expression | None:
        interval = self._interval.match(text, at)
        if interval and (interval["ago"] or interval["unit"] not in "年月日"):
            return self._counted(interval, floor)
        if found := self._date(text, at, floor):
            return found
        if interval:
            return self._counted(interval, floor)
        age = self._age.match(text, at)
        return age and Expression(at, age.end(), Time(PRESENTATION, is_distant=True))

    def _date(self, text: str, at: int, floor: int) -> Expression | None:
        for pattern in self._dates:
            if match := pattern.match(text, at):
                return Expression(at, match.end(), _calendar(match, text[at - 2 : at] == "民国"))
        is_led = self._opens_short.search(text, max(at - 1, floor), at)
        if not is_led and text[at - 1] not in _OPENS_PHRASE:
            return None
        for pattern in self._short_dates:
            match = pattern.match(text, at)
            if match and (is_led or self._closes_short.match(text, match.end()) or _padded(match)):
                time = _calendar(match)
                if (time.month or 1) <= 12 and (time.day or 1) <= 31:
                    return Expression(at, match.end(), time)
        return None

    def _counted(self, match: re.Match[str], floor: int) -> Expression | None:
        """An interval, with the words that say what it is counted from."""
        text, at = match.string, match.start()
        prefix = self._prefix_before(text, at, floor)
        if prefix and prefix["only_nth"] and text[prefix.start() - 1] not in ",。;于\n":
            return None  # 顺铂第8天 is a day of the cycle.
        time = self._read_interval(match[0], prefix[0] if prefix else "")
        is_own = prefix and time and not time.is_duration and time.anchor != PRESENTATION
        return time and Expression(prefix.start() if prefix and is_own else at, match.end(), time)

    def _prefix_before(self, text: str, at: int, floor: int) -> re.Match[str] | None:
        if text[at - 1] not in self._ends_prefix:
            return None
        return self._prefix.search(text, max(at - _LONGEST_PREFIX, floor), at)

    def _interval_of(self, words: str, before: str) -> Time | None:
        match = self._interval.match(words)
        prefix = self._prefix.match(before)
        said = prefix.groupdict() if prefix else {}
        if not match or said.get("every"):
            return None
        unit = self._rules["time_units"].name_of[match["unit"]]
        count = None if match["upto"] else read_number(match["count"])
        if count and (match["half"] or match["and_half"]):
            count += 0.5
        event = self._rules["counted_from"].name_of.get(said.get("event") or "")
        is_nth = bool(said.get("nth") or said.get("only_nth"))
        if match["ago"] or said.get("recent"):
            anchor, sign = PRESENTATION, -1
        elif event and (said["before"] or said["after"] or is_nth or match["later"]):
            anchor, sign = event, -1 if said["before"] else 1
        elif match["later"] or is_nth:
            anchor, sign = LAST, 1
        else:
            shift = Interval.of(-count, unit) if count else None
            return Time(PRESENTATION, shift, is_duration=True)
        # 入院第1天 is the day of admission, but 术后第1天 is the day after the operation.
        if count and is_nth and not said["after"] and not said["before"]:
            count -= 1
        shift = None if count is None else Interval.of(sign * count, unit)
        is_distant = not shift and anchor == PRESENTATION and unit in ("year", "month")
        return Time(anchor, shift, is_distant=is_distant)

    def _named_time(self, text: str, at: int, floor: int) -> Expression | None:
        match = self._name.match(text, at)
        if not match or text[at - 1] in _NUMERALS + "每":  # 3次日 is a frequency.
            return None
        time = self._named[match["name"]]._replace(
            month=_number(match["month"]),
            day=_number(match["day"] or match["date"]),
            weekday=match["weekday"] and min(_WEEKDAYS.index(match["weekday"]), 6),
        )
        prefix = self._prefix_before(text, at, floor)
        if prefix and prefix["event"] and time.anchor == LAST:  # 入院当天, 术后次日
            time = time._replace(anchor=self._rules["counted_from"].name_of[prefix["event"]])
            at = prefix.start()
        return Expression(at, match.end(), time)


def _calendar(match: re.Match[str], is_of_republic: bool = False) -> Time:
    parts = match.groupdict()
    year = int(parts["year"].translate(_AS_DIGITS)) if parts.get("year") else None
    month, day = _number(parts.get("month")), _number(parts.get("day"))
    if year is not None and (is_of_republic or len(parts["year"]) == len("108")):
        year += _FIRST_YEAR_OF_REPUBLIC - 1
    elif year is not None and len(parts["year"]) == len("19"):
        year += 1900 if year >= _FIRST_OF_LAST_CENTURY else 2000
    if month and day and month > 12 >= day and match.lastgroup == "year":  # 25/03/2019
        month, day = day, month
    return Time(year=year, month=month, day=day)


def _number(words: str | None) -> int | None:
    if words is None:
        return None
    return int(words if words.isdecimal() else read_number(words.replace("元", "一")) or 0)


def _padded(match: re.Match[str]) -> bool:
    """No measurement is written as 05-03."""
    return re.match(r"0\d[-/]\d\d|1\d[-/]0\d|\d\d[-/]\d\d[-/]\d\d", match[0]) is not None
