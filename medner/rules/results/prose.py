"""The results that follow a name in running text."""

import re
from collections.abc import Callable
from functools import cached_property, lru_cache

from medner.rules.pack import RulePack
from medner.rules.quantities import one_of
from medner.rules.results.result import LONE_SIGN, REFERENCE, SIGNS, Numbers, Result
from medner.rules.results.stains import StainReader
from medner.rules.sheet import REMEMBERED

Results = tuple[Result, ...]
IMPLIED_NAMES = {"℃": "体温", "mmHg": "血压"}
"""By the unit of a result that follows a finding."""

_ROMAN = "(?:[Ⅰ-Ⅵ]|IV|VI?|I{1,3})"
_GRADE = (
    rf"(?:{_ROMAN}(?:[-~]{_ROMAN})?[ABC+-]?[ ]?[级类度期]|[0-6][ABC+-][ ]?[级类]|[ABC][ ]?级"
    r"|[一二三四五]级|(?:指数|数指|手动|光感|FC|HM)/(?:眼前|\d+C?M)|无?光感|手动)"
)
_BARE_GRADE = re.compile(rf"[ :]*((?:{_ROMAN}|[0-6][ABC]|[ABC])|E\dV[\dT]M\d)(?![A-Z\d])")
_SLASH = re.compile(r"/[ ]?[<>]?\d")
_BETWEEN_SHARES = re.compile(r"[ ]?(?:[/、,]|和|及)[ ]?|(?<=\)) ")
_PARTED_PRESSURES = re.compile(r"(?<=\d\d) (?=\d{2,3} ?MM)")
_BEFORE_PEAK = re.compile(r"最高|峰值|^[,(]?(?=[高可]?[达至]|\d\d(?![余多+]?[年月周天日个小]))")
_SCALE = re.compile("(?:评分|量表|分级|分类|指数)$")
_MARKER = re.compile("(?:基因|染色)$")
_PRESSURE = re.compile("血压|收缩压|舒张压|眼压|分压|查体$")
_ANGLE = re.compile("角|试验|活动|屈|伸|外展|旋|电轴|[斜近远]视")
_CHARGE = re.compile(r"(?:2?\+|\+\+|-(?=[ :]))(?=[ :]*\d+(?:\.\d+)?[ ]?M)")
_CULTURE = re.compile("培养(?:结果)?$")
_GERM = re.compile(r"(?:[ :为示]|提示|回报|结果|检出|见)*+((?![^,]*[无未])\w{2,14}(?:菌|原体))")
_BY_THE_MINUTE = re.compile(r"[ :,、]*\d\d?(?:分钟|MIN)[ :为评分]*(\d\d?)分")
_KEPT = re.compile(r"控制|维持|保持|目标|\d[-~]\d")
_CELLS = re.compile("细胞|细菌|管型|结晶|[RW]BC")
_MAY_BE_NEGATIVE = re.compile("碱|BE|轴|压|[CT]值|ST")
_LEADS_AT_MOST = 8
_SIDES = {"左": "left", "右": "right", "双": "both", "OS": "left", "OD": "right", "OU": "both"}


