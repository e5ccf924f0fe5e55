import os

import pytest

from medner.errors import UsageError
from medner.sources.records import Reject
from tests.runs import assert_same_as_clean_run, ids, note, notes, rows, run, tables, texts, write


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
    os.utime(write(path, note(2)), ns=(status.st_atime_ns, status.st_mtime_ns))
    assert run(archive, out).edited == 1
    assert texts(out) == [note(2)]


def test_rows_without_ids_survive_an_insertion_above_them(archive, out):
    write(archive / "notes.jsonl", without_ids([1, 2, 3, 4]))
    run(archive, out)
    write(archive / "notes.jsonl", without_ids([9, 1, 20, 3, 4]))
    counts = run(archive, out)
    assert (counts.new, counts.edited, counts.unchanged) == (1, 1, 3)
    assert_same_as_clean_run(archive, out)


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
def test_an_overwritten_export_stops_the_run_until_told_to_append(archive, out, export):
    write(archive / "export.csv", export([1, 2, 3]))
    run(archive, out)
    before = tables(out)
    write(archive / "export.csv", export([11, 12]))
    with pytest.raises(UsageError, match=r"export\.csv.*--append.*--key"):
        run(archive, out)
    assert tables(out) == before

    assert run(archive, out, append=True).new == 2
    (archive / "export.csv").touch()
    assert run(archive, out, append=True).done == 0
    write(archive / "export.csv", export([21, 22, 23]))
    assert run(archive, out, append=True).new == 3
    assert texts(out) == sorted(map(note, [1, 2, 3, 11, 12, 21, 22, 23]))


def test_an_export_that_was_unreadable_for_a_night_is_still_suspect(archive, out, monkeypatch):
    write(archive / "export.csv", other_patients([1, 2, 3]))
    run(archive, out)
    write(archive / "export.csv", other_patients([11, 12, 13]))
    with monkeypatch.context() as patch:
        patch.setattr("medner.incremental.scan.read_records", unreadable)
        assert run(archive, out).rejected == 1
    with pytest.raises(UsageError, match="--append"):
        run(archive, out)


def test_replace_takes_a_rewritten_file_for_edits(archive, out):
    write(archive / "export.csv", other_patients([1, 2, 3]))
    run(archive, out)
    write(archive / "export.csv", other_patients([11, 12, 13]))
    assert run(archive, out, replace=True).edited == 3
    assert_same_as_clean_run(archive, out)


def test_one_id_that_passes_to_another_patient_stops_the_run(archive, out):
    records = notes(range(9), patient="P1")
    write(archive / "export.csv", records)
    run(archive, out, patient_column="patient")
    records[0]["patient"] = "P2"
    write(archive / "export.csv", records)
    with pytest.raises(UsageError, match="another patient"):
        run(archive, out, patient_column="patient")


def test_a_folder_whose_files_are_all_overwritten_stops_the_run(archive, out):
    for number in range(6):
        write(archive / f"{number}.txt", note(number))
    run(archive, out)
    for number in range(6):
        write(archive / f"{number}.txt", note(number + 10))
    with pytest.raises(UsageError, match="6 of 6 files"):
        run(archive, out)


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


@pytest.mark.parametrize(
    ("before", "after"), [(range(6), [0, 1, 2, 3, 4, 9]), (range(6), range(5)), ([1] * 6, [1] * 6)]
)
def test_a_new_option_lets_no_other_export_replace_a_note(archive, out, before, after):
    write(archive / "export.csv", dated(before))
    run(archive, out, append=True)
    write(archive / "export.csv", dated(after, "2024-03-06"))
    run(archive, out, append=True, date_column="day")
    assert texts(out) == sorted(map(note, [*before, *after]))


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
    with pytest.raises(UsageError, match="2 of 2 texts"):
        run(archive, out)
