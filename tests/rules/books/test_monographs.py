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


@pytest.mark.parametrize(
    ("body", "natures", "flavours"),
    [
        ("大温，无毒。", ["大温"], []),
        ("治面疾辛甘有毒，大热纯阳。", ["大热"], ["辛", "甘"]),
        ("气寒，味苦带甘。", ["寒"], ["苦", "甘"]),
        ("神农∶苦。雷公∶辛，无毒。李氏∶小温。", ["小温"], ["苦", "辛"]),
        ("〔害〕性寒伤胃。\n〔利〕甘微寒清热。", ["微寒"], ["甘"]),
    ],
)
def test_other_wordings_of_nature_and_flavour(body, natures, flavours):
    (row,) = entries(chapter("{沙参|herb}", body))
    assert (row["natures"], row["flavours"]) == (natures, flavours)


def test_a_warning_takes_only_its_own_clause_from_a_list():
    body = (
        "味甘平。治{头痛|symptom}，{目赤|symptom}，{泄泻|symptom}者忌之。多食令人{腹胀|symptom}。"
    )
    (row,) = entries(chapter("{菊花|herb}", body))
    assert row["indications"] == ["头痛", "目赤"]


@pytest.mark.parametrize(
    "body",
    [
        "【气味】甘平。" + "其叶如艾。" * 25 + "【主治】{腰痛|symptom}。",
        "味甘平治{腰痛|symptom}不可转侧",
        "味甘平治{腰痛|symptom}二月八月采根阴干百日虚人勿服",
    ],
)
def test_an_indication_that_no_warning_reaches(body):
    assert entries(chapter("{菊花|herb}", body))[0]["indications"] == ["腰痛"]


def test_an_entry_in_fields():
    body = "\\x无毒 丛生\\x\n青某草主{腰痛|symptom}【名】山某 水某【味】苦【性】寒"
    (row,) = entries(chapter("草之草", body))
    assert (row["name"], row["aliases"], row["natures"]) == ("青某草", ["山某", "水某"], ["寒"])


def test_entries_in_a_text_without_headings():
    rows = entries("{黄柏|herb}\n气味苦寒。\n{天雄|herb}\n远志为之使。\n辛，热。")
    assert [(row["name"], row["natures"]) for row in rows] == [("黄柏", ["寒"]), ("天雄", ["热"])]


def test_an_entry_under_the_heading_of_its_class():
    marked = chapter("温中", "补脾\n某肉（专入脾）。味甘性温。")
    marked += chapter("（二）健胃", "味辛，性温。治{腹胀|symptom}。")
    named, nameless = entries(marked)
    assert (named["name"], named["meridians"]) == ("某肉", ["脾"])
    assert (nameless["name"], nameless["entity_id"], nameless["indications"]) == (
        None,
        None,
        ["腹胀"],
    )


@pytest.mark.parametrize(
    ("heading", "body", "location"),
    [
        ("六十一、〔{命门|acupoint}〕", "在十四椎下。灸五壮。", "十四椎下"),
        ("督脉", "一、{命门|acupoint}\n在十四椎下。", "十四椎下"),
        ("背部", "{命门|acupoint}在十四椎下。", "十四椎下"),
        ("背部", "{命门|acupoint} 十四椎下陷中。针五分。", "十四椎下陷中"),
        ("背部", "\\x{命门穴|acupoint}\\x 治{腰痛|symptom}。（穴在十四椎下。）", "十四椎下"),
    ],
)
def test_the_layouts_of_a_point(heading, body, location):
    (row,) = entries(chapter(heading, body))
    assert (row["type"], row["name"], row["location"]) == ("acupoint", "命门", location)


@pytest.mark.parametrize(
    "marked",
    [
        "{腹胀|symptom}∶{尺泽|acupoint} {阴市|acupoint}（灸三壮） {三里|acupoint}",
        "{腹胀|symptom}。\n{尺泽|acupoint}二穴 {阴市|acupoint}二穴 {三里|acupoint}二穴",
    ],
)
def test_a_list_of_points_gives_relations_and_no_entries(marked):
    assert entries(marked) == []
    assert sorted(relations_of(marked, "treats", profile="tcm")) == [
        "三里>腹胀",
        "尺泽>腹胀",
        "阴市>腹胀",
    ]
