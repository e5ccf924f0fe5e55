"""How long a finding has lasted: 咳嗽10余年."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from medner.batch import Batch
from medner.codes import character_class
from medner.entities import Entities
from medner.rules.pack import RulePack
from medner.rules.patterns import NUMERALS, any_of
from medner.rules.quantities import COUNT, Place, value_of
from medner.rules.sheet import CLAUSE, REMEMBERED, Sheet, tails_of

_JOINERS = re.compile(r"(?:[、/+ 及和与或伴并]|以及|伴有|伴随|合并){0,3}")


class _Duration(NamedTuple):
    words: Place
    figure: Place
    value: float | None
    unit: str


def fill_durations(sheet: Sheet, batch: Batch, rules: RulePack) -> None:
    reader, text, spans = rules.compiled(_Reader), batch.text.string, batch.entities.spans
    may_have_one = batch.are("lasting") & reader.opens[batch.text.codes[spans.end]]
    if not may_have_one.any():
        return
    (rows,) = may_have_one.nonzero()
    tails = tails_of(text, spans.end[rows], CLAUSE, spans.start)
    lists = _Lists(text, batch.entities, is_qualifier=batch.are("qualifier").data)
    for row, end, tail in zip(rows.tolist(), spans.end[rows].tolist(), tails, strict=True):
        if duration := reader.read(tail):
            for item in lists.ending_in(row):
                sheet["value"][item], sheet["unit"][item] = duration.value, duration.unit
                sheet["value_text"][item] = sheet.quote(duration.figure, end)
                sheet["duration"][item] = sheet.quote(duration.words, end)


class _Lists:
    def __init__(self, text: str, entities: Entities, *, is_qualifier: memoryview) -> None:
        self._text, self._types, self._is_qualifier = text, entities.type.data, is_qualifier
        self._starts, self._ends = entities.spans.start.data, entities.spans.end.data
        self._is_outermost = entities.spans.is_outermost().data

    def ending_in(self, last: int) -> Iterator[int]:
        """The items of 头痛、头晕伴恶心, which are of one type, from the last to the first."""
        yield last
        start = self._starts[last]
        for row in range(last - 1, -1, -1):
            if not self._is_outermost[row]:
                continue
            if not _JOINERS.fullmatch(self._text, self._ends[row], start):
                return
            if self._types[row] == self._types[last]:
                yield row
            elif not self._is_qualifier[row]:
                return
            start = self._starts[row]


class _Reader:
    def __init__(self, rules: RulePack) -> None:
        links, periods = rules["values"]["duration_links"], rules["values"]["periods"]
        lead = any_of([*links, *' "”'])
        firsts = "".join(word[0] for word in links)
        self.opens = character_class(f'{firsts} "”0123456789{NUMERALS}两半数几多')
        self._duration = re.compile(
            rf"""{lead}*+ (?!(?:19|20)\d\d年)
            (?P<whole>(?P<count>(?:{COUNT}|多)[余多+]?) [ ]?
                (?P<unit>{any_of(periods)}) (?P<half>半)? [余多]?)
            (?![余多半]?(?:[以之]?[前后内] | 份 | [A-Z/] | {COUNT}[日号次]))""",
            re.VERBOSE,
        )
        self.read = lru_cache(REMEMBERED)(self._read)

    def _read(self, tail: str) -> _Duration | None:
        if not (found := self._duration.match(tail)):
            return None
        value = value_of(found["count"].rstrip("余多+"))
        if value and (found["half"] or "半" in found["unit"]):
            value += 0.5
        unit = found["unit"].lstrip("个半多").lower()
        return _Duration(found.span("whole"), found.span("count"), value, unit)
