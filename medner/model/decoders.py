"""From an encoder's states to tag scores, and the loss that trains them."""

import math
from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn
from torchcrf import CRF

from medner.model.architecture import DecoderSpec
from medner.model.crf import log_partition
from medner.model.sequences import within
from medner.model.tags import TagScheme


class Decoder(nn.Module, ABC):
    """Maps states and lengths to scores by step, sequence, layer and tag, which Viterbi reads."""

    used: Tensor

    def __init__(self, scheme: TagScheme) -> None:
        super().__init__()
        self.register_buffer("used", torch.tensor(scheme.tags_of(scheme.types)), persistent=False)

    @abstractmethod
    def transitions(self) -> tuple[Tensor, Tensor, Tensor]:
        """The scores of each first tag, step and last tag, by layer."""

    @abstractmethod
    def loss(self, scores: Tensor, lengths: Tensor, possible: Tensor) -> Tensor:
        """The negative log probability that the tags are among the `possible` ones, summed."""


class SoftmaxDecoder(Decoder):
    """Learns each character's tag on its own. Decoding still allows only valid sequences."""

    def __init__(self, spec: DecoderSpec, width: int, scheme: TagScheme) -> None:
        super().__init__(scheme)
        self.hidden = nn.Linear(width, spec.hidden) if spec.hidden else None
        width = spec.hidden or width
        self.weight = nn.Parameter(torch.randn(*scheme.shape, width) * 0.3 / math.sqrt(width))
        self.bias = nn.Parameter(torch.zeros(scheme.shape))

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        if self.hidden is not None:
            states = self.hidden(states).relu()
        return by_layer(states, self.weight, self.bias)

    def transitions(self) -> tuple[Tensor, Tensor, Tensor]:
        none = torch.zeros_like(self.bias)
        return none, none[:, :, None] + none[:, None, :], none

    def loss(self, scores: Tensor, lengths: Tensor, possible: Tensor) -> Tensor:
        every = scores.masked_fill(~self.used, -math.inf).logsumexp(-1)
        right = scores.masked_fill(~possible, -math.inf).logsumexp(-1)
        return ((every - right) * within(lengths, len(scores))[..., None]).sum()


class CrfDecoder(SoftmaxDecoder):
    """A CRF for each layer, trained on the marginal likelihood of what is known of the tags."""

    def __init__(self, spec: DecoderSpec, width: int, scheme: TagScheme) -> None:
        super().__init__(spec, width, scheme)
        self.crfs = Crfs(scheme)

    def transitions(self) -> tuple[Tensor, Tensor, Tensor]:
        return self.crfs.transitions()

    def loss(self, scores: Tensor, lengths: Tensor, possible: Tensor) -> Tensor:
        every, right = (scores.masked_fill(~mask, -math.inf) for mask in (self.used, possible))
        return self.crfs.loss(every, right, lengths)


class Crfs(nn.ModuleList):
    """The transition scores of each layer."""

    may_follow: Tensor

    def __init__(self, scheme: TagScheme) -> None:
        super().__init__(CRF(scheme.shape[1]) for _ in scheme.layers)
        self.register_buffer("may_follow", torch.tensor(scheme.may_follow()), persistent=False)

    def transitions(self) -> tuple[Tensor, Tensor, Tensor]:
        start, step, end = (
            torch.stack([getattr(crf, name) for crf in self])
            for name in ("start_transitions", "transitions", "end_transitions")
        )
        return start, step, end

    def loss(self, every: Tensor, right: Tensor, lengths: Tensor) -> Tensor:
        """How far the paths through the `right` scores fall short of all paths, in log weight."""
        # A window may begin or end inside an entity, so no first or last tag is ruled out.
        start, step, end = self.transitions()
        position = torch.arange(len(every), device=every.device)[:, None, None, None]
        edges = start * (position == 0) + end * (position == lengths[:, None, None] - 1)
        both = torch.cat([every + edges, right + edges], 1)
        step = step.masked_fill(~self.may_follow, -math.inf)
        whole, part = log_partition(both, step, lengths.repeat(2)).chunk(2)
        return (whole - part).sum()


def by_layer(states: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """A linear map for each layer."""
    scores = nn.functional.linear(states, weight.flatten(0, 1), bias.flatten())
    return scores.unflatten(-1, bias.shape)
