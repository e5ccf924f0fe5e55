import pytest

from tests.text.books.helpers import book, sections, view

BOOK = (
    "<篇名>试验方\r\n书名：试验方\r\n作者：张三  \r\n"
    "朝代：明·万历六年  \r\n年份：公元1578年  \r\n\r\n\r\n"
    "<目录>卷之一\\治诸风\r\n\r\n<篇名>乌犀丸\r\n\r\n"
    "内容：\\r图名\\pG-G1.bmp\\r \r\n治中风。 \r\n\r\n"
    "<目录>卷之二\r\n\r\n<篇名>太阳病\r\n\r\n"
    "属性：1．太阳病，无汗，葛根汤主之。 \r\n"
    "\\x葛根汤方\\x \r\n葛根（四两） \r\n2．发热者，愈。 \r\n"
)


def test_only_the_words_of_headings_and_text_are_left():
    assert view(BOOK).splitlines() == [
        "乌犀丸",
        "治中风。",
        "太阳病",
        "太阳病,无汗,葛根汤主之。",
        "葛根汤方",
        "葛根(四两)",
        "发热者,愈。",
    ]


def test_sections_have_a_path_and_a_kind():
    assert sections(BOOK) == [
        ("chapter", "乌犀丸", ["卷之一", "治诸风", "乌犀丸"]),
        ("chapter", "太阳病", ["卷之二", "太阳病"]),
        ("clause", "太阳病", ["卷之二", "太阳病", "1"]),
        ("formula", "葛根汤方", ["卷之二", "太阳病", "葛根汤方"]),
        ("clause", "太阳病", ["卷之二", "太阳病", "2"]),
    ]


def test_sections_point_into_the_untouched_source():
    spans = book(BOOK).sections.source_spans
    assert BOOK[spans.start[3] : spans.end[3]] == "\\x葛根汤方\\x \r\n葛根（四两） \r\n"
    assert spans.end[-1] == len(BOOK)


def test_years_beside_the_dynasty_are_kept():
    (row,) = book("书名：试验方\n朝代：清·公元1644-1911年\n头痛。").documents.to_pylist()
    assert dict(row["meta"]) == {"dynasty": "清", "year": "公元1644-1911年"}


def test_front_matter_fills_title_and_meta():
    (row,) = book(BOOK).documents.to_pylist()
    assert (row["title"], row["text"]) == ("试验方", BOOK)
    assert dict(row["meta"]) == {"author": "张三", "dynasty": "明", "year": "公元1578年"}


@pytest.mark.parametrize(
    ("source", "folded"),
    [
        ("\\x保安丸\\x 治积聚。", "保安丸\n治积聚。"),
        ("治惊痫。\\x水银丸方\\x \n水银", "治惊痫。\n水银丸方\n水银"),
        ("宜\\x小柴胡汤\\x主之。", "宜小柴胡汤主之。"),
        ("\\x治头痛。 \n川芎", "治头痛。\n川芎"),
        ("属性：治头痛。", "治头痛。"),
        ("目KT KT 然，不敢HT攻", "目  然,不敢 攻"),
        ("针HT7，测5-HT 含量", "针HT7,测5-HT 含量"),
        ("愈。 \n@@@ \n问曰", "愈。\n问曰"),
    ],
)
def test_markup(source, folded):
    assert view(source) == folded


def test_a_mark_that_is_wrapped_is_one_heading():
    first = "治小儿一切风疳。日渐羸瘦。体热心惊。摇头揉鼻。四肢烦躁。皮肤黄黑。宜服连翘"
    source = f"\\x{first}\\x \n\\x散方。\\x \n连翘（一两）"
    assert view(source) == f"{first}散方。\n连翘(一两)"
    assert sections(source) == [("formula", f"{first}散方。", [f"{first}散方。"])]


def test_plain_text_has_a_title_an_author_and_chapters():
    source = "試驗醫案\n清·李四著\n\n卷上\n\n中風\n\n某，偏枯在左。\n辨太陽病脈證并治上\n發熱。"
    (row,) = book(source).documents.to_pylist()
    assert (row["title"], dict(row["meta"])) == ("試驗醫案", {"author": "李四", "dynasty": "清"})
    assert [path for *_, path in sections(source)] == [
        ["卷上"],
        ["卷上", "中風"],
        ["卷上", "辨太陽病脈證并治上"],
    ]


def test_a_numbered_list_in_a_case_record_is_no_clause():
    assert sections("处方：\n1.柴胡10g\n2.白芍15g") == []
