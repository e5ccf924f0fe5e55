"""Tables of results that were pasted into a note, in any order of columns."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from typing import NamedTuple

import numpy as np

from medner.batch import Batch
from medner.rules.columns import holds, preceding
from medner.rules.layouts import Known, Name, in_notes, with_names
from medner.rules.pack import RulePack
from medner.rules.patterns import any_of
from medner.rules.quantities import Place
from medner.rules.results.cells import Cell, CellReader, Shape
from medner.rules.results.collection import Laid
from medner.rules.results.prose import Results
from medner.rules.results.result import Numbers, Result
from medner.spans import Spans

_LONGEST_LINE = 200
_LONGEST_NAME = 30
_VALUED = (Shape.NUMBER, Shape.LIMIT, Shape.RANGE, Shape.OUTCOME)
_VALUED_COLUMNS = ("result", "reference", "low", "high", "earlier")
_RULER = re.compile(r"[-=_|+:─━┼ ]*")
_NAME = re.compile(r"(?:.*:(?=.))?(?:\d\d?[.、)])?[*★☆△#]*(.+?)(?:\(([^()]*)\))?[:*]?")
_HAN = re.compile("[一-鿿]")


class _Column(NamedTuple):
    """One that holds numbers or outcomes."""

    role: str
    day: date | None = None


class _Row(NamedTuple):
    name: Place
    results: Results
    rest: list[Place]
    """Its other cells, in which nothing is an entity."""


def add_pasted_tables(batch: Batch, rules: RulePack) -> Batch:
    lines = _short_lines(batch)
    if not len(lines):
        return batch
    reader = _TableReader(batch, rules)
    rows = [*reader.rows(lines)]
    if not rows:
        return batch
    laid: dict[int, Results] = {}
    for row in rows:
        laid[row.name[1]] = laid.get(row.name[1], ()) + row.results
    names = [Name(*row.name, reader.type_of(row.name)) for row in rows]
    noise = [*reader.headers, *(place for row in rows for place in row.rest)]
    return with_names(batch, names, "test", noise).with_reading(Laid(laid))


def _short_lines(batch: Batch) -> Spans:
    """The lines of notes that are no sentences."""
    codes = batch.text.codes
    ends = np.flatnonzero(codes == ord("\n"))
    lines = Spans(preceding(ends, -1) + 1, ends)
    lines = lines[(lines.length > 2) & (lines.length < _LONGEST_LINE)]
    lines = lines[~holds(Spans(lines.start, lines.end - 1), np.flatnonzero(codes == ord("。")))]
    return lines[in_notes(batch, lines.start)]


class _TableReader:
    def __init__(self, batch: Batch, rules: RulePack) -> None:
        self._batch = batch
        self._text = batch.text.string
        self._rules = rules
        self._known: list[Known] = []
        self.headers: list[Place] = []

    def rows(self, lines: Spans) -> Iterator[_Row]:
        """A header holds for the lines after it, up to the first that is no row."""
        text, cells_of = self._text, self._rules.compiled(CellReader).cells
        documents = self._batch.text.document_of(lines.start).tolist()
        columns: list[_Column] | None = None
        across: list[Cell] = []
        follows = (-1, -1)
        for start, end, document in zip(
            lines.start.tolist(), lines.end.tolist(), documents, strict=True
        ):
            if start - follows[0] > 2 or document != follows[1]:
                columns, across = None, []
            follows = end, document
            if _RULER.fullmatch(text, start, end):
                continue
            cells = cells_of(text, start, end - (text[end - 1] == "。"))
            if rows := self._under_names(across, cells) or self._rows_of(cells, columns):
                yield from rows
            elif (header := self._header(start, end, cells)) is not None:
                columns, across = header, []
                self.headers.append((start, end))
            else:
                columns, across = columns if len(cells) == 1 else None, cells

    def type_of(self, name: Place) -> str:
        known = self._test_in(*name)
        return known.type if known else "lab_test"

    def _test_in(self, start: int, end: int) -> Name | None:
        if not self._known:
            found = (self._batch.matches, self._batch.entities)
            self._known = [Known(each, each.is_type("exam", "lab_test")) for each in found]
        return self._known[0].last_in(start, end) or self._known[1].last_in(start, end)

    def _header(self, start: int, end: int, cells: list[Cell]) -> list[_Column] | None:
        if any(cell.shape in _VALUED for cell in cells):
            return None
        table = self._rules["table_headers"]
        words = self._rules.compiled(_header_word).finditer(self._text, start, end)
        placed = [
            (found.start(), _Column(table.name_of[found[0]]), len(found[0])) for found in words
        ]
        dates = [cell for cell in cells if cell.shape == Shape.DATE and cell.as_result]
        placed += [(c.start, _Column("result", c.as_result.day), c.end - c.start) for c in dates]  # type: ignore[union-attr]
        roles = {column.role for _, column, _ in placed}
        is_filled = 3 * sum(size for *_, size in placed) > 2 * sum(c.end - c.start for c in cells)
        if not (is_filled and "result" in roles and len(roles) > 1):
            return None
        return [column for _, column, _ in sorted(placed) if column.role in _VALUED_COLUMNS]

    def _rows_of(self, cells: list[Cell], columns: list[_Column] | None) -> list[_Row]:
        """A line may hold two tests side by side."""
        shapes = {cell.shape for cell in cells}
        if columns is None and not (Shape.WORDS in shapes and self._looks_like_row(cells, shapes)):
            return []
        if columns and columns.count(_Column("result")) == 2:
            columns = columns[: len(columns) // 2]
        parts = [*_by_test(cells)]
        rows = [self._row(names, rest, columns) for names, rest in parts]
        if columns is None and not all(rows):
            return []
        return [row for row in rows if row]

    def _looks_like_row(self, cells: list[Cell], shapes: set[Shape]) -> bool:
        """Without a header it takes a value, and a range, a flag or a bar besides."""
        count = sum(cell.shape in _VALUED for cell in cells)
        has_bars = "|" in self._text[cells[0].end : cells[-1].start]
        is_full = shapes & {Shape.RANGE, Shape.LIMIT} and count > 1
        return count > 0 and bool(is_full or has_bars or shapes & {Shape.FLAG, Shape.UNIT})

    def _row(
        self, names: list[Cell], rest: list[Cell], columns: list[_Column] | None
    ) -> _Row | None:
        valued = [cell for cell in rest if cell.shape in _VALUED]
        if not valued or not (name := self._name(names)):
            return None
        place, label = name
        roles = _roles(valued, columns)
        told = [cell for cell in rest if cell.shape in (Shape.UNIT, Shape.FLAG, Shape.DATE)]
        shared = [label, *(_moved(c.as_result, c.start) for c in told if c.as_result)]
        shared += _references(valued, roles)
        results = [
            _completed(_moved(cell.as_result, cell.start), column, shared, rest[-1].end)
            for cell, column in zip(valued, roles, strict=True)
            if column.role in ("result", "earlier") and cell.as_result
        ]
        if not results:
            return None
        if columns is None and not self._is_plainly_a_test(place, valued, results[0]):
            return None
        others = [(names[0].start, place[0]), (place[1], rest[-1].end)]
        return _Row(place, tuple(results), others[columns is None :])

    def _is_plainly_a_test(self, name: Place, valued: list[Cell], result: Result) -> bool:
        known = self._test_in(*name)
        is_known = known is not None and known[:2] == name
        has_range = result.low is not None or result.high is not None
        return len(valued) <= 2 and (is_known or (has_range and result.has_unit))

    def _name(self, cells: list[Cell]) -> tuple[Place, Result] | None:
        """Of a code and a name, the Chinese one; and the unit in its bracket."""
        chinese = [cell for cell in cells if _HAN.search(self._text, cell.start, cell.end)]
        chosen = chinese[-1:] or cells
        found = chosen and _NAME.fullmatch(self._text, chosen[0].start, chosen[-1].end)
        if not found or len(found[1]) > _LONGEST_NAME or not any(map(str.isalpha, found[1])):
            return None
        label = Result((0, 0), max(found.start(2), 0))
        if found[2] and self._rules.compiled(Numbers).add_unit(label, self._text):
            return found.span(1), label if label.end == found.end(2) else Result((0, 0), 0)
        return found.span(1), label

    def _under_names(self, above: list[Cell], cells: list[Cell]) -> list[_Row]:
        """A line of values under a line of names, perhaps after a date."""
        valued = [cell for cell in cells if cell.shape in _VALUED and cell.as_result]
        if len(valued) < 2 or not len(valued) <= len(above) <= len(valued) + 2:
            return []
        heads = above[-len(valued) :]
        if cells[-len(valued) :] != valued or any(cell.shape in _VALUED for cell in above):
            return []
        names = [name for head in heads if (name := self._name([head]))]
        if len(names) < len(heads) or 2 * sum(bool(self._test_in(*n)) for n, _ in names) <= len(
            names
        ):
            return []
        dates = [cell.as_result for cell in cells if cell.shape == Shape.DATE and cell.as_result]
        return [
            _Row(
                place,
                (_completed(value, _Column("result"), [label, *dates], cell.end),),
                [cell[1:3]],
            )
            for (place, label), cell in zip(names, valued, strict=True)
            if cell.as_result and (value := _moved(cell.as_result, cell.start))
        ]


def _by_test(cells: list[Cell]) -> Iterator[tuple[list[Cell], list[Cell]]]:
    """The cells that name each test, and those after them. A row's number is left out."""
    names: list[Cell] = []
    rest: list[Cell] = []
    for cell in cells:
        if cell.shape != Shape.WORDS:
            if names or cell.shape == Shape.DATE:
                rest.append(cell)
            continue
        if names and any(other.shape in _VALUED for other in rest):
            yield names, rest
            names, rest = [], []
        names.append(cell)
    if names:
        yield names, rest


