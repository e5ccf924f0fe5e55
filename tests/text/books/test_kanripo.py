import pytest

from tests.text.books.helpers import book, sections, view

BOOK = """\
# -*- mode: mandoku-view; -*-
#+TITLE: 試驗方論
#+PROPERTY: JUAN 1
<pb:KR3e0007_SBCK_001-1a>¶
試驗方論卷之上¶
　　　漢　張三述¶
　　太陽病脉證第一¶
　太陽病發熱汗出而反惡¶
<pb:KR3e0007_SBCK_001-1b>¶
　寒者葛根湯主之(一云脉/浮而數)¶
(者不/可與)¶
　　　　葛根湯方¶
　　　　　葛根　乾薑(各二/兩)¶
　　　　　葶&KR0995;(半/升)¶
　　　右三味煮服¶
"""


def test_columns_are_joined_across_pages_and_notes():
    assert view(BOOK).splitlines() == [
        "试验方论卷之上",
        "汉 张三述",
        "太阳病脉证第一",
        "太阳病发热汗出而反恶寒者葛根汤主之(一云脉浮而数者不可与)",
        "葛根汤方",
        "葛根 干姜(各二两)",
        "葶苈(半升)",
        "右三味煮服",
    ]


def test_each_path_ends_with_its_page():
    volume, chapter = "試驗方論卷之上", "太陽病脉證第一"
    assert sections(BOOK)[1:] == [
        ("chapter", volume, [volume, "001-1a"]),
        ("chapter", chapter, [volume, chapter, "001-1a"]),
        ("page", chapter, [volume, chapter, "001-1b"]),
        ("formula", "葛根湯方", [volume, chapter, "葛根湯方", "001-1b"]),
    ]


def test_title_author_and_dynasty():
    (row,) = book(BOOK).documents.to_pylist()
    assert (row["title"], dict(row["meta"])) == ("試驗方論", {"author": "張三", "dynasty": "漢"})


@pytest.mark.parametrize(
    ("source", "folded"),
    [
        ("桂枝　芍藥(各二/兩)", "桂枝 芍药(各二两)"),
        ("<pb:KR3e0007_SBCK_001-1a>¶發熱¶", "发热"),
        ("發熱而&KR0008;者¶", "发热而 者"),
        ("柴胡10g，水煎服(2次/日)。", "柴胡10G,水煎服(2次/日)。"),
    ],
)
def test_excerpts(source, folded):
    assert view(source) == folded
