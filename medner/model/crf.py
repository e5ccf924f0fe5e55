"""The log partition function of linear-chain CRFs, for all layers at once.

pytorch-crf scores one known path. Learning from partly known tags needs a sum over the paths
that remain possible, and its gradient by forward-backward is far quicker than by autograd.
A GPU takes a step of all sequences at once, and the CPU runs compiled loops over each.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from medner.arrays import Floats, Ints, kernel, vector_kernel
from medner.model.sequences import reverse, within

_LEAST_LOG_WEIGHT = -30.0
"""Of a possible tag, against the best. In 32 bits, products of less would vanish."""


def log_partition(scores: Tensor, step: Tensor, lengths: Tensor) -> Tensor:
    """The log of the sum over all paths, by sequence and layer.

    `scores` is by step, sequence, layer and tag, and `step` by layer, tag and next tag. Either
    may hold -inf for what is ruled out.
    """
    function = _InLoops if scores.device.type == "cpu" else _InSteps
    return function.apply(scores, step, lengths)


class _InSteps(torch.autograd.Function):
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


class _InLoops(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, scores: Tensor, step: Tensor, lengths: Tensor) -> Tensor:
        top = scores.amax(-1, keepdim=True)
        weights = (scores - top).clamp_(min=_LEAST_LOG_WEIGHT).exp_().mul_(scores > -torch.inf)
        arrays = weights.contiguous().numpy(), step.exp().numpy(), lengths.contiguous().numpy()
        shares, scales = _forward(*arrays)
        context.state = *arrays, shares, scales
        real = within(lengths, len(scores))[:, :, None]
        return torch.where(real, torch.from_numpy(scales).log() + top[..., 0], 0.0).sum(0)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        weights, moves, lengths, shares, scales = context.state
        found = _backward(weights, moves, lengths, shares, scales, gradient.contiguous().numpy())
        moves, shares, after, onward = map(torch.from_numpy, (moves, shares, *found))
        of_steps = torch.einsum("tbli,tblj->lij", shares[:-1], onward[1:]) * moves
        return after.mul_(shares), of_steps, None


@kernel
def _forward(weights: Floats, moves: Floats, lengths: Ints) -> tuple[Floats, Floats]:
    """At each step, each tag's share of the paths so far, and the sum that was divided out."""
    shares, scales = np.zeros_like(weights), np.ones(weights.shape[:3], np.float32)
    for layer in range(len(moves)):
        for row in range(len(lengths)):
            _go_forward(weights, moves[layer], row, layer, lengths[row], shares, scales)
    return shares, scales


@vector_kernel
def _go_forward(
    weights: Floats, moves: Floats, row: int, layer: int, steps: int, shares: Floats, scales: Floats
) -> None:
    for at in range(steps):
        share, weight = shares[at, row, layer], weights[at, row, layer]
        if at:
            _add_product(shares[at - 1, row, layer], moves, share)
        total = np.float32(0)
        for tag in range(len(share)):
            share[tag] = share[tag] * weight[tag] if at else weight[tag]
            total += share[tag]
        scales[at, row, layer] = total = max(total, np.float32(1e-30))
        for tag in range(len(share)):
            share[tag] /= total


@kernel
def _backward(
    weights: Floats, moves: Floats, lengths: Ints, shares: Floats, scales: Floats, gradient: Floats
) -> tuple[Floats, Floats]:
    """The weight of the paths after each tag of each step, and of those from it, by `gradient`."""
    after, onward = np.zeros_like(weights), np.zeros_like(weights)
    for layer in range(len(moves)):
        back = moves[layer].T.copy()
        for row in range(len(lengths)):
            after[lengths[row] - 1, row, layer] = gradient[row, layer]
            _go_back(weights, back, row, layer, lengths[row], shares, scales, after, onward)
    return after, onward


@vector_kernel
def _go_back(
    weights: Floats,
    back: Floats,
    row: int,
    layer: int,
    steps: int,
    shares: Floats,
    scales: Floats,
    after: Floats,
    onward: Floats,
) -> None:
    for at in range(steps - 1, 0, -1):
        here = at, row, layer
        own, share, weight, later = onward[here], shares[here], weights[here], after[here]
        scale = scales[here]
        for tag in range(len(own)):
            own[tag] = weight[tag] * later[tag] / scale if share[tag] > 0 else np.float32(0)
        _add_product(own, back, after[at - 1, row, layer])


@vector_kernel
def _add_product(vector: Floats, matrix: Floats, out: Floats) -> None:
    for n in range(len(vector)):
        factor = vector[n]
        if factor != 0:  # where the tags are known, all others are zero
            for m in range(len(out)):
                out[m] += factor * matrix[n, m]
