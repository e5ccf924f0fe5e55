"""Tells a table's header from its data. Data is never taken for names, which messages quote."""

import csv
import io
import re
from collections.abc import Collection, Sequence
from itertools import chain, islice, pairwise, takewhile, zip_longest
from statistics import median_high

from medner.sources.columns import (
    expected_names,
    has_name,
    has_role,
    is_name,
    is_prose,
    known_names,
    name_key,
)
from medner.sources.readable import HAN
from medner.sources.records import ReadOptions, is_null
from medner.sources.rows import HEADER_ROWS, Row

NUMBER_OR_CODE = re.compile(r"[A-Za-z_-]*\d[ -~年月日时分岁床]*")

_LONGEST_NAME = 64
_FIRST_SEPARATOR = re.compile(r'[\w" ]{0,64}([\t,|])')
_EXPORT_SAMPLE_CHARACTERS = 100_000
_SURE, _LIKELY = 1.0, 0.5


def find_header(head: Sequence[Row], expected: Collection[str]) -> Row:
    """The header among a table's first rows. Rows above it are a title.

    A header of two rows comes as one, on the line of the lower. A table without one gets a header
    of empty names, on line 0.
    """
    rows = [row for row in head if row.cells]
    if not rows:
        return Row(0, 0, [])
    if not (header := _main_header(rows, expected)).line:
        return header
    at = rows.index(header)
    if at + 2 < len(rows) and _is_lower_tier(rows[at + 1], header, rows[at + 2 :], expected):
        return _merged(header, rows[at + 1], expected)
    if at and _is_upper_tier(rows[at - 1], header):
        return _merged(rows[at - 1], header, expected)
    return header


def _main_header(rows: Sequence[Row], expected: Collection[str]) -> Row:
    width = median_high(row.width for row in rows)
    # Among the notes, a name such as 病程记录 is a value.
    top = takewhile(lambda row: not _holds_note(row, rows, expected), rows)
    named = [row for row in top if _is_named(row, rows, expected)]
    for row in named:
        if row.filled >= min(width, 2):
            return row
    # A title is narrower than the table, or leaves most of its cells empty.
    wide = (row for row in rows if row.width >= width and row.filled >= width / 2)
    header = next(chain(named, wide, rows))
    if named or _is_header(header, rows):
        return header
    return Row(0, 0, [""] * max(len(row.cells) for row in rows))


def is_later_header(row: Row, names: Sequence[str], expected: Collection[str]) -> bool:
    """Whether a row opens another export, which may have other columns or another order."""
    if max(map(len, row.cells), default=0) > _LONGEST_NAME:  # as it is in most rows
        return False
    cells = [cell for cell in row.cells if cell]
    if not all(map(is_name, cells)):
        return False
    known = {*map(name_key, names), *expected, *known_names("id")}
    sure = sum(name_key(cell) in known or _has_name_ending(cell) for cell in cells)
    return sure >= max(len(cells) * 0.6, min(len(names), 2)) and has_name(cells, known)


def is_export(text: str) -> bool:
    """Whether a text file is a table of notes: a header that names their text, and even rows."""
    if not (separator := _FIRST_SEPARATOR.match(text)):
        return False
    head = io.StringIO(text[:_EXPORT_SAMPLE_CHARACTERS], newline="")
    header, *rows = islice(filter(None, csv.reader(head, delimiter=separator[1])), HEADER_ROWS)
    expected = expected_names(ReadOptions())
    return (
        {len(row) for row in rows[:-1] or rows} == {len(header)}  # The last may be cut.
        and has_name(header, expected)
        and is_later_header(Row(1, 1, header), (), expected)
    )


def column(rows: Sequence[Row], number: int) -> list[str]:
    return [cell.strip() for row in rows for cell in row.cells[number : number + 1] if cell.strip()]


