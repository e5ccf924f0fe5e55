"""Precision, recall and F1, strict and overlapping."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medner.training.examples import Example, Label

_RESAMPLES = 1_000


class Score(NamedTuple):
    """In per cent."""

    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Comparison:
    """Gold and found labels of the same texts."""

    gold: Sequence[Example]
    found: Sequence[Example]

    def only(self, *types: str) -> "Comparison":
        gold, found = (
            [Example(text, [x for x in labels if x.type in types]) for text, labels in examples]
            for examples in (self.gold, self.found)
        )
        return Comparison(gold, found)

    @property
    def support(self) -> int:
        return sum(len(set(example.labels)) for example in self.gold)

    def score(self, *, strict: bool = True) -> Score:
        """Unless `strict`, any overlap with a label of the same type counts as a hit."""
        return Score(*map(float, _rates(self._counts(strict).sum(0))))

    def interval(self) -> tuple[float, float]:
        """A 95% bootstrap interval of the strict F1, resampling whole texts."""
        counts, random = self._counts(True), np.random.default_rng(0)
        draws = (random.integers(len(counts), size=len(counts)) for _ in range(_RESAMPLES))
        low, high = np.percentile([_rates(counts[draw].sum(0))[2] for draw in draws], [2.5, 97.5])
        return float(low), float(high)

    def errors(self) -> Iterator[tuple[int, str, Label]]:
        """The index of a text, "missed" or "extra", and the label."""
        for index, (gold, found) in enumerate(self._pairs()):
            for label in sorted(gold ^ found):
                yield index, "missed" if label in gold else "extra", label

    def _pairs(self) -> Iterator[tuple[set[Label], set[Label]]]:
        for gold, found in zip(self.gold, self.found, strict=True):
            yield set(gold.labels), set(found.labels)

    def _counts(self, strict: bool) -> NDArray[np.int64]:
        """For each text: right among the found, found, recalled among the gold, gold."""
        hits = (lambda some, others: len(some & others)) if strict else _overlapping
        rows = [(hits(f, g), len(f), hits(g, f), len(g)) for g, f in self._pairs()]
        return np.array(rows, np.int64).reshape(-1, 4)


def _overlapping(some: set[Label], others: set[Label]) -> int:
    covered = {(at, x.type) for x in others for at in range(x.start, x.end)}
    return sum(any((at, x.type) in covered for at in range(x.start, x.end)) for x in some)


def _rates(counts: NDArray[np.int64]) -> tuple[float, float, float]:
    right, found, recalled, gold = counts
    precision, recall = 100 * right / max(found, 1), 100 * recalled / max(gold, 1)
    return precision, recall, 2 * precision * recall / max(precision + recall, 1e-9)
