import os

import numpy as np
import pytest

from medner.incremental.hashes import as_doc_ids, hash_of, mix
from medner.sources.records import Reject
from tests.runs import assert_same_as_clean_run, ids, note, notes, rows, run, tables, texts, write

pytestmark = pytest.mark.usefixtures("no_extraction")


def without_ids(numbers):
    return [{"text": note(number)} for number in numbers]


def other_patients(numbers):
    return [{"id": str(row), "text": note(number)} for row, number in enumerate(numbers, 1)]


def unreadable(source, *_):
    return [Reject("unreadable", "Input/output error.", source=source)]


def test_an_unchanged_archive_is_not_read_again(archive, out, monkeypatch):
    write(archive / "notes.jsonl", notes(range(5)))
    run(archive, out)
    before = tables(out)
    monkeypatch.delattr("medner.incremental.scan.read_records")
    counts = run(archive, out)
    assert (counts.read, counts.done, counts.unchanged) == (5, 0, 5)
    assert tables(out) == before


def test_only_new_and_edited_records_are_done(archive, out):
    records = notes(range(6))
    write(archive / "notes.csv", records)
    run(archive, out)
    before = ids(out)
    records[2]["text"] = note(20)
    write(archive / "notes.csv", [*notes([7]), *records])
    counts = run(archive, out)
    assert (counts.new, counts.edited, counts.unchanged) == (1, 1, 5)
    assert ids(out)[note(20)] == before[note(2)]
    assert_same_as_clean_run(archive, out)


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(archive, out):
    path = write(archive / "a.txt", note(1))
    status = path.stat()
    run(archive, out)
    os.utime(write(path, note(1).replace("1", "2")), ns=(status.st_atime_ns, status.st_mtime_ns))
    assert run(archive, out).edited == 1
    assert texts(out) == [note(1).replace("1", "2")]


@pytest.mark.parametrize("after", [[9, 1, 37, 3, 4], [1, 9, 37, 3, 4]])
def test_rows_without_ids_survive_an_insertion_above_them(archive, out, after):
    write(archive / "notes.jsonl", without_ids([1, 2, 3, 4]))
    run(archive, out)
    before = ids(out)
    write(archive / "notes.jsonl", without_ids(after))
    counts = run(archive, out)
    assert (counts.new, counts.edited, counts.unchanged) == (1, 1, 3)
    assert ids(out)[note(37)] == before[note(2)]


def test_a_deleted_row_is_retained_and_nothing_is_doubled(archive, out):
    write(archive / "notes.jsonl", without_ids([1, 2, 3, 4]))
    run(archive, out)
    write(archive / "notes.jsonl", without_ids([1, 3, 4, 5]))
    assert run(archive, out).done == 1
    assert texts(out) == sorted(map(note, [1, 2, 3, 4, 5]))


def test_repeated_ids_and_repeated_rows_are_all_kept(archive, out):
    write(archive / "a.jsonl", [{"id": "1", "text": note(n)} for n in (1, 2, 2)])
    write(archive / "b.jsonl", without_ids([3, 3]))
    assert run(archive, out).done == 5
    write(archive / "b.jsonl", without_ids([3, 3, 3]))
    assert run(archive, out).done == 1
    assert_same_as_clean_run(archive, out)


@pytest.mark.parametrize("tuesday", [note(1), note(2)])
def test_files_of_one_name_in_two_folders_are_two_documents(archive, out, tuesday):
    run(write(archive / "monday" / "1.txt", note(1)).parent, out)
    run(write(archive / "tuesday" / "1.txt", tuesday).parent, out)
    assert texts(out) == sorted([note(1), tuesday])


@pytest.mark.parametrize("export", [other_patients, without_ids])
@pytest.mark.parametrize("append", [False, True])
def test_an_overwritten_export_holds_other_notes(archive, out, export, append):
    for numbers in ([1, 2, 3], [36, 37]):  # The second fills in the same forms.
        counts = run(write(archive / "export.csv", export(numbers)), out, append=append)
    assert (counts.new, counts.doubtful) == (2, 0 if append else 2)
    assert texts(out) == sorted(map(note, [1, 2, 3, 36, 37]))


