import random
import time
from datetime import date

import pytest

from tests.rules.meaning import entities_of, tables_of


def measured(marked, *columns):
    rows = tables_of(marked)["measurements"].to_pylist()
    return [tuple(row[name] for name in ("name", *columns)) for row in rows]


NUMBERS = {
    "{HBV-DNA|lab_test} 3.2E+05 IU/mL": [("HBV-DNA", None, 320000, "IU/mL")],
    "{病毒载量|lab_test}<5.0×10²copies/ml": [("病毒载量", "<", 500, "copies/mL")],
    "{白细胞|lab_test}10.6*10^9，": [("白细胞", None, 10.6, "10^9/L")],
    "{肌钙蛋白|lab_test}小于0.01ng/ml": [("肌钙蛋白", "<", 0.01, "ng/mL")],
    "{体温|exam}39度以上": [("体温", ">", 39, "℃")],
    "{体温|exam}365℃": [("体温", None, None, "℃")],
    "{直腿抬高试验|exam}40°": [("直腿抬高试验", None, 40, "°")],
    "{体温(℃)|exam}：38.2": [("体温", None, 38.2, "℃")],
    "{肌酐|lab_test}({Cr|lab_test}) 188μmol/L": [("肌酐", None, 188, "μmol/L")],
    "{身高/体重|exam}：170cm/65kg": [("身高", None, 170, "cm"), ("体重", None, 65, "kg")],
    "{ALT/AST|lab_test} 285/274 U/L": [("ALT", None, 285, "U/L"), ("AST", None, 274, "U/L")],
    "{钠|lab_test}、{氯|lab_test}分别为131、92mmol/L": [
        ("钠", None, 131, "mmol/L"),
        ("氯", None, 92, "mmol/L"),
    ],
    "{血红蛋白|lab_test}由120降至80g/L": [
        ("血红蛋白", None, 120, "g/L"),
        ("血红蛋白", None, 80, "g/L"),
    ],
    "{发热|symptom}3天，最高39.2℃": [("体温", None, 39.2, "℃")],
    "{高血压|disease}20年，最高190/110mmHg": [("血压", None, None, "mmHg")],
    "{发热|symptom}至38.4℃": [("体温", None, 38.4, "℃")],
    "{血糖|lab_test}控制欠佳，最高18mmol/L": [("血糖", None, 18, "mmol/L")],
    "{肠鸣音|exam}正常，4次/分": [("肠鸣音", None, 4, "次/分")],
    "{肠鸣音|exam}正常(3次/分)": [("肠鸣音", None, 3, "次/分")],
    "{P|exam}70次\\分，{BP|exam}130\\80mmHg": [
        ("P", None, 70, "次/分"),
        ("BP", None, None, "mmHg"),
    ],
    "{ANA|lab_test}1∶1 000": [("ANA", None, None, None)],
    "{铁蛋白|lab_test}12 560 μg/L": [("铁蛋白", None, 12560, "μg/L")],
    "{AFP|lab_test}：（12.14）235ng/ml": [("AFP", None, 235, "ng/mL")],
    "{血糖|lab_test}分别为8.9、10.2mmol/L": [("血糖", None, n, "mmol/L") for n in (8.9, 10.2)],
    "复查胱抑素1.9mg/L": [("胱抑素", None, 1.9, "mg/L")],
    "γ{-谷氨酰转肽酶|lab_test}88U/L": [("Γ-谷氨酰转肽酶", None, 88, "U/L")],
    "{CRP56|lab_test}mg/L": [("CRP", None, 56, "mg/L")],
    "APACHE II评分26分，ECOG 1，Gleason评分3+4=7分": [
        ("APACHE II评分", None, 26, "分"),
        ("ECOG", None, 1, None),
        ("GLEASON评分", None, 7, "分"),
    ],
    "{K|lab_test}+ 3.0mmol/L": [("K", None, 3, "mmol/L")],
    "{载脂蛋白B|lab_test}-1.2g/L，{BE|lab_test}-4mmol/L": [
        ("载脂蛋白B", None, 1.2, "g/L"),
        ("BE", None, -4, "mmol/L"),
    ],
    "Apgar评分1分钟7分，5分钟9分": [("APGAR评分", None, 7, "分"), ("APGAR评分", None, 9, "分")],
    "HAMD-17 21分": [("HAMD-17", None, 21, "分")],
    "{查体|exam}：37.9℃": [("体温", None, 37.9, "℃")],
    "{R|exam}18次/分{BP|exam}120/80": [("R", None, 18, "次/分"), ("BP", None, None, None)],
    "{ALT|lab_test} 90 (参考值：0-40) U/L": [("ALT", None, 90, "U/L")],
    "{游离PSA|lab_test}/总{PSA|lab_test} 0.15": [("游离PSA/总PSA", None, 0.15, None)],
    "{血钠|lab_test}121mmol/L，补钠后复查133mmol/L": [
        ("血钠", None, 121, "mmol/L"),
        ("血钠", None, 133, "mmol/L"),
    ],
    "项目 缩写 结果 参考值\n白球比 A/G 1.4 1.2-2.4": [("白球比", None, 1.4, None)],
    "跌倒风险评分：45分": [("跌倒风险评分", None, 45, "分")],
}
NO_ROW = [
    "{呼吸音|exam}粗，{巴氏征|exam}阴性",
    "{血常规|lab_test}未见异常",
    "如{体温|exam}超过38.5℃请就诊",
    "建议{血压|exam}控制在130/80mmHg以下",
    "{血小板|lab_test}低于20×10^9/L时输注",
    "{体重|exam}下降4kg",
    "{体重下降|symptom}约4kg",
    "每日测{血压|exam}2次，予{葡萄糖|lab_test}250ml",
    "目标为{空腹血糖|lab_test}5-7mmol/L",
    "输{红细胞|lab_test}2U",
    "{结节|symptom}约9mmx12mm，静息60min",
    "Babinski(-)，FOLFIRI({伊立替康|drug}+5-FU)",
    "行FOLFOX({奥沙利铂|drug}+{氟尿嘧啶|drug})方案",
]
POTASSIUM = [
    "{钾|lab_test}3.1mmol/L↓(参考值3.5-5.3)",
    "{钾|lab_test}(3.5-5.3mmol/L) 3.1↓",
    "钾\t3.1\t{L|lab_test}\t3.5-5.3\t{mmol/L|lab_test}",
    "钾 3.5-5.3 3.1 ↓ mmol/L",
    "|项目|结果|参考区间|单位|\n|---|---|---|---|\n|钾|3.1↓|3.5～5.3|mmol/L|",
    "序号 代码 项目名称 结果 提示 单位 参考值\n2 K 钾 3.1 低 mmol/L 3.5 - 5.3",
    "项目,单位,结果,下限,上限,标志\n钾,mmol/L,3.1,3.5,5.3,L",
    "项目;参考范围;结果\n钾(mmol/L);3.5--5.3;3.1↓",
]


