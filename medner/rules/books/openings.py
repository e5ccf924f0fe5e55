"""The wordings with which a case, or a later visit, begins."""

import re
from enum import Enum, auto

from medner.arrays import Ints
from medner.batch import Batch
from medner.codes import character_class
from medner.rules.books.outline import Marks
from medner.rules.pack import RulePack
from medner.rules.patterns import NUMERALS
from medner.spans import is_at

_NUMBER = f"[{NUMERALS}\\d]{{1,4}}"
_PERSON = "(?![左右姓]){patients}"
_WORD = "[^。,:()\\n ]"
_AGE = f"[,。]?(?:年[逾近已届方甫约将及过]?(?:{_NUMBER}|弱冠|花甲|古稀)|{_NUMBER}岁)"
# 一妇人, 丹溪治一少年, 李氏一小儿. But 一人之身 is no patient.
_SOMEONE = (
    f"(?:(?:{_WORD}{{1,8}},)?{_WORD}{{0,6}}?[治视诊见遇逢医氏宅]|又|[昔尝曾近]?有|治验)?"
    f"一[^。,\\n ()之]{{0,3}}?{_PERSON}(?![之参中身为而])|有{_PERSON}[患病]"
)
# 汪(五八), 王右, 刘 痰火, 安昌娄 阳不交阴
_SURNAME = (
    "(?:[㐀-鿿]{2,3}? ?(?=(?:{surnames}|某) ))?(?:{surnames}|某|僧)"
    r"(?:[氏姓左右某妪翁]?\([^()]{1,14}\)|[氏姓左右某妪翁]? |[氏姓妪翁媪某][,。])"
)
# In a casebook, also 安昌相 心惕, and 朱少湖,仲冬夜
_ANY_NAME = (
    "[㐀-鿿]{1,4} (?=[㐀-鿿]{2,}[,。])"
    "|(?![余方任常应向易温高连全关于何尤阳]){surnames}[^。,\\n 曰云用以者也之病其]{1,2},"
)
# 孙文垣治吴尚卿
_TREATED = (
    "(?P<physician>[㐀-鿿]{1,4}?)(?<![主兼并又专通亦可能方汤丸散膏丹法])治"
    f"{_WORD}{{0,3}}?(?:{{surnames}}|某){_WORD}{{1,10}}[,。]"
)
# 陈都宪夫人患鼻疳, 邹君。年二十八岁
_NAMED = (
    f"(?P<name>{_WORD}{{0,8}}?(?:{{surnames}}|某){_WORD}{{0,7}}?)"
    f"(?:(?:{_PERSON})?(?P<age>{_AGE})|{_PERSON}(?:[,。患病因素]|(?<=[人眷]))|[,。]?[患病](?![之者]))"
)
_NUMBERED_VISIT = f"(?:[{NUMERALS}]{{1,3}}|再|复|覆|次|又)诊(?![之其视脉])"
# 又 脉如前, 五月初六日 泄止
_LATER_VISIT = (
    f"{_NUMBERED_VISIT}|[又复][ (]"
    f"|(?:[㐀-鿿]{{0,3}}年)?(?:闰?[{NUMERALS}正腊冬]{{1,2}}月)?初?[{NUMERALS}]{{1,3}}日[ (]"
)
_IN_MID_LINE = (
    f"[。)○](?=[又有]?一.{{0,2}}{_PERSON}|.{{1,3}}治一|.{{1,2}}诊)(?:{_SOMEONE}|{_NUMBERED_VISIT})"
)
_DOSE = re.compile(f"[{NUMERALS}半各][钱两分枚斤升片]|钱半|去|炒|炙")
_NEVER_FIRST = character_class("上右每以若如此凡故而其是之用为在则盖或即及并加去按经《(【〔")
_STORY = 500
"""Within so many characters, a story tells of an illness and of what was done."""
_FEWEST_PLANS = 2


class Opening(Enum):
    CASE = auto()
    VISIT = auto()


