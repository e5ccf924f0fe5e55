"""Finds the dates of a text, and writes them again, moved, in the form that they had.

Unlike medner.rules.dates, which dates an event only when it is sure, this takes whatever may be a
date. One that stayed would give away how far the others have moved.
"""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

from medner.privacy.identifiers import DATE, OLDEST_AGE, Identifier, blanked, words
from medner.rules.pack import RulePack
from medner.rules.patterns import read_number

_ONES = "一二三四五六七八九"
_AS_DIGITS = str.maketrans(f"〇○零O{_ONES}", "0000123456789")
_MONTH_NAMES = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_YEARS_FROM_NOTE = {"前年": -2, "去年": -1, "今年": 0, "本年": 0, "明年": 1}
_YEARS_FROM_LAST = {"同年": 0, "当年": 0, "次年": 1, "翌年": 1}
_MONTHS_FROM_NOTE = {"上个月": -1, "上月": -1, "本月": 0, "这个月": 0, "下月": 1, "下个月": 1}
_YEAR_BEFORE_REPUBLIC = 1911
_A_LEAP_YEAR = 2000
_MID_MONTH, _MID_YEAR = 15, 7

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_ANY_YEAR = rf"(?P<year>(?:19|20)\d\d|(?:一九|二[〇○零O])[〇○零O{_ONES}]{{2}})"
_SHORT_YEAR = rf"(?P<year>1[01]\d|\d\d|[〇○零{_ONES}]{{2}})"
_MM, _DD = r"(?P<month>1[0-2]|0?[1-9])", r"(?P<day>3[01]|[12]\d|0?[1-9])"
_TWO_DIGIT_DAY = r"(?P<day>[0-2]\d|3[01])"
_MONTH = rf"(?P<month>\d\d?|十[一二]?|[{_ONES}元正腊冬])"
_DAY = rf"(?P<day>\d\d?|(?:[二三]?十|[廿卅初])[{_ONES}十]?|[{_ONES}])"
_MONTH_NAME = r"(?<![A-Z])(?P<month>{times.months})(?![A-Z])\.?"
_MARK = r"\s?[-./—–·]\s?"
_START = rf"(?<![\d十{_ONES}])(?<!\d[.:])"
_END = r"(?![\d]|[-./]\d| ?{words.units}(?![A-Z娩泌诊析])|[天周岁年月个]|小时)"
_DAY_END = r"(?:\s?[日号]|(?![\d.:余多个次天周年月岁时点]| ?{words.units}(?![A-Z])))"
_NO_DURATION = r"(?![前后来余内半多龄+]|[以之][前后来内])"
_AND_DAY = rf"\s?月份?(?:\s?{_DAY}{_DAY_END})?"
_AFTER_CUE = r"(?<![大小等少多低高约位降升增减加量整制动持]){times.before_date}[ :]*"
_NO_MEASURE = r"(?![点时肋之]|左右|以[上下内]|(?!CT|MR|PET|B超)[A-Z])"
_NAMED_YEAR = "|".join([*_YEARS_FROM_NOTE, *_YEARS_FROM_LAST])

