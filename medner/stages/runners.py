"""Where pipelines run: in processes on this machine, or on the runner that Beam's flags name."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from multiprocessing.connection import Connection, wait
from multiprocessing.context import ForkProcess
from typing import Any, cast

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions, StandardOptions
from apache_beam.pipeline import AppliedPTransform, PipelineVisitor
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.runners.runner import PipelineResult, PipelineRunner, PipelineState

from medner.errors import MednerError, UsageError
from medner.stages.failures import safe_errors

_LOCAL_RUNNERS = {"direct", "fnapi"}
_FORK = multiprocessing.get_context("fork")

_next_shard: Any = None
"""In a forked worker, a counter that it shares with the others."""


def new_pipeline(flags: Sequence[str], *, workers: int) -> beam.Pipeline:
    """A pipeline on the runner that the flags name, or else on `workers` local processes."""
    name = _runner_name(flags)
    if name in _LOCAL_RUNNERS:
        return beam.Pipeline(LocalRunner(workers), PipelineOptions(list(flags)))
    if name == "dask":
        flags = _dask_flags(flags)
        return beam.Pipeline(_dask_runner(), PipelineOptions(flags))
    try:
        return beam.Pipeline(options=PipelineOptions(list(flags)))
    except (ValueError, ImportError) as error:
        raise UsageError(f"Beam refuses its options: {' '.join(str(error).split())}") from None


def is_local(flags: Sequence[str]) -> bool:
    return _runner_name(flags) in _LOCAL_RUNNERS


class Distribute(beam.PTransform):
    """Hand out shards, which are small descriptions of work, to the workers."""

    def __init__(self, shards: Sequence[object]) -> None:
        super().__init__()
        self._shards = shards

    def expand(self, pipeline: beam.pvalue.PBegin) -> beam.PCollection:
        is_remote = not isinstance(pipeline.pipeline.runner, LocalRunner)
        numbered = pipeline | beam.Create(list(enumerate(self._shards)), reshuffle=is_remote)
        return numbered | beam.FlatMap(_claim)


class LocalRunner(PipelineRunner):
    """Forks workers that each run the pipeline in memory, on the shards that they claim.

    Beam's own local modes download a program, or open ports without authentication and hang when a
    worker dies. Forking also lets the workers share the loaded models and compiled loops.
    """

    def __init__(self, workers: int) -> None:
        self._workers = workers

    def run_pipeline(self, pipeline: beam.Pipeline, options: PipelineOptions) -> PipelineResult:
        # Beam would log a traceback for each error, and the caller reports these already.
        logging.getLogger("apache_beam").setLevel(logging.CRITICAL)
        if self._workers == 1 or not _is_divisible(pipeline):
            return _run_in_memory(pipeline, options)
        counter = _FORK.Value("q", 0)
        workers: dict[Connection, ForkProcess] = {}
        try:
            for _ in range(self._workers):
                receiver, sender = _FORK.Pipe(duplex=False)
                worker = _FORK.Process(target=_work, args=(pipeline, options, counter, sender))
                worker.start()
                workers[receiver] = worker
                sender.close()
            _wait_for_all(workers)
        finally:
            for worker in workers.values():
                worker.kill()
                worker.join()
        return PipelineResult(PipelineState.DONE)


def _run_in_memory(pipeline: beam.Pipeline, options: PipelineOptions) -> PipelineResult:
    flags = options.get_all_options(drop_default=True)
    flags |= {"direct_running_mode": "in_memory", "direct_num_workers": 1}
    return FnApiRunner().run_pipeline(pipeline, PipelineOptions([], **flags))


def _work(
    pipeline: beam.Pipeline, options: PipelineOptions, counter: Any, result: Connection
) -> None:
    global _next_shard
    _next_shard = counter
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        with safe_errors("A worker"):
            _run_in_memory(pipeline, options)
    except MednerError as error:
        result.send_bytes(f"{error.exit_code}{error}".encode(errors="replace"))
    else:
        result.send_bytes(b"0")


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _wait_for_all(workers: dict[Connection, ForkProcess]) -> None:
    running = dict(workers)
    while running:
        for receiver in cast(list[Connection], wait(list(running))):
            worker = running.pop(receiver)
            try:
                outcome = receiver.recv_bytes().decode()
            except EOFError:
                worker.join()
                raise MednerError(
                    f"A worker died with status {worker.exitcode}, perhaps for lack of memory. The "
                    "earlier tables are intact. Run again, if need be with fewer --workers."
                ) from None
            if outcome != "0":
                raise (UsageError if outcome[0] == "2" else MednerError)(outcome[1:])


def _claim(numbered: tuple[int, Any]) -> Iterator[Any]:
    """Every forked worker meets every shard, in one order. The first to reach it takes it."""
    number, shard = numbered
    if _next_shard is not None:
        with _next_shard.get_lock():
            if _next_shard.value > number:
                return
            _next_shard.value = number + 1
    yield shard


def _is_divisible(pipeline: beam.Pipeline) -> bool:
    """Whether the pipeline has one source and nothing that has to see all elements together."""
    transforms: list[AppliedPTransform] = []
    visitor = PipelineVisitor()
    visitor.visit_transform = transforms.append
    pipeline.visit(visitor)
    others = [t for t in transforms if t.side_inputs or not isinstance(t.transform, beam.ParDo)]
    return len(others) == 1


def _runner_name(flags: Sequence[str]) -> str:
    name = PipelineOptions(list(flags)).view_as(StandardOptions).runner or "direct"
    return name.rpartition(".")[2].lower().removesuffix("runner")


def _dask_runner() -> PipelineRunner:
    """Beam doesn't know this runner by its short name."""
    if not find_spec("distributed"):
        raise UsageError("DaskRunner needs Dask. In medner's folder: pip install '.[dask]'")
    from apache_beam.runners.dask.dask_runner import DaskRunner

    return DaskRunner()


def _dask_flags(flags: Sequence[str]) -> list[str]:
    names = {flag.partition("=")[0] for flag in flags}
    if not names & {"--dask_client_address", "--dask_scheduler_file"}:
        raise UsageError(
            "DaskRunner needs --dask_client_address or --dask_scheduler_file. Without one it would "
            "start a cluster that any local user could command. On one machine, use --workers."
        )
    # By default one worker would get 128 shards, and hold them all in memory.
    is_sized = names & {"--dask_partition_size", "--dask_npartitions"}
    return [*flags] if is_sized else [*flags, "--dask_partition_size=1"]
