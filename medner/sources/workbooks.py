"""The cells of whatever Excel opens: its own formats, OpenDocument, its 2003 XML, and HTML."""

import io
import re
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from typing import Any

from medner.sources.markup import Element, parse_xml
from medner.sources.office import open_package, refuse_password
from medner.sources.pages import mime_pages, page_roots, table_rows
from medner.sources.records import UnreadableError, as_string
from medner.sources.signatures import format_of_bytes

Sheet = tuple[str, Iterator[list[str]]]

_EXCEL = "{urn:schemas-microsoft-com:office:spreadsheet}"
_MOST_COLUMNS = 16_384
_MERGE = re.compile(rb'mergeCell ref="([A-Z]{1,3}\d+:[A-Z]{1,3}\d+)"')
_NO_PROSE = re.compile(r"[^。，；]{1,24}")


def read_sheets(data: bytes, encoding: str | None = None) -> Iterator[Sheet]:
    """The name and the rows of each sheet."""
    match format_of_bytes(data, encoding):
        case "package":
            with open_package(data) as package:
                is_xlsx = "xl/workbook.xml" in package.namelist()
            return _xlsx_sheets(data) if is_xlsx else _binary_sheets(data)
        case "compound":
            refuse_password(data)
            return _binary_sheets(data, tells_merges=True)
        case "xml":
            return _xml_sheets(parse_xml(data, encoding))
        case "html":
            return _html_sheets([data], encoding)
        case "mht":
            return _html_sheets(mime_pages(data), encoding)
    raise UnreadableError("damaged", "The file is not a workbook, as its suffix says it is.")


def _xlsx_sheets(data: bytes) -> Iterator[Sheet]:
    """calamine is faster, but doesn't give the format that shows an id's leading zeros."""
    import openpyxl
    from openpyxl.utils import range_boundaries

    with closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book:
        for sheet in book.worksheets:
            # Some writers declare a wrong size, to which openpyxl would cut the sheet.
            sheet.reset_dimensions()
            rows = ([_shown(cell) for cell in row] for row in sheet.iter_rows())
            with sheet._get_source() as xml:  # When it streams, openpyxl skips the merges.
                merges = [range_boundaries(ref.decode()) for ref in _MERGE.findall(xml.read())]
            lasts = {(top - 1, left - 1): bottom - 1 for left, top, _, bottom in merges}
            yield sheet.title, _filled_down(rows, lasts)


def _shown(cell: Any) -> str:
    if isinstance(cell.value, str):
        # A carriage return is stored as _x000D_.
        return re.sub("_x(00[01][0-9A-F])_", lambda code: chr(int(code[1], 16)), cell.value)
    shown = as_string(cell.value)
    if shown.isdigit() and not cell.number_format.strip("0"):
        return shown.zfill(len(cell.number_format))
    return shown


def _binary_sheets(data: bytes, *, tells_merges: bool = False) -> Iterator[Sheet]:
    import python_calamine

    try:
        book = python_calamine.load_workbook(io.BytesIO(data))
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=tells_merges)
            rows = ([*map(as_string, row)] for row in sheet.to_python(skip_empty_area=False))
            merges = sheet.merged_cell_ranges if tells_merges else []
            yield name, _filled_down(rows, {first: last[0] for first, last in merges})
    except python_calamine.PasswordError:
        raise UnreadableError("encrypted", "The file has a password. Save it without.") from None
    except python_calamine.CalamineError:
        raise UnreadableError("damaged", "The workbook is cut off or damaged.") from None


def _filled_down(
    rows: Iterator[list[str]], last_rows: dict[tuple[int, int], int]
) -> Iterator[list[str]]:
    """A short cell that is merged downward, such as a patient's id, holds for each of its rows.

    `last_rows` gives where each merge ends, by its first row and column. A note stays in one row.
    """
    carried: dict[int, tuple[str, int]] = {}
    for number, row in enumerate(rows):
        carried = {column: cell for column, cell in carried.items() if cell[1] >= number}
        if any(row):
            for column, (text, _) in carried.items():
                row += [""] * (column + 1 - len(row))
                row[column] = row[column] or text
        for column, text in enumerate(row):
            if (number, column) in last_rows and _NO_PROSE.fullmatch(text):
                carried[column] = text, last_rows[number, column]
        yield row


def _xml_sheets(root: Element) -> Iterator[Sheet]:
    if root.tag != f"{_EXCEL}Workbook":
        raise UnreadableError("damaged", "The file is XML but no workbook. Rename it to .xml.")
    for sheet in root.iter(f"{_EXCEL}Worksheet"):
        yield sheet.get(f"{_EXCEL}Name", ""), map(_xml_cells, sheet.iter(f"{_EXCEL}Row"))


def _xml_cells(row: Element) -> list[str]:
    """Empty cells are left out, and the next one then gives its column."""
    cells: list[str] = []
    for cell in row.iterchildren(f"{_EXCEL}Cell"):
        number = min(int(cell.get(f"{_EXCEL}Index", 0)), _MOST_COLUMNS)
        cells += [""] * (number - 1 - len(cells))
        value = cell.find(f"{_EXCEL}Data")
        text = "" if value is None else "".join(value.itertext())
        if text and value.get(f"{_EXCEL}Type") == "DateTime":
            text = as_string(datetime.fromisoformat(text))
        cells += [text, *[""] * min(int(cell.get(f"{_EXCEL}MergeAcross", 0)), _MOST_COLUMNS)]
    return cells


def _html_sheets(pages: list[bytes], encoding: str | None) -> Iterator[Sheet]:
    roots = (root for page in pages for root in page_roots(page, encoding))
    # A table that holds tables only lays the page out.
    tables = [table for root in roots for table in root.xpath(".//table[not(.//table)]")]
    if not tables:
        raise UnreadableError("no_text", "The file is a web page without a table.")
    for number, table in enumerate(tables, 1):
        yield f"table {number}", table_rows(table)
