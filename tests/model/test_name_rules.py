import pytest

from medner.entities import Origin
from medner.model.name_rules import NameRules
from medner.spans import Spans
from medner.training.resources import cue_words
from tests.helpers import marked_batch

LISTS = {"names": ["吐", "利", "恶风"], "first": ["身"], "middle": ["灼"], "last": ["热"]}


def added(numbers, marked, sentences=None):
    batch = marked_batch(marked, profile="tcm")
    rules = NameRules(numbers, cue_words(), {"symptom": LISTS})
    found = rules(batch, batch.sentences if sentences is None else sentences, batch.entities)
    assert (found.origin == Origin.MODEL).sum() == len(batch.entities)
    return batch.text.terms(found.spans[found.origin == Origin.RULE]).to_pylist()


@pytest.mark.parametrize(
    ("number", "marked", "expected"),
    [
        (1, "其人恶风。", ["恶风"]),
        (1, "吐者，不可下。", ["吐"]),
        (1, "恶风。", []),
        (1, "其人身灼热。", []),
        (1, "既吐且{利|symptom}", []),
        (1, "既吐且利者", ["利"]),
        (2, "既吐且{利|symptom}", ["吐"]),
        (2, "既{吐|symptom}且利", ["利"]),
        (2, "身灼热而{恶风|symptom}", ["身灼热"]),
        (2, "既下且{利|symptom}", []),
        (2, "既吐且{烦|symptom}", []),
        (3, "身灼热者", ["身灼热"]),
        (3, "其人身热", ["身热"]),
        (3, "身大热者", []),
        (3, "身灼热。", []),
        (3, "既吐且{利|symptom}", []),
    ],
)
def test_each_rule(number, marked, expected):
    assert added([number], marked) == expected


def test_rules_leave_the_models_entities_and_unread_sentences_alone():
    assert added([1, 2, 3], "其人{恶风甚|symptom}者") == []
    assert added([1, 2, 3], "其人恶风。", Spans.empty()) == []
