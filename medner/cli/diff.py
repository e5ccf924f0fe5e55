"""Show what changed between two outputs, by type and term."""

import json
from argparse import ArgumentParser
from collections.abc import Sequence
from typing import Any
from unicodedata import east_asian_width


def main(parser: ArgumentParser, arguments: Sequence[str]) -> int:
    parser.epilog = "reread counts mentions with another assertion, subject, temporality or value."
    parser.add_argument("old", metavar="OLD", help="the --out folder of a run")
    parser.add_argument("new", metavar="NEW", help="that of another")
    parser.add_argument("--limit", type=int, default=50, metavar="N", help="terms; by default 50")
    parser.add_argument("--json", action="store_true", help="print the same as a JSON object")
    options = parser.parse_args(arguments)
    if options.limit < 0:
        parser.error("--limit must not be negative")

    from medner.exports.diff import compare

    found = compare(options.old, options.new, limit=options.limit)
    if options.json:
        print(json.dumps(found._asdict(), ensure_ascii=False, indent=2))
        return 0
    print(f"{found.documents_added:,} texts only in NEW, {found.documents_removed:,} only in OLD.")
    _print_table([row for row in found.tables if row["old"] != row["new"]])
    if not found.changed_terms:
        print("The entities are the same.")
        return 0
    _print_table(found.types)
    _print_table(found.terms)
    if left_out := found.changed_terms - len(found.terms):
        print(f"\n{left_out:,} more terms changed. Raise --limit to see them.")
    return 0


def _print_table(rows: list[dict[str, Any]]) -> None:
    if not rows:
        return
    is_text = [isinstance(value, str) for value in rows[0].values()]
    lines = [[*rows[0]], *([_shown(value) for value in row.values()] for row in rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    print()
    for line in lines:
        gaps = (" " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True))
        cells = zip(line, gaps, is_text, strict=True)
        print("  ".join(cell + gap if left else gap + cell for cell, gap, left in cells))


def _shown(value: str | int) -> str:
    """A control character in a term must not reach the terminal."""
    if isinstance(value, int):
        return f"{value:,}"
    return "".join(character if character.isprintable() else " " for character in value)


def _width(text: str) -> int:
    return sum(1 + (east_asian_width(character) in "WF") for character in text)
