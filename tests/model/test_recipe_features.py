from dataclasses import replace

import pytest
from pydantic import ValidationError

from medner.entities import Entities
from medner.model.architecture import Architecture
from medner.model.features import Featuriser, units
from tests.helpers import marked_batch


def ids(name, vocabulary, batch):
    """Without the line feed that closes the text."""
    return Featuriser({name: vocabulary})(batch)[:-1].squeeze().tolist()


def test_units_are_ontology_terms_and_words_for_the_rest():
    batch = marked_batch("患者既往有{慢性阻塞性肺疾病|disease}多年")
    batch = replace(batch, matches=batch.entities)
    found = batch.text.terms(units(batch)).to_pylist()
    assert found == ["患者", "既往", "有", "慢性阻塞性肺疾病", "多年", "\n"]


def test_the_lattice_has_every_listed_word_at_its_first_character():
    found = ids("lattice", {"长安": 1, "长安药店": 2, "药店": 3}, marked_batch("长安药店"))
    assert [row[:3] for row in found] == [[1, 0, 2], [0, 0, 0], [3, 0, 0], [0, 0, 0]]


def test_an_unlisted_word_takes_the_parts_of_speech_of_its_characters():
    tags = {"患者": 1, "患": 2, "咳": 3}
    assert ids("parts_of_speech", tags, marked_batch("患者咳嗽")) == [1, 1, 3, 0]


def test_cues_match_longest_first():
    assert ids("cues", {"其": 1, "其人": 2, "者": 3}, marked_batch("其人渴者")) == [2, 2, 0, 3]


def test_a_label_does_not_vouch_for_itself():
    labelled, counts = marked_batch("{恶风|symptom}而{渴|symptom}"), {"恶风": 1, "渴": 2}
    assert ids("names", counts, labelled) == [1, 1, 1, 9]
    assert ids("names", counts, replace(labelled, entities=Entities.empty())) == [2, 5, 1, 9]


def test_clauses():
    batch = marked_batch("渴者，死")
    assert ids("clause_positions", {}, batch) == [[1, 11], [2, 10], [3, 9], [1, 10]]
    assert ids("clause_edges", {"渴": 1, "者": 2}, batch) == [[1, 5]] * 3 + [[0, 0]]


def test_a_setting_that_a_feature_would_ignore_is_refused():
    with pytest.raises(ValidationError, match="grid is for glyphs, not wubi"):
        Architecture(features={"wubi": {"grid": 4}}, encoder={"kind": "rnn"})
