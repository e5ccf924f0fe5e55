"""Archives to run on, and checks of what a run leaves behind."""

import csv
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow.parquet as pq

from medner.cli.main import main
from medner.job import load_job
from medner.stages import Run
from medner.stages.extraction import extract
from medner.tables.output import open_output

TABLES = ("documents", "sections", "entities", "relations", "rejects")
_COMPLAINTS = ("咳嗽", "发热", "头痛", "腹痛", "胸闷", "呕吐", "腹泻")
_HISTORIES = ("高血压", "糖尿病", "冠心病", "肺炎", "肝炎")


def note(number):
    """A short note that differs for each number."""
    return f"主诉：{_COMPLAINTS[number % 7]}{number}天。\n既往史：否认{_HISTORIES[number % 5]}。"


def notes(numbers, **fields):
    return [{"id": str(number), "text": note(number), **fields} for number in numbers]


def write(path, content):
    """Write a text, or records as JSON Lines or CSV."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        if isinstance(content, str):
            file.write(content)
        elif path.suffix == ".csv":
            writer = csv.DictWriter(file, list(content[0]))
            writer.writeheader()
            writer.writerows(content)
        else:
            file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in content)
    return path


def run(inputs, out, **options):
    """Run in this process, check the output, and give the counts."""
    inputs = [str(path) for path in (inputs if isinstance(inputs, list) else [inputs])]
    with Run(load_job(inputs=inputs, out=str(out), **{"workers": 1} | options)) as current:
        extract(current)
    counts = current.counts
    assert counts.read == counts.done + counts.unchanged + counts.rejected
    assert counts.unchanged >= 0
    if current.manifest and isinstance(out, Path):
        assert_consistent(out)
    return counts


def command(*arguments, setup=""):
    """The command line of a `medner run` process that first executes some Python."""
    program = f"import sys\n{setup}\nfrom medner.cli.main import main\nsys.exit(main())"
    return [sys.executable, "-c", program, "run", *map(str, arguments)]


def run_process(*arguments, setup=""):
    """In the environment that users have, which says nothing of threads."""
    environment = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    return subprocess.run(
        command(*arguments, setup=setup),
        capture_output=True,
        text=True,
        timeout=300,
        env=environment,
    )


def fork_run(*arguments, setup="", stderr=None):
    """Start `medner run` in a copy of this process, which has the models loaded already."""

    def command():
        if stderr:
            sys.stderr = stderr
        exec(setup, {})
        sys.exit(main(["run", *map(str, arguments)]))

    process = multiprocessing.get_context("fork").Process(target=command)
    process.start()
    return process


def run_forked(*arguments, setup=""):
    """As `run_process`, without the seconds of starting one."""
    with tempfile.TemporaryFile("w+") as stderr:
        process = fork_run(*arguments, setup=setup, stderr=stderr)
        process.join(300)
        process.kill()
        stderr.seek(0)
        return subprocess.CompletedProcess(arguments, process.exitcode, stderr=stderr.read())


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def rows(out, table):
    """A table's rows as any Parquet reader finds them, in a fixed order."""
    return sorted(pq.read_table(out / table).to_pylist(), key=repr)


def tables(out):
    return {table: rows(out, table) for table in TABLES}


def texts(out):
    return sorted(document["text"] for document in rows(out, "documents"))


def ids(out):
    return {document["text"]: document["doc_id"] for document in rows(out, "documents")}


def assert_consistent(out):
    """No duplicate, nothing dangling, and no file or row that the manifest doesn't know."""
    manifest = open_output(out).manifest
    for table, files in manifest.files.items():
        held = {path.name: pq.read_metadata(path).num_rows for path in (out / table).iterdir()}
        assert held == files
    documents, entities, relations = (
        pq.read_table(out / table).to_pylist() for table in ("documents", "entities", "relations")
    )
    text = {document["doc_id"]: document["text"] for document in documents}
    entity_ids = {entity["entity_id"] for entity in entities}
    assert (len(text), len(entity_ids)) == (len(documents), len(entities))
    assert all(text[e["doc_id"]][e["start_char"] : e["end_char"]] == e["mention"] for e in entities)
    assert all({r["head_id"], r["tail_id"]} <= entity_ids for r in relations)


def assert_same_as_clean_run(inputs, out, **options):
    clean = out.with_name(f"clean-{open_output(out).manifest.generation}")
    run(inputs, clean, **options)
    for table in TABLES:
        assert rows(out, table) == rows(clean, table), table
