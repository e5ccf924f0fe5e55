"""What the words around a drug's name say: its dose, frequency and route."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from medner.rules.pack import RulePack
from medner.rules.patterns import any_of
from medner.rules.quantities import (
    COUNT,
    NUMBER,
    SPACED_NUMBER,
    Place,
    Units,
    moved,
    one_of,
    value_of,
)
from medner.rules.sheet import REMEMBERED

_TIMES_A_DAY = {"qd": 1, "bid": 2, "tid": 3, "qid": 4, "q12h": 2, "q8h": 3, "q6h": 4, "q4h": 6}
_DAILY_CODES = {1: "qd", 2: "bid", 3: "tid", 4: "qid"}
_MOST_PIECES = 6
"""More tablets than this after a strength are a pack, not a dose."""
# d1, d1,8, d1-14, 第1天, ×3天, and the d1 of d1150mg
_DAYS = (
    r"(?:D[ ]?\d(?:\d(?!\d|MG))?(?:[-~,、]D?\d\d?(?![\d.]|[次/]|MG))*"
    r"|第[-~,、\d]+[天日]|[×X*连用共]+\d+[天日周D])"
)
_INSULIN_MIX = r"(?:25|30|50|70/30)R?(?![\d.])"
_BY_MEAL = r"\d\d?(?:[-、]\d\d?){2,3}(?=[ ]?(?:I?U|单位))"
_DIGIT = re.compile(r"\d")
_PERIOD = re.compile(r"每?(\d*)[个 ]?(小时|[HDW日天周])")


class Amount(NamedTuple):
    words: Place
    figure: Place
    value: float | None
    unit: str | None

    def moved(self, by: int) -> "Amount":
        return Amount(moved(self.words, by), moved(self.figure, by), self.value, self.unit)


class Coded(NamedTuple):
    words: Place
    code: str | None

    def moved(self, by: int) -> "Coded":
        return Coded(moved(self.words, by), self.code)


@dataclass(slots=True)
class Dosage:
    """Places count from the start of the text that was read."""

    dose: Amount | None = None
    """Of one administration."""
    strength: Amount | None = None
    frequency: Coded | None = None
    route: Coded | None = None
    end: int = 0


@dataclass(slots=True)
class _Parts:
    """The parts as they are written, before the dose is worked out."""

    dosage: Dosage = field(default_factory=Dosage)
    amounts: list[Amount] = field(default_factory=list)
    daily: Amount | None = None
    by_time_of_day: list[Amount] = field(default_factory=list)
    is_divided: bool = False


class DosageReader:
    """Leave what it returns unchanged, since it is remembered."""

    def __init__(self, rules: RulePack) -> None:
        lists = {**rules["values"].lists, **rules["drugs"].lists}
        words = {name: one_of(listed) for name, listed in lists.items()}
        self._units = rules.compiled(Units).standard
        self._pieces = set(lists["pieces"])
        self._routes, self._frequencies = rules["routes"].name_of, rules["frequencies"].name_of
        not_doses = set(map(self._units.get, [*lists["not_doses"], *rules["results"]["units"]]))
        unit = one_of(word for word, standard in self._units.items() if standard not in not_doses)
        route, frequency, piece = one_of(self._routes), one_of(self._frequencies), words["pieces"]
        # Latin runs on without a space: 0.5gpotid.
        latin = (
            any_of(w for w in (*self._routes, *self._frequencies) if "A" <= w[0] <= "Z") + r"|D\d"
        )
        self._link = re.compile(
            rf"""(?P<of_order>{_DAYS} | [×X*]?\d+[ ]?{words["packs"]} | ^{_INSULIN_MIX})
            | [ ,:"”]++ | {words["dose_links"]} | [由从] | AUC[ =]?\d(?:\.\d)? | /(?=[BTQ]|D\d)
            | [\d一二两三四五六]\d?个?(?:周期|疗程)(?=\()
            | 、(?={words["times_of_day"]}\d)
            | \((?![^()]*\d)[^()]{{1,12}}\)(?<![服滴注]\)) | [()]""",
            re.VERBOSE,
        )
        self._part = re.compile(
            rf"""(?P<change>{words["changes"]}[ ]?(?=\d)
              | (?<=,){words["later_doses"]}[ ]?(?=[\d.]+[ ]?(?:[MUΜ]?G|I?U|[片粒])))
            | (?P<divided>分(?:早晚|(?P<times>{COUNT})?次))
            | (?!{words["daily_totals"]}[ :]?(?>{COUNT})(?![ ]?(?:次|小时|剂)))
              (?!(?<=,)每[日天晚][^\d次,。;\n]{{1,4}}\Z)  # the next drug's: ，每日吸入乙
              (?P<frequency>
                {frequency} (?![ ]?{COUNT}次 | (?<=[A-Z])(?!{latin})[A-Z]
                  | (?<=/D)\d | (?<=[痛作热适]时)(?!{route})[^用,。;\s] )  # not 发作时间
              | Q\d\d?[HDW]
              | [每1一]?\d?\d?(?:小时|[日天周月]|[ ]?H[ ]?)(?P<a_period>{COUNT})次
              | {COUNT}次/(?:\d+[ ]?)?(?:小时|\w) | (?P<a_day>[1-4])日(?={route})
              | 日(?P<of_day>[一二三四])(?![次片粒丸袋支]) )
            | (?P<after_comma>(?<=,))?+ (?P<route>{route})
              (?(after_comma)(?![一-鿿](?<![每日一治])))  # not ，口服其他药物
              (?!(?<=[A-Z])(?!{latin})[A-Z])
            | (?:(?:(?P<when>{words["times_of_day"]}) | (?P<total>{words["daily_totals"]}))[ :]?)?
              (?P<amount>(?P<count>{_BY_MEAL} | {SPACED_NUMBER} | {COUNT})
                (?: [ ]? (?P<unit>{unit}) (?=[^A-Z] | $ | [DXQ] | {latin})
                  | (?<=\d) (?=  # 0.5 tid
                      (?:[ ]|(?<=\.\d),)? (?:{frequency}|(?:\d日)?{route}|D\d) ) ) )
              (?: (?P<each>/{piece}) | (?P<a_day_total>/(?:[日天]|D(?![A-Z\d])))
                | [ ]?[×X*][ ]?(?P<number>\d++)(?![ ]?[天日周次D.])[ ]?(?P<pack>{piece}|S)? )?""",
            re.VERBOSE,
        )
        self._leading_amount = re.compile(
            rf"(?<![\d.])(?P<amount>(?P<count>{NUMBER})[ ]?(?P<unit>{unit}))的?$"
        )
        links, routes = (one_of(w[::-1] for w in ws) for ws in (lists["route_links"], self._routes))
        # Read backwards from the name.
        self._leading_route = re.compile(rf'(?:%[\d.]+)?[ :"“(]*{links}{{0,3}}?({routes})')
        self.after = lru_cache(REMEMBERED)(self._after)
        self.before = lru_cache(REMEMBERED)(self._before)

    def _after(self, tail: str) -> Dosage:
        """The parts may come in any order. Of a dosage that changed, the latest is given."""
        parts, at, links = _Parts(), 0, 0
        while links <= 6:
            if found := self._part.match(tail, at):
                if found["change"]:
                    parts = _Parts(Dosage(route=parts.dosage.route))
                elif not self._add(parts, found):
                    break
                parts.dosage.end, links = found.end(), 0
            elif found := self._link.match(tail, at):
                links += 1
                if found["of_order"]:
                    parts.dosage.end = found.end()
            else:
                break
            at = found.end()
        dosage = parts.dosage
        dosage.dose = self._dose(parts, tail)
        if (
            dosage.frequency
            and not dosage.route
            and tail.endswith("服", 0, dosage.frequency.words[1])
        ):
            dosage.route = Coded(dosage.frequency.words, "oral")  # 顿服
        return dosage

    def _before(self, head: str) -> Dosage:
        """口服“甲”, or 静推20mg甲."""
        dosage, end = Dosage(), len(head)
        if _DIGIT.search(head, end - 8) and (found := self._leading_amount.search(head)):
            dosage.dose, end = self._amount(found), found.start()
        if found := self._leading_route.match(head[:end][::-1]):
            words = end - found.end(1), end - found.start(1)
            dosage.route = Coded(words, self._routes[found[1][::-1]])
        return dosage

    def _add(self, parts: _Parts, found: re.Match[str]) -> bool:
        """False if the part has been given already, and so belongs to something else."""
        dosage = parts.dosage
        if found["route"]:
            is_repeated = dosage.route is not None
            dosage.route = dosage.route or Coded(found.span(), self._routes[found["route"]])
            return not is_repeated or self._routes[found["route"]] == dosage.route.code
        if found["divided"]:
            parts.is_divided = True
            times = 2 if "早晚" in found[0] else value_of(found["times"] or "")
            dosage.frequency = Coded(found.span(), _DAILY_CODES.get(int(times or 0)))
        elif found["frequency"]:
            code = self._frequency_code(found)
            # 每日1次，睡前 is one frequency, and the narrower word tells more.
            if dosage.frequency and dosage.frequency.code != "qd":
                return code in ("prn", "qn", "st", dosage.frequency.code)
            if not (dosage.frequency and code == "st"):
                dosage.frequency = Coded(found.span(), code)
        else:
            return self._add_amount(parts, found)
        return True

    def _add_amount(self, parts: _Parts, found: re.Match[str]) -> bool:
        amount, dosage = self._amount(found), parts.dosage
        if found["when"]:
            parts.by_time_of_day.append(amount)
        elif found["total"] or found["a_day_total"]:
            parts.daily = amount
            said = found.span("total" if found["total"] else "a_day_total")
            dosage.frequency = dosage.frequency or Coded(said, "qd")
        elif found["each"] or found["number"] or found.string.endswith("规格", 0, found.start()):
            dosage.strength = amount
            if found["number"] and int(found["number"][:3]) <= 4 and amount.value:  # 2mg*2 qd
                pieces = int(found["number"])
                parts.amounts.append(Amount(found.span(), found.span("number"), pieces, "片"))
        elif dosage.frequency and dosage.route and parts.amounts and not dosage.strength:
            return False
        else:
            parts.amounts.append(amount)
        return True

    def _dose(self, parts: _Parts, tail: str) -> Amount | None:
        dosage = parts.dosage
        if timed := parts.by_time_of_day:
            whole = timed[0].words[0], timed[-1].words[1]
            if len(timed) > 1:
                dosage.frequency = Coded(whole, _DAILY_CODES.get(len(timed)))
            is_same = len({amount.value for amount in timed}) == 1
            return timed[0] if is_same else Amount(whole, whole, None, timed[0].unit)
        pieces = [amount for amount in parts.amounts if amount.unit in self._pieces]
        measured = [amount for amount in parts.amounts if amount.unit not in self._pieces]
        if measured:
            return self._measured_dose(dosage, measured, pieces, tail)
        if pieces:
            return _times(dosage.strength, pieces[-1]) if dosage.strength else pieces[0]
        if daily := parts.daily:
            times = _TIMES_A_DAY.get(dosage.frequency.code or "") if dosage.frequency else 1
            times = times or (None if parts.is_divided else 1)
            return daily._replace(value=daily.value / times if daily.value and times else None)
        return None

    def _measured_dose(
        self, dosage: Dosage, measured: list[Amount], pieces: list[Amount], tail: str
    ) -> Amount:
        def is_marked(amount: Amount) -> bool:
            return tail[: amount.words[0]].rstrip(" :").endswith(("每次", "一次", "用法", "用量"))

        if marked := next(filter(is_marked, measured), None):
            return marked
        # 75mg/m2，即120mg
        first = next((a for a in measured if "/" not in (a.unit or "")), measured[0])
        if dosage.strength or not pieces:
            return first
        taken = next(filter(is_marked, pieces), pieces[0])
        is_aside = taken.words < first.words or tail[taken.words[0] - 1] == "("  # 100mg(4片)
        if is_aside or not taken.value or (taken.value > _MOST_PIECES and not is_marked(taken)):
            return first
        dosage.strength = first  # 30mg 每次2片
        return _times(first, taken)

    def _amount(self, found: re.Match[str]) -> Amount:
        count, unit = found["count"], self._units.get(found["unit"])
        value = value_of(count)
        if unit in self._pieces and (fraction := re.fullmatch("([1-3])/([2-8])", count)):
            value = int(fraction[1]) / int(fraction[2])
        elif value is None and len(same := set(re.split("[-、]", count))) == 1:  # 6-6-6U
            value = value_of(same.pop())
        return Amount(found.span("amount"), found.span("count"), value, unit)

    def _frequency_code(self, found: re.Match[str]) -> str | None:
        words = found["frequency"]
        if code := self._frequencies.get(words):
            return code
        if times := found["a_day"] or found["of_day"]:
            return _DAILY_CODES.get(int(value_of(times) or 0))
        is_once = words.startswith(("Q", "1次", "一次")) or found["a_period"] in ("1", "一")
        period = _PERIOD.search(words.rpartition("/")[2])
        if not (is_once and period and period[1]):
            return None
        unit = {"小时": "h", "日": "d", "天": "d", "周": "w"}.get(period[2], period[2].lower())
        return f"q{period[1]}{unit}"


def _times(strength: Amount, pieces: Amount) -> Amount:
    """Two tablets of 30 mg are 60 mg. The words stay those of the count."""
    if strength.value is None or pieces.value is None:
        return pieces
    return pieces._replace(value=round(strength.value * pieces.value, 9), unit=strength.unit)
