"""Carries the rows of every table over to the redacted texts."""

import re
from collections.abc import Callable, Collection, Sequence
from datetime import date
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from medner.folding import fold_terms
from medner.privacy import columns
from medner.privacy.documents import Redacted, Redactor
from medner.privacy.identifiers import OLDEST_AGE
from medner.privacy.moving import moved, shows_great_age
from medner.schemas import STRING, Tables

_OFFSETS_IN_ID = re.compile(r":(\d+)(?::(\d+))?(?=:|$)")

_Origin = tuple[Redacted, int]
"""A row's document, and where the row starts in it."""


def _new_id(document: Redacted, old: str) -> str:
    def new_offsets(match: re.Match[str]) -> str:
        end = f":{document.redaction.end(int(match[2]))}" if match[2] else ""
        return f":{document.redaction.start(int(match[1]))}{end}"

    return document.doc_id + _OFFSETS_IN_ID.sub(new_offsets, old[len(document.old["doc_id"]) :])


BY_CELL: dict[str, Callable[[Redacted, Any], Any]] = {
    "doc_id": lambda document, _: document.doc_id,
    "start_char": lambda document, old: document.redaction.start(old),
    "end_char": lambda document, old: document.redaction.end(old),
    "age": lambda document, old: old if document.is_classic else min(old, OLDEST_AGE + 1),
    **dict.fromkeys(columns.PLACES, _new_id),
    **dict.fromkeys(columns.OF_BOOKS, lambda document, old: old if document.is_classic else None),
}


class RowMapper:
    """Takes all rows of some documents, but for those of the documents table."""

    def __init__(self, documents: Sequence[Redacted], tables: Tables, redactor: Redactor) -> None:
        self._documents = {document.old["doc_id"]: document for document in documents}
        self._tables, self._redactor = tables, redactor
        entities = tables["entities"]
        self._gone = entities["entity_id"].filter(self._touching(entities)).combine_chunks()
        valued = entities.filter(entities["value_text"].is_valid())
        values = self._column(valued, "value_text", self._origins(valued))
        is_misread = pc.not_equal(valued["value_text"], values)
        self._misread = valued["entity_id"].filter(is_misread).combine_chunks()
        self._precisions = _precisions(entities)

    def tables(self) -> Tables:
        return {name: self._table(name, rows) for name, rows in self._tables.items() if len(rows)}

    def _table(self, table: str, rows: pa.Table) -> pa.Table:
        rows = self._without_gone(table, rows)
        origins = self._origins(rows)
        new = {name: self._column(rows, name, origins) for name in rows.column_names}
        is_misread = _among(rows, ["entity_id"], self._misread)
        for name in columns.WORDS_OF_READINGS & new.keys():
            is_misread = pc.or_(is_misread, pc.not_equal(rows[name], new[name]).fill_null(False))
        for name in columns.READINGS & new.keys():
            if new[name].type != STRING:
                new[name] = pc.if_else(is_misread, None, new[name])
        return pa.table(new, schema=rows.schema)

    def _without_gone(self, table: str, rows: pa.Table) -> pa.Table:
        if table == "words":
            return rows.filter(pc.invert(self._touching(rows)))
        is_gone = _among(rows, ["entity_id", "head_id", "tail_id"], self._gone)
        if table != "prescriptions":
            return rows.filter(pc.invert(is_gone))
        unnamed = {name: pc.if_else(is_gone, None, rows[name]) for name in columns.NAMES_OF_ENTITY}
        return pa.table({name: rows[name] for name in rows.column_names} | unnamed)

    def _column(self, rows: pa.Table, name: str, origins: list[_Origin]) -> pa.Array:
        values = rows[name].combine_chunks()
        if name in BY_CELL:
            change, cells = BY_CELL[name], zip(origins, values.to_pylist(), strict=True)
            new = [None if old is None else change(document, old) for (document, _), old in cells]
            return pa.array(new, values.type)
        if pa.types.is_date(values.type):
            dates = map(_new_date, origins, values.to_pylist(), self._precisions_of(rows, name))
            return pa.array(list(dates), values.type)
        if name in columns.COPIED or (name in columns.READINGS and values.type != STRING):
            return values
        return _with_strings(values, origins, partial(self._strings, name in columns.WORDS))

    def _strings(self, may_be_own: bool, values: pa.Array, origins: list[_Origin]) -> pa.Array:
        old, folded = values.to_pylist(), fold_terms(values.fill_null("")).to_pylist()
        new = [
            cell
            if cell is None or document.is_classic
            else document.redaction.quote(cell, term, at)
            for cell, term, (document, at) in zip(old, folded, origins, strict=True)
        ]
        if may_be_own:
            rows = [row for row, cell in enumerate(old) if cell and new[row] is None]
            own = self._redactor.cells([(origins[row][0], old[row]) for row in rows])
            for row, cell in zip(rows, own, strict=True):
                new[row] = cell
        return pa.array(new, STRING)

    def _precisions_of(self, rows: pa.Table, name: str) -> list[str | None]:
        """A table that has no column for it took each date from some entity of the document."""
        if f"{name}_precision" in rows.column_names:
            return rows[f"{name}_precision"].to_pylist()
        cells = zip(
            *(rows[column].to_pylist() for column in ("doc_id", "entity_id", name)), strict=True
        )
        known = self._precisions
        return [known.get((entity, day), known.get((doc, day))) for doc, entity, day in cells]

    def _origins(self, rows: pa.Table) -> list[_Origin]:
        documents = [self._documents[doc_id] for doc_id in rows["doc_id"].to_pylist()]
        has_starts = "start_char" in rows.column_names
        starts = rows["start_char"].to_pylist() if has_starts else [0] * len(rows)
        return list(zip(documents, starts, strict=True))

    def _touching(self, rows: pa.Table) -> pa.Array:
        spans = zip(self._origins(rows), rows["end_char"].to_pylist(), strict=True)
        touching = [document.redaction.touches(start, end) for (document, start), end in spans]
        return pa.array(touching, pa.bool_())