class ProseReader:
    """A tail is the folded text after a name. Its results are remembered: leave them unchanged."""

    def __init__(self, rules: RulePack) -> None:
        self._numbers = rules.compiled(Numbers)
        lists = {**rules["values"].lists, **rules["results"].lists}
        self._words = words = {name: one_of(listed) for name, listed in lists.items()}
        self._stains = StainReader(words)
        self._telling_units = {self._numbers.units.standard.get(unit) for unit in lists["units"]}
        self._lead = re.compile(rf"""[ :=]++ | {words["links"]} | [()\[\]]""", re.VERBOSE)
        telling = (*lists["outcomes"], *lists["flags"], *lists["results"], *"级类度期光手+-±—–−")
        self._may_tell = re.compile(rf"[\d{re.escape(''.join(word[-1] for word in telling))}]")
        self._aside = re.compile(r"\(([^()]{1,24})\)|\[([^\[\]]{1,24})\]")
        self._outcome = re.compile(
            rf"""(?P<outcome>{words["outcomes"]} | (?P<grade>{_GRADE}) | {SIGNS}
                | {LONE_SIGN}(?=[\s),。;、"”]))
            | (?P<flag>{words["flags"]}) (?P<leads_on>[:,至达为到]?[ ]?(?=[约\d]))?
            | {words["results"]}""",
            re.VERBOSE,
        )
        self._plain_words = re.compile(
            rf"((?P<outcome>{words['outcomes']})|{words['results']})[,。;、\n]"
        )
        self._side = re.compile(rf"[ ,、/(]*([左右双]|O[DSU]){words['paired_parts']}?")
        self._late_side = re.compile(rf"[ ]?\(([左右]|O[DS]){words['paired_parts']}?\)")
        self._from = re.compile(r"[由从自]\D{0,6}?(?=\d)")
        self._change = re.compile(rf"[ ]?(?:逐[渐步]|迅速|[渐已再又])?{words['changes']}[ ]?(?=\d)")
        self._usual = re.compile(
            rf"(?:左右)?,(?:{words['other_times']}|\D{{0,5}}后(?=复查|[升降]至)|复查)"
        )
        self._after_remark = re.compile(
            rf"[^,\d]{{1,8}},(?={words['other_times']})|{words['results']}[,(](?=\d)"
        )
        self._listed = {
            **dict.fromkeys(lists["scales"], self._scale),
            **dict.fromkeys([*lists["stains"], *lists["targets"], *lists["genes"]], self._marker),
            **dict.fromkeys(lists["blood_pressures"], self._pressure),
        }
        self._reader_for = lru_cache(REMEMBERED)(self._choose_reader)
        self.shares = lru_cache(REMEMBERED)(self._shares)
        self.after = lru_cache(REMEMBERED)(self._after)
        self.description = lru_cache(REMEMBERED)(self._description)

    def _after(self, name: str, tail: str) -> Results:
        results = self._reader_for(name)(tail)
        for result in results:
            _fit_to_name(result, name)
            result.may_be_aim = bool(result.comparator or _KEPT.search(name + tail))
        return results

    def _choose_reader(self, name: str) -> Callable[[str], Results]:
        by_words = {
            _SCALE: self._scale,
            _MARKER: self._marker,
            _PRESSURE: self._pressure,
            _CULTURE: self._culture,
        }
        fitting = (reader for words, reader in by_words.items() if words.search(name))
        return self._listed.get(name) or next(fitting, self._test)

    def _shares(self, tail: str, count: int) -> Results:
        """One result for each of `count` names, as in ALT/AST 285/274 U/L, or else none."""
        at = 0
        while found := self._lead.match(tail, at):
            at = found.end()
        results: list[Result] = []
        while len(results) < count:
            # A slash before a number parts two results here, and makes no fraction.
            cut = _SLASH.search(tail, at)
            if not (result := self._numbers.read(tail[: cut.start()] if cut else tail, at)):
                return ()
            results.append(result)
            if not (between := _BETWEEN_SHARES.match(tail, result.end)):
                break
            at = between.end()
        _share_unit(results)
        return tuple(results) if len(results) == count else ()

    def _test(self, tail: str) -> Results:
        if plain := self._numbers.read_plain(tail):
            return (plain,)
        if not self._may_tell.search(tail):
            return self._description(tail)
        if found := self._plain_words.fullmatch(tail):
            return (Result(found.span(1), found.end(1), is_description=not found["outcome"]),)
        if stain := self._stains.in_bracket(tail):
            return (stain,)
        charge = _CHARGE.match(tail)
        start = charge.end() if charge else int(tail.startswith(","))
        first = self._number_after_remark(tail) or self._first(tail, start)
        if not first or (start and not first.has_unit):
            return () if start else self._description(tail)
        results = [first]
        while following := self._next(tail, results[-1]):
            results.append(following)
        _share_unit(results)
        return tuple(results)

    def _number_after_remark(self, tail: str) -> Result | None:
        """血压高于正常，最高达200/110mmHg."""
        found = self._after_remark.match(tail)
        result = found and self._first(tail, found.end())
        return result if result and result.unit in self._telling_units else None

    def _pressure(self, tail: str) -> Results:
        tail = _PARTED_PRESSURES.sub("/", tail)
        if "(R)" in tail:  # Its (L) is the other arm, and no flag.
            tail = tail.replace("(R)", "(右)").replace("(L)", "(左)")
        results = self._test(tail)
        for result in results:
            result.take_as_pressure(tail)
        return results

    def peak(self, tail: str) -> Results:
        """After a fever or a high blood pressure the name is left out: 发热3天，最高39℃."""
        found = _BEFORE_PEAK.search(tail)
        results = self._pressure(" " * found.start() + tail[found.start() :]) if found else ()
        if not (found and results and results[0].unit in IMPLIED_NAMES):
            return ()
        # The date of 高血压20年 is that of the onset.
        results[0].is_aside |= any(map(str.isdigit, tail[: found.start()]))
        return results

    def _scale(self, tail: str) -> Results:
        if _BY_THE_MINUTE.match(tail):  # 1分钟8分，5分钟10分
            return tuple(
                Result(found.span(1), found.end(), float(found[1]), unit="分", is_number=True)
                for found in _BY_THE_MINUTE.finditer(tail)
            )
        if (found := _BARE_GRADE.match(tail)) and not self._outcome.match(tail, found.start(1)):
            return (Result(found.span(1), found.end(), is_grade=True),)
        return self._test(tail)

    def _marker(self, tail: str) -> Results:
        """An immunostain or a gene."""
        result = self._stains.of_marker(tail)
        return (result,) if result else self._test(tail)

    def _culture(self, tail: str) -> Results:
        found = _GERM.match(tail)
        return (Result(found.span(1), found.end()),) if found else self._test(tail)

    def _description(self, tail: str) -> Results:
        found = self._quality.match(tail)
        return (Result(found.span(1), found.end(), is_description=True),) if found else ()

    def _first(self, tail: str, at: int) -> Result | None:
        """The result after any links, and after a label's unit or range: 体温(℃)：38.2."""
        label = Result((0, 0), 0)
        for _ in range(_LEADS_AT_MOST):
            aside = self._aside.match(tail, at)
            if aside and self._is_label(label, tail, aside):
                at = aside.end()
            elif result := self._one(tail, at):
                return _labelled(result, label)
            elif aside and not self._holds_result(tail, aside):  # (WBC), or a date
                at = aside.end()
            elif side := self._side.match(tail, at):
                at, label.side = side.end(), _SIDES[side[1]]
            elif lead := self._from.match(tail, at) or self._lead.match(tail, at):
                at = lead.end()
            else:
                break
        return None

    def _holds_result(self, tail: str, aside: re.Match[str]) -> bool:
        return not tail[aside.end() :][:1].isdigit() and bool(self._one(tail, aside.start() + 1))

    def _is_label(self, label: Result, tail: str, aside: re.Match[str]) -> bool:
        """Notes in `label` what a bracket between a name and its number says."""
        if not self._number_follows.match(tail, aside.end()):
            return False
        inside = aside.start() + 1
        if reference := self._labels_reference.match(tail, inside):
            label.set_reference(reference)
            inside = reference.end()
        unit = Result((0, 0), inside)
        if self._numbers.add_unit(unit, tail) and unit.end == aside.end() - 1:
            label.unit, label.unlisted_unit = unit.unit, unit.unlisted_unit
        return label.has_unit or reference is not None

    def _one(self, tail: str, at: int) -> Result | None:
        if not (found := self._outcome.match(tail, at)):
            return self._numbers.read(tail, at)
        # 升高至140umol/L tells a value, but 下降4kg only a change.
        if found["leads_on"] or (found["leads_on"] == "" and found["flag"][0] not in "下降减增"):
            number = self._numbers.read(tail, found.end() + tail.startswith("约", found.end()))
            if number and (number.has_unit or found["leads_on"] != ","):
                number.direction = number.direction or self._numbers.directions.get(found["flag"])
                return number
        words = found.span("flag") if found["flag"] else found.span()
        result = Result(words, words[1], is_description=not (found["outcome"] or found["flag"]))
        result.is_grade = bool(found["grade"])
        result.direction = self._numbers.directions.get(found["flag"])
        result.end += tail.startswith(")", result.end) and tail[at - 1 : at] == "("
        return result

    def _next(self, tail: str, last: Result) -> Result | None:
        """The other side's result, a later one, or the usual one."""
        if late := self._late_side.match(tail, last.end):  # 0.8(右)/0.6(左)
            last.side, last.end = _SIDES[late[1]], late.end()
            between = _BETWEEN_SHARES.match(tail, last.end)
            following = self._one(tail, between.end() if between else last.end)
            return following if following and self._late_side.match(tail, following.end) else None
        at = aside.end() if (aside := self._aside.match(tail, last.end)) else last.end
        if self._side.match(tail, at) and not tail.startswith("左右", at):
            following = self._first(tail, at)
            return following if following and following.side != last.side else None
        if not last.is_number:
            return None
        if change := self._change.match(tail, last.end):
            following = self._numbers.read(tail, change.end())
            last.is_aside = following is not None
            return following
        if "分别" in tail[: last.words[0]] and (between := _BETWEEN_SHARES.match(tail, last.end)):
            return self._numbers.read(tail, between.end())
        if (usual := self._usual.match(tail, last.end)) and last.unit:
            following = self._first(tail, usual.end())
            if following and following.unit == last.unit:
                following.is_aside = True
                return following
        return None

    @cached_property
    def _number_follows(self) -> re.Pattern[str]:
        return re.compile(r"[ :=为]*[-<>≤≥]?\d")

    @cached_property
    def _labels_reference(self) -> re.Pattern[str]:
        return re.compile(rf"(?:{self._words['references']}[ :]*)?{REFERENCE}(?![-/.\d])")

    @cached_property
    def _quality(self) -> re.Pattern[str]:
        words = self._words
        quality = rf"{words['shades']}{{0,2}}(?:{words['qualities']}|{words['results']})"
        return re.compile(rf"[ :]?(?:均|呈|叩诊?呈?)?((?:{quality}){{1,3}})(?=[\s,。;、.)(无未]|$)")


