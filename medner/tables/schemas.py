"""The published contract of each table."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

FORMAT_VERSION = 1

Tables = dict[str, pa.Table]
"""Tables by name."""

_STRING = pa.string()
_STRINGS = pa.list_(_STRING)
_MAP = pa.map_(_STRING, _STRING)
_OFFSETS = {"start_char": pa.int32(), "end_char": pa.int32()}

DOCUMENTS = pa.schema(
    {
        "doc_id": _STRING,
        "source": _STRING,
        "record_id": _STRING,
        "patient_id": _STRING,
        "date": pa.timestamp("us"),
        "title": _STRING,
        "profile": _STRING,
        "text": _STRING,
        "meta": _MAP,
        "warnings": _STRINGS,
    }
)
SECTIONS = pa.schema(
    {"doc_id": _STRING, **_OFFSETS, "heading": _STRING, "path": _STRINGS, "kind": _STRING}
)
ENTITIES = pa.schema(
    {
        "entity_id": _STRING,
        "doc_id": _STRING,
        **_OFFSETS,
        "mention": _STRING,
        "term": _STRING,
        "type": _STRING,
        "confidence": pa.float32(),
        "section": _STRING,
        "assertion": _STRING,
        "subject": _STRING,
        "temporality": _STRING,
        "value": pa.float64(),
        "value_text": _STRING,
        "unit": _STRING,
        "attributes": _MAP,
        "concept_id": _STRING,
        "concept_name": _STRING,
        "ontology": _STRING,
        "link_score": pa.float32(),
        "origin": _STRING,
    }
)
RELATIONS = pa.schema(
    {
        "relation_id": _STRING,
        "doc_id": _STRING,
        "type": _STRING,
        "head_id": _STRING,
        "tail_id": _STRING,
        "confidence": pa.float32(),
    }
)
REJECTS = pa.schema({"source": _STRING, "record_id": _STRING, "reason": _STRING, "detail": _STRING})
WORDS = pa.schema({"doc_id": _STRING, **_OFFSETS, "word": _STRING})
CONCEPTS = pa.schema(
    {
        "concept_id": _STRING,
        "concept_name": _STRING,
        "type": _STRING,
        "ontology": _STRING,
        "synonyms": _STRINGS,
        "parent_ids": _STRINGS,
    }
)

SCHEMAS = {
    "documents": DOCUMENTS,
    "sections": SECTIONS,
    "entities": ENTITIES,
    "relations": RELATIONS,
    "rejects": REJECTS,
    "words": WORDS,
    "concepts": CONCEPTS,
}


def make_table(schema: pa.Schema, columns: Mapping[str, Any]) -> pa.Table:
    """A table with the full schema, from arrays or lists. Columns not given are null."""
    rows = len(next(iter(columns.values())))
    arrays = [columns[f.name] if f.name in columns else pa.nulls(rows, f.type) for f in schema]
    return pa.Table.from_arrays(arrays, schema=schema)
