"""What a note says of smoking and drinking."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from medner.batch import Batch
from medner.rules.lazy import LazyPatterns, pattern
from medner.rules.pack import RulePack
from medner.rules.patterns import read_number
from medner.rules.statements import find_statements, sentence_start
from medner.rules.views import ADVISING_SECTIONS

HABITS = ("smoking", "alcohol")

_SAME_STATEMENT = 60
"""Characters. A habit that is named again within so many is still being described."""
_LONGEST_DETAILS = 50
_MOST_YEARS = 100
_NUMBER = r"(?<![\d.~至到数几-])(?P<number>\d+(?:\.\d+)?|[一二两三四五六七八九十]{1,3}?|半)"


class _Said(NamedTuple):
    status: str
    """current, former, never, or `goes_on`, which overrules former: 曾戒烟，后复吸."""
    per_day: float | None = None
    unit: str | None = None
    years: float | None = None


@dataclass
class Habit:
    start: int
    end: int
    name: str
    said: list[_Said]

    @property
    def status(self) -> str:
        """A template's 无吸烟史 gives way to what the writer added after it."""
        told = [said.status for said in self.said if said.status != "never"]
        changes = [status for status in told if status != "current"]
        return "never" if not told else "former" if changes[-1:] == ["former"] else "current"

    @property
    def amount(self) -> tuple[float | None, str | None]:
        return next(((s.per_day, s.unit) for s in self.said if s.per_day), (None, None))

    @property
    def years(self) -> float | None:
        return next((said.years for said in self.said if said.years), None)


def read_habits(batch: Batch, rules: RulePack) -> list[Habit]:
    text = batch.text
    habits: list[Habit] = []
    latest: dict[tuple[int, str], Habit] = {}
    for start, end, kind, section, limit in find_statements(batch, rules, "habits"):
        before = text.string[sentence_start(text.string, start, ",。;\n") : start]
        after = text.string[end : min(end + _LONGEST_DETAILS, limit)]
        is_advice = section in ADVISING_SECTIONS
        for name, said, length in rules.compiled(_Reader).read(before, kind, after, is_advice):
            habit = latest.get((limit, name))
            if not habit or start - habit.end > _SAME_STATEMENT:
                habit = latest[limit, name] = Habit(start, end, name, [])
                habits.append(habit)
            habit.said.append(said)
            habit.end = max(habit.end, end + length)
    return habits


def _amount_pattern(name: str) -> str:
    return (
        rf"(?P<daily>{{habit.per_day}}[^\d,。;]{{0,8}}?)?{_NUMBER}[余多+]? ?"
        rf"(?P<unit>{{habit.{name}_units}})(?P<half>半)?"
        r"(?P<a_day>(?<=PPD)|[^\d,。;/]{0,4}?(?:/ ?|每|一)?(?:[日天]|D(?:AY)?(?![A-Z])))?"
    )


