"""Finds the dates of a text.

Unlike medner.rules.dates, which dates an event only when it is sure, this takes whatever may be a
date. One that stayed would give away how far the others have moved.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple, Self

from medner.privacy.identifiers import BLANK, DATE, Identifier, blanked, words
from medner.rules.pack import RulePack

_ONES = "一二三四五六七八九"
YEARS_FROM_NOTE = {"前年": -2, "去年": -1, "今年": 0, "本年": 0, "明年": 1}
YEARS_FROM_LAST = {"同年": 0, "当年": 0, "次年": 1, "翌年": 1}
MONTHS_FROM_NOTE = {"上个月": -1, "上月": -1, "本月": 0, "这个月": 0, "下月": 1, "下个月": 1}

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_ANY_YEAR = rf"(?P<year>(?:19|20)\d\d|(?:一九|二[〇○零O])[〇○零O{_ONES}]{{2}})"
_SHORT_YEAR = rf"(?P<year>1[01]\d|\d\d|[〇○零{_ONES}]{{2}})"
_MM, _DD = r"(?P<month>1[0-2]|0?[1-9])", r"(?P<day>3[01]|[12]\d|0?[1-9])"
_TWO_DIGIT_MONTH, _TWO_DIGIT_DAY = r"(?P<month>0[1-9]|1[0-2])", r"(?P<day>[0-2]\d|3[01])"
_MONTH = rf"(?P<month>\d\d?|十[一二]?|[{_ONES}元正腊冬])"
_DAY = rf"(?P<day>\d\d?|(?:[二三]?十|[廿卅初])[{_ONES}十]?|[{_ONES}])"
_MONTH_NAME = r"(?<![A-Z])(?P<month>{times.months})(?![A-Z])\.?"
_MARK = r"\s?[-./—–·]\s?"
_START = rf"(?<![\d十{_ONES}])(?<!\d[.:])"
_END = r"(?![\d]|[-./]\d| ?{words.units}(?![A-Z娩泌诊析])|[天周岁年月个]|小时)"
_DAY_END = r"(?:\s?[日号]|(?![\d.:余多个次天周年月岁时点]| ?{words.units}(?![A-Z])))"
_NO_DURATION = r"(?![前后来余内半多龄+]|[以之][前后来内])"
_OF_MONTH = rf"[日号]{_NO_DURATION}(?![线针管床楼]|[\d一]次)"
_AND_DAY = rf"\s?月份?(?:\s?{_DAY}{_DAY_END})?"
_AFTER_CUE = r"(?<![大小等少多低高约位降升增减加量整制动持]){times.before_date}[ :]*"
_NO_MEASURE = r"(?![点时肋之升降增减]|左右|以[上下内]|(?!CT|MR|PET|B超)[A-Z])"
_OPENS_CLAUSE = r"(?<![^\s,。;(、])"
_NAMED_YEAR = "|".join([*YEARS_FROM_NOTE, *YEARS_FROM_LAST])

# The date runs from its first group to its last. An earlier form wins.
_FORMS = (
    # 2024-03-05, 2024年3月5日, 05/03/2024, 20240305, 2024 3 5
    rf"(?<!\d){_YEAR}(?:{_MARK}|\s?年\s?)(?P<month>\d\d?){_MARK}(?P<day>\d\d?)(?:(?!\d)|(?=\d\d:))",
    rf"{_ANY_YEAR}(?:\s?年\s?|{_MARK})(?:农历|阴历)?闰?{_MONTH}{_AND_DAY}",
    rf"{_START}(?P<either>\d\d?){_MARK}(?P<other>\d\d?){_MARK}{_YEAR}(?!\d)",
    rf"{_START}{_YEAR}{_TWO_DIGIT_MONTH}{_TWO_DIGIT_DAY}(?=(?:\d{{4}}|\d{{6}})?{_END})",
    rf"{_START}{_YEAR}(?P<mark>[ 。,、_\\]){_MM}(?P=mark){_DD}{_END}",
    # 05-Mar-24, 5 March 2024, March 5th, Mar 2024
    rf"{_START}{_DD}-?{_MONTH_NAME}-?(?P<year>\d\d)(?![\d:])",
    rf"{_START}(?P<day>\d\d?)(?:ST|ND|RD|TH)?[ -]?{_MONTH_NAME}(?:[ ,-]*{_YEAR})?",
    rf"{_MONTH_NAME} ?(?P<day>\d\d?)(?:ST|ND|RD|TH)?(?!\d)(?:[ ,]+{_YEAR}|{_END})",
    rf"{_MONTH_NAME}[ ,-]*{_YEAR}(?!\d)",
    # 2024.3, 3/2024, 24年3月, 113/03/05, 3/25/61, 240305复查
    rf"{_START}{_YEAR}(?:{_MARK}|年){_MM}(?:{_END}|(?=-(?:19|20)\d\d))",
    rf"{_START}{_MM}/{_YEAR}{_END}",
    rf"{_START}(?<![病史药程]){_SHORT_YEAR}\s?年\s?{_MONTH}(?=\s?月{_NO_DURATION}){_AND_DAY}",
    rf"{_START}(?<![/-])(?P<year>1[01]\d|[0-3]\d)(?P<mark>[-./]){_MM}(?P=mark){_DD}{_END}",
    rf"{_START}(?<!/)(?P<either>[0-3]?\d)/(?P<other>[0-3]?\d)/(?P<year>\d\d){_END}",
    rf"{_START}(?P<year>[0-3]\d){_TWO_DIGIT_MONTH}{_TWO_DIGIT_DAY}(?={{times.after_date}})",
    # 去年3月, 本月5日
    rf"(?P<named>{_NAMED_YEAR})的?{_MONTH}{_AND_DAY}",
    rf"(?P<named>{'|'.join(MONTHS_FROM_NOTE)}|同月){_DAY}[日号]",
    # 3月5, 3月5日前, 3月底
    rf"{_START}{_MONTH}\s?月\s?{_DAY}{_DAY_END}{_NO_DURATION}",
    rf"{_START}{_MONTH}\s?月\s?{_DAY}\s?[日号]",
    rf"{_START}{_MONTH}月(?:份|[初底末](?![次诊经])|[上中下]旬)",
    # 3.5日 but not 3-5日, 3-5 10:30, 于3.5 but not 在3.5, 3/5复查, 血常规(3.5):, 03-05
    rf"{_START}{_MM}(?:[./]|(?<=0\d)-){_DD}[日号](?![前后来余内])",
    rf"{_START}{_MM}[-./]{_DD} \d\d?:\d\d",
    rf"{_AFTER_CUE}(?:(?<![在自从至到])|(?=\d+/)){_MM}[-./]{_DD}(?:日|{_END}){_NO_MEASURE}",
    rf"(?:{_AFTER_CUE}|{_OPENS_CLAUSE}){_MM}[-./]{_DD}(?= ?{{times.after_date}})",
    rf"\({_MM}[-.]{_DD}\)(?= ?:|示|提示)",
    rf"{_START}(?<![-/])(?P<month>0[1-9])[-/]{_TWO_DIGIT_DAY}{_END}",
    # 于3月, 于8日, 8日复查
    rf"{_AFTER_CUE}(?<!间)(?<!间:){_MONTH}月{_NO_DURATION}",
    rf"{_AFTER_CUE}{_DAY}{_OF_MONTH}",
    rf"{_OPENS_CLAUSE}{_DD}日(?={{times.after_date}})",
    # 2024年, 民国113年, 于2024
    rf"{_START}{_ANY_YEAR}(?=\s?年|[-~至、](?:19|20)\d\d年)",
    r"民国(?P<year>\d{2,3})年",
    rf"{_AFTER_CUE}{_YEAR}{_END}",
    r"(?P<festival>{times.festivals})",
)
# Right after a date, less makes one: 2024.4.1、4.22, 2024年3、4月, 3月5、6、7日, 2024.3.5-9
_SEQUELS = (
    rf"[日号]?[-—–~、,及和至到]{_MM}[-./]{_DD}(?:(?=日)|{_END}){_NO_MEASURE}",
    rf"月?份?[-—–~、及和至到]{_MONTH}(?=(?:、\d\d?){{0,11}}月{_NO_DURATION})",
    rf"[日号]?[-—–~、,及和至到]{_DAY}(?=(?:[、,][\d\0]{{1,2}}){{0,30}}{_OF_MONTH})",
    rf"[-—–~]{_DD}(?!:){_END}{_NO_MEASURE}",
)
_DOSES_OR_SCORES = r"{times.before_series}[ :(为]{0,3}\d\d?(?:[-/]\d\d?){2,3}(?!\d)"


class WrittenDate(NamedTuple):
    place: Identifier
    fields: dict[str, str]
    """The words of its year, month and so on."""
    match: re.Match[str]

    @classmethod
    def of(cls, match: re.Match[str]) -> Self:
        fields = {name: said for name, said in match.groupdict().items() if said and name != "mark"}
        spans = [match.span(name) for name in fields]
        return cls(Identifier(min(spans)[0], max(spans)[1], DATE), fields, match)


class DateFinder:
    def __init__(self, rules: RulePack) -> None:
        self._forms = [rules.regex(form) for form in _FORMS]
        self._sequels = [rules.regex(form) for form in _SEQUELS]
        self._doses_or_scores = rules.regex(_DOSES_OR_SCORES)

    def __call__(self, text: str) -> list[WrittenDate]:
        text = self._doses_or_scores.sub(lambda match: BLANK * len(match[0]), text)
        found: list[WrittenDate] = []
        for form in self._forms:
            if dates := [WrittenDate.of(match) for match in form.finditer(text)]:
                text = blanked(text, [written.place for written in dates])
                found += dates
        found += [sequel for written in found for sequel in self._after(text, written.place)]
        return sorted(found, key=lambda written: written.place)

    def _after(self, text: str, place: Identifier) -> Iterator[WrittenDate]:
        while match := next(filter(None, (f.match(text, place.end) for f in self._sequels)), None):
            yield (sequel := WrittenDate.of(match))
            place = sequel.place


def find_dates(text: str) -> list[WrittenDate]:
    """The dates of a folded text, in order."""
    return words().compiled(DateFinder)(text)
