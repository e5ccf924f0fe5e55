import pytest

from tests.rules.meaning import entities_of, tables_of


def sections_of(*texts):
    return tables_of(*texts)["sections"].to_pylist()


@pytest.mark.parametrize(
    "written",
    [
        "主诉：",
        "主  诉:",
        "【主诉】",
        "【主诉：】\n",
        "[主诉]",
        "1、主诉：",
        "（一）主诉：",
        "二、主诉\n",
        "主诉\r\n",
        "主诉 ",
    ],
)
def test_the_ways_to_write_a_heading(written):
    text = f"姓名不详\n{written}头痛"
    (row,) = sections_of(text)
    assert (row["start_char"], row["end_char"]) == (5, len(text))
    assert (row["heading"], row["path"], row["kind"]) == ("主诉", ["主诉"], "chief_complaint")


@pytest.mark.parametrize(
    "text",
    [
        "无不适主诉。",
        "结合病史：肺炎",
        "请明确诊断\n",
        "既往史不详",
        "见【附件】说明",
        "经 诊断 为肺炎",
    ],
)
def test_a_heading_word_in_a_sentence_is_no_heading(text):
    assert sections_of(text) == []


def test_sections_on_one_line_end_at_the_next_heading_or_with_the_document():
    text = "主诉：头痛现病史：三天。2.中医诊断：眩晕"
    rows = sections_of(text, "头痛")
    assert [(text[row["start_char"] : row["end_char"]], row["kind"]) for row in rows] == [
        ("主诉：头痛", "chief_complaint"),
        ("现病史：三天。", "present_illness"),
        ("2.中医诊断：眩晕", "tcm_diagnosis"),
    ]


def test_any_bracketed_line_is_a_heading_and_holds_the_headings_below_it():
    rows = sections_of("【Free text】\n查体：正常\n【上级医院诊断】\n肺炎\n【past_history】\n无")
    assert [(row["path"], row["kind"]) for row in rows] == [
        (["Free text"], None),
        (["Free text", "查体"], "physical_exam"),
        (["上级医院诊断"], "diagnosis"),
        (["past_history"], "past_history"),
    ]


def test_two_bracketed_headings_on_a_line_are_not_one():
    assert [row["heading"] for row in sections_of("【主诉】头痛【现病史】")] == ["主诉", "现病史"]


def test_a_value_before_a_heading_is_not_its_number():
    assert sections_of("P:78 辅助检查：无")[0]["start_char"] == 5


def test_entities_carry_their_heading():
    rows = entities_of("{发热|symptom}。現病史：{咳嗽|symptom}")
    assert [row["section"] for row in rows] == [None, "現病史"]
