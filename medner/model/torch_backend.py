"""Inference in torch on the CPU, for the networks that have no 8-bit form."""

import torch

from medner.batch import Batch
from medner.model.network import Network
from medner.model.sequences import gather_windows
from medner.model.viterbi import Tagging, decode
from medner.model.windows import Windows, group_by_length

_BUDGET = 2_048


class TorchBackend:
    def __init__(self, network: Network) -> None:
        self._network = network

    @torch.no_grad()
    def tag(self, batch: Batch, windows: Windows, out: Tagging) -> None:
        network = self._network.eval()
        ids, transitions = torch.from_numpy(network.features(batch)), network.valid_transitions()
        for rows in group_by_length(windows.read.length, _BUDGET):
            group = windows[rows]
            start, lengths = map(torch.from_numpy, (group.read.start, group.read.length))
            scores = network(gather_windows(ids, start, int(lengths.max())), lengths)
            decode(scores.contiguous().numpy(), group, transitions, network.scheme.type_counts, out)
