import json
import shutil

import duckdb
import pandas as pd
import pyarrow.parquet as pq
import pytest

from medner.errors import MednerError, UsageError
from medner.tables.folder import LocalFolder
from medner.tables.output import open_output
from medner.tables.storage import Storage
from medner.tabulate.registry import SCHEMAS
from tests.runs import TABLES, note, run, texts, write


@pytest.fixture
def letter(tmp_path):
    return write(tmp_path / "letter.txt", note(1))


@pytest.fixture
def out(tmp_path, letter):
    run(letter, tmp_path / "out")
    return tmp_path / "out"


def test_every_table_opens_with_its_schema_in_pandas_and_duckdb(out):
    for table in (*TABLES, "concepts"):
        assert pq.read_table(out / table).schema.equals(SCHEMAS[table])
        frame = pd.read_parquet(out / table)
        assert len(duckdb.read_parquet(f"{out}/{table}/*.parquet").fetchall()) == len(frame)
    assert "发热" in set(pd.read_parquet(out / "entities")["mention"])


@pytest.mark.parametrize(
    ("readers", "modes"), [("owner", {0o700, 0o600}), ("group", {0o750, 0o640})]
)
def test_permissions(letter, out, readers, modes):
    run(letter, out, readable_by=readers)
    paths = [out, *(path for path in out.rglob("*") if path.suffix != ".lock")]
    assert {path.stat().st_mode & 0o777 for path in paths} == modes


@pytest.mark.parametrize("name", ["thesis.txt", "entities/mine.parquet", "_manifest.json"])
def test_a_foreign_folder_is_left_alone(letter, tmp_path, name):
    mine = write(tmp_path / "mine" / name, "{}")
    with pytest.raises(UsageError, match="not an output"):
        run(letter, tmp_path / "mine")
    with pytest.raises(UsageError, match="not an output"):
        open_output(tmp_path / "mine")
    assert [path for path in (tmp_path / "mine").rglob("*") if path.is_file()] == [mine]


@pytest.mark.parametrize("name", ["letter.txt", "letter.txt/out"])
def test_an_unwritable_output_is_a_wrong_call(letter, tmp_path, name):
    with pytest.raises(UsageError, match="can't be used"):
        run(letter, tmp_path / name)


def test_a_newer_format_is_refused(letter, out):
    (out / "_manifest.json").write_text(json.dumps({"format_version": 3}))
    with pytest.raises(UsageError, match="Upgrade"):
        open_output(out)
    with pytest.raises(UsageError, match="Upgrade"):
        run(letter, out)


def test_a_second_run_is_refused(letter, out):
    with LocalFolder(Storage(), str(out)).lock(), pytest.raises(MednerError, match="Another run"):
        run(letter, out)


def test_an_open_reader_keeps_its_commit(letter, out):
    reader = open_output(out)
    run(write(letter, note(36)), out)
    assert reader.read("documents")["text"].to_pylist() == [note(1)]
    del reader
    run(letter, out)
    assert len(list((out / "_generations").iterdir())) == 1


@pytest.mark.parametrize("symlinks", [True, False])
def test_a_copy_of_the_output_goes_on(letter, out, symlinks):
    copy = shutil.copytree(out, out.with_name("copy"), symlinks=symlinks)
    assert run(write(letter, note(36)), copy).edited == 1
    assert (texts(out), texts(copy)) == ([note(1)], [note(36)])


def without_links(out):
    """A copy as `rsync -r` makes it."""
    copy = shutil.copytree(out, out.with_name("copy"), symlinks=True)
    for path in copy.iterdir():
        if path.is_symlink():
            path.unlink()
    return copy


def test_a_copy_that_has_lost_its_links_is_recovered(letter, out):
    copy = without_links(out)
    assert open_output(copy).read("documents")["text"].to_pylist() == [note(1)]
    assert run(write(letter.with_stem("other"), note(2)), copy).new == 1
    assert texts(copy) == sorted([note(1), note(2)])


@pytest.mark.parametrize("lost", ["_manifest.json", "entities/*"])
def test_a_copy_that_has_lost_more_is_left_alone(letter, out, lost):
    copy = without_links(out)
    next(copy.glob(f"_generations/*/{lost}")).unlink()
    before = set(copy.rglob("*"))
    with pytest.raises(UsageError, match="has lost"):
        run(letter, copy)
    assert set(copy.rglob("*")) == before
