"""Picks a command, runs it, and turns its errors into a message and an exit code."""

import argparse
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from medner.errors import MednerError

# Only the chosen command's module is imported, which keeps start-up short.
COMMANDS = {
    "run": "turn notes and books into Parquet tables",
    "tag": "show the entities of one text",
    "link": "link a list of terms to concepts",
    "report": "write an HTML report of an output, or a full edition to read",
    "export": "convert a run's output for a graph, FHIR, OMOP or an annotation tool",
    "study": "tabulate the prescriptions for a disease, a herb or a formula",
    "diff": "show what changed between two outputs",
    "deidentify": "copy an output without names, numbers and true dates",
    "forget": "erase a patient or a document from an output",
    "train": "train a model from a recipe",
    "eval": "score a model against labelled texts",
    "embed": "train character and word vectors",
}


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    name = _command_parser().parse_args(arguments[:1]).command
    # Imports make many objects and no garbage, so collecting as often as usual is wasted.
    gc.set_threshold(200_000)
    # torch's threads would spin while they wait, which makes training crawl on a busy machine.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # So would numpy's, whose products are too small to share out. The workers are processes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    command = import_module(f"medner.cli.{name}")
    parser = argparse.ArgumentParser(
        prog=f"medner {name}", description=command.__doc__, allow_abbrev=False
    )
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger("medner").setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the locale may lack Chinese
    try:
        exit_code = command.main(parser, arguments[1:])
        sys.stdout.flush()
        return exit_code
    except MednerError as error:
        print(f"medner {name}: {error}", file=sys.stderr)
        return error.exit_code
    except BrokenPipeError:  # The reader has left, as `head` does. Python flushes again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    finally:
        gc.freeze()  # or Python would sweep through all those objects before it exits


def _command_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="medner",
        description="Chinese hospital notes and TCM classics to tables of entities and relations.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser
