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


def test_a_header_below_a_full_line_of_herbs():
    herbs = " ".join(["{生白芍|herb}"] * 8)
    record = f"{{腹痛|symptom}}。 \n{herbs} \n"
    assert [row["age"] for row in visits(f"王（四一） {record}李（二九） {record}")] == [41, 29]


def test_a_record_that_names_nobody_is_a_case_only_in_a_casebook():
    body = f"{{暑湿|cause}}内伏，{{脘闷|symptom}}。\n{LIST}" * 2
    assert len(visits(body, "某氏医案")) == 2
    assert visits(body) == []


def test_theory_is_no_case():
    assert visits("一人之身，{气虚|syndrome}则{泄泻|symptom}，宜{四君子汤|formula}，自愈。") == []


@pytest.mark.parametrize(
    ("opening", "sex", "age"),
    [
        ("举人孟某川，", "male", None),
        ("韩侍郎，", "male", None),
        ("先母七十有二，", "female", 72),
        ("苏州陆氏子，五岁，", "male", 5),
        ("{冯氏妇|disease}，", "female", None),
        ("戴君之孙，周岁，患", None, 1),
        ("某翁曰：一{膏粱|cause}之人，", None, None),
        ("〔薛〕一人，产后", "female", None),
        ("邵（右） ", "female", None),
        ("患者，女，42岁。", "female", 42),
        ("同乡张兄，其夫人患", "female", None),
        ("张某，男，45岁。", "male", 45),
        ("孟若川，年逾古稀，", None, 70),
        ("沈明治学士夫人，", "female", None),
        ("一妊娠五月，", "female", None),
        ("邻村蓟若和，久患", None, None),
        ("县尉蓟若和，年六十余，", None, 60),
    ],
)
def test_the_many_ways_to_name_a_patient(opening, sex, age):
    (row,) = visits(opening + "{泄泻|symptom}。余诊之，与{理中汤|formula}，二剂而愈。")
    assert (row["sex"], row["age"]) == (sex, age)


def test_a_bare_name_needs_more_of_a_story():
    assert visits("孟若川，{泄泻|symptom}，用{理中汤|formula}。") == []
    assert len(visits("孟若川，忽{泄泻|symptom}。余诊之，与{理中汤|formula}，二剂而愈。")) == 1


def test_a_case_may_open_and_go_on_in_the_middle_of_a_line():
    story = "{泄泻|symptom}，用{理中汤|formula}。"
    rows = visits(f"一男子{story}次日复诊，{story}遂愈。又治一女，{story}")
    assert [(row["visit"], row["sex"]) for row in rows] == [(1, "male"), (2, "male"), (1, "female")]


@pytest.mark.parametrize(
    ("opening", "count"),
    [("余尝治一乡绅，", 2), ("昔一人", 2), ("孟若川久患", 2), ("吴某以为", 1)],
)
def test_a_patient_but_no_physician_opens_a_case_in_mid_paragraph(opening, count):
    story = "{泄泻|symptom}。余诊之，与{理中汤|formula}。此理甚明。"
    assert len(visits(f"一男子{story}{opening}{story}")) == count


def test_a_heading_may_name_the_patient_or_a_later_visit():
    marked = f"<篇名>韩侍郎泄泻\n\n属性：{{泄泻|symptom}}日久。\n{LIST}"
    marked += f"\n<篇名>三诊\n\n属性：{{便溏|symptom}}。\n{LIST}"
    rows = tables_of(marked, profile="tcm")["cases"].to_pylist()
    assert [(row["visit"], row["sex"]) for row in rows] == [(1, "male"), (3, "male")]


def test_records_are_told_from_formulas_without_a_title():
    assert len(visits(f"{{脘闷|symptom}}，{{脉弦|pulse}}。\n{LIST}" * 3)) == 3
    assert visits(f"治{{脘闷|symptom}}，{{脉弦|pulse}}。\n{LIST}" * 3) == []


def test_a_hope_is_no_outcome():
    (row,) = visits("一人{泄泻|symptom}。余诊之，与{理中汤|formula}，谓三剂可痊愈。")
    assert row["outcome"] is None


def test_a_pulse_keeps_its_qualities():
    pulse = "{脉大|pulse}，{按之无力|pulse}。{大|pulse}为虚"
    (row,) = visits(f"一人{pulse}，{{舌红|tongue}}{{苔黄|tongue}}，遂愈。")
    assert (row["pulse"], row["tongue"]) == (["脉大,按之无力"], ["舌红", "苔黄"])


def test_advice_on_a_kind_of_patient_is_no_case():
    assert (
        visits("一妇人{经闭|disease}者，宜用{四物汤|formula}。\n一岁儿{泄泻|symptom}，即愈。") == []
    )
