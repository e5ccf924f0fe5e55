"""A small learned model of whether a name means what a mention does.

A pair's score is a small network's reading of how the two overlap, plus a weight for each
character that one has and the other lacks. Those weights say that 左 may go and that 瘤 may
become 病损. They belong to no table, so they serve any.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from medner.arrays import Codes, Floats, Ints, Mask, inner_kernel, kernel
from medner.ontology.wording import LINKING, Terms

WEIGHTS = LINKING / "reranker.safetensors"
LONGEST = 64
"""Longer terms are linked by their spelling alone."""
CLUES = 1 << 18
MEASURES = 17

_SWAPS = 8
_DROPPED, _ADDED, _IMPLIED, _SHARED, _SWAPPED, _ENDINGS, _NAME, _CUE = range(8)


@dataclass(frozen=True, slots=True)
class Features:
    """What the model sees of some pairs."""

    measures: Floats
    """A row for each pair."""
    clues: NDArray[np.int32]
    """Hashed facts about single characters, pair by pair."""
    offsets: Ints

    @classmethod
    def of(cls, mentions: Terms, broader: Terms, names: Terms, likeness: Floats) -> Self:
        return cls(*_features(mentions.arrays(), broader.arrays(), names.arrays(), likeness))


class Reranker:
    def __init__(self, tensors: Mapping[str, np.ndarray] | None = None) -> None:
        tensors = tensors or load_file(WEIGHTS)
        self.threshold, self.procedure_threshold = tensors["thresholds"].tolist()
        """The least score of a link. Both are over a half."""
        names = ("clues", "hidden", "hidden_bias", "output")
        self._weights = [tensors[name].astype(np.float32) for name in names]

    def odds(self, features: Features) -> NDArray[np.float64]:
        """The odds of each pair, against the table having no concept for the mention."""
        return _odds(features.measures, features.clues, features.offsets, *self._weights)


@kernel
def _odds(
    measures: Floats,
    clues: NDArray[np.int32],
    offsets: Ints,
    clue_weights: Floats,
    hidden: Floats,
    hidden_bias: Floats,
    output: Floats,
) -> NDArray[np.float64]:
    # Not a matrix product, whose rounding would depend on the size of the batch.
    odds = np.empty(len(measures))
    units = np.empty_like(hidden_bias)
    for row in range(len(measures)):
        for unit in range(len(units)):
            units[unit] = hidden_bias[unit]
        for measure in range(MEASURES):
            for unit in range(len(units)):
                units[unit] += measures[row, measure] * hidden[measure, unit]
        score = 0.0
        for unit in range(len(units)):
            score += max(units[unit], 0) * output[unit]
        for clue in clues[offsets[row] : offsets[row + 1]]:
            score += clue_weights[clue]
        odds[row] = np.exp(score)
    return odds


@kernel
def _features(
    mentions: tuple[Codes, Ints, Ints],
    broader: tuple[Codes, Ints, Ints],
    names: tuple[Codes, Ints, Ints],
    likeness: Floats,
) -> tuple[Floats, NDArray[np.int32], Ints]:
    characters = (mentions[2] - mentions[1]).sum() + (names[2] - names[1]).sum()
    clues = np.empty(3 * characters + (_SWAPS**2 + 2) * len(likeness), np.int32)
    offsets = np.zeros(len(likeness) + 1, np.int64)
    measures = np.empty((len(likeness), MEASURES), np.float32)
    kept, kept_pair, found, found_pair, implied, implied_pair = np.zeros((6, LONGEST), np.bool_)
    size = 0
    for row in range(len(likeness)):
        # Each term comes with its line feed, which makes a pair with its last character.
        mention = mentions[0][mentions[1][row] : mentions[2][row] + 1]
        name = names[0][names[1][row] : names[2][row] + 1]
        broad = broader[0][broader[1][row] : broader[2][row] + 1]
        length, name_length = len(mention) - 1, len(name) - 1
        n_kept, n_kept_pairs = _overlap(mention, name, kept, kept_pair)
        n_found, n_found_pairs = _overlap(name, mention, found, found_pair)
        _overlap(name, broad, implied, implied_pair)

        for at in range(length):
            if not kept[at]:
                clues[size] = _clue(_DROPPED, mention[at], 0)
                size += 1
            if not kept_pair[at]:
                clues[size] = _clue(_DROPPED, mention[at], mention[at + 1])
                size += 1

        n_added = n_swapped = n_implied_pairs = whole = 0
        for at in range(name_length):
            kind = _SHARED if found[at] else _IMPLIED if implied[at] else _ADDED
            pair_kind = _SHARED if found_pair[at] else _IMPLIED if implied_pair[at] else _ADDED
            clues[size] = _clue(kind, name[at], 0)
            clues[size + 1] = _clue(pair_kind, name[at], name[at + 1])
            size += 2
            n_added += kind == _ADDED
            n_implied_pairs += pair_kind == _IMPLIED
            whole = _clue(_NAME, whole, name[at])
            if not found[at] and n_swapped < _SWAPS:
                n_swapped += 1
                swaps = 0
                for there in range(length):
                    if not kept[there] and swaps < _SWAPS:
                        clues[size] = _clue(_SWAPPED, mention[there], name[at])
                        size += 1
                        swaps += 1
        clues[size] = _clue(_ENDINGS, mention[length - 1], name[name_length - 1])
        clues[size + 1] = whole
        size += 2
        for at in range(length):
            clues[size] = _clue(_CUE, whole, mention[at])
            size += 1
        offsets[row + 1] = size

        measures[row] = (
            np.float64(likeness[row]),
            n_kept / length,
            n_kept_pairs / length,
            n_found / name_length,
            n_found_pairs / name_length,
            n_added / name_length,
            n_implied_pairs / name_length,
            np.log(1 + length - n_kept),
            np.log(1 + name_length - n_found),
            np.log(1 + n_added),
            np.log(1 + name_length - n_found_pairs),
            np.log(length) - 2,
            np.log(name_length) - 2,
            1.0 * kept[0],
            1.0 * kept[length - 1],
            1.0 * found[0],
            1.0 * found_pair[name_length - 1],
        )
    return measures, clues[:size], offsets


@inner_kernel
def _overlap(term: Codes, other: Codes, single: Mask, pair: Mask) -> tuple[int, int]:
    """Mark and count the characters of `term`, and the pairs, that `other` has too."""
    singles = pairs = 0
    for at in range(len(term) - 1):
        has_single = has_pair = False
        for there in range(len(other) - 1):
            same = term[at] == other[there]
            has_single |= same
            has_pair |= same & (term[at + 1] == other[there + 1])
        single[at], pair[at] = has_single, has_pair
        singles += has_single
        pairs += has_pair
    return singles, pairs


@inner_kernel
def _clue(kind: int, first: int, second: int) -> int:
    return ((kind << 42 | first << 21 | second) * 0x2545F4914F6CDD1D >> 40) & CLUES - 1
