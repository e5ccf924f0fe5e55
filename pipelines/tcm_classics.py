"""The classics: books to chapters, formulas, herbs and doses.

    python pipelines/tcm_classics.py [JOB.toml]

It gives the same tables as `medner run --config JOB.toml`, and then lists the commonest herbs.
"""

import sys
from collections import Counter
from pathlib import Path

import pyarrow.compute as pc

from medner.errors import MednerError
from medner.job import Job, load_job
from medner.stages import Run
from medner.stages.extraction import extract
from medner.tables.output import open_output


def main(job: Job) -> int:
    with Run(job) as run:
        extract(run)  # The stages are spelt out in emr_nightly.py.
    print(run.counts)

    herbs: Counter[str] = Counter()
    for entities in open_output(job.out).batches("entities", columns=["type", "concept_name"]):
        names = entities.filter(pc.field("type") == "herb")["concept_name"]
        herbs.update(names.drop_null().to_pylist())
    for herb, mentions in herbs.most_common(20):
        print(f"{mentions:>9,} {herb}")
    return run.counts.exit_code


if __name__ == "__main__":
    config = sys.argv[1] if sys.argv[1:] else Path(__file__).with_suffix(".toml")
    try:
        sys.exit(main(load_job(config)))
    except MednerError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)
