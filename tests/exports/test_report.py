import json
import re

import pytest

from medner.cli.main import main
from medner.exports.report import page as report_page
from medner.exports.report import shelf
from medner.exports.report.words import share
from tests.exports.outputs import Rows, add_books


def report(folder, tmp_path, *options):
    assert main(["report", str(folder), "--out", str(tmp_path / "r.html"), *options]) == 0
    assert not (tmp_path / "r.html").stat().st_mode & 0o077
    return (tmp_path / "r.html").read_text("utf-8")


def shards_of(html):
    return {name: json.loads(data) for name, data in re.findall(r'shard="(.*?)">(.*?)</', html)}


def test_it_says_when_it_holds_patient_text(output, tmp_path):
    assert 'class="notice"' in report(output, tmp_path)
    books = Rows()
    add_books(books)
    assert 'class="notice"' not in report(books.write(tmp_path / "books"), tmp_path)


def test_counts_only_holds_nothing_from_a_document(output, tmp_path):
    html = report(output, tmp_path, "--counts-only")
    assert all(word in html for word in ("糖尿病", "unsupported format"))
    assert not [w for w in ("秘密", "肺癌", "张三", "李四", "/in/", "甲书", "alert") if w in html]


def test_an_empty_output_and_a_wrong_folder(tmp_path):
    empty = Rows().write(tmp_path / "run")
    assert "<b>0</b>" in report(empty, tmp_path)
    assert main(["report", str(empty), "--out", str(tmp_path / "edition")]) == 0
    assert main(["report", str(tmp_path), "--out", str(tmp_path / "no.html")]) == 2
    assert not (tmp_path / "no.html").exists()


def test_the_sample_shrinks_to_fit(tmp_path, monkeypatch):
    monkeypatch.setattr(report_page, "_MOST_BYTES", 170_000)
    rows = Rows()
    for number in range(300):
        rows.document(f"d{number}", "头痛" * 100)
    html = report(rows.write(tmp_path / "run"), tmp_path)
    index = shards_of(html)["index"]
    assert len(html.encode()) <= 170_000
    assert (len(index["items"]), index["patients"]) == (50, 300)


def test_a_long_book_is_sampled_from_end_to_end_and_with_each_listed_term(tmp_path):
    rows = Rows()
    text = "".join(f"篇{number}。" + "文" * 1000 for number in range(400))
    rows.document("b", text, profile="tcm", title="长书")
    for number in range(400):
        rows.chapter(f"篇{number}。")
    rows.entity("篇399", "symptom")
    html = report(rows.write(tmp_path / "run"), tmp_path)
    (outline,) = [shard["outline"] for shard in shards_of(html).values() if "outline" in shard]
    assert 100_000 < html.count("文") <= 150_000
    assert [(p["heading"], p["is_excerpt"]) for p in outline[-2:]] == [
        ("篇397。", False),
        ("篇399。", True),
    ]


def test_an_edition_is_private_limited_and_can_be_of_some_patients(
    output, tmp_path, monkeypatch, capsys
):
    def edition(*options):
        return main(["report", str(output), "--out", str(tmp_path / "e"), *options])

    def everything():
        return "".join(path.read_text("utf-8") for path in (tmp_path / "e").rglob("*.*"))

    assert edition() == 0
    assert "秘密" in everything()
    assert not any(path.stat().st_mode & 0o077 for path in (tmp_path / "e").rglob("*"))
    monkeypatch.setattr(shelf, "MOST_PATIENTS", 2)
    assert edition() == 2
    assert "--patients" in capsys.readouterr().err
    (tmp_path / "ids.csv").write_text("p1,p2\n")
    assert edition("--patients", str(tmp_path / "ids.csv")) == 2
    (tmp_path / "ids.csv").write_text("The cohort\nward,Patient Id\np1,p2\n")
    assert edition("--patients", str(tmp_path / "ids.csv")) == 0
    assert "血糖" in everything()
    assert not [word for word in ("秘密", "李四", "甲书") if word in everything()]
    assert edition("--patient", "张三") == 2
    assert "张三" not in capsys.readouterr().err


@pytest.mark.parametrize(("part", "shown"), [(0, "0%"), (1, "<1%"), (999, ">99%"), (1000, "100%")])
def test_only_none_and_all_are_round_shares(part, shown):
    assert share(part, 1000) == shown
