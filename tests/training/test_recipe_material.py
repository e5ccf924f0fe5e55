import sys

import numpy as np
import pytest
import torch
from gensim.models import KeyedVectors

from medner.errors import UsageError
from medner.extractor import shared_extractor
from medner.model.architecture import Architecture
from medner.model.encoders.shapes import WUBI_BASE
from medner.model.network import Network
from medner.model.tags import TagScheme
from medner.settings import Settings
from medner.training import resources, shapes
from medner.training.cwe import merge_alike, train_cwe
from medner.training.dataset import Prepared
from medner.training.examples import Corpus, Example, Label
from medner.training.material import Material
from medner.training.priming import prime
from medner.training.similarity import nearest_name_bins
from medner.training.vocabularies import learn_features

EXAMPLES = [Example("其人恶寒而渴。", [Label(2, 4, "证"), Label(5, 6, "证")])]


def material(vectors=None, examples=EXAMPLES):
    corpus = Corpus.of("tiny", examples)
    extractor = shared_extractor(Settings())
    return Material([Prepared.of(corpus, extractor.prepare)], extractor.ontology, vectors, 0)


def test_terms_of_one_type_merge_above_the_threshold_and_never_in_a_chain():
    degrees = {"发热": 0, "发烧": 25, "高热": 50, "肺炎": 1, "今天": 2}  # cos 25° = 0.906
    angles = np.radians(list(degrees.values()))
    vectors = KeyedVectors(2)
    vectors.add_vectors(list(degrees), np.stack([np.cos(angles), np.sin(angles)], 1))
    types = {"发热": "symptom", "发烧": "symptom", "高热": "symptom", "肺炎": "disease"}
    vocabulary = {term: n for n, term in enumerate(degrees, 1)}
    assert list(merge_alike(vocabulary, types, vectors, 0.87).values()) == [1, 1, 2, 3, 4]


def test_words_that_share_characters_get_closer_vectors():
    vectors = train_cwe([["疼痛", "今天"], ["痛疼", "住院"]], seed=0, epochs=1)
    assert vectors.similarity("疼痛", "痛疼") > 0.4 > vectors.similarity("疼痛", "今天")
    assert "疼" in vectors


def test_the_nearest_name_is_told_in_ten_bins(tmp_path):
    rows = ["恶寒 1 0", "渴 0 1", "怯寒 1 0.1", "桂枝 -1 -1", "甘草 -1 -0.1"]
    (tmp_path / "words.vec").write_text("\n".join(["5 2", *rows]), "utf-8")
    bins = nearest_name_bins(material(tmp_path), 100)
    assert (bins["怯寒"], bins["桂枝"]) == (10, 1)
    assert bins["恶寒"] < 10  # it is not its own neighbour


def test_given_vectors_start_the_table_whatever_their_width(tmp_path):
    (tmp_path / "characters.vec").write_text("2 2\n恶 1 0\n寒 -1 0\n", "utf-8")
    given = material(tmp_path)
    for width in (1, 3):
        whole = Architecture(
            features={"characters": {"vectors": "skip-gram"}},
            encoder={"kind": "rnn", "width": width},
        )
        network = Network(whole, learn_features(whole, given), TagScheme((("证",),)))
        prime(network, given)
        ids = network.features.vocabularies["characters"]
        one, other = network.encoder.embeddings.characters[[ids["恶"], ids["寒"]]]
        assert torch.cosine_similarity(one, other, 0).item() == pytest.approx(-1)


def test_missing_vectors_are_named(tmp_path):
    with pytest.raises(UsageError, match=r"words\.vec is missing.*medner embed"):
        material(tmp_path).vectors("words", "cbow")


def test_the_lattice_lists_the_texts_words_and_all_ontology_terms():
    whole = Architecture(features={"lattice": {}}, encoder={"kind": "lattice"})
    words = learn_features(whole, material()).vocabularies["lattice"]
    assert words["糖尿病"] == words["肺炎"] != words["恶寒"]


def test_characters_are_listed_by_their_place_in_names():
    names = ["身热", "身灼热", "身大热", "头灼痛", "胸灼痛", "渴"]
    assert resources.spelling(names) == {"first": ["身"], "middle": ["灼"], "last": ["热"]}


def test_rules_forget_a_name_that_the_labellers_mostly_passed_over():
    texts = [Example("汗而渴", [Label(0, 1, "SYM"), Label(2, 3, "SYM")]), Example("发汗，发汗", [])]
    names = resources.learn_name_rules([1], material(examples=texts))["types"]["SYM"]["names"]
    assert "渴" in names and "头痛" in names and "汗" not in names


def test_parts_of_speech():
    tags = resources.parts_of_speech([])
    assert tags["医生"] == tags["药物"] != tags["服用"]
    assert tags["吐"] != tags["者"]


def test_wubi_codes_leave_out_what_has_none():
    k, h = 11, 8
    assert shapes.wubi_codes("中A1,a") == {"中": k + h * WUBI_BASE + k * WUBI_BASE**2}


def test_glyphs_are_drawn_whole():
    try:
        one, upright = shapes.draw_glyphs("一丨", None)
    except UsageError as error:
        pytest.skip(str(error))
    assert one.sum(1).argmax() in (7, 8) and one.sum() > 10
    assert upright.sum(0).argmax() in (7, 8) and (upright.sum(1) > 0).sum() >= 14


def test_a_missing_font_or_extra_gives_the_install_command(monkeypatch):
    with pytest.raises(UsageError, match="apt-get install fonts-noto-cjk"):
        shapes.draw_glyphs("一", "nowhere.otf")
    monkeypatch.setitem(sys.modules, "pywubi", None)
    with pytest.raises(UsageError, match=r"pip install '\.\[shapes\]'"):
        shapes.wubi_codes("中")
