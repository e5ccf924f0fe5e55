"""A small network that weighs a remedy against a finding.

Each feature picks one vector. The vectors of the remedy, the finding and the text between them are
summed, and the sum's positive parts vote. medner/training/bundled/treats.py trains it.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from medner.arrays import Floats, Ints, kernel, vector_kernel
from medner.bundled import BUNDLED
from medner.rules.treats.features import VALUES, Features

WEIGHTS = BUNDLED / "models" / "treats" / "weights.safetensors"
SLOT_BITS = 17

_SCATTER = np.uint64(0x9E3779B97F4A7C15)
_COLUMN_BITS = 7
_RIVALRY = 0.3
"""How much a pair loses by a better one with the same remedy, or with the same finding."""


@dataclass(frozen=True, slots=True)
class Scorer:
    row_of_slot: NDArray[np.int16]
    """A run's features are hashed into slots. The rare ones share row 0, which is all zeros."""
    run_vectors: Floats
    between_vectors: Floats
    votes: Floats
    bias: Floats

    def __call__(self, features: Features) -> Floats:
        """How likely each pair is, from 0 to 1."""
        runs = self.row_of_slot[slots_of(features)]
        logits = self.bias + _votes(
            _summed(self.run_vectors, runs),
            _summed(self.between_vectors, between_rows(features)),
            features.remedy,
            features.finding,
            self.votes,
        )
        scores = 1 / (1 + np.exp(-logits))
        lead = _share_of_best(scores, features.remedy) * _share_of_best(scores, features.finding)
        return scores * lead**_RIVALRY


@cache
def bundled_scorer() -> Scorer:
    tensors = load_file(WEIGHTS)
    floats = {name: t.astype(np.float32) for name, t in tensors.items() if name != "slots"}
    row_of_slot = np.zeros(1 << SLOT_BITS, np.int16)
    row_of_slot[tensors["slots"]] = 1 + np.arange(len(tensors["slots"]))
    return Scorer(row_of_slot, **floats)


def slots_of(features: Features) -> Ints:
    """A row of hashed features for each run. A remedy's mean other things than a finding's."""
    values = np.ascontiguousarray(features.runs.T)
    columns = 2 * np.arange(values.shape[1]) + features.is_remedy[:, None]
    keys = (values << _COLUMN_BITS | columns).view(np.uint64)
    return (keys * _SCATTER >> np.uint64(64 - SLOT_BITS)).view(np.int64)


def between_rows(features: Features) -> NDArray[np.int16]:
    """Each value of each feature has a vector for either order of remedy and finding."""
    first_rows = np.arange(features.between.shape[1], dtype=np.int16) * 2 * VALUES
    return features.between + first_rows + features.is_forward[:, None] * np.int16(VALUES)


def _share_of_best(scores: Floats, group: Ints) -> Floats:
    best = np.full(group.max() + 1, np.finfo(np.float32).tiny, np.float32)
    np.maximum.at(best, group, scores)
    return scores / best[group]


@kernel
def _summed(vectors: Floats, rows: NDArray[np.int16]) -> Floats:
    sums = np.zeros((len(rows), vectors.shape[1]), np.float32)
    for number in range(len(rows)):
        _add_up(vectors, rows[number], sums[number])
    return sums


@vector_kernel
def _add_up(vectors: Floats, rows: NDArray[np.int16], total: Floats) -> None:
    for row in rows:
        vector = vectors[row]
        for unit in range(len(total)):
            total[unit] += vector[unit]


@kernel
def _votes(runs: Floats, between: Floats, remedy: Ints, finding: Ints, votes: Floats) -> Floats:
    """A loop rather than a matrix product, whose rounding would depend on the batch."""
    totals = np.zeros(len(between), np.float32)
    for pair in range(len(between)):
        for unit in range(len(votes)):
            total = runs[remedy[pair], unit] + between[pair, unit] + runs[finding[pair], unit]
            totals[pair] += votes[unit] * max(total, np.float32(0))
    return totals
