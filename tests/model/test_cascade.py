import math

import pytest
import torch

from medner.model.architecture import DecoderSpec
from medner.model.cascade import CascadeDecoder, self_attention
from medner.model.tags import TagScheme

SCHEME = TagScheme((("disease", "drug"), ("body_part",)))


@pytest.fixture
def decoder():
    torch.manual_seed(0)
    return CascadeDecoder(DecoderSpec(kind="cascade", hidden=3), 5, SCHEME, dropout=0)


def test_self_attention_worked_out():
    states = torch.tensor([1.0, 2.0, 1000.0])[:, None, None]
    first = (1 * math.exp(1) + 2 * math.exp(2)) / (math.exp(1) + math.exp(2))
    assert self_attention(states, torch.tensor([2]))[0].item() == pytest.approx(first)


def test_all_classes_share_the_transitions_of_five_boundary_tags(decoder):
    step, own = decoder.transitions()[1][0], decoder.crfs[0].transitions
    assert own.shape == (5, 5)
    assert step[1, 3] == step[5, 7] == own[1, 3]
    assert step[7, 4] == own[3, 4]


def test_the_loss_is_that_of_the_boundaries_plus_that_of_the_classes(decoder):
    lengths = torch.tensor([3])
    scores = decoder(torch.randn(3, 1, 5), lengths)

    def loss(*tags_by_step):
        possible = decoder.used.repeat(3, 1, 1, 1)
        for step, tags in enumerate(tags_by_step):
            possible[step, 0, 0] = torch.isin(torch.arange(9), torch.tensor(tags))
        return decoder.loss(scores, lengths, possible).item()

    boundaries = loss([1, 5], [3, 7], [0])
    drug = scores[:2, 0, 0, [1, 5]].log_softmax(-1)[:, 1].sum().item()
    assert boundaries > 0
    assert loss([5], [7], [0]) == pytest.approx(boundaries - drug, abs=1e-4)


def test_tags_that_are_all_unknown_cost_nothing(decoder):
    lengths = torch.tensor([4, 2])
    scores = decoder(torch.randn(4, 2, 5), lengths)
    assert decoder.loss(scores, lengths, decoder.used.expand_as(scores)).item() == pytest.approx(0)
