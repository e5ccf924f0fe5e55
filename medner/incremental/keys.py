"""Documents that --key identifies across the archive, and their versions."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.errors import UsageError
from medner.incremental.hashes import hash_strings, is_in, lookup, mix, numbered, occurrences
from medner.incremental.state import Entries, Kind
from medner.sources.columns import known_names, name_key
from medner.tables.folder import Folder
from medner.tables.manifest import Manifest
from medner.tables.parts import file_name, row_groups


def latest_versions(known: Entries, scanned: Entries, sources: Mapping[int, str]) -> Entries:
    """The entries that stand, with their doc_ids: latest by date, then file time, then path.

    Different records that tie lie in one file. Nothing says which is later, so all of them stand.
    """
    # A file that was restored from a backup is older than before, but it is the file as it is now.
    reread = is_in(*(mix(e["file"], e["name"], e["date"]) for e in (known, scanned)))
    entries = np.concatenate([known[~reread], scanned])
    by_path = np.array(sorted(sources, key=sources.__getitem__), np.uint64)
    path_rank = lookup(entries["file"], by_path)
    newest_first = np.lexsort((path_rank, entries["modified"], entries["date"]))[::-1]
    newest = newest_first[lookup(entries["name"], entries["name"][newest_first])]
    version = mix(entries["file"], entries["date"], entries["modified"].view(np.uint64))
    entries = entries[version == version[newest]]
    entries = entries[occurrences(mix(entries["name"], entries["digest"])) == 0]
    entries["doc"] = numbered(entries["name"])
    return entries


def check_key(previous: Manifest | None, key: str | None) -> None:
    """An output can take on a key, but not change or drop it: that would double its documents."""
    if previous and previous.key and name_key(previous.key) != name_key(key or ""):
        raise UsageError(
            f"This output identifies its documents by the column {previous.key}. "
            f"Add --key {previous.key}, or name a new --out folder."
        )


def adopt_key(entries: Entries, folder: Folder, key: str) -> None:
    """Identify committed documents by a key from now on. Their files may be long gone."""
    for part in np.unique(entries["part"]).tolist():
        groups = row_groups(folder.storage, f"{folder.root}/documents/{file_name(part)}")
        names = np.concatenate([hash_strings(_key_values(documents, key)) for documents in groups])
        rows = np.flatnonzero(entries["part"] == part)
        rows = rows[names[entries["row"][rows]] != 0]
        entries["name"][rows] = names[entries["row"][rows]]
        entries["kind"][rows], entries["stale"][rows] = Kind.KEYED, True


def with_key(documents: pa.Table, key: str) -> pa.Table:
    """Committed documents with the key as their record_id, if they were read without it."""
    record_ids = pc.coalesce(_key_values(documents, key), documents["record_id"])
    return documents.set_column(documents.column_names.index("record_id"), "record_id", record_ids)


def _key_values(documents: pa.Table, key: str) -> pa.Array:
    meta, wanted = documents["meta"].combine_chunks(), name_key(key)
    spellings = [name for name in meta.keys.unique().to_pylist() if name_key(name) == wanted]
    in_meta = [pc.map_lookup(meta, name, "first") for name in spellings]
    values = pc.coalesce(pa.nulls(len(meta), pa.string()), *in_meta)
    if wanted in known_names("id"):
        values = pc.coalesce(values, documents["record_id"])
    return pc.if_else(pc.equal(values, ""), None, values)
