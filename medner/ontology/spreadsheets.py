"""Concepts from a table with or without a header, a word list, or jieba's user dictionary."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.entities import standard_type
from medner.ontology.concepts import CATEGORY, Fields, malformed, matches
from medner.ontology.names import TYPES
from medner.ontology.wording import bundled_rows
from medner.sources.columns import name_key
from medner.sources.decoding import REPLACEMENT
from medner.sources.rows import HEADER_ROWS, Row, read_rows

_CODE = r"[A-Za-z:_.-]*\d[!-~†]*"
_HAN = r"\p{Han}"
_SAMPLE_ROWS = 1000

_Layout = dict[str, list[int]]
"""The columns of each field. Only synonyms may have several."""


def read_table(path: Path) -> Fields:
    rows = read_rows(path, names=[name for names in _headers().values() for name in names])
    for number, header in enumerate(rows[:HEADER_ROWS]):
        # Rows above a header are a title, and so narrower than it.
        is_top = all(_filled(row) < _filled(header) for row in rows[:number])
        if is_top and (layout := _named_layout(path, header)):
            body = [row for row in rows[number + 1 :] if row.cells != header.cells]
            return _fields(path, body, layout, len(header.cells))
    width = int(np.median([_filled(row) for row in rows[:_SAMPLE_ROWS]] or [1]) + 0.5)
    if width == 1:
        return _word_list(path, rows)
    title = next(number for number, row in enumerate(rows) if _filled(row) > 1)
    layout = _guessed_layout(path, rows[title:][:_SAMPLE_ROWS])
    width = max(width, *(columns[0] + 1 for columns in layout.values()))
    return _fields(path, rows[title:], layout, width)


def _named_layout(path: Path, header: Row) -> _Layout | None:
    """The layout that a row gives if it is a header. Earlier names in columns.tsv are preferred."""
    free = {
        column: re.sub(r"\(.*\)", "", name_key(cell)) for column, cell in enumerate(header.cells)
    }
    layout: _Layout = {}
    for field, names in _headers().items():
        found = [[column for column, key in free.items() if fnmatchcase(key, n)] for n in names]
        columns = (
            sorted(set().union(*found)) if field == "synonyms" else next(filter(None, found), [])
        )
        if field == "name" and len(columns) > 1:
            raise malformed(path, header.line, "Several columns hold names. Call one `name`.")
        if columns:
            layout[field] = columns if field == "synonyms" else columns[:1]
            free = {column: key for column, key in free.items() if column not in layout[field]}
    # A row such as `血压,诊断` is data.
    if "name" in layout:
        is_label = _is_type(header.cells[layout["name"][0]]) and len(layout) < _filled(header)
        return None if is_label and len(layout) == 1 else layout
    if len(layout) > 1 or "concept_id" in layout and _filled(header) > 1:
        raise malformed(path, header.line, "No column holds the names. Call one `name`.")
    return None


def _guessed_layout(path: Path, rows: Sequence[Row]) -> _Layout:
    """Tell codes, names and types by their look. Whole numbers after the name are counts."""
    layout: _Layout = {}
    cells = _Cells(rows)
    for number in range(int(cells.widths.max())):
        column = cells.column(number)
        values = column.filter(pc.not_equal(column, ""))
        if not len(values):
            continue
        if matches(values, f"^{_CODE}$").mean() > 0.5:
            is_count = "name" in layout and matches(values, r"^\d+$").all()
            # Of a row number and a code, the code comes second.
            if not is_count and not ("name" in layout and "concept_id" in layout):
                layout["concept_id"] = [number]
        elif np.mean([_is_type(value) for value in values.to_pylist()]) > 0.8:
            layout["type"] = [number]
        elif "name" not in layout:
            layout["name"] = [number]
        elif (
            matches(values, _HAN).any()
            or "concept_id" not in layout
            and len(layout) == 1
            and not matches(values, "^[a-z]{1,4}$").all()
        ):
            layout = {}
            break
    if "name" not in layout:
        fix = (
            "Add a header, with the columns concept_id, name, and any of type, synonyms, parent_id."
        )
        raise malformed(path, rows[0].line, f"It is unclear what the columns hold. {fix}")
    return layout


def _word_list(path: Path, rows: Sequence[Row]) -> Fields:
    """One term a line: alone, after its code, or before jieba's count and tag."""
    rows = [
        row._replace(cells=[" ".join(row.cells)]) if len(row.cells) > 1 else row for row in rows
    ]
    lines = _fields(path, rows, {"name": [0]}, 1)["name"]
    lines = lines.filter(~matches(lines, "^#"))
    coded = rf"^(?P<concept_id>{_CODE})[\s\x{{3000}}]+(?P<name>.+)$"
    if len(lines) and matches(lines, coded).mean() > 0.9:
        parts = pc.extract_regex(lines, coded).flatten()
        return {"concept_id": parts[0].fill_null(""), "name": pc.coalesce(parts[1], lines)}
    is_entry = matches(lines, rf"{_HAN}.*\s|\s\d+\s+[a-z]+$")
    entry = r"^(?P<name>.+?)(?:\s+\d+)?(?:\s+(?P<tag>[a-z_]+))?$"
    names, tags = pc.extract_regex(pc.if_else(is_entry, lines, None), entry).flatten()
    labels = pa.array([*filter(_is_type, tags.drop_null().unique().to_pylist())], pa.string())
    return {"name": pc.coalesce(names, lines), "type": pc.if_else(pc.is_in(tags, labels), tags, "")}