@pytest.mark.parametrize(("marked", "expected"), NUMBERS.items())
def test_number(marked, expected):
    assert measured(marked, "comparator", "value", "unit") == expected


@pytest.mark.parametrize("marked", NO_ROW)
def test_what_is_no_measurement(marked):
    assert measured(marked) == []


@pytest.mark.parametrize("marked", POTASSIUM)
def test_any_layout_gives_the_same_row_and_no_other_entity(marked):
    columns = "value", "unit", "low", "high", "flag"
    assert measured(marked, *columns) == [("钾", 3.1, "mmol/L", 3.5, 5.3, "low")]
    assert [(row["term"], row["value"]) for row in entities_of(marked)] == [("钾", 3.1)]


def test_a_header_tells_a_result_from_a_reference_of_the_same_shape():
    table = "项目\t参考值\t结果\n甲胎蛋白\t<7\t>1000\n白细胞\t0-5\t10-15\n尿蛋白\t阴性\t2+"
    assert measured(table, "value_text", "high") == [
        ("甲胎蛋白", ">1000", 7),
        ("白细胞", "10-15", 5),
        ("尿蛋白", "2+", None),
    ]


@pytest.mark.parametrize(
    "table",
    [
        "项目 2024-03-01 2024-03-05\nWBC 5.6 2.1\nPLT 200 88",
        "日期 {WBC|lab_test} {PLT|lab_test}\n2024-03-01 5.6 200\n2024-03-05 2.1 88",
    ],
)
def test_dated_tables(table):
    first, later = date(2024, 3, 1), date(2024, 3, 5)
    expected = [("WBC", 5.6, first), ("WBC", 2.1, later), ("PLT", 200, first), ("PLT", 88, later)]
    assert measured(table, "value", "event_date") == expected


@pytest.mark.parametrize("written", ["：右眼0.8，左眼0.6", " OD 0.8 OS 0.6", "0.8(右)/0.6(左)"])
def test_each_eye_has_a_row(written):
    marked = "{视力|exam}" + written
    assert measured(marked, "side", "value") == [("视力", "right", 0.8), ("视力", "left", 0.6)]


def test_each_arm_has_a_row():
    rows = measured("{血压|exam}145/93mmHg（R）、142/90mmHg（L）", "side", "systolic", "flag")
    assert rows == [("血压", "right", 145, None), ("血压", "left", 142, None)]


def test_a_reference_may_repeat_its_exponent():
    marked = "{白细胞|lab_test}12.5×109/L（参考值3.5×109~9.5×109/L）"
    assert measured(marked, "low", "high") == [("白细胞", 3.5, 9.5)]


