from hypothesis import given, settings
from hypothesis import strategies as st

from tests.rules.meaning import entities_of, tables_of

PIECES = [
    *[
        "无",
        "否认",
        "不",
        "父亲",
        "由",
        "既往",
        "如",
        "可能",
        "阴性",
        "口服",
        "治疗",
        "后",
        "因",
        "等",
    ],
    *["，", "、", "。", " ", "\n", "(", ")", "？", "1.", "3天", "5mg", "120/80", "轻度", "明显"],
    *["主诉：", "家族史：", "【甲】", "位于", "及", "史"],
    *[
        "{恶心|symptom}",
        "{呕吐|symptom}",
        "{{腹|body_part}痛|symptom}",
        "{肺|body_part}",
        "{肺炎|disease}",
        "{血压|exam}",
        "{头孢|drug}",
    ],
    *["{无发热|symptom}", "{很|degree}", "{止痛|effect}"],
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


def without_ids(tables, name):
    table = tables[name]
    return table.drop_columns([c for c in table.column_names if c.endswith("_id")]).to_pylist()


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(TEXTS, min_size=2, max_size=4))
def test_a_document_gets_the_same_rows_in_any_batch(texts):
    together, alone = tables_of(*texts), [tables_of(text) for text in texts]
    for name in ("sections", "entities", "relations"):
        assert without_ids(together, name) == [r for one in alone for r in without_ids(one, name)]


def test_a_denial_reaches_the_end_of_a_long_list():
    rows = entities_of("否认" + "{咳嗽|symptom}、" * 2000 + "{发热|symptom}")
    assert {row["assertion"] for row in rows} == {"absent"}
