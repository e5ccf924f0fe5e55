"""What the peer jobs share: JSON Lines in, jieba's words, a tagger, and Beam's Parquet sink."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import apache_beam as beam
import jieba
import pyarrow as pa
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

Span = tuple[int, int, str]
Find = Callable[[str], Iterable[Span]]

_SCHEMA = pa.schema(
    {"doc_id": "int64", "start": "int32", "end": "int32", "type": "string", "mention": "string"}
)


def spans_of(tags: Sequence[str]) -> Iterator[Span]:
    """The entities in tags such as O, Bdrug and Idrug."""
    start, inside = 0, ""
    for at, tag in enumerate([*tags, "O"]):
        if tag != inside:
            if inside:
                yield start, at, inside[1:]
            start, inside = at, "" if tag == "O" else f"I{tag[1:]}"


def rows(note: dict[str, Any], spans: Iterable[Span]) -> Iterator[dict[str, Any]]:
    for start, end, name in spans:
        mention = note["text"][start:end]
        yield {"doc_id": note["id"], "start": start, "end": end, "type": name, "mention": mention}


def run(notes: str, out: str, load: Callable[[], Find]) -> None:
    run_with(notes, out, beam.ParDo(_Tag(load)))


def run_with(notes: str, out: str, tag: beam.PTransform) -> None:
    jieba.setLogLevel(logging.ERROR)
    jieba.dt.tmp_dir = str(Path(notes).parent)
    with beam.Pipeline(FnApiRunner()) as pipeline:
        (
            pipeline
            | beam.io.ReadFromText(notes)
            | beam.Map(json.loads)
            | beam.Map(lambda note: note | {"words": jieba.lcut(note["text"])})
            | tag
            | beam.io.WriteToParquet(out, _SCHEMA)
        )


class _Tag(beam.DoFn):
    def __init__(self, load: Callable[[], Find]) -> None:
        self._load = load

    def setup(self) -> None:
        self._find = self._load()

    def process(self, note: dict[str, Any]) -> Iterator[dict[str, Any]]:
        return rows(note, self._find(note["text"]))
