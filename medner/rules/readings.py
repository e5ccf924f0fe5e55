"""What the few words after an entity say: a test's result, a drug's dose, a finding's duration."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from medner.folding import fold_terms
from medner.rules.pack import RulePack
from medner.rules.patterns import NUMERALS, any_of, read_number

_NUMBER = r"(?:\d{1,3}(?:,\d{3})+(?![\d/])|\d+)(?:\.\d+)?"
_TO = "(?:--?|~|—|–|至|到)"
_COUNT = f"(?:{_NUMBER}(?:(?:{_TO}|/){_NUMBER})?|[{NUMERALS}两半数几]{{1,4}})"
_OVER = "[ ]?(?:MMHG)?[ ]?/[ ]?"
_BY = r"[×X*](?![ ]?10[\d^~*E⁹¹⁶∧ˆ])"
# 7.8, <0.01, 3-5, 130/90, 2.5×3.0
_QUANTITY = (
    rf"(?:[<>≤≥]=?[ ]?|[大小高低]于)?-?{_NUMBER}(?:(?:{_OVER}|{_TO}|{_BY}){_NUMBER}){{0,3}}(?!\.\d)"
)
_DATE_OR_ITEM_NUMBER = r"(?:19|20)\d\d[-./]\d\d?[-./]|\d[.、](?![\d\s])"
_SIGNS = r"[1-4]\+(?!级)|\+[1-4](?![\d.])|\+/?-|±|\+{2,4}|[-+—–−](?=[\s),。;、\"”])"
_GRADE = r"(?:[Ⅰ-Ⅴ]|IV|V|I{1,3}|[0-5](?=[+-]))[+-]?级"
_PRESSURES = re.compile(rf"([12]\d\d|[4-9]\d)(?:{_OVER})?(1\d\d|[2-9]\d)")


class Reading(NamedTuple):
    """Columns and attributes of the entities table, by name."""

    fields: Mapping[str, str | float | None]
    quotes: Mapping[str, tuple[int, int]]
    """Those that keep the source's own form, by their place in the text that was read."""