def _fit_to_name(result: Result, name: str) -> None:
    """Settles what the result's own words leave open."""
    if result.unit == "℃" and _ANGLE.search(name):
        result.unit = "°"
    elif result.unit == "U/L" and _CELLS.search(name) and "酶" not in name:
        result.unit = "/μL"  # 70ul, which has lost its slash
    elif result.is_number and not result.has_unit and name.endswith("%"):
        result.unit = "%"
    if name in ("VOD", "VOS"):
        result.side = _SIDES[name[1:]]
    # A concentration is never negative, so a dash before it only parts it from the name.
    value = result.value or 0
    if value < 0 and "/" in (result.unit or "") and not _MAY_BE_NEGATIVE.search(name):
        result.value, result.words = -value, (result.words[0] + 1, result.words[1])


def _labelled(result: Result, label: Result) -> Result:
    result.side = label.side
    if not result.has_unit:
        result.unit, result.unlisted_unit = label.unit, label.unlisted_unit
    if result.low is None and result.high is None:
        result.low, result.high = label.low, label.high
    return result


def _share_unit(results: list[Result]) -> None:
    """A unit that is written once holds for all: 130→80次/分."""
    if len(results) > 1 and (told := next((r for r in results[::-1] if r.has_unit), None)):
        for result in results:
            if result.is_number and not result.has_unit:
                result.unit, result.unlisted_unit = told.unit, told.unlisted_unit
