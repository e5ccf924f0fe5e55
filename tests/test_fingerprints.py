import pytest

from medner import fingerprints as module
from medner.fingerprints import fingerprints, without_comments
from medner.settings import OwnStep, Settings

CODE = '''"""A module."""
PATTERN = compile(
    """a # b"""
)

def f(x):  # why
    """It's a "function"."""
    return '#' + x
'''


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("# why", "# because\n\n    # and more", False),
        ("A module.", "Another\n\nmodule.", False),
        ('a "function"', "no more", False),
        ("a # b", "a # c", True),
        ("'#' + x", "'#' + y", True),
        ("    return", "return", True),
    ],
)
def test_only_what_runs_counts(old, new, matters):
    before, after = (
        without_comments(code.encode(), ".py") for code in (CODE, CODE.replace(old, new))
    )
    assert (before != after) == matters


def test_a_rule_files_comments_count_for_nothing(tmp_path):
    def digest(content):
        (tmp_path / "rules.toml").write_text(content, "utf-8")
        return fingerprints(Settings(rules=tmp_path / "rules.toml"))

    assert (
        digest("a = ['\\', '#1'] # 一")
        == digest("# 二\na = ['\\', '#1']")
        != digest("a = ['\\', '#2']")
    )


def test_each_setting_counts(tmp_path):
    (file := tmp_path / "table.tsv").write_text("term")
    several = [{name: (file,)} for name in ("ontology", "codes", "corrections")]
    single = [{name: file} for name in ("rules", "catalog", "language_model")]
    steps = [{"steps": (OwnStep("a:b", version=version),)} for version in "12"]
    options = [{}, *several, *single, *steps]
    assert len({str(fingerprints(Settings(**given))) for given in options}) == len(options)


@pytest.mark.parametrize(
    ("name", "matters"),
    [
        ("sources/rows.py", True),
        ("schemas.py", True),
        ("corrections/files.py", True),
        ("bundled/sources/columns.tsv", True),
        ("bundled/new/table.tsv", True),
        ("bundled/samples/notes/1.txt", False),
        ("bundled/models/emr/README.md", False),
        ("exports/rdf.py", False),
    ],
)
def test_a_file_counts_if_it_decides_rows(tmp_path, monkeypatch, name, matters):
    monkeypatch.setattr(module, "_PACKAGE", tmp_path)
    monkeypatch.setattr(module, "BUNDLED", tmp_path / "bundled")
    monkeypatch.setattr(module, "_code_digest", module._code_digest.__wrapped__)
    (tmp_path / "bundled").mkdir()
    (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    digests = [path.write_text(text) and fingerprints(Settings()) for text in ("a = 1", "a = 2")]
    assert (digests[0] != digests[1]) == matters