# The date runs from its first group to its last. An earlier form wins.
_FORMS = (
    # 2024-03-05, 2024年3月5日, 05/03/2024, 20240305, 2024 3 5
    rf"(?<!\d){_YEAR}(?:{_MARK}|\s?年\s?)(?P<month>\d\d?){_MARK}(?P<day>\d\d?)(?:(?!\d)|(?=\d\d:))",
    rf"{_ANY_YEAR}(?:\s?年\s?|{_MARK})(?:农历|阴历)?闰?{_MONTH}{_AND_DAY}",
    rf"{_START}(?P<either>\d\d?){_MARK}(?P<other>\d\d?){_MARK}{_YEAR}(?!\d)",
    rf"{_START}{_YEAR}(?P<month>0[1-9]|1[0-2]){_TWO_DIGIT_DAY}(?=(?:\d{{4}}|\d{{6}})?{_END})",
    rf"{_START}{_YEAR} {_MM} {_DD}{_END}",
    # 5 March 2024, March 5th, Mar 2024
    rf"{_START}(?P<day>\d\d?)(?:ST|ND|RD|TH)?[ -]?{_MONTH_NAME}(?:[ ,-]*{_YEAR})?",
    rf"{_MONTH_NAME} ?(?P<day>\d\d?)(?:ST|ND|RD|TH)?(?!\d)(?:[ ,]+{_YEAR}|{_END})",
    rf"{_MONTH_NAME}[ ,-]*{_YEAR}(?!\d)",
    # 2024.3, 3/2024, 24年3月, 113/03/05
    rf"{_START}{_YEAR}(?:{_MARK}|年){_MM}(?:{_END}|(?=-(?:19|20)\d\d))",
    rf"{_START}{_MM}/{_YEAR}{_END}",
    rf"{_START}(?<![病史药程]){_SHORT_YEAR}\s?年\s?{_MONTH}(?=\s?月{_NO_DURATION}){_AND_DAY}",
    rf"{_START}(?<![/-])(?P<year>1[01]\d|[0-3]\d)(?P<mark>[-./]){_MM}(?P=mark){_DD}{_END}",
    # 去年3月, 本月5日
    rf"(?P<named>{_NAMED_YEAR})的?{_MONTH}{_AND_DAY}",
    rf"(?P<named>{'|'.join(_MONTHS_FROM_NOTE)}|同月){_DAY}[日号]",
    # 3月5, 3月5日前, 3月底
    rf"{_START}{_MONTH}\s?月\s?{_DAY}{_DAY_END}{_NO_DURATION}",
    rf"{_START}{_MONTH}\s?月\s?{_DAY}\s?[日号]",
    rf"{_START}{_MONTH}月(?:份|[初底末](?![次诊经])|[上中下]旬)",
    # 3.5日 but not 3-5日, 3-5 10:30, 于3.5, 3/5复查, 03-05
    rf"{_START}{_MM}(?:[./]|(?<=0\d)-){_DD}[日号](?![前后来余内])",
    rf"{_START}{_MM}[-./]{_DD} \d\d?:\d\d",
    rf"{_AFTER_CUE}{_MM}[-./]{_DD}(?:日|{_END}){_NO_MEASURE}",
    rf"(?<![^\s,。;(、]){_MM}[-./]{_DD}(?= ?{{times.after_date}})",
    rf"{_START}(?<![-/])(?P<month>0[1-9])[-/]{_TWO_DIGIT_DAY}{_END}",
    # 于3月, the end of 3月5日至8日, 8日复查
    rf"{_AFTER_CUE}(?<!间)(?<!间:){_MONTH}月{_NO_DURATION}",
    rf"(?:{_AFTER_CUE}|\0[日号]?[-~、及和]){_DAY}[日号]{_NO_DURATION}(?![线针管床楼])",
    rf"(?<![^\s,。;]){_DD}日(?={{times.after_date}})",
    # 2024年, 民国113年, 于2024
    rf"{_START}{_ANY_YEAR}(?=\s?年|[-~至、](?:19|20)\d\d年)",
    r"民国(?P<year>\d{2,3})年",
    rf"{_AFTER_CUE}{_YEAR}{_END}",
)
_FIELDS = ("named", "year", "month", "day", "either", "other")
_MAY_HOLD_DATE = re.compile(r"[\d年月日号]")


class WrittenDate(NamedTuple):
    place: Identifier
    match: re.Match[str]


def _forms(rules: RulePack) -> list[re.Pattern[str]]:
    return [rules.regex(form) for form in _FORMS]


def find_dates(text: str) -> list[WrittenDate]:
    """The dates of a folded text, in order."""
    found: list[WrittenDate] = []
    for form in words().compiled(_forms) if _MAY_HOLD_DATE.search(text) else ():
        if dates := [WrittenDate(_place(match), match) for match in form.finditer(text)]:
            text = blanked(text, [written.place for written in dates])
            found += dates
    return sorted(found, key=lambda written: written.place)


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
        fields = {name: value for name, value in written.match.groupdict().items() if value}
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
        is_birth = (
            "生" in written.match.string[max(written.place.start - 6, 0) : written.place.end + 3]
        )
        last = last if is_birth else day


def _place(match: re.Match[str]) -> Identifier:
    spans = [match.span(name) for name in _FIELDS if match.groupdict().get(name)]
    return Identifier(min(spans)[0], max(spans)[1], DATE)


def _read(fields: dict[str, str], last: date | None, today: date | None) -> date:
    """Raises ValueError if the day doesn't exist, or the text leaves it open."""
    if "either" in fields:
        month, day = sorted([int(fields["either"]), int(fields["other"])])
        if month != day <= 12:
            raise ValueError
        return date(int(fields["year"]), month, day)
    named, day = fields.get("named"), _number(fields.get("day", "1"))
    if "year" in fields:
        return date(_year(fields["year"], today), _number(fields.get("month", "1")), day)
    if "month" not in fields:
        near = today if named in _MONTHS_FROM_NOTE else last or today
        if near is None:
            raise ValueError
        year, month = divmod(
            12 * near.year + near.month - 1 + _MONTHS_FROM_NOTE.get(named or "", 0), 12
        )
        return date(year, month + 1, day)
    month, near = _number(fields["month"]), last or today
    if near is None:
        return date(_A_LEAP_YEAR, month, day)
    if named in _YEARS_FROM_NOTE:
        return date((today or near).year + _YEARS_FROM_NOTE[named], month, day)
    if named:
        return date(near.year + _YEARS_FROM_LAST[named], month, day)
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
    match, (start, end, _) = written.match, written.place
    fields = {name: match[name] for name in _FIELDS if match.groupdict().get(name)}
    is_padded = any(
        fields.get(name, "").startswith("0") for name in ("month", "day", "either", "other")
    ) or bool(re.fullmatch(r"[\d-]{10}|\d{8}", match.string[start:end]))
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
