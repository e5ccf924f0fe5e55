"""One run of a job: everything before and after the pipeline that extracts."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory
from time import monotonic
from types import TracebackType
from typing import Self
from uuid import uuid4

import apache_beam as beam

from medner.extractor import shared_extractor
from medner.fingerprints import fingerprints
from medner.incremental.bookmarks import Resumption, resumptions
from medner.incremental.commit import Commit
from medner.incremental.draft import Draft, make_draft
from medner.incremental.files import changed_files
from medner.incremental.hashes import hash_of
from medner.incremental.keys import check_key
from medner.incremental.listing import Listing, list_inputs
from medner.incremental.plan import as_counts
from medner.incremental.scan import Scan, Scanner
from medner.incremental.state import Sources, State
from medner.incremental.work import Finished, Tickets, Work
from medner.job import Job
from medner.model.devices import resolve
from medner.stages.bucket import BucketFolder
from medner.stages.chunks import PROBES
from medner.stages.failures import safe_errors
from medner.stages.filesystems import BeamStorage
from medner.stages.runners import Distribute, is_local, new_pipeline
from medner.stages.steps import current_extractor
from medner.tables.folder import Folder, LocalFolder
from medner.tables.manifest import Counts, Manifest
from medner.tables.parts import part_tables
from medner.tables.storage import Listed, absolute, is_url

_MOST_WORKERS_ON_A_GPU = 4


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
        self.tables = part_tables(words=job.words)
        self.shards: list[str] = []
        self._seen: set[str] = set()
        self._finished = 0
        self._workers = job.workers or _cores()
        self._storage = BeamStorage(job.beam_options)
        self._folder = _open_folder(self._storage, job)
        shared_extractor(self.settings)  # It explains a bad path better than hashing does.
        self._extractor = current_extractor(self.settings, fingerprints(self.settings))
        self.fingerprints = self._extractor.fingerprints
        self._made_with = self.fingerprints | {
            "options": f"profile={job.profile} words={job.words}"
        }
        self._made_with_hash = hash_of(sorted(self._made_with.items()))
        self._is_local = is_local(job.beam_options)
        self._on_gpu = self._is_local and resolve(job.device) == "cuda"

    def __enter__(self) -> Self:
        job, folder = self.job, self._folder
        with safe_errors("Planning"), ExitStack() as stack:
            previous = folder.read_manifest()
            listing = list_inputs(self._storage, job.inputs, may_be_empty=previous is not None)
            if job.dry_run:
                scratch = stack.enter_context(TemporaryDirectory(prefix="medner-"))
            else:
                stack.enter_context(folder.lock())
                previous = folder.read_manifest()
                self._storage.delete_folder(f"{folder.work}/scratch")
                stack.callback(self._storage.delete_folder, f"{folder.work}/scratch")
                # Of its own, because the cluster's workers may still be busy with a dead run.
                scratch = f"{folder.work}/scratch/{uuid4().hex}"
            check_key(previous, job.key)
            self.work = Work(self._storage, folder.work, scratch, job.key)
            draft = self._plan(previous, listing)
            self.counts = as_counts(draft.plan.tally)
            if not job.dry_run:
                self._commit = self._share_out(previous, draft)
            self._held = stack.pop_all()
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        with safe_errors("Committing"), self._held:
            if error is None and not self.job.dry_run:
                self.manifest = self._commit.complete(list(self.work.receipts()))
                self.counts = self.manifest.counts
                self.work.clear()

    @contextmanager
    def pipeline(self) -> Iterator[beam.Pipeline]:
        """A pipeline on the job's runner, which runs when the block ends."""
        workers = min(self._workers, len(self.shards))
        if self._on_gpu:
            workers = min(workers, _MOST_WORKERS_ON_A_GPU)
        pipeline = new_pipeline(self.job.beam_options if self.shards else (), workers=workers)
        yield pipeline
        if self.shards:
            with safe_errors("Extracting"):
                if self._is_local and workers > 1:
                    self._warm_up()
                pipeline.run().wait_until_finish()

    def finished(self) -> int:
        """How many of the `counts.done` documents the workers have finished so far."""
        for receipt in self.work.receipts(seen=self._seen):
            self._finished += receipt.rows["documents"]
        return self._finished

    def _plan(self, previous: Manifest | None, listing: Listing) -> Draft:
        job = self.job
        state = State.load(self._folder, previous, self.work.scratch)
        recipe = hash_of(job.read_options, self._made_with_hash)
        # If a keyed document's latest version is pruned, the one before has to be found again.
        if job.key and job.prunes:
            scan = self._scan(listing.files, {})
        else:
            changed = changed_files(state.files, listing, recipe)
            scan = self._scan(changed, resumptions(state, changed, recipe))
        return make_draft(
            job,
            state,
            listing,
            scan,
            folder=self._folder,
            scratch=self.work.scratch,
            recipe=recipe,
            is_outdated=previous is not None and previous.fingerprints != self._made_with,
            new_key=job.key if previous and not previous.key else None,
        )

    def _scan(self, files: dict[str, Listed], resumed: dict[str, Resumption]) -> Scan:
        job = self.job
        scanner = Scanner(
            storage=self._storage,
            folder=self.work.scratch,
            options=job.read_options,
            stages_text=not job.dry_run,
        )
        shards = scanner.write_shards(files, resumed, workers=self._workers)
        if shards.paths:
            flags = () if job.dry_run else job.beam_options
            pipeline = new_pipeline(flags, workers=min(self._workers, len(shards.paths)))
            pipeline | Distribute(shards.paths) | "ScanFiles" >> beam.Map(_scan_shard, scanner)
            pipeline.run().wait_until_finish()
        return scanner.results(files, shards)

    def _share_out(self, previous: Manifest | None, draft: Draft) -> Commit:
        tickets = Tickets(Sources(draft.plan.files), self._made_with_hash)
        todo = Finished(list(self.work.receipts(seen=self._seen)), tickets).lacks(draft.after)
        self.counts.resumed = self._finished = self.counts.done - len(todo)
        self.shards = self.work.write_shards(
            todo,
            tickets,
            committed=draft.before.totals("part"),
            root=self._folder.root,
            workers=self._workers,
        )
        return Commit(
            folder=self._folder,
            previous=previous,
            draft=draft,
            tickets=tickets,
            tables=self.tables,
            concepts=self._extractor.concepts,
            key=self.job.key,
            fingerprints=self._made_with,
            resumed=self.counts.resumed,
            started=self._started,
            threads=self._workers,
        )

    def _warm_up(self) -> None:
        """Load and compile once, for all the workers. CUDA must not start before they fork."""
        if self._on_gpu:
            self._extractor.prepare(PROBES)
        else:
            self._extractor(PROBES)


def _open_folder(storage: BeamStorage, job: Job) -> Folder:
    root = absolute(job.out)
    if is_url(root):
        return BucketFolder(storage, root)
    return LocalFolder(storage, root, readable_by=job.readable_by)


def _scan_shard(shard: str, scanner: Scanner) -> None:
    with safe_errors("Reading"):
        scanner.scan(shard)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
