import logging
import sys

import pytest

from medner.cli.main import main
from tests.runs import note, notes, rows, wait_for, write


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "notes.csv", notes(range(3), patient="007"))


def test_a_run_prints_its_summary(tmp_path, capsys):
    assert main(["run", "notes.csv", "--out", "out", "--patient-column", "patient"]) == 0
    assert "3 documents read: 3 done, 0 unchanged, 0 rejected." in capsys.readouterr().out
    document = rows(tmp_path / "out", "documents")[0]
    assert (document["source"], document["patient_id"]) == (str(tmp_path / "notes.csv"), "007")


def test_invalid_bytes_are_a_warning(tmp_path, capsys):
    (tmp_path / "a.txt").write_bytes((note(1) * 40).encode() + b"\xff" + note(2).encode())
    assert main(["run", "a.txt", "--out", "out"]) == 0
    assert "1 with warnings" in capsys.readouterr().out


def test_rejects_give_exit_code_3(tmp_path):
    write(tmp_path / "broken.docx", "not a document")
    assert main(["run", "notes.csv", "--out", "out", "broken.docx"]) == 3
    assert len(rows(tmp_path / "out", "documents")) == 3


def test_a_job_file_and_the_command_line_combine(tmp_path, capsys):
    write(tmp_path / "jobs" / "job.toml", 'inputs = ["../notes.csv"]\nout = "out"\nwords = true')
    assert main(["run", "--config", "jobs/job.toml", "--dry-run"]) == 0
    assert "3 to do" in capsys.readouterr().out
    assert main(["run", "--config", "jobs/job.toml", "--", "--runner=DirectRunner"]) == 0
    assert rows(tmp_path / "jobs" / "out", "words")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--out out", "INPUT is missing"),
        ("notes.csv", "--out is missing"),
        ("gone.csv --out out", "gone.csv"),
        ("notes.csv --out out --model nowhere", "nowhere"),
        ("notes.csv --out out --text-column body", "id, text, patient"),
        ("notes.csv --out out -- --runner=Nonsense", "Nonsense"),
        ("notes.csv --out out -- --runner=DaskRunner", "--dask_client_address"),
        ("ftp2://host/notes --out out", "No file system"),
    ],
)
def test_a_wrong_call_gives_one_line_and_exit_code_2(tmp_path, capsys, arguments, message):
    assert main(["run", *arguments.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert "while running" not in line
    assert not (tmp_path / "out" / "documents").exists()


def pause_after_extraction(monkeypatch, until):
    from medner.stages.extraction import extract

    monkeypatch.setattr("medner.stages.extraction.extract", lambda r: (extract(r), wait_for(until)))


def test_progress_is_logged_under_cron(monkeypatch, caplog):
    monkeypatch.setattr("medner.cli.run._LOG_SECONDS", 0.01)
    pause_after_extraction(monkeypatch, lambda: "3 of 3 documents done" in caplog.text)
    with caplog.at_level(logging.INFO, "medner"):
        assert main(["run", "notes.csv", "--out", "out"]) == 0


def test_progress_is_a_bar_on_a_terminal(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    pause_after_extraction(monkeypatch, lambda: "3/3" in capsys.readouterr().err)
    assert main(["run", "notes.csv", "--out", "out"]) == 0


def test_an_abbreviated_option_is_refused(capsys):
    with pytest.raises(SystemExit):
        main(["run", "notes.csv", "--out", "out", "--prun"])
    assert "unrecognized arguments: --prun" in capsys.readouterr().err


def test_the_summary_counts_superseded_records(tmp_path, capsys):
    write(tmp_path / "notes.csv", notes([1], day="2024-05-01") + notes([1], day="2024-05-02"))
    assert main(["run", "notes.csv", "--out", "out", "--key", "id", "--date-column", "day"]) == 0
    assert "1 of the unchanged superseded" in capsys.readouterr().out
