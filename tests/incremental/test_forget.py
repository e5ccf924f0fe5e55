import argparse
import gzip
import shutil

import pyarrow.parquet as pq
import pytest

from medner.cli import forget as command
from medner.errors import UsageError
from medner.tabulate.registry import SCHEMAS
from tests.incremental.test_commit import VERSION_1
from tests.runs import assert_consistent, ids, note, notes, rows, run, texts, write

SECRET = "确诊梅毒，予青霉素治疗，嘱配偶同治。"


def forget(*arguments):
    return command.main(argparse.ArgumentParser(), list(map(str, arguments)))


def all_cells(out):
    files = [path for path in out.rglob("*") if path.is_file()]
    return "".join(
        repr(pq.read_table(path).to_pylist()) if path.suffix == ".parquet" else path.read_text()
        for path in files
    )


def test_a_patient_is_erased_from_every_file_and_stays_out(archive, out, capsys):
    records = [*notes(range(3), who="P1"), {"id": "R-0099", "text": SECRET, "who": "P-0099"}]
    path = write(archive / "a.csv", records)
    run(archive, out, patient_column="who", words=True, readable_by="group")
    doc_id = ids(out)[SECRET]
    assert forget(out, "--patient", "P-0099") == 0
    assert "1 documents erased" in capsys.readouterr().out
    assert_consistent(out)
    assert not any(trace in all_cells(out) for trace in (doc_id, "配偶同治", "P-0099", "R-0099"))
    assert out.stat().st_mode & 0o777 == 0o750

    write(path, [*records, {"id": "7", "text": "仍嘱配偶同治。", "who": "P-0099"}])
    counts = run(archive, out, patient_column="who")
    assert (counts.forgotten, counts.redone, "配偶同治" in all_cells(out)) == (2, 3, False)


@pytest.mark.usefixtures("no_extraction")
def test_a_document_stays_out_wherever_it_turns_up(archive, out):
    letter = write(archive / "张三.txt", SECRET)
    write(archive / "other.txt", note(1))
    run(archive, out)
    forget(out, "--doc", ids(out)[SECRET])
    run(archive, out)
    assert "张三" not in all_cells(out)
    letter.with_suffix(".txt.gz").write_bytes(gzip.compress(SECRET.encode()))
    letter.unlink()
    assert (run(archive, out, prune=True).forgotten, texts(out)) == (1, [note(1)])
    assert "张三" not in all_cells(out)


@pytest.mark.usefixtures("no_extraction")
@pytest.mark.parametrize("later", ["a.csv", "b.csv"])
def test_an_edit_brings_no_forgotten_note_back(archive, out, later):
    for name, ending in (("a.csv", ""), (later, "续治。")):
        write(archive / name, [*notes([1, 2]), {"id": "3", "text": SECRET + ending}])
        write(archive / "1.txt", ending + SECRET * 2)
        counts = run(archive, out)
        if not ending:
            forget(out, "--doc", ids(out)[SECRET], "--doc", ids(out)[SECRET * 2])
    assert (counts.forgotten, texts(out)) == (1, sorted([note(1), note(2)]))
    assert [row["reason"] for row in rows(out, "rejects")] == ["forgotten"]


@pytest.mark.usefixtures("no_extraction")
def test_a_row_that_may_be_a_forgotten_note_stays_out_night_after_night(archive, out):
    for name, ending in (("a.csv", ""), ("b.csv", "续治。")):
        write(archive / name, [{"text": text} for text in (note(1), note(2), SECRET + ending)])
        run(archive, out)
        if not ending:
            forget(out, "--doc", ids(out)[SECRET])
    write(archive / "c.csv", [{"text": SECRET + ending}])
    assert (run(archive, out).rejected, texts(out)) == (2, sorted([note(1), note(2)]))


@pytest.mark.parametrize("wrong", [("--patient", "P9"), ("--doc", "0" * 16), ("--doc", "张三")])
def test_an_unknown_id_erases_nothing(out, wrong):
    shutil.copytree(VERSION_1, out)
    with pytest.raises(UsageError, match=wrong[0]):
        forget(out, *wrong)
    assert len(texts(out)) == 4


def test_an_output_of_format_1_can_forget(out):
    shutil.copytree(VERSION_1, out)
    forget(out, "--doc", ids(out)[note(1)])
    assert texts(out) == sorted(map(note, [0, 2, 3]))
    assert pq.read_table(out / "entities").schema == SCHEMAS["entities"]


@pytest.mark.usefixtures("no_extraction")
def test_a_forgotten_patient_takes_no_note_without_a_patient_along(archive, out):
    write(archive / "a.csv", [{"who": "P1", "text": SECRET}, {"who": "P2", "text": note(1)}])
    run(archive, out, patient_column="who")
    forget(out, "--patient", "P1")
    run(archive, out)
    write(archive / "b.csv", [{"text": note(2), "status": "in"}, {"text": SECRET, "status": "out"}])
    run(archive, out)
    assert texts(out) == sorted([note(1), note(2)])
    assert [row["reason"] for row in rows(out, "rejects")] == ["forgotten"]