class _Reader(LazyPatterns):
    # Before the habit's word
    _never = pattern(r"(?<![A-Z]){habit.never}(?![A-Z])(?:(?![但有诱]|\d).){0,24}\Z|[不未]再?\Z")
    _advice = pattern(r"{habit.advice}(?!酬)|是否\Z|有无\Z")
    _often = pattern("{habit.often}")
    _formerly = pattern(r"(?:已|曾经?|现|前|EX-|FORMER |[年月后])\Z")
    _years_before = pattern(rf"{_NUMBER}余?年的?\Z")
    # After it
    _listed = pattern(r"(?:史?[、及和与/ ]?{habits})?(?:史|嗜好|习惯|情况| HISTORY)*")
    _no = pattern(r"[ :】【]*{habit.no}(?=[,。;、.】\s]|$|吸|饮|抽|喝|嗜)")
    _unknown = pattern(r"[ :]*{habit.unknown}")
    _label = pattern(r"[】]?:\s*(?:\Z|{habit.never}?有?{habits}|[^\s,。]{2,5}:)")
    _occasion = pattern(
        r"(?:[及、和][^,。]{1,8}?)?(?:[^,。\d]{0,3}[后时]|[^,。]{0,12}(?:诱发|加重|所致|有关|出现))",
        r"|\d+次",
    )
    _own_clauses = pattern(r"[^,。;\n]*(?:[,。;] ?(?:{habit.goes_on}|近?\d(?![、.]\D))[^,。;\n]*)*")
    _quit = pattern("(?P<goes_on>{habit.not_quit})|{habit.quit}|戒")
    _how_long = pattern(r"[约近已达]?[\d一二两三四五六七八九十半数多]")
    _years = pattern(rf"{_NUMBER}[余多+]? ?(?:年|载|YEARS?|YRS?)(?![余多]?前|支|\d+月)")
    _smoking = pattern("烟(?!、?酒|戒酒)|SMOK")
    _alcohol = pattern("(?<!烟)(?<!烟、)(?<!烟戒)酒|ALCOHOL")
    _smoked = pattern(_amount_pattern("smoking"))
    _drunk = pattern(_amount_pattern("alcohol"))

    def __init__(self, rules: RulePack) -> None:
        super().__init__(rules)
        self.read = lru_cache(1024)(lambda *context: [*self._read(*context)])

    def _read(
        self, before: str, kind: str, after: str, is_advice: bool
    ) -> Iterator[tuple[str, _Said, int]]:
        """Each habit that a word names, what is said of it, and how many characters that takes."""
        names = HABITS if kind.endswith("both") else (kind.removeprefix("quit_"),)
        listed = self._listed.match(after)
        rest = listed.end() if listed else 0
        if answer := self._no.match(after, rest):
            yield from ((name, _Said("never"), answer.end()) for name in names)
            return
        is_answered = after[rest : rest + 1] == ":"
        if self._unknown.match(after, rest) or self._label.match(after, rest):
            return
        if not is_answered and (
            self._advice.search(before) or (is_advice and "史" not in after[:1])
        ):
            return
        is_denied = not is_answered and self._never.search(before)
        for name in names:
            details = self._details(after, rest, name)
            if kind.startswith("quit"):
                said = self._after_quitting(before, details, is_denied=bool(is_denied))
            elif is_denied:
                is_one_day = before.endswith("未") and not before.endswith("从未")  # 今日未饮酒
                said = None if is_one_day else _Said("former" if "再" in before else "never")
            else:
                said = self._described(before, details, name, is_history=rest > 0)
            if said:
                yield name, said, rest if said.status == "never" else rest + len(details)

    def _details(self, after: str, start: int, name: str) -> str:
        """The clauses that go on about a habit, up to any that turns to the other."""
        clauses = self._own_clauses.match(after, start)
        details = clauses[0] if clauses else ""
        if other := (self._alcohol if name == "smoking" else self._smoking).search(details):
            return details[: max(sentence_start(details, other.start(), ",。;、 ") - 1, 0)]
        return details

    def _after_quitting(self, before: str, details: str, *, is_denied: bool) -> _Said | None:
        """Bare 戒烟 is advice. 已戒烟, 戒烟5年 and 3年前戒烟 are facts."""
        if is_denied or "复吸" in details or "失败" in details:
            return _Said("goes_on")
        is_fact = self._formerly.search(before) or self._how_long.match(details)
        return _Said("former") if is_fact else None

    def _described(self, before: str, details: str, name: str, *, is_history: bool) -> _Said | None:
        quit = self._quit.search(details)
        # The years of 戒烟5年 and of 咳嗽病史30年 are not the habit's.
        told = details[: quit.start() if quit else None].partition("病")[0]
        years = self._years.search(told) or self._years_before.search(before)
        per_day, unit = self._amount(before[-4:] + details, name)
        is_habit = is_history or years or per_day or quit or self._often.search(before)
        if not is_habit and self._occasion.match(details):
            return None  # 饮酒后腹痛
        status = "former" if before.endswith(("曾", "曾经", "曾有")) else "current"
        if quit:
            status = "goes_on" if quit["goes_on"] else "former"
        count = read_number(years["number"]) if years else None
        return _Said(status, per_day, unit, count if count and count <= _MOST_YEARS else None)

    def _amount(self, words: str, name: str) -> tuple[float | None, str | None]:
        for found in (self._smoked if name == "smoking" else self._drunk).finditer(words):
            count = read_number(found["number"])
            if count and (found["daily"] or found["a_day"] is not None):
                unit = {"ML": "ml", "G": "g", "PPD": "包"}.get(found["unit"], found["unit"])
                return count + 0.5 * bool(found["half"]), unit
        return None, None
