from datetime import date, timedelta
from random import Random

import pytest

from medner.folding import fold_terms
from medner.privacy.dates import find_dates
from medner.privacy.moving import rewritten

BACK = timedelta(days=-70)


def moved(text, today=date(2024, 3, 20), offset=BACK):
    text = fold_terms([text])[0].as_py()
    dates = find_dates(text)
    for written, new in reversed([*zip(dates, rewritten(dates, offset, today), strict=True)]):
        text = text[: written.place.start] + (new or "?") + text[written.place.end :]
    return text


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("2024年3月15日入院", "2024年1月5日入院"),
        ("２０２４／０３／１５", "2024/01/05"),
        ("2024-03-1510:30", "2024-01-0510:30"),
        ("2024.3.5行手术", "2023.12.26行手术"),
        ("于20240315复查", "于20240105复查"),
        ("二〇二四年三月十五日", "2024年1月5日"),
        ("民國113年3月15日", "民国113年1月5日"),
        ("113/03/15", "113/01/05"),
        ("24/03/15", "24/01/05"),
        ("15/03/2024", "05/01/2024"),
        ("March 15, 2024", "Jan 5, 2024"),
        ("15-Mar-2024", "5-Jan-2024"),
        ("2024年2月", "2023年12月"),
        ("2023.11-2024.02化疗", "2023.9-2023.12化疗"),
        ("3月15日发热", "1月5日发热"),
        ("3月15日至18日", "1月5日至1月8日"),
        ("3月15-18日", "1月5-1月8日"),
        ("于3.15行胃镜", "于1.5行胃镜"),
        ("，03-15查血", ",01-05查血"),
        ("2月底", "12月底"),
        ("去年2月确诊", "2022年12月确诊"),
        ("本月5日", "2023年12月26日"),
        ("2020年3月15日手术，同年5月9日化疗", "2020年1月5日手术,2020年2月29日化疗"),
        ("2020年3月15日手术，5月9日化疗", "2020年1月5日手术,2月29日化疗"),
        ("2024。3。15", "2024。1。5"),
        ("15-Mar-24", "5-Jan-24"),
        ("3/15/61", "1/4/61"),
        ("240315复查", "240105复查"),
        ("2024.3.15、4.22，5.13化疗", "2024.1.5、2.12,3.4化疗"),
        ("2024.3.15-3.19住院", "2024.1.5-1.9住院"),
        ("2024.3.15—4.19放疗", "2024.1.5—2.9放疗"),
        ("2024年3月15、16、17日化疗", "2024年1月5、1月6、1月7日化疗"),
        ("2024年4、5月", "2024年2、3月"),
        ("血常规（3.15）：正常", "血常规(1.5):正常"),
        ("国庆节期间", "?期间"),
        ("03/04/2024", "?"),
        ("2024年2月30日", "?日"),
        ("生于1930年5月2日", "生于?日"),
    ],
)
def test_a_date_moves_and_keeps_its_form(old, new):
    assert moved(old) == new


@pytest.mark.parametrize(
    "text",
    [
        "咳嗽3月,加重5日",
        "3月前",
        "病史10年3月",
        "血压120/80MMHG",
        "淋巴结(3/12)",
        "钾3.5,钠138",
        "血糖升至11.2,予胰岛素",
        "体温在37.5左右",
        "剂量加至2.5MG",
        "每日2-3次,3-5日后复诊",
        "入量2000-2500ML",
        "于3-4肋间穿刺",
        "大小约1.2×2.3CM",
        "空腹血糖在7.8,白细胞从2.1升至5.6",
        "门冬胰岛素12-10-10,APGAR 9/10/10",
        "孕8月",
        "1-2-3",
    ],
)
def test_what_only_looks_like_a_date_stays(text):
    assert moved(text) == text


def test_a_bare_year_moves_as_its_middle_does():
    assert moved("2019年确诊") == "2019年确诊"
    assert moved("2019年确诊", offset=timedelta(weeks=-40)) == "2018年确诊"


def test_a_day_moves_alike_with_and_without_its_year():
    random = Random(0)
    for _ in range(200):
        today = date(2020, 1, 1) + timedelta(random.randrange(2000))
        day, offset = (
            today + timedelta(random.randrange(-200, 60)),
            -timedelta(random.randrange(999)),
        )
        new = day + offset
        assert moved(f"{day.month}月{day.day}日", today, offset) == f"{new.month}月{new.day}日"
        assert moved(day.isoformat(), today, offset) == new.isoformat()
