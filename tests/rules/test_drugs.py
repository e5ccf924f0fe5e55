import pytest

from tests.rules.meaning import entities_of, tables_of


def ordered(marked, *columns):
    rows = tables_of(marked)["medications"].to_pylist()
    return [tuple(row[name] for name in columns) for row in rows]


ORDERS = {
    " 30mg/片 每次2片 po qd": (60, "mg", "qd", "oral"),
    " 25mg*100片 100mg po qd": (100, "mg", "qd", "oral"),
    " 90mg*14片*4盒 每次90mg 一日两次 口服": (90, "mg", "bid", "oral"),
    "10mg×7片": (None, None, None, None),
    "2mg*2每日一次": (4, "mg", "qd", None),
    "50ug 1/2片 qd": (25, "μg", "qd", None),
    "100mg(4片) qn": (100, "mg", "qn", None),
    " 每次半片 1次/日": (0.5, "片", "qd", None),
    "60mg/d 分三次口服": (20, "mg", "tid", "oral"),
    "每日1.5g，tid": (0.5, "g", "tid", None),
    "40mg/d": (40, "mg", "qd", None),
    "20mg 静点 2/日": (20, "mg", "bid", "intravenous"),
    "0.5g日三口服": (0.5, "g", "tid", "oral"),
    "300mg顿服": (300, "mg", "st", "oral"),
    "2g ivgtt q12h×7天": (2, "g", "q12h", "intravenous"),
    "90mg/d1-3": (90, "mg", None, None),
    "化疗2周期(50mg，bid)": (50, "mg", "bid", None),
    "AUC5(450mg)d1": (450, "mg", None, None),
    " 10mg*7片/盒 ×2盒 sig: 10mg {po qd|drug}": (10, "mg", "qd", "oral"),
    "200mg d1 q21d": (200, "mg", "q21d", None),
    "30早餐前12u，晚餐前12u皮下注射": (12, "U", "bid", "subcutaneous"),
    "8-8-8u三餐前皮下注射": (8, "U", "tid", "subcutaneous"),
    "由20mg/d逐渐减至5mg/d": (5, "mg", "qd", None),
    " 左眼 每日3次，每次1滴": (1, "滴", "tid", None),
    "2 mg/（kg·d）静脉滴注": (2, "mg/(kg·d)", None, "intravenous"),
    "（首剂100 mg，后50 mg，1次/12 h）": (50, "mg", "q12h", None),
    "止痛，起始剂量10mg，每8 h 1次": (10, "mg", "q8h", None),
    "1 000 mg/早": (1000, "mg", "qm", None),
    "d1150mgivgtt": (150, "mg", None, "intravenous"),
    "早20mg，晚10mg": (None, "mg", "bid", None),
}
SHARED = {
    "{氯化钠|drug}100ml+{甲|drug}2g 静滴 bid": [("bid", "intravenous")] * 2,
    "“{甲|drug}300mg、{乙|drug}600mg”顿服": [("st", "oral")] * 2,
    "{甲|drug}1mg+{乙|drug}5mg 雾化 bid": [("bid", "inhaled")] * 2,
    "{甲|drug}、{乙|drug}静滴": [(None, "intravenous")] * 2,
    "{甲|drug}100mg、{乙|drug}5000U皮下注射 qd": [(None, None), ("qd", "subcutaneous")],
    "{甲|drug}抗炎治疗，每日雾化吸入{乙|drug}": [(None, None), (None, "inhaled")],
    "口服“{甲|drug}”及“{奈达铂|drug}120mg”": [(None, "oral"), (None, None)],
    "服用降糖药“{甲|drug}、{甘精胰岛素|drug}”": [(None, "oral"), (None, None)],
}
COURSES = {
    "行XELOX方案化疗3周期（{甲|drug}1g d1-14+{乙|drug}200mg），并给予{丙|drug}止吐": [
        *[("XELOX", 3)] * 2,
        (None, None),
    ],
    "予TP方案化疗四个疗程。具体为：{甲|drug}240mg d1，{乙|drug}40mg d1-3": [("TP", 4)] * 2,
    "行第2周期GP方案：{甲|drug}1.6g": [("GP", None)],
    "{甲|drug}+{乙|drug}化疗6次": [(None, 6)] * 2,
    "改为{甲|drug}2g+{乙|drug}500mg，化疗4次": [(None, 4)] * 2,
    "行化疗3周期，方案“{甲|drug}240mg”": [(None, 3)],
}


@pytest.mark.parametrize(("order", "expected"), ORDERS.items())
def test_the_dose_is_that_of_one_administration(order, expected):
    assert ordered("{某药片|drug}" + order, "dose", "dose_unit", "frequency", "route") == [expected]


@pytest.mark.parametrize(("marked", "expected"), SHARED.items())
def test_what_a_list_shares(marked, expected):
    assert ordered(marked, "frequency", "route") == expected


@pytest.mark.parametrize(("marked", "expected"), COURSES.items())
def test_regimens_and_cycles(marked, expected):
    assert ordered(marked, "regimen", "cycles") == expected


def test_a_regimen_without_drugs_is_told_on_its_treatment():
    (row,) = entities_of("术后行FOLFOX方案{化疗|treatment}6周期")
    assert (row["regimen"], row["cycles"]) == ("FOLFOX", "6")


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("加用维立西呱 2.5mg qd", [("维立西呱", 2.5)]),
        ("予玛巴洛沙韦片40mg", [("玛巴洛沙韦片", 40)]),
        ("{碳酸锂早|drug}0.3g", [("碳酸锂", 0.3)]),
        ("静推20mg{呋塞米|drug}", [("呋塞米", 20)]),
        ("{多西他赛|drug}注射液({泰索帝|drug})120mg", [("多西他赛", 120)]),
        ("服{心舒宁片|formula}2片，{四物汤|formula}", [("心舒宁片", 2)]),
        ("对{青霉素|drug}、芒果及{海鲜过敏|disease}", []),
        ("输注{紫杉醇|drug}时出现{过敏反应|symptom}", [("紫杉醇", None)]),
        ("饮酒平均100克每天，尿量800ml/日", []),
        ("口服{降压药物|drug}，对{青霉素|drug}过敏", []),
    ],
)
def test_which_names_give_a_row(marked, expected):
    assert ordered(marked, "name", "dose") == expected