def _precisions(entities: pa.Table) -> dict[tuple[str, date], str]:
    """By an entity's id and its date. By a document's id and a date, the coarsest."""
    dated = entities.filter(entities["event_date"].is_valid())
    dated = dated.select(["doc_id", "entity_id", "event_date", "event_date_precision"])
    return {
        (row[owner], row["event_date"]): row["event_date_precision"]
        for row in dated.sort_by("event_date_precision").to_pylist()  # day, month, year
        for owner in ("doc_id", "entity_id")
    }


def _new_date(origin: _Origin, day: date | None, precision: str | None) -> date | None:
    document = origin[0]
    if day is None or document.is_classic:
        return day
    if shows_great_age(day, document.day or date.today()):
        return None
    return moved(day, document.offset, precision)


def _among(rows: pa.Table, names: Collection[str], ids: pa.Array) -> pa.Array:
    """Which rows have one of some ids in one of some columns."""
    found = pa.repeat(False, len(rows))
    for name in set(names) & set(rows.column_names):
        found = pc.or_(found, pc.is_in(rows[name].combine_chunks(), ids))
    return found


def _with_strings(
    values: pa.Array, origins: list[_Origin], change: Callable[[pa.Array, list[_Origin]], pa.Array]
) -> pa.Array:
    """Changes strings, lists of them, and the values of maps. Any other type becomes null."""
    if values.type == STRING:
        return change(values, origins)
    if not (pa.types.is_map(values.type) or pa.types.is_list(values.type)) or not len(values):
        return pa.nulls(len(values), values.type)
    offsets = values.offsets.to_numpy()
    items, counts = values.values[offsets[0] : offsets[-1]], offsets[1:] - offsets[:-1]
    of_items = [origin for origin, count in zip(origins, counts, strict=True) for _ in range(count)]
    offsets, is_null = pa.array(offsets - offsets[0]), values.is_null()
    if pa.types.is_map(values.type):
        keys, old = items.field(0), items.field(1)
        is_count = pc.is_in(keys, pa.array(columns.COUNTS))
        changed = pc.if_else(is_count, old, _with_strings(old, of_items, change))
        return pa.MapArray.from_arrays(offsets, keys, changed, mask=is_null)
    return pa.ListArray.from_arrays(offsets, _with_strings(items, of_items, change), mask=is_null)