def _fields(path: Path, rows: Sequence[Row], layout: _Layout, width: int) -> Fields:
    cells = _Cells(rows)
    fields = {
        field: pc.binary_join_element_wise(*map(cells.column, columns), "|")
        if field != "synonyms"
        else pc.binary_join_element_wise(*(_barred(cells.column(c)) for c in columns), "|")
        for field, columns in layout.items()
    }
    beyond = np.zeros(len(rows), np.bool_)
    for row in np.flatnonzero(cells.widths > width):
        beyond[row] = any(map(str.strip, rows[row].cells[width:]))
    faults = {
        f"It has more than {width} cells. Quote a cell that holds the separator.": beyond,
        "It has no name. Add one, or delete the line.": matches(fields["name"], "^$"),
        "It has invalid bytes. Save the file as UTF-8.": matches(fields["name"], REPLACEMENT),
    }
    for cause, faulty in faults.items():
        if faulty.any():
            raise malformed(path, rows[faulty.argmax()].line, cause)
    if "concept_id" in fields and len(fields["concept_id"].unique()) < len(rows):
        return _merged(path, rows, fields)
    return fields


def _merged(path: Path, rows: Sequence[Row], fields: Fields) -> Fields:
    """One row for each id. In a table without synonyms, an id's later names are its synonyms."""
    blank = [""] * len(rows)
    ids, names, synonyms, parents = (
        fields[field].to_pylist() if field in fields else [*blank]
        for field in ("concept_id", "name", "synonyms", "parent_id")
    )
    first_rows: dict[str | int, int] = {}
    for row, concept_id in enumerate(ids):
        first = first_rows.setdefault(concept_id or row, row)
        if names[row] != names[first]:
            if "synonyms" in fields:
                cause = f"The id {concept_id} has another name on line {rows[first].line}."
                raise malformed(path, rows[row].line, f"{cause} Keep one, or change the id.")
            synonyms[row] = names[row]
        for lists in (synonyms, parents) if first != row else ():
            lists[first] = "|".join(dict.fromkeys(f"{lists[first]}|{lists[row]}".split("|")))
    fields = {**fields, "synonyms": pa.array(synonyms), "parent_id": pa.array(parents)}
    return {field: column.take(list(first_rows.values())) for field, column in fields.items()}


class _Cells:
    def __init__(self, rows: Sequence[Row]) -> None:
        lists = pa.array([row.cells for row in rows], pa.list_(pa.string()))
        self._starts = lists.offsets.to_numpy()[:-1]
        self._values = pc.utf8_trim_whitespace(lists.values)
        self.widths = lists.value_lengths().to_numpy()

    def column(self, number: int) -> pa.Array:
        """Empty where a row ends before it."""
        rows = pa.array(self._starts + number, mask=self.widths <= number)
        return self._values.take(rows).fill_null("")


def _barred(synonyms: pa.Array) -> pa.Array:
    """Lists joined by a bar. A column without any may use semicolons, commas or line breaks."""
    if matches(synonyms, r"\|").any():
        return synonyms
    return pc.replace_substring_regex(synonyms, r"(\D)[,，]|[;；、\n]", r"\1|")


def _is_type(label: str) -> bool:
    return standard_type(label.strip()) in (*TYPES, CATEGORY)


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


@cache
def _headers() -> dict[str, list[str]]:
    return {field: names.split("|") for field, names in bundled_rows("columns.tsv")}
