import random

import pytest

from tests.rules.meaning import entities_of

TODAY = "2021-03-10"  # a Wednesday
CT, COUGH, FEVER, OPERATION = (
    "{CT|imaging}",
    "{咳嗽|symptom}",
    "{发热|symptom}",
    "{胃切除术|procedure}",
)
SPELLINGS = {
    "2019年3月12日": "2019-03-12",
    "2019 年 3 月 12 号": "2019-03-12",
    "２０１９－０３－１２": "2019-03-12",
    "2019.3.12": "2019-03-12",
    "2019/03/12 08:30": "2019-03-12",
    "20190312": "2019-03-12",
    "二〇一九年三月十二日": "2019-03-12",
    "19年3月12日": "2019-03-12",
    "19-03-12": "2019-03-12",
    "民國108年3月12日": "2019-03-12",
    "108/03/12": "2019-03-12",
    "Mar 12, 2019": "2019-03-12",
    "12-Mar-2019": "2019-03-12",
    "March 12th 2019": "2019-03-12",
    "Sept. 2019": "2019-09",
    "OCT 2019-03-12": "2019-03-12",
    "2019年春节期间": "2019",
    "25/03/2019": "2019-03-25",
    "2019-3-12至2019-4-2": "2019-03-12",
    "2019-3-12、4-2、4-23": "2019-03-12",
    "2019年3月": "2019-03",
    "2019.3": "2019-03",
    "2019-11月": "2019-11",
    "2019年3月中旬": "2019-03",
    "2019年": "2019",
    "3月2日": "2021-03-02",
    "3-2": "2021-03-02",
    "12月30日": "2020-12-30",
    "11月份": "2020-11",
    "今晨": "2021-03-10",
    "昨晚": "2021-03-09",
    "前天": "2021-03-08",
    "上周五": "2021-03-05",
    "上月15日": "2021-02-15",
    "去年10月": "2020-10",
    "今年1月5日": "2021-01-05",
    "3小时前": "2021-03-10",
    "48小时前": "2021-03-08",
    "十余天前": "2021-02-28",
    "10来天前": "2021-02-28",
    "两周前": "2021-02-24",
    "半月前": "2021-02-23",
    "3+月前": "2020-12",
    "4个多月前": "2020-11",
    "半年前": "2020-09",
    "1年半前": "2019-09",
    "10余年前": "2011",
    "入院前3天": "2021-03-07",
    "3天前(2021年3月6日)": "2021-03-06",
    "数年前": "-",
    "2019年2月30日": "-",
    "2019-13-45": "-",
    "999年前": "-",
    "9999年": "-",
}
NOTES = {
    # How far a date reaches
    f"2019-3-12行{CT}，示{{结节|symptom}}。现{COUGH}": "2019-03-12 2019-03-12 -",
    f"2019-3-12行{OPERATION}，术后予{{化疗|treatment}}": "2019-03-12 -",
    f"2019-3-12行{OPERATION}。术后病理：{{腺癌|disease}}": "2019-03-12 2019-03-12",
    f"10年前行{OPERATION}；{{痛风|disease}}": "2011 -",
    f"3天前出现{COUGH}，否认{{哮喘|disease}}": "2021-03-07 -",
    f"检查日期：2021-02-01\n检查所见：{{结节|symptom}}\n{CT}": "2021-02-01 2021-02-01",
    f"出生日期：1960-01-02 {COUGH}": "-",
    f"与2020-08-01{CT}比较，{{结节|symptom}}增大": "2020-08-01 -",
    "较前(2020-11-09)变化不大，{结节|symptom}": "-",
    f"病人{COUGH}2天来急诊，有{{痛风|disease}}": "2021-03-08 -",
    "今加用{甲|drug}": "2021-03-10",
    "每次{抽搐|symptom}约半分钟": "-",
    "2018年5月服{甲|drug}(1年后停用)、{乙|drug}": "2018-05 -",
    "3天前{胸痛|symptom}": "2021-03-07",
    f"3月前停用，现{COUGH}": "-",
    f"3月1日：{FEVER}。{COUGH}\n{CT}": "2021-03-01 2021-03-01 -",
    f"3/2 {CT}，1/2 片{{头孢|drug}}": "2021-03-02 2021-03-02",
    f"3年前{COUGH}，门诊以{{哮喘|disease}}收入院": "2018 -",
    "3月2日来诊，门诊以{哮喘|disease}收入院": "2021-03-02",
    # Dates after their events
    f"{CT}(我院，2020-8-1)示{{结节|symptom}}": "2020-08-01 2020-08-01",
    f"{OPERATION}(2010年)，{COUGH}": "2010 -",
    f"{FEVER}，末次{{化疗|treatment}}时间为2021-2-1。": "- 2021-02-01",
    f"因{{胃癌|disease}}于2019-3-12行{OPERATION}": "- 2019-03-12",
    # Durations
    f"{COUGH}、{{咳痰|symptom}}3年，加重伴{FEVER}2天": "2018 2018 2021-03-08",
    "{高血压|disease}病史8年余": "2013",
    f"{OPERATION}后3月，{COUGH}": "2020-12 -",
    f"2019年5月出现{FEVER}3天": "2019-05",
    f"因{COUGH}2月于2012年10月就诊": "2012-08",
    f"2015-11-8因“{COUGH}20余天，伴{FEVER}7天”入院": "2015-10-19 2015-11-01",
    f"{{肌酐|lab_test}}598μmol/L(2014-9-10，外院)；{CT}": "2014-09-10 -",
    f"2019-3-12为求进一步诊治来院，查{CT}": "2019-03-12",
    f"主诉：{FEVER}，{COUGH}1天": "2021-03-09 2021-03-09",
    "有20年{哮喘|disease}病史": "2001",
    f"{{肿物|symptom}}逐渐增大3年，{FEVER}输液3天": "2018 -",
    "{化疗|treatment}后3周。": "2021-02-17",
    f"近1周{COUGH}": "2021-03-03",
    "予{头孢|drug}3天": "-",
    # Other anchors
    f"2021-2-1行{OPERATION}，术后第3天{FEVER}，次日查{CT}": "2021-02-01 2021-02-04 2021-02-05",
    f"2021年2月27日入院，入院前3天{COUGH}，入院第2天{FEVER}": "2021-02-24 2021-02-28",
    f"因{FEVER}3天于2021年3月1日入院。5天前{COUGH}": "2021-02-26 2021-02-24",
    f"2019年12月30日{COUGH}，1月2日{FEVER}，同年5月查{CT}": "2019-12-30 2020-01-02 2020-05",
    f"2019年5月{COUGH}，2月后{FEVER}，3天后查{CT}": "2019-05 2019-07 -",
    f"2020-2-1行{OPERATION}，术后第1天{FEVER}，第3天查{CT}": "2020-02-01 2020-02-02 2020-02-04",
    f"2020年2月1日入院，入院第3天{FEVER}": "2020-02-03",
    f"初诊：2020年5月6日。昨日{FEVER}。二诊：2020年5月9日。昨日{COUGH}": "2020-05-05 2020-05-08",
    f"术后第3天{FEVER}": "-",
    f"嘱1周后复查{CT}": "2021-03-17",
    f"2021-03-02 08:30 查房记录\n昨日{FEVER}": "2021-03-01",
    # No dates
    f"每3周{{化疗|treatment}}，3次日{FEVER}，{{CA125|lab_test}}2013.5U/ml，{COUGH}": "- - - -",
    f"病理号20190312，{{24小时尿蛋白|lab_test}}，3-5天{FEVER}一次": "- -",
}


