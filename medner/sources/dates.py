"""Dates as databases, spreadsheets and people write them."""

import re
import unicodedata
from datetime import datetime, timedelta

from dateutil import parser

_YEAR_FIRST = re.compile(
    r"(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?) ?[日号]?"
    r"(?:[ T]?(\d\d?)[:时点](?:(\d\d?)[:分]?(?:(\d\d?)秒?(\.\d+)?)?)?(?:Z| ?[+-][\d:]+)?)?"
)
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(\d\d)?(\d\d)?(\d\d)?(\.\d+)?(?:[+-]\d{4})?")
_SPREADSHEET_DAYS = re.compile(r"\d{5}(\.\d+)?")
_UNIX_TIME = re.compile(r"(\d{10})(\d{3})?")
_HALF_OF_DAY = re.compile(r"([上下])午 ?([\d:]+)")


def parse_date(value: str) -> datetime | None:
    """The clock time as written, without its zone. None if incomplete or ambiguous (1/2/2024)."""
    value = " ".join(unicodedata.normalize("NFKC", value).split())
    try:
        if match := _YEAR_FIRST.fullmatch(value) or _COMPACT.fullmatch(value):
            *numbers, fraction = match.groups("0")
            year, month, day, hour, minute, second = map(int, numbers)
            return datetime(year, month, day, hour, minute, second) + timedelta(0, float(fraction))
        if _SPREADSHEET_DAYS.fullmatch(value):
            return datetime(1899, 12, 30) + timedelta(seconds=round(float(value) * 86_400))
        if match := _UNIX_TIME.fullmatch(value):
            return datetime(1970, 1, 1) + timedelta(0, int(match[1]), 1000 * int(match[2] or 0))
        return _parse_free_form(value) if len(value) < 50 else None
    except (ValueError, ArithmeticError):
        return None


def _parse_free_form(value: str) -> datetime | None:
    """Read a date twice, with opposite guesses. Only one that needs no guess comes out the same."""
    value = _HALF_OF_DAY.sub(lambda m: f" {m[2]} {'AM' if m[1] == '上' else 'PM'}", value)
    value = re.sub("[年月]", "/", value).replace("日", " ")
    first = parser.parse(value, default=datetime(2000, 1, 1), ignoretz=True)
    day_first, year_first = not value[:4].isdigit(), not re.search("[A-Za-z]{3}", value)
    second = parser.parse(
        value, default=datetime(2004, 3, 2), ignoretz=True, dayfirst=day_first, yearfirst=year_first
    )
    return first if first == second else None
