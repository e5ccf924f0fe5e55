import re
from time import process_time

import pytest

from medner.folding import fold
from medner.privacy.finder import KnownTerms, bundled_finder

MARK = re.compile(r"\{([^|]+)\|(\w+)\}")


def marked(text, known=None, is_prose=False):
    (findings,) = bundled_finder()(fold([text]), known, ["p"], is_prose=is_prose)
    for start, end, kind in reversed(findings.identifiers):
        text = f"{text[:start]}{{{text[start:end]}|{kind}}}{text[end:]}"
    return text


@pytest.mark.parametrize(
    "sentence",
    [
        "身份证{11000019800101001X|number}，电话{139 0000 1111|contact}。",
        "住院号：{0012345|number} 床号：{12|number} 年龄：{93|age}",
        "病理号{B23-10045|number}，{加3|number}床，{九十二|age}岁。",
        "就诊卡{0049 1111 35|number} {2024-01-05|date}",
        "住院号：{12345|number}年龄：56岁，气管导管ID 7.5，编码C34.9",
        "住址：{建国路88号SOHO现代城A座1203室|place}，卡号{6222 0000 1234 5678 901|number}",
        "后转{华西|organisation}就诊，电话{一三九零零零零一一一一|contact}。",
        "病案号{20240105|number}",
        "邮箱{a.b@example.org|contact}，微信：{lan_0088|contact}，分机{8021|contact}。",
        "座机{010-66660000|contact}，车牌{京A·00001|number}。",
        "复查CT（{CT24010512|number}）未见异常。",
        "血小板168000/μl，HBV-DNA 1250000 IU/ml，CA199 35，β-hCG 52310，入量1500-2000ml。",
        "基因检测c.2235_2249del，rs1801133，pT2N1M0，批号2311057A，拨打120。",
        "转{市一院|organisation}，手機{0912-345-678|contact}，{百|age}岁，审核：{wxy|name}",
        "{SICU-11|number}，{3|number}号暖箱，植入卡号{IDDS-0158|number}，内线{8-3306|contact}",
        "{普外二区19|number}床，{心内-36|number}床，{602|number}病室，转回{7A-21|number}。",
        "认定书{第4401-2025-0316号|number}，{某鉴〔2020〕临字第12号|number}，家系号{F-2021|number}",
        "女 45岁 {238471|number}，记录{QX-017|number}，凭{K58213|number}取片",
        "HCG 23411、45230，血小板85432，CK1520，BNP12876，费用12876，7号针头，型号ABC1234",
        "{韩|name}主任同意，请主任看，Dr. {Patel|name}",
        "{1203|number}床、{B区32|number}床，姓名缩写{LXM|name}，今年{93|age}了。",
        "phone {5000 7316|contact}.",
        "{a.b(at)example.org|contact}，{+7 900 000 12 34|contact}，{一三九 0000 1111|contact}",
        "89岁，心率92次/分，体重95kg，卧床3天。",
    ],
)
def test_patterns(sentence):
    assert marked(MARK.sub(r"\1", sentence)) == sentence


@pytest.mark.parametrize(
    "sentence",
    [
        "患者{周明远|name}，男，56岁，家住{青川县白水镇|place}，曾在{青川县人民医院|organisation}就诊。",
        "請{王|name}主任會診，其女{陳雅雯|name}陪同。",
        "帕金森病10年，巴氏征阴性，库欣综合征，予杜仲10g、徐长卿15g。",
        "在当地医院就诊，上级医师查房，生于河北省。",
        "血压11075mHg，行Ilizarov骨搬运术，其姑母及长兄患糖尿病。",
        "在{鸿昌物流园|place}摔倒，现住{幸福里7栋2单元501|place}。",
        "Dix-Hallpike试验阳性，见Reed-Sternberg细胞，予依瑞奈尤单抗、Betamethasone。",
        "予奥沙利铂（齐沙）、阿司匹林、吉多利，另送（第七组）淋巴结。",
        "淋巴结未见转移（第1组0/3、第2组0/2、第4D组0/1、第8A组0/1），凡登堡氏试验阳性。",
        "今晨{欧阳靖|name}与{买买提·艾力|name}发生争吵。",
    ],
)
def test_plain_cases_that_any_tagger_must_get_right(sentence):
    assert marked(MARK.sub(r"\1", sentence), is_prose=True) == sentence


def test_what_is_known_of_a_patient_goes_wherever_it_stands():
    known = KnownTerms([("p", "黄连", "name"), ("p", "73120", "number"), ("q", "头痛", "name")])
    assert marked("黄 连头痛，73120，", known) == "{黄 连|name}头痛，{73120|number}，"
    assert marked("予黄连6g、黄连解毒汤，173120/μl", known) == "予黄连6g、黄连解毒汤，173120/μl"


def test_a_text_gives_the_same_in_any_batch():
    texts = [
        "",
        "医师",
        "王芳",
        "，男，40岁",
        "在",
        "人民医院",
        "139",
        "00001111",
        "患者李建国\r\n",
    ]
    together = [findings.identifiers for findings in bundled_finder()(fold(texts))]
    assert together == [bundled_finder()(fold([text]))[0].identifiers for text in texts]


@pytest.mark.parametrize(
    "piece", ["1", "A", "1-", "王", "3月5日", "住院号1 ", "号", "12345 ", "骨", "村1号"]
)
def test_time_is_linear(piece):
    marked("", is_prose=True)
    started = process_time()
    bundled_finder()(fold([piece * (40_000 // len(piece))]))
    assert process_time() - started < 3
