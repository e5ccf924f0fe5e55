import numpy as np
import opencc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medner.bundled import BUNDLED
from medner.folding import fold, fold_terms
from medner.spans import Spans


def folded(text):
    return fold_terms([text])[0].as_py()


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("乾薑", "干姜"),
        ("欬", "咳"),
        ("脇", "胁"),
        ("隂陽㣲衞", "阴阳微卫"),
        ("茵蔯", "茵陈"),
        ("ｃｔ（－）", "CT(-)"),
        ("曰∶", "曰:"),
        ("甲\r\n乙\r丙", "甲\n乙\n丙"),
        ("头\u200b痛", "头痛"),
    ],
)
def test_forms_fold_to_one(source, expected):
    assert folded(source) == expected


@pytest.mark.parametrize(
    "term", ["癥瘕", "芸薹", "肉瞤", "㿗疝", "䗪虫𤸷痹", "显著", "60㎏", "Ⅲ级"]
)
def test_terms_that_a_plain_conversion_would_harm(term):
    assert folded(term) == term


@pytest.mark.parametrize("script", ["s2t", "s2tw", "s2hk"])
def test_traditional_and_simplified_give_the_same_view(script):
    text = (
        "太阳病，头痛发热，干呕，面赤里急，咳而胁下硬，谷不化，睾肿，炙甘草、干姜、白术、厚朴主之"
    )
    traditional = opencc.OpenCC(script).convert(text)
    assert traditional != text
    assert folded(traditional) == folded(text)


def test_folding_twice_changes_nothing_more():
    once = folded("".join(map(chr, [*range(0x20, 0xD800), *range(0xE000, 0x32400)])))
    assert [pair for pair in zip(once, folded(once), strict=True) if pair[0] != pair[1]] == []


def test_no_variant_is_listed_twice():
    lines = (BUNDLED / "text" / "variants.tsv").read_text("utf-8").splitlines()[1:]
    variants = "".join(line.split("\t")[1] for line in lines)
    assert len(set(variants)) == len(variants)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("aＡ \n\u200b藥Ⅲ𤸷"), min_size=1), st.randoms(use_true_random=False))
def test_each_character_maps_back_to_its_source(texts, random):
    text = fold(texts)
    text = text.without(np.array([random.random() < 0.3 for _ in range(len(text))]))
    characters = Spans.between(np.arange(len(text) + 1))
    assert fold_terms(text.mentions(characters)).equals(text.terms(characters))
    assert [text.string[end - 1] for end in text.documents.end] == ["\n"] * len(texts)
