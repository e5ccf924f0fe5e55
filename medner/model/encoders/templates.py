"""Feature templates, which make a CRF decoder a classic linear-chain CRF."""

import torch
from torch import Tensor, nn

from medner.model.architecture import Architecture, TemplateSpec
from medner.model.encoders.base import Encoder
from medner.model.encoders.embeddings import Embeddings
from medner.model.features import Featuriser
from medner.model.sequences import within


class TemplateEncoder(Encoder):
    """Each feature's value has its own weights for each offset in the window, and all are added."""

    def __init__(self, spec: TemplateSpec, whole: Architecture, features: Featuriser) -> None:
        super().__init__()
        self.width, self._window = spec.width, spec.window
        # Far weights are scaled down, so it takes more evidence to make them count.
        self._trust = [1 / max(1, offset**2) for offset in range(-spec.window, spec.window + 1)]
        offsets = len(self._trust)
        self.embeddings = Embeddings(whole, features, offsets * spec.width, scale=0.0)
        self.dropout = nn.Dropout(whole.dropout)

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        steps = len(ids)
        weights = self.dropout(self.embeddings(ids, lengths)) * within(lengths, steps)[..., None]
        padded = nn.functional.pad(weights, (0, 0, 0, 0, self._window, self._window))
        by_offset = padded.split(self.width, -1)
        shifted = [part[n : n + steps] * self._trust[n] for n, part in enumerate(by_offset)]
        return torch.stack(shifted).sum(0)
