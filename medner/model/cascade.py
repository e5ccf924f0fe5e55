"""A decoder that finds boundaries and classes apart, so that its CRF always has five tags."""

import math

import torch
from torch import Tensor, nn

from medner.model.architecture import DecoderSpec
from medner.model.decoders import Crfs, Decoder, by_layer
from medner.model.encoders.rnn import both_ways
from medner.model.sequences import within
from medner.model.tags import BEGIN, OUTSIDE, TagScheme

_HIDDEN = 64
_RULED_OUT = -1e4  # finite, since a sum over nothing but -inf has no gradient


class CascadeDecoder(Decoder):
    """A tag's score is its boundary's score plus the log probability of its class.

    So Viterbi gives each mention one class, and with full labels the loss is the boundary CRF's
    plus the cross entropy of the classes.
    """

    boundary_of: Tensor

    def __init__(self, spec: DecoderSpec, width: int, scheme: TagScheme, dropout: float) -> None:
        super().__init__(scheme)
        hidden, (layers, tags) = spec.hidden or _HIDDEN, scheme.shape
        self._attention = spec.attention
        self.boundary_lstms, self.class_lstms = (
            nn.ModuleList(nn.LSTM(width, hidden) for _ in range(2)) for _ in range(2)
        )
        self.dropout = nn.Dropout(dropout)
        joined = (4 if spec.attention else 2) * hidden
        self.boundary_weight = nn.Parameter(torch.randn(layers, 5, 2 * hidden) / hidden)
        self.boundary_bias = nn.Parameter(torch.zeros(layers, 5))
        self.class_weight = nn.Parameter(torch.randn(layers, tags // 4, joined) / hidden)
        self.class_bias = nn.Parameter(torch.zeros(layers, tags // 4))
        self.crfs = Crfs(TagScheme(tuple((f"mention {n}",) for n in range(layers))))
        boundary_of = torch.tensor([OUTSIDE, *[1, 2, 3, 4] * (tags // 4)])
        self.register_buffer("boundary_of", boundary_of, persistent=False)

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        # cuDNN's 16-bit LSTM loses small gradients, and this part is cheap.
        with torch.autocast(states.device.type, enabled=False):
            mentions, classes = (
                self.dropout(both_ways(lstms[0], lstms[1], states.float(), lengths))
                for lstms in (self.boundary_lstms, self.class_lstms)
            )
            if self._attention:
                classes = torch.cat([classes, self_attention(mentions, lengths)], -1)
            boundaries = by_layer(mentions, self.boundary_weight, self.boundary_bias)
            classes = by_layer(classes, self.class_weight, self.class_bias)
            classes = classes.masked_fill(~self.used[:, BEGIN::4], _RULED_OUT).log_softmax(-1)
        inside = classes[..., None] + boundaries[..., None, BEGIN:]
        return torch.cat([boundaries[..., :BEGIN], inside.flatten(-2)], -1)

    def transitions(self) -> tuple[Tensor, Tensor, Tensor]:
        start, step, end = (part[..., self.boundary_of] for part in self.crfs.transitions())
        return start.contiguous(), step[:, self.boundary_of].contiguous(), end.contiguous()

    def loss(self, scores: Tensor, lengths: Tensor, possible: Tensor) -> Tensor:
        right = scores.masked_fill(~possible, _RULED_OUT)
        return self.crfs.loss(_over_classes(scores), _over_classes(right), lengths)


def self_attention(states: Tensor, lengths: Tensor) -> Tensor:
    """Scaled dot products among each sequence's states, with no weights of their own."""
    own = states.transpose(0, 1)
    scores = own @ own.mT / math.sqrt(own.shape[-1])
    padding = ~within(lengths, len(states)).T[:, None]
    return (scores.masked_fill(padding, -math.inf).softmax(-1) @ own).transpose(0, 1)


def _over_classes(scores: Tensor) -> Tensor:
    """The scores of the five boundary tags."""
    inside = scores[..., BEGIN:].unflatten(-1, (-1, 4)).logsumexp(-2)
    return torch.cat([scores[..., :BEGIN], inside], -1)
