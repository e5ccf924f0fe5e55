"""Real processes that die at chosen moments."""

import fcntl
import shutil

import psutil
import pytest

from medner.tables.output import open_output
from tests.runs import (
    assert_consistent,
    fork_run,
    note,
    notes,
    rows,
    run,
    run_forked,
    run_process,
    tables,
    wait_for,
    write,
)

KILL = "os.kill(os.getpid(), 9)"


def before_call(target, number, action):
    """Python that makes a process take an action just before its nth call of a method."""
    module, owner, method = target.rsplit(".", 2)
    return f"""
import errno, itertools, os, time
from {module} import {owner} as owner
original, calls = owner.{method}, itertools.count(1)
def faulty(*arguments, **options):
    if next(calls) == {number}:
        {action}
    return original(*arguments, **options)
owner.{method} = faulty
"""


@pytest.fixture(scope="module")
def first_third(large_archive, tmp_path_factory):
    run(large_archive / "0.jsonl", folder := tmp_path_factory.mktemp("first_third"))
    return folder


@pytest.fixture
def out(first_third, tmp_path):
    """An output that holds the first third of the archive."""
    return shutil.copytree(first_third, tmp_path / "out", symlinks=True)


@pytest.mark.parametrize(
    ("target", "number", "resumed", "committed"),
    [
        ("medner.incremental.scan.Scanner.read_shard", 1, 0, False),
        ("medner.incremental.work.Work.finish", 2, 20, False),
        ("medner.tables.folder.LocalFolder._permit", 3, 40, False),
        ("medner.tables.folder.LocalFolder._remove_all_but", 1, 0, True),
    ],
)
def test_kill_9(large_archive, clean_tables, out, target, number, resumed, committed):
    before = tables(out)
    setup = before_call(target, number, KILL)
    assert run_forked(large_archive, "--out", out, "--workers=1", setup=setup).returncode == -9
    assert_consistent(out)
    assert tables(out) == (clean_tables if committed else before)
    assert run(large_archive, out).resumed == resumed
    assert tables(out) == clean_tables
    assert not (out / "_work").exists()
    assert len(list((out / "_generations").iterdir())) == 1


def test_finished_work_is_not_used_for_a_note_edited_since(tmp_path):
    letters = [write(tmp_path / "in" / f"{number}.txt", note(number)) for number in range(3)]
    setup = before_call("medner.tables.folder.LocalFolder._permit", 3, KILL)
    assert run_forked(tmp_path / "in", "--out", tmp_path / "out", setup=setup).returncode == -9
    assert not (tmp_path / "out" / "_manifest.json").exists()
    write(letters[1], note(36))
    assert run(tmp_path / "in", tmp_path / "out").resumed == 2
    run(tmp_path / "in", tmp_path / "clean")
    assert tables(tmp_path / "out") == tables(tmp_path / "clean")


def test_workers_that_keep_dying_end_the_run(large_archive, clean_tables, out, monkeypatch):
    monkeypatch.setattr("medner.stages.workers._MOST_DEATHS_IN_A_ROW", 3)
    before = tables(out)
    setup = before_call("medner.incremental.work.Work.finish", 1, KILL)
    result = run_forked(large_archive, "--out", out, "--workers=2", setup=setup)
    assert (result.returncode, tables(out)) == (1, before)
    assert "A worker died" in result.stderr
    run(large_archive, out)
    assert tables(out) == clean_tables


def test_a_document_that_kills_its_worker_is_rejected_alone(tmp_path):
    setup = """
import os
from medner.extractor import Extractor
segment = Extractor.segment
def greedy(self, documents):
    if any(len(text) > 100_000 for text in documents["text"].to_pylist()):
        os.kill(os.getpid(), 9)
    return segment(self, documents)
Extractor.segment = greedy
"""
    write(tmp_path / "in" / "notes.jsonl", notes(range(9)))
    book = write(tmp_path / "in" / "book.txt", "太阳病" * 40_000)
    result = run_forked(tmp_path / "in", "--out", tmp_path / "out", "--workers=1", setup=setup)
    assert result.returncode == 3, result.stderr
    (reject,) = rows(tmp_path / "out", "rejects")
    assert (reject["source"], reject["reason"]) == (str(book), "failed")
    assert len(rows(tmp_path / "out", "documents")) == 9


def test_workers_can_use_torch_after_the_run_has(large_archive, tmp_path):
    setup = """
import torch
from medner.extractor import Extractor
torch.set_num_threads(2)
tag = Extractor.tag
Extractor.tag = lambda self, batch: (torch.ones(1_000_000).exp(), tag(self, batch))[1]
"""
    assert run_process(large_archive, "--out", tmp_path, "--workers=2", setup=setup).returncode == 0


def test_a_full_disk_leaves_the_tables_intact(large_archive, clean_tables, out):
    before = tables(out)
    # The kernel cuts writes short at this limit, as it does when a disk fills up.
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"
    setup = before_call("medner.incremental.work.Work.finish", 1, limit)
    result = run_forked(large_archive, "--out", out, "--workers=2", setup=setup)
    assert (result.returncode, tables(out)) == (1, before)
    assert "File too large" in result.stderr
    assert "Traceback" not in result.stderr
    run(large_archive, out)
    assert tables(out) == clean_tables


def test_a_live_run_opens_no_port_keeps_others_out_and_takes_its_workers_along(
    large_archive, out, tmp_path
):
    busy = tmp_path / "busy"
    action = f"open({str(busy)!r}, 'w').close(); time.sleep(600)"
    setup = before_call("medner.incremental.work.Work.finish", 1, action)
    ours = {connection.laddr for connection in psutil.Process().net_connections()}
    first = fork_run(large_archive, "--out", out, "--workers=2", setup=setup)
    try:
        wait_for(busy.exists)
        driver = psutil.Process(first.pid)
        wait_for(lambda: len(driver.children()) == 2)
        for process in (driver, *driver.children()):
            assert {connection.laddr for connection in process.net_connections()} <= ours
        second = run_forked(large_archive, "--out", out)
        assert (second.returncode, "Another run" in second.stderr) == (1, True)
    finally:
        first.kill()
    # The workers share the lock, so it is free only when they have gone too.
    with (out / "_medner.lock").open() as lock:
        wait_for(lambda: is_free(lock))
    run(large_archive, out)
    assert open_output(out).manifest.rows["documents"] == 60


def is_free(file):
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
