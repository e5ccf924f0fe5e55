"""Years, months and days, and the arithmetic between them. What can't be worked out is None."""

from datetime import date, timedelta
from typing import NamedTuple

PRECISIONS = ("year", "month", "day")
"""From coarse to fine."""
YEARS = range(1900, 2100)

_DAYS = {"year": 365, "month": 30, "day": 1}
_IN_DAYS = {"minute": 1 / 1440, "hour": 1 / 24, "week": 7}


class Interval(NamedTuple):
    count: int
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
        return self.count * _DAYS[self.unit]


class Period(NamedTuple):
    first: date
    precision: str

    @staticmethod
    def of(year: int, month: int | None = None, day: int | None = None) -> "Period | None":
        precision = "year" if month is None else "month" if day is None else "day"
        try:
            first = date(year, 1 if month is None else month, 1 if day is None else day)
        except ValueError:
            return None
        return Period(first, precision) if year in YEARS else None

    def shifted(self, interval: Interval) -> "Period | None":
        """The period so far from this one. Three days after some time in May is none."""
        (count, unit), first = interval, self.first
        if is_finer(unit, self.precision) or abs(interval.days) > len(YEARS) * _DAYS["year"]:
            return None
        if unit == "year":
            return Period.of(first.year + count)
        if unit == "month":
            year, month = divmod(first.year * 12 + first.month - 1 + count, 12)
            return Period.of(year, month + 1)
        day = first + timedelta(count)
        return Period.of(day.year, day.month, day.day)

    def days_until(self, later: "Period") -> int:
        """From this period's end, roughly, to the other's start."""
        return (later.first - self.first).days - _DAYS[self.precision] + 1


def is_finer(precision: str, other: str) -> bool:
    return PRECISIONS.index(precision) > PRECISIONS.index(other)
