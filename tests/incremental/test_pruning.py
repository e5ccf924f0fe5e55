import pytest

from medner.errors import UsageError
from tests.runs import assert_same_as_clean_run, note, notes, rows, run, texts, write


@pytest.fixture(autouse=True)
def twelve_notes(archive, out, no_extraction):
    write(archive / "notes.jsonl", notes(range(8)))
    for number in range(8, 12):
        write(archive / f"{number}.txt", note(number))
    run(archive, out)


def test_nothing_is_deleted_until_asked(archive, out):
    (archive / "8.txt").unlink()
    write(archive / "notes.jsonl", notes(range(7)))
    run(archive, out)
    assert len(texts(out)) == 12
    assert run(archive, out, prune=True).pruned == 2
    assert_same_as_clean_run(archive, out)


def test_only_what_lay_under_the_inputs_is_pruned(archive, out):
    (archive / "8.txt").unlink()
    (archive / "notes.jsonl").unlink()
    assert run(archive / "*.txt", out, prune=True).pruned == 1
    assert (
        run(write(archive.with_name("archive2") / "a.txt", note(20)).parent, out, prune=True).pruned
        == 0
    )


def test_a_source_that_fails_to_read_is_not_pruned(archive, out):
    (archive / "8.txt").unlink()
    (archive / "8.txt").symlink_to("unmounted")
    path = write(archive / "notes.jsonl", notes(range(7)))
    path.write_bytes(path.read_bytes()[:-9])
    counts = run(archive, out, prune=True)
    assert (counts.pruned, counts.spared, counts.rejected, len(texts(out))) == (0, 2, 2, 12)
    write(path, "")
    counts = run(archive, out, prune=True, profile="tcm")
    assert (counts.spared, counts.redone, counts.unchanged) == (8, 12, 0)


def test_a_large_share_needs_force(archive, out):
    (archive / "notes.jsonl").unlink()
    with pytest.raises(UsageError, match=r"8 of the 12.*--force-prune"):
        run(archive, out, prune=True)
    assert len(texts(out)) == 12
    assert run(archive, out, force_prune=True).pruned == 8


def test_pruning_everything_leaves_tables_with_their_schemas(archive, out):
    for path in archive.iterdir():
        path.unlink()
    run(archive, out, force_prune=True)
    assert rows(out, "entities") == []
    assert len(list((out / "entities").iterdir())) == 1
    write(archive / "a.txt", note(1))
    assert run(archive, out).new == 1