def test_a_denial_before_the_name_is_part_of_the_result():
    rows = measured("未检测到BRAF基因V600E突变。无{血糖|lab_test}升高", "value_text", "flag")
    assert rows == [("BRAF", "未检测到BRAF基因V600E突变", None), ("血糖", "无血糖升高", None)]


def test_stains_and_genes():
    text = "免疫组化：ER(80%+)，CD10部分(+)，HER-2(3+)，Ki-67约60%。EGFR 19外显子缺失突变。"
    assert measured(text, "specimen", "value", "value_text") == [
        ("ER", "tissue", 80, "80%+"),
        ("CD10", "tissue", None, "部分(+)"),
        ("HER-2", "tissue", None, "3+"),
        ("KI-67", "tissue", 60, "约60%"),
        ("EGFR", None, None, "19外显子缺失突变"),
    ]


def test_only_genes_targets_and_serology_are_laboratory_tests():
    rows = entities_of("免疫组化：CK7(+)，Vim(-)，HER2(2+)。KRAS突变。抗-HBe(+)")
    types = [(row["term"], row["type"]) for row in rows]
    assert types[:2] == [("CK7", "exam"), ("VIM", "exam")]
    assert types[2:] == [("HER2", "lab_test"), ("KRAS", "lab_test"), ("抗-HBE", "lab_test")]


def test_stains_without_brackets():
    rows = measured("免疫组化：CD5：+，Bcl-6：－，CK8+。", "value_text")
    assert rows == [("CD5", "+"), ("BCL-6", "－"), ("CK8", "+")]


def test_a_culture_has_its_germ_as_its_result():
    marked = "{血培养|lab_test}：肺炎克雷伯菌。{尿培养|lab_test}无细菌生长。"
    assert measured(marked, "value_text") == [("血培养", "肺炎克雷伯菌"), ("尿培养", "无细菌生长")]


def test_a_side_before_a_unit_is_no_name():
    marked = "{眼压|exam}：右眼16mmHg，{左眼|exam}32mmHg"
    assert measured(marked, "side", "value") == [("眼压", "right", 16), ("眼压", "left", 32)]


def test_the_chemistry_of_a_fluid_is_not_that_of_the_blood():
    marked = "脑脊液常规：白细胞20×10^6/L；生化：氯化物110mmol/L。生化：氯化物99mmol/L"
    assert [row[1] for row in measured(marked, "specimen")] == ["csf", "csf", "blood"]


def test_specimens():
    text = (
        "脑脊液生化：葡萄糖1.8mmol/L，{血糖|lab_test}6.1mmol/L。"
        "尿常规：{葡萄糖|lab_test}3+，肌酐188umol/L。葡萄糖5.0mmol/L，尿酸400umol/L"
    )
    assert [row[1] for row in measured(text, "specimen")] == ["csf", "blood", "urine", *[None] * 3]


def test_a_description_is_the_value_text_of_what_was_examined():
    rows = entities_of(
        "{呼吸音|exam}稍粗，{瞳孔|body_part}正大等圆，{肌力|exam}、{肌张力|exam}正常"
    )
    assert [row["value_text"] for row in rows] == ["稍粗", "正大等圆", "正常", "正常"]


def test_a_row_cites_its_name_and_result():
    (row,) = tables_of("查{血钾|lab_test}：2.9mmol/L↓，予补钾")["measurements"].to_pylist()
    assert (row["start_char"], row["end_char"]) == (1, 14)


def test_scrambled_results_give_the_same_rows_alone_and_in_a_batch():
    pieces = [
        *(
            "{钾|lab_test}",
            "{血压|exam}",
            "{顺铂|drug}",
            "{发热|symptom}",
            "ER",
            "评分",
            "项目",
            "结果",
        ),
        *("3.1", "120/80", "9" * 400, "3.5-5.3", "E+99", "×10^9/L", "mmol/L", "mg", "℃", "片", "%"),
        *("qd", "口服", "方案", "3周期", "右", "最高", "降至", "2024-13-40", *" \n，。/()+<↑|"),
    ]
    choices = random.Random(1).choices
    texts = ["".join(choices(pieces, k=12)) for _ in range(40)]
    together, alone = tables_of(*texts), [tables_of(text) for text in texts]
    for name in ("measurements", "medications"):
        rows = [tables[name].drop(["doc_id", "entity_id"]).to_pylist() for tables in alone]
        expected = together[name].drop(["doc_id", "entity_id"]).to_pylist()
        assert expected == [row for some in rows for row in some] != []


@pytest.mark.parametrize("piece", ["1", "1mg", "钾3g/L", "A(+)", "A/", "(", "{甲|drug}+"])
def test_time_is_linear(piece):
    tables_of(piece)
    started = time.process_time()
    tables_of(piece * 10_000)
    assert time.process_time() - started < 5
