"""Opens an output's state, also where an earlier release wrote it, or it is to take on a key."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.incremental.database import Database, open_database
from medner.incremental.hashes import Lookup, from_doc_ids, hash_of, hash_strings
from medner.incremental.keys import key_values
from medner.incremental.records import RECORDS, Kind, describe, with_neighbours
from medner.incremental.state import NEWLY_KEYED, OF_FORMAT_1, SourceFile, State, records_path
from medner.schemas import DOCUMENTS
from medner.tables.folder import STATE, Folder
from medner.tables.manifest import Manifest
from medner.tables.parts import row_groups

# Format 1 kept fewer hashes, so the others are taken from the documents table.
_FROM_FORMAT_1 = f"""
SELECT new.* REPLACE (
        old.digest AS digest, old.name AS slot,
        CASE WHEN is_keyed(old.kind) THEN old.kind ELSE new.kind END AS kind,
        CASE WHEN is_keyed(old.kind) THEN old.name ELSE new.id END AS id
    ),
    old.n, old.present, old.modified AS since, old.modified AS written, old.part, old.row,
    {OF_FORMAT_1} AS made_with, 0 AS forgotten
FROM stored new JOIN (SELECT *, row_number() OVER () AS n FROM entries) old USING (doc)
ORDER BY new.file, old.n
"""

# The documents of one key become one, the latest, unless one file gave them under one date.
_WITH_KEY = f"""
WITH latest AS (
    SELECT key, doc, rank() OVER (
        PARTITION BY key ORDER BY date DESC NULLS LAST, since DESC, present DESC, file
    ) = 1 AS stands
    FROM known JOIN stored USING (doc) WHERE part IS NOT NULL AND key <> 0
), heirs AS (
    SELECT *, CASE WHEN stands THEN doc ELSE min(doc) FILTER (stands) OVER (PARTITION BY key) END
        AS heir
    FROM latest
)
SELECT known.* REPLACE (
    coalesce(heir, doc) AS doc,
    coalesce(key, id) AS id,
    CASE WHEN key IS NULL THEN kind ELSE {Kind.KEYED.value} END AS kind,
    CASE WHEN stands IS NOT FALSE THEN part END AS part,
    CASE WHEN key IS NULL THEN made_with ELSE {NEWLY_KEYED} END AS made_with
)
FROM known LEFT JOIN heirs USING (doc)
"""


def open_state(folder: Folder, manifest: Manifest | None, scratch: str, key: str | None) -> State:
    if manifest is None:
        return State.empty(folder, scratch)
    is_old = manifest.format_version == 1
    state = _from_format_1(folder, manifest, scratch) if is_old else State.load(folder, manifest)
    if not key or manifest.key:
        return state
    with open_database(folder.storage, scratch) as db:
        db.run(f"CREATE VIEW known AS FROM {db.parquet(state.records)}")
        _load_stored(db, folder, manifest, lambda rows: _keys(rows, key))
        db.save(_WITH_KEY, path := records_path(scratch), RECORDS)
    return replace(state, records=[path])


def _from_format_1(folder: Folder, manifest: Manifest, scratch: str) -> State:
    files, entries = (
        f"{folder.live}/{STATE}/{name}-{manifest.generation:06}.parquet"
        for name in ("files", "entries")
    )
    with open_database(folder.storage, scratch) as db:
        db.run(f"CREATE VIEW entries AS FROM {db.parquet([entries])}")
        kinds = db.table("SELECT doc, kind FROM entries")
        docs, kind = Lookup(kinds["doc"].to_numpy()), kinds["kind"].to_numpy()

        def described(rows: pa.Table) -> pa.Table:
            return _described(rows, kind[docs.find(from_doc_ids(rows["doc_id"]))])

        _load_stored(db, folder, manifest, described)
        db.run(f"CREATE TABLE ordered AS {_FROM_FORMAT_1}")
        db.save(with_neighbours("ordered"), path := records_path(scratch), RECORDS)
    known = {
        hash_of(file["source"]): SourceFile(file["source"], file["version"], 0, file["records"])
        for file in folder.storage.read_table(files).to_pylist()
    }
    return State(known, [path])


def _load_stored(
    db: Database, folder: Folder, manifest: Manifest, columns_of: Callable[[pa.Table], pa.Table]
) -> None:
    """Make the table `stored`, of each committed document's `doc` and some columns."""

    def with_docs(rows: pa.Table) -> pa.Table:
        return columns_of(rows).append_column("doc", pa.array(from_doc_ids(rows["doc_id"])))

    paths = [f"{folder.live}/documents/{name}" for name in manifest.files["documents"]]
    groups = (rows for path in paths for rows in row_groups(folder.storage, path, "documents"))
    db.add("stored", with_docs(DOCUMENTS.empty_table()), map(with_docs, groups))


def _described(documents: pa.Table, old_kind: np.ndarray) -> pa.Table:
    # A zip's member counted as a named record, but had no id.
    is_member = (old_kind == Kind.NAMED) & pc.is_null(documents["record_id"]).to_numpy()
    position = np.where((old_kind == Kind.FILE) | is_member, "", "1")
    positioned = documents.append_column("position", pa.array(position, pa.string()))
    return describe(positioned, keyed=False)


def _keys(documents: pa.Table, key: str) -> pa.Table:
    return pa.table({"key": hash_strings(key_values(documents, key))})
