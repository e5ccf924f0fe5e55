"""Results, dosages and durations for a batch's entities."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from medner.arrays import Codes, Ints, Mask, kernel
from medner.batch import Batch
from medner.codes import character_class
from medner.entities import Annotations
from medner.folding import FoldedText
from medner.rules.pack import RulePack
from medner.rules.readings import Readers, Reading
from medner.rules.roles import CLAUSE_ENDS, ENTITY, LIST_MARKS, Role
from medner.rules.tokens import Tokens
from medner.spans import Spans
from medner.text.lexicon import MISSING, Lexicon

_COLUMNS = ("value", "value_text", "unit")
# A label that medner doesn't know may well be a test's.
_WITHOUT_RESULTS = ("finding", "imaging", "therapy", "qualifier")
_ENDS_SENTENCE = character_class("。;\n")
_ENDS_CLAUSE = character_class(",。;\n")
_LONGEST_TAIL = 48


def find_values(batch: Batch, tokens: Tokens, rules: RulePack) -> Annotations:
    entities, text = batch.entities, batch.text
    readers = rules.compiled(Readers)
    sheet = _Sheet(text, entities.spans.end)
    # What follows the 腹 of 腹痛 is not about it.
    is_last = entities.spans.end == tokens.spans.end[tokens.of_entity]
    # A bracket after a name is read through: 白细胞(WBC)12.
    names = tokens.spans.start[tokens.has(ENTITY)]
    names = names[text.codes[names - 1] != ord("(")]

    tests = np.flatnonzero(is_last & ~batch.are(*_WITHOUT_RESULTS))
    is_pressure = rules.compiled(_pressures).lookup(text.codes, entities.spans[tests]) != MISSING
    sheet.read(readers.result, tests[~is_pressure], names, _ENDS_CLAUSE)
    sheet.read(readers.blood_pressure, tests[is_pressure], names, _ENDS_CLAUSE)

    findings = np.flatnonzero(is_last & batch.are("lasting"))
    if sheet.read(readers.duration, findings, names, _ENDS_CLAUSE):
        sheet.share(findings, _list_of(tokens)[tokens.of_entity[findings]])

    drugs = np.flatnonzero(is_last & entities.is_type("drug"))
    if not len(drugs):
        return sheet.annotations()
    leading = _leading_routes(batch, tokens, rules, drugs)
    limits = np.sort(np.append(entities.spans.start[drugs], tokens.spans.start[leading]))
    sheet.read(readers.dosage, drugs, limits, _ENDS_SENTENCE)
    return sheet.annotations() | _routes_before(batch, tokens, rules, drugs, leading)


class _Sheet:
    """The reading of each entity. Notes repeat themselves, so each distinct text is read once."""

    def __init__(self, text: FoldedText, entity_ends: Ints) -> None:
        self._text = text
        self._readings: list[Reading] = []
        self._reading_of = np.full(len(entity_ends), MISSING)
        self._read_at = entity_ends.copy()

    def read(
        self, reader: Callable[[str], Reading | None], rows: Ints, limits: Ints, stops: Mask
    ) -> bool:
        """Read what follows some entities, up to a limit or through a stop. Was anything found?"""
        if not len(rows):
            return False
        start = self._read_at[rows]
        tails = self._text.terms(Spans(start, _tail_ends(self._text.codes, start, limits, stops)))
        tails = tails.dictionary_encode()
        readings = [*map(reader, tails.dictionary.to_pylist())]
        is_read = np.array([reading is not None for reading in readings])
        number = np.where(is_read, len(self._readings) + np.cumsum(is_read) - 1, MISSING)
        self._reading_of[rows] = number[tails.indices.to_numpy()]
        self._readings += filter(None, readings)
        return bool(is_read.any())

    def share(self, rows: Ints, lists: Ints) -> None:
        """Give each item of a list the reading of its last one."""
        last = rows[np.searchsorted(lists, lists, side="right") - 1]
        self._reading_of[rows], self._read_at[rows] = self._reading_of[last], self._read_at[last]

    def annotations(self) -> Annotations:
        count = len(self._readings)
        if not count:
            return Annotations()
        fields: dict[str, list[str | float | None]] = defaultdict(lambda: [None] * count)
        quotes: dict[str, list[tuple[int, int]]] = defaultdict(lambda: [(0, 0)] * count)
        for number, reading in enumerate(self._readings):
            for name, value in reading.fields.items():
                fields[name][number] = value
            for name, place in reading.quotes.items():
                quotes[name][number] = place
        chosen = pa.array(self._reading_of, mask=self._reading_of == MISSING)
        arrays = {
            name: pa.array(values, pa.float64() if name == "value" else pa.string()).take(chosen)
            for name, values in fields.items()
        }
        quoted = dict(zip(quotes, self._quoted(np.array([*quotes.values()])), strict=True))
        return _as_annotations(quoted) | _as_annotations(arrays)

    def _quoted(self, places: Ints) -> list[pa.Array]:
        """A column for each field. `places` has a start and an end by field and reading."""
        count = len(self._reading_of)
        rows = np.flatnonzero(self._reading_of != MISSING)
        field, found = np.nonzero(places[:, self._reading_of[rows], 1])
        rows = rows[found]
        start, end = places[field, self._reading_of[rows]].T + self._read_at[rows]
        mentions = self._text.mentions(Spans(start, end))
        strings = _scatter(mentions, field * count + rows, len(places) * count)
        return [strings.slice(first, count) for first in range(0, len(strings), count)]


def _as_annotations(arrays: dict[str, pa.Array]) -> Annotations:
    return Annotations(
        {name: array for name, array in arrays.items() if name in _COLUMNS},
        {name: array for name, array in arrays.items() if name not in _COLUMNS},
    )


def _scatter(strings: pa.Array, rows: Ints, count: int) -> pa.Array:
    """A column with some strings in their rows, and null in the rest."""
    index = np.full(count, MISSING)
    index[rows] = np.arange(len(rows))
    return strings.take(pa.array(index, mask=index == MISSING))


def _pressures(rules: RulePack) -> Lexicon:
    return Lexicon(rules["values"]["blood_pressures"])


def _list_of(tokens: Tokens) -> Ints:
    """A number that the tokens of 头痛、头晕伴恶心 have in common."""
    starts_list = (tokens.gap > 0) | ~tokens.has(ENTITY | LIST_MARKS | Role.ACCOMPANYING)
    items = np.flatnonzero(tokens.has(Role.ITEM))
    starts_list[items[1:]] |= np.diff(tokens.type[items]) != 0
    return np.cumsum(starts_list)


def _leading_routes(batch: Batch, tokens: Tokens, rules: RulePack, drugs: Ints) -> Ints:
    """The tokens that give the route of the drug after them, as in 口服“阿司匹林”."""
    own = tokens.of_entity[drugs]
    touches = tokens.gap[own] == 0
    at = own[touches] - 1
    at -= tokens.has(Role.FILLERS)[at] & (tokens.gap[at] == 0)
    # In 甲静滴乙口服, each route follows its drug.
    at = at[tokens.has(Role.GIVING)[at] & (at - 1 != np.append(MISSING - 1, own[:-1])[touches])]
    return at[rules["routes"].lexicon.lookup(batch.text.codes, tokens.spans[at]) != MISSING]


def _routes_before(
    batch: Batch, tokens: Tokens, rules: RulePack, drugs: Ints, leading: Ints
) -> Annotations:
    if not len(leading):
        return Annotations()
    cues = np.zeros(len(tokens.roles), np.bool_)
    cues[leading] = True
    reached = tokens.following(cues, ends=CLAUSE_ENDS | Role.GIVING | Role.AFTERWARDS, reach=12)
    cue = reached[tokens.of_entity[drugs]]
    rows, spans = drugs[cue != MISSING], tokens.spans[cue[cue != MISSING]]
    codes = [rules["routes"].name_of[word] for word in batch.text.terms(spans).to_pylist()]
    routes = {"route": batch.text.mentions(spans), "route_code": pa.array(codes, pa.string())}
    count = len(batch.entities)
    return Annotations(attributes={key: _scatter(v, rows, count) for key, v in routes.items()})


@kernel
def _tail_ends(codes: Codes, starts: Ints, limits: Ints, stops: Mask) -> Ints:
    ends = np.empty_like(starts)
    limit = 0
    for row, start in enumerate(starts):
        while limit < len(limits) and limits[limit] < start:
            limit += 1
        last = min(start + _LONGEST_TAIL, limits[limit] if limit < len(limits) else len(codes))
        at = start
        while at < last:
            at += 1
            # A comma before a digit may be inside a value: 1,200.
            if stops[codes[at - 1]] and not (codes[at - 1] == 44 and 48 <= codes[at] <= 57):
                break
        ends[row] = at
    return ends
