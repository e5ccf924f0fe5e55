from functools import cache

import pytest

from benchmarks.without_tagging import only_documents
from medner.fingerprints import fingerprints
from medner.incremental import database


@pytest.fixture(autouse=True)
def small_queries(monkeypatch):
    """On a few rows, a second thread only costs time."""
    monkeypatch.setitem(database._SETTINGS, "threads", 1)


@pytest.fixture
def archive(tmp_path):
    return tmp_path / "archive"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def no_extraction(monkeypatch):
    """Runs plan and commit as ever, but write few tables, and rows only to `documents`."""
    tables = ["documents", "sections", "entities", "relations"]
    monkeypatch.setattr("tests.runs.extract", only_documents)
    monkeypatch.setattr("medner.stages.run.part_tables", lambda words: tables)
    monkeypatch.setattr("medner.stages.run.fingerprints", cache(fingerprints))
    monkeypatch.setattr("os.fsync", lambda descriptor: None)
