"""Documents from CSV, TSV and xlsx: tables with a header somewhere near the top."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile, tee, zip_longest
from statistics import median_high
from typing import BinaryIO

from medner.errors import UsageError
from medner.sources.columns import (
    Fields,
    NoProseError,
    distinct_names,
    expected_names,
    has_name,
    heads,
    is_name,
    is_prose,
    read_fields,
)
from medner.sources.lines import Lines
from medner.sources.records import Part, ReadOptions, Record, Reject
from medner.sources.rows import HEADER_ROWS, Row, delimited_rows, find_separator, sheets


class _Delimited:
    """A CSV or TSV file whose header has been found."""

    def __init__(self, stream: BinaryIO, options: ReadOptions) -> None:
        self.lines = Lines(stream)
        self._separator = find_separator(self.lines, expected_names(options))
        head = list(islice(delimited_rows(self.lines, self._separator), HEADER_ROWS))
        self.header = find_header(head, expected_names(options))

    def rows(self, part: Part) -> Iterator[Row]:
        self.lines.seek(part)
        return _below(self.header, delimited_rows(self.lines, self._separator))


def split_delimited(
    stream: BinaryIO, start: Part, options: ReadOptions, target_bytes: int
) -> list[Part]:
    table = _Delimited(stream, options)
    return table.lines.cut(
        (row.last_line for row in table.rows(start)), start, target_bytes=target_bytes
    )


def read_delimited(stream: BinaryIO, part: Part, options: ReadOptions) -> Iterator[Record]:
    table = _Delimited(stream, options)
    names = distinct_names(table.header.cells)
    return read_fields(lambda start: _fields(names, table.rows(start)), part, options, names)


def read_workbook(stream: BinaryIO, part: Part, options: ReadOptions) -> Iterator[Record]:
    """Every sheet of notes. A sheet without prose, such as a list of codes, is passed over."""
    errors: dict[str, UsageError] = {}
    found = False
    for name, rows in sheets(stream):
        try:
            for record in _read_sheet(rows, options):
                found = True
                yield record._replace(position=f"{name}#{record.position}")
        except UsageError as error:
            errors[name] = error
    with_prose = {name: e for name, e in errors.items() if not isinstance(e, NoProseError)}
    if errors and not found:
        raise next(iter((with_prose or errors).values()))
    for name, unread in with_prose.items():
        yield Reject("no_text", f"The sheet was not read: {unread}", name)


def find_header(head: Sequence[Row], expected: Collection[str]) -> Row:
    """The header among a table's first rows. Rows above it are a title."""
    rows = [row for row in head if row.cells]
    if not rows:
        return Row(0, 0, [])
    width = median_high(map(_width, rows))
    # Among the notes, a name such as 病程记录 is a value.
    top = takewhile(lambda row: not _holds_note(row, rows, expected), rows)
    named = [row for row in top if has_name(row.cells, expected)]
    for row in named:
        if _filled(row) >= min(width, 2):
            return row
    # A title is narrower than the table, or leaves most of its cells empty.
    wide = (row for row in rows if _width(row) >= width and _filled(row) >= width / 2)
    header = next(chain(named, wide, rows))
    if named or _is_header(header, list(_below(header, rows))):
        return header
    has_prose = any(is_prose([cell]) for row in rows for cell in row.cells)
    raise (UsageError if has_prose else NoProseError)(
        "the table has no header that can be told from its data. Add a first row that names the "
        "columns, one of them `text`. If it has one, name the text's column with --text-column."
    )


def _holds_note(row: Row, rows: Sequence[Row], expected: Collection[str]) -> bool:
    others = [other for other in rows if other.cells != row.cells]
    return _filled(row) > 1 and any(
        is_prose([cell]) and is_prose(_column(others, number)) and not has_name([cell], expected)
        for number, cell in enumerate(row.cells)
    )


def _is_header(row: Row, below: Sequence[Row]) -> bool:
    """Whether more of a row's cells stand out from their columns than recur in them."""
    cells = [cell.strip() for cell in row.cells]
    if sum(not is_name(cell) for cell in cells) > _width(row) // 8:
        return False
    if not below and "".join(cells).isascii():
        return True
    columns = [(cell, _column(below, number)) for number, cell in enumerate(cells)]
    return sum(heads(cell, column) - (cell in column) for cell, column in columns) > 0


def _column(rows: Sequence[Row], number: int) -> list[str]:
    return [cell.strip() for row in rows for cell in row.cells[number : number + 1] if cell.strip()]


def _read_sheet(rows: Iterator[Row], options: ReadOptions) -> Iterator[Record]:
    head = list(islice(rows, HEADER_ROWS))
    header = find_header(head, expected_names(options))
    names = distinct_names(header.cells)

    def fields(row: Row) -> Fields:
        # A sheet stores no empty cells at a row's end, and a remark may stand beside the table.
        beside = (f"column {number}" for number in range(len(names) + 1, len(row.cells) + 1))
        return dict(zip_longest(chain(names, beside), row.cells, fillvalue=""))

    # One pass gives the sample and the other the records.
    passes = list(tee(map(fields, _below(header, chain(head, rows)))))
    return read_fields(lambda _: passes.pop(), Part(), options, names)


def _below(header: Row, rows: Iterable[Row]) -> Iterator[Row]:
    """The rows of data. Exports that were joined repeat their header."""
    width = len(header.cells)
    return (row for row in rows if row.line > header.line and row.cells[:width] != header.cells)


def _fields(names: Sequence[str], rows: Iterable[Row]) -> Iterator[Fields | Reject]:
    for row in rows:
        if row.fault:
            yield row.fault
        elif len(row.cells) > len(names) and _width(row) > len(names):
            detail = f"Line {row.line} has {_width(row)} cells, but the header has {len(names)}."
            yield Reject("bad_record", detail)
        elif len(row.cells) < len(names) and not row.has_line_end:
            yield Reject("bad_record", f"The file ends in the middle of line {row.last_line}.")
        else:
            yield dict(zip(names, row.cells, strict=False))


def _width(row: Row) -> int:
    return max((number for number, cell in enumerate(row.cells, 1) if cell.strip()), default=0)


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)
