"""The network in half precision and Viterbi, with one wait for the GPU a batch."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from medner.batch import Batch
from medner.model.gpu.transfers import Transfers
from medner.model.network import Network
from medner.model.sequences import gather_windows, reverse
from medner.model.viterbi import Tagging
from medner.model.windows import Windows, group_by_length

_STATES = 2**27
"""Characters in a group, times the encoder's footprint."""


class GpuBackend:
    """Nothing touches the device before the first batch, so a process may fork until then."""

    def __init__(self, network: Network, device: str) -> None:
        self._network, self._device = network, torch.device(device)
        self._budget = _STATES // network.encoder.footprint

    @torch.no_grad()
    def tag(self, batch: Batch, windows: Windows, out: Tagging) -> None:
        self._network.to(self._device).eval()
        while True:
            try:
                out.tags[:], out.margins[:] = self._transfers.download(*self._tag(batch, windows))
                return
            except torch.OutOfMemoryError as error:
                if self._budget <= self._network.architecture.window:
                    raise MemoryError("The GPU has no room for even one window.") from error
                self._budget = min(self._budget, len(batch.text)) // 2

    @cached_property
    def _transfers(self) -> Transfers:
        return Transfers(self._device)

    def _tag(self, batch: Batch, windows: Windows) -> tuple[Tensor, Tensor]:
        network, upload = self._network, self._transfers.upload
        transitions = [upload(part) for part in network.valid_transitions()]
        ids = upload(network.features(batch))
        # One more row than the text takes the results for padding and for context.
        shape = len(ids) + 1, len(network.scheme.layers)
        tags = ids.new_zeros(shape, dtype=torch.int16)
        margins = ids.new_zeros(shape, dtype=torch.float32)
        for rows in group_by_length(windows.read.length, self._budget):
            read, kept = windows.read[rows], windows.kept[rows]
            bounds = np.stack([read.start, read.length, kept.start, kept.end])
            start, lengths, kept_start, kept_end = upload(bounds)
            with torch.autocast("cuda", torch.float16, enabled=ids.is_cuda):
                scores = network(gather_windows(ids, start, int(read.length.max())), lengths)
            best, margin = best_tags(transitions, scores, lengths)
            at = start + torch.arange(len(best), device=ids.device)[:, None]
            at = torch.where((kept_start <= at) & (at < kept_end), at, len(ids))
            tags[at], margins[at] = best.short(), margin
        return tags[:-1], margins[:-1]


def best_tags(
    transitions: Sequence[Tensor], scores: Tensor, lengths: Tensor
) -> tuple[Tensor, Tensor]:
    """As `viterbi.decode`, on the scores' device: tags and margins by step, window and layer."""
    start, step, end = transitions
    # The backward direction is the forward one on reversed windows, so both run together.
    both, moves = torch.cat([scores, reverse(scores, lengths)], 2), torch.cat([step, step.mT])
    arriving = torch.empty_like(both)
    arriving[0] = torch.cat([start, end])
    for at in range(1, len(scores)):
        torch.amax((arriving[at - 1] + both[at - 1])[..., None] + moves, -2, out=arriving[at])
    before, after = arriving.chunk(2, 2)
    paths = before + scores + reverse(after, lengths)
    top, tags = paths.max(-1, keepdim=True)
    return tags[..., 0], top[..., 0] - paths.scatter_(-1, tags, -math.inf).amax(-1)
