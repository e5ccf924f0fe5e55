"""How long a finding has lasted: 咳嗽10余年."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from medner.arrays import Ints
from medner.batch import Batch
from medner.entities import Annotations
from medner.rules.columns import NONE
from medner.rules.pack import RulePack
from medner.rules.patterns import any_of
from medner.rules.quantities import COUNT, Place, value_of
from medner.rules.roles import ENTITY, LIST_MARKS, Role
from medner.rules.tails import ENDS_CLAUSE, REMEMBERED, Sheet, read_distinct, spread, tails_of
from medner.rules.tokens import Tokens
from medner.schemas import NUMBER


class _Duration(NamedTuple):
    words: Place
    count: Place
    value: float | None
    unit: str


def find_durations(batch: Batch, tokens: Tokens, rules: RulePack) -> Annotations:
    ends = batch.entities.spans.end
    # What follows the 腹 of 腹痛 is not about it.
    rows = np.flatnonzero(batch.are("lasting") & (ends == tokens.spans.end[tokens.of_entity]))
    if not len(rows):
        return Annotations()
    # Each item of a list has the duration of its last one.
    lists = _list_of(tokens)[tokens.of_entity[rows]]
    last = rows[lists.searchsorted(lists, side="right") - 1]
    tails = tails_of(batch.text, ends[last], tokens.spans.start[tokens.has(ENTITY)], ENDS_CLAUSE)
    readings, which = read_distinct(batch.text, tails, rules.compiled(_Reader).read)
    if not (durations := [reading for reading in readings if reading]):
        return Annotations()
    is_read = np.array([reading is not None for reading in readings])
    which = np.where(is_read, is_read.cumsum() - 1, NONE)[which]
    has_one = which != NONE
    sheet = Sheet(batch.text, durations, which[has_one], tails.start[has_one])
    columns = {
        "value": sheet.column([duration.value for duration in durations], NUMBER),
        "value_text": sheet.quotes(duration.count for duration in durations),
        "unit": sheet.column([duration.unit for duration in durations]),
    }
    attributes = {"duration": sheet.quotes(duration.words for duration in durations)}
    return Annotations(*(spread(c, rows[has_one], len(ends)) for c in (columns, attributes)))


def _list_of(tokens: Tokens) -> Ints:
    """A number that the tokens of 头痛、头晕伴恶心 have in common."""
    starts_list = (tokens.gap > 0) | ~tokens.has(ENTITY | LIST_MARKS | Role.ACCOMPANYING)
    items = np.flatnonzero(tokens.has(Role.ITEM))
    starts_list[items[1:]] |= np.diff(tokens.type[items]) != 0
    return np.cumsum(starts_list)


class _Reader:
    def __init__(self, rules: RulePack) -> None:
        words = rules["values"]
        self._duration = re.compile(
            rf"""(?:[ "”] | {any_of(words["duration_links"])})*+ (?!(?:19|20)\d\d年)
            (?P<whole>(?P<count>(?:{COUNT}|多)[余多+]?) [ ]?
                (?P<unit>{any_of(words["periods"])}) (?P<half>半)? [余多]?)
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
