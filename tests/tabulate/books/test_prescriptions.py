"""The starter ontology stands in for the tagger, so that no model is involved."""

from dataclasses import replace

import pytest

from medner.extractor import Extractor, shared_extractor
from medner.settings import Settings

FOUR = "人参 白术 茯苓 甘草（各一两）\n"


def read(text, extractor=None):
    """The prescriptions, each with its `ingredients`, and as `herbs` the terms of the main ones."""
    extractor = extractor or shared_extractor(Settings(profile="tcm"))
    batch = extractor.prepare([text])
    batch = extractor.correct(extractor.find(replace(batch, entities=batch.matches)))
    tables = extractor.tabulate(extractor.link(extractor.annotate(batch)))
    rows = tables["prescriptions"].to_pylist()
    for row in rows:
        herbs = tables["ingredients"].to_pylist()
        row["ingredients"] = [h for h in herbs if h["prescription_id"] == row["prescription_id"]]
        row["herbs"] = " ".join(h["herb"] for h in row["ingredients"] if h["role"] == "main")
    return rows


def book(dynasty, text):
    return f"<篇名>养中方\n书名：养中方\n朝代：{dynasty}\n\n<篇名>诸虚\n内容：{text}"


def test_a_named_list():
    text = (
        "<目录>卷三\\消渴门\n<篇名>养中丸\n内容：《圣惠》治口干，心烦。\n"
        "人参（一两） 麦门冬（二两，去心）\n上为末，炼蜜为丸，每服十丸，入生姜三片煎汤下。"
        "渴加天花粉一两。"
    )
    (row,) = read(text)
    assert text[row["start_char"] : row["end_char"]] == "人参（一两） 麦门冬（二两，去心）"
    assert (row["name"], row["kind"], row["form"]) == ("养中丸", "list", "丸")
    assert row["quoted_from"] == "圣惠"
    assert row["directions"] == "上为末，炼蜜为丸，每服十丸，入生姜三片煎汤下"
    assert row["indications"] == ["口干", "心烦", "消渴"]
    assert row["indication_origins"] == ["sentence", "sentence", "chapter"]
    assert [(h["herb"], h["dose"], h["preparation"], h["role"]) for h in row["ingredients"]] == [
        ("人参", "一两", None, "main"),
        ("麦门冬", "二两", "去心", "main"),
        ("生姜", "三片", None, "adjunct"),
    ]


@pytest.mark.parametrize(
    ("text", "herbs"),
    [
        ("治头痛，用川芎为末，茶调下。", ["川芎"]),
        ("又方：黄连三两，水煎服。又方：捣车前草汁饮之。", ["黄连", "车前草"]),
        ("先用黄蜡一两熔化，次入乳香五钱，再加轻粉一钱，搅匀涂之。", ["黄蜡 乳香 轻粉"]),
        ("以黄柏为末，麻油调涂。以青黛研细，敷之。", ["黄柏", "青黛"]),
        ("以破蓑衣烧灰，敷之。又方：黄柏为末，涂之。", ["破蓑衣", "黄柏"]),
        ("一男子咳嗽，用人参、黄芪、当归，二剂而愈。", ["人参 黄芪 当归"]),
        ("人参 甘草（各一两）\n上姜水煎服。", ["人参 甘草"]),
        ("铜青 明矾（各一钱）\n乳汁为丸，每用水化，洗之。", ["铜青 明矾"]),
        ("泻诸火。（连翘一钱，大黄二钱，甘草一钱。水煎服。）", ["连翘 大黄 甘草"]),
        ("用马鞭草为末，每服以荆芥、薄荷汤调下。", ["马鞭草"]),
        ("口渴，用藕汁饮之。", ["藕汁"]),
        ("脐湿，枯矾敷之。", ["枯矾"]),
        ("治口渴，用知母为末，蜜丸，每服十丸。", ["知母"]),
        ("捣匀，以山药为衣，每服十丸。", []),
        ("\\x独行散\\x\n黄柏一味，炒焦研细。", ["黄柏"]),
        ("黄柏一味，炒焦研细。", []),
        ("用木瓜、乌梅、紫苏，煎服。", ["木瓜 乌梅 紫苏"]),
        ("黄连 枯矾（各一钱） 捣匀，加冰片一分，敷之。", ["黄连 枯矾 冰片"]),
        ("黄连 黄柏（各一钱）\n水煎。渴者加麦冬一钱。", ["黄连 黄柏"]),
        ("附子一枚，重九钱，细辛一两，渍一宿，绵裹一丸，塞耳。", ["附子 细辛"]),
        ("佐以人参之甘。当归之温。干姜之辛。丸服。", []),
        ("上方以黄连去热为君，以当归、乳香、轻粉杀虫为佐。", []),
        ("山楂 神曲（各一两）\n为末粥丸，加白术二两，名和中丸。", ["山楂 神曲"]),
        ("世医不识，但用木香、三棱、麦芽等药，耗其阳气。", []),
        ("内伤宜补，故用人参、茯苓、甘草。", []),
        ("古方与泽兰、细辛、白芷同列。", []),
        ("于前方内加： \n丹皮（二钱） 地骨皮（三钱）", []),
        ("黄连苦寒，久服伤胃。", []),
        ("气虚者加人参一钱、黄芪二钱，水煎服。", []),
        ("不可用附子，服之必死。", []),
        ("人参 甘草（各一两）\n引用生姜，水煎服。", ["人参 甘草"]),
        ("人参 甘草（各一两）\n一方有黄芪五钱。\n上为末，每服二钱。", ["人参 甘草"]),
        ("上十味，捣筛，以苦酒渍一宿，蒸熟，丸如梧子大。", []),
        ("甘草 人参 陈皮石膏（各一钱）\n水煎服。", ["甘草 人参 陈皮 石膏"]),
        ("其汁止渴，和黄柏煎服，主泄泻。", []),
        ("此方用黄芪者，煎服之则气升。", []),
        ("黄柏（恶干漆。） 杜仲（畏玄参。） 茯苓（恶白蔹。）", []),
        ("用黄连一两，煮三沸。泄泻者，用茴香为末，酒服。", ["黄连", "茴香"]),
    ],
)
def test_recipes_in_running_text(text, herbs):
    assert [row["herbs"] for row in read(text)] == herbs


