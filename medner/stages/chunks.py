"""The element that passes between the transforms, and how a step fails for one document alone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import apache_beam as beam
import pyarrow as pa

from medner.errors import MednerError
from medner.incremental.hashes import Hashes
from medner.incremental.work import Failure
from medner.stages.failures import describe
from medner.text.segmentation import as_documents

PROBES = (
    "主诉：咳嗽、发热3天。既往史：否认高血压。体温38.5℃。",
    "太阳病，头痛发热，汗出恶风，桂枝汤主之。",
)
"""A note and a passage that every working step can take."""


@dataclass(frozen=True, slots=True)
class Chunk:
    """A batch of documents on its way through the pipeline."""

    documents: pa.Table
    tasks: Hashes
    value: Any
    """What the steps have made of the documents: a Batch, and at last its tables."""
    steps: tuple[Callable[[Any], Any], ...] = ()
    ends_shard: bool = False
    failure: Failure | None = None
    """If set, the chunk is one document that goes to the rejects."""


class _ChunkCoder(beam.coders.Coder):
    """Chunks stay within a fused stage, but Beam would pickle them just to report their size."""

    def estimate_size(self, value: Chunk) -> int:
        return value.documents.nbytes

    def encode(self, value: Chunk) -> bytes:
        return beam.coders.PickleCoder().encode(value)

    def decode(self, encoded: bytes) -> Chunk:
        return beam.coders.PickleCoder().decode(encoded)


beam.coders.registry.register_coder(Chunk, _ChunkCoder)


def advance(chunk: Chunk, step: Callable[[Any], Any], name: str) -> Iterator[Chunk]:
    """Apply a step. If it raises, the documents to blame become chunks with a failure."""
    if chunk.failure:
        yield chunk
        return
    steps = (*chunk.steps, step)
    value, problem = _attempt((step,), chunk.value, name)
    if problem is None:
        yield replace(chunk, value=value, steps=steps)
        return
    if _attempt(steps, as_documents(PROBES), name)[1]:
        raise MednerError(f"{problem} It fails for any text, so nothing was committed.")
    yield from _bisect(replace(chunk, steps=steps), problem, name)


def _bisect(chunk: Chunk, problem: str, name: str) -> Iterator[Chunk]:
    count = len(chunk.documents)
    if count == 1:
        row = chunk.documents.select(["source", "record_id"]).to_pylist()[0]
        failure = Failure(task=int(chunk.tasks[0]), detail=problem, **row)
        yield replace(chunk, value=None, failure=failure)
        return
    for rows in (slice(0, count // 2), slice(count // 2, count)):
        documents, ends_shard = chunk.documents[rows], chunk.ends_shard and rows.stop == count
        value, half_problem = _attempt(chunk.steps, documents, name)
        half = Chunk(documents, chunk.tasks[rows], value, chunk.steps, ends_shard)
        yield from _bisect(half, half_problem, name) if half_problem else [half]


def _attempt(
    steps: tuple[Callable[[Any], Any], ...], value: Any, name: str
) -> tuple[Any, str | None]:
    """The steps' result, or else what went wrong."""
    try:
        return reduce(lambda result, step: step(result), steps, value), None
    except Exception as error:  # Also a MemoryError: fewer documents may fit.
        return None, f"{name} raised {describe(error)}."
