import csv
import json
import shutil
from datetime import date

import pyarrow as pa
import pytest

from medner.cli.main import main
from medner.privacy import columns
from medner.privacy.parts import Part
from medner.privacy.rows import BY_CELL
from medner.tables.output import open_output
from medner.tabulate.registry import SCHEMAS
from tests.runs import rows, run, write

PLANTED = [
    "周明远", "明远", "蒲公英", "何秀兰", "13900001111", "11000019300101001X", "ZY7788001",
    "P-550012", "R-990017", "白水镇", "青川县人民医院", "93岁", "2024-03-15", "2024年3月15日",
    "3月12日", "1930年", "保密备注", "zhou@example.org", "archive-of-ward",
]  # fmt: skip
COLUMNS = {"patient_column": "patient_id", "date_column": "date"}
KEPT = ("--keep-meta", "科室", "--keep-meta", "年龄")
FIRST = (
    "姓名：周明远 性别：男 年龄：93岁 出生日期：1930年1月1日\r\n身份证11000019300101001X\r\n"
    "主诉：右下腹痛3天。\r\n现病史：3月12日出现发热，在青川县人民医院就诊，白细胞12.5×10^9/L，"
    "2024年3月15日予阿莫西林0.5g tid。2023年5月行胃大部切除术。家住白水镇，TEL 13900001111。\r\n"
    "诊断：急性阑尾炎，帕金森病。\r\n医师签名：何秀兰 2024-03-15"
)
SECOND = "明远今日腹痛减轻。蒲公英送来ZY7788001的片子，周 明远无发热。予蒲公英15g，杜仲10g。"
BOOK = (
    "书名：试验方\n作者：王某\n朝代：清\n\n<目录>卷一\n<篇名>桂枝汤\n"
    "内容：治头痛。桂枝（三两） 甘草（二两）\n"
)


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    place = tmp_path_factory.mktemp("privacy")
    notes = place / "archive-of-ward"
    fields = {"patient_id": "P-550012", "科室": "外科 13900001111", "备注": "保密备注"}
    first = {
        "id": "R-990017",
        "date": "2024-03-15 09:30",
        "title": "周明远的入院记录",
        "text": FIRST,
    }
    first |= {"年龄": "93", "联系人": "蒲公英", "住院号": "ZY7788001", "email": "zhou@example.org"}
    write(notes / "周明远.jsonl", [fields | first])
    write(notes / "later.jsonl", [fields | {"id": "2", "date": "2024-03-18", "text": SECOND}])
    write(notes / "何秀兰.jsonl", '{"text": "周明远 13900001111\n')
    write(notes / "book.txt", BOOK)
    corrections = write(place / "fix.csv", [{"term": "发热", "action": "retype", "to": "exam"}])
    run(notes, place / "tables", words=True, corrections=[corrections], **COLUMNS)
    assert deidentify(place, *KEPT) == 0
    return place


def deidentify(place, *options, out="copy", secret="keys/secret"):
    paths = [place / "tables", "--out", place / out, "--secret", place / secret]
    return main(["deidentify", *map(str, paths), "--workers", "1", *options])


def everything(folder):
    output = open_output(folder)
    return {table: output.read(table).to_pylist() for table in output.manifest.files}


def notes_of(folder):
    notes = [row for row in rows(folder, "documents") if row["date"]]
    return sorted(notes, key=lambda row: row["date"])


def test_no_cell_and_no_file_holds_a_planted_identifier(place):
    before = str(everything(place / "tables"))
    assert [word for word in PLANTED if word not in before] == []
    cells = everything(place / "copy")
    del cells["concepts"]
    files = [path for path in (place / "copy").rglob("*") if path.is_file()]
    after = f"{cells} {[path.name for path in files]} {(place / 'copy/_manifest.json').read_text()}"
    assert [word for word in PLANTED if word in after] == ["蒲公英"]  # The herb.
    assert {path.suffix for path in files} == {".parquet", ".json", ".lock"}


@pytest.mark.parametrize("to", ["neo4j", "rdf", "fhir", "omop", "label-studio", "brat", "report"])
def test_exports_read_the_copy_and_hold_no_identifier(place, to):
    command = ["report"] if to == "report" else ["export", "--to", to]
    texts = ["--with-text"] if to in ("neo4j", "rdf", "omop") else []
    assert main([*command, str(place / "copy"), "--out", str(place / to), *texts]) == 0
    files = [path for path in (place / to).rglob("*") if path.is_file()]
    written = "".join(path.name + path.read_text(errors="replace") for path in files)
    assert "阑尾炎" in written
    assert [word for word in PLANTED if word in written and word != "蒲公英"] == []


