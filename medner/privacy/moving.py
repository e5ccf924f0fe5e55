"""Writes dates again, moved, in the form that they had."""

import re
from collections.abc import Iterator
from datetime import date, timedelta

from medner.privacy.dates import MONTHS_FROM_NOTE, YEARS_FROM_LAST, YEARS_FROM_NOTE, WrittenDate
from medner.privacy.identifiers import OLDEST_AGE
from medner.rules.patterns import read_number

_AS_DIGITS = str.maketrans("〇○零O一二三四五六七八九", "0000123456789")
_MONTH_NAMES = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_YEAR_BEFORE_REPUBLIC = 1911
_A_LEAP_YEAR = 2000
_MID_MONTH, _MID_YEAR = 15, 7


def moved(day: date, offset: timedelta, precision: str | None) -> date:
    """A month or a year moves as its middle does, and is given by its first day."""
    if precision == "year":
        return (day.replace(month=_MID_YEAR, day=1) + offset).replace(month=1, day=1)
    if precision == "month":
        return (day.replace(day=_MID_MONTH) + offset).replace(day=1)
    return day + offset


def shows_great_age(day: date, today: date) -> bool:
    return (today.year - day.year, today.month, today.day) >= (OLDEST_AGE + 1, day.month, day.day)


def rewritten(
    dates: list[WrittenDate], offset: timedelta, today: date | None
) -> Iterator[str | None]:
    """The new words for each date of a note, or None for one that must not or can't be moved."""
    last = None
    for written in dates:
        fields = written.fields
        try:
            day = _read(fields, last, today)
        except ValueError:
            yield None
            continue
        is_certain = "year" in fields or ("named" in fields and bool(last or today))
        if "year" in fields and shows_great_age(day, today or date.today()):
            yield None
            continue
        has_day = "day" in fields or "either" in fields
        precision = "day" if has_day else "month" if "month" in fields else "year"
        yield _written(written, moved(day, offset, precision), has_year=is_certain)
        # A birthday says nothing of the year of the dates after it.
        start, end, _ = written.place
        if "生" not in written.match.string[max(start - 6, 0) : end + 3]:
            last = day


def _read(fields: dict[str, str], last: date | None, today: date | None) -> date:
    """Raises ValueError if the day doesn't exist, or the text leaves it open."""
    if "festival" in fields:
        raise ValueError
    if "either" in fields:
        month, day = sorted([int(fields["either"]), int(fields["other"])])
        if month != day and day <= 12:
            raise ValueError
        return date(_year(fields["year"], today), month, day)
    named, day = fields.get("named"), _number(fields.get("day", "1"))
    if "year" in fields:
        return date(_year(fields["year"], today), _number(fields.get("month", "1")), day)
    if "month" not in fields:
        near = today if named in MONTHS_FROM_NOTE else last or today
        if near is None:
            raise ValueError
        year, month = divmod(
            12 * near.year + near.month - 1 + MONTHS_FROM_NOTE.get(named or "", 0), 12
        )
        return date(year, month + 1, day)
    month, near = _number(fields["month"]), last or today
    if near is None:
        return date(_A_LEAP_YEAR, month, day)
    if named in YEARS_FROM_NOTE:
        return date((today or near).year + YEARS_FROM_NOTE[named], month, day)
    if named:
        return date(near.year + YEARS_FROM_LAST[named], month, day)
    # The nearest such day: 1月2日 follows 12月30日, and a note of January looks back on December.
    return date(near.year + round((near.month - month) / 12 - (0 if last else 0.2)), month, day)


def _year(written: str, today: date | None) -> int:
    digits = written.translate(_AS_DIGITS)
    if len(digits) == 3:
        return int(digits) + _YEAR_BEFORE_REPUBLIC
    if len(digits) == 2:
        latest = (today or date.today()).year + 1
        return latest - (latest - int(digits)) % 100
    return int(digits)


def _number(written: str) -> int:
    if written[:3] in _MONTH_NAMES:
        return _MONTH_NAMES.index(written[:3]) + 1
    by_name = {"元": 1, "正": 1, "冬": 11, "腊": 12}
    return by_name.get(written) or int(read_number(written.removeprefix("初")) or 0)


def _written(written: WrittenDate, day: date, *, has_year: bool) -> str:
    """The date's own words with other numbers. 去年3月 gets its year, as it may have left it."""
    (start, end, _), fields, match = written
    is_padded = any(
        fields.get(name, "").startswith("0") for name in ("month", "day", "either", "other")
    ) or bool(re.fullmatch(r"[\d-]{10}|\d{6,8}", match.string[start:end]))
    width = 2 if is_padded else 1
    new = {"month": f"{day.month:0{width}}", "day": f"{day.day:0{width}}"}
    if "either" in fields:
        is_day_first = int(fields["either"]) > 12
        new["either"], new["other"] = (new["day"], new["month"])[:: 1 if is_day_first else -1]
    if "year" in fields:
        new["year"] = _year_like(fields["year"], day.year)
    if "named" in fields:
        month = "" if "month" in fields else f"{day.month}月"
        new["named"] = (f"{day.year}年" if has_year else "") + month
    if fields.get("month", "")[:3] in _MONTH_NAMES:
        new["month"] = _MONTH_NAMES[day.month - 1].title()
    if fields.keys() == {"day"}:
        new["day"] = f"{day.month}月{day.day}"
    pieces = []
    for name in sorted(fields, key=match.start):
        pieces += [match.string[start : match.start(name)], new[name]]
        start = match.end(name)
    return "".join(pieces)


def _year_like(written: str, year: int) -> str:
    if len(written) == 3:
        return str(year - _YEAR_BEFORE_REPUBLIC)
    return f"{year % 100:02}" if len(written) == 2 else str(year)
