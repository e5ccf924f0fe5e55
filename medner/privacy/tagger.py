"""Tags names, places and organisations: a linear model over hashed features, and Viterbi."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

from medner.arrays import Floats, Ints, Mask, kernel
from medner.bundled import BUNDLED
from medner.folding import FoldedText
from medner.privacy.features import TEMPLATES, UNUSED, Knowledge, columns
from medner.privacy.identifiers import NAME, ORGANISATION, PLACE
from medner.spans import Spans

WEIGHTS = BUNDLED / "privacy" / "tagger.safetensors"
KINDS = (NAME, PLACE, ORGANISATION)
OUTSIDE = 0
FIRST, INSIDE, LAST, ALONE = range(4)
"""A character's place in an identifier. Its tag is `1 + 4 * kind + place`."""
TAGS = 1 + 4 * len(KINDS)
SLOTS = 1 << 18
_NEVER = np.float32(-1e9)
_STOPS = np.array([ord(mark) for mark in ",、;。:?!"])
"""No identifier runs across one, however strange the words on both sides."""


def forbidden_steps() -> Floats:
    """What to add to the score of each step from one tag to another."""
    kind, place = np.divmod(np.arange(TAGS) - 1, 4)
    is_open = (kind >= 0) & np.isin(place, (FIRST, INSIDE))
    goes_on = (kind >= 0) & np.isin(place, (INSIDE, LAST))
    may_follow = np.where(is_open[:, None], goes_on & (kind[:, None] == kind), ~goes_on)
    return np.where(may_follow, np.float32(0), _NEVER)


@dataclass(frozen=True)
class IdentifierTagger:
    knowledge: Knowledge
    weights: NDArray[np.int8]
    """By a feature's slot, and tag."""
    steps: Floats
    leaning: Floats
    """Added to each tag's score. A miss does more harm than a false alarm."""

    @classmethod
    def load(cls, path: Path = WEIGHTS) -> Self:
        arrays = load_file(path)
        return cls(Knowledge(*map(arrays.pop, Knowledge._fields)), **arrays)

    def save(self, path: Path) -> None:
        arrays: dict[str, NDArray] = self.knowledge._asdict()
        arrays.update(weights=self.weights, steps=self.steps, leaning=self.leaning)
        path.write_bytes(save(arrays))

    def __call__(self, text: FoldedText, terms: Spans) -> tuple[Spans, Ints]:
        """Disjoint spans, and the index in KINDS of each."""
        table, steps = columns(text, terms, self.knowledge), self.steps + forbidden_steps()
        is_stop, ends = np.isin(text.codes, _STOPS), text.documents.end
        tags = _tag(table, is_stop, ends, TEMPLATES, self.weights, steps, self.leaning)
        kind, place = np.divmod(tags - 1, 4)
        start = np.flatnonzero((kind >= 0) & np.isin(place, (FIRST, ALONE)))
        last = np.flatnonzero((kind >= 0) & np.isin(place, (LAST, ALONE)))
        return Spans(start, last + 1), kind[start]


@kernel
def feature_slots(table: Ints, templates: Ints) -> NDArray[np.int32]:
    """By character and template, for the columns of one document."""
    slots = np.empty((len(table), len(templates)), np.int32)
    for at in range(len(table)):
        for template in range(len(templates)):
            state = templates[template, 0, 0] + 1
            for part in range(1, templates.shape[1]):
                column, there = templates[template, part, 0], at + templates[template, part, 1]
                if column != UNUSED:
                    value = table[there, column] if 0 <= there < len(table) else -1
                    state = (state * 1_000_003 + value) * 0x2545F4914F6CDD1D
                    state ^= state >> 29
            slots[at, template] = state & SLOTS - 1
    return slots


@kernel
def tag_scores(slots: NDArray[np.int32], weights: NDArray) -> Floats:
    scores = np.zeros((len(slots), TAGS), np.float32)
    for at in range(len(slots)):
        for template in range(slots.shape[1]):
            slot = slots[at, template]
            for tag in range(TAGS):
                scores[at, tag] += weights[slot, tag]
    return scores


@kernel
def best_tags(scores: Floats, steps: Floats) -> Ints:
    """The best path that starts and ends outside. A document's last character is a line feed."""
    came_from = np.zeros((len(scores), TAGS), np.int8)
    best, following = steps[OUTSIDE] + scores[0], np.empty(TAGS, np.float32)
    for at in range(1, len(scores)):
        for tag in range(TAGS):
            top, source = best[0] + steps[0, tag], 0
            for earlier in range(1, TAGS):
                if best[earlier] + steps[earlier, tag] > top:
                    top, source = best[earlier] + steps[earlier, tag], earlier
            following[tag], came_from[at, tag] = top + scores[at, tag], source
        for tag in range(TAGS):  # Relative scores stay exact in a long text.
            best[tag] = following[tag] - following[OUTSIDE]
    tags = np.zeros(len(scores), np.int64)
    for at in range(len(scores) - 1, 0, -1):
        tags[at - 1] = came_from[at, tags[at]]
    return tags


@kernel
def _tag(
    table: Ints,
    is_stop: Mask,
    ends: Ints,
    templates: Ints,
    weights: NDArray,
    steps: Floats,
    leaning: Floats,
) -> Ints:
    tags, start = np.empty(len(table), np.int64), 0
    for end in ends:
        scores = tag_scores(feature_slots(table[start:end], templates), weights)
        for at in range(end - start):
            for tag in range(OUTSIDE + 1, TAGS):
                scores[at, tag] += _NEVER if is_stop[start + at] else leaning[tag]
        for at, tag in enumerate(best_tags(scores, steps)):
            tags[start + at] = tag
        start = end
    return tags
