"""A run's tables as a graph that loads as it is, in each form that the job file asks for.

    python pipelines/knowledge_graph.py [JOB.toml]

An export joins whole tables on one machine, so each gets a process of its own.
"""

import sys
import tomllib
from pathlib import Path

import apache_beam as beam
from pydantic import BaseModel

from medner.errors import MednerError, UsageError
from medner.exports.export import export
from medner.stages.failures import safe_errors
from medner.stages.runners import Distribute, new_pipeline


class Export(BaseModel, extra="forbid"):
    to: str
    out: Path
    with_text: bool = False
    with_meta: bool = False


class GraphJob(BaseModel, extra="forbid"):
    tables: Path
    export: list[Export]


def main(config: Path) -> None:
    try:
        job = GraphJob.model_validate(tomllib.loads(config.read_text("utf-8-sig")))
    except (OSError, ValueError) as error:
        raise UsageError(f"The job file {config} can't be used: {error}") from None
    paths = {"folder": config.parent / job.tables}
    calls = [
        each.model_dump(exclude_defaults=True) | paths | {"out": config.parent / each.out}
        for each in job.export
    ]
    with safe_errors("The export"), new_pipeline([], workers=len(calls)) as pipeline:
        pipeline | Distribute(calls) | beam.Map(lambda options: export(**options))
    print("Wrote", ", ".join(str(options["out"]) for options in calls))


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_suffix(".toml"))
    except MednerError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)