def test_another_recipe_takes_the_indications_of_its_entry_but_not_of_another_chapter():
    rows = read(
        "<篇名>杂方\n内容：治腹痛方。\n芍药 甘草（各一两）\n水煎服。\n"
        "又方\n木香 干姜（各一两）\n水煎服。\n"
        "治呕吐，灸中脘。\n又半夏一两，生姜一两，水煎服。\n<篇名>补遗\n内容：又方\n" + FOUR
    )
    assert [(row["indications"], row["indication_origins"]) for row in rows] == [
        (["腹痛"], ["sentence"]),
        (["腹痛"], ["entry"]),
        (["呕吐"], ["entry"]),
        ([], []),
    ]


@pytest.mark.parametrize(
    ("text", "indications"),
    [
        (f"养中汤\n{FOUR}水煎服。亦治泄泻。", ["泄泻"]),
        (f"泄泻者，养中汤主之。\n\\x养中汤方\\x\n{FOUR}", ["泄泻"]),
        (f"养中汤 治泄泻。口渴者忌服。\n{FOUR}腹痛加木香。", ["泄泻"]),
        (f"<篇名>杂方\n内容：（治泄泻。）\n{FOUR}", ["泄泻"]),
        ("一人患泄泻，医用木瓜、紫苏、陈皮，服之愈甚。", []),
        ("治泄泻，用木瓜为末服，不愈再服。", ["泄泻"]),
        (f"泄泻，腹痛，\\x养中汤\\x。\n{FOUR}", ["泄泻", "腹痛"]),
        (f"养中汤\n{FOUR}治泄泻。盖气虚则湿盛。", ["泄泻"]),
        (f"<篇名>消渴咳嗽泄泻病脉证治\n内容：\\x养中汤方\\x\n{FOUR}", []),
        ("其根止泄泻。又方治口渴，用葛根半两，水煎服。", ["口渴"]),
        (f"\\x养中汤\\x\n{FOUR}\\x备急方\\x 治泄泻。\n灸中脘。", []),
        ("<篇名>葛\n内容：味甘，无毒。主消渴。又疗呕吐。取葛根四两，水煎服。", ["呕吐"]),
        ("<篇名>葛\n内容：味甘。主消渴。生山谷中，五月采之，其藤可以为布。取葛根四两，煎服。", []),
        ("生食令人泄泻。口渴，用葛根四两，水煎服。", ["口渴"]),
        (f"治鬼舐头方\n{FOUR}", ["鬼舐头"]),
    ],
)
def test_indications(text, indications):
    assert read(text)[0]["indications"] == indications


@pytest.mark.parametrize(
    ("text", "source"),
    [
        (f"养中汤（局方） 治泄泻。\n{FOUR}", "局方"),
        (f"千金养中汤 治泄泻。\n{FOUR}", "千金"),
        (f"治泄泻。\n{FOUR}水煎服。（《百一选方》）", "百一选方"),
        (f"养中汤 《内经》曰：湿胜则濡泻。\n{FOUR}水煎服。（《千金》无甘草）", None),
        (f"养中汤\n{FOUR}水煎服。\n和中汤（局方）\n{FOUR}", None),
        (f"治泄泻。\n{FOUR}水煎服。（《卷十二》）", None),
    ],
)
def test_the_book_quoted(text, source):
    assert read(text)[0]["quoted_from"] == source


@pytest.mark.parametrize("name", ["逍遥散加减", ""])
def test_a_modern_record(name):
    (row,) = read(
        f"中医诊断：泄泻（脾气虚）\n治法：健脾\n处方：{name}\n柴胡10克 白术15克 茯苓10克\n水煎服。"
    )
    assert (row["indications"], row["form"]) == (["泄泻", "脾气虚"], "汤")


