"""One run of a job: everything before and after the pipeline that extracts."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from tempfile import TemporaryDirectory
from time import monotonic
from types import TracebackType
from typing import Self

import apache_beam as beam
import pyarrow as pa

from medner.extractor import shared_extractor
from medner.fingerprints import fingerprints
from medner.incremental.commit import Commit, committed_rows, count
from medner.incremental.hashes import hash_of
from medner.incremental.listing import Listing, list_inputs
from medner.incremental.plan import Plan, make_plan
from medner.incremental.refusals import refuse_other_key
from medner.incremental.scan import Scanner
from medner.incremental.upgrade import open_state
from medner.incremental.work import Work, start_work
from medner.job import Job
from medner.model.devices import resolve
from medner.schemas import REJECTS
from medner.stages.bucket import open_folder
from medner.stages.chunks import PROBES
from medner.stages.compiling import compile_side_by_side
from medner.stages.failures import reporting_to, safe_errors
from medner.stages.filesystems import BeamStorage
from medner.stages.runners import Distribute, is_local, new_pipeline, run_pipeline
from medner.stages.steps import current_extractor
from medner.tables.manifest import Counts, Manifest, refuse_deidentified
from medner.tables.parts import part_tables

_MOST_WORKERS_ON_A_GPU = 4
_LONG_DOCUMENT = 100_000
"""One of more characters is done in a process apart, which it may kill for lack of memory."""


class Run:
    """Entering locks the output and plans the work. Leaving without an error commits it.

    with Run(job) as run, run.pipeline() as pipeline:
        pipeline | ReadDocuments(run) | ... | WriteTables(run)
    """

    counts: Counts
    """What the run is going to do, and after the commit what it did."""
    manifest: Manifest | None = None
    """Of this run's commit."""

    def __init__(self, job: Job) -> None:
        self._started = monotonic()
        self.job, self.settings = job, job.settings
        self._read_options = job.read_options  # A wrong one is refused before anything is made.
        self.tables = part_tables(words=job.words)
        self.shards: list[str] = []
        self._seen: set[str] = set()
        self._finished = 0
        self._has_long_document = False
        self._workers = job.workers or _cores()
        self._storage = BeamStorage(job.beam_options)
        self._folder = open_folder(self._storage, job.out, readable_by=job.readable_by)
        shared_extractor(self.settings)  # It explains a bad path better than hashing does.
        self._extractor = current_extractor(self.settings, fingerprints(self.settings))
        self.fingerprints = self._extractor.fingerprints
        self._made_with = self.fingerprints | {
            "options": f"profile={job.profile} words={job.words}"
        }
        self._is_local = is_local(job.beam_options)
        self._on_gpu = self._is_local and resolve(job.device) == "cuda"

    def __enter__(self) -> Self:
        job, folder = self.job, self._folder
        with safe_errors("Planning"), ExitStack() as stack:
            previous = folder.read_manifest()
            refuse_deidentified(previous, folder.root)
            listing = list_inputs(self._storage, job.inputs, may_be_empty=previous is not None)
            scratch = None
            if job.dry_run:
                scratch = stack.enter_context(TemporaryDirectory(prefix="medner-"))
            else:
                stack.enter_context(folder.lock())
                previous = folder.read_manifest()
                self._storage.delete_folder(f"{folder.work}/scratch")
                stack.callback(self._storage.delete_folder, f"{folder.work}/scratch")
            refuse_other_key(previous, job.key)
            self.work = start_work(
                folder,
                previous,
                tables=self.tables,
                key=job.key,
                fingerprint=hash_of(sorted(self._made_with.items())),
                scratch=scratch,
            )
            self._share_out(previous, self._plan(previous, listing))
            self._held = stack.pop_all()
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        with safe_errors("Committing"), self._held:
            if error is None and not self.job.dry_run:
                self.manifest = self._commit.complete()
                self.counts = self.manifest.counts

    @contextmanager
    def pipeline(self) -> Iterator[beam.Pipeline]:
        """A pipeline on the job's runner, which runs when the block ends."""
        workers = min(self._workers, len(self.shards))
        if self._on_gpu:
            workers = min(workers, _MOST_WORKERS_ON_A_GPU)
        forks = workers > 1 or self._has_long_document
        flags = self.job.beam_options if self.shards else ()
        pipeline = new_pipeline(flags, workers=workers, divide=self.work.divide if forks else None)
        yield pipeline
        if self.shards:
            with safe_errors("Extracting"):
                if self._is_local and self._workers > 1 and not self._on_gpu:
                    compile_side_by_side(self._extractor)
                if self._is_local and forks:
                    self._warm_up()
                run_pipeline(pipeline, self.work)

    def finished(self) -> int:
        """How many of the `counts.done` documents the workers have finished so far."""
        for part in self.work.finished(seen=self._seen):
            self._finished += part.rows["documents"]
        return self._finished

    def _plan(self, previous: Manifest | None, listing: Listing) -> Plan:
        job, work = self.job, self.work
        state = open_state(self._folder, previous, work.scratch, job.key)
        scanner = Scanner(
            storage=self._storage,
            folder=work.scratch,
            options=self._read_options,
            recipe=hash_of(self._read_options, work.fingerprint),
            workers=self._workers,
        )
        scan = scanner.scan(listing, state.files, partial(self._read_all, scanner))
        self.columns = scan.columns
        rejects = [REJECTS.empty_table(), *committed_rows(self._folder, previous, "rejects")]
        return make_plan(job, state, scan, work, pa.concat_tables(rejects))

    def _read_all(self, scanner: Scanner, shards: list[str]) -> None:
        flags = () if self.job.dry_run else self.job.beam_options
        workers = min(self._workers, len(shards))
        if workers <= 1 and (not shards or is_local(flags)):
            for shard in shards:
                _read_shard(shard, scanner, self.work)
            return
        pipeline = new_pipeline(flags, workers=workers, divide=scanner.divide)
        pipeline | Distribute(shards) | "ScanFiles" >> beam.Map(_read_shard, scanner, self.work)
        run_pipeline(pipeline, self.work)

    def _share_out(self, previous: Manifest | None, plan: Plan) -> None:
        work = self.work
        todo = work.storage.read_table(plan.todo) if plan.todo else None
        self.counts = count(plan, todo)
        if todo and not self.job.dry_run:
            is_left = work.locate(todo, list(work.finished(seen=self._seen)))["part"].is_null()
            todo = todo.filter(is_left)
            self.counts.resumed = self._finished = self.counts.done - len(todo)
            self.shards = work.write_shards(todo, plan.state.files, workers=self._workers)
            self._has_long_document = (todo["characters"].to_numpy() > _LONG_DOCUMENT).any()
        self._commit = Commit(
            folder=self._folder,
            previous=previous,
            work=work,
            plan=plan,
            concepts=self._extractor.concepts,
            fingerprints=self._made_with,
            started=self._started,
            resumed=self.counts.resumed,
            threads=self._workers,
        )

    def _warm_up(self) -> None:
        """Load and compile once, for all the workers. CUDA must not start before they fork."""
        if self._on_gpu:
            self._extractor.prepare(PROBES)
        else:
            self._extractor(PROBES)


def _read_shard(shard: str, scanner: Scanner, work: Work) -> None:
    with reporting_to(work), safe_errors("Reading"):
        scanner.read_shard(shard)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
