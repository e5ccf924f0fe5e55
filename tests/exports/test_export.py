import json
import signal

import pytest

from medner.cli.main import main
from medner.exports import export
from tests import runs
from tests.exports.outputs import Rows, sample_rows

FORMATS = ["neo4j", "rdf", "fhir", "omop", "label-studio", "brat"]


def run(folder, to, out, *options):
    return main(["export", str(folder), "--to", to, "--out", str(out), *options])


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("to", FORMATS)
def test_private_and_the_same_whatever_the_order_of_rows(output, to, tmp_path):
    rows = sample_rows()
    for table in rows.tables.values():
        table.reverse()
    lines = []
    for name, folder in (("a", output), ("b", rows.write(tmp_path / "run"))):
        assert run(folder, to, tmp_path / name) == 0
        files = sorted((tmp_path / name).glob("[!.]*"))
        lines.append([sorted(path.read_bytes().splitlines()) for path in files])
        assert not any(path.stat().st_mode & 0o077 for path in (tmp_path / name, *files))
    assert lines[0] == lines[1]


@pytest.mark.parametrize("to", FORMATS)
def test_an_empty_output(to, tmp_path):
    assert run(Rows().write(tmp_path / "run"), to, tmp_path / "out") == 0
    assert len(contents(tmp_path / "out")) > 1


def test_a_failure_leaves_the_earlier_export_and_nothing_else(tmp_path, capsys):
    folder = sample_rows().write(tmp_path / "run")
    run(folder, "neo4j", tmp_path / "graph")
    before = contents(tmp_path / "graph")
    entities = folder / "entities" / "0.parquet"
    entities.write_bytes(b"PAR1" + bytes(1000) + entities.read_bytes()[1004:])
    assert run(folder, "neo4j", tmp_path / "graph") == 1
    assert run(folder, "brat", tmp_path / "new") == 1
    assert "damaged" in capsys.readouterr().err
    assert contents(tmp_path / "graph") == before
    assert {path.name for path in tmp_path.iterdir()} == {"run", "graph"}


def test_a_stopped_export_leaves_nothing(output, tmp_path, monkeypatch):
    def write_half(database, folder):
        (folder / "half.csv").write_text("id")
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(export, "write_neo4j", write_half)
    assert run(output, "neo4j", tmp_path / "graph") == 130
    assert not list(tmp_path.iterdir())


def test_a_second_export_removes_only_its_own_stale_files(output, tmp_path):
    (tmp_path / "mine.md").write_text("keep")
    run(output, "brat", tmp_path)
    assert run(output, "brat", tmp_path, "--limit", "1") == 0
    names = {path.name for path in tmp_path.glob("[!.]*")}
    assert names == {"mine.md", "annotation.conf", "b1.txt", "b1.ann"}


def test_corrections_and_strangers_files_are_never_overwritten(output, tmp_path, capsys):
    run(output, "brat", tmp_path)
    for name, to in (("n1.ann", "brat"), ("patients.csv", "neo4j")):
        (tmp_path / name).write_text("mine")
        before = contents(tmp_path)
        assert run(output, to, tmp_path) == 2
        assert name in capsys.readouterr().err
        assert contents(tmp_path) == before


def test_wrong_calls(output, tmp_path, capsys):
    newer = Rows().write(tmp_path / "newer")
    (newer / "_manifest.json").write_text(json.dumps({"format_version": 99}))
    for arguments, message in [
        ((tmp_path, "rdf", tmp_path / "out"), "not an output of"),
        ((newer, "rdf", tmp_path / "out"), "Upgrade"),
        ((output, "neo4j", tmp_path / "out", "--limit", "5"), "--limit does not apply"),
        ((output, "neo4j", newer / "_manifest.json"), "is a file"),
        ((output, "neo4j", "s3://bucket/graph"), "is a URL"),
    ]:
        assert run(*arguments) == 2
        assert message in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [newer]


def test_neither_an_input_nor_the_tables_are_written_over(tmp_path):
    note, tables = runs.write(tmp_path / "note.txt", "咳嗽"), tmp_path / "tables"
    runs.run(note, tables)
    assert main(["report", str(tables), "--out", str(note)]) == 2
    assert main(["report", str(tables), "--out", str(tables / "entities" / "report.html")]) == 2
    assert run(tables, "rdf", tables / "entities") == 2
    assert note.read_text("utf-8") == "咳嗽"
    assert {path.suffix for path in (tables / "entities").iterdir()} == {".parquet"}
