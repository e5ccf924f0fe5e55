"""An averaged perceptron that must be right by a margin, while some features are hidden."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from medner.arrays import Floats, Ints, kernel
from medner.folding import FoldedText, fold
from medner.ontology.catalog import load_ontology
from medner.privacy.features import TEMPLATES, Knowledge, columns
from medner.privacy.tagger import (
    ALONE,
    FIRST,
    INSIDE,
    KINDS,
    LAST,
    OUTSIDE,
    SLOTS,
    TAGS,
    IdentifierTagger,
    best_tags,
    feature_slots,
    forbidden_steps,
    tag_scores,
)
from medner.spans import Spans
from medner.training.bundled.labels import Passage
from medner.training.privacy.material import UNKNOWN, Material

_NOT_LABELLED = -1
_EPOCHS = 20
_MARGIN = 400.0
_DROPOUT = 0.3
_LEANINGS = (250.0, 400.0, 400.0)
"""Towards each of KINDS, for each character. Chosen on training notes that were held out."""
_BY_PLACE = (0.6, 1.0, 1.0, 0.6)
"""Less for a first character: it is safer to lengthen an identifier than to open one."""
_PASSAGES_AT_A_TIME = 2_000


def train(material: Material) -> IdentifierTagger:
    perceptron = Perceptron(material.knowledge)
    for _ in range(_EPOCHS):
        perceptron.learn(material.epoch())
    return perceptron.tagger()


class Perceptron:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge, self._ontology = knowledge, load_ontology()
        # The rows after the slots are the steps from each tag.
        self._weights = np.zeros((SLOTS + TAGS, TAGS), np.float32)
        self._dated_changes = np.zeros(self._weights.shape, np.float64)
        self._seen = 0

    def learn(self, passages: Sequence[Passage]) -> None:
        for first in range(0, len(passages), _PASSAGES_AT_A_TIME):
            some = passages[first : first + _PASSAGES_AT_A_TIME]
            text = fold([passage.text for passage in some])
            table = columns(text, self._ontology.match(text).spans, self._knowledge)
            task = table, text.documents.end, _right_tags(some, text), TEMPLATES, forbidden_steps()
            _learn(*task, self._weights, self._dated_changes, self._seen)
            self._seen += len(some)

    def tagger(self) -> IdentifierTagger:
        mean = self._weights - self._dated_changes / self._seen
        scale = np.iinfo(np.int8).max / np.abs(mean[:SLOTS]).max()
        mean *= scale
        weights = mean[:SLOTS].round().astype(np.int8)
        leaning = (scale * np.append(0, np.outer(_LEANINGS, _BY_PLACE))).astype(np.float32)
        return IdentifierTagger(self._knowledge, weights, mean[SLOTS:].astype(np.float32), leaning)


def _right_tags(passages: Sequence[Passage], text: FoldedText) -> Ints:
    rows = [
        (offset + start, offset + end, (*KINDS, UNKNOWN).index(kind))
        for offset, passage in zip(text.source_offsets, passages, strict=False)
        for start, end, kind, _ in passage.mentions
        if kind in (*KINDS, UNKNOWN)
    ]
    start, end, kind = np.array(rows, np.int64).reshape(-1, 3).T
    spans, base = text.from_source(Spans(start, end)), 1 + 4 * kind
    tags = np.full(len(text), OUTSIDE)
    tags[spans.positions()] = base.repeat(spans.length) + INSIDE
    tags[spans.start] = base + FIRST
    tags[spans.end - 1] = base + np.where(spans.length > 1, LAST, ALONE)
    return np.where(tags < TAGS, tags, _NOT_LABELLED)


@kernel
def _learn(
    table: Ints,
    ends: Ints,
    right: Ints,
    templates: Ints,
    forbidden: Floats,
    weights: Floats,
    dated_changes: NDArray[np.float64],
    seen: int,
) -> None:
    np.random.seed(seen)
    start = 0
    for end in ends:
        shown = templates[np.random.random(len(templates)) >= _DROPOUT]
        slots, tags = feature_slots(table[start:end], shown), right[start:end]
        scores = tag_scores(slots, weights)
        for at, tag in enumerate(tags):
            if tag != _NOT_LABELLED:
                scores[at, tag] -= _MARGIN
        guess = best_tags(scores, weights[SLOTS:] + forbidden)
        for at in range(len(tags)):
            before = (tags[at - 1], guess[at - 1]) if at else (OUTSIDE, OUTSIDE)
            if min(tags[at], before[0]) == _NOT_LABELLED:
                continue
            for earlier, tag, change in ((before[0], tags[at], 1), (before[1], guess[at], -1)):
                weights[SLOTS + earlier, tag] += change
                dated_changes[SLOTS + earlier, tag] += change * seen
                if tags[at] != guess[at]:
                    for slot in slots[at]:
                        weights[slot, tag] += change
                        dated_changes[slot, tag] += change * seen
        start, seen = end, seen + 1
