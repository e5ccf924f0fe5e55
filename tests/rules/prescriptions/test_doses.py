import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medner.rules.files import load_rules
from medner.rules.prescriptions.doses import RemarkReader

read = RemarkReader(load_rules()).read


@pytest.mark.parametrize(
    ("text", "written", "value", "unit"),
    [
        ("三两", "三两", 3, "两"),
        ("半升", "半升", 0.5, "升"),
        ("二钱半", "二钱半", 2.5, "钱"),
        ("钱半", "钱半", 1.5, "钱"),
        ("十二枚", "十二枚", 12, "枚"),
        ("两枚", "两枚", 2, "枚"),
        ("一百零八个", "一百零八个", 108, "个"),
        ("三七枚", "三七枚", 21, "枚"),
        ("一大握", "一大握", 1, "握"),
        ("一钱匕", "一钱匕", 1, "钱匕"),
        ("4.5G", "4.5G", 4.5, "g"),
        ("15 克", "15 克", 15, "克"),
        ("三五钱", "三五钱", None, "钱"),
        ("二、三钱", "二、三钱", None, "钱"),
        ("10-15G", "10-15G", None, "g"),
        ("十余茎", "十余茎", None, "茎"),
        ("少许", "少许", None, None),
        ("各等分", "等分", None, None),
        ("二两半生半炒", "二两", 2, "两"),
        ("去皮,破八片,一枚", "一枚", 1, "枚"),
        ("醋一升煮干,二两", "二两", 2, "两"),
        ("以上三味各一两", "一两", 1, "两"),
        ("(生用,去皮,破八片,大者一枚)", "一枚", 1, "枚"),
        ("(去皮上三味,以水一斗,煮取三升", "", None, None),
        ("〔二(一)两去根节〕", "二(一)两", 2, "两"),
        ("(制,一两,三钱)", "一两,三钱", 1.3, "两"),
        ("一十四两八分", "一十四两八分", 14.08, "两"),
        ("汤洗七次", "", None, None),
    ],
)
def test_dose(text, written, value, unit):
    remark = read(text)
    assert (text[remark.start : remark.end], remark.value, remark.unit) == (written, value, unit)


@pytest.mark.parametrize(
    ("text", "value", "parts"),
    [
        ("一两六铢", 1.25, "1两 6铢"),
        ("一斤四两", 1.25, "1斤 4两"),
        ("一两一分", 1.25, "1两 1分"),
        ("一两二钱五分", 1.25, "1两 2钱 5分"),
        ("一升五合", 1.5, "1升 5合"),
        ("三两", 3, None),
    ],
)
def test_compound_dose_is_told_in_its_first_unit(text, value, parts):
    assert (read(text).value, read(text).unit, read(text).parts) == (value, text[1], parts)


@pytest.mark.parametrize(
    ("text", "preparation"),
    [
        ("(炙,二两)", "炙"),
        ("(二两去皮)", "去皮"),
        ("(炮,去皮,各一两)", "炮，去皮"),
        ("(三两去节味甘温)", "去节"),
        ("(一两,一方用酒洗)", None),
        ("(各一两)", None),
    ],
)
def test_preparation(text, preparation):
    assert read(text).preparation == preparation


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("一二十百零半两钱分铢各等大枚炙,、.-05G余数 ", max_size=12))
def test_any_text_is_read(text):
    remark = read(text)
    assert 0 <= remark.start <= remark.end <= len(text)
    assert remark.value is None or (remark.value > 0 and remark.unit)
