"""Documents from CSV, TSV and workbooks: tables with a header somewhere near the top."""

import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, tee
from typing import BinaryIO

from medner.errors import UsageError
from medner.sources import limits
from medner.sources.broken_rows import BrokenRows
from medner.sources.columns import distinct_names, expected_names
from medner.sources.decoding import mended
from medner.sources.fields import NoProseError, ShortRow, read_fields
from medner.sources.headers import find_header, is_later_header
from medner.sources.layouts import Fields
from medner.sources.lines import Lines
from medner.sources.records import Part, ReadOptions, Record, Reject
from medner.sources.rows import (
    HEADER_ROWS,
    Row,
    delimited_rows,
    find_separator,
    has_escapes,
    sheets,
)
from medner.sources.signatures import format_of_bytes

_NO_HEADER = "the table has no header that can be told from its data, and "


class _Table:
    """A table whose header has been found among its first rows."""

    def __init__(self, head: Sequence[Row], options: ReadOptions) -> None:
        self._options = options
        self._expected = expected_names(options)
        readable = [row._replace(cells=[*map(mended, row.cells)]) for row in head]
        self.header = find_header(readable, self._expected)
        self.names = distinct_names(self.header.cells)

    def below_header(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Exports that were joined repeat their header."""
        line, cells = self.header.line, self.header.cells
        return (row for row in rows if row.line > line and row.cells[: len(cells)] != cells)

    def is_header(self, row: Row) -> bool:
        return is_later_header(row, self.names, self._expected)

    def named(self, rows: Iterable[Row]) -> Iterator[tuple[list[str], Row]]:
        """Each row of data, after the names in the nearest header above it."""
        names = self.names
        for row in rows:
            if row.line <= self.header.line:
                continue
            if row.cells[: len(self.names)] == self.header.cells:
                names = self.names
            elif self.is_header(row):
                names = distinct_names(row.cells)
            else:
                yield names, row

    def explained(self, records: Iterator[Record]) -> Iterator[Record]:
        try:
            yield from records
        except UsageError as error:
            if self.header.line:
                raise
            raise type(error)(_NO_HEADER + str(error)) from None


class _Delimited(_Table):
    def __init__(self, stream: BinaryIO, options: ReadOptions) -> None:
        self.lines = Lines(stream, options.encoding)
        self._separator = find_separator(self.lines, expected_names(options))
        self._escaped = has_escapes(self.lines)
        head = list(islice(self.rows(Part()), HEADER_ROWS))
        super().__init__(head, options)
        self.broken = BrokenRows(self.names, list(self.below_header(head)))

    def rows(self, part: Part) -> Iterator[Row]:
        self.lines.seek(part)
        return delimited_rows(self.lines, self._separator, escaped=self._escaped)

    def fields(self, part: Part) -> Iterator[Fields | Reject]:
        for names, row in self.broken.mend(self.named(self.rows(part))):
            if row.fault:
                yield row.fault
            elif len(row.cells) > len(names) and row.width > len(names):
                detail = f"Line {row.line} has {row.width} cells, but the header has {len(names)}."
                yield Reject("bad_record", detail)
            elif len(row.cells) >= len(names):
                yield dict(zip(names, row.cells, strict=False))
            elif row.has_line_end:
                yield ShortRow(zip(names, row.cells, strict=False))
            else:
                yield Reject("bad_record", f"The file ends in the middle of line {row.last_line}.")


def split_delimited(
    stream: BinaryIO, start: Part, options: ReadOptions, target_bytes: int
) -> list[Part]:
    """A file stays whole if a row's meaning depends on the rows above it."""
    table = _Delimited(stream, options)
    is_regular = True

    def last_lines() -> Iterator[int]:
        nonlocal is_regular
        for row in table.below_header(table.rows(start)):
            if table.is_header(row) or table.broken.is_piece(row):
                is_regular = False
                return
            yield row.last_line

    parts = table.lines.cut(last_lines(), start, target_bytes=target_bytes)
    return parts if is_regular else [Part()]


def read_delimited(stream: BinaryIO, part: Part, options: ReadOptions) -> Iterator[Record]:
    table = _Delimited(stream, options)
    return table.explained(read_fields(table.fields, part, options, table.names))


def read_workbook(stream: BinaryIO, part: Part, options: ReadOptions) -> Iterator[Record]:
    """Every sheet of notes. A sheet without prose, such as a list of codes, is passed over."""
    data = limits.read_whole(stream, limits.MAX_BINARY_BYTES)
    if format_of_bytes(data, options.encoding) in ("txt", "json"):
        yield from read_delimited(io.BytesIO(data), part, options)
        return
    errors: dict[str, UsageError] = {}
    found = False
    for name, rows in sheets(data, options.encoding):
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


def _read_sheet(rows: Iterator[Row], options: ReadOptions) -> Iterator[Record]:
    head = list(islice(rows, HEADER_ROWS))
    table = _Table(head, options)
    fields = (_sheet_fields(names, row) for names, row in table.named(chain(head, rows)))
    # One pass gives the sample and the other the records.
    passes = list(tee(fields))
    return table.explained(read_fields(lambda _: passes.pop(), Part(), options, table.names))


def _sheet_fields(names: list[str], row: Row) -> Fields:
    """A sheet stores no empty cells at a row's end, and a remark may stand beside the table."""
    beside = (f"column {number}" for number in range(len(names) + 1, len(row.cells) + 1))
    return dict.fromkeys(names, "") | dict(zip(chain(names, beside), row.cells, strict=False))
