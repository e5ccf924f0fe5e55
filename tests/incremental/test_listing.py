import os

import pytest

from medner.errors import UsageError
from medner.incremental.listing import is_under, list_inputs
from medner.tables.storage import Storage
from tests.runs import note, rows, run, write

pytestmark = pytest.mark.usefixtures("no_extraction")


def listed(*inputs):
    listing = list_inputs(Storage(), [str(path) for path in inputs], may_be_empty=False)
    return [source.rpartition("/archive/")[2] for source in listing.files]


def test_folders_and_globs_give_each_file_once_and_skip_clutter(archive):
    for name in ("a.txt", "b/c.TXT", "b/~$c.docx", ".git/d.txt", "[e].txt"):
        write(archive / name, note(1))
    (archive / "b" / "loop").symlink_to(archive)
    assert listed(archive, archive / "a.txt") == ["[e].txt", "a.txt", "b/c.TXT"]
    assert listed(archive / "b*" / "*.TXT") == ["b/c.TXT"]
    assert listed(f"file://{archive}/[e].txt") == ["[e].txt"]


@pytest.mark.parametrize("name", ["missing.txt", "*.csv", "."])
def test_an_input_without_files_is_a_wrong_call(archive, name):
    archive.mkdir()
    with pytest.raises(UsageError, match="archive"):
        listed(archive / name)


@pytest.mark.parametrize("pattern", [".", "**/*"])
def test_the_output_is_never_an_input(archive, pattern):
    write(archive / "a.txt", note(1))
    run(archive / pattern, archive / "out")
    assert run(archive / pattern, archive / "out").read == 1


def test_a_file_name_in_another_encoding_is_read(archive, out):
    write(archive / os.fsdecode("病历.txt".encode("gb18030")), note(1))
    run(archive, out)
    assert run(archive, out).unchanged == 1
    assert rows(out, "documents")[0]["source"].endswith(r"\xb2\xa1\xc0\xfa.txt")


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("/a", True), ("/a/b", False), ("/a/*", True), ("/a/*.txt", False), ("/**/*.txt", True)],
)
def test_is_under(pattern, expected):
    assert is_under("/a/bc/d.txt", pattern) == expected


def test_no_file_is_passed_over_in_silence(archive, caplog):
    for name in ("病程.log", "a.tmp"):
        write(archive / name, note(1))
    with caplog.at_level("INFO", "medner"):
        assert listed(archive) == ["病程.log"]
    assert "a.tmp" in caplog.text


def test_a_list_of_codes_is_a_wrong_call_alone_and_a_reject_beside_notes(archive, out):
    write(archive / "dept.csv", "科室编码,科室名称\n01,内科\n02,外科\n")
    with pytest.raises(UsageError, match=r"dept\.csv.*one of: 科室编码, 科室名称"):
        run(archive, out)
    write(archive / "a.txt", note(1))
    assert run(archive, out).done == 1
    assert run(archive, out).rejected == 1
    assert [row["reason"] for row in rows(out, "rejects")] == ["no_text_column"]
