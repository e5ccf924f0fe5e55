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


def read_sheets(data: bytes, encoding: str | None = None) -> Iterator[Sheet]:
    """The name and the rows of each sheet."""
    match format_of_bytes(data, encoding):
        case "package":
            with open_package(data) as package:
                is_xlsx = "xl/workbook.xml" in package.namelist()
            return _xlsx_sheets(data) if is_xlsx else _binary_sheets(data)
        case "compound":
            refuse_password(data)
            return _binary_sheets(data)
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

    with closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book:
        for sheet in book.worksheets:
            # Some writers declare a wrong size, to which openpyxl would cut the sheet.
            sheet.reset_dimensions()
            yield sheet.title, ([_shown(cell) for cell in row] for row in sheet.iter_rows())


def _shown(cell: Any) -> str:
    if isinstance(cell.value, str):
        # A carriage return is stored as _x000D_.
        return re.sub("_x(00[01][0-9A-F])_", lambda code: chr(int(code[1], 16)), cell.value)
    shown = as_string(cell.value)
    if shown.isdigit() and not cell.number_format.strip("0"):
        return shown.zfill(len(cell.number_format))
    return shown


def _binary_sheets(data: bytes) -> Iterator[Sheet]:
    import python_calamine

    try:
        book = python_calamine.load_workbook(io.BytesIO(data))
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False)
            yield name, ([*map(as_string, row)] for row in rows)
    except python_calamine.PasswordError:
        raise UnreadableError("encrypted", "The file has a password. Save it without.") from None
    except python_calamine.CalamineError:
        raise UnreadableError("damaged", "The workbook is cut off or damaged.") from None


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
