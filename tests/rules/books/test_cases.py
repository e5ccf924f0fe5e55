import pytest

from tests.rules.meaning import tables_of

LIST = "{人参|herb}（一钱） {白术|herb}（二钱） {茯苓|herb}（二钱）\n"


def visits(body, title="某氏医书"):
    marked = f"<篇名>{title}\n书名：{title}\n\n<篇名>泄泻\n\n属性：{body}"
    return tables_of(marked, profile="tcm")["cases"].to_pylist()


@pytest.mark.parametrize(
    ("opening", "sex", "age"),
    [
        ("一妇人，年逾五旬，", "female", 50),
        ("东垣治一小儿，三岁，", None, 3),
        ("周（四六） ", None, 46),
        ("沈左 ", "male", None),
        ("吴（妪） ", "female", None),
        ("郑太守之妻，年三十余，", "female", 30),
        ("罗谦甫治李公，", "male", None),
    ],
)
def test_a_case_begins_with_its_patient(opening, sex, age):
    (row,) = visits(opening + "{泄泻|symptom}，{脉弱|pulse}，用{理中汤|formula}而愈。")
    assert (row["visit"], row["sex"], row["age"]) == (1, sex, age)
    assert (row["symptoms"], row["pulse"], row["formulas"]) == (["泄泻"], ["脉弱"], ["理中汤"])
    assert (row["outcome"], row["result"]) == ("而愈", "cured")


def test_later_visits_belong_to_their_case_and_a_comment_to_none():
    rows = visits(
        f"王 {{腹痛|symptom}}，{{舌白|tongue}}。\n{LIST}二诊 {{便溏|symptom}}。\n{LIST}"
        f"某按：{{脾虚|syndrome}}故也。\n又 {{纳少|symptom}}。\n{LIST}李 {{咳嗽|symptom}}。\n{LIST}"
    )
    assert [(row["visit"], *row["symptoms"]) for row in rows] == [
        (1, "腹痛"),
        (2, "便溏"),
        (3, "纳少"),
        (1, "咳嗽"),
    ]
    assert len({row["case_id"] for row in rows}) == 2
    assert not any(row["syndromes"] for row in rows)


def test_a_record_that_names_nobody_is_a_case_only_in_a_casebook():
    body = f"{{暑湿|cause}}内伏，{{脘闷|symptom}}。\n{LIST}" * 2
    assert len(visits(body, "某氏医案")) == 2
    assert visits(body) == []


def test_theory_is_no_case():
    assert visits("一人之身，{气虚|syndrome}则{泄泻|symptom}，宜{四君子汤|formula}，自愈。") == []
