import pytest

from medner.training.scores import Comparison
from tests.training.toy import corpus

GOLD = corpus("{甲乙|a}丙{丁|b}", "{戊|a}己{庚|a}").examples
FOUND = corpus("{甲|a}乙丙{丁|b}", "{戊|b}己庚").examples


def test_strict_scores_need_the_same_span_and_type():
    assert Comparison(GOLD, FOUND).score() == pytest.approx((100 / 3, 25, 200 / 7))
    assert Comparison(GOLD, FOUND).only("b").score() == pytest.approx((50, 100, 200 / 3))


def test_overlapping_scores_need_only_the_same_type():
    assert Comparison(GOLD, FOUND).score(strict=False) == pytest.approx((200 / 3, 50, 400 / 7))


def test_the_interval_narrows_with_more_texts():
    (low, high), (lower, higher) = (Comparison(GOLD * n, FOUND * n).interval() for n in (100, 5))
    assert lower < low < 200 / 7 < high < higher
