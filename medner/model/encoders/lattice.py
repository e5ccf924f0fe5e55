"""The flat lattice transformer (Li et al., 2020): characters and listed words, as spans."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from medner.errors import UsageError
from medner.model.architecture import Architecture, LatticeSpec
from medner.model.encoders.base import Encoder, SequenceDropout
from medner.model.encoders.embeddings import Embeddings
from medner.model.features import LATTICE_LENGTHS, Featuriser
from medner.model.sequences import within

REACH = 12
"""Spans whose heads are further apart count as this far apart."""

_LENGTHS = LATTICE_LENGTHS[-1]
_OFFSETS = 2 * REACH + 1


class Lattice(NamedTuple):
    """By sequence and span: first the characters, then the words."""

    head: Tensor
    tail: Tensor
    real: Tensor
    word_ids: Tensor
    """For the words alone."""


def flatten(word_ids: Tensor, lengths: Tensor) -> Lattice:
    """From the ids of words by first step, sequence and length."""
    steps, count, columns = word_ids.shape
    position = torch.arange(steps, device=lengths.device)
    tails = position[:, None] + torch.arange(1, columns + 1, device=lengths.device)
    ids = (word_ids.transpose(0, 1) * (tails < lengths[:, None, None])).flatten(1)
    most = int(ids.count_nonzero(1).max())
    slots = (ids == 0).byte().argsort(dim=1, stable=True)[:, :most]
    ids, characters = ids.gather(1, slots), position.expand(count, -1)
    return Lattice(
        torch.cat([characters, slots // columns], 1),
        torch.cat([characters, tails.flatten()[slots]], 1),
        torch.cat([within(lengths, steps).T, ids > 0], 1),
        ids,
    )


# The four distances between two spans follow from their lengths and the distance between their
# heads. So each such placing is encoded once, instead of each pair of spans.


def placings(head: Tensor, tail: Tensor) -> Tensor:
    """By sequence, span and other span: their row of `four_distances`."""
    extra = tail - head
    offset = (head[:, :, None] - head[:, None]).clamp(-REACH, REACH) + REACH
    return (extra[:, :, None] * _LENGTHS + extra[:, None]) * _OFFSETS + offset


def four_distances() -> Tensor:
    """For each placing: head to head, head to tail, tail to head and tail to tail."""
    extra = torch.arange(_LENGTHS)
    own, other, heads = torch.cartesian_prod(extra, extra, torch.arange(-REACH, REACH + 1)).T
    return torch.stack([heads, heads - other, heads + own, heads + own - other], 1)


def sinusoids(distances: Tensor, width: int) -> Tensor:
    angles = distances[..., None] / 10_000 ** (torch.arange(0, width, 2) / width)
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(-2)[..., :width]


class RelativeAttention(nn.Module):
    """Scores (q + u)·k + (q + v)·r, where r encodes the placing of the two spans."""

    def __init__(self, heads: int, head_width: int) -> None:
        super().__init__()
        width = heads * head_width
        self.query, self.key, self.value, self.placing, self.output = (
            nn.Linear(width, width, bias=False) for _ in range(5)
        )
        self.u, self.v = (nn.Parameter(torch.zeros(heads, 1, head_width)) for _ in range(2))

    def scores(self, asking: Tensor, spans: Tensor, placed: Tensor, encodings: Tensor) -> Tensor:
        """By sequence, head, asking span and span."""
        query, key = self._by_head(self.query(asking)), self._by_head(self.key(spans))
        by_placing = (query + self.v) @ self._by_head(self.placing(encodings)).mT
        by_position = by_placing.gather(-1, placed[:, None].expand(-1, len(self.u), -1, -1))
        return ((query + self.u) @ key.mT + by_position) / math.sqrt(query.shape[-1])

    def forward(
        self, asking: Tensor, spans: Tensor, real: Tensor, placed: Tensor, encodings: Tensor
    ) -> Tensor:
        scores = self.scores(asking, spans, placed, encodings)
        weights = scores.masked_fill(~real[:, None, None], -math.inf).softmax(-1)
        return self.output((weights @ self._by_head(self.value(spans))).transpose(1, 2).flatten(2))

    def _by_head(self, vectors: Tensor) -> Tensor:
        return vectors.unflatten(-1, (len(self.u), -1)).transpose(-2, -3)


class _Layer(nn.Module):
    def __init__(self, spec: LatticeSpec) -> None:
        super().__init__()
        width = spec.heads * spec.head_width
        self.norm = nn.LayerNorm(width)
        self.attention = RelativeAttention(spec.heads, spec.head_width)
        self.feed = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 3 * width), nn.ReLU(), nn.Linear(3 * width, width)
        )
        self.dropout = nn.Dropout(spec.inner_dropout)

    def forward(self, spans: Tensor, real: Tensor, placed: Tensor, encodings: Tensor) -> Tensor:
        """New states for as many spans as `placed` has rows for."""
        count, normed = placed.shape[1], self.norm(spans)
        seen = self.attention(normed[:, :count], normed, real, placed, encodings)
        spans = spans[:, :count] + self.dropout(seen)
        return spans + self.dropout(self.feed(spans))


class LatticeEncoder(Encoder):
    distances: Tensor

    def __init__(self, spec: LatticeSpec, whole: Architecture, features: Featuriser) -> None:
        super().__init__()
        if "lattice" not in features.columns:
            raise UsageError("The lattice encoder needs words. Add lattice to model.features.")
        self.width, self._words = spec.heads * spec.head_width, features.columns["lattice"]
        self._heads = spec.heads
        self.embeddings = Embeddings(whole, features, self.width, scale=0.3, apart="lattice")
        distances = sinusoids(four_distances(), self.width).flatten(1)
        self.register_buffer("distances", distances, persistent=False)
        self.fuse = nn.Linear(4 * self.width, self.width)
        self.layers = nn.ModuleList(_Layer(spec) for _ in range(spec.layers))
        self.norm = nn.LayerNorm(self.width)
        self.dropout = SequenceDropout(whole.dropout)

    @property
    def footprint(self) -> int:
        return self._heads * len(self.distances) // 4

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        lattice = flatten(ids[..., self._words], lengths)
        words = self.embeddings.look_up("lattice", lattice.word_ids.T)
        spans = self.dropout(torch.cat([self.embeddings(ids, lengths), words])).transpose(0, 1)
        placed, encodings = placings(lattice.head, lattice.tail), self.fuse(self.distances).relu()
        *earlier, last = self.layers
        for layer in earlier:
            spans = layer(spans, lattice.real, placed, encodings)
        # Only characters are tagged, so only they ask in the last layer. Their placings are first.
        spans = last(spans, lattice.real, placed[:, : len(ids)], encodings[: _LENGTHS * _OFFSETS])
        return self.dropout(self.norm(spans).transpose(0, 1))
