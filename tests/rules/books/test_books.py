import pytest

import medner
from medner.errors import UsageError
from medner.rules.books.catalog import Catalog
from tests.helpers import marked_batch
from tests.rules.meaning import tables_of


def book(dynasty, year=""):
    front = f"书名：甲书\n作者：佚名\n朝代：{dynasty}\n年份：{year}"
    return f"<篇名>甲书\n{front}\n\n<篇名>卷一\n\n属性：人参。"


@pytest.mark.parametrize(
    ("dynasty", "year", "wanted"),
    [
        ("南宋·嘉熙元年", "公元1237年", ("宋", 1237, 1237, False)),
        ("清代，公元1644-1911年", "", ("清", 1644, 1911, False)),
        ("西漢末", "公元前206年-公元8年", ("汉", -206, 8, False)),
        ("明末清初", "公元1620──公元1660年", ("明", 1620, 1660, False)),
        ("汉", "公元1644－1911年", ("汉", 1644, 1911, True)),
        ("初刊于宋", "撰年不详", ("宋", None, None, False)),
    ],
)
def test_dynasties_and_years(dynasty, year, wanted):
    (row,) = tables_of(book(dynasty, year), profile="tcm")["books"].to_pylist()
    assert (row["dynasty"], row["year_from"], row["year_to"], row["dynasty_conflict"]) == wanted


def test_a_catalog_corrects_only_what_it_gives(tmp_path):
    catalog = tmp_path / "catalog.csv"
    catalog.write_text("书目\nBook;Title;朝代;year_from\n《甲書》;乙书;清代;1803\n", "gb18030")
    tables = medner.load(profile="tcm", catalog=catalog)(book("汉", "公元200年"))
    (row,) = tables["books"].to_pylist()
    assert (row["title"], row["author"], row["dynasty"]) == ("乙书", "佚名", "清")
    assert (row["year_from"], row["year_to"]) == (1803, 1803)
    assert tables["documents"]["title"].to_pylist() == ["乙书"]


@pytest.mark.parametrize("year", ["1700.0", '"1,700"', "1.7E+03", "公元1700年"])
def test_a_catalogs_year_as_spreadsheets_save_it(tmp_path, year):
    (tmp_path / "catalog.csv").write_text(f"Title,Year From\n甲书,{year}\n", "utf-8")
    batch = Catalog(tmp_path / "catalog.csv").correct(marked_batch(book("清"), profile="tcm"))
    assert dict(batch.documents["meta"][0].as_py())["year"] == "1700 to 1700"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("title,dynasty\n甲书,拟古\n", "line 2: the dynasty"),
        ("title,year_to\n\n甲书,万历\n", "line 3: a year"),
        ("title,year_to\n甲书,1.700\n", "line 2: a year"),
        ("甲书,清\n", "needs a header"),
    ],
)
def test_a_bad_catalog_is_refused(tmp_path, content, message):
    (tmp_path / "catalog.csv").write_text(content, "utf-8")
    with pytest.raises(UsageError, match=message):
        medner.load(catalog=tmp_path / "catalog.csv")
