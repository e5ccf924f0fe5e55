"""Reads the words that name a time, for what they say by themselves."""

import re
from functools import lru_cache
from typing import NamedTuple

from medner.rules.dates.periods import LAST, PRESENTATION, TODAY, Interval, Time
from medner.rules.dates.scanning import NUMERALS, OPENS_PHRASE
from medner.rules.dates.spellings import (
    BEFORE_ENGLISH_YEAR,
    DATE,
    LONE_YEAR,
    MONTH_AND_DAY,
    SHORT_DATE,
    read_date,
    read_english_date,
)
from medner.rules.lazy import LazyPatterns, pattern
from medner.rules.pack import RulePack
from medner.rules.patterns import read_number

_WEEKDAYS = "一二三四五六日天"
_LONGEST_PREFIX = 6
_LONGEST_ENGLISH_DAY = len("September 22nd, ")
_ENDS_PREFIX = "前后的第约近去每/Q孕隔期娠"
_COUNT = r"\d{1,3}(?:\.\d)?|[一二三四五六七八九十两廿卅]{1,3}|[半数几多]|数十|十[数几]"


class Expression(NamedTuple):
    start: int
    end: int
    time: Time


class Expressions(LazyPatterns):
    _date = pattern(DATE)
    _short_date = pattern(SHORT_DATE)
    _lone_year = pattern(LONE_YEAR)
    _before_english_year = pattern(BEFORE_ENGLISH_YEAR)
    _opens_short = pattern(r"(?<![大小等少多低高约位升降增减加量]){dates.before_short}\Z")
    _closes_short = pattern(" ?{dates.after_short}")
    # No measurement is written as 05-03, nor as 3/12 before a word of its own.
    _unmistakable = pattern(
        r"0\d[-/]\d\d|1\d[-/]0\d|\d\d[-/]\d\d[-/]\d\d",
        r"|(?<![( ])\d\d?/\d\d?(?::| (?!{dates.after_fraction})[^\W\d])",
    )
    _interval = pattern(
        rf"(?P<count>{_COUNT})(?P<upto>[-~至到、]\d{{1,3}})?[余多来+]?个?(?P<half>半)?[余多+]? ?",
        r"(?P<unit>{time_units})(?![A-Z]|[期岁龄制经初底末份]|[上中下]旬)",
        r"(?P<and_half>半)?[余多+]?(?:左右|许)?",
        r"(?:(?P<ago> ?[以之]?前(?![臂列])|以?来(?![院诊我急门])| AGO)",
        r"|(?P<later>[以之]?后| LATER))?",
    )
    _prefix = pattern(
        r"(?:(?P<event>{counted_from})(?:(?P<before>前)|(?P<after>以?后))?的?(?P<nth>第)?约?",
        r"|(?P<recent>近|过去)|(?P<only_nth>第)|(?P<every>[每/Q孕]|每隔|周期|妊娠))\Z",
    )
    _age = pattern(rf"(?:{_COUNT})余?岁[时那]")
    _name = pattern(
        "(?P<name>{times_from_today}|{times_from_last})",
        rf"(?:(?P<date>(?<=年){MONTH_AND_DAY}|(?<=月)\d\d?[日号])",
        rf"|(?<=[周期拜])(?P<weekday>[{_WEEKDAYS}])(?![次般直]))?",
    )

    def __init__(self, rules: RulePack) -> None:
        super().__init__(rules)
        self._named = {
            word: Time(anchor, Interval.of(int(name.split()[0]), name.split()[1]))
            for anchor, table in ((TODAY, "times_from_today"), (LAST, "times_from_last"))
            for word, name in rules[table].name_of.items()
        }
        self._ends_prefix = {*(word[-1] for word in rules["counted_from"].words), *_ENDS_PREFIX}
        self._ends_opening = {word[-1] for word in rules["dates"]["before_short"]}
        self._read_interval = lru_cache(4096)(self._interval_of)

    def read(self, text: str, starts: list[int], first: int) -> list[Expression]:
        """The expressions at some of `starts`, in the document that begins at `first`."""
        expressions, reached = [], first
        for at in starts:
            if at < reached:
                continue
            if text[at] not in NUMERALS:
                found = self._named_time(text, at, reached)
            elif text[at - 1] in "./-" and text[at - 2].isdigit() and at - 1 > reached:
                continue  # the rest of a number
            else:
                found = self._numeric(text, at, reached)
            if found:
                reached = found.end
                expressions.append(found)
        return expressions

    def _numeric(self, text: str, at: int, floor: int) -> Expression | None:
        if text[at - 1] in " ,/-" and (english := self._english_date(text, at, floor)):
            return english
        interval = self._interval.match(text, at)
        if interval and (interval["ago"] or interval["unit"] not in "年月日"):
            return self._counted(interval, floor)
        if date := self._date.match(text, at) or self._led_short_date(text, at, floor):
            return Expression(at, date.end(), read_date(date["date"], text[at - 2 : at] == "民国"))
        if interval:
            return self._counted(interval, floor)
        age = self._age.match(text, at)
        return Expression(at, age.end(), Time(PRESENTATION, is_distant=True)) if age else None

    def _english_date(self, text: str, at: int, floor: int) -> Expression | None:
        """Mar 3, 2021 is found by its year, since OCT and MAY alone are other words."""
        if not (year := self._lone_year.match(text, at)):
            return None
        found = self._before_english_year.search(text, max(at - _LONGEST_ENGLISH_DAY, floor), at)
        return found and Expression(found.start(), year.end(), read_english_date(found, year[0]))

    def _led_short_date(self, text: str, at: int, floor: int) -> re.Match[str] | None:
        is_led = text[at - 1] in self._ends_opening and self._opens_short.search(
            text, max(at - _LONGEST_PREFIX, floor), at
        )
        match = self._short_date.match(text, at) if is_led or text[at - 1] in OPENS_PHRASE else None
        if match and (
            is_led
            or self._closes_short.match(text, match.end())
            or self._unmistakable.match(text, at)
        ):
            time = read_date(match["date"])
            return match if (time.month or 1) <= 12 and (time.day or 1) <= 31 else None
        return None

    def _counted(self, match: re.Match[str], floor: int) -> Expression | None:
        """An interval, with the words that say what it is counted from."""
        text, (at, end) = match.string, match.span()
        prefix = self._prefix_before(text, at, floor)
        if not (time := self._read_interval(match[0], prefix[0] if prefix else "")):
            return None
        if prefix and prefix["only_nth"] and text[prefix.start() - 1] not in ",。;于\n":
            return None  # 顺铂第8天 is a day of the cycle.
        return Expression(
            prefix.start() if prefix and time.anchor != PRESENTATION else at, end, time
        )

    def _prefix_before(self, text: str, at: int, floor: int) -> re.Match[str] | None:
        if text[at - 1] not in self._ends_prefix:
            return None
        return self._prefix.search(text, max(at - _LONGEST_PREFIX, floor), at)

    def _interval_of(self, words: str, before: str) -> Time | None:
        match, prefix = self._interval.match(words), self._prefix.match(before)
        said = prefix.groupdict() if prefix else {}
        if not match or said.get("every"):
            return None
        unit = self.rules["time_units"].name_of[match["unit"]]
        count = None if match["upto"] else read_number(match["count"])
        if count and (match["half"] or match["and_half"]):
            count += 0.5
        event = self.rules["counted_from"].name_of.get(said.get("event") or "")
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
        nth_day = int(count) if count and is_nth and unit == "day" else None
        # 入院第1天 is the day of admission, but 术后第1天 is the day after the operation.
        if count and is_nth and not said["after"] and not said["before"]:
            count -= 1
        shift = None if count is None else Interval.of(sign * count, unit)
        is_distant = not shift and anchor == PRESENTATION and unit in ("year", "month")
        return Time(anchor, shift, nth_day=nth_day, is_distant=is_distant)

    def _named_time(self, text: str, at: int, floor: int) -> Expression | None:
        match = self._name.match(text, at)
        if not match or text[at - 1] in NUMERALS + "每":  # 3次日 is a frequency.
            return None
        time = self._named[match["name"]]
        if match["date"]:
            time = read_date(match["date"])._replace(anchor=time.anchor, shift=time.shift)
        elif match["weekday"]:
            time = time._replace(weekday=min(_WEEKDAYS.index(match["weekday"]), 6))
        prefix = self._prefix_before(text, at, floor) if time.anchor == LAST else None
        if prefix and prefix["event"]:  # 入院当天, 术后次日
            time = time._replace(anchor=self.rules["counted_from"].name_of[prefix["event"]])
            at = prefix.start()
        return Expression(at, match.end(), time)
