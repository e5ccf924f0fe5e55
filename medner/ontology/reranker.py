"""A small learned model of whether a name means what a mention does.

A pair's score is a small network's reading of its measures, plus a weight for each of its clues.
The weights belong to no table, so they serve any.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from medner.arrays import Floats, Ints, kernel
from medner.ontology.features import Features
from medner.ontology.wording import LINKING

WEIGHTS = LINKING / "reranker.safetensors"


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
        for measure in range(len(hidden)):
            for unit in range(len(units)):
                units[unit] += measures[row, measure] * hidden[measure, unit]
        score = 0.0
        for unit in range(len(units)):
            score += max(units[unit], 0) * output[unit]
        for clue in clues[offsets[row] : offsets[row + 1]]:
            score += clue_weights[clue]
        odds[row] = np.exp(score)
    return odds
