"""Scoring a network on dev data while it trains, and calibrating its confidence there."""

from collections.abc import Sequence

import numpy as np

from medner.arrays import Floats, Mask
from medner.entities import Entities, Origin
from medner.model.network import Network
from medner.model.tagger import Tagger, torch_backend
from medner.training.dataset import Prepared

_ENTITIES_A_BIN = 200
_MOST_BINS = 20


class Validation:
    def __init__(self, network: Network, dev: Sequence[Prepared], device: str) -> None:
        backend = torch_backend(network, device)
        window = network.architecture.window
        self.tagger = Tagger(network.scheme, window, backend, {})
        self._dev = dev

    def f1(self) -> float:
        """The strict F1 in per cent. Each corpus weighs the same."""
        scores = []
        for part in self._dev:
            right, _ = self._check(part)
            scores.append(200 * right.sum() / max(len(right) + len(part.gold), 1))
        return float(np.mean(scores))

    def calibration(self) -> dict[str, list[float]]:
        """How often entities were right, in equally full bins of rising margin."""
        right, margins = map(np.concatenate, zip(*map(self._check, self._dev), strict=True))
        if not len(right):
            return {"margin": [0.0], "right": [0.5]}
        count = int(np.clip(len(right) // _ENTITIES_A_BIN, 1, _MOST_BINS))
        bins = np.array_split(np.argsort(margins), count)
        shares = [(right[rows].sum() + 1) / (len(rows) + 2) for rows in bins]
        return {
            "margin": [float(np.median(margins[rows])) for rows in bins],
            "right": np.sort(shares).tolist(),  # sorting evens out chance dips between bins
        }

    def _check(self, part: Prepared) -> tuple[Mask, Floats]:
        """For each found entity of a type that the corpus labels: is it right, and its margin."""
        spans, types, margins = self.tagger.find(part.batch, part.batch.sentences)
        names = part.gold.type_names
        number = [names.index(name) if name in names else -1 for name in self.tagger.scheme.types]
        types = np.array(number)[types]
        found = Entities.of(spans[types >= 0], types[types >= 0], names, Origin.MODEL)
        return np.isin(found.keys(), part.gold.keys()), margins[types >= 0]
