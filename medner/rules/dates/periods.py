"""Times as a text gives them, the periods that they mean, and the arithmetic between those.

What can't be worked out is None.
"""

from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

TODAY, LAST, PRESENTATION = "today", "last", "presentation"
"""Anchors, beside the events of [counted_from]. 3天前 counts from the presentation: the day when
the patient came, which is the note's own unless it tells of an earlier admission."""

PRECISIONS = ("year", "month", "day")

_YEARS = range(1900, 2100)
_DAYS = {"year": 365, "month": 30, "day": 1}
_IN_DAYS = {"minute": 1 / 1440, "hour": 1 / 24, "week": 7}


class Interval(NamedTuple):
    length: int
    """Negative for a time before its anchor."""
    unit: str
    """One of PRECISIONS."""

    @staticmethod
    def of(count: float, unit: str) -> "Interval":
        """In whole units: 半年 is six months, 2周 fourteen days, and 3小时 no day at all."""
        if unit in _IN_DAYS:
            return Interval(int(count * _IN_DAYS[unit]), "day")
        if count % 1 and unit == "year":
            return Interval(int(count * 12), "month")
        if count % 1 and unit == "month":
            return Interval(int(count * _DAYS["month"]), "day")
        return Interval(int(count), unit)

    @property
    def days(self) -> int:
        """Roughly."""
        return self.length * _DAYS[self.unit]


class Time(NamedTuple):
    """去年3月 is the anchor `today`, a shift of a year back, and a month."""

    anchor: str | None = None
    shift: Interval | None = None
    """None beside an anchor where the text is vague: 数年前."""
    year: int | None = None
    month: int | None = None
    day: int | None = None
    weekday: int | None = None
    nth_day: int | None = None
    """The 3 of 术后第3天."""
    is_duration: bool = False
    """Bare 3天 is a time only beside a finding."""
    is_distant: bool = False
    """Long ago, whatever the date: 多年前, 20岁时."""


class Period(NamedTuple):
    first: date
    precision: str

    def days_until(self, later: "Period") -> int:
        """From this period's end, roughly, to the other's start."""
        return (later.first - self.first).days - _DAYS[self.precision] + 1


@lru_cache(16_384)
def calendar_period(year: int, month: int | None = None, day: int | None = None) -> Period | None:
    precision = "year" if month is None else "month" if day is None else "day"
    try:
        first = date(year, 1 if month is None else month, 1 if day is None else day)
    except ValueError:
        return None
    return Period(first, precision) if year in _YEARS else None


def shifted(period: Period | None, interval: Interval | None) -> Period | None:
    """The period so far from another. Three days after some time in May is none."""
    if not period or not interval:
        return None
    (first, precision), (length, unit) = period, interval
    if unit == "year":
        return calendar_period(first.year + length)
    if is_finer(unit, precision):
        return None
    if unit == "month":
        year, month = divmod(first.year * 12 + first.month - 1 + length, 12)
        return calendar_period(year, month + 1)
    day = first + timedelta(length)  # No count has over three digits, so this can't overflow.
    return calendar_period(day.year, day.month, day.day)


def is_finer(precision: str, other: str) -> bool:
    return _DAYS[precision] < _DAYS[other]
