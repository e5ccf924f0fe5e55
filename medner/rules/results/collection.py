"""Every result of a batch, each with the entity that it belongs to."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import numpy as np

from medner.arrays import Ints, Mask, offsets_of
from medner.batch import Batch
from medner.codes import character_class
from medner.rules.columns import Groups, following, preceding
from medner.rules.layouts import in_notes
from medner.rules.pack import RulePack
from medner.rules.results.prose import ProseReader, Results
from medner.rules.results.result import Result
from medner.rules.tails import (
    ENDS_CLAUSE,
    ENDS_SENTENCE,
    REMEMBERED,
    Sheet,
    read_distinct,
    tails_of,
)
from medner.spans import Spans
from medner.text.lexicon import MISSING, Lexicon

# A label that medner doesn't know may well be a test's.
WITHOUT_RESULTS = ("finding", "imaging", "therapy", "qualifier")

_GOES_ON = character_class("0123456789左右参正O最平一现目控维波细阳约")
_JOINS_NAMES = character_class("/、及和与")
_KINDS = {
    "scale": re.compile("(?:评分|量表|分级|分类|指数)$"),
    "marker": re.compile("(?:基因|染色)$"),
    "pressure": re.compile("血压|收缩压|舒张压|眼压|分压"),
    "angle": re.compile("角|试验|活动|屈|伸|外展|旋|电轴|[斜近远]视"),
}


@dataclass(frozen=True, slots=True)
class Laid:
    """The results that a layout gives, by the end of their name. Places are in the whole text."""

    results: dict[int, Results]


@dataclass(frozen=True, slots=True)
class Collection:
    """The sheet has a row for each result, in the order of the entities."""

    entity: Ints
    sheet: Sheet[Result]


class _Collector:
    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._readings: list[Results] = [()]
        self._which = np.zeros(len(batch.entities), np.int64)
        self._origin = batch.entities.spans.end.copy()

    def read(self, reader: Callable[[str], Results], rows: Ints, tails: Spans) -> None:
        if len(rows):
            readings, which = read_distinct(self._batch.text, tails, reader)
            self._which[rows] = len(self._readings) + which
            self._readings += readings

    def of(self, row: int) -> Results:
        return self._readings[self._which[row]]

    def give(self, row: int, results: Results, origin: int) -> None:
        self._which[row], self._origin[row] = len(self._readings), origin
        self._readings.append(results)

    def collection(self) -> Collection:
        counts = np.fromiter(map(len, self._readings), np.int64, len(self._readings))
        own = Spans.between(offsets_of(counts))[self._which]
        entity = np.repeat(np.arange(len(own)), own.length)
        results = [*chain.from_iterable(self._readings)]
        return Collection(
            entity, Sheet(self._batch.text, results, own.positions(), self._origin[entity])
        )


def collect_results(batch: Batch, rules: RulePack, *, of_findings: bool) -> Collection | None:
    """Those of tests, and what is said of parts of the body: 气管居中.

    With `of_findings`, the readings of a fever or a high blood pressure come instead of the latter.
    """
    spans, text = batch.entities.spans, batch.text
    # What follows the 腹 of 腹痛 is not about it.
    is_last = np.maximum.accumulate(spans.end) == spans.end
    tests = np.flatnonzero(is_last & ~batch.are(*WITHOUT_RESULTS))
    others = _findings_with_readings(batch, rules) if of_findings else _described(batch, rules)
    others = others[is_last[others] & in_notes(batch, spans.start[others])]
    if not len(tests) + len(others):
        return None
    reader, collector = rules.compiled(ProseReader), _Collector(batch)

    if of_findings:
        limits = spans.start[np.union1d(tests, others)]
        collector.read(
            reader.peak, others, tails_of(text, spans.end[others], limits, ENDS_SENTENCE)
        )
    else:
        tails = tails_of(text, spans.end[others], spans.start, ENDS_CLAUSE)
        collector.read(reader.description, others, tails)

    # A bracket after a name is read through: 白细胞(WBC)12.
    names = spans.start[~batch.are("qualifier", "finding")]
    names = names[text.codes[names - 1] != ord("(")]
    tails = tails_of(text, spans.end[tests], names, ENDS_CLAUSE, _GOES_ON)
    kinds, kind_of = read_distinct(text, spans[tests], rules.compiled(_Kinds).of)
    for kind in set(kinds):
        chosen = np.array([other == kind for other in kinds])[kind_of]
        collector.read(getattr(reader, kind), tests[chosen], tails[chosen])

    for run, tail in _lists_of_names(batch, tests, tails):
        _share(collector, reader, tests[run].tolist(), text.string[tail], tail.start)
    if laid := batch.reading(Laid):
        for row in tests[np.isin(spans.end[tests], [*laid.results])].tolist():
            collector.give(row, laid.results[spans.end[row]], 0)
    return collector.collection()


def _described(batch: Batch, rules: RulePack) -> Ints:
    follows = batch.text.codes[batch.entities.spans.end]
    return np.flatnonzero(batch.are("body_part") & rules.compiled(_opens_description)[follows])


def _findings_with_readings(batch: Batch, rules: RulePack) -> Ints:
    listed = rules.compiled(_measured_findings).lookup(batch.text.codes, batch.entities.spans)
    return np.flatnonzero(batch.are("finding") & (listed != MISSING))


def _measured_findings(rules: RulePack) -> Lexicon:
    return Lexicon(rules["results"]["measured_findings"])


def _lists_of_names(batch: Batch, tests: Ints, tails: Spans) -> Iterator[tuple[slice, slice]]:
    """Each run of `tests` such as ALT/AST or ER、PR, and the words after it."""
    spans = batch.entities.spans[tests]
    goes_on = _JOINS_NAMES[batch.text.codes[spans.end]]
    goes_on &= following(spans.start, MISSING) == spans.end + 1
    if goes_on.any():
        runs = Groups(~preceding(goes_on, False))
        wanted = (runs.last > runs.first) & (tails.length[runs.last] > 1)
        for first, last in zip(
            runs.first[wanted].tolist(), runs.last[wanted].tolist(), strict=True
        ):
            yield slice(first, last + 1), slice(tails.start[last], tails.end[last])


def _share(collector: _Collector, reader: ProseReader, rows: list[int], tail: str, at: int) -> None:
    """A number each, or the same words for all."""
    if shares := reader.shares(tail, len(rows)):
        for row, share in zip(rows, shares, strict=True):
            collector.give(row, (share,), at)
    elif (last := collector.of(rows[-1])) and ("均" in tail[:2] or not _has_number(last)):
        for row in rows[:-1]:
            collector.give(row, last, at)


def _has_number(results: Results) -> bool:
    return any(result.is_number or result.value is not None for result in results)


class _Kinds:
    """Which of ProseReader's readers a name calls for."""

    def __init__(self, rules: RulePack) -> None:
        results = rules["results"]
        self._listed = {
            **dict.fromkeys(results["scales"], "scale"),
            **dict.fromkeys([*results["stains"], *results["genes"]], "marker"),
            **dict.fromkeys(rules["values"]["blood_pressures"], "pressure"),
        }
        self.of = lru_cache(REMEMBERED)(self._of)

    def _of(self, name: str) -> str:
        by_words = (kind for kind, words in _KINDS.items() if words.search(name))
        return self._listed.get(name) or next(by_words, "test")


def _opens_description(rules: RulePack) -> Mask:
    lists = [rules["results"]["shades"], rules["results"]["qualities"], rules["values"]["results"]]
    return character_class("均呈叩:" + "".join(word[0] for word in chain(*lists)))
