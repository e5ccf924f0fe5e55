"""Show the entities of one text."""

import json
import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence

from medner.cli.options import add_model_options, settings_from


def main(parser: ArgumentParser, arguments: Sequence[str]) -> int:
    parser.add_argument("text", metavar="TEXT", help="the text, or - to read standard input")
    parser.add_argument("--json", action="store_true", help="print the entities as a JSON array")
    add_model_options(parser)
    parser.set_defaults(device="cpu")  # a GPU takes longer to start than one text takes
    options = parser.parse_args(arguments)

    from medner.exports.display import to_terminal
    from medner.extractor import Extractor
    from medner.sources.decoding import decode

    data = sys.stdin.buffer.read() if options.text == "-" else os.fsencode(options.text)
    tables = Extractor(settings_from(options))(decode(data))
    if options.json:
        rows = tables["entities"].to_pylist(maps_as_pydicts="strict")
        print(json.dumps(rows, ensure_ascii=False, indent=2))
    else:
        print(to_terminal(tables, colour=sys.stdout.isatty() and not os.environ.get("NO_COLOR")))
    return 0
