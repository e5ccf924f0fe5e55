"""The columns and attributes of some entities, for the tables that are made of them."""

from collections.abc import Sequence

import pyarrow as pa

from medner.tabulate.entities import ENTITIES
from medner.tabulate.table import Evidence


def columns_of(evidence: Evidence, rows: list[int], names: Sequence[str]) -> pa.Table:
    """An attribute that no entity has is null."""
    entities, attributes = evidence.rows_of(ENTITIES), evidence.batch.annotations.attributes
    absent = pa.nulls(len(entities), pa.string())
    columns = [entities[n] if n in ENTITIES.names else attributes.get(n, absent) for n in names]
    table = pa.Table.from_arrays(columns, names)
    # For a short text, a slice saves most of the time.
    return table.slice(rows[0], 1) if len(rows) == 1 else table.take(pa.array(rows, pa.int64()))
