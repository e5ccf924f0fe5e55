import pytest

from medner.rules.files import load_rules
from tests.helpers import apply_rules, marked_batch, to_tables

RULES = load_rules()


def entities(sentence):
    return to_tables(apply_rules(marked_batch(sentence), RULES))["entities"].to_pylist()


@pytest.mark.parametrize(
    "sentence",
    [
        "{TEL|lab_test} 13900001111。",
        "{Tel|lab_test}：010-6666 0000",
        "{ID|lab_test} 11000019800101001X",
        "病理号：{CK|lab_test}230045",
        "家属{13900001111|drug}",
        "主治医师：张伟 主任医师：陈{黄连|drug}",
        "報告醫師 {白芷|drug}\n",
        "姓名：{杜仲|drug}，男",
        "术者：王芳、{夏天无|drug}。",
    ],
)
def test_an_identifier_is_no_entity(sentence):
    assert entities(sentence) == []


@pytest.mark.parametrize(
    "sentence",
    [
        "{LIPID|lab_test} 120000",
        "电话随访：{咳嗽|symptom}",
        "报告医师：{胸痛|symptom}。",
        "医生：{胸闷|symptom}",
        "汇报医师：{吸氧|treatment}。",
        "告知值班医师：{胸闷|symptom}。",
        "告知医师 {胸闷|symptom} 3天",
    ],
)
def test_what_stands_near_such_words_stays(sentence):
    assert len(entities(sentence)) == 1


@pytest.mark.parametrize(
    "number",
    ["13900001111", "139-0000-1111", "139 0000 1111", "010-66660000", "110000198001010011"],
)
def test_an_identifier_is_no_value(number):
    (row,) = entities(f"复查{{血糖|lab_test}} {number}")
    assert (row["value"], row["value_text"]) == (None, None)
