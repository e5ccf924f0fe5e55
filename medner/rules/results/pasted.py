"""Tables of results that were pasted into a note, in any order of columns."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from medner.rules.layouts import Layout, Name
from medner.rules.lazy import deferred
from medner.rules.pack import RulePack
from medner.rules.patterns import any_of
from medner.rules.quantities import Place, moved
from medner.rules.results.cells import Cell, CellReader, Shape
from medner.rules.results.collection import Laid
from medner.rules.results.prose import Results
from medner.rules.results.result import Numbers, Result

_SHORT_LINE = deferred(r"\n([^。\n]{3,199}+。?)(?=\n)")
_PARTS_CELLS = deferred("[ |│┃丨]")
_LONGEST_NAME = 30
_VALUED = (Shape.NUMBER, Shape.LIMIT, Shape.RANGE, Shape.OUTCOME)
_VALUED_COLUMNS = ("result", "reference", "low", "high", "earlier")
_RULER = deferred(r"[-=_|+:─━┼ ]*")
_NAME = deferred(r"(?:.*:(?=.))?(?:\d\d?[.、)])?[*★☆△#]*(.+?)(?:\(([^()]*)\))?[:*]?")
_HAN = deferred("[一-鿿]")


class _Column(NamedTuple):
    """One that holds numbers or outcomes."""

    role: str
    day: date | None = None


class _Row(NamedTuple):
    name: Place
    results: Results
    rest: list[Place]
    """Its other cells, in which nothing is an entity."""


def find_pasted_tables(layout: Layout, rules: RulePack) -> Laid:
    reader, laid = _TableReader(layout, rules), Laid({})
    for row in reader.rows():
        start, end = row.name
        known = reader.test_in(start, end)
        layout.add([Name(start, end, known.type if known else "lab_test")])
        layout.noise += row.rest
        laid.results[end] = laid.results.get(end, ()) + row.results
    return laid


def _short_lines(layout: Layout) -> Iterator[Place]:
    """The lines of notes that may be a table's. Commas part cells only in a block of lines."""
    text, document_ends = layout.text, set(layout.batch.text.documents.end.tolist())
    for line in _SHORT_LINE.finditer(f"\n{text}"):
        start, end = line.start(), line.end() - 1
        is_alone = (start == 0 or start in document_ends) and end + 1 in document_ends
        is_prose = (is_alone or text[end - 1] == "。") and not _PARTS_CELLS.search(line[1])
        if not is_prose and layout.is_in_note(start):
            yield start, end


class _TableReader:
    def __init__(self, layout: Layout, rules: RulePack) -> None:
        self._layout, self._text, self._rules = layout, layout.text, rules

    def rows(self) -> Iterator[_Row]:
        """A header holds for the lines after it, up to the first that is no row."""
        text, documents = self._text, self._layout.batch.text.documents.end.data
        columns: list[_Column] | None = None
        across: list[Cell] = []
        last_end, last_document = -1, -1
        for start, end in _short_lines(self._layout):
            document = bisect_right(documents, start)
            if start - last_end > 2 or document != last_document:
                columns, across = None, []
            last_end, last_document = end, document
            if _RULER.fullmatch(text, start, end):
                continue
            cells = self._rules.compiled(CellReader).cells(
                text, start, end - (text[end - 1] == "。")
            )
            if rows := self._under_names(across, cells) or self._rows_of(cells, columns):
                yield from rows
            elif (header := self._header(start, end, cells)) is not None:
                columns, across = header, []
                self._layout.noise.append((start, end))
            else:
                columns, across = columns if len(cells) == 1 else None, cells

    def test_in(self, start: int, end: int) -> Name | None:
        tagged = self._layout.known("exam", "lab_test")
        return self._layout.terms.last_in(start, end) or tagged.last_in(start, end)

    def _header(self, start: int, end: int, cells: list[Cell]) -> list[_Column] | None:
        if any(cell.shape in _VALUED for cell in cells):
            return None
        table = self._rules["table_headers"]
        words = self._rules.compiled(_header_word).finditer(self._text, start, end)
        placed = [
            (found.start(), _Column(table.name_of[found[0]]), len(found[0])) for found in words
        ]
        placed += [
            (cell.start, _Column("result", cell.as_result.day), cell.end - cell.start)
            for cell in cells
            if cell.shape == Shape.DATE and cell.as_result
        ]
        roles = {column.role for _, column, _ in placed}
        is_filled = 3 * sum(size for *_, size in placed) > 2 * sum(c.end - c.start for c in cells)
        if not (is_filled and "result" in roles and len(roles) > 1):
            return None
        return [
            column
            for _, column, _ in sorted(placed, key=lambda each: each[0])
            if column.role in _VALUED_COLUMNS
        ]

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
        if "/" in self._text[slice(*name)] and result.value is None:  # ALT/AST 285/274 is two.
            return False
        known = self.test_in(*name)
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
        known = sum(self.test_in(*place) is not None for place, _ in names)
        if len(names) < len(heads) or 2 * known <= len(names):
            return []
        dates = [cell.as_result for cell in cells if cell.shape == Shape.DATE and cell.as_result]
        rows = []
        for (place, label), cell in zip(names, valued, strict=True):
            assert cell.as_result
            value = _moved(cell.as_result, cell.start)
            result = _completed(value, _Column("result"), [label, *dates], cell.end)
            rows.append(_Row(place, (result,), [(cell.start, cell.end)]))
        return rows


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
        elif role == "low" and cell.as_result:
            yield Result((0, 0), 0, low=cell.as_result.value)
        elif role == "high" and cell.as_result:
            yield Result((0, 0), 0, high=cell.as_result.value)


def _completed(result: Result, column: _Column, shared: list[Result], end: int) -> Result:
    """A value with what the row's other cells say of it."""
    result.day, result.is_aside = column.day, column.role == "earlier"
    result.end = max(end, result.end)
    of_all = ("unit", "unlisted_unit", "low", "high")
    for name in of_all if result.is_aside else (*of_all, "flag", "direction", "day"):
        for other in shared:
            if getattr(result, name) is None:
                setattr(result, name, getattr(other, name))
    return result


def _moved(result: Result, by: int) -> Result:
    """A copy whose places count from the start of the whole text."""
    return replace(
        result,
        words=moved(result.words, by),
        end=result.end + by,
        flag=result.flag and moved(result.flag, by),
        unlisted_unit=result.unlisted_unit and moved(result.unlisted_unit, by),
    )


def _header_word(rules: RulePack) -> re.Pattern[str]:
    return re.compile(any_of(rules["table_headers"].words))
