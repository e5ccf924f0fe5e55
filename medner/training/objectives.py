"""What training minimises. Each is a module that maps a minibatch to a summed loss."""

import torch
from torch import Tensor, nn

from medner.model.network import Network
from medner.model.sequences import within
from medner.training.dataset import Minibatch

_HIDDEN_SHARE = 0.2


class Labelling(nn.Module):
    """The tags should be among those that the labels leave possible."""

    dropout: Tensor

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        shares = [spec.dropout for spec in network.architecture.features.values()]
        self.register_buffer("dropout", torch.tensor(shares), persistent=False)

    def forward(self, minibatch: Minibatch) -> Tensor:
        ids, lengths, possible = minibatch
        ids = ids * (torch.rand(ids.shape, device=ids.device) >= self.dropout)
        with _mixed_precision(ids):
            scores = self.network(ids, lengths)
        return self.network.decoder.loss(scores, lengths, possible)


class GuessingCharacters(nn.Module):
    """A masked language model, which needs no labels."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.encoder = network.encoder
        count, width = self.encoder.embeddings.characters.shape
        self.head = nn.Sequential(nn.Linear(self.encoder.width, width), nn.LayerNorm(width))
        self.bias = nn.Parameter(torch.zeros(count))

    def forward(self, minibatch: Minibatch) -> Tensor:
        characters, lengths = minibatch.ids[..., 0], minibatch.lengths
        # Half of the hidden characters come in pairs, since one is easily told from its word.
        chance = torch.rand(characters.shape, device=characters.device) / _HIDDEN_SHARE
        hidden = ((chance < 0.75) | (chance < 0.25).roll(1, 0)) & within(lengths, len(chance))
        ids = torch.zeros_like(minibatch.ids)  # the other features would give the answer away
        ids[..., 0] = characters * ~hidden
        with _mixed_precision(ids):
            guess = self.head(self.encoder(ids, lengths)[hidden])
            scores = nn.functional.linear(guess, self.encoder.embeddings.characters, self.bias)
        answers = characters[hidden].long()
        return nn.functional.cross_entropy(scores.float(), answers, reduction="sum") / _HIDDEN_SHARE


def _mixed_precision(ids: Tensor) -> torch.autocast:
    enabled = ids.is_cuda and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast("cuda", torch.bfloat16, enabled=enabled)
