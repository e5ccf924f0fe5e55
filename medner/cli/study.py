"""Write what a paper needs on the prescriptions for a disease, with a herb, or of a formula."""

from argparse import ArgumentParser
from collections.abc import Sequence


def main(parser: ArgumentParser, arguments: Sequence[str]) -> int:
    add = parser.add_argument
    add("folder", metavar="DIR", help="the --out folder of medner run")
    add("--out", required=True, metavar="DIR2", help="a folder for the CSV files and the page")
    add("--treats", metavar="TERM", help="a disease, symptom or pattern, and its narrower kinds")
    add("--herb", metavar="TERM", help="a herb, under any of its names")
    add("--formula", metavar="TERM", help="a formula, under any of its names")
    add("--dynasty", action="append", default=[], metavar="NAME", help="only this; repeatable")
    add("--book", action="append", default=[], metavar="TITLE", help="only this; repeatable")
    options = vars(parser.parse_args(arguments))

    from medner.study.selection import Question
    from medner.study.writing import write_study

    folder, out = options.pop("folder"), options.pop("out")
    count = write_study(folder, Question(**options), out=out)
    print(f"Wrote {out}, on {count:,} prescriptions. Open its index.html.")
    return 0
