import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medner.ontology import linker as linker_module
from medner.ontology.catalog import load_ontology
from medner.ontology.linker import Linker
from tests.helpers import marked_batch


@pytest.fixture(scope="module")
def linker(starter):
    return Linker(starter)


def links(linker, *marked, column="concept_name", profile="emr"):
    return linker.annotate(marked_batch(*marked, profile=profile)).columns[column].to_pylist()


@pytest.mark.parametrize(
    ("marked", "concept"),
    [
        ("{慢阻肺|disease}", "慢性阻塞性肺疾病"),
        ("{copd|疾病}", "慢性阻塞性肺疾病"),
        ("{头痛|disease}", "头痛"),
        ("{甘草|drug}", "甘草"),
        ("{头痛|drug}", None),
        ("{左肾囊肿|disease}", "肾囊肿"),
        ("{高血压病3级（很高危）|disease}", "高血压"),
        ("{盐酸二甲双胍缓释片|drug}", "二甲双胍"),
        ("{20%甘露醇|drug}", "甘露醇"),
        ("{哌拉西林钠/他唑巴坦钠|drug}", "哌拉西林他唑巴坦"),
        ("{枸橼酸钾|lab_test}", None),
        ("{麸炒白术|herb}", "白术"),
        ("{双侧基底节区腔隙性脑梗塞|disease}", "腔隙性脑梗死"),
        ("{右肺上叶切除术|procedure}", "肺叶切除术"),
        ("{桂枝加黄连汤|formula}", None),
        ("{胰腺囊肿破裂|disease}", None),
        ("{不咳嗽|symptom}", None),
    ],
)
def test_links_to_the_starter(linker, marked, concept):
    assert links(linker, marked) == [concept]


@pytest.mark.parametrize(
    ("marked", "concept"),
    [
        ("{乾薑|herb}", "干姜"),
        ("{干姜|herb}", "干姜"),
        ("{欬嗽|symptom}", "咳嗽"),
        ("{脇痛|symptom}", "胁痛"),
        ("{浓朴|herb}", "厚朴"),
        ("{黄胆|disease}", "黄疸"),
    ],
)
def test_old_spellings_share_a_concept(linker, marked, concept):
    assert links(linker, marked, profile="tcm") == [concept]


@pytest.mark.parametrize("term", ["伤寒", "霍乱", "痛风", "淋病"])
def test_a_classic_never_gets_the_modern_namesake(table, term):
    marked = f"{{{term}|disease}}"
    for paths in ([], [table(f"A01.001 disease {term}")]):
        linker = Linker(load_ontology(paths))
        (modern,) = links(linker, marked, column="concept_id")
        (classical,) = links(linker, marked, column="concept_id", profile="tcm")
        assert modern.startswith("A01.001" if paths else "ICD10:")
        assert classical.startswith("medner:")


PAIRS = [
    ("左肾囊肿", "右肾囊肿"),
    ("左侧腹股沟疝修补术", "双侧腹股沟疝修补术"),
    ("1型糖尿病", "2型糖尿病"),
    ("Ⅱ型呼吸衰竭", "I型呼吸衰竭"),
    ("高血压2级", "高血压三级"),
    ("轻度贫血", "重度贫血"),
    ("甲亢", "甲减"),
    ("甲状腺功能亢进症", "甲状腺功能减退症"),
    ("高血压", "低血压"),
    ("大便失禁", "小便失禁"),
    ("高钾血症", "低钾血症"),
    ("急性胆囊炎", "慢性胆囊炎"),
    ("上消化道出血", "下消化道出血"),
    ("霍奇金淋巴瘤", "非霍奇金淋巴瘤"),
    ("维生素B1缺乏", "维生素B12缺乏"),
    ("肺病损微波消融术", "肝病损微波消融术"),
]


@pytest.mark.parametrize(("term", "other"), [*PAIRS, *(pair[::-1] for pair in PAIRS)])
def test_the_other_of_a_pair_is_not_even_a_candidate(table, term, other):
    linker = Linker(load_ontology([table(f"X - {other}")]), added_only=True)
    crossed, same = linker.link_terms([term, other])
    assert crossed["candidates"] == []
    assert same["concept_id"] == "X"


