"""The manual's links lead somewhere, and its examples run."""

import re
import shlex
import shutil
from pathlib import Path

import duckdb
import pytest

from medner.bundled import BUNDLED
from medner.cli.main import main
from medner.tables.output import open_output

ROOT = Path(__file__).parents[1]
PAGES = sorted(
    page for pattern in ("*.md", "docs/**/*.md", "medner/**/*.md") for page in ROOT.glob(pattern)
)
RESULT_TABLE = re.compile(r"(?:\|[^\n]*\n)+")


def name_of(page):
    return str(page.relative_to(ROOT))


def blocks(page):
    """The language, the file to save it as, the code, and the text that follows."""
    text = page.read_text("utf-8")
    for block in re.finditer(r"^```(\w+)(?: file=(\S+))?\n(.*?)^```\n", text, re.S | re.M):
        yield *block.groups(), text[block.end() :].lstrip("\n")


def is_run(page, language):
    """The reference's commands name files that only a user has. A guide's are whole."""
    return language in ("python", "sql") or (language == "sh" and page.parent.name == "guides")


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_to_files_and_headings(page):
    for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert heading in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """The folder that the examples assume: `notes`, `books`, and their output `tables`."""
    folder = tmp_path_factory.mktemp("samples")
    shutil.copytree(BUNDLED / "samples" / "notes", folder / "notes")
    shutil.copytree(BUNDLED / "samples" / "classics", folder / "books")
    inputs = [str(folder / "notes"), str(folder / "books")]
    assert main(["run", *inputs, "--out", str(folder / "tables"), "--workers", "1"]) == 0
    return folder


@pytest.mark.parametrize(
    "page", [p for p in PAGES if any(is_run(p, block[0]) for block in blocks(p))], ids=name_of
)
def test_the_examples(page, samples, tmp_path, monkeypatch):
    shutil.copytree(samples, tmp_path, symlinks=True, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    names, output = {"__name__": "example"}, "tables"
    for language, file, code, following in blocks(page):
        if file:
            Path(file).write_text(code, "utf-8")
        elif not is_run(page, language):
            continue
        elif language == "python":
            assert "assert " in code, "An example checks its result."
            exec(code, names)
        elif language == "sql":
            check_query(code, following, output)
        else:
            for line in code.replace("\\\n", " ").splitlines():
                _, *arguments = shlex.split(line, comments=True)
                assert main(arguments) == 0
                if arguments[0] == "run" and "--out" in arguments:
                    output = arguments[arguments.index("--out") + 1]


def check_query(query, following, output):
    """It gives rows from the last run's output. A table that follows it is its whole result."""
    database = duckdb.connect()
    for table in open_output(output).manifest.files:
        database.execute(f"CREATE VIEW {table} AS FROM '{output}/{table}/*.parquet'")
    rows = database.execute(query).fetchall()
    assert rows
    if shown := RESULT_TABLE.match(following):
        header, _, *lines = ([c.strip() for c in x.split("|")[1:-1]] for x in shown[0].splitlines())
        if header == [column[0] for column in database.description]:
            assert [["" if cell is None else str(cell) for cell in row] for row in rows] == lines
