"""A hospital's notes, each night: only new and edited ones are done.

    python pipelines/emr_nightly.py [JOB.toml]

It gives the same tables as `medner run --config JOB.toml`. Copy it to add steps of your own.
"""

import sys
from pathlib import Path

from medner.errors import MednerError
from medner.job import Job, load_job
from medner.stages import (
    Annotate,
    AttachFeatures,
    Correct,
    Find,
    Link,
    ReadDocuments,
    Run,
    Segment,
    Tabulate,
    Tag,
    WriteTables,
)


def main(job: Job) -> int:
    # Run locks the output and finds what has changed. When the block ends, it commits.
    with Run(job) as run, run.pipeline() as pipeline:
        (
            pipeline
            | ReadDocuments(run)
            | Segment(job.settings)
            | AttachFeatures(job.settings)
            | Tag(job.settings)
            | Find(job.settings)
            | Correct(job.settings)
            | Annotate(job.settings)
            | Link(job.settings)
            | Tabulate(job.settings)
            | WriteTables(run)
        )
    print(run.counts)
    return run.counts.exit_code


if __name__ == "__main__":
    config = sys.argv[1] if sys.argv[1:] else Path(__file__).with_suffix(".toml")
    try:
        sys.exit(main(load_job(config)))
    except MednerError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)
