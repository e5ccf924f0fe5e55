"""Turns a note's expressions into periods, by its own date and the events that it dates."""

import re
from datetime import timedelta

from medner.rules.dates.periods import (
    LAST,
    PRESENTATION,
    TODAY,
    Interval,
    Period,
    Time,
    calendar_period,
    shifted,
)
from medner.rules.pack import RulePack

_LONGEST_STAY = 90
"""Days. An admission further back is an earlier one."""
_FURTHEST_PLAN = 92
"""Days. A month and day further ahead are last year's."""
_HALF_A_YEAR = 183
_REMEMBERED = 12


class Timeline:
    """What a reader knows of the dates at some point of one note."""

    def __init__(self, text: str, today: Period | None, rules: RulePack) -> None:
        self.today = self._of_record = today
        self.admission: Period | None = None
        """That of this stay, if the note has given it."""
        self._text = text
        self._rules = rules
        self._dated: list[tuple[Period | None, int, int]] = []
        self._last: Period | None = None
        self._last_nth_day: int | None = None
        self._last_written: Period | None = None
        """The last that was given by the calendar, which lends its year to the next."""

    def period_of(self, time: Time) -> Period | None:
        if time.anchor is None:
            return self._by_calendar(time)
        if time.anchor == LAST and time.nth_day and self._last_nth_day:  # 术后第1天……第3天
            return shifted(self._last, Interval(time.nth_day - self._last_nth_day, "day"))
        if not (period := shifted(self._anchor(time), time.shift)):
            return None
        first = period.first
        if time.weekday is not None:
            return Period(first + timedelta(time.weekday - first.weekday()), "day")
        if time.month or time.day:
            return calendar_period(first.year, time.month or first.month, time.day)
        return period

    def record(self, time: Time, period: Period | None, start: int, end: int) -> None:
        """Note that a stretch of the text tells of a period."""
        self._dated.append((period, start, end))
        self._last, self._last_nth_day = period, time.nth_day
        if period and (time.anchor is None or time.month):
            self._last_written = period
        if period and self.admission and not self.today and period.first > self.admission.first:
            self.admission = None  # The story has moved on, and 3天前 may count from any day.

    def begin_section(self) -> None:
        self._last = self._last_written = self._last_nth_day = None

    def begin_entry(self, period: Period) -> None:
        self.today, self.admission = period, None

    def begin_visit(self, period: Period) -> None:
        """A 复诊 after the record's own date is an appointment."""
        if not self._of_record or period.first <= self._of_record.first:
            self.today = period

    def is_of_this_stay(self, admission: Period) -> bool:
        return not self.today or 0 <= admission.days_until(self.today) <= _LONGEST_STAY

    def _anchor(self, time: Time) -> Period | None:
        if time.anchor == PRESENTATION:
            return self.admission or self.today
        if time.anchor == TODAY:
            return self.today
        if time.anchor == LAST:
            return self._last
        period = self._date_of(time.anchor)
        if time.anchor != "admission":
            return period
        # 入院第3天 goes on with the stay just told, but 入院前3天 may begin a later one.
        goes_on = time.shift is not None and time.shift.length >= 0
        if period and period.precision == "day" and (goes_on or self.is_of_this_stay(period)):
            return period
        return self.admission or self.today

    def _date_of(self, event: str | None) -> Period | None:
        """The period of the latest stretch that tells of an event."""
        if not self._dated:
            return None
        words = self._rules.compiled(_compile_events)
        for period, start, end in reversed(self._dated[-_REMEMBERED:]):
            if event == "admission" and words["discharge"].search(self._text, start, end):
                break
            if event in words and words[event].search(self._text, start, end):
                return period
        return None

    def _by_calendar(self, time: Time) -> Period | None:
        if time.year is not None:
            return calendar_period(time.year, time.month, time.day)
        known = self._last_written or self.today
        if not known:
            return None
        if time.month is None:
            return _day_near(known, time.day)
        period = calendar_period(known.first.year, time.month, time.day)
        if period and self._last_written and period.days_until(known) > _HALF_A_YEAR:
            period = calendar_period(known.first.year + 1, time.month, time.day)  # 12月30日, 1月2日
        if period and self.today and self.today.days_until(period) > _FURTHEST_PLAN:
            period = calendar_period(period.first.year - 1, time.month, time.day)
        return period


def _day_near(known: Period, day: int | None) -> Period | None:
    """于5日, after the 28th, is in the next month."""
    month = shifted(known, Interval(int(known.first.day - (day or 0) > 15), "month"))
    return month and calendar_period(month.first.year, month.first.month, day)


def _compile_events(rules: RulePack) -> dict[str, re.Pattern[str]]:
    events = rules["dated_events"].lists
    return {name: rules.regex(f"{{dated_events.{name}}}(?![前后中])") for name in events}
