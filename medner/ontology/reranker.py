"""A small learned model of whether a name means what a mention does.

A pair's score is a small network's reading of its measures, plus a weight for each of its clues.
The weights belong to no table, so they serve any.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from medner.ontology.features import Features
from medner.ontology.wording import LINKING

WEIGHTS = LINKING / "reranker.safetensors"


class Reranker:
    def __init__(self, tensors: Mapping[str, np.ndarray] | None = None) -> None:
        tensors = tensors or load_file(WEIGHTS)
        self.threshold, self.procedure_threshold = tensors["thresholds"].tolist()
        """The least score of a link. Both are over a half."""
        names = ("clues", "hidden", "hidden_bias", "output")
        self._clues, self._hidden, self._bias, self._output = (
            tensors[name].astype(np.float64) for name in names
        )

    def odds(self, features: Features) -> NDArray[np.float64]:
        """Of each pair, against its mention having no concept.

        In double precision, so that a score as rounded doesn't depend on its batch.
        """
        units = np.maximum(features.measures.astype(np.float64) @ self._hidden + self._bias, 0)
        clues = np.bincount(features.pair_of_clue, self._clues[features.clues], len(units))
        return np.exp(units @ self._output + clues)
