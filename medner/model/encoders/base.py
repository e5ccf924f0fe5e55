"""What encoders share."""

import torch
from torch import Tensor, nn

from medner.model.encoders.embeddings import Embeddings
from medner.model.features import Featuriser


class Encoder(nn.Module):
    """Maps ids by step, sequence and column, and the sequences' lengths, to states.

    No state may depend on padding.
    """

    embeddings: Embeddings
    width: int
    """Of the states."""

    @property
    def footprint(self) -> int:
        """In proportion to the memory that a character takes on its way through."""
        return max(self.width, self.embeddings.table.embedding_dim)

    def load_pretrained(self, features: Featuriser) -> list[nn.Parameter]:
        """Take over published weights before training, and say which they are."""
        return []

    def config(self) -> dict[str, object]:
        """What building this encoder again needs besides its recipe, so that no hub is asked."""
        return {}


class SequenceDropout(nn.Dropout):
    """Drops the same units at every step of a sequence."""

    def forward(self, input: Tensor) -> Tensor:
        return input * super().forward(torch.ones_like(input[:1])) if self.training else input
