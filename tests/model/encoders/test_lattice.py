import math

import pytest
import torch

from medner.model.encoders.lattice import (
    REACH,
    RelativeAttention,
    flatten,
    four_distances,
    placings,
    sinusoids,
)

# 长安药店 as its four characters, then the words 长安药店 and 药店.
HEAD, TAIL = torch.tensor([[0, 1, 2, 3, 0, 2]]), torch.tensor([[0, 1, 2, 3, 3, 3]])


def test_words_follow_the_characters_and_stay_inside_their_sequence():
    word_ids = torch.zeros(4, 2, 7, dtype=torch.int32)
    word_ids[0, :, 2], word_ids[2, :, 0] = 8, 9
    lattice = flatten(word_ids, torch.tensor([4, 3]))
    assert lattice.head[:1].equal(HEAD) and lattice.tail[:1].equal(TAIL)
    assert lattice.word_ids.tolist() == [[8, 9], [0, 0]]
    assert lattice.real.sum(1).tolist() == [6, 3]


@pytest.mark.parametrize(
    ("one", "other", "distances"),
    [
        (2, 4, [2, -1, 2, -1]),  # 药 lies inside 长安药店
        (1, 5, [-1, -2, -1, -2]),  # 安 comes just before 药店
        (4, 5, [-2, -3, 1, 0]),  # the two words end together
        (5, 4, [2, -1, 3, 0]),
        (3, 3, [0, 0, 0, 0]),
    ],
)
def test_the_four_distances(one, other, distances):
    assert four_distances()[placings(HEAD, TAIL)[0, one, other]].tolist() == distances


def test_far_spans_count_as_equally_far():
    head = torch.tensor([[0, REACH - 1, REACH, 100]])
    _, near, far, further = placings(head, head)[0, 0]
    assert near != far == further


def test_sinusoids():
    expected = [math.sin(-2), math.cos(-2), math.sin(-0.02), math.cos(-0.02)]
    assert sinusoids(torch.tensor(-2), 4).tolist() == pytest.approx(expected, abs=1e-6)


@torch.no_grad()
def test_attention_scores_worked_out():
    attention = RelativeAttention(heads=1, head_width=4)
    for linear in (attention.query, attention.key, attention.placing):
        linear.weight[:] = torch.eye(4)
    attention.u[:], attention.v[:] = torch.tensor([1.0, 0, 0, 0]), torch.tensor([0.0, 0, 0, 2])
    spans = torch.zeros(1, 6, 4)
    spans[0, 4], spans[0, 5] = torch.tensor([1.0, 2, 3, 4]), torch.tensor([2.0, 0, 1, 0])

    # With the bare distances as encodings, r is (-2, -3, 1, 0) one way and (2, -1, 3, 0) back.
    scores = attention.scores(spans, spans, placings(HEAD, TAIL), four_distances().float())[0, 0]
    assert scores[4, 5] == ((2 * 2 + 3 * 1) + (1 * -2 + 2 * -3 + 3 * 1 + 6 * 0)) / 2
    assert scores[5, 4] == ((3 * 1 + 1 * 3) + (2 * 2 + 1 * 3 + 2 * 0)) / 2
