"""The log partition function of linear-chain CRFs, for all layers at once.

pytorch-crf scores one known path. Learning from partly known tags needs a sum over the paths
that remain possible, and its gradient by forward-backward is far quicker than by autograd.
"""

from typing import Any

import torch
from torch import Tensor

from medner.model.sequences import reverse, within


def log_partition(scores: Tensor, step: Tensor, lengths: Tensor) -> Tensor:
    """The log of the sum over all paths, by sequence and layer.

    `scores` is by step, sequence, layer and tag, and `step` by layer, tag and next tag. Either
    may hold -inf for what is ruled out.
    """
    return _LogPartition.apply(scores, step, lengths)


class _LogPartition(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, scores: Tensor, step: Tensor, lengths: Tensor) -> Tensor:
        real = within(lengths, len(scores))[:, :, None, None]
        top = scores.amax(-1, keepdim=True)
        weights = torch.where(real, (scores - top).double().exp(), 1.0)
        moves = step.double().exp()

        # The backward pass is a forward pass over the reversed sequence, so both run together.
        arriving, scale = _scan(
            torch.cat([weights, reverse(weights, lengths)], 2), torch.cat([moves, moves.mT])
        )
        before, after = arriving.chunk(2, 2)
        context.state = before, reverse(after, lengths), weights, moves, real
        own_scale = scale.chunk(2, 2)[0]
        return torch.where(real, own_scale.log() + top, 0.0).sum((0, 3)).to(scores.dtype)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        before, after, weights, moves, real = context.state
        left, right = before * weights, weights * after
        share = torch.where(real, gradient[..., None] / (left * after).sum(-1, keepdim=True), 0.0)
        left_shares = left[:-1] / left[:-1].sum(-1, keepdim=True)
        steps = torch.einsum("tbli,tblj->lij", left_shares, (right * share)[1:]) * moves
        return (left * after * share).to(gradient.dtype), steps.to(gradient.dtype), None


def _scan(weights: Tensor, moves: Tensor) -> tuple[Tensor, Tensor]:
    """At each step, the weight that arrives at each tag, and the sum that was divided out."""
    by_layer = weights.transpose(1, 2).contiguous()
    arriving, scales = [torch.ones_like(by_layer[0])], []
    for weight in by_layer:
        paths = arriving[-1] * weight
        scales.append(paths.sum(-1, keepdim=True))
        arriving.append(torch.bmm(paths / scales[-1], moves))
    return torch.stack(arriving[:-1]).transpose(1, 2), torch.stack(scales).transpose(1, 2)
