"""Recurrent encoders."""

import torch
from torch import Tensor, nn

from medner.model.architecture import Architecture, RnnSpec
from medner.model.encoders.base import Encoder, SequenceDropout
from medner.model.encoders.embeddings import Embeddings
from medner.model.features import Featuriser
from medner.model.onnx_backend import INPUT_BOUND
from medner.model.sequences import reverse


class PeepholeLstm(nn.Module):
    """An LSTM whose gates also see the cell (Gers and Schmidhuber, 2000), called like torch's."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        # Both give the input gate, forget gate, new content and output gate, in torch's order.
        self.from_input = nn.Linear(width, 4 * hidden)
        self.from_state = nn.Linear(hidden, 4 * hidden, bias=False)
        self.peepholes = nn.Parameter(torch.zeros(3, hidden))

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The state at each step, and the last cell."""
        to_admit, to_keep, to_show = self.peepholes
        state = cell = inputs.new_zeros(inputs.shape[1], len(to_admit))
        states = []
        for step in self.from_input(inputs):
            admit, keep, content, show = (step + self.from_state(state)).chunk(4, -1)
            admit, keep = (admit + to_admit * cell).sigmoid(), (keep + to_keep * cell).sigmoid()
            cell = keep * cell + admit * content.tanh()
            state = (show + to_show * cell).sigmoid() * cell.tanh()
            states.append(state)
        return torch.stack(states), cell


_CELLS = {"rnn": nn.RNN, "lstm": nn.LSTM, "gru": nn.GRU, "peephole": PeepholeLstm}


class RnnEncoder(Encoder):
    def __init__(self, spec: RnnSpec, whole: Architecture, features: Featuriser) -> None:
        super().__init__()
        self.width = 2 * spec.hidden if spec.two_way else spec.hidden
        self.embeddings = Embeddings(whole, features, spec.width, scale=0.3)
        self.dropout = SequenceDropout(whole.dropout)
        self.onward = _CELLS[spec.cell](spec.width, spec.hidden)
        self.backward = _CELLS[spec.cell](spec.width, spec.hidden) if spec.two_way else None

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        inputs = self.dropout(self.embeddings(ids, lengths).clamp(-INPUT_BOUND, INPUT_BOUND))
        if self.backward is None:
            return self.dropout(self.onward(inputs)[0])
        return self.dropout(both_ways(self.onward, self.backward, inputs, lengths))


def both_ways(onward: nn.Module, backward: nn.Module, inputs: Tensor, lengths: Tensor) -> Tensor:
    """The states of two one-way networks, since packed sequences are several times slower."""
    ahead = onward(inputs)[0]
    return torch.cat([ahead, reverse(backward(reverse(inputs, lengths))[0], lengths)], -1)