def test_a_name_has_one_placeholder_in_all_of_a_patients_notes(place):
    first, second = notes_of(place / "copy")
    placeholder = first["text"].removeprefix("姓名：").split()[0]
    assert placeholder.startswith("[NAME-") and f"{placeholder}无发热" in second["text"]
    assert second["text"].count("蒲公英") == 1 and "蒲公英15g，杜仲10g" in second["text"]
    assert "90+岁" in first["text"] and "帕金森病" in first["text"]
    assert first["patient_id"] == second["patient_id"]
    assert first["title"] == "入院记录"
    meta = {name: value[:12] for name, value in first["meta"]}
    assert meta == {"科室": "外科 [CONTACT-", "年龄": "90+"}


def test_offsets_and_ids_hold_in_the_new_text(place):
    tables = everything(place / "copy")
    texts = {row["doc_id"]: row["text"] for row in tables["documents"]}
    entities = {row["entity_id"]: row for row in tables["entities"]}
    for entity_id, row in entities.items():
        assert texts[row["doc_id"]][row["start_char"] : row["end_char"]] == row["mention"]
        assert entity_id == "{doc_id}:{start_char}:{end_char}:{type}".format(**row)
    assert tables["relations"] and tables["ingredients"] and tables["medications"]
    for row in tables["relations"]:
        assert {row["head_id"], row["tail_id"]} <= entities.keys()
        assert row["relation_id"] == f"{row['head_id']}:{row['type']}:{row['tail_id'][17:]}"
    cited = {row.get("entity_id") for some in tables.values() for row in some}
    assert cited - {None} <= entities.keys()
    prescriptions = {row["prescription_id"] for row in tables["prescriptions"]}
    assert {row["prescription_id"] for row in tables["ingredients"]} <= prescriptions
    assert {row["type"] for row in entities.values() if row["term"] == "发热"} == {"exam"}


def test_every_date_moves_by_the_same_offset(place):
    old, new = notes_of(place / "tables"), notes_of(place / "copy")
    (offset,) = {after["date"] - before["date"] for before, after in zip(old, new, strict=True)}
    given, fever = date(2024, 3, 15) + offset, date(2024, 3, 12) + offset
    assert offset.days < -28
    assert f"{given.year}年{given.month}月{given.day}日予阿莫西林" in new[0]["text"]
    assert f"：{fever.month}月{fever.day}日出现发热" in new[0]["text"]
    drug = next(row for row in rows(place / "copy", "medications") if row["name"] == "阿莫西林")
    assert (drug["event_date"], drug["dose"]) == (given, 0.5)
    operation = next(row for row in rows(place / "copy", "entities") if row["type"] == "procedure")
    month = operation["event_date"]
    assert month.day == 1 and f"{month.year}年{month.month}月行胃" in new[0]["text"]
    assert f"{month.year}年{month.month}月" in dict(operation["attributes"]).values()


def test_a_fact_moves_with_the_precision_of_the_mention_that_dates_it(tmp_path):
    """A 1 January that moved by days would give the offset away."""
    text = "诊断：右肺腺癌。\n既往史：2019年确诊右肺腺癌。"
    write(tmp_path / "notes.jsonl", [{"text": text, "patient_id": "1", "date": "2024-03-15"}])
    run(tmp_path / "notes.jsonl", tmp_path / "tables", **COLUMNS)
    assert deidentify(tmp_path) == 0
    (tumour,), (note,) = rows(tmp_path / "copy", "tumours"), notes_of(tmp_path / "copy")
    assert tumour["event_date"] == date(int(note["text"].split("：")[-1][:4]), 1, 1)


def test_a_count_does_not_change_with_the_same_digit_in_a_date(tmp_path):
    write(tmp_path / "case.txt", "2024年3月5日初诊。方用四逆汤：附子10g 干姜6g 甘草6g。")
    run(tmp_path / "case.txt", tmp_path / "tables", profile="tcm")
    assert deidentify(tmp_path) == 0
    entities = rows(tmp_path / "copy", "entities")
    assert any(("ingredients", "3") in row["attributes"] for row in entities if row["attributes"])


def test_a_classic_stays_as_it_is(place):
    (old,), (new,) = (rows(place / name, "books") for name in ("tables", "copy"))
    assert new == old | {"doc_id": new["doc_id"]} and new["author"] == "王某"


