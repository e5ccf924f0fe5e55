import pytest

from medner.bundled import BUNDLED
from medner.folding import fold_terms
from medner.text.segmentation import as_documents, segment
from tests.text.books.helpers import view


@pytest.mark.parametrize(
    ("source", "folded"),
    [
        ("浓朴", "厚朴"),
        ("黄胆", "黄疸"),
        ("黄 （一两）", "黄芪(一两)"),
        ("人参 黄 白术", "人参 黄芪白术"),
        ("瘰 ", "瘰疬"),
        ("芎 （三分）", "芎䓖(三分)"),
        ("心中懊 者", "心中懊憹者"),
        ("上 咀", "上㕮咀"),
        ("破症瘕", "破癥瘕"),
        ("治香港脚肿满", "治脚气肿满"),
    ],
)
def test_damage_is_repaired(source, folded):
    assert view(source) == folded


@pytest.mark.parametrize("source", ["大黄 (一两)", "麻黄 白术", "川芎 当归", "牛黄胆星", "浓煎"])
def test_sound_text_is_left(source):
    assert view(source) == source


def test_a_note_beside_a_book_is_left():
    texts = ["术后引流出黄胆汁样液体，复查CT", "浓朴（一两）"]
    assert segment(as_documents(texts)).text.string == "术后引流出黄胆汁样液体,复查CT\n厚朴(一两)\n"


def test_each_repair_is_folded_and_keeps_the_length():
    lines = (BUNDLED / "text" / "repairs.tsv").read_text("utf-8").splitlines()[1:]
    assert fold_terms(lines).to_pylist() == [line.replace("\t", " ") for line in lines]
    rows = [line.split("\t") for line in lines]
    assert [row for row in rows if len(row[1]) != len(row[2])] == []
