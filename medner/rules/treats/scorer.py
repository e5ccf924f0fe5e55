"""A small network that weighs a remedy against a finding.

It walks from the remedy to the finding. Each mark on the way fades its state and adds to it, so a
full stop can undo a 治. The state is added to the vectors of the two runs and of their distance,
and the sum's positive parts vote. medner/training/bundled/treats.py trains it.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from medner.arrays import Floats, Ints, kernel, vector_kernel
from medner.bundled import BUNDLED
from medner.rules.treats.features import Features

WEIGHTS = BUNDLED / "models" / "treats" / "weights.safetensors"
SLOT_BITS = 17

_SCATTER = np.uint64(0x9E3779B97F4A7C15)
_COLUMN_BITS = 7
_RIVALRY = 0.3
"""How much a pair loses by a better one with the same remedy, or with the same finding."""


class Network(NamedTuple):
    row_of_slot: NDArray[np.int16]
    """A run's features are hashed into slots. The rare ones share row 0, which is all zeros."""
    run_vectors: Floats
    # The rest have two parts: for a finding before its remedy, and for one after it.
    fades: Floats
    inputs: Floats
    """With `fades`, a row for each kind of mark."""
    distances: Floats
    votes: Floats
    bias: Floats


@cache
def bundled_network() -> Network:
    tensors = load_file(WEIGHTS)
    slots = tensors.pop("slots")
    row_of_slot = np.zeros(1 << SLOT_BITS, np.int16)
    row_of_slot[slots] = 1 + np.arange(len(slots))
    return Network(row_of_slot, **{name: t.astype(np.float32) for name, t in tensors.items()})


def pair_scores(features: Features, least: float) -> Floats:
    """Each pair's score, of at most 1. Those that reach `least` are one another's rivals."""
    network, remedy, finding = bundled_network(), features.remedy, features.finding
    runs = _summed(network.run_vectors, network.row_of_slot.take(slots_of(features)))
    logits = _walk(
        network[2:], runs, features.kinds, features.mark, remedy, finding, features.distance
    )
    scores = 1 / (1 + np.exp(-logits))
    (rows,) = (scores >= least).nonzero()
    remedy, finding, likely = remedy[rows], finding[rows], scores[rows]

    best = np.zeros(len(runs), np.float32)
    np.maximum.at(best, remedy, likely)
    np.maximum.at(best, finding, likely)
    scores[rows] *= (likely / best[remedy] * likely / best[finding]) ** _RIVALRY
    return scores


def slots_of(features: Features) -> Ints:
    """A column of hashed features for each run. A remedy's mean other things than a finding's."""
    keys = features.runs << _COLUMN_BITS
    keys += 2 * np.arange(len(keys))[:, None]
    keys += features.is_remedy
    hashes = keys.view(np.uint64)
    hashes *= _SCATTER
    hashes >>= np.uint64(64 - SLOT_BITS)
    return keys


@kernel
def _summed(vectors: Floats, rows: NDArray[np.int16]) -> Floats:
    """The sum of the vectors that each column of `rows` picks."""
    sums = np.zeros((rows.shape[1], vectors.shape[1]), np.float32)
    for run in range(len(sums)):
        for row in rows[:, run]:
            if row:
                _add(sums[run], vectors[row])
    return sums


@kernel
def _walk(
    weights: tuple[Floats, ...],
    runs: Floats,
    kinds: NDArray[np.uint8],
    mark: Ints,
    remedies: Ints,
    findings: Ints,
    distance: Ints,
) -> Floats:
    """Each pair's logit. A walk goes on from the pair before, if that is on its way."""
    fades, inputs, distances, votes, bias = weights
    logits = np.empty(len(remedies), np.float32)
    state, total = np.zeros(runs.shape[1], np.float32), np.zeros(runs.shape[1], np.float32)
    walk, at = (-1, 0), 0
    for pair in range(len(remedies)):
        remedy, finding = remedies[pair], findings[pair]
        side, step = (1, 1) if finding > remedy else (0, -1)
        if walk != (remedy, side):
            walk, at = (remedy, side), mark[remedy] + step
            state[:] = 0
        while at != mark[finding]:
            _pass(state, fades[side, kinds[at]], inputs[side, kinds[at]])
            at += step
        total[:] = 0
        for part in (state, runs[remedy], runs[finding], distances[side, distance[pair]]):
            _add(total, part)
        logits[pair] = bias[side] + _vote(total, votes[side])
    return logits


@vector_kernel
def _add(total: Floats, vector: Floats) -> None:
    for unit in range(len(total)):
        total[unit] += vector[unit]


@vector_kernel
def _pass(state: Floats, fade: Floats, added: Floats) -> None:
    for unit in range(len(state)):
        state[unit] = state[unit] * fade[unit] + added[unit]


@vector_kernel
def _vote(total: Floats, votes: Floats) -> float:
    """A loop rather than a matrix product, whose rounding would depend on the batch."""
    for unit in range(len(total)):
        total[unit] = votes[unit] * max(total[unit], np.float32(0))
    return total.sum()
