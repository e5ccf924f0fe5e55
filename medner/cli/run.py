"""Turn notes and books into Parquet tables. A rerun does only what is new or has changed."""

import argparse
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, get_args

from medner.cli.startup import import_array_libraries, import_beam
from medner.settings import Device, Profile
from medner.ticker import ticking

if TYPE_CHECKING:
    from medner.stages import Run

logger = logging.getLogger(__name__)

_LOG_SECONDS = 30
_MOST_NAMES = 30
_DETAILS = {
    "new": "new",
    "doubtful": "of the new may repeat or revise another document, and both are kept. "
    "If a column identifies a note, name it with --key",
    "edited": "edited",
    "redone": "redone",
    "resumed": "finished by an interrupted run",
    "warnings": "with warnings (see documents.warnings)",
    "repeated": "of the unchanged repeated: another file holds the same note",
    "superseded": "of the unchanged superseded: left out for a later version",
    "forgotten": "of the unchanged forgotten: left out since `medner forget`",
    "moved": "moved",
    "pruned": "pruned",
    "spared": "missing but not pruned, since their files are empty or have rejects. "
    "Mend those, and prune again",
}


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    _add_options(parser)
    end = arguments.index("--") if "--" in arguments else len(arguments)
    given = vars(parser.parse_intermixed_args(arguments[:end])) | {
        "beam_options": arguments[end + 1 :]
    }
    options: dict[str, Any] = {
        name: value for name, value in given.items() if value not in (None, [])
    }

    from medner.job import load_job

    job = load_job(**options)
    import_array_libraries()
    import_beam(is_local=not (job.beam_options or any("://" in p for p in (*job.inputs, job.out))))
    from medner.stages import Run
    from medner.stages.extraction import extract

    with Run(job) as run, _progress(run):
        extract(run)
    print(_summary(run))
    return run.counts.exit_code


def _add_options(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s INPUT... --out DIR [options] [-- BEAM_OPTIONS...]"
    parser.epilog = (
        "Exit codes: 0 every document is in the tables; 3 committed, but some are in rejects; "
        "2 a wrong call; 1 failed, with the earlier tables intact."
    )
    add = parser.add_argument
    add("inputs", nargs="*", metavar="INPUT", help="a file, folder, glob or URL such as s3://")
    add("--out", metavar="DIR", help="the folder or URL of the tables")
    add("--config", metavar="JOB.toml", help="a file of options; the command line overrides it")

    add = parser.add_argument_group("extraction").add_argument
    add("--profile", choices=get_args(Profile), help="auto, the default, decides per document")
    add("--model", metavar="[emr=|tcm=]DIR", action="append", help="from `medner train`")
    add("--ontology", metavar="FILE", action="append", help="a concept table; repeatable")
    add("--rules", metavar="FILE", help="extends the bundled rules")
    add("--codes", metavar="FILE", action="append", help="a code table that only links; repeatable")
    add("--corrections", metavar="FILE", action="append", help="terms to mend; repeatable")
    add("--catalog", metavar="FILE", help="corrects books' titles, authors and years")
    add("--language-model", metavar="FILE", help="from `medner embed`; cuts classical words")
    add("--words", action="store_true", default=None, help="write a words table too")

    add = parser.add_argument_group("reading").add_argument
    add("--encoding", metavar="NAME", help="of the text files that are not plainly Unicode")
    add("--text-column", metavar="NAME", action="append", help="repeatable; by default it is found")
    add("--patient-column", metavar="NAME", help="fills patient_id")
    add("--date-column", metavar="NAME", help="fills date")

    add = parser.add_argument_group("reruns").add_argument
    add("--key", metavar="NAME", help="a column of archive-wide ids; the latest version stands")
    for flag, meaning in {
        "--append": "never let a changed record replace a word of a note",
        "--replace": "take a changed record for an edit, without further evidence",
        "--prune": "remove documents that the inputs no longer hold",
        "--force-prune": "prune even a suspiciously large share",
        "--dry-run": "only say what would be done",
    }.items():
        add(flag, action="store_true", default=None, help=meaning)

    add = parser.add_argument_group("machine").add_argument
    add("--workers", metavar="N", type=int, help="processes; by default one a core")
    add("--device", choices=get_args(Device), help="auto, the default, takes a GPU if there is one")
    add("--readable-by", metavar="owner|group|all", help="who may read the output; default owner")


@contextmanager
def _progress(run: "Run") -> Iterator[None]:
    """A bar on a terminal, and otherwise a log line now and then."""
    total = run.counts.done
    if not sys.stderr.isatty():
        with ticking(
            lambda: logger.info("%d of %d documents done", run.finished(), total),
            seconds=_LOG_SECONDS,
        ):
            yield
        return
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # Its thread would be running when the workers fork.
    with (
        tqdm(total=total, initial=run.finished(), unit=" documents", delay=1, leave=False) as bar,
        ticking(lambda: bar.update(run.finished() - bar.n), seconds=0.5),
    ):
        yield


def _summary(run: "Run") -> str:
    counts, manifest = run.counts, run.manifest
    lines = [
        f"{counts.read:,} documents read: {counts.done:,} {'done' if manifest else 'to do'}, "
        f"{counts.unchanged:,} unchanged, {counts.rejected:,} rejected.",
        *(f"  {n:,} {label}" for name, label in _DETAILS.items() if (n := getattr(counts, name))),
    ]
    if run.columns.read:
        lines.append(f"Text was read from the columns {_listed(run.columns.read)}.")
    if run.columns.left_out:
        lines.append(f"Not read, unless named by --text-column: {_listed(run.columns.left_out)}.")
    if manifest is None:
        return "\n".join([*lines, "This was a dry run: nothing was written."])
    lines.append(f"{counts.characters:,} characters in {counts.seconds:.1f} s.")
    lines += [f"{run.job.out} holds:", *_table_lines(manifest.rows)]
    if counts.rejected:
        lines.append(f"The causes of the rejects are in {run.job.out}/rejects.")
    return "\n".join(lines)


def _listed(names: list[str]) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {more} more" if more > 0 else "")


def _table_lines(rows: dict[str, int]) -> Iterator[str]:
    """The tables that have rows, three to a line."""
    cells = [f"{n:>11,} {table:<13}" for table, n in rows.items() if n or table == "documents"]
    return ("".join(cells[start : start + 3]).rstrip() for start in range(0, len(cells), 3))
