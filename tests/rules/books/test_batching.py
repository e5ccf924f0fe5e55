import random

import pytest

from tests.rules.meaning import tables_of

PARTS = [
    "\n\n<篇名>{黄连|herb}\n\n属性：",
    "\n\n<篇名>医案\n\n属性：",
    "\n\n<篇名>二诊\n\n属性：",
    *["\n", "\n", "。", "，", " ", "∶", "○", "（", "【气味】", "一名某草", "味苦寒"],
    *["一妇人", "王左 ", "韩侍郎", "复诊", "余诊之", "二剂而愈", "主", "忌"],
    *["{腹痛|symptom}", "{脉弦|pulse}", "{人参|herb} {白术|herb}", "{合谷|acupoint}"],
    *["在腕上", "灸三壮"],
]


def rows(tables, name, document):
    chosen = (row for row in tables[name].to_pylist() if row["doc_id"] == document)
    return [{k: v for k, v in row.items() if not k.endswith("_id")} for row in chosen]


@pytest.mark.parametrize("seed", range(2))
def test_a_text_gives_the_same_rows_alone_and_in_a_batch(seed):
    chance = random.Random(seed)
    texts = ["".join(chance.choices(PARTS, k=chance.randint(1, 30))) for _ in range(25)]
    together = tables_of(*texts, profile="tcm")
    assert len(together["cases"]) and len(together["monographs"])
    for document, text in zip(together["documents"]["doc_id"].to_pylist(), texts, strict=True):
        alone = tables_of(text, profile="tcm")
        (own,) = alone["documents"]["doc_id"].to_pylist()
        for name in ("cases", "monographs"):
            assert rows(together, name, document) == rows(alone, name, own)
