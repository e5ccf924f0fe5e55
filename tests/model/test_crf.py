"""The loss and both Viterbi decoders, against pytorch-crf."""

import copy
import itertools

import numpy as np
import pytest
import torch

from medner.model.architecture import Architecture
from medner.model.features import Featuriser
from medner.model.gpu.backend import best_tags
from medner.model.network import Network
from medner.model.sequences import within
from medner.model.tags import TagScheme
from medner.model.viterbi import Tagging, decode
from medner.model.windows import Windows
from medner.spans import Spans

SCHEME = TagScheme((("a", "b", "c"), ("d",)))
RULED_OUT = -1e4


def random_case(seed, lengths):
    torch.manual_seed(seed)
    architecture = Architecture(features={}, encoder={"kind": "rnn"})
    network = Network(architecture, Featuriser({"characters": {}}), SCHEME)
    for weight in network.decoder.crfs.parameters():
        torch.nn.init.normal_(weight)
    scores = 3 * torch.randn(max(lengths), len(lengths), *SCHEME.shape)
    return network, scores.requires_grad_(), torch.tensor(lengths)


@torch.no_grad()
def reference(network, layer, *, open_ends):
    """pytorch-crf's own model of one layer, with invalid steps made hopeless."""
    crf = copy.deepcopy(network.decoder.crfs[layer])
    used = SCHEME.tags_of(SCHEME.types)
    crf.transitions[~SCHEME.may_follow()[layer]] = RULED_OUT
    crf.start_transitions[~(used if open_ends else SCHEME.may_open())[layer]] = RULED_OUT
    crf.end_transitions[~(used if open_ends else SCHEME.may_close())[layer]] = RULED_OUT
    return crf


@pytest.mark.parametrize("seed", range(12))
def test_both_decoders_find_the_path_that_pytorch_crf_finds(seed):
    network, scores, lengths = random_case(seed, [23, 1, 2, 9, 23])
    scores = scores.detach()
    spans = Spans.between(np.append(0, lengths.cumsum(0)))
    out = Tagging(np.zeros((58, 2), np.int16), np.zeros((58, 2), np.float32))
    transitions = network.valid_transitions()
    decode(scores.numpy(), Windows(spans, spans), transitions, SCHEME.type_counts, out)
    tags, margins = best_tags([*map(torch.tensor, transitions)], scores, lengths)
    real = within(lengths, 23)

    for layer in range(2):
        paths = reference(network, layer, open_ends=False).decode(scores[:, :, layer], real)
        assert out.tags[:, layer].tolist() == list(itertools.chain(*paths))
    assert tags.transpose(0, 1)[real.T].tolist() == out.tags.tolist()
    assert margins.transpose(0, 1)[real.T].numpy() == pytest.approx(out.margins, abs=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_with_all_tags_known_the_loss_and_its_gradients_are_those_of_pytorch_crf(seed):
    network, scores, lengths = random_case(seed, [14, 1, 6])
    transitions = [*map(torch.tensor, network.valid_transitions())]
    gold = best_tags(transitions, torch.randn_like(scores), lengths)[0]
    gold *= within(lengths, 14)[..., None]
    loss = network.decoder.loss(scores, lengths, gold[..., None] == torch.arange(13))
    crfs = [reference(network, layer, open_ends=True) for layer in range(2)]
    real = within(lengths, 14)
    expected = -sum(crf(scores[:, :, n], gold[:, :, n], real) for n, crf in enumerate(crfs))

    assert loss.item() == pytest.approx(expected.item(), rel=1e-5)
    ours = torch.autograd.grad(loss, [scores, *network.decoder.crfs.parameters()])
    theirs = torch.autograd.grad(expected, [scores, *(p for c in crfs for p in c.parameters())])
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)


def test_a_type_that_is_unknown_is_neither_rewarded_nor_punished():
    network, scores, lengths = random_case(0, [8, 5])
    # Nothing is labelled, by labellers who looked for a, b and c but not for d.
    possible = torch.tensor(SCHEME.tags_of({"d"})).expand_as(scores)
    (gradient,) = torch.autograd.grad(network.decoder.loss(scores, lengths, possible), scores)
    assert gradient[:, :, 0].abs().max() > 0.1
    assert gradient[:, :, 1].abs().max() < 1e-6
