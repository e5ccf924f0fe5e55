"""Column types, and the schemas of the rows that exist apart from any batch.

The tables that are made from a batch are declared in `medner.tabulate`.
"""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

Tables = dict[str, pa.Table]
"""Tables by name."""

STRING = pa.string()
STRINGS = pa.list_(STRING)
STRING_MAP = pa.map_(STRING, STRING)
INTEGER = pa.int32()
NUMBER = pa.float64()
SCORE = pa.float32()
DATE = pa.date32()

DOCUMENTS = pa.schema(
    {
        "doc_id": STRING,
        "source": STRING,
        "record_id": STRING,
        "patient_id": STRING,
        "date": pa.timestamp("us"),
        "title": STRING,
        "profile": STRING,
        "text": STRING,
        "meta": STRING_MAP,
        "warnings": STRINGS,
    }
)
REJECTS = pa.schema({"source": STRING, "record_id": STRING, "reason": STRING, "detail": STRING})
CONCEPTS = pa.schema(
    {
        "concept_id": STRING,
        "concept_name": STRING,
        "type": STRING,
        "ontology": STRING,
        "synonyms": STRINGS,
        "parent_ids": STRINGS,
    }
)


def make_table(schema: pa.Schema, columns: Mapping[str, Any]) -> pa.Table:
    """A table with the full schema, from arrays or lists. Columns not given are null."""
    rows = len(next(iter(columns.values())))
    arrays = [columns[f.name] if f.name in columns else pa.nulls(rows, f.type) for f in schema]
    return pa.Table.from_arrays(arrays, schema=schema)


def upgraded(rows: pa.Table, schema: pa.Schema) -> pa.Table:
    """Rows that an earlier release stored, in today's schema. A column added since is null."""
    if rows.column_names == schema.names:
        return rows
    return make_table(schema, dict(zip(rows.column_names, rows.columns, strict=True)))
