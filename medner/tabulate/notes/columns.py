"""The columns and attributes of some entities, for the tables that are made of them."""

from collections.abc import Sequence
from typing import TypeAlias

import pyarrow as pa

from medner.tabulate.entities import ENTITIES
from medner.tabulate.table import Evidence

Columns: TypeAlias = dict[str, pa.Array | pa.ChunkedArray]


def columns_of(evidence: Evidence, rows: list[int], names: Sequence[str]) -> Columns:
    """An attribute that no entity has is null."""
    entities, attributes = evidence.rows_of(ENTITIES), evidence.batch.annotations.attributes
    whole = {n: entities.column(n) if n in ENTITIES.names else attributes.get(n) for n in names}
    chosen, absent = pa.array(rows, pa.int64()), pa.nulls(len(rows), pa.string())
    if len(rows) == 1:  # For a short text, slices save most of the time.
        return {n: absent if c is None else c.slice(rows[0], 1) for n, c in whole.items()}
    return {n: absent if c is None else c.take(chosen) for n, c in whole.items()}


def kept(columns: Columns, is_kept: list[bool]) -> Columns:
    if all(is_kept):
        return columns
    mask = pa.array(is_kept)
    return {name: column.filter(mask) for name, column in columns.items()}
