"""Shorthands, tumours by site, and what a user's code table may and may not change."""

from dataclasses import replace

import pyarrow as pa
import pytest

from medner.bundled import bundled_rows
from medner.entities import Annotations
from medner.ontology.catalog import load_ontology
from medner.ontology.compositions import agreement, formula_herbs
from medner.ontology.linker import Linker
from medner.ontology.own_terms import own_terms
from tests.helpers import marked_batch


@pytest.fixture(scope="module")
def linker(starter):
    return Linker(starter)


@pytest.mark.parametrize(
    ("type_", "pairs"),
    [
        (
            "herb",
            "川芒硝=芒硝 焦术=白术 白归身=当归 归=当归 炒芩=黄芩 酒洗川牛膝=川牛膝 野狼毒=狼毒",
        ),
        ("formula", "四物=四物汤 六味=六味地黄丸 加减银翘散=银翘散 白虎加人参=白虎加人参汤"),
        ("pulse", "寸口脉沉而迟=脉沉迟 浮紧=脉浮紧 两尺脉细而弦=脉弦细"),
        ("tongue", "舌上白胎=苔白 舌苔薄而黄=苔薄黄 舌质稍红=舌红"),
        ("syndrome", "脾气虚弱=脾气虚 肝郁脾虚型=肝郁脾虚"),
        ("acupoint", "阳陵=阳陵泉 合谷二穴=合谷"),
        ("disease", "肾囊肿=阴囊肿 肺消=上消 黄胆=黄疸"),
    ],
)
def test_the_wordings_of_the_classics(linker, type_, pairs):
    terms, names = zip(*(pair.split("=") for pair in pairs.split()), strict=True)
    links = linker.link_terms(terms, type=type_, in_tcm=True)
    assert tuple(link["concept_name"] for link in links) == names


CODED = """舌鳞癌=C02 （胃窦）溃疡型低分化腺癌=C16.3 右肺癌伴肺不张=C34 左乳浸润性导管癌II级=C50
肝内多发转移=C78.7 转移性肝癌=C78.7 肺门淋巴结转移=C77 肺癌脑转移=C34 肾上腺皮质癌=C74 心房颤动=I48
腔隙性脑梗死=I63 慢性肾脏病3期=N18.3 慢性肾功能不全(尿毒症期)=N18 思覺失調症=F20 感冒=J00
左侧第5肋骨折=S22 胆囊切除术后=Z90 肝囊肿切除术后=Z98 心律失常-阵发性房颤=I48 宫颈原位鳞癌=D06
左胫骨骨肉瘤=C40 肺门淋巴结恶性肿瘤=C77 胰腺肿瘤术后骨转移=C79.5 食管-胃交界腺癌=C16.0
右足第二指骨折=S92 拇指远节粗隆骨折=S62 右眉弓皮肤挫裂伤=S01.8 头部、右膝软组织挫伤=T00
左小腿浅Ⅱ度烫伤=T24 枕部头皮下血肿=S00.0"""


def test_diagnoses_get_their_icd_code(linker):
    terms, codes = zip(*(pair.split("=") for pair in CODED.split()), strict=True)
    ids = [link["concept_id"] or "" for link in linker.link_terms(terms, type="disease")]
    assert tuple(id_[6 : 6 + len(code)] for id_, code in zip(ids, codes, strict=True)) == codes


def test_a_term_that_only_has_the_words_of_a_disease_gets_no_code(linker):
    terms = "左颞部硬膜下血肿 小腿腓神经挫伤 手背烫伤瘢痕 先天性肾多房囊肿 中肾管囊肿 直肠黑色素瘤"
    assert [
        link for link in linker.link_terms(terms.split(), type="disease") if link["score"]
    ] == []


