"""Write a report of a run: one HTML file with a sample, or a folder with the full edition."""

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from medner.errors import UsageError

_HEADERS = ("patient_id", "患者编号", "患者ID", "病人ID", "doc_id", "id")


def main(parser: ArgumentParser, arguments: Sequence[str]) -> int:
    add = parser.add_argument
    add("folder", metavar="DIR", help="the --out folder of medner run")
    add("--out", default="report.html", metavar="FILE.html|FOLDER", help="by default %(default)s")
    add("--counts-only", action="store_true", help="leave out all text, terms and file names")
    add("--patient", action="append", default=[], metavar="ID", help="only this one; repeatable")
    add("--patients", type=Path, metavar="FILE", help="only those in a list of ids")
    options = parser.parse_args(arguments)

    from medner.exports.report.page import write_report

    patients = options.patient + (_ids_in(options.patients) if options.patients else [])
    if options.patients and not patients:
        parser.error(f"{options.patients} holds no id")
    confidential = write_report(
        options.folder, out=options.out, counts_only=options.counts_only, patients=patients
    )
    page = Path(options.out)
    print(f"Wrote {page / 'index.html' if page.is_dir() else page}.")
    if confidential:
        print("It holds patient text. For a page without any, add --counts-only.")
    return 0


def _ids_in(path: Path) -> list[str]:
    """The column under one of the usual headers, or without a header the only one."""
    from medner.sources.columns import name_key
    from medner.sources.rows import read_rows

    rows, column = [row.cells for row in read_rows(path, names=_HEADERS)], 0
    for number, cells in enumerate(rows):
        names = [*map(name_key, cells)]
        if header := next((key for key in map(name_key, _HEADERS) if key in names), None):
            rows, column = rows[number + 1 :], names.index(header)
            break
    else:
        if any(len(cells) > 1 for cells in rows):
            raise UsageError(f"{path} has several columns. Name the one with the ids patient_id.")
    return [cell.strip() for cells in rows for cell in cells[column : column + 1] if cell.strip()]
