import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from medner.errors import MednerError
from medner.extractor import Extractor
from medner.tables.output import open_output
from medner.tabulate.registry import SCHEMAS
from tests.runs import assert_same_as_clean_run, ids, note, notes, rows, run, tables, texts, write

VERSION_1 = Path(__file__).parent / "version_1"


def break_step(monkeypatch, step, *, on="", error=ValueError):
    """Make a step raise for batches that hold some text, quoting it as libraries do."""
    original = getattr(Extractor, step)

    def broken(self, batch):
        for text in batch.documents["text"].to_pylist():
            if on in text:
                raise error(text)
        return original(self, batch)

    monkeypatch.setattr(Extractor, step, broken)


def test_new_settings_redo_everything_even_without_the_files(archive, out):
    write(archive / "notes.jsonl", notes(range(3), ward="3B"))
    letter = write(archive / "letter.txt", note(5))
    book = write(
        archive / "book.txt", "<篇名>试验方\n书名：试验方\n作者：佚名\n\n太阳病，桂枝汤主之。"
    )
    ontology = write(archive.with_name("terms.tsv"), "concept_id\ttype\tname\nX1\tsymptom\t发热\n")
    clean = out.with_name("clean")
    run(archive, clean, ontology=[ontology])
    run(archive, out)
    letter.unlink()
    book.unlink()
    counts = run(archive, out, ontology=[ontology])
    assert (counts.read, counts.redone) == (5, 5)
    assert tables(out) == tables(clean)
    write(ontology, "concept_id\ttype\tname\nX2\tsymptom\t发热\n")
    assert run(archive, out, ontology=[ontology]).redone == 5
    assert {"X1", "X2"} & {entity["concept_id"] for entity in rows(out, "entities")} == {"X2"}


def test_the_words_table_comes_and_goes_with_its_option(archive, out):
    write(archive / "a.txt", note(1))
    run(archive, out)
    run(archive, out, words=True)
    assert "发热" in {row["word"] for row in rows(out, "words")}
    run(archive, out)
    assert not (out / "words").is_symlink()


@pytest.mark.usefixtures("no_extraction")
def test_rejects_are_tried_again_and_belong_to_their_inputs(archive, out):
    path = write(archive / "notes.jsonl", notes(range(3)))
    path.write_bytes(path.read_bytes()[:-9])
    assert (run(archive, out).rejected, run(archive, out).rejected) == (1, 1)
    assert run(write(archive.with_name("other.txt"), note(7)), out).rejected == 0
    assert len(rows(out, "rejects")) == 1
    write(path, notes(range(3)))
    assert run(archive, out).new == 1
    assert rows(out, "rejects") == []


@pytest.mark.parametrize(("step", "error"), [("tag", MemoryError), ("tabulate", ValueError)])
def test_a_document_that_breaks_a_step_is_rejected_alone(archive, out, monkeypatch, step, error):
    write(archive / "notes.jsonl", notes(range(20)))
    with monkeypatch.context() as patch:
        break_step(patch, step, on=note(13), error=error)
        counts = run(archive, out)
        assert (counts.done, counts.rejected) == (19, 1)
        assert run(archive, out).rejected == 1
    (reject,) = rows(out, "rejects")
    assert (reject["record_id"], reject["reason"]) == ("13", "failed")
    assert error.__name__ in reject["detail"]
    assert "主诉" not in reject["detail"]
    assert run(archive, out).done == 1
    assert_same_as_clean_run(archive, out)


def test_a_document_that_fails_when_redone_keeps_its_rows(archive, out, monkeypatch):
    write(archive / "notes.jsonl", notes(range(3)))
    letter = write(archive / "letter.txt", note(13))
    run(archive, out)
    letter.unlink()
    with monkeypatch.context() as patch:
        break_step(patch, "tag", on=note(13))
        assert run(archive, out, words=True).rejected == 1
    assert note(13) in texts(out)
    assert run(archive, out, words=True).redone == 1
    assert rows(out, "rejects") == []


@pytest.mark.parametrize(
    ("on", "error", "message"),
    [
        ("", ValueError, "fails for any text"),
        ("天。\n", ValueError, "20 of 20 documents failed"),
    ],
)
def test_a_broken_step_fails_the_run(archive, out, monkeypatch, on, error, message):
    write(archive / "a.jsonl", notes(range(3)))
    run(archive, out)
    before = tables(out)
    write(archive / "b.jsonl", notes(range(20, 40)))
    break_step(monkeypatch, "tag", on=on, error=error)
    with pytest.raises(MednerError, match=message) as caught:
        run(archive, out)
    assert caught.value.exit_code == 1
    assert "主诉" not in str(caught.value)
    assert tables(out) == before


@pytest.mark.usefixtures("no_extraction")
def test_many_nights_leave_few_files(archive, out, monkeypatch):
    monkeypatch.setattr("medner.incremental.packing._MOST_SMALL_PARTS", 3)
    for night in range(7):
        write(archive / f"{night}.jsonl", notes([2 * night, 2 * night + 1]))
        run(archive, out)
        assert len(list((out / "entities").iterdir())) <= 4
    write(archive / "3.jsonl", [*notes([6]), {"id": "7", "text": note(70)}])
    run(archive, out)
    assert_same_as_clean_run(archive, out)


@pytest.mark.usefixtures("no_extraction")
def test_the_manifest_keeps_this_run_and_the_one_before(archive, out):
    write(archive / "a.jsonl", notes(range(3)))
    run(archive, out)
    write(archive / "b.txt", note(4))
    run(archive, out)
    manifest = open_output(out).manifest
    assert (manifest.counts.new, manifest.rows["documents"]) == (1, 4)
    assert (manifest.previous.counts.new, manifest.previous.rows["documents"]) == (3, 3)
    assert manifest.counts.characters == len(note(4))


def test_an_output_of_format_1_still_opens_and_goes_on(archive, out):
    shutil.copytree(VERSION_1, out)
    assert open_output(out).read("documents")["text"].to_pylist() == [*map(note, range(4))]
    before = ids(out)
    write(archive / "letter.txt", note(0))
    write(archive / "notes.jsonl", notes(range(1, 5)))
    counts = run(archive, out, words=True)
    assert (counts.new, counts.edited, counts.redone) == (1, 0, 4)
    assert before.items() < ids(out).items()
    assert open_output(out).manifest.format_version == 2


def test_an_output_of_format_1_whose_sources_are_gone_gets_all_of_todays_tables(archive, out):
    shutil.copytree(VERSION_1, out)
    released, before = open_output(out), ids(out)
    names = SCHEMAS.keys() - {"words"}
    assert all(released.read(name).schema == SCHEMAS[name] for name in names)
    assert len(released.read("entities")) > len(released.read("medications")) == 0
    archive.mkdir()
    assert (run(archive, out).redone, ids(out)) == (4, before)
    assert all(pq.read_table(out / name).schema == SCHEMAS[name] for name in names)
    assert run(archive, out).done == 0


@pytest.mark.usefixtures("no_extraction")
def test_a_query_that_needs_more_memory_gets_it(archive, out, monkeypatch):
    monkeypatch.setattr("medner.incremental.database._MEGABYTES", 2)
    assert run(write(archive / "a.jsonl", notes(range(3))), out).new == 3