def dates_of(*marked, date=TODAY, **options):
    lengths = {"year": 4, "month": 7, "day": 10}
    return " ".join(
        str(row["event_date"])[: lengths[row["event_date_precision"]]] if row["event_date"] else "-"
        for row in entities_of(*marked, date=date, **options)
    )


@pytest.mark.parametrize(("words", "expected"), SPELLINGS.items())
def test_spellings(words, expected):
    assert dates_of(f"患者于{words}行{CT}") == expected


@pytest.mark.parametrize(("marked", "expected"), NOTES.items())
def test_what_a_date_speaks_of(marked, expected):
    assert dates_of(marked) == expected


def test_without_an_anchor_only_the_words_are_kept():
    (row,) = entities_of(f"3天前出现{FEVER}")
    assert (row["event_date"], row["date_cue"]) == (None, "3天前")


def test_a_note_may_give_its_own_date():
    assert dates_of(f"就诊日期：2020-05-06\n{COUGH}5天", date=None) == "2020-05-01"


def test_the_days_of_a_classic_are_no_dates():
    assert dates_of(f"伤寒三日前，{FEVER}二日", profile="tcm") == "-"


def test_any_jumble_of_times_gives_the_same_alone_as_in_a_batch():
    pieces = [
        *SPELLINGS,
        *"，。；\n()-前后于第0年月日",
        "术后",
        "入院",
        "当天",
        CT,
        COUGH,
        OPERATION,
    ]
    seeded = random.Random(0)
    notes = ["".join(seeded.choices(pieces, k=12)) + FEVER for _ in range(60)]
    assert dates_of(*notes) == " ".join(map(dates_of, notes))
