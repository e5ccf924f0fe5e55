"""Inference in torch: any network on the CPU, and every network on a GPU."""

import math

import numpy as np
import torch
from torch import Tensor

from medner.model.features import FeatureIds
from medner.model.network import Network
from medner.model.sequences import gather_windows, within
from medner.model.tags import OUTSIDE
from medner.model.viterbi import Tagging, Transitions, decode
from medner.model.windows import Windows, group_by_length

_CPU_BUDGET = 2_048
_GPU_STATES = 2**27
"""Characters in a group, times the encoder's width."""


class TorchBackend:
    """The network moves to the device on first use, so a process may fork until then."""

    def __init__(self, network: Network, device: str) -> None:
        self._network, self._device = network, torch.device(device)
        self._budget = _CPU_BUDGET if device == "cpu" else _GPU_STATES // network.encoder.width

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
        transitions = Transitions(*(part.numpy() for part in self._network.decoder.transitions()))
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


def best_tags(network: Network, scores: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """Viterbi for all windows and layers at once: tags and margins, by step, window and layer."""
    scheme = network.scheme
    start, step, end = (
        part.masked_fill(~torch.from_numpy(valid).to(part.device), -math.inf)
        for part, valid in zip(
            network.decoder.transitions(),
            (scheme.may_open(), scheme.may_follow(), scheme.may_close()),
            strict=True,
        )
    )
    scores = scores.masked_fill(~network.decoder.used, -math.inf)

    # Steps past a window's end are computed too, and then ignored.
    real = within(lengths, len(scores))[:, :, None]
    best, back = [start + scores[0]], []
    for at in range(1, len(scores)):
        arriving, source = (best[-1][..., None] + step).max(-2)
        best.append(arriving + scores[at])
        back.append(source)
    windows = torch.arange(len(lengths), device=lengths.device)
    final = (torch.stack(best)[lengths - 1, windows] + end).argmax(-1)

    path = [final]
    for at in range(len(scores) - 1, 0, -1):
        before = back[at - 1].gather(-1, path[-1][..., None])[..., 0]
        path.append(torch.where(real[at], before, final))
    tags = torch.stack(path[::-1]).masked_fill(~real, OUTSIDE)
    chosen = scores.gather(-1, tags[..., None])[..., 0]
    return tags, chosen - scores.scatter(-1, tags[..., None], -math.inf).amax(-1)
