"""Write one HTML file that shows a run's counts and a sample of its documents."""

from argparse import ArgumentParser
from collections.abc import Sequence


def main(parser: ArgumentParser, arguments: Sequence[str]) -> int:
    add = parser.add_argument
    add("folder", metavar="DIR", help="the --out folder of medner run")
    add("--out", default="report.html", metavar="FILE.html", help="by default %(default)s")
    add("--counts-only", action="store_true", help="leave out all text, terms and file names")
    options = parser.parse_args(arguments)

    from medner.exports.report.page import write_report

    confidential = write_report(**vars(options))
    print(f"Wrote {options.out}.")
    if confidential:
        print("It holds patient text. For a page without any, add --counts-only.")
    return 0
