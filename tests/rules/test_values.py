import pytest

from tests.rules.meaning import entities_of

RESULTS = {
    "{体温|exam}：３８．５℃": (38.5, "３８．５", "℃"),
    "{体温|exam}38度5": (38.5, "38度5", "℃"),
    "{体温|exam}38度2天": (38, "38", "℃"),
    "{身高|exam}1米75": (1.75, "1米75", "m"),
    "{血红蛋白|lab_test}由120g/L降至80g/L": (80, "80", "g/L"),
    "{肌酐|lab_test}从入院时的88逐渐升至230umol/L": (230, "230", "μmol/L"),
    "{心率|exam}130→110→80次/分": (80, "80", "次/分"),
    "{血压|exam}由180/100mmHg降至130/80mmHg": (None, "130/80", "mmHg"),
    "{血糖|lab_test}7.8 体重由80降至70": (7.8, "7.8", None),
    "{T|exam}36.7℃{P|exam}70": (36.7, "36.7", "℃"),
    "{心率|exam}76次分，律齐": (76, "76", "次/分"),
    "{心率|exam},78次/分": (78, "78", "次/分"),
    "{血压|exam}最高达130/90mmHg": (None, "130/90", "mmHg"),
    "{BP|exam}15080mmHg": (None, "15080", "mmHg"),
    "{白细胞|lab_test}12.3×10^9/L": (12.3, "12.3", "10^9/L"),
    "{白细胞|lab_test}(WBC) 6.9*109/l": (6.9, "6.9", "10^9/L"),
    "{血小板|lab_test}计数22010^9/l": (220, "220", "10^9/L"),
    "{肌酐|lab_test}升高：140umolL": (140, "140", "μmol/L"),
    "{血糖|lab_test}（2020-03-01）波动于7-8mmol/L": (None, "7-8", "mmol/L"),
    "{肌钙蛋白|lab_test}<0.01ng/ml": (None, "<0.01", "ng/mL"),
    "{BNP|lab_test} 1,200 pg/ml": (1200, "1,200", "pg/mL"),
    "{BE|lab_test} -3.2mmol/L": (-3.2, "-3.2", "mmol/L"),
    "{抗体|lab_test}15 AU/ml": (15, "15", "AU/ml"),
    "{pH|lab_test}7.35，": (7.35, "7.35", None),
    "{肌力|exam}3级": (3, "3", "级"),
    "{肌力|exam}5-级": (None, "5-级", None),
    "{HBsAg|lab_test}阳性": (None, "阳性", None),
    "{尿蛋白|lab_test}（++）": (None, "++", None),
    "{潜血|lab_test}2+": (None, "2+", None),
    "{ALT|lab_test}↑": (None, "↑", None),
    "{铁蛋白|指标}300ng/ml": (300, "300", "ng/mL"),
}
IDENTIFIERS = ["13900001111", "139-0000-1111", "+86 139 0000 1111", "11000019800101001X"]
NO_VALUE = [
    "{血常规|lab_test}2020-03-01复查",
    "{血常规|lab_test}3天后复查",
    "{查体|exam}：1、神志清",
    "{血常规|lab_test}+{CRP|lab_test}",
    "{T|exam}2N0M0",
    "{血糖|lab_test}，2型糖尿病",
    "{头痛|symptom}3天前加重",
    "{胃癌|disease}2015年确诊",
    "{咳嗽|symptom}3月5日就诊",
    "{头孢|drug}5%葡萄糖",
    *(f"{{血糖|lab_test}} {number}" for number in IDENTIFIERS),
    *(f"{{阿司匹林|drug}} {number} 口服" for number in IDENTIFIERS[:2]),
    "{血糖|lab_test} 62345678",
]
DOSAGES = {
    "{阿司匹林|drug}100mg 口服 每日一次": [("100mg", "口服", "每日一次")],
    "{二甲双胍|drug}0.5gpotid": [("0.5g", "po", "tid")],
    "{二甲双胍|drug}0.5日三次": [("0.5", None, "日三次")],
    "{头孢曲松|drug}(罗氏芬)2g，静滴，1/日": [("2g", "静滴", "1/日")],
    "{钙片|drug}每日2次，每次两片": [("两片", None, "每日2次")],
    "口服{甲|drug}5mg、{乙|drug}，静点{丙|drug}": [
        ("5mg", "口服", None),
        (None, "口服", None),
        (None, "静点", None),
    ],
    "{美托洛尔|drug}由25mg qd加至50mg bid": [("50mg", None, "bid")],
    "{甲|drug}静滴{乙|drug}肌注": [(None, "静滴", None), (None, "肌注", None)],
    "{甲|drug}0.5mg 胸痛时含服": [("0.5mg", "含服", "胸痛时")],
    "{甲|drug}治疗，发作时间缩短": [(None, None, None)],
    "{甲|drug}，口服止痛药": [(None, None, None)],
}
DURATIONS = {
    "{头痛|symptom}、{头晕|symptom}伴{恶心|symptom}3天": ["3天", "3天", "3天"],
    "{咳嗽|symptom}10余年，{发热|symptom}，{气促|symptom}半月": ["10余年", None, "半月"],
    "{高血压|disease}病史二十年": ["二十年"],
    "{{腹|body_part}痛|symptom}伴{下肢|body_part}{水肿|symptom}3天": ["3天", None, None, "3天"],
    "{胃癌|disease}{腹痛|symptom}2周余": [None, "2周余"],
}


@pytest.mark.parametrize(("marked", "expected"), RESULTS.items())
def test_result(marked, expected):
    row = entities_of(marked)[0]
    assert (row["value"], row["value_text"], row["unit"]) == expected


@pytest.mark.parametrize("marked", NO_VALUE)
def test_dates_counts_and_names_are_no_values(marked):
    assert entities_of(marked)[0]["value_text"] is None


@pytest.mark.parametrize("written", ["130/85mmHg", "13085 mm Hg", "130mmHg/85mmHg", "13085"])
def test_blood_pressure_has_two_numbers(written):
    (row,) = entities_of("{血压|exam}" + written)
    assert (row["value"], row["systolic"], row["diastolic"]) == (None, "130", "85")


def test_an_arrow_after_a_number_is_its_flag():
    (row,) = entities_of("{血钾|lab_test}3.1mmol/L（↓）")
    assert (row["value"], row["flag"]) == (3.1, "↓")


@pytest.mark.parametrize(("marked", "expected"), DOSAGES.items())
def test_dosage(marked, expected):
    rows = entities_of(marked)
    assert [(row.get("dose"), row.get("route"), row.get("frequency")) for row in rows] == expected


def test_a_dosage_is_also_given_in_standard_form():
    (row,) = entities_of("{泼尼松|drug}30毫克 日二次 口服")
    fields = [row[name] for name in ("value", "unit", "route_code", "frequency_code")]
    assert fields == [30, "mg", "oral", "bid"]


@pytest.mark.parametrize(("marked", "expected"), DURATIONS.items())
def test_duration(marked, expected):
    assert [row.get("duration") for row in entities_of(marked)] == expected


@pytest.mark.parametrize(
    ("written", "value", "unit"),
    [
        ("两个月", 2, "月"),
        ("一年半", 1.5, "年"),
        ("1个半小时", 1.5, "小时"),
        ("五六日", None, "日"),
    ],
)
def test_a_duration_is_the_value(written, value, unit):
    (row,) = entities_of("{腹痛|symptom}" + written)
    assert (row["value"], row["unit"]) == (value, unit)
