"""A file that has grown gives the same tables as if it had been read from the top."""

import json
import os
import random

import pyarrow.parquet as pq
import pytest

from medner.incremental.scan import Scanner
from tests.runs import assert_same_as_clean_run, note, rows, run, texts, write

pytestmark = pytest.mark.usefixtures("no_extraction")

FIRST = 50
HEADERS = {"log.jsonl": "", "log.csv": "id,text\n"}


@pytest.fixture(autouse=True)
def scanned(monkeypatch):
    """How many records each run has parsed. Files, samples and batches are small here."""
    monkeypatch.setattr("medner.incremental.scan._SHARD_BYTES", (2000, 2000))
    monkeypatch.setattr("medner.incremental.bookmarks.SAMPLE_RECORDS", 40)
    counts, scan = [], Scanner.scan

    def counted(*arguments):
        result = scan(*arguments)
        counts.append(sum(pq.read_metadata(path).num_rows for path in result.records))
        return result

    monkeypatch.setattr(Scanner, "scan", counted)
    return counts


def line(path, record_id, number):
    if path.suffix == ".csv":
        return f'{record_id},"{note(number)}"\n'
    return json.dumps({"id": str(record_id), "text": note(number)}, ensure_ascii=False) + "\n"


def lines(path, numbers, *, has_ids=True):
    return "".join(line(path, number if has_ids else "", number) for number in numbers)


def start(path, **options):
    return write(path, HEADERS[path.name] + lines(path, range(FIRST), **options))


def append(path, text, encoding="utf-8"):
    with path.open("ab") as file:
        file.write(text.encode(encoding))


@pytest.mark.parametrize(
    ("name", "encoding", "options"),
    [("log.jsonl", "utf-8", {}), ("log.csv", "gb18030", {}), ("log.csv", "utf-8", {"key": "id"})],
)
def test_only_the_appended_records_are_read(archive, out, scanned, name, encoding, options):
    path = start(archive / name)
    path.write_bytes(path.read_text("utf-8").encode(encoding))
    run(archive, out, **options)
    run(archive, out, **options)
    for night in (1, 2):
        append(path, lines(path, [1000 * night, 1000 * night + 1]), encoding)
        counts = run(archive, out, **options)
        assert (counts.read, counts.new) == (FIRST + 2 * night, 2)
    assert scanned == [FIRST, 0, 2, 2]
    assert_same_as_clean_run(archive, out, **options)


@pytest.mark.parametrize("has_ids", [True, False])
def test_an_appended_repeat_is_numbered_after_the_record_above(archive, out, scanned, has_ids):
    path = start(archive / "log.jsonl", has_ids=has_ids)
    run(archive, out)
    append(path, lines(path, [5, 1000], has_ids=has_ids))
    assert (run(archive, out).new, scanned[-1]) == (2, 2)
    assert_same_as_clean_run(archive, out)


def test_an_edit_above_the_bookmark_is_seen(archive, out):
    path = start(archive / "log.jsonl")
    run(archive, out)
    write(path, path.read_text("utf-8").replace("25天", "26天") + lines(path, [1000]))
    counts = run(archive, out)
    assert (counts.new, counts.edited) == (1, 1)
    assert_same_as_clean_run(archive, out)


def test_a_last_line_without_its_end_may_go_on(archive, out):
    path = start(archive / "log.csv")
    append(path, "1000,咳嗽")
    run(archive, out)
    append(path, "三天。\n")
    assert run(archive, out).edited == 1
    assert_same_as_clean_run(archive, out)


@pytest.mark.parametrize("name", HEADERS)
def test_a_cut_off_record_is_rejected_by_its_line_until_it_is_whole(archive, out, name):
    path = start(archive / name)
    run(archive, out)
    last = line(path, 1000, 1000)
    for piece, rejected in ((last[:-12], 1), (last[-12:], 0)):
        append(path, piece)
        assert run(archive, out).rejected == rejected
        assert_same_as_clean_run(archive, out)


def test_other_options_apply_to_the_records_above_too(archive, out):
    path = start(archive / "log.csv")
    run(archive, out)
    append(path, lines(path, [1000]))
    run(archive, out, patient_column="id", replace=True)
    assert all(row["patient_id"] for row in rows(out, "documents"))


def test_new_records_may_change_the_text_columns_of_a_short_file(archive, out):
    path = write(archive / "log.jsonl", [{"主诉": note(n) * 9} for n in range(30)])
    run(archive, out)
    append(path, json.dumps({"主诉": note(30), "现病史": note(31)}) + "\n")
    run(archive, out, replace=True)
    run(archive, out.with_name("clean"))
    assert texts(out) == texts(out.with_name("clean"))


def test_a_file_that_grows_while_it_is_read_gets_no_bookmark(archive, out, monkeypatch):
    path, scan = start(archive / "log.jsonl"), Scanner.read_shard

    def growing(scanner, shard):
        if shard.endswith("/000000"):
            append(path, lines(path, [1000]))
        scan(scanner, shard)

    with monkeypatch.context() as patch:
        patch.setattr(Scanner, "read_shard", growing)
        run(archive, out)
    run(archive, out)
    assert_same_as_clean_run(archive, out)


def test_a_file_that_grows_brings_back_no_version_above_its_bookmark(archive, out):
    os.utime(path := start(archive / "log.jsonl"), (1000, 1000))
    os.utime(write(archive / "later.jsonl", line(path, 7, 2000)), (2000, 2000))
    run(archive, out, key="id")
    append(path, lines(path, [1000]))
    assert run(archive, out, key="id").done == 1
    assert note(7) not in texts(out)


def test_files_that_grew_together_still_know_their_rows_places(archive, out):
    paths = [start(archive / name, has_ids=False) for name in HEADERS]
    run(archive, out)
    for path in paths:
        append(path, lines(path, [1000], has_ids=False))
    run(archive, out)
    for path in paths:
        write(path, path.read_text("utf-8").replace("1000天", "1001天"))
    assert run(archive, out).edited == 2


@pytest.mark.parametrize(
    ("name", "has_ids", "options"),
    [
        ("log.csv", False, {}),
        ("log.jsonl", True, {"prune": True}),
        ("log.csv", True, {"key": "id"}),
    ],
)
def test_any_history_is_as_with_whole_reads(tmp_path, monkeypatch, name, has_ids, options):
    path, chance = start(tmp_path / name, has_ids=has_ids), random.Random(name)
    some = [3, 25, FIRST - 1, 1000, 1001]
    for _ in range(3):
        run(path, tmp_path / "out", **options)
        with monkeypatch.context() as patch:
            patch.setattr("medner.incremental.scan.may_resume", lambda *_: False)
            run(path, tmp_path / "whole", **options)
        assert texts(tmp_path / "out") == texts(tmp_path / "whole")
        for key, number in zip(chance.choices(some, k=3), chance.choices(some, k=3), strict=True):
            append(path, line(path, key if has_ids else "", number))
