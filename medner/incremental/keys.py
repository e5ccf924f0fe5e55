"""The value of --key in documents that were read before the output took it on."""

import pyarrow as pa
import pyarrow.compute as pc

from medner.sources.columns import known_names, name_key


def with_key(documents: pa.Table, key: str) -> pa.Table:
    """Committed documents with the key as their record_id, if they were read without it."""
    record_ids = pc.coalesce(key_values(documents, key), documents["record_id"])
    return documents.set_column(documents.column_names.index("record_id"), "record_id", record_ids)


def key_values(documents: pa.Table, key: str) -> pa.Array:
    meta, wanted = documents["meta"].combine_chunks(), name_key(key)
    spellings = [name for name in meta.keys.unique().to_pylist() if name_key(name) == wanted]
    in_meta = [pc.map_lookup(meta, name, "first") for name in spellings]
    values = pc.coalesce(pa.nulls(len(meta), pa.string()), *in_meta)
    if wanted in known_names("id"):
        values = pc.coalesce(values, documents["record_id"])
    return pc.if_else(pc.equal(values, ""), None, values)
