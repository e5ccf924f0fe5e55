"""The spellings of a calendar date, and its year, month and day."""

import re
from functools import lru_cache

from medner.rules.dates.periods import Time
from medner.rules.patterns import any_of, read_number

_ONES = "一二三四五六七八九"
_YEAR = r"(?:19|20)\d\d"
_HAN_YEAR = rf"(?:一九|二[〇○零O])[〇○零O{_ONES}]{{2}}"
_MONTH = rf"(?:\d\d?|十[一二]?|[{_ONES}元]) ?月份?"
_DAY = rf"(?:\d\d?|(?:[二三]?十|[廿卅])[{_ONES}]?|[{_ONES}])"
_NO_UNIT = r"(?![\d%℃]|[./-]\d| ?(?:[MUGLCKN]?[MGLU]|MMOL|MMHG|IU)(?![A-Z])|[次个枚岁分级度])"
_NUMERIC = r"\d\d? ?[-./—–] ?\d\d?"
_CLOCK = r"(?: ?[T ]?\d\d?[:时点](?:\d\d?(?::\d\d|分)?)?)?"

MONTH_AND_DAY = rf"{_MONTH}(?: ?{_DAY}(?: ?[日号]|(?![\d.:余多+个]|{{time_units}}|[次例A-Z])))?"
# In the order in which they are tried.
_DATES = (
    rf"{_YEAR} ?[-./—–年] ?{_NUMERIC}(?:[日号]|(?!\d)|(?=\d\d:))",
    rf"(?:\d{{4}}|{_HAN_YEAR}) ?年(?: ?{MONTH_AND_DAY})?",
    rf"{_YEAR}[-./]\d\d?(?:月份?|(?=-{_YEAR})|{_NO_UNIT})",
    rf"(?<![A-Z号:#-]){_YEAR}[01]\d[0-3]\d{_NO_UNIT}",
    rf"{_NUMERIC}[-./]{_YEAR}(?!\d)",
    rf"1[01]\d(?P<mark>[/.-])[01]?\d(?P=mark)[0-3]?\d{_NO_UNIT}",
    rf"\d{{2,3}}年(?=\S\S?月(?![前余来])){MONTH_AND_DAY}",
    r"(?<=民国)\d{2,3}年|0\d年(?![前余来])",
    rf"{_MONTH} ?{_DAY} ?[日号]",
    rf"{_MONTH}(?:(?<=份)|[初底末]|[上中下]旬)",
    r"\d\d?[./]\d\d?[日号](?![前后来余])",
)
# These are dates only beside words such as 于 and 行.
_SHORT_DATES = (
    rf"[0-2]\d(?P<mark>[-./])[01]?\d(?P=mark)[0-3]?\d{_NO_UNIT}",
    rf"{_NUMERIC}{_NO_UNIT}(?! ?[余个]?{{time_units}})",
    rf"{_MONTH}(?![前后来余内半多+]|[以之][前后来])",
    rf"{_DAY}[日号](?![前后来余内]|[以之][前后来])",
    rf"{_YEAR}{_NO_UNIT}",
)
DATE, SHORT_DATE = (f"(?P<date>{'|'.join(forms)}){_CLOCK}" for forms in (_DATES, _SHORT_DATES))

_ENGLISH_MONTHS = (
    *("JANUARY", "FEBRUARY", "MARCH", "APRIL", "MAY", "JUNE", "JULY", "AUGUST"),
    *("SEPTEMBER", "OCTOBER", "NOVEMBER", "DECEMBER"),
)
_MONTH_NUMBERS = {
    name[:length]: number
    for number, name in enumerate(_ENGLISH_MONTHS, 1)
    for length in (3, 4, len(name))
}
BEFORE_ENGLISH_YEAR = (
    r"(?<![A-Z\d])(?:(?P<day>\d\d?)(?:ST|ND|RD|TH)?[ /-])?"
    rf"(?P<month>{any_of(_MONTH_NUMBERS)})\.?"
    r"(?:[ /-](?P<later_day>\d\d?)(?:ST|ND|RD|TH)?)?(?:, ?|[ /-])\Z"
)
LONE_YEAR = rf"{_YEAR}(?![\d年]|[-./]\d)"

_PART = re.compile(rf"(\d+|[〇○零O十廿卅元{_ONES}]+) ?([年月日号]?)")
_AS_DIGITS = str.maketrans(f"〇○零O元{_ONES}", "00001123456789")
_FIRST_YEAR_OF_REPUBLIC = 1912
_FIRST_OF_LAST_CENTURY = 50


@lru_cache(16_384)
def read_date(words: str, is_of_republic: bool = False) -> Time:
    """For any of the spellings here. Whether there is such a day is not asked yet."""
    numbers, units = map(list, zip(*_PART.findall(words), strict=True))
    if len(numbers[0]) == len("20190312"):
        numbers = [words[:4], words[4:6], words[6:8]]
    elif len(numbers) == 3 and len(numbers[2]) == len("2019"):
        month, day = numbers[:2] if int(numbers[0]) <= 12 else numbers[1::-1]
        numbers = [numbers[2], month, day]
    elif len(numbers) < 3 and units[0] != "年" and len(numbers[0]) < len("2019"):
        numbers = ["", "", *numbers] if units[0] in ("日", "号") else ["", *numbers]
    year, month, day, *_ = *numbers, "", ""
    return Time(year=_year(year, is_of_republic), month=_number(month), day=_number(day))


def read_english_date(before: re.Match[str], year: str) -> Time:
    """From a match of BEFORE_ENGLISH_YEAR."""
    day = _number(before["later_day"] or before["day"] or "")
    return Time(year=int(year), month=_MONTH_NUMBERS[before["month"]], day=day)


def _year(words: str, is_of_republic: bool) -> int | None:
    if not words:
        return None
    year = int(words.translate(_AS_DIGITS))
    if is_of_republic or len(words) == len("108"):
        return year + _FIRST_YEAR_OF_REPUBLIC - 1
    if len(words) == len("19"):
        return year + (1900 if year >= _FIRST_OF_LAST_CENTURY else 2000)
    return year


def _number(words: str) -> int | None:
    if not words:
        return None
    return int(words if words.isdecimal() else read_number(words.replace("元", "一")) or 0)