def _roles(valued: list[Cell], columns: list[_Column] | None) -> list[_Column]:
    """By the header where each of its columns is filled, and otherwise by the cells' shapes."""
    if columns and len(columns) == len(valued):
        return columns
    if columns and len(columns) == len(valued) - 1 and valued[-1].shape == Shape.NUMBER:
        return [*columns, _Column("other")]  # the number of the row beside it
    likeliest = min(valued, key=lambda c: (c.shape == Shape.RANGE, c.shape == Shape.LIMIT))
    is_only_a_reference = columns and len(columns) > 1 and likeliest.shape == Shape.RANGE
    result = None if is_only_a_reference else likeliest
    return [_Column("result" if cell is result else "reference") for cell in valued]


def _references(valued: list[Cell], roles: list[_Column]) -> Iterator[Result]:
    for cell, (role, _) in zip(valued, roles, strict=True):
        if role == "reference" and cell.as_reference:
            yield _moved(cell.as_reference, cell.start)
        elif role in ("low", "high") and cell.as_result:
            yield replace(Result((0, 0), 0), **{role: cell.as_result.value})


def _completed(result: Result, column: _Column, shared: list[Result], end: int) -> Result:
    """A value with what the row's other cells say of it."""
    result.day, result.is_aside, result.end = (
        column.day,
        column.role == "earlier",
        max(end, result.end),
    )
    of_all = ("unit", "unlisted_unit", "low", "high")
    for name in of_all if result.is_aside else (*of_all, "flag", "direction", "day"):
        for other in shared:
            if getattr(result, name) is None:
                setattr(result, name, getattr(other, name))
    return result


def _moved(result: Result, by: int) -> Result:
    """A copy whose places count from the start of the whole text."""
    places = {name: getattr(result, name) for name in ("words", "flag", "unlisted_unit")}
    moved = {name: place and (place[0] + by, place[1] + by) for name, place in places.items()}
    return replace(result, end=result.end + by, **moved)


def _header_word(rules: RulePack) -> re.Pattern[str]:
    return re.compile(any_of(rules["table_headers"].words))