def test_the_linking_tables_name_concepts_of_the_starter(linker):
    names = {name for _, name, _ in bundled_rows("linking/diagnosis_wordings.tsv")}
    names |= {name for row in bundled_rows("linking/injury_sites.tsv") for name in row[2:] if name}
    for _, primary, secondary in bundled_rows("linking/tumour_sites.tsv"):
        names |= {f"{primary}恶性肿瘤", f"{secondary}继发恶性肿瘤"}
    links = linker.link_terms(sorted(names), type="disease")
    assert [link["term"] for link in links if link["score"] != 1] == []


def test_a_tumour_without_a_site_gets_no_organ(linker):
    (link,) = linker.link_terms(["低分化浆液性乳头状腺癌"], type="disease")
    assert link["concept_name"] == "腺癌"


def test_a_former_id_is_the_parent_of_its_successor(starter):
    parents = {row["concept_id"]: row["parent_ids"] for row in starter.concepts.to_pylist()}
    assert len(parents) == len(starter.concepts)
    assert {parent for listed in parents.values() for parent in listed} <= parents.keys()
    assert parents["ICD10:I48.9"] == ["medner:disease/atrial_fibrillation"]
    assert parents["medner:disease/shang-xiao"] == ["medner:disease/xiao-ke"]


def test_a_specimen_or_unit_tells_tests_apart(linker):
    terms = "白细胞", "葡萄糖", "白细胞", "PCT", "eGFR", "PR"
    batch = marked_batch(" ".join(f"{{{term}|lab_test}}" for term in terms))
    columns = {"unit": pa.array([None, None, None, "%", "mL/min", None])}
    attributes = {"specimen": pa.array(["urine", "csf", "blood", "blood", "blood", "tissue"])}
    batch = batch.annotated(Annotations(columns, attributes))
    names = linker.annotate(batch).columns["concept_name"].to_pylist()
    assert names == [
        "尿白细胞",
        "脑脊液葡萄糖",
        "白细胞计数",
        "血小板压积",
        "肾小球滤过率",
        "孕激素受体",
    ]


def test_known_formulas_have_their_herbs():
    formula = "medner:formula/gui-zhi-tang"
    herbs = formula_herbs()[formula] - {"medner:herb/shao-yao"} | {"medner:herb/bai-shao"}
    assert agreement(formula, herbs) == 1
    assert agreement(formula, ["medner:herb/da-huang"]) == 0
    assert agreement("unknown", herbs) is None


@pytest.fixture
def national(table):
    rows = "I10.x00 特发性高血压", "C16.300 幽门窦恶性肿瘤", "D48.901 肿物", "R34.x01 无尿"
    return table(*rows, "Z00.001 未见异常", "E76.300 黏多糖贮积症", header="code name")


def test_codes_fall_back_through_the_starters(national):
    linker = Linker(load_ontology(codes=[national]))
    terms = ["高血压病3级", "胃窦低分化腺癌", "黏多糖贮积症", "肺炎", "包块"]
    ids = [link["concept_id"] for link in linker.link_terms(terms, type="disease")]
    assert ids == ["I10.x00", "C16.300", "E76.300", "ICD10:J18.9", "medner:symptom/mass"]


def test_only_a_true_namesake_overrules_the_starters_category(table):
    rows = "N03.906 慢性肾病", "N18.900 慢性肾衰竭，未特指", "J94.804 胸腔积液", "J90.x00 渗出"
    linker = Linker(load_ontology(codes=[table(*rows, header="code name")]))
    links = linker.link_terms(["CKD", "左侧胸腔少量积液"], type="disease")
    assert [link["concept_id"] for link in links] == ["N18.900", "J94.804"]


@pytest.mark.parametrize(("option", "added"), [("paths", ["黏多糖贮积症"]), ("codes", [])])
def test_a_classification_adds_no_everyday_words(national, starter, option, added):
    ontology = load_ontology(**{option: [national]})
    batch = marked_batch("无{尿频|symptom}，心肺未见异常。黏多糖贮积症。")
    batch = replace(batch, matches=ontology.match(batch.text))
    assert batch.text.terms(own_terms(ontology, batch).spans).to_pylist() == added
    assert batch.matches.spans.start.tolist() == starter.match(batch.text).spans.start.tolist()
