import json
from datetime import date
from pathlib import Path

import apache_beam as beam
import pytest
from apache_beam.metrics import MetricsFilter

from medner.errors import UsageError
from medner.job import load_job
from medner.settings import Settings
from medner.stages import AttachFeatures, ExtractTables, ReadDocuments, Run, Segment, Tag
from medner.stages.runners import new_pipeline
from tests.runs import notes, write


def keep(row, path):
    with path.open("a") as file:
        print(json.dumps(row, default=str), file=file)


def test_plain_records_become_rows_and_a_bad_one_is_rejected_alone(tmp_path):
    records = [
        {"no": 1, "text": "否认高血压。", "date": date(2024, 3, 5), "patient_id": 7},
        {"no": 2, "text": ["张三"]},
        beam.Row(no=3, text="咳嗽3天。"),
    ]
    with new_pipeline([], workers=1) as pipeline:
        source = pipeline | beam.Create([0]) | beam.FlatMap(lambda _: records)
        tables = source | ExtractTables(id="no", tables=["documents", "entities"])
        for name, rows in tables.items():
            rows | f"keep {name}" >> beam.Map(keep, tmp_path / name)
    found = {p.name: [*map(json.loads, p.read_text().splitlines())] for p in tmp_path.iterdir()}
    assert [(r["doc_id"], r["mention"], r["assertion"]) for r in found["entities"]] == [
        ("1", "高血压", "absent"),
        ("3", "咳嗽", "present"),
    ]
    first = found["documents"][0]
    assert (first["patient_id"], first["date"][:10]) == ("7", "2024-03-05")
    assert [row["record_id"] for row in found["rejects"]] == ["2"]
    assert "张三" not in found["rejects"][0]["detail"]


def test_an_unknown_table_is_refused_when_the_graph_is_built():
    with pytest.raises(UsageError, match="no table entity"):
        ExtractTables(tables=["entity"])


def test_settings_take_paths_as_strings():
    assert Settings(rules="r.toml", ontology="a.tsv", codes=["b.tsv"]) == Settings(
        rules=Path("r.toml"), ontology=(Path("a.tsv"),), codes=(Path("b.tsv"),)
    )


def test_tag_reports_metrics(tmp_path):
    job = load_job(inputs=str(write(tmp_path / "a.jsonl", notes(range(3)))), out=f"{tmp_path}/out")
    with pytest.raises(InterruptedError), Run(job) as run:
        pipeline = new_pipeline([], workers=1)
        prepared = pipeline | ReadDocuments(run) | Segment(job.settings)
        prepared | AttachFeatures(job.settings) | Tag(job.settings)
        counters = pipeline.run().metrics().query(MetricsFilter().with_step("Tag"))["counters"]
        raise InterruptedError  # so that nothing is committed
    counted = {counter.key.metric.name: counter.result for counter in counters}
    assert counted["documents"] == 3
    assert counted["entities"] >= 6
