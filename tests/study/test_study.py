import csv

import pytest

from medner.cli.main import main
from tests.exports.outputs import AWKWARD, Rows

BOOKS = [
    ("乙书", "清", 1644, [("渴方", "消渴", "黄连 花粉"), (AWKWARD, "咳嗽", "黄连 杏仁")]),
    ("甲书", "宋", 960, [("连粉丸", "上消", "天花粉 黄连"), (None, "产后消渴", "黄连 人参")]),
]
CONCEPTS = {"消渴": "thirst", "上消": "upper", "花粉": "root", "天花粉": "root"}


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    rows = Rows()
    rows.tables["concepts"] = [
        {"concept_id": "thirst", "concept_name": "消渴", "synonyms": ["三消"]},
        {"concept_id": "upper", "concept_name": "上消", "parent_ids": ["thirst"]},
    ]
    for title, dynasty, year, lists in BOOKS:
        rows.document(title, "卷一\n" + "\n".join(f"{use}：{herbs}" for _, use, herbs in lists))
        rows.chapter("卷一")
        period = {"dynasty": dynasty, "dynasty_from": year}
        rows.tables["books"].append({"doc_id": title, "title": title} | period)
        for name, use, herbs in lists:
            finding = rows.entity(use, "disease", concept_id=CONCEPTS.get(use))
            ids = {"prescription_id": finding}
            composition = str(sorted(CONCEPTS.get(herb, herb) for herb in herbs.split()))
            cells = {
                "name": name,
                "indications": [use],
                "indication_ids": [CONCEPTS.get(use)],
                "composition_id": composition,
            }
            rows.fact("prescriptions", finding, **ids | cells)
            for herb in herbs.split():
                named = {"herb": herb, "concept_name": "天花粉" if herb in CONCEPTS else None}
                # A herb that a derived prescription takes over counts as one spelt out does.
                role = "base" if herb in CONCEPTS else "main"
                dose = {"value": year // 900 + 1, "unit": "两", "role": role}
                rows.fact("ingredients", rows.entity(herb, "herb", use), **ids | named | dose)
    return rows.write(tmp_path_factory.mktemp("study") / "tables")


def study(tables, out, *options):
    assert main(["study", str(tables), "--out", str(out), *options]) == 0
    return {
        path.stem: list(csv.DictReader(path.read_text("utf-8-sig").splitlines(keepends=True)))
        for path in out.glob("*.csv")
    }


def cells(rows, *columns):
    return [tuple(row[column] for column in columns) for row in rows]


def test_a_disease_by_a_synonym_with_its_narrower_kinds(tables, tmp_path):
    found = study(tables, tmp_path, "--treats", "三消")
    assert cells(found["prescriptions"], "book", "chapter", "passage") == [
        ("甲书", "卷一", "上消"),
        ("乙书", "卷一", "消渴"),
    ]
    assert found["prescriptions"][0]["lead_in"].startswith("卷一")
    assert cells(found["compositions"], "names", "earliest_book") == [("渴方;连粉丸", "甲书")]


def test_frequencies_and_pairs(tables, tmp_path):
    found = study(tables, tmp_path, "--treats", "消渴")
    assert cells(found["herbs"], "herb", "prescriptions")[:2] == [("黄连", "3"), ("天花粉", "2")]
    assert cells(found["herbs_by_dynasty"], "dynasty", "herb", "share")[0] == ("宋", "黄连", "1.0")
    assert cells(found["pairs"], "herb_a", "support", "lift") == [("天花粉", "0.6667", "1.0")]
    assert cells(found["doses"], "herb", "dynasty", "doses")[0] == ("黄连", "宋", "2")


def test_limits_and_a_page_in_which_text_stays_text(tables, tmp_path):
    found = study(tables, tmp_path, "--herb", "黃連", "--dynasty", "明清", "--book", "《乙書》")
    assert cells(found["dynasties"], "dynasty", "prescriptions") == [("清", "2")]
    assert "<script>" not in (tmp_path / "index.html").read_text("utf-8")
    assert not any(path.stat().st_mode & 0o077 for path in tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--treats", "消喝"], "The nearest are 上消、产后消渴、消渴"),
        (["--herb", "黄连", "--book", "丙书"], "no book 丙书"),
        (["--herb", "人参", "--dynasty", "清"], "Leave one out"),
        ([], "Say what to study"),
    ],
)
def test_a_question_without_an_answer(tables, tmp_path, capsys, options, message):
    assert main(["study", str(tables), "--out", str(tmp_path / "out"), *options]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
