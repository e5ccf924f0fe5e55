"""Two-way recurrent encoders."""

import torch
from torch import Tensor, nn

from medner.model.architecture import RnnSpec
from medner.model.encoders.base import Embeddings, Encoder, SequenceDropout
from medner.model.features import Featuriser
from medner.model.onnx_backend import INPUT_BOUND
from medner.model.sequences import reverse


class RnnEncoder(Encoder):
    def __init__(self, spec: RnnSpec, features: Featuriser, dropout: float) -> None:
        super().__init__()
        self.width = 2 * spec.hidden
        self.embeddings = Embeddings(features.sizes, spec.width, scale=0.3)
        self.dropout = SequenceDropout(dropout)
        # Two one-way networks, since torch's packed sequences are several times slower.
        self.onward = nn.LSTM(spec.width, spec.hidden)
        self.backward = nn.LSTM(spec.width, spec.hidden)

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        inputs = self.dropout(self.embeddings(ids).clamp(-INPUT_BOUND, INPUT_BOUND))
        onward = self.onward(inputs)[0]
        backward = reverse(self.backward(reverse(inputs, lengths))[0], lengths)
        return self.dropout(torch.cat([onward, backward], -1))
