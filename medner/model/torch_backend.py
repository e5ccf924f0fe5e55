"""Inference in torch: any network on the CPU, and every network on a GPU."""

import math

import numpy as np
import torch
from torch import Tensor

from medner.model.features import FeatureIds
from medner.model.network import Network
from medner.model.sequences import gather_windows, reverse
from medner.model.viterbi import Tagging, Transitions, decode
from medner.model.windows import Windows, group_by_length

_CPU_BUDGET = 2_048
_GPU_STATES = 2**27
"""Characters in a group, times the encoder's footprint."""


class TorchBackend:
    """The network moves to the device on first use, so a process may fork until then."""

    def __init__(self, network: Network, device: str) -> None:
        self._network, self._device = network, torch.device(device)
        self._budget = _CPU_BUDGET if device == "cpu" else _GPU_STATES // network.encoder.footprint

    @torch.no_grad()
    def tag(self, ids: FeatureIds, windows: Windows, out: Tagging) -> None:
        self._network.to(self._device).eval()
        run = self._tag_on_cpu if self._device.type == "cpu" else self._tag_on_device
        while True:
            try:
                return run(torch.from_numpy(ids).to(self._device), windows, out)
            except torch.OutOfMemoryError as error:
                if self._budget <= self._network.architecture.window:
                    raise MemoryError("The GPU has no room for even one window.") from error
                self._budget = min(self._budget, len(ids)) // 2

    def _scores(self, ids: Tensor, windows: Windows) -> tuple[Tensor, Tensor]:
        start, end, *_ = self._bounds(windows)
        inputs = gather_windows(ids, start, int(windows.read.length.max()))
        with torch.autocast("cuda", torch.float16, enabled=self._device.type == "cuda"):
            return self._network(inputs, end - start), end - start

    def _tag_on_cpu(self, ids: Tensor, windows: Windows, out: Tagging) -> None:
        transitions = valid_transitions(self._network)
        for rows in group_by_length(windows.read.length, self._budget):
            scores = self._scores(ids, windows[rows])[0].contiguous().numpy()
            decode(scores, windows[rows], transitions, self._network.scheme.type_counts, out)

    def _tag_on_device(self, ids: Tensor, windows: Windows, out: Tagging) -> None:
        # One more row than the text takes the results for padding and for context.
        shape = len(ids) + 1, out.tags.shape[1]
        tags = torch.zeros(shape, dtype=torch.int16, device=ids.device)
        margins = torch.zeros(shape, device=ids.device)
        for rows in group_by_length(windows.read.length, self._budget):
            start, _, kept_start, kept_end = self._bounds(windows[rows])
            best, margin = best_tags(self._network, *self._scores(ids, windows[rows]))
            at = start + torch.arange(len(best), device=ids.device)[:, None]
            at = torch.where((kept_start <= at) & (at < kept_end), at, len(ids))
            tags[at], margins[at] = best.short(), margin
        torch.from_numpy(out.tags).copy_(tags[:-1])
        torch.from_numpy(out.margins).copy_(margins[:-1])

    def _bounds(self, windows: Windows) -> Tensor:
        bounds = np.stack(
            [windows.read.start, windows.read.end, windows.kept.start, windows.kept.end]
        )
        return torch.from_numpy(bounds).to(self._device, non_blocking=True)


def valid_transitions(network: Network) -> Transitions:
    parts = (part.detach().cpu().numpy() for part in network.decoder.transitions())
    return Transitions(*parts).only_valid(network.scheme)


def best_tags(network: Network, scores: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """As `viterbi.decode`, on the scores' device: tags and margins by step, window and layer."""
    start, step, end = (scores.new_tensor(part) for part in valid_transitions(network))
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
