from dataclasses import replace

import apache_beam as beam
import pytest

from medner.errors import MednerError
from medner.extractor import shared_extractor
from medner.job import load_job
from medner.settings import Settings
from medner.stages import AttachFeatures, ReadDocuments, Run, Segment, Step, Tag, WriteTables
from medner.stages.runners import Distribute, new_pipeline
from medner.stages.steps import current_extractor
from tests.runs import note, notes, rows, run, tables, write


def only_diseases(batch):
    return replace(batch, entities=batch.entities[batch.entities.is_type("disease")])


def test_the_pipeline_gives_the_entities_of_the_python_api(tmp_path):
    run(write(tmp_path / "a.txt", note(1)), tmp_path / "out")
    direct = shared_extractor(Settings())(note(1))["entities"].drop_columns(["entity_id", "doc_id"])
    written = [
        {name: row[name] for name in direct.column_names}
        for row in rows(tmp_path / "out", "entities")
    ]
    assert written
    assert sorted(written, key=repr) == sorted(direct.to_pylist(), key=repr)


def test_a_users_step_fits_between_the_stages(tmp_path):
    job = load_job(inputs=str(write(tmp_path / "a.jsonl", notes(range(3)))), out=f"{tmp_path}/out")
    with Run(job) as current, current.pipeline() as pipeline:
        tagged = pipeline | ReadDocuments(current) | Segment(job.settings)
        tagged = tagged | AttachFeatures(job.settings) | Tag(job.settings)
        tagged | Step(only_diseases) | WriteTables(current)
    assert {entity["type"] for entity in rows(tmp_path / "out", "entities")} == {"disease"}


def test_a_pipeline_that_loses_documents_commits_nothing(tmp_path):
    job = load_job(inputs=str(write(tmp_path / "a.txt", note(1))), out=f"{tmp_path}/out")
    with (
        pytest.raises(MednerError, match="without writing every document"),
        Run(job) as current,
        current.pipeline() as pipeline,
    ):
        pipeline | ReadDocuments(current) | Segment(job.settings)
    assert not (tmp_path / "out" / "documents").exists()


def test_batches_are_never_serialised(tmp_path, monkeypatch):
    def refuse(_):
        raise AssertionError

    monkeypatch.setattr("medner.stages.chunks.Chunk.__getstate__", refuse)
    assert run(write(tmp_path / "a.txt", note(1)), tmp_path / "out").done == 1


def test_two_workers_give_the_rows_of_one(large_archive, clean_tables, tmp_path, monkeypatch):
    monkeypatch.setattr("medner.incremental.scan._SHARD_BYTES", (50_000, 50_000))
    run(large_archive, tmp_path, workers=2)
    assert tables(tmp_path) == clean_tables
    assert run(large_archive, tmp_path, workers=1).done == 0
    assert tables(tmp_path) == clean_tables


def test_a_pipeline_that_combines_is_not_split_among_workers(tmp_path):
    with new_pipeline([], workers=2) as pipeline:
        total = pipeline | Distribute(range(10)) | beam.CombineGlobally(sum)
        total | beam.Map(lambda value: (tmp_path / str(value)).touch())
    assert [path.name for path in tmp_path.iterdir()] == ["45"]


def test_a_worker_with_other_files_refuses_to_work():
    expected = shared_extractor(Settings()).fingerprints | {"models": "another"}
    with pytest.raises(MednerError, match="worker's models differ"):
        current_extractor(Settings(), expected)
