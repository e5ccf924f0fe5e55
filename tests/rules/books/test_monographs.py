import pytest

from tests.rules.meaning import relations_of, tables_of


def entries(marked):
    return tables_of(marked, profile="tcm")["monographs"].to_pylist()


def chapter(heading, body):
    return f"<篇名>{heading}\n\n内容：{body}\n\n"


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        ("味苦，微寒，无毒。", {"natures": ["微寒"], "flavours": ["苦"], "toxicity": "无毒"}),
        ("甘淡而平（一云苦寒），微毒。", {"natures": ["平"], "toxicity": "小毒"}),
        ("味辛。温中，平肝。", {"natures": [], "flavours": ["辛"]}),
        ("苦寒。入足太阴、阳明经，兼入心包络经。", {"meridians": ["脾", "胃", "心包"]}),
        ("气温味甘，手足少阴药也。", {"meridians": ["心", "肾"], "natures": ["温"]}),
        ("甘平，入肝肾。" + "其叶如艾。" * 9 + "饮食入胃。", {"meridians": ["肝", "肾"]}),
        ("【释名】山某（《别录》）、水某。\n【气味】酸，冷。", {"aliases": ["山某", "水某"]}),
        ("味咸。一名海某，一名石某也。", {"aliases": ["海某", "石某"], "toxicity": None}),
    ],
)
def test_a_herbs_properties(body, wanted):
    (row,) = entries(chapter("【青某草】", body))
    assert (row["type"], row["name"]) == ("herb", "青某草")
    assert {column: row[column] for column in wanted} == wanted


def test_what_a_herb_does_and_what_it_must_not_meet():
    body = "味苦寒。{清热|effect}，主{目赤|symptom}。{泄泻|symptom}者忌之。"
    body += "畏{款冬|herb}、{牛膝|herb}。"
    marked = chapter("{黄连|herb}", body + "\n【集解】生山谷，可{解毒|effect}。")
    (row,) = entries(marked)
    assert (row["effects"], row["indications"]) == (["清热"], ["目赤"])
    assert row["incompatible"] == ["款冬", "牛膝"]
    assert relations_of(marked, "has_effect", profile="tcm") == ["黄连>清热"]


def test_several_herbs_in_one_chapter():
    rows = entries(chapter("果类", "\\x桃\\x 味甘性热。\n\\x杏\\x 味酸性温。\n\\x叶\\x 味苦平。"))
    assert [(row["name"], row["natures"]) for row in rows] == [("桃", ["热"]), ("杏", ["温"])]


def test_a_formulas_commentary_is_no_entry():
    body = "{黄连|herb}苦寒以泻心，{甘草|herb}甘平以和中。"
    assert entries(chapter("{泻心汤|formula}", body) + chapter("论药性", "味甘者，性温。")) == []


def test_acupoints():
    body = (
        "{合谷|acupoint}，一名虎口，在手大指次指间，手阳明脉之所过。刺入三分，灸二七壮。主{头痛|symptom}。\n"
        "某溪二穴，在腕上陷中。针一寸半，禁灸。{气噎|disease}，灸{膻中|acupoint}，在两乳间。"
    )
    first, second = entries(chapter("手部", body))
    assert (first["location"], first["depth"], first["cones"]) == ("手大指次指间", 0.3, 14)
    assert (first["aliases"], first["indications"]) == (["虎口"], ["头痛"])
    assert (second["name"], second["depth"], second["cones"]) == ("某溪", 1.5, None)
