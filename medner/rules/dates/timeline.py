"""Turns a note's expressions into periods, by its own date and the events that it dates."""

import re
from datetime import timedelta
from typing import NamedTuple

from medner.rules.dates.expressions import LAST, PRESENTATION, TODAY, Time
from medner.rules.dates.periods import Interval, Period
from medner.rules.pack import RulePack

_LONGEST_STAY = 90
"""Days. An admission further back is an earlier one."""
_FURTHEST_PLAN = 92
"""Days. A month and day further ahead are last year's."""
_HALF_A_YEAR = 183
_REMEMBERED = 12


class _Dated(NamedTuple):
    period: Period | None
    start: int
    end: int


class Timeline:
    """What a reader knows of the dates at some point of one note."""

    def __init__(self, text: str, today: Period | None, rules: RulePack) -> None:
        self.today = today
        self.admission: Period | None = None
        """That of this stay, if the note has given it."""
        self._text = text
        self._events = rules.compiled(_compile_events)
        self._dated: list[_Dated] = []
        self._last: Period | None = None
        self._last_written: Period | None = None
        """The last that was given by the calendar, which lends its year to the next."""

    def period_of(self, time: Time) -> Period | None:
        if time.anchor is None:
            return self._by_calendar(time)
        anchor = self._anchor(time.anchor)
        period = anchor and time.shift and anchor.shifted(time.shift)
        if not period:
            return None
        first = period.first
        if time.weekday is not None:
            return Period(first + timedelta(time.weekday - first.weekday()), "day")
        if time.month or time.day:
            return Period.of(first.year, time.month or first.month, time.day)
        return period

    def record(self, time: Time, period: Period | None, start: int, end: int) -> None:
        """Note that a stretch of the text tells of a period."""
        self._dated.append(_Dated(period, start, end))
        self._last = period
        if period and (time.anchor is None or time.month):
            self._last_written = period

    def begin_section(self) -> None:
        self._last = self._last_written = None

    def is_of_this_stay(self, admission: Period) -> bool:
        return not self.today or 0 <= admission.days_until(self.today) <= _LONGEST_STAY

    def _anchor(self, name: str) -> Period | None:
        if name == TODAY:
            return self.today
        if name == LAST:
            return self._last
        if name == PRESENTATION:
            return self.admission or self.today
        period = self._date_of(name)
        if name != "admission":
            return period
        if period and period.precision == "day" and self.is_of_this_stay(period):
            return period
        return self.admission or self.today

    def _date_of(self, event: str) -> Period | None:
        """The period of the latest stretch that tells of an event."""
        for period, start, end in reversed(self._dated[-_REMEMBERED:]):
            if event == "admission" and self._events["discharge"].search(self._text, start, end):
                break
            if self._events[event].search(self._text, start, end):
                return period
        return None

    def _by_calendar(self, time: Time) -> Period | None:
        if time.year is not None:
            return Period.of(time.year, time.month, time.day)
        known = self._last_written or self.today
        if not known:
            return None
        if time.month is None:
            return _day_near(known, time.day)
        period = Period.of(known.first.year, time.month, time.day)
        if period and self._last_written and period.days_until(known) > _HALF_A_YEAR:
            period = Period.of(known.first.year + 1, time.month, time.day)  # 12月30日, then 1月2日
        if period and self.today and self.today.days_until(period) > _FURTHEST_PLAN:
            period = Period.of(period.first.year - 1, time.month, time.day)
        return period


def _day_near(known: Period, day: int | None) -> Period | None:
    """于5日, after the 28th, is in the next month."""
    month = known.shifted(Interval(int(known.first.day - (day or 0) > 15), "month"))
    return month and Period.of(month.first.year, month.first.month, day)


def _compile_events(rules: RulePack) -> dict[str, re.Pattern[str]]:
    events = rules["dated_events"].lists
    return {name: rules.regex(f"{{dated_events.{name}}}(?![前后中])") for name in events}
