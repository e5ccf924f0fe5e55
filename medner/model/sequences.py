"""Padded sequences in torch. The first axis is the step and the second the sequence."""

import torch
from torch import Tensor


def within(lengths: Tensor, steps: int) -> Tensor:
    """Which steps of each sequence are not padding."""
    return torch.arange(steps, device=lengths.device)[:, None] < lengths


def reverse(sequences: Tensor, lengths: Tensor) -> Tensor:
    """Each sequence backwards, with its padding still at the end."""
    steps = len(sequences)
    order = (lengths - 1 - torch.arange(steps, device=lengths.device)[:, None]) % steps
    rows = order * len(lengths) + torch.arange(len(lengths), device=lengths.device)
    return sequences.flatten(0, 1).index_select(0, rows.flatten()).view(sequences.shape)


def gather_windows(rows: Tensor, start: Tensor, steps: int) -> Tensor:
    """`steps` rows from each start. What lies past a window's end serves as its padding."""
    positions = start + torch.arange(steps, device=start.device)[:, None]
    flat = rows.index_select(0, positions.clamp(max=len(rows) - 1).flatten())
    return flat.view(*positions.shape, *rows.shape[1:])
