"""Rewrites the parts that have lost documents, and merges small ones."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import offsets_of
from medner.errors import MednerError
from medner.incremental.entries import Entries
from medner.incremental.hashes import Lookup, as_doc_ids, hash_of
from medner.incremental.index import Index
from medner.incremental.state import Sources
from medner.tables.folder import Folder
from medner.tables.parts import PartWriter, file_name, row_groups

_MERGED_CHARACTERS = 16_000_000
_MOST_SMALL_PARTS = 24
_ROW_GROUP_BYTES = 4 << 20


class StoredPart(NamedTuple):
    folder: str
    rows: dict[str, int]
    """By table."""


class _Held(NamedTuple):
    number: int
    part: StoredPart
    entries: Entries
    """Of the documents that stay, in the order of their rows."""


def repack(
    folder: Folder,
    index: Index,
    sources: Sources,
    parts: dict[int, StoredPart],
    outdated: set[int],
    tables: list[str],
    threads: int,
) -> tuple[Index, dict[int, StoredPart]]:
    """Parts that hold exactly the index's documents, and an index that points at them."""
    counts, sizes = index.totals("part"), index.totals("part", "characters")
    shrunk = {n for n in counts if counts[n] != parts[n].rows["documents"]}
    fresh = {n for n in counts if parts[n].folder == folder.work}
    merged = _to_merge({n: sizes[n] for n in counts.keys() - fresh}, sum(sizes[n] for n in fresh))
    rewritten = shrunk | merged | outdated
    result = {n: parts[n] for n in counts.keys() - rewritten}
    if result and not rewritten:  # Empty tables need a part too.
        return index, dict(sorted(result.items()))

    entries = index.among("part", rewritten).load("doc", "file", "part", "row")
    entries = entries[np.lexsort((entries["row"], entries["part"]))]
    numbers = sorted(rewritten)
    # Views, through which _rewrite points the entries at the new parts.
    members = np.split(entries, np.cumsum([counts[n] for n in numbers]))
    held = {n: _Held(n, parts[n], kept) for n, kept in zip(numbers, members, strict=False)}

    def rewrite(group: list[int]) -> tuple[int, StoredPart]:
        return _rewrite(folder, sources, [held[n] for n in group], tables)

    with ThreadPoolExecutor(threads) as pool:
        result |= pool.map(rewrite, _groups(numbers, sizes) or [[]])
    relocated = _relocated(index.batches(), entries)
    index = Index.write(folder.storage, f"{folder.work}/repacked.entries", relocated)
    return index, dict(sorted(result.items()))


def _to_merge(sizes: dict[int, int], written: int) -> set[int]:
    """The smallest parts, once there are many: as much as the run has written, or a full part."""
    small = sorted((n for n in sizes if sizes[n] < _MERGED_CHARACTERS / 8), key=sizes.__getitem__)
    if len(small) <= _MOST_SMALL_PARTS:
        return set()
    within = np.cumsum([sizes[n] for n in small]) <= max(_MERGED_CHARACTERS, written)
    return set(small[: within.sum()])


def _groups(numbers: list[int], sizes: dict[int, int]) -> list[list[int]]:
    groups: list[list[int]] = []
    room = -1
    for number in numbers:
        if sizes[number] > room:
            groups.append([])
            room = _MERGED_CHARACTERS
        groups[-1].append(number)
        room -= sizes[number]
    return groups


def _rewrite(
    folder: Folder, sources: Sources, held: list[_Held], tables: list[str]
) -> tuple[int, StoredPart]:
    """One new part from some, with the documents' present sources. Their entries point at it."""
    writer = PartWriter(tables)
    ids = [as_doc_ids(entries["doc"]) for *_, entries in held]
    names = [sources.of(entries) for *_, entries in held]
    for table in tables:
        pending: list[pa.Table] = []
        for (number, part, _), doc_ids, doc_sources in zip(held, ids, names, strict=True):
            path = f"{part.folder}/{table}/{file_name(number)}"
            for rows in row_groups(folder.storage, path, table) if table in part.rows else ():
                pending.append(_keep(rows, doc_ids, doc_sources))
                if sum(piece.nbytes for piece in pending) > _ROW_GROUP_BYTES:
                    writer.add({table: pa.concat_tables(pending)})
                    pending = []
        if pending:
            writer.add({table: pa.concat_tables(pending)})
    starts = offsets_of(np.array([len(doc_ids) for doc_ids in ids], np.int64))
    if writer.rows["documents"] != starts[-1]:
        raise MednerError(
            f"The documents table of {folder.root} isn't as medner left it, so nothing was "
            "committed. Restore the folder from a backup, or name a new one."
        )
    number = hash_of(uuid4())
    writer.save(folder.storage, folder.work, file_name(number))
    for (*_, entries), start in zip(held, starts, strict=False):
        entries["part"], entries["row"] = number, start + np.arange(len(entries))
    return number, StoredPart(folder.work, writer.rows)


def _relocated(batches: Iterable[Entries], moved: Entries) -> Iterator[Entries]:
    documents = Lookup(moved["doc"])
    for entries in batches:
        found = documents.find(entries["doc"])
        for name in ("part", "row"):
            entries[name][found >= 0] = moved[name][found[found >= 0]]
        yield entries


def _keep(rows: pa.Table, doc_ids: pa.Array, sources: pa.Array) -> pa.Table:
    document = pc.index_in(rows["doc_id"], doc_ids)
    if "source" in rows.column_names:
        rows = rows.set_column(rows.column_names.index("source"), "source", sources.take(document))
    return rows.filter(document.is_valid()) if document.null_count else rows