def _is_lower_tier(row: Row, upper: Row, below: Sequence[Row], expected: Collection[str]) -> bool:
    """It names the columns of a group, or says in other words what the row above does."""
    cells = [(number, cell.strip()) for number, cell in enumerate(row.cells) if cell.strip()]
    if len(cells) < 2 or row.cells == upper.cells:
        return False
    if any(not is_name(cell) or NUMBER_OR_CODE.fullmatch(cell) for _, cell in cells):
        return False
    if any(cell in column(below, number) for number, cell in cells):
        return False
    sure = sum(_is_known(cell, expected) or _has_name_ending(cell) for _, cell in cells)
    if any(not column([upper], number) for number, _ in cells) and (sure or cells[0][0] > 0):
        return True
    is_latin = all(cell.isascii() and not is_null(cell) for _, cell in cells)
    return 2 * sure > len(cells) or (is_latin and sure > 0 and _is_header(row, [row, *below]))


def _is_upper_tier(row: Row, lower: Row) -> bool:
    """It names the columns that the lower row leaves empty, or gives each one's code."""
    if row.filled < 2 or not all(map(is_name, row.cells)) or re.search("[:：]", "".join(row.cells)):
        return False
    gaps = [number for number in range(row.width) if not column([lower], number)]
    has_codes = "".join(row.cells).isascii() and row.filled == lower.filled
    return (bool(gaps) or has_codes) and all(column([row], number) for number in gaps)


def _merged(upper: Row, lower: Row, expected: Collection[str]) -> Row:
    """The lower name of each column, unless only the upper one is known and is not a group's."""
    names = []
    pairs = list(
        zip_longest(map(str.strip, upper.cells), map(str.strip, lower.cells), fillvalue="")
    )
    for (top, name), (next_top, next_name) in pairwise([*pairs, ("", "")]):
        is_group = next_name and next_top in ("", top)
        is_better = _is_known(top, expected) and not _is_known(name, expected) and not is_group
        names.append(top if is_better or not name else name)
    return lower._replace(cells=names)


def _is_known(cell: str, expected: Collection[str]) -> bool:
    is_known = has_name([cell], expected) or has_role(cell, "id")
    return is_known and not has_role(cell, "also_a_value")


def _is_named(row: Row, rows: Sequence[Row], expected: Collection[str]) -> bool:
    names = [cell for cell in row.cells if has_name([cell], expected)]
    if len(names) == 1 and row.filled > 1 and has_role(names[0], "also_a_value"):
        return _is_header(row, rows)
    return bool(names)


def _holds_note(row: Row, rows: Sequence[Row], expected: Collection[str]) -> bool:
    others = [other for other in rows if other.cells != row.cells]
    return row.filled > 1 and any(
        is_prose([cell]) and is_prose(column(others, number)) and not has_name([cell], expected)
        for number, cell in enumerate(row.cells)
    )


def _is_header(row: Row, rows: Sequence[Row]) -> bool:
    """Whether a row's cells stand out from their columns more than they recur in them."""
    cells = [cell.strip() for cell in row.cells]
    if sum(not is_name(cell) for cell in cells) > row.width // 8:
        return False
    below = [other for other in rows if other.line > row.line and other.cells != row.cells]
    is_latin = "".join(cells).isascii()
    if not below and is_latin:
        return True
    columns = [(cell, column(below, number)) for number, cell in enumerate(cells) if cell]
    return sum(_evidence(cell, values, is_latin) for cell, values in columns) >= _SURE


def _evidence(cell: str, below: Sequence[str], in_latin_row: bool) -> float:
    """How surely a cell names its column. A note may be short too, or be called 复诊记录."""
    if cell in below or (NUMBER_OR_CODE.fullmatch(cell) and not in_latin_row):
        return -_SURE
    key, endings = name_key(cell).rstrip("0123456789"), known_names("likely_ending")
    if _has_name_ending(cell) or key in endings or has_role(cell, "id"):
        return _SURE
    if key.endswith(endings):
        return 0 if any(value.endswith(endings) for value in below) else _LIKELY
    if not below or has_role(cell, "also_a_value"):
        return 0
    if cell.isascii() and all(map(HAN.search, below)):
        return _SURE if in_latin_row else _LIKELY * cell.islower()  # HIV is a value.
    is_word = not NUMBER_OR_CODE.match(cell)
    return _SURE if is_word and all(map(NUMBER_OR_CODE.fullmatch, below)) else 0


def _has_name_ending(cell: str) -> bool:
    return name_key(cell).rstrip("0123456789").endswith(known_names("name_ending"))
