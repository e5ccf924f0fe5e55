"""Where pipelines run: in processes on this machine, or on the runner that Beam's flags name."""

import logging
from collections.abc import Sequence
from functools import partial
from importlib.util import find_spec

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions, StandardOptions
from apache_beam.pipeline import AppliedPTransform, PipelineVisitor
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.runners.runner import PipelineResult, PipelineRunner, PipelineState

from medner.errors import MednerError, UsageError
from medner.incremental.work import Work
from medner.stages.failures import reported_error
from medner.stages.workers import Divide, Workers, claim

_LOCAL_RUNNERS = {"direct", "fnapi"}


def new_pipeline(
    flags: Sequence[str], *, workers: int, divide: Divide | None = None
) -> beam.Pipeline:
    """A pipeline on the runner that the flags name, or else on `workers` local processes."""
    name = _runner_name(flags)
    if name in _LOCAL_RUNNERS:
        # Beam would log a traceback for each error, and the caller reports these already.
        logging.getLogger("apache_beam").setLevel(logging.CRITICAL)
        return beam.Pipeline(LocalRunner(workers, divide), PipelineOptions(list(flags)))
    if name == "dask":
        flags = _dask_flags(flags)
        return beam.Pipeline(_dask_runner(), PipelineOptions(flags))
    try:
        return beam.Pipeline(options=PipelineOptions(list(flags)))
    except (ValueError, ImportError) as error:
        raise UsageError(f"Beam refuses its options: {' '.join(str(error).split())}") from None


def run_pipeline(pipeline: beam.Pipeline, work: Work) -> None:
    """On any runner, a worker's error gives the message and the exit code that it gives here."""
    logging.root.addFilter(_is_no_error_of_ours)
    try:
        pipeline.run().wait_until_finish()
    except MednerError:
        raise
    except Exception as error:
        raise reported_error(work) or error from None
    finally:
        logging.root.removeFilter(_is_no_error_of_ours)


def _is_no_error_of_ours(record: logging.LogRecord) -> bool:
    """A job server passes on its workers' tracebacks, which say no more than their last line."""
    return f"{MednerError.__module__}." not in record.getMessage()


def is_local(flags: Sequence[str]) -> bool:
    return _runner_name(flags) in _LOCAL_RUNNERS


class Distribute(beam.PTransform):
    """Hand out shards, which are small descriptions of work, to the workers."""

    def __init__(self, shards: Sequence[object]) -> None:
        super().__init__()
        self._shards = shards

    def expand(self, pipeline: beam.pvalue.PBegin) -> beam.PCollection:
        runner = pipeline.pipeline.runner
        if not isinstance(runner, LocalRunner):
            return pipeline | beam.Create(self._shards, reshuffle=True)
        runner.shards = list(self._shards)
        return pipeline | beam.Impulse() | beam.FlatMap(claim, runner.shards)


class LocalRunner(PipelineRunner):
    """Forks workers that each run the pipeline in memory, on the shards that they claim.

    Beam's own local modes download a program, or open ports without authentication and hang when a
    worker dies. Forking also lets the workers share the loaded models and compiled loops.
    """

    def __init__(self, workers: int, divide: Divide | None) -> None:
        self._workers, self._divide = workers, divide
        self.shards: list[object] = []

    def run_pipeline(self, pipeline: beam.Pipeline, options: PipelineOptions) -> PipelineResult:
        run = partial(_run_in_memory, pipeline, options)
        if (self._workers == 1 and not self._divide) or not _is_divisible(pipeline):
            return run()
        Workers(run, self.shards, self._divide).run(self._workers)
        return PipelineResult(PipelineState.DONE)


def _run_in_memory(pipeline: beam.Pipeline, options: PipelineOptions) -> PipelineResult:
    flags = options.get_all_options(drop_default=True)
    flags |= {"direct_running_mode": "in_memory", "direct_num_workers": 1}
    return FnApiRunner().run_pipeline(pipeline, PipelineOptions([], **flags))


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