def test_an_export_that_was_unreadable_for_a_night_loses_nothing(archive, out, monkeypatch):
    write(archive / "export.csv", other_patients([1, 2, 3]))
    run(archive, out)
    write(archive / "export.csv", other_patients([11, 12, 13]))
    with monkeypatch.context() as patch:
        patch.setattr("medner.incremental.scan.read_records", unreadable)
        assert run(archive, out).rejected == 1
    assert run(archive, out).new == 3


def test_replace_takes_a_rewritten_file_for_edits(archive, out):
    write(archive / "export.csv", other_patients([1, 2, 3]))
    run(archive, out)
    write(archive / "export.csv", other_patients([11, 12, 13]))
    assert run(archive, out, replace=True).edited == 3
    assert_same_as_clean_run(archive, out)


def test_a_folder_whose_files_are_all_overwritten_holds_other_notes(archive, out):
    for first in (0, 35):
        for number in range(6):
            write(archive / f"{number}.txt", note(first + number))
        counts = run(archive, out)
    assert (counts.new, counts.doubtful) == (6, 6)


def test_a_changed_field_beside_the_text_is_an_edit(archive, out):
    write(archive / "export.csv", notes(range(3), exported="monday"))
    run(archive, out)
    write(archive / "export.csv", notes(range(3), exported="tuesday"))
    assert run(archive, out).edited == 3
    assert rows(out, "documents")[0]["meta"] == [("exported", "tuesday")]


def test_another_text_column_is_not_another_export(archive, out):
    write(archive / "export.csv", notes(range(3), summary=note(9)))
    run(archive, out)
    assert run(archive, out, text_column="summary", append=True).edited == 3
    assert texts(out) == [note(9)] * 3


def dated(numbers, day="2024-03-05"):
    return "day,text\n" + "".join(f'{day},"{note(number)}"\n' for number in numbers)


def test_a_new_option_on_a_grown_file_doubles_nothing_under_append(archive, out):
    write(archive / "log.csv", dated(range(6)))
    run(archive, out, append=True)
    write(archive / "log.csv", dated(range(7)))
    counts = run(archive, out, append=True, date_column="day")
    assert (counts.new, counts.edited) == (1, 6)
    assert texts(out) == sorted(map(note, range(7)))


def test_a_dry_run_counts_and_writes_nothing(archive, out):
    write(archive / "notes.jsonl", notes(range(3)))
    assert run(archive, out, dry_run=True).new == 3
    assert not out.exists()
    run(archive, out)
    before = {path: path.lstat().st_mtime_ns for path in out.rglob("*")}
    write(archive / "notes.jsonl", notes(range(1, 5)))
    counts = run(archive, out, dry_run=True, prune=True)
    assert (counts.new, counts.unchanged, counts.pruned) == (2, 2, 1)
    assert {path: path.lstat().st_mtime_ns for path in out.rglob("*")} == before


@pytest.mark.parametrize("export", [other_patients, without_ids])
def test_boilerplate_is_no_evidence_of_the_same_export(archive, out, export):
    stock = [record | {"text": "复诊配药。"} for record in export(range(5))[2:]]
    write(archive / "export.csv", export([1, 2]) + stock)
    run(archive, out)
    write(archive / "export.csv", export([11, 12]) + stock)
    run(archive, out)
    assert set(texts(out)) >= set(map(note, [1, 2, 11, 12]))


def test_the_hashes_behind_doc_ids_never_change():
    seeds = mix(np.array([hash_of("/archive/export.csv")] * 2, np.uint64), hash_of("7"), 0)
    assert as_doc_ids(mix(seeds, np.arange(2))).to_pylist() == [
        "151d59e0e1976fe6",
        "f4e6331fc344e022",
    ]