def test_a_side_is_neither_added_nor_crossed_through_a_synonym(table):
    path = table("L disease 左肾错构瘤 肾错构瘤", "R disease 右肾积脓")
    linker = Linker(load_ontology([path]), added_only=True)
    assert links(linker, "{右肾错构瘤|disease}", "{肾积脓|disease}") == [None, None]


def test_a_colliding_alias_goes_by_type_then_by_name_and_else_stays_unlinked(table):
    path = table(
        *("H1 herb 黄精 白及|鹿竹", "H2 herb 白及", "H3 herb 玉竹 鹿竹"),
        *("T1 lab_test 星蛋白", "T2 drug 星蛋白"),
    )
    marked = "{白及|herb}{鹿竹|herb}{星蛋白|lab_test}{星蛋白|drug}"
    linker = Linker(load_ontology([path]))
    assert links(linker, marked, column="concept_id") == ["H2", None, "T1", "T2"]


def test_of_icd_codes_with_one_name_the_finest_is_taken(table):
    linker = Linker(load_ontology([table("K74 - 肝硬化", "K74.609 - 肝硬化", "K74.6 - 肝硬化")]))
    assert links(linker, "{肝硬化|disease}", column="concept_id") == ["K74.609"]


def test_earlier_files_come_first_then_the_starter_then_word_lists(table):
    words = table("头痛", "咳嗽", "星云热", name="words", header="name")
    first, second = table("A symptom 头痛", name="first"), table("B symptom 头痛", name="second")
    linker = Linker(load_ontology([words, first, second]))
    marked = "{头痛|symptom}{咳嗽|symptom}{星云热|term}"
    assert links(linker, marked, column="ontology") == ["first", "starter", "words"]
    assert links(linker, marked, column="concept_id")[2] == "words:星云热"


def test_the_starters_synonyms_lead_to_the_users_code(table):
    linker = Linker(load_ontology([table("J44.900 - 慢性阻塞性肺病")]))
    assert links(linker, "{COPD|disease}", column="concept_id") == ["J44.900"]


def test_names_in_an_icd_tables_brackets_count(table):
    path = table("A - 经皮冠状动脉腔内血管成形术[PTCA]", "B - 星云热[星热病/云热病]")
    linker = Linker(load_ontology([path]), added_only=True)
    found = linker.link_terms(["PTCA", "星云热", "云热病", "头痛"])
    assert [link["concept_id"] for link in found] == ["A", "B", "B", None]


def test_the_cache_is_bounded_and_changes_nothing(starter, monkeypatch):
    monkeypatch.setattr(linker_module, "CACHED_TERMS", 2)
    linker = Linker(starter)
    for term in ["头痛", "咳嗽", "发热", "头痛", "头痛"]:
        assert links(linker, f"{{{term}|symptom}}") == [term]
        assert len(linker._cache) <= 2


def test_a_term_is_worked_out_once(starter, monkeypatch):
    linker = Linker(starter)
    first = links(linker, "{左肾囊肿|disease}{星云热|disease}")
    monkeypatch.setattr(linker_module.Ranker, "__call__", None)
    assert links(linker, "又见{左肾囊肿|disease}{星云热|disease}") == first == ["肾囊肿", None]


def test_odd_terms_are_left_unlinked(linker):
    assert linker.link_terms([]) == []
    found = linker.link_terms(["", "。", "𤸷\n", "左" * 100_000, "冠心病" * 20])
    assert [link["concept_id"] for link in found[:4]] == [None] * 4


WORDS = ["左", "双侧", "急性", "肾", "肺", "囊肿", "癌", "切除术", "2型", "糖尿病", "证", "(", " "]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=5).map("".join), max_size=6))
def test_a_term_links_the_same_alone_as_among_others(linker, terms):
    together = linker.link_terms(terms)
    assert together == [linker.link_terms([term])[0] for term in terms]
    for link in together:
        scores = [candidate["score"] for candidate in link["candidates"]]
        assert scores == sorted(scores, reverse=True)
        assert sum(scores) < 1.01