def test_a_formula_is_its_herbs():
    named, renamed, other = read(
        f"四君子汤\n{FOUR}养中汤\n炙甘草（一钱） 白茯苓 白术 人参（各二钱）\n"
        "水煎，入生姜三片，温服。\n"
        "四君子汤\n黄连 黄芩 人参（各一两）\n"
    )
    assert named["composition_id"] == renamed["composition_id"] != other["composition_id"]
    assert named["concept_id"] == renamed["concept_id"] == "medner:formula/si-jun-zi-tang"
    assert (other["name"], other["concept_id"]) == ("四君子汤", None)


@pytest.mark.parametrize(
    ("text", "name", "herbs"),
    [
        ("\\x养中散\\x 即四君子汤加陈皮一钱。", "养中散", "人参 白术 茯苓 甘草 陈皮"),
        ("异功散，即四君子汤加陈皮。", "异功散", "人参 白术 茯苓 甘草 陈皮"),
        ("养中散\n治泄泻。\n于四君子汤方内，去白术。", "养中散", "人参 茯苓 甘草"),
        (f"{FOUR}二诊 前方去茯苓，加干姜。\n三诊 上方去甘草。", None, "人参 白术 干姜"),
        (f"养中汤\n{FOUR}本方去茯苓，加干姜，名温中汤。", "温中汤", "人参 白术 甘草 干姜"),
        (
            "四君子汤\n人参 黄芪（各一两）\n\\x养中散\\x 即四君子汤加陈皮。",
            "养中散",
            "人参 黄芪 陈皮",
        ),
    ],
)
def test_a_derived_prescription_has_the_herbs_of_its_base(text, name, herbs):
    row = read(text)[-1]
    assert (row["name"], row["kind"]) == (name, "derived")
    assert {herb["herb"] for herb in row["ingredients"]} == set(herbs.split())
    assert row["composition_id"] == read(f"{herbs}（各一两）")[0]["composition_id"]


def test_a_change_on_some_condition_is_no_prescription():
    assert len(read(f"{FOUR}若腹痛者，前方加木香。")) == 1


@pytest.mark.parametrize("title", ["养中汤\n治泄泻，先用此药，每服三钱。", "（养中汤）治泄泻。"])
def test_a_title_holds_over_its_statement(title):
    assert read(f"{title}\n{FOUR}")[-1]["name"] == "养中汤"


def test_an_unknown_base_gives_no_composition():
    (row,) = read("\\x和中散\\x 即前方加陈皮。")
    assert (row["herbs"], row["based_on"], row["composition_id"]) == ("陈皮", "前方", None)


@pytest.mark.parametrize(
    ("dynasty", "herbs", "liang", "grams"),
    [
        ("宋", "人参（半两） 甘草（三分）", 0.75, 30),
        ("明", "人参（一钱） 甘草（三分）", 0.03, 1.119),
        ("明", "人参（一钱五分） 甘草（一两二分）", 1.02, 38.046),
        ("唐", "人参（二两） 甘草（一两二分）", 1.5, 20.7),
        ("汉\n年份：公元1644-1911年", "人参（二两） 甘草（一两）", 1, 37.3),
        ("汉", "人参（二两） 大枣（十二枚）", None, None),
        ("不详", "人参（二两） 甘草（一两）", 1, None),
        ("不详", "人参10g 甘草6g", None, 6),
    ],
)
def test_weights(dynasty, herbs, liang, grams):
    herb = read(book(dynasty, herbs))[0]["ingredients"][-1]
    assert (herb["liang"], herb["grams"]) == (liang, grams)


def test_a_books_system_settles_a_list_that_does_not_tell():
    rows = read(
        book("明", "黄芪（一钱五分） 当归（八分）\n水煎服。\n又方\n麝香（一分） 冰片（二分）")
    )
    assert [herb["liang"] for herb in rows[1]["ingredients"]] == [0.01, 0.02]


def test_a_later_editors_aside_does_not_settle_a_books_system():
    old, aside = "黄芪（半两） 当归（三分）\n水煎服。\n", "渴加麦冬五厘。\n"
    text = old + aside + "论人参之功。\n" * 3 + "又方\n麝香（一分） 冰片（二分）"
    assert [herb["liang"] for herb in read(book("唐", text))[-1]["ingredients"]] == [0.25, 0.5]


def test_a_rule_file_replaces_a_weight_and_a_correction_drops_a_herb(tmp_path):
    (tmp_path / "rules.toml").write_text('[grams_per_liang]\n"15.6" = ["汉"]', "utf-8")
    (tmp_path / "wrong.csv").write_text("term,action,to\n白术,drop,\n", "utf-8")
    settings = Settings(
        profile="tcm", rules=tmp_path / "rules.toml", corrections=(tmp_path / "wrong.csv",)
    )
    (row,) = read(book("汉", FOUR), Extractor(settings))
    assert row["herbs"] == "人参 茯苓 甘草"
    assert {herb["grams"] for herb in row["ingredients"]} == {15.6}
