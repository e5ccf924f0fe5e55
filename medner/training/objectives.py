"""What training minimises. Each is a module that maps a minibatch to a summed loss."""

import torch
from torch import Tensor, nn

from medner.model.architecture import Architecture
from medner.model.network import Network
from medner.model.sequences import within
from medner.training.dataset import Minibatch
from medner.training.imitation import imitation_loss

_HIDDEN_SHARE = 0.2


class Labelling(nn.Module):
    """The tags should be among those that the labels leave possible, at a teacher's odds."""

    dropout: Tensor

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        shares = torch.tensor([spec.dropout for spec in network.architecture.features.values()])
        by_column = shares.repeat_interleave(torch.tensor(network.features.column_counts))
        self.register_buffer("dropout", by_column, persistent=False)

    def forward(self, minibatch: Minibatch) -> Tensor:
        ids, lengths, possible, odds = minibatch
        ids = ids * (torch.rand(ids.shape, device=ids.device) >= self.dropout)
        with _mixed_precision(self.network.architecture, ids):
            scores = self.network(ids, lengths)
        decoder = self.network.decoder
        loss = scores.new_zeros(()) if odds is None else imitation_loss(scores, odds, decoder.used)
        if labelled := possible.shape[1]:
            loss = loss + decoder.loss(scores[:, :labelled], lengths[:labelled], possible)
        return loss


class GuessingCharacters(nn.Module):
    """A masked language model, which needs no labels."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.encoder, self._architecture = network.encoder, network.architecture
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
        with _mixed_precision(self._architecture, ids):
            guess = self.head(self.encoder(ids, lengths)[hidden])
            scores = nn.functional.linear(guess, self.encoder.embeddings.characters, self.bias)
        answers = characters[hidden].long()
        return nn.functional.cross_entropy(scores.float(), answers, reduction="sum") / _HIDDEN_SHARE


def _mixed_precision(architecture: Architecture, ids: Tensor) -> torch.autocast:
    """For BERT alone: small networks gain nothing, and a 16-bit LSTM loses small gradients."""
    enabled = architecture.encoder.kind == "bert" and (
        torch.cuda.is_bf16_supported(including_emulation=False)
        if ids.is_cuda
        else torch.cpu._is_avx512_bf16_supported()
    )
    return torch.autocast(ids.device.type, torch.bfloat16, enabled=enabled)
