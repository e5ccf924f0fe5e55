import shutil

import pytest

from tests.runs import ids, note, notes, rows, run, texts, write

pytestmark = pytest.mark.usefixtures("no_extraction")


@pytest.fixture
def done(archive, out):
    write(archive / "2024" / "notes.jsonl", notes(range(4)))
    write(archive / "letters" / "1.txt", note(10))
    run(archive, out)
    return ids(out)


@pytest.mark.parametrize("relocate", [shutil.move, shutil.copytree])
def test_an_archive_at_another_path_is_recognised(archive, out, done, relocate):
    mount = archive.with_name("mount")
    relocate(archive, mount)
    counts = run(mount, out)
    assert (counts.done, counts.moved) == (0, 5)
    assert ids(out) == done
    assert all(row["source"].startswith(f"{mount}/") for row in rows(out, "documents"))


def test_notes_edited_and_added_during_the_move_are_followed(archive, out, done):
    mount = archive.rename(archive.with_name("mount"))
    write(mount / "letters" / "1.txt", note(45))
    write(mount / "2024" / "notes.jsonl", notes(range(5)))
    counts = run(mount, out)
    assert (counts.new, counts.edited) == (1, 1)
    assert ids(out)[note(45)] == done[note(10)]


def test_a_new_file_at_the_old_path_is_another_document(archive, out, done):
    (archive / "letters").rename(archive / "filed")
    assert run(archive, out).moved == 1
    write(archive / "letters" / "1.txt", note(11))
    assert run(archive, out).new == 1
    assert {note(10), note(11)} <= set(texts(out))


def test_one_template_in_two_folders_is_no_move(archive, out):
    for day, numbers in {"monday": (0, 1, 2), "tuesday": (0, 11, 12)}.items():
        shutil.rmtree(archive, ignore_errors=True)
        for name, number in enumerate(numbers):
            write(archive / day / f"{name}.txt", note(number))
        assert run(archive, out).new == 3
    assert len(texts(out)) == 6
