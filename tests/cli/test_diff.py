import json
import subprocess
import sys

from medner.cli.main import main
from tests.runs import run, write


def test_diff_counts_changes_by_type_and_term(tmp_path, capsys):
    for folder in ("a", "b"):
        write(tmp_path / folder / "1.txt", "否认高血压。咳嗽3天。既往有糖尿病。")
    write(tmp_path / "b" / "2.txt", "头痛2天。")
    fixes = write(tmp_path / "fix.csv", "term,action\n咳嗽,drop\n糖尿病,unlink\n")
    old, new = str(tmp_path / "old"), str(tmp_path / "new")
    run(tmp_path / "a", old)
    run(tmp_path / "b", new, corrections=fixes)

    assert main(["diff", old, new, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    changes = {r["term"]: (r["added"], r["removed"], r["relinked"]) for r in found["terms"]}
    assert (found["documents_added"], found["documents_removed"]) == (1, 0)
    assert changes.items() >= {"头痛": (1, 0, 0), "咳嗽": (0, 1, 0), "糖尿病": (0, 0, 1)}.items()
    assert "高血压" not in changes

    assert main(["diff", old, new, "--limit", "1"]) == 0
    assert "more terms changed" in capsys.readouterr().out
    assert main(["diff", old, old]) == 0
    assert "The entities are the same." in capsys.readouterr().out

    command = [sys.executable, "-m", "medner", "diff", old, new]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()  # as `| head` does
        assert process.stderr.read() == b""
