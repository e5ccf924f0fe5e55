import pytest

from medner.text.segmentation import as_documents, segment
from tests.text.books.helpers import book, sections, view

JICHENG = (
    "======試驗方======\n<book>\n書名=試驗方\n作者=張三\n朝代=明\n</book>\n"
    "=====卷上=====\n"
    "====頭痛門====\n<#/>頭痛者，芎芷散主之。\n"
    "<F>\n**芎芷散**\n川芎<l>一兩</l>　白芷<l>二兩</l>\n</F>\n"
)
WIKISOURCE = (
    "{{header2\n| title = 試驗方\n| author = [[作者:張三|張三]]\n| notes = {{PD-old}}\n}}\n"
    "==卷上==\n"
    "===頭痛門===\n:頭痛者，[[芎芷散]]主之。<ref>一作丸</ref>\n'''芎芷散'''\n"
    "川芎{{*|一兩}}　白-{芷}-<small>二兩</small>\n[[Category:中醫]]"
)
MARKDOWN = (
    "---\nauthor: 張三\n---\n# 試驗方\n## 卷上\n### 頭痛門\n"
    "> 頭痛者，**芎芷散**主之。\n#### 芎芷散\n"
    "- 川芎（一兩） 白芷（二兩）\n"
)
EARLIER_JICHENG = (
    "[book]\n作者=張三\n[/book]\n[h1]試驗方[/h1]\n[h2]卷上[/h2]\n[h3]頭痛門[/h3]\n"
    "[p]頭痛者，芎芷散主之。[/p]\n[h4]芎芷散[/h4]\n[p]川芎[s]一兩[/s] 白芷[s]二兩[/s][/p]"
)


@pytest.mark.parametrize("source", [JICHENG, EARLIER_JICHENG, WIKISOURCE, MARKDOWN])
def test_every_edition_gives_the_same_book(source):
    assert view(source) == "卷上\n头痛门\n头痛者,芎芷散主之。\n芎芷散\n川芎(一两) 白芷(二两)"
    assert sections(source) == [
        ("chapter", "卷上", ["卷上"]),
        ("chapter", "頭痛門", ["卷上", "頭痛門"]),
        ("formula", "芎芷散", ["卷上", "頭痛門", "芎芷散"]),
    ]
    (row,) = book(source).documents.to_pylist()
    assert (row["title"], dict(row["meta"])["author"]) == ("試驗方", "張三")


@pytest.mark.parametrize("opening", ["<book>\n书名=甲\n</book>", "{{header|title=甲}}"])
def test_an_editions_front_matter_makes_a_book(opening):
    documents = segment(as_documents([f"{opening}\n咳嗽三天。", "<b>咳嗽</b>三天。"])).documents
    assert documents["profile"].to_pylist() == ["tcm", "emr"]


def test_a_book_without_line_breaks_keeps_its_chapters():
    source = "<目录>卷一<篇名>乌犀丸内容：治中风。<目录>卷二<篇名>头痛属性：宜芎芷散。"
    assert view(source) == "乌犀丸\n治中风。\n头痛\n宜芎芷散。"
    assert [path for *_, path in sections(source)] == [["卷一", "乌犀丸"], ["卷二", "头痛"]]


@pytest.mark.parametrize(
    "form", ["<篇名>{}", "<目录>{}<篇名>甲", "\\x{}\\x", "#+TITLE:{}", "# {}", "=={}=="]
)
def test_no_heading_is_as_long_as_the_book(form):
    source = form.format("头痛发热者桂枝汤主之" * 500)
    assert all(len("".join(path)) < 500 for *_, path in sections(source))
    assert "桂枝汤" in view(source)


@pytest.mark.parametrize(
    ("source", "read"),
    [
        ("## 芎芷散\n\n1) 川芎\n2) 白芷\n", "芎芷散\n川芎\n白芷"),
        ("卷一\n方\n1、川芎三钱\n2、白芷 9g，后下", "卷一\n方\n川芎三钱\n白芷 9G,后下"),
        ("诊断\n1.头痛\n2.眩晕", "诊断\n1.头痛\n2.眩晕"),
    ],
)
def test_the_numbers_of_herbs_are_neither_doses_nor_clauses(source, read):
    assert view(source) == read
    assert "clause" not in [kind for kind, *_ in sections(source)]
