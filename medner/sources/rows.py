"""Rows of strings from CSV, TSV and workbooks, with their line numbers."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

from medner.errors import UsageError
from medner.sources import limits
from medner.sources.columns import SAMPLE_RECORDS, has_name, name_key
from medner.sources.lines import Lines, too_long
from medner.sources.records import Part, Reject, UnreadableError

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".et")
HEADER_ROWS = 30
"""How far down a header may stand."""

_SEPARATORS = "\t,;|，\x01"  # The last is Hive's.
_NO_SEPARATOR = "\x1f"
_SEPARATOR_SAMPLE_CHARACTERS = 50_000
# What a database's client prints around the rows.
_REMARK = re.compile(
    r"SQL>.*|\(?\d+ (?:rows?|行)[\w .]{0,20}\)?。?"
    r"|\d+ rows? in set.*|COPY .* FROM stdin;|\\\.|\x1a"
    r"|已选择 ?\d+ ?行。?|(?:完成时间|Completion time): .*"
)
_ESCAPE_SAMPLE_CHARACTERS = 250_000
# Chinese beside the backslash tells it from those of a path or of RTF.
_SIGN_OF_ESCAPES = re.compile(
    r'\\(?:(?<=[^\0-\x7f].)(?:\r?\n|\t|"[^\0-,;|])|(?<=\r.)\n|["\n][^\0-\x7f])'
)
_SIGN_OF_PLAIN_BACKSLASHES = re.compile(r'""[^\0-\x7f]|\{""|:\\[^\\\n"nrt]|\{\\rtf')
_ESCAPE = re.compile(r"\\\r\n|\\.|\r\Z")
# MySQL leaves the first half of CR LF bare.
_PLAIN_ESCAPES = {
    r"\n": "\\\n",
    r"\r": "\\\r",
    r"\t": "\\\t",
    r"\0": "",
    "\\\r\n": "\\\n",
    r"\N": r"\\N",
    "\r": "\\\r",
}
_RULE = re.compile(r"\+?---[-+= ]*")

# The default is shorter than a book.
csv.field_size_limit(limits.MAX_DOCUMENT_CHARACTERS)


class Row(NamedTuple):
    line: int
    """Where the row starts, from 1."""
    last_line: int
    cells: list[str]
    fault: Reject | None = None
    """Why the row could not be parsed. It then has no cells."""
    has_line_end: bool = True

    @property
    def width(self) -> int:
        """How many cells there are up to the last that is not empty."""
        return max((n for n, cell in enumerate(self.cells, 1) if cell.strip()), default=0)

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


def read_rows(path: Path, *, names: Collection[str] = ()) -> list[Row]:
    """The non-empty rows of a small table, or of a workbook's first sheet that has any.

    `names` are column names to expect, which settle the separator of a ragged table.
    """
    try:
        with path.open("rb") as stream:
            if path.suffix.lower() in WORKBOOK_SUFFIXES:
                data = limits.read_whole(stream, limits.MAX_BINARY_BYTES)
                rows = next(filter(None, (list(sheet) for _, sheet in sheets(data))), [])
            else:
                lines = Lines(stream)
                rows = list(delimited_rows(lines, find_separator(lines, {*map(name_key, names)})))
    except OSError as error:
        raise UsageError(f"Can't read {path}: {error.strerror}.") from None
    except (UnreadableError, BadZipFile, KeyError) as error:
        raise UsageError(f"Can't read {path}: {error}") from None
    if fault := next((row.fault for row in rows if row.fault), None):
        raise UsageError(f"Can't read {path}: {fault.detail}")
    return rows


def delimited_rows(lines: Lines, separator: str, *, escaped: bool = False) -> Iterator[Row]:
    """The non-empty rows from here on. A stray quote never swallows the rows after it."""
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            taken.append(line.removeprefix("\ufeff"))  # Files that were joined keep their marks.
            yield taken[-1]

    reader = _parse(remembered(), separator, escaped=escaped)
    while True:
        first = lines.number + 1
        taken.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = None
        if cells is None or len(taken[-1]) > limits.MAX_DOCUMENT_CHARACTERS:
            rows = (_lone_row(line, number, separator) for number, line in enumerate(taken, first))
            yield from (row for row in rows if row.fault or _is_data(row.cells))
        elif _is_data(cells):
            yield Row(first, lines.number, cells, None, taken[-1].endswith(("\r", "\n")))


def find_separator(lines: Lines, expected: Collection[str]) -> str:
    """The separator that sets an expected name apart, else the one that gives the evenest rows."""
    head = lines.text.read(_SEPARATOR_SAMPLE_CHARACTERS)
    lines.seek(Part())
    samples = {s: _sample(head, s) for s in (_NO_SEPARATOR, *_SEPARATORS)}

    def headers(separator: str) -> list[list[str]]:
        return [row for row in samples[separator][:HEADER_ROWS] if has_name(row, expected)]

    def evenness(separator: str) -> float:
        widths = Counter(len(row) for row in samples[separator] if len(row) > 1)
        return max(widths.values()) / len(samples[separator]) if widths else 0

    ranked = sorted(_SEPARATORS, key=evenness, reverse=True)
    named = (s for s in ranked if any(len(row) > 1 for row in headers(s)))
    # Sentences hold commas too, so a table of one column may look like a ragged one.
    least = 0.9 if headers(_NO_SEPARATOR) else 0.3
    even = (s for s in ranked if s.isascii() and evenness(s) > least)
    best = next(chain(named, even), _NO_SEPARATOR)
    is_spaced = {row[1][:1] for row in samples[best] if len(row) > 1} == {" "}
    return f"{best} " if is_spaced else best


def has_escapes(lines: Lines) -> bool:
    """Whether backslashes protect line ends and quotes, as MySQL and PostgreSQL write them."""
    head = lines.text.read(_ESCAPE_SAMPLE_CHARACTERS)
    lines.seek(Part())
    return bool(_SIGN_OF_ESCAPES.search(head)) and not _SIGN_OF_PLAIN_BACKSLASHES.search(head)


def sheets(data: bytes, encoding: str | None = None) -> Iterator[tuple[str, Iterator[Row]]]:
    """The name and the non-empty rows of each sheet of a workbook."""
    from medner.sources.workbooks import read_sheets

    for name, values in read_sheets(data, encoding):
        rows = (Row(line, line, cells) for line, cells in enumerate(values, 1))
        yield name, (row for row in rows if _is_filled(row.cells))


def _parse(
    lines: Iterable[str], separator: str, *, strict: bool = True, escaped: bool = False
) -> Iterator[list[str]]:
    """A separator is one character, and a space after it where the file puts one there."""
    is_spaced = separator.endswith(" ")
    return csv.reader(
        map(_with_plain_escapes, lines) if escaped else lines,
        delimiter=separator[0],
        escapechar="\\" if escaped else None,
        skipinitialspace=is_spaced,
        strict=strict,
    )


def _with_plain_escapes(line: str) -> str:
    r"""To the parser a backslash only protects the next character, so that \n would be n."""
    return _ESCAPE.sub(lambda found: _PLAIN_ESCAPES.get(found[0], found[0]), line)


def _sample(head: str, separator: str) -> list[list[str]]:
    rows = _parse(io.StringIO(head, newline=""), separator, strict=False)
    return list(islice(filter(_is_data, rows), SAMPLE_RECORDS))


def _lone_row(line: str, number: int, separator: str) -> Row:
    """One line of a stretch whose quotes don't pair up, read by itself."""
    if len(line) > limits.MAX_DOCUMENT_CHARACTERS:
        return Row(number, number, [], too_long(number))
    try:
        return Row(number, number, next(_parse([line], separator)))
    except csv.Error:
        cells = line.rstrip("\r\n").split(separator)
    # Writers that never quote leave a cell such as `"头痛"三天` as it is.
    if all(cell.count('"') % 2 == 0 for cell in cells):
        return Row(number, number, cells)
    detail = f"Line {number} has a quote that is not closed. The file may be cut off."
    return Row(number, number, [], Reject("bad_record", detail))


def _is_filled(cells: Sequence[str]) -> bool:
    return any(map(str.strip, cells))


def _is_data(cells: Sequence[str]) -> bool:
    if not _is_filled(cells) or (len(cells) == 1 and _REMARK.fullmatch(cells[0])):
        return False
    return not (_RULE.match(cells[0]) and _RULE.fullmatch("".join(cells)))