class Readers:
    """Each reader takes folded text that starts where its entity ends."""

    def __init__(self, rules: RulePack) -> None:
        self._words = {name: any_of(words) for name, words in rules["values"].lists.items()}
        self._units = _unit_spellings(rules)
        self._codes = {"route": rules["routes"].name_of, "frequency": rules["frequencies"].name_of}

    def result(self, text: str) -> Reading | None:
        found = self._result.match(text, self._latest(text))
        if not found or (found["comma"] and not found["unit"]):
            return None
        if found["words"]:
            return Reading({}, {"value_text": found.span("words")})
        groups = {"value_text": "quantity", "flag": "flag", "unit": "unlisted_unit"}
        quotes = {field: found.span(group) for field, group in groups.items() if found[group]}
        fields = {"value": _value(found["quantity"]), "unit": self._units.get(found["unit"])}
        if found["decimals"] and found["quantity"].isdigit():
            fields["value"] = _value(f"{found['quantity']}.{found['decimals']}")
            quotes["value_text"] = found.start("quantity"), found.end("decimals")
        return Reading(fields, quotes)

    def blood_pressure(self, text: str) -> Reading | None:
        """Some exports lose the slash, and 15080 is then no single number."""
        if not (reading := self.result(text)):
            return None
        written = text[slice(*reading.quotes["value_text"])]
        fields = dict(reading.fields)
        if len(written) > 3 and written.isdigit():
            fields["value"] = None
        if pair := _PRESSURES.fullmatch(written):
            fields["systolic"], fields["diastolic"] = pair.groups()
        return Reading(fields, reading.quotes)

    def dosage(self, text: str) -> Reading | None:
        """Dose, route and frequency, in any order."""
        fields: dict[str, str | float | None] = {}
        quotes, at = {}, self._latest(text)
        while (found := self._dosage_part.match(text, at)) and found.lastgroup not in quotes:
            part, at = str(found.lastgroup), found.end()
            quotes[part] = found.span(part)
            if part == "dose":
                fields |= {"value": _value(found["count"]), "unit": self._units.get(found["unit"])}
                quotes["value_text"] = found.span("count")
            else:
                fields[f"{part}_code"] = self._codes[part].get(found[part])
        return Reading(fields, quotes) if quotes else None

    def duration(self, text: str) -> Reading | None:
        if not (found := self._duration.match(text)):
            return None
        value = _value(found["count"].rstrip("余多+"))
        if value and (found["half"] or "半" in found["unit"]):
            value += 0.5
        fields = {"value": value, "unit": found["unit"].lstrip("个半多").lower()}
        return Reading(fields, {"value_text": found.span("count"), "duration": found.span("whole")})

    def _latest(self, text: str) -> int:
        """Where the last value of 由120g/L降至80g/L starts. Most texts have only one, at 0."""
        at = 0
        while self._change.search(text, at) and (found := self._earlier_value.match(text, at)):
            at = found.end()
        return at

    @cached_property
    def _change(self) -> re.Pattern[str]:
        return re.compile(rf"{self._words['changes']}[ ]?(?=\d)")

    @cached_property
    def _earlier_value(self) -> re.Pattern[str]:
        words = self._words
        return re.compile(
            rf"""(?:[ :()] | {words["links"]} | {words["dose_links"]}){{0,4}}
            (?:[由从自]\D{{0,6}}?)? {_QUANTITY} [ ×X*]* {any_of(self._units)}?
            [ ]? {any_of(self._codes["frequency"])}?
            [ ]? (?:逐[渐步] | 迅速 | [渐已再又])? {self._change.pattern}""",
            re.VERBOSE,
        )

    @cached_property
    def _result(self) -> re.Pattern[str]:
        words = self._words
        return re.compile(
            rf"""(?P<comma>,)?
            (?:[ :=]++ | [()] | {words["links"]} | \([^()]{{1,20}}\)){{0,8}}?  # (WBC), or a date
            (?: (?:{words["flags"]}[:,至达为]?)? (?!{_DATE_OR_ITEM_NUMBER}|{_SIGNS}|{_GRADE})
                (?P<quantity>{_QUANTITY})
                (?: [ ×X*]* (?P<unit>{any_of(self._units)}) (?!(?<=[A-Z])[A-Z/]|钟)
                    (?: (?P<decimals>(?<=度)\d | (?<=米)\d\d?)  # 38度5, but not 38度5天
                        (?![\d次点号] | [-.:~]\d | [余多]?{words["periods"]}) )?
                  | [ ]? (?P<unlisted_unit>[A-ZΜ]+(?:/[A-ZΜ\d]+)+)
                  | (?![\dA-Z^/+] | [-,:~]\d | [ ]?{words["counters"]}) )
                (?:[ (]* (?P<flag>{words["flags"]}))?
              | (?P<words>{words["results"]} | {_GRADE} | {_SIGNS} | {words["flags"]}) )""",
            re.VERBOSE,
        )

    @cached_property
    def _dosage_part(self) -> re.Pattern[str]:
        words = self._words
        route, frequency = any_of(self._codes["route"]), any_of(self._codes["frequency"])
        return re.compile(
            rf"""(?:[ ,:"”]++ | [()] | {words["dose_links"]} | \([^()]{{1,12}}\)){{0,6}}?
            (?: (?P<frequency>{frequency}(?!{_COUNT}次) | Q\d\d?[HDW]
                  | [每1一]?\d?\d?(?:小时|[日天周月]){_COUNT}次 | {_COUNT}次/\w)
              | (?P<route>(?<!,){route} | {route}(?![一-鿿](?<![每日一])))  # not ，口服其他药物
              | (?P<dose>(?P<count>{_COUNT})
                  (?: [ ]? (?!{words["not_doses"]}) (?P<unit>{any_of(self._units)})
                      (?=[^A-Z] | $ | [DX] | {route} | {frequency})
                    | (?<=\d) (?=[ ]?{frequency} | [ ]?{route}) )) )""",  # 0.5 tid
            re.VERBOSE,
        )

    @cached_property
    def _duration(self) -> re.Pattern[str]:
        words = self._words
        return re.compile(
            rf"""(?:[ "”] | {words["duration_links"]})*+ (?!(?:19|20)\d\d年)
            (?P<whole>(?P<count>(?:{_COUNT}|多)[余多+]?) [ ]?
                (?P<unit>{words["periods"]}) (?P<half>半)? [余多]?)
            (?![余多半]?(?:[以之]?[前后内] | 份 | [A-Z/] | {_COUNT}[日号次]))""",
            re.VERBOSE,
        )


def _value(number: str) -> float | None:
    digits = number.replace(",", "").removeprefix("-")
    value = read_number(digits) if digits else None
    return -value if value and number.startswith("-") else value


def _unit_spellings(rules: RulePack) -> dict[str, str]:
    """The reported unit for each folded spelling."""
    table = rules["units"]
    spellings = dict(zip(fold_terms([*table.lists]).to_pylist(), table.lists, strict=True))
    spellings |= table.name_of
    return {spelling.replace("/", ""): unit for spelling, unit in spellings.items()} | spellings
