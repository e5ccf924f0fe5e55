"""Convert a run's output for a graph database, FHIR, OMOP or an annotation tool."""

import signal
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError
from collections.abc import Sequence

_NEXT_STEP = {
    "neo4j": "Load it by running import.sh there.",
    "rdf": "Load it into any RDF store.",
    "fhir": "It holds one NDJSON file for each type of resource, as a bulk import takes them.",
    "omop": "Load NOTE_NLP.csv. Export to this folder again to keep its ids.",
    "label-studio": "Use config.xml as the labelling interface, and import tasks.json.",
    "brat": "Put it in brat's data folder.",
}


def main(parser: ArgumentParser, arguments: Sequence[str]) -> int:
    parser.argument_default = SUPPRESS
    add = parser.add_argument
    add("folder", metavar="DIR", help="the --out folder of medner run")
    add("--to", required=True, choices=_NEXT_STEP)
    add("--out", required=True, metavar="DIR2", help="a folder; for rdf, also a .ttl or .nt file")
    add("--with-text", action="store_true", help="add the texts; for omop, the snippets")
    add("--with-meta", action="store_true", help="neo4j, rdf: add each record's other fields")
    add("--book", action="append", metavar="TITLE", help="neo4j, rdf: only this book; repeatable")
    add("--no-mentions", action="store_true", help="neo4j, rdf: leave out the MENTIONS edges")
    add("--least-confident", action="store_true", help="label-studio, brat: those documents first")
    add("--limit", type=_positive, metavar="N", help="label-studio, brat: only N documents")
    options = parser.parse_args(arguments)

    from medner.exports.export import export

    # So that the unfinished files are removed when a scheduler stops the job.
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        export(**vars(options))
    finally:
        signal.signal(signal.SIGTERM, usual)
    print(f"Wrote {options.out}. {_NEXT_STEP[options.to]}")
    return 0


def _positive(argument: str) -> int:
    if not argument.isdecimal() or not int(argument):
        raise ArgumentTypeError(f"{argument} is not a whole number above 0")
    return int(argument)
