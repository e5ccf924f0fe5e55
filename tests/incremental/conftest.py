from functools import cache

import pytest

from medner.fingerprints import fingerprints
from medner.tables.parts import PartWriter


@pytest.fixture
def archive(tmp_path):
    return tmp_path / "archive"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def only_documents(run):
    for shard in run.shards:
        writer, batches = PartWriter(run.tables), run.work.read_shard(shard)
        for documents, _ in batches:
            writer.add({"documents": documents})
        run.work.finish(writer, b"".join(tasks.tobytes() for _, tasks in batches), [])


@pytest.fixture
def no_extraction(monkeypatch):
    """Runs plan and commit as ever, but write few tables, and rows only to `documents`."""
    tables = ["documents", "sections", "entities", "relations"]
    monkeypatch.setattr("tests.runs.extract", only_documents)
    monkeypatch.setattr("medner.stages.run.part_tables", lambda words: tables)
    monkeypatch.setattr("medner.stages.run.fingerprints", cache(fingerprints))
    monkeypatch.setattr("os.fsync", lambda descriptor: None)
