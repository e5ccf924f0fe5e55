"""The transforms at the two ends of the pipeline."""

from collections.abc import Iterator
from functools import partial

import apache_beam as beam

from medner.incremental.work import Failure, Work
from medner.settings import Settings
from medner.stages.chunks import Chunk
from medner.stages.failures import reporting_to, safe_errors
from medner.stages.memory import keep_freed_memory
from medner.stages.run import Run
from medner.stages.runners import Distribute
from medner.stages.steps import Tabulate, current_extractor
from medner.tables.parts import PartWriter


class ReadDocuments(beam.PTransform):
    """Batches of the documents that a run has to do: the new, the edited and the outdated."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self._shards = run.shards
        self._read = partial(_read_shard, run.work, run.settings, run.fingerprints)

    def expand(self, pipeline: beam.Pipeline) -> beam.PCollection:
        shards = pipeline | Distribute(self._shards)
        return shards | "ReadShards" >> beam.FlatMap(self._read).with_output_types(Chunk)


class WriteTables(beam.PTransform):
    """Write the batches' rows as Parquet files, for the run to commit.

    It applies Tabulate itself, unless that comes right before it.
    """

    def __init__(self, run: Run) -> None:
        super().__init__()
        self._work, self._tables, self._settings = run.work, run.tables, run.settings

    def expand(self, chunks: beam.PCollection) -> beam.PCollection:
        if not Tabulate.made(chunks):
            chunks |= Tabulate(self._settings)
        return chunks | beam.ParDo(_WriteParts(self._work, self._tables))


class _WriteParts(beam.DoFn):
    """Writes a part for each shard. The commit copes with any other grouping, and with repeats."""

    def __init__(self, work: Work, tables: list[str]) -> None:
        self._work, self._tables = work, tables

    def start_bundle(self) -> None:
        self._writer = PartWriter(self._tables)
        self._tasks = b""
        self._failures: list[Failure] = []

    def process(self, chunk: Chunk) -> None:
        with safe_errors("Writing"):
            if chunk.failure:
                self._failures.append(chunk.failure)
            else:
                self._writer.add(chunk.value)
                self._tasks += chunk.tasks.astype("<u8").tobytes()
        if chunk.ends_shard:
            self.finish_bundle()

    def finish_bundle(self) -> None:
        if self._tasks or self._failures:
            with reporting_to(self._work), safe_errors("Writing"):
                self._work.finish(self._writer, self._tasks, self._failures)
            self.start_bundle()


def _read_shard(
    work: Work, settings: Settings, fingerprints: dict[str, str], path: str
) -> Iterator[Chunk]:
    keep_freed_memory()
    with reporting_to(work), safe_errors("Reading"):
        current_extractor(settings, fingerprints)
        batches = work.read_shard(path)
    for number, (documents, tasks) in enumerate(batches, 1):
        yield Chunk(documents, tasks, documents, ends_shard=number == len(batches))
