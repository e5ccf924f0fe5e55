import os

import pytest

from medner.errors import UsageError
from tests.runs import assert_same_as_clean_run, ids, note, rows, run, texts, write

pytestmark = pytest.mark.usefixtures("no_extraction")


def visits(*pairs, **fields):
    return [{"visit": visit, "text": note(number), **fields} for visit, number in pairs]


def written_at(seconds, path, records):
    os.utime(write(path, records), (seconds, seconds))


def test_the_later_file_replaces_the_earlier_whatever_their_names(archive, out):
    written_at(1000, archive / "b.csv", visits(("V1", 1), ("V2", 2)))
    run(archive, out, key="visit")
    before = ids(out)
    written_at(2000, archive / "a.csv", visits(("V1", 11), ("V2", 2)))
    counts = run(archive, out, key="visit")
    assert (counts.edited, counts.repeated) == (1, 1)
    assert ids(out)[note(11)] == before[note(1)]
    assert_same_as_clean_run(archive, out, key="visit")


def test_the_date_outranks_the_file_time(archive, out):
    options = {"key": "visit", "date_column": "day"}
    written_at(1000, archive / "a.csv", visits(("V1", 1), day="2024-05-02"))
    run(archive, out, **options)
    written_at(2000, archive / "b.csv", visits(("V1", 2), day="2024-05-01"))
    assert run(archive, out, **options).done == 0
    assert texts(out) == [note(1)]
    assert_same_as_clean_run(archive, out, **options)


def test_a_file_restored_with_an_older_time_is_still_an_edit(archive, out):
    written_at(2000, archive / "a.csv", visits(("V1", 1)))
    run(archive, out, key="visit")
    written_at(1000, archive / "a.csv", visits(("V1", 2)))
    run(archive, out, key="visit")
    assert texts(out) == [note(2)]


def test_a_key_that_repeats_within_a_file_loses_no_note(archive, out):
    write(archive / "a.csv", visits(("V1", 1), ("V1", 2), ("V1", 2)))
    run(archive, out, key="visit")
    assert texts(out) == sorted([note(1), note(2)])


def test_pruning_the_latest_version_brings_back_no_earlier_one(archive, out):
    written_at(1000, archive / "a.csv", visits(("V1", 1)))
    written_at(2000, archive / "b.csv", visits(("V1", 2)))
    run(archive, out, key="visit")
    (archive / "b.csv").unlink()
    run(archive, out, key="visit", prune=True)
    assert texts(out) == [note(2)]


def test_an_output_takes_on_a_key_even_for_notes_whose_export_is_gone(archive, out):
    def export(*pairs):
        return [{"id": str(row), **record} for row, record in enumerate(visits(*pairs))]

    write(archive / "letter.txt", note(9))
    written_at(1000, archive / "export.csv", export(("V1", 1), ("V2", 2)))
    run(archive, out)
    written_at(2000, archive / "export.csv", export(("V3", 3), ("V2", 22)))
    counts = run(archive, out, key="visit")
    assert (counts.new, counts.edited, counts.redone) == (1, 1, 1)
    written_at(3000, archive / "export.csv", export(("V4", 4)))
    run(archive, out, key="Visit")
    assert {row["record_id"]: row["text"] for row in rows(out, "documents")} == {
        None: note(9),
        "V1": note(1),
        "V2": note(22),
        "V3": note(3),
        "V4": note(4),
    }


def test_the_id_column_can_become_the_key(archive, out):
    write(archive / "export.csv", [{"id": "1", "text": note(1)}, {"id": "2", "text": note(2)}])
    run(archive, out)
    write(archive / "export.csv", [{"id": "1", "text": note(3)}, {"id": "2", "text": note(4)}])
    before = ids(out)
    assert run(archive, out, key="id").edited == 2
    assert ids(out) == {note(3): before[note(1)], note(4): before[note(2)]}


@pytest.mark.parametrize("key", [None, "other"])
def test_a_key_cannot_be_dropped_or_changed(archive, out, key):
    write(archive / "a.csv", visits(("V1", 1), other="x"))
    run(archive, out, key="visit")
    with pytest.raises(UsageError, match="--key visit"):
        run(archive, out, key=key)


def stays(count):
    """Two notes of each stay, on two days."""
    return [
        {"visit": f"V{n // 2}", "day": f"2024-05-0{1 + n % 2}", "text": note(n)}
        for n in range(2 * count)
    ]


def test_an_earlier_version_is_counted_as_superseded(archive, out):
    counts = run(write(archive / "a.csv", stays(2)), out, key="visit", date_column="day")
    assert (counts.done, counts.superseded) == (2, 2)


def test_a_key_of_stays_stops_the_run_until_confirmed_once(archive, out):
    options = {"key": "visit", "date_column": "day"}
    write(archive / "a.csv", stays(5))
    with pytest.raises(UsageError, match=r"5 of 10 records.*--replace"):
        run(archive, out, **options)
    assert run(archive, out, replace=True, **options).superseded == 5
    write(archive / "a.csv", stays(5))
    assert run(archive, out, **options).done == 0


@pytest.mark.parametrize("name", ["a.csv", "b.csv"])
def test_a_key_that_passes_to_another_patient_stops_the_run(archive, out, name):
    options = {"key": "visit", "patient_column": "patient"}
    written_at(1000, archive / "a.csv", visits(("V1", 1), patient="P1"))
    run(archive, out, **options)
    written_at(2000, archive / name, visits(("V1", 2), patient="P2"))
    with pytest.raises(UsageError, match=r"another patient.*--replace"):
        run(archive, out, **options)
    assert texts(out) == [note(1)]
    assert run(archive, out, replace=True, **options).edited == 1


def test_another_patient_column_is_not_another_patient(archive, out):
    write(archive / "a.csv", visits(("V1", 1), patient="P1", card="C1"))
    run(archive, out, key="visit", patient_column="patient")
    assert run(archive, out, key="visit", patient_column="card").edited == 1
