"""Documents that --key identifies across the archive, and their versions."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Mask
from medner.errors import UsageError
from medner.incremental.entries import Entries, Kind
from medner.incremental.hashes import hash_strings, is_in, lookup, mix, numbered, occurrences
from medner.sources.columns import known_names, name_key
from medner.tables.folder import Folder
from medner.tables.manifest import Manifest
from medner.tables.parts import file_name, row_groups

_FEWEST_SUSPECT_VERSIONS = 5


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


def is_superseded(entries: Entries, standing: Entries, field: str = "digest") -> Mask:
    """Which entries agree in a field with none of those that stand for their key."""
    return ~is_in(*(mix(e["name"], e[field]) for e in (entries, standing)))


def refuse_other_notes(
    known: Entries,
    scanned: Entries,
    standing: Entries,
    untouched: list[int],
    sources: Mapping[int, str],
    skipped: int,
) -> None:
    """Stop where the records that share a key look like different notes, not versions of one.

    The `skipped` records above bookmarks all stand, and count as read.
    """
    # A key whose committed version still stands was judged by an earlier run.
    changed = known["name"][is_superseded(known, standing)]
    is_open = ~is_in(scanned["name"], known["name"]) | is_in(scanned["name"], changed)

    # In an untouched file, only another --patient-column can have changed a patient.
    named = standing[standing["patient"] != 0]
    for entries, is_checked in ((known, ~is_in(known["file"], untouched)), (scanned, is_open)):
        is_comparable = (
            is_checked & (entries["patient"] != 0) & is_in(entries["name"], named["name"])
        )
        for name in entries["name"][is_comparable & is_superseded(entries, named, "patient")][:1]:
            source = sources[named["file"][named["name"] == name][0]]
            raise _doubtful_key(f"In {source}, a record's key now belongs to another patient")

    lost = scanned["file"][is_open & is_superseded(scanned, standing, "text")]
    read = len(scanned) + skipped
    if len(lost) >= _FEWEST_SUSPECT_VERSIONS and 4 * len(lost) > read:
        raise _doubtful_key(
            f"{len(lost)} of {read} records, the first in {sources[lost[0]]}, would be "
            "superseded by other texts under the same key"
        )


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
        groups = row_groups(
            folder.storage, f"{folder.root}/documents/{file_name(part)}", "documents"
        )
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


def _doubtful_key(observation: str) -> UsageError:
    return UsageError(
        f"{observation}, so the tables were left as they are. --key must identify one note, not a "
        "stay, a patient or a row of one export. If it does, and only the latest versions are "
        "wanted, add --replace."
    )
