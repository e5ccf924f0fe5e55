import pytest

from medner.errors import UsageError
from medner.sources.texts import read_texts


def test_files_folders_and_globs_give_each_text_once(tmp_path, caplog):
    folder = tmp_path / "notes [1]"
    files = {"a.txt": "一", "b/c.csv": "text\n二", "old.doc": "x", ".git/d.txt": "x", "e.txt": " "}
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    assert list(read_texts([str(folder), f"{tmp_path}/*/a.txt"])) == ["一", "二"]
    assert "unsupported_format" in caplog.text


def test_a_missing_input_is_a_wrong_call(tmp_path):
    with pytest.raises(UsageError, match="matches no file"):
        list(read_texts([str(tmp_path / "none")]))
