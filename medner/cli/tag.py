"""Show the entities of one text."""

import json
import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence

from medner.cli.options import add_model_options, settings_from
from medner.cli.startup import import_array_libraries


def main(parser: ArgumentParser, arguments: Sequence[str]) -> int:
    parser.add_argument("text", metavar="TEXT", help="the text, or - to read standard input")
    parser.add_argument("--json", action="store_true", help="print the entities as a JSON array")
    add_model_options(parser)
    parser.set_defaults(device="cpu")  # a GPU takes longer to start than one text takes
    options = parser.parse_args(arguments)

    import_array_libraries()
    from medner.exports.display import to_terminal
    from medner.extractor import Extractor

    tables = Extractor(settings_from(options))(_text(options.text))
    if options.json:
        rows = tables["entities"].to_pylist(maps_as_pydicts="strict")
        print(json.dumps(rows, ensure_ascii=False, indent=2, default=str))
    else:
        print(to_terminal(tables, colour=sys.stdout.isatty() and not os.environ.get("NO_COLOR")))
    return 0


def _text(argument: str) -> str:
    if argument != "-":
        return argument.encode(errors="replace").decode()
    from medner.sources.decoding import decode

    return decode(sys.stdin.buffer.read())