def test_the_review_and_the_secret_are_private_and_apart(place):
    review = place / "keys/copy-review.csv"
    assert {path.stat().st_mode & 0o777 for path in (place / "keys").iterdir()} == {0o600}
    texts = {row["doc_id"]: row["text"] for row in rows(place / "tables", "documents")}
    with review.open(encoding="utf-8") as file:
        lines = list(csv.DictReader(file))
    assert {"周明远", "13900001111"} <= {line["original"] for line in lines}
    for line in lines:
        start, end = int(line["start_char"]), int(line["end_char"])
        assert texts[line["doc_id"]][start:end] == line["original"]


def test_the_same_secret_gives_the_same_copy_and_another_is_refused(place, capsys):
    before = everything(place / "copy")
    assert deidentify(place, *KEPT, "--keep-meta", "料室") == 0
    assert "kept nothing of 料室:" in capsys.readouterr().out
    assert everything(place / "copy") == before
    assert deidentify(place, secret="other") == 2
    assert "another secret" in capsys.readouterr().err
    assert deidentify(place, out="second", secret="other") == 0
    assert notes_of(place / "second")[0]["patient_id"] != notes_of(place / "copy")[0]["patient_id"]


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        ({"out": "new", "secret": "short"}, "could be guessed"),
        ({"out": "new", "secret": "new/secret"}, "handed on"),
        ({"out": "new", "secret": "keys"}, "keys is a folder"),
        ({"out": "tables/new"}, "apart"),
        ({"out": "archive-of-ward"}, "holds files"),
    ],
)
def test_refusals(place, capsys, paths, message):
    (place / "short").write_text("password")
    assert deidentify(place, **paths) == 2
    assert message in capsys.readouterr().err
    assert not (place / "new").exists()


def test_a_copy_never_replaces_a_runs_output(place):
    shutil.copytree(place / "tables", place / "twin", symlinks=True)
    assert deidentify(place, out="twin") == 2


@pytest.mark.parametrize(
    "command",
    [
        "run archive-of-ward --out copy",
        "forget copy --patient P-550012",
        "deidentify copy --out again --secret keys/secret",
    ],
)
def test_commands_refuse_a_copy(place, command, monkeypatch, capsys):
    monkeypatch.chdir(place)
    before = everything(place / "copy")
    assert main(command.split()) == 2
    assert "is a de-identified copy" in capsys.readouterr().err
    assert everything(place / "copy") == before


def test_a_failure_leaves_no_output_and_quotes_nothing(place, monkeypatch, capsys):
    def fail(*_):
        raise ValueError("周明远")

    monkeypatch.setattr(Part, "rewrite", fail)
    before, files = everything(place / "copy"), set((place / "keys").iterdir())
    assert deidentify(place, out="failed") == deidentify(place) == 1
    assert "周明远" not in capsys.readouterr().err
    assert not (place / "failed").exists() and set((place / "keys").iterdir()) == files
    assert everything(place / "copy") == before


def test_a_name_is_known_across_parts_and_workers(tmp_path):
    for number, fields in enumerate([{"text": "咳嗽。", "姓名": "和平"}, {"text": "和平咳嗽。"}]):
        write(tmp_path / f"notes/{number}.jsonl", [fields | {"patient_id": "1"}])
        run(tmp_path / "notes", tmp_path / "tables", patient_column="patient_id")
    assert deidentify(tmp_path, "--workers", "2") == 0
    assert (
        len(json.loads((tmp_path / "copy/_manifest.json").read_text())["files"]["documents"]) == 2
    )
    assert "和平" not in str(rows(tmp_path / "copy", "documents"))


def test_a_column_that_nobody_has_thought_about_gives_nothing_away(place, monkeypatch):
    monkeypatch.setattr(columns, "WORDS", columns.WORDS - {"attributes"})
    monkeypatch.setattr(columns, "READINGS", columns.READINGS - {"dose"})
    assert deidentify(place, out="wary") == 0
    assert {row["dose"] for row in rows(place / "wary", "medications")} == {None}
    cells = str(rows(place / "wary", "entities"))
    assert "('frequency', 'tid')" in cells and "2024年3月15日" not in cells


def test_every_column_has_been_thought_about():
    """One that has not would lose whatever it doesn't quote. List it in privacy/columns.py."""
    known = columns.COPIED | columns.READINGS | columns.WORDS | BY_CELL.keys()
    unknown = [
        f"{table}.{field.name}"
        for table in SCHEMAS.keys() - {"documents", "rejects", "concepts"}
        for field in SCHEMAS[table]
        if not pa.types.is_date(field.type) and field.name not in known
    ]
    assert unknown == []
