"""The starter ontology stands in for the tagger, so that no model is involved."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medner.extractor import shared_extractor
from medner.rules.files import load_rules
from medner.settings import Settings
from tests.helpers import apply_rules, marked_batch, to_tables

RULES = load_rules()


def tables_of(*texts, rules=RULES):
    batch = shared_extractor(Settings(profile="tcm")).prepare(texts)
    return to_tables(apply_rules(replace(batch, entities=batch.matches), rules))


def marked_tables(text):
    return to_tables(apply_rules(marked_batch(text, profile="tcm"), RULES))


def related(tables, type):
    """Each head mention, in order, as `head: tail tail`."""
    terms = {row["entity_id"]: row["term"] for row in tables["entities"].to_pylist()}
    tails = {}
    for row in tables["relations"].to_pylist():
        if row["type"] == type:
            tails.setdefault(row["head_id"], []).append(terms[row["tail_id"]])
    return [f"{terms[head]}: {' '.join(names)}" for head, names in tails.items()]


def of_type(tables, type):
    rows = (row for row in tables["entities"].to_pylist() if row["type"] == type)
    return [row | {"attributes": dict(row["attributes"])} for row in rows]


def doses(text, **options):
    herbs = of_type(tables_of(text, **options), "herb")
    return [(herb["term"], herb["value"], herb["unit"]) for herb in herbs if herb["value_text"]]


@pytest.mark.parametrize(
    "directions",
    [
        "为末，醋糊为丸，麻子大。大人四十丸，小儿二十丸，姜汤下。",
        "为末，姜汁糊丸，绿豆大，周岁十丸，十岁百丸，米汤下。",
    ],
)
def test_pill_directions_add_no_names(directions):
    rows = tables_of(f"明矾（五钱） 辰砂（二钱）\n{directions}")["entities"].to_pylist()
    assert [row["term"] for row in rows if row["origin"] == "rule" or row["value"]] == [
        "明矾",
        "辰砂",
    ]


@pytest.mark.parametrize(
    "ingredients",
    [
        "人参（二两） 茯苓（去皮，一两） 甘草（炙，一两）\n上三味，水煎。",
        "人参 茯苓 甘草\n水煎服。",
        "人参 茯苓\n甘草（各一两）",
        "人参二两，茯苓一两，去皮、心，甘草一两炙，为末。",
        "人参、茯苓、甘草各一钱，水煎。",
        "人参大者二两、茯苓取白者一两、甘草一两。",
        "人参。茯苓。（各一两）甘草。（五钱）",
        "人参茯苓甘草各等分为末",
        "人参 ( 去芦 ) 二两 茯苓一两 甘草 ( 炙 ) 一两, 右三味",
        "人参10g 茯苓 15 g\n甘草6g（先煎）\n七剂，水煎服。",
        "人参（二两） 茯苓（一两） 甘草（一两） 上五味，水煎。",
        "人参（二两，一方用党参） 茯苓（一两） 甘草（一两）",
        "人参（二两） 茯苓（一两） 甘草（一两）\n渴者，加麦冬三钱、五味子一钱。",
        "人参（二两） 茯苓（一两） 甘草（一两） 加黄芪（二两）",
        "人参（二两） 茯苓（一两） 甘草（一两）\n生姜三片，大枣二枚，水煎。",
        "人参（二两） 茯苓（一两） 甘草（一两）\n人参、茯苓为君，白术佐之。",
        "人参（二两） 茯苓（一两） 甘草（一\n上三味，为末（一方无甘草）。",
        "人参（二两） 茯苓（一两） 甘草（一两） 酒、姜汁为丸。",
        "人参（二两）\n分） 茯苓（一两） 甘草（一两）",
        "人参二两，洗净，茯苓一两，甘草一两。",
        "渴加麦冬。\n人参 茯苓 甘草 蜜丸",
    ],
)
def test_layouts_and_what_is_no_ingredient(ingredients):
    tables = tables_of(f"<篇名>养中散\n内容：治气虚。\n{ingredients}")
    assert related(tables, "contains") == ["养中散: 人参 茯苓 甘草"]


@pytest.mark.parametrize(
    ("opening", "name"),
    [
        ("<篇名>治中汤\n内容：治腹痛。\n", "治中汤"),
        ("<篇名>加味养中汤方第三\n内容：", "加味养中汤"),
        ("<篇名>诸虚\n内容：\\x养中汤方\\x\n", "养中汤"),
        ("<篇名>诸虚\n内容：\\x治气短。宜服养中散方。\\x\n", "养中散"),
        ("<篇名>诸虚\n内容：\\x《近效》养中汤\\x 治气短。\n", "养中汤"),
        ("<篇名>养中汤\n内容：\n李侍郎方。\n", "养中汤"),
        ("养中汤，培养真元。\n", "养中汤"),
        ("<篇名>诸虚\n内容：又有一证，方用\\x养中汤\\x 治气短。\n", "养中汤"),
        ("养中汤：用", "养中汤"),
        ("<篇名>养中汤\n内容：治气短，与理中汤相间服，误服白虎汤则剧。\n", "养中汤"),
        ("气短者，养中汤主之。方三。\n", "养中汤"),
        ("渴者，五苓散主之；不渴者，宜养中汤。\n", "养中汤"),
        (
            "养中汤\n养中汤用参与草 黄芪八两共加姜\n大枣三枚研成末 气短服之不费难\n治气短。\n",
            "养中汤",
        ),
        ("导水丸 治水肿。\n", "导水丸"),
        ("又白 汤。主气短方。\n", "白 汤"),
        ("每早服之。（《简便方》）养中丸：常服补益。", "养中丸"),
        ("养中丸治气短乏力\n", "养中丸"),
        ("又云：养中汤主气短方：\n", "养中汤"),
        ("方药：四君子汤加减。", "四君子汤"),
        ("方选四君子汤合养中汤加减，具体方药如下：\n", "四君子汤"),
        ("治当益气，予养中汤加味：", "养中汤"),
    ],
)
def test_where_the_name_stands(opening, name):
    tables = tables_of(f"{opening}人参（二两） 甘草（一两）")
    assert related(tables, "contains") == [f"{name}: 人参 甘草"]


@pytest.mark.parametrize(
    "opening",
    [
        "<篇名>养中汤\n内容：见前。\n\\x又方\\x\n",
        "<篇名>养中汤\n内容：治气短。\n又方：",
        "<篇名>养中汤\n内容：治气短。\n<篇名>咳嗽\n内容：",
        "<篇名>养中散\n内容：上为末，米饮下。\n治久泻不止\n",
        "<篇名>诸虚方\n内容：\\x理中汤 养中汤\\x\n",
        "<篇名>腰痛通治方\n内容：治腰痛。\n",
        "前服理中汤未效，今拟益气。\n",
        "理中汤加",
        "\\x理中汤\\x（方见中寒。） 服讫，再服后方。\n",
        "中寒，议温。\n理中汤。\n又有一人，气短乏力。\n",
        "<篇名>治噎方\n内容：",
    ],
)
def test_a_nameless_list_has_doses_but_no_head(opening):
    text = f"{opening}人参二两、甘草一两"
    assert related(tables_of(text), "contains") == []
    assert doses(text) == [("人参", 2, "两"), ("甘草", 1, "两")]


def test_each_list_has_a_head_of_its_own():
    text = "养中汤方\n人参（二两） 甘草（一两）\n上二味。\n黄芪（一两） 当归（一两）\n上二味。\n"
    assert related(tables_of(text * 2), "contains") == ["养中汤: 人参 甘草"] * 2


@pytest.mark.parametrize(("heading", "heads"), [("一捻金", ["一捻金: 人参 甘草"]), ("咳嗽门", [])])
def test_a_heading_between_two_names(heading, heads):
    entries = {"理中汤": "见前。", heading: "人参 甘草（各一两）", "养中汤": "见后。"}
    book = "".join(f"<篇名>{name}\n内容：{text}\n" for name, text in entries.items())
    assert related(tables_of(book), "contains") == heads


def test_a_list_just_before_a_heading_in_mid_line():
    book = "<篇名>诸虚\n内容：\\x养中汤\\x\n人参 茯苓 甘草（景岳）\\x理中汤\\x"
    assert related(tables_of(book), "contains") == ["养中汤: 人参 茯苓 甘草"]


def test_kanripo_form():
    tables = tables_of(
        "#+TITLE: 方書\n<pb:KR3e0000_SBCK_001-1a>¶\n　　　　養中湯方¶\n"
        "　　　　　人參(三/兩)乾薑　甘草(各二/兩)¶\n<pb:KR3e0000_SBCK_001-1b>¶\n"
        "　　　　　大棗(十二/枚)¶\n　人參甘草之甘以補中¶\n　　　右四味以水六升煮取二升¶\n"
    )
    assert related(tables, "contains") == ["养中汤: 人参 干姜 甘草 大枣"]
    written = [herb["value_text"] for herb in of_type(tables, "herb")[:4]]
    assert written == ["三兩", "二兩", "二兩", "十二枚"]
    assert of_type(tables, "formula")[0]["attributes"]["stated_ingredients"] == "4"


def test_a_shared_dose_and_an_own_preparation():
    herbs = of_type(tables_of("人参 桂枝（去皮） 茯苓（各一两半）"), "herb")
    assert [(h["value"], h["value_text"], h["unit"]) for h in herbs] == [(1.5, "一两半", "两")] * 3
    assert [h["attributes"] for h in herbs] == [{}, {"preparation": "去皮"}, {}]


def test_a_shared_dose_stops_at_an_earlier_one_and_a_plain_one_is_not_shared():
    assert doses("白术 人参（三两） 桂枝 茯苓（各一两） 甘草") == [
        ("人参", 3, "两"),
        ("桂枝", 1, "两"),
        ("茯苓", 1, "两"),
    ]


def test_equal_parts_in_the_directions():
    herbs = of_type(tables_of("人参 茯苓 甘草\n上各等分，为末。"), "herb")
    assert [(herb["value"], herb["value_text"]) for herb in herbs] == [(None, "等分")] * 3


def test_compound_dose_across_a_line_wrap_and_preparation_in_a_name():
    (herb,) = of_type(tables_of("<篇名>养中散\r\n内容：炙甘草（一两 \r\n六铢） \r\n"), "herb")
    assert (herb["value"], herb["value_text"], herb["unit"]) == (1.25, "一两六铢", "两")
    assert herb["attributes"] == {"dose_parts": "1两 6铢", "preparation": "炙"}


def test_a_lost_glyph():
    assert doses("人参（二两） 黄 （一两）") == [("人参", 2, "两"), ("黄芪", 1, "两")]
    assert doses("人参（二两） 刺 皮（一两）") == [("人参", 2, "两"), ("刺 皮", 1, "两")]


def test_numerals_in_names_are_no_doses():
    assert doses("人参二两半夏一两三七二钱百合五钱") == [
        ("人参", 2, "两"),
        ("半夏", 1, "两"),
        ("三七", 2, "钱"),
        ("百合", 5, "钱"),
    ]


def test_the_stated_count_is_reported_and_chooses_nothing():
    (formula,) = of_type(tables_of("养中汤方\n人参 茯苓 甘草（各一两）\n上二味，水煎。"), "formula")
    assert formula["attributes"] == {"ingredients": "3", "stated_ingredients": "2"}


def test_the_list_adds_and_repairs_entities():
    tables = marked_tables(
        "{养中|symptom}汤方\n{人参|herb}（二两） 梁上尘 紫背{浮萍|herb} {鬼臼|disease}（各一两）"
    )
    assert [
        (row["term"], row["type"], row["origin"]) for row in tables["entities"].to_pylist()
    ] == [
        ("养中汤", "formula", "rule"),
        ("人参", "herb", "model"),
        ("梁上尘", "herb", "rule"),
        ("紫背浮萍", "herb", "rule"),
        ("鬼臼", "herb", "rule"),
    ]


def test_a_prefix_is_part_of_a_herbs_name_but_an_author_not_of_a_formulas():
    tables = marked_tables(
        "宜仲景{养中汤|formula}：煅{石膏|herb}三钱，酒炒{黄芪|herb}一钱，鬼臼二钱。"
    )
    assert related(tables, "contains") == ["养中汤: 煅石膏 酒炒黄芪 鬼臼"]
    herbs = of_type(tables, "herb")
    assert [(herb["value"], herb["attributes"].get("preparation")) for herb in herbs] == [
        (3, "煅"),
        (1, "酒炒"),
        (2, None),
    ]


def test_a_known_name_is_not_clipped():
    batch = shared_extractor(Settings(profile="tcm")).prepare(["茯苓二钱，炙甘草五分。"])
    clipped = replace(
        marked_batch("{茯苓|herb}二钱，炙{甘草|herb}五分。", profile="tcm"), matches=batch.matches
    )
    tables = to_tables(apply_rules(clipped, RULES))
    assert tables["entities"]["term"].to_pylist() == ["茯苓", "炙甘草"]


def test_a_users_labels_are_kept():
    tables = marked_tables("{养中汤|ZF}方\n{人参|ZP}（二两） 鬼臼（一两）")
    assert tables["entities"]["type"].to_pylist() == ["ZF", "ZP", "ZP"]
    assert related(tables, "contains") == ["养中汤: 人参 鬼臼"]


def test_a_rule_file_adds_a_unit(tmp_path):
    (tmp_path / "rules.toml").write_text('[herb_doses]\ncounts = ["捻"]', "utf-8")
    assert doses("红花一捻") == []
    assert doses("红花一捻", rules=load_rules(tmp_path / "rules.toml")) == [("红花", 1, "捻")]


def test_a_tcm_hospital_note():
    note = (
        "主诉：乏力3月。\n辅助检查：胸部CT未见异常。\n中医诊断：虚劳 脾气虚证\n治法：健脾益气\n"
        "方药：四君子汤加减\n处方：党参15g 炒白术10g 茯苓10g 炙甘草6g\n7剂，水煎服。"
    )
    batch = shared_extractor(Settings()).prepare([note])
    tables = to_tables(apply_rules(replace(batch, entities=batch.matches), RULES))
    assert tables["documents"]["profile"].to_pylist() == ["emr"]
    assert related(tables, "contains") == ["四君子汤: 党参 炒白术 茯苓 炙甘草"]
    assert [herb["value"] for herb in of_type(tables, "herb")] == [15, 10, 10, 6]


def test_ordinary_notes_are_left_alone():
    tables = to_tables(apply_rules(marked_batch("口服{甘草|herb}10g，{人参|herb}5g"), RULES))
    assert tables["entities"]["value"].to_pylist() == [None, None]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("呕者，小{柴胡|herb}汤主之。", "小柴胡汤"),
        ("渴者，{茯苓|herb}{甘草|herb}汤主之。", "茯苓甘草汤"),
        ("痞者，{附子|herb}{泻心汤|formula}主之。", "附子泻心汤"),
        ("咳者，{黄芩|herb}{干姜|herb}汤以温之。", "黄芩干姜汤"),
        ("<篇名>东垣{养中汤|formula}\n内容：", "养中汤"),
        ("<篇名>局方{养中汤|formula}\n内容：", "养中汤"),
        ("<篇名>加味{养中汤|formula}\n内容：", "加味养中汤"),
        ("<篇名>治口气{养中丸|formula}方\n内容：", "养中丸"),
        ("<篇名>杂方\n内容：\\x治口气。宜{含养中丸|formula}方。\\x\n", "养中丸"),
        ("时呕，白虎加{桂枝汤|formula}主之。", "白虎加桂枝汤"),
    ],
)
def test_a_formulas_name_stays_whole(text, name):
    rows = marked_tables(text)["entities"].to_pylist()
    assert [(row["term"], row["type"]) for row in rows] == [(name, "formula")]


PIECES = (
    "人参|甘草|姜|鬼臼|炙|（|）|（一两）|（各二钱）|三两|各|等分| |、|，|。|：|\n|加|上三味|"
    "桂枝汤|养中散|又方|即|用|服|为末|不效|者|方|主之|宜|治|方药|头痛|伤寒|合谷|〔|〕|<篇名>|\\x"
)
passages = st.lists(st.sampled_from(PIECES.split("|")), max_size=16).map("".join)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(passages, min_size=2, max_size=3))
def test_a_text_reads_the_same_alone_and_in_a_batch(texts):
    def read(tables, document):
        def own(name):
            return [row for row in tables[name].to_pylist() if row["doc_id"] == document]

        columns = ("start_char", "end_char", "type", "value", "value_text", "attributes")
        entities = [[row[name] for name in columns] for row in own("entities")]
        facts = own("relations") + own("prescriptions") + own("ingredients")
        ids = {"doc_id", "relation_id", "head_id", "tail_id", "entity_id", "prescription_id"}
        return entities, [
            {
                name: cell and cell.removeprefix(document) if name in ids else cell
                for name, cell in row.items()
            }
            for row in facts
        ]

    together = tables_of(*texts)
    for position, text in enumerate(texts):
        assert read(together, str(position)) == read(tables_of(text), "0")
    contains = [row for row in together["relations"].to_pylist() if row["type"] == "contains"]
    assert len({row["tail_id"] for row in contains}) == len(contains)
