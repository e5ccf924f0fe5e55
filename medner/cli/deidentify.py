"""Copy a run's output without names, numbers, places and true dates."""

import signal
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from medner.errors import MednerError


def main(parser: ArgumentParser, arguments: Sequence[str]) -> int:
    parser.epilog = "This lowers the risk that a patient is recognised. It is no legal guarantee."
    add = parser.add_argument
    add("folder", metavar="DIR", help="the --out folder of medner run")
    add("--out", required=True, metavar="DIR2", help="a new folder, or an earlier copy")
    add("--secret", required=True, type=Path, metavar="FILE", help="made if missing; keep it safe")
    add("--review", type=Path, metavar="FILE", help="lists what was replaced; beside the secret")
    add("--keep-meta", action="append", default=[], metavar="NAME", help="a column; repeatable")
    add("--workers", type=int, metavar="N", help="by default, one for each core")
    options = parser.parse_args(arguments)
    if options.workers is not None and options.workers < 1:
        parser.error("--workers must be at least 1")
    review = (
        options.review or options.secret.parent / f"{Path(options.out).absolute().name}-review.csv"
    )

    from medner.privacy.copying import deidentify, meta_names, without_patient

    # So that the unfinished files are removed when a scheduler stops the job.
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        manifest, replaced = deidentify(
            options.folder,
            out=options.out,
            secret=options.secret,
            review=review,
            keep_meta=options.keep_meta,
            workers=options.workers,
        )
    except MednerError:
        raise
    except Exception as error:
        from medner.stages.failures import describe  # It loads Beam.

        raise MednerError(f"It failed with {describe(error)}, and wrote no copy.") from None
    finally:
        signal.signal(signal.SIGTERM, usual)
    counts = ", ".join(f"{kind} {count:,}" for kind, count in replaced.most_common()) or "nothing"
    print(f"Wrote {manifest.rows['documents']:,} documents to {options.out}. Replaced: {counts}.")
    print(f"{review} lists them. Hand on neither that file nor the secret.")
    if options.keep_meta and (absent := set(options.keep_meta) - meta_names(options.out)):
        print(f"--keep-meta kept nothing of {', '.join(sorted(absent))}: no document has it.")
    if alone := without_patient(options.out):
        print(
            f"Documents without a patient_id: {alone:,}. Each was taken for a patient of its own. "
            "`medner run --patient-column` keeps a patient's notes and dates together."
        )
    print("Some identifiers are missed: read a sample before the copy leaves your hands.")
    return 0
