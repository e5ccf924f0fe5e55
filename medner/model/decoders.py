"""From an encoder's states to tag scores, and the loss that trains them."""

import math

import torch
from torch import Tensor, nn
from torchcrf import CRF

from medner.model.architecture import DecoderSpec
from medner.model.crf import log_partition
from medner.model.sequences import within
from medner.model.tags import TagScheme


class SoftmaxDecoder(nn.Module):
    """Learns each character's tag on its own. Decoding still allows only valid sequences."""

    used: Tensor

    def __init__(self, spec: DecoderSpec, width: int, scheme: TagScheme) -> None:
        super().__init__()
        self.hidden = nn.Linear(width, spec.hidden) if spec.hidden else None
        width = spec.hidden or width
        self.weight = nn.Parameter(torch.randn(*scheme.shape, width) * 0.3 / math.sqrt(width))
        self.bias = nn.Parameter(torch.zeros(scheme.shape))
        self.register_buffer("used", torch.tensor(scheme.tags_of(scheme.types)), persistent=False)

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        """Scores by step, sequence, layer and tag."""
        if self.hidden is not None:
            states = self.hidden(states).relu()
        scores = nn.functional.linear(states, self.weight.flatten(0, 1), self.bias.flatten())
        return scores.unflatten(-1, self.bias.shape)

    def transitions(self) -> tuple[Tensor, Tensor, Tensor]:
        """The scores of each first tag, step and last tag, by layer."""
        none = torch.zeros_like(self.bias)
        return none, none[:, :, None] + none[:, None, :], none

    def loss(self, scores: Tensor, lengths: Tensor, possible: Tensor) -> Tensor:
        """The negative log probability that the tags are among the `possible` ones, summed."""
        every = scores.masked_fill(~self.used, -math.inf).logsumexp(-1)
        right = scores.masked_fill(~possible, -math.inf).logsumexp(-1)
        return ((every - right) * within(lengths, len(scores))[..., None]).sum()


class CrfDecoder(SoftmaxDecoder):
    """A CRF for each layer, trained on the marginal likelihood of what is known of the tags."""

    may_follow: Tensor

    def __init__(self, spec: DecoderSpec, width: int, scheme: TagScheme) -> None:
        super().__init__(spec, width, scheme)
        self.crfs = nn.ModuleList(CRF(scheme.shape[1]) for _ in scheme.layers)
        self.register_buffer("may_follow", torch.tensor(scheme.may_follow()), persistent=False)

    def transitions(self) -> tuple[Tensor, Tensor, Tensor]:
        start, step, end = (
            torch.stack([getattr(crf, name) for crf in self.crfs])
            for name in ("start_transitions", "transitions", "end_transitions")
        )
        return start, step, end

    def loss(self, scores: Tensor, lengths: Tensor, possible: Tensor) -> Tensor:
        # A window may begin or end inside an entity, so no first or last tag is ruled out.
        start, step, end = self.transitions()
        position = torch.arange(len(scores), device=scores.device)[:, None, None, None]
        scores = scores + start * (position == 0) + end * (position == lengths[:, None, None] - 1)
        both = [scores.masked_fill(~mask, -math.inf) for mask in (self.used, possible)]
        step = step.masked_fill(~self.may_follow, -math.inf)
        every, right = log_partition(torch.cat(both, 1), step, lengths.repeat(2)).chunk(2)
        return (every - right).sum()


def make_decoder(spec: DecoderSpec, width: int, scheme: TagScheme) -> SoftmaxDecoder:
    return (CrfDecoder if spec.kind == "crf" else SoftmaxDecoder)(spec, width, scheme)