class _Wordings:
    def __init__(self, rules: RulePack) -> None:
        self.someone, self.surname = rules.regex(_SOMEONE), rules.regex(_SURNAME)
        self.treated, self.named = rules.regex(_TREATED), rules.regex(_NAMED)
        self.any_name, self.later_visit = rules.regex(_ANY_NAME), rules.regex(_LATER_VISIT)
        self.in_mid_line = rules.regex(_IN_MID_LINE)
        self.plan, self.title = (
            rules.regex("{case_words.plans}"),
            rules.regex("{case_words.titles}"),
        )
        self.outcome, self.narrator = (
            rules.regex("{outcomes}"),
            rules.regex("{case_words.narrators}"),
        )


class Openings:
    def __init__(self, batch: Batch, rules: RulePack) -> None:
        self._batch, self._text = batch, batch.text.string
        self._wordings = rules.compiled(_Wordings)
        self._findings, self._remedies = Marks(batch, "finding"), Marks(batch, "remedy")
        self._entities = Marks(batch, "finding", "remedy", "effect")

    def is_casebook(self, title: str | None) -> bool:
        return bool(title and self._wordings.title.search(title))

    def in_mid_line(self) -> list[int]:
        """Where a sentence begins with one of the plainest openings."""
        return [found.start() + 1 for found in self._wordings.in_mid_line.finditer(self._text)]

    def among(self, starts: Ints) -> list[int]:
        """Those where one may begin. Most lines open with a herb, a finding or a particle."""
        long = self._batch.entities.spans[self._batch.are("finding", "remedy", "effect")]
        is_tagged = is_at(starts, long.start[long.length > 1])
        return starts[~is_tagged & ~_NEVER_FIRST[self._batch.text.codes[starts]]].tolist()

    def at(self, start: int, limit: int, is_casebook: bool) -> Opening | None:
        end = min(start + _STORY, limit)
        if self._wordings.later_visit.match(self._text, start, end):
            return Opening.VISIT
        is_case = self._heads_a_record(start, end, is_casebook) or self._begins_a_story(start, end)
        return Opening.CASE if is_case else None

    def is_told(self, start: int, end: int) -> bool:
        """Whether somebody is ill here, and it is said what was done or what came of it."""
        is_treated = self._remedies.touching(start, end) or self._has(
            self._wordings.outcome, start, end
        )
        return bool(is_treated and self._findings.touching(start, end))

    def is_advice(self, start: int, end: int, is_casebook: bool) -> bool:
        """Whether the words above a list are about one patient, and no formula's indications."""
        if not self._entities.touching(start, end) or "治" in self._text[start : start + 2]:
            return False
        return is_casebook or self.has_plans(start, end)

    def has_plans(self, start: int, end: int) -> bool:
        return len({*self._wordings.plan.findall(self._text, start, end)}) >= _FEWEST_PLANS

    def _heads_a_record(self, start: int, end: int, is_casebook: bool) -> bool:
        """A name that is set off, with findings soon after it."""
        found = self._wordings.surname.match(self._text, start, end)
        if not found and is_casebook:
            found = self._wordings.any_name.match(self._text, start, end)
        if not found or _DOSE.search(found[0]) or self._is_tagged(*found.span()):
            return False
        is_prose = not self._remedies.touching(found.end(), found.end() + 2)
        return is_prose and bool(self._findings.touching(found.end(), min(found.end() + 60, end)))

    def _begins_a_story(self, start: int, end: int) -> bool:
        text, wordings = self._text, self._wordings
        if found := wordings.someone.match(text, start, end):
            return not self._is_tagged(start, found.end() - 1) and self.is_told(start, end)
        if found := wordings.treated.match(text, start, end):
            return not self._is_tagged(start, found.end("physician") + 3) and self.is_told(
                start, end
            )
        found = wordings.named.match(text, start, end)
        if not found or self._is_tagged(*found.span("name")) or not self.is_told(start, end):
            return False
        # Many surnames are common words too, so a name alone is too little.
        line_end = stop if (stop := text.find("\n", start, end)) > 0 else end
        has_teller = (
            self._has(wordings.narrator, start, line_end) or "患" in text[start : found.end() + 2]
        )
        return bool(found["age"] or (has_teller and self._has(wordings.outcome, start, line_end)))

    def _is_tagged(self, start: int, end: int) -> bool:
        """A single character doesn't count, since the tagger takes some surnames for herbs."""
        return any(stop - at > 1 for _, at, stop in self._entities.within(start, end - 1))

    def _has(self, wording: re.Pattern[str], start: int, end: int) -> bool:
        return wording.search(self._text, start, end) is not None
