import math

import pytest
import torch
from torch import nn

from medner.model.encoders.rnn import PeepholeLstm


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


@torch.no_grad()
def test_the_peephole_cell_on_two_steps_worked_out():
    cell = PeepholeLstm(1, 1)
    cell.from_input.weight[:] = torch.tensor([[1.0], [2.0], [3.0], [4.0]])
    cell.from_input.bias[:] = 0
    cell.from_state.weight[:] = 0.5
    cell.peepholes[:] = torch.tensor([[-1.0], [2.0], [3.0]])

    # The input and forget gates see the old cell, and the output gate the new one.
    c1 = sigmoid(0.1) * math.tanh(0.3)
    h1 = sigmoid(0.4 + 3 * c1) * math.tanh(c1)
    admit, keep = sigmoid(-0.2 + h1 / 2 - c1), sigmoid(-0.4 + h1 / 2 + 2 * c1)
    c2 = keep * c1 + admit * math.tanh(-0.6 + h1 / 2)
    h2 = sigmoid(-0.8 + h1 / 2 + 3 * c2) * math.tanh(c2)

    states, last = cell(torch.tensor([[[0.1]], [[-0.2]]]))
    assert states.flatten().tolist() == pytest.approx([h1, h2], abs=1e-6)
    assert last.item() == pytest.approx(c2, abs=1e-6)


@torch.no_grad()
def test_with_closed_peepholes_it_is_a_plain_lstm():
    torch.manual_seed(0)
    cell, lstm, inputs = PeepholeLstm(3, 4), nn.LSTM(3, 4), torch.randn(6, 2, 3)
    cell.from_input.weight[:], cell.from_state.weight[:] = lstm.weight_ih_l0, lstm.weight_hh_l0
    cell.from_input.bias[:] = lstm.bias_ih_l0 + lstm.bias_hh_l0
    torch.testing.assert_close(cell(inputs)[0], lstm(inputs)[0])
