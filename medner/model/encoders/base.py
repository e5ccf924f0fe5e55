"""What encoders share."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from medner.model.features import Featuriser


class Embeddings(nn.Module):
    """The sum of one vector for each feature. One table holds them all, feature after feature."""

    first_rows: Tensor

    def __init__(self, sizes: Sequence[int], width: int, *, scale: float) -> None:
        """Characters, the first feature, start random at `scale`. The others start at zero."""
        super().__init__()
        self.table = nn.Embedding(sum(sizes), width)
        self._characters = sizes[0]
        first_rows = torch.tensor([0, *sizes[:-1]]).cumsum(0)
        self.register_buffer("first_rows", first_rows, persistent=False)
        nn.init.zeros_(self.table.weight)
        nn.init.normal_(self.characters, std=scale)

    @property
    def characters(self) -> Tensor:
        return self.table.weight[: self._characters]

    def forward(self, ids: Tensor) -> Tensor:
        return self.table(ids + self.first_rows).sum(-2)


class Encoder(nn.Module):
    """Maps ids by step, sequence and feature, and the sequences' lengths, to states.

    No state may depend on padding.
    """

    embeddings: Embeddings
    width: int
    """Of the states."""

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
