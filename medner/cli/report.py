"""Write a report of a run: one HTML file with a sample, or a folder with the full edition."""

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

_HEADERS = ("patient_id", "doc_id", "id")


def main(parser: ArgumentParser, arguments: Sequence[str]) -> int:
    add = parser.add_argument
    add("folder", metavar="DIR", help="the --out folder of medner run")
    add("--out", default="report.html", metavar="FILE.html|FOLDER", help="by default %(default)s")
    add("--counts-only", action="store_true", help="leave out all text, terms and file names")
    add("--patient", action="append", default=[], metavar="ID", help="only this one; repeatable")
    add("--patients", type=Path, metavar="FILE", help="only those whose ids are its first column")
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
    from medner.sources.rows import read_rows

    cells = (row.cells[0].strip() for row in read_rows(path, names=_HEADERS))
    return [cell for cell in cells if cell and cell.lower() not in _HEADERS]
