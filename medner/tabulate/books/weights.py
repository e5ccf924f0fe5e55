"""Doses in 两 and in grams."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from medner.bundled import bundled_rows
from medner.rules.pack import RulePack
from medner.schemas import NUMBER, STRING
from medner.tabulate.books.books import BOOKS
from medner.tabulate.table import Evidence

_LIANG = {"斤": 16, "两": 1, "钱": 0.1, "铢": 1 / 24, "字": 1 / 40, "厘": 0.001, "毫": 0.0001}
_LIANG_IN_A_FEN = {"quarters": 0.25, "tenths": 0.01}
_GRAMS = {"克": 1, "g": 1, "毫克": 0.001, "mg": 0.001, "千克": 1000, "公斤": 1000, "kg": 1000}


def weights(
    evidence: Evidence, doc_id: pa.Array, *, value: pa.Array, unit: pa.Array, system: pa.Array
) -> tuple[pa.Array, pa.Array]:
    """Both are null for a count or a volume. Grams are also null where the book has no period."""
    in_liang = pc.coalesce(_looked_up(_LIANG, unit), _looked_up(_LIANG_IN_A_FEN, system))
    liang = pc.multiply(value, in_liang)

    books = evidence.rows_of(BOOKS)
    periods = pa.array(map(_period, books.to_pylist()), STRING)
    dynasty = periods.take(pc.index_in(doc_id, books["doc_id"]))
    by_period = pc.multiply(liang, _looked_up(evidence.rules.compiled(_grams_per_liang), dynasty))
    metric = pc.multiply(value, _looked_up(_GRAMS, unit))
    return pc.round(liang, 6), pc.round(pc.coalesce(metric, by_period), 3)


def _period(book: Mapping[str, Any]) -> str | None:
    """A book's dynasty, unless its years tell otherwise."""
    if book["year_from"] is None or (book["dynasty"] and not book["dynasty_conflict"]):
        return book["dynasty"]
    year = (book["year_from"] + book["year_to"]) // 2
    begun = [name for name, first, *_ in bundled_rows("books/dynasties.tsv") if int(first) <= year]
    return begun[-1] if begun else None


def _grams_per_liang(rules: RulePack) -> dict[str, float]:
    return {dynasty: float(grams) for dynasty, grams in rules["grams_per_liang"].name_of.items()}


def _looked_up(numbers: Mapping[str, float], keys: pa.Array) -> pa.Array:
    rows = pc.index_in(keys, pa.array([*numbers], STRING))
    return pa.array([*numbers.values()], NUMBER).take(rows)
