"""Rewrites the parts that have lost documents, and merges small ones."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Ints
from medner.errors import MednerError
from medner.incremental.hashes import Hashes, as_doc_ids, hash_of
from medner.incremental.state import State
from medner.tables.folder import Folder
from medner.tables.parts import PartWriter, file_name, row_groups

_MERGED_CHARACTERS = 16_000_000
_MOST_SMALL_PARTS = 24
_ROW_GROUP_BYTES = 4 << 20


class StoredPart(NamedTuple):
    folder: str
    rows: dict[str, int]
    """By table."""


def repack(
    folder: Folder,
    state: State,
    parts: dict[int, StoredPart],
    outdated: Hashes,
    tables: list[str],
    threads: int,
) -> dict[int, StoredPart]:
    """Parts that hold exactly the state's documents. Its entries are changed to point at them."""
    entries = state.entries
    order = np.lexsort((entries["row"], entries["part"]))
    numbers, starts = np.unique(entries["part"][order], return_index=True)
    bounds = pairwise([*starts, len(order)])
    members = {n: order[a:b] for n, (a, b) in zip(numbers.tolist(), bounds, strict=True)}
    sizes = {n: int(entries["characters"][rows].sum()) for n, rows in members.items()}

    shrunk = {n for n, rows in members.items() if len(rows) != parts[n].rows["documents"]}
    fresh = {n for n in members if parts[n].folder == folder.work}
    merged = _to_merge({n: sizes[n] for n in members.keys() - fresh}, sum(sizes[n] for n in fresh))
    rewritten = shrunk | merged | set(np.unique(outdated).tolist())

    def rewrite(group: list[int]) -> tuple[int, StoredPart]:
        held = [(n, parts[n], members[n]) for n in group]
        return _rewrite(folder, state, held, tables)

    with ThreadPoolExecutor(threads) as pool:
        result = dict(
            pool.map(rewrite, _groups(sorted(rewritten), sizes) or ([] if members else [[]]))
        )
    return dict(sorted(({n: parts[n] for n in members.keys() - rewritten} | result).items()))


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
    folder: Folder, state: State, held: list[tuple[int, StoredPart, Ints]], tables: list[str]
) -> tuple[int, StoredPart]:
    """One new part from some entries of each of some parts, with their present sources."""
    writer = PartWriter(tables)
    kept = [state.entries[rows] for *_, rows in held]
    ids = [as_doc_ids(entries["doc"]) for entries in kept]
    sources = [state.sources_of(entries) for entries in kept]
    for table in tables:
        pending: list[pa.Table] = []
        for (number, part, _), doc_ids, doc_sources in zip(held, ids, sources, strict=True):
            path = f"{part.folder}/{table}/{file_name(number)}"
            for rows in row_groups(folder.storage, path) if table in part.rows else ():
                pending.append(_keep(rows, doc_ids, doc_sources))
                if sum(piece.nbytes for piece in pending) > _ROW_GROUP_BYTES:
                    writer.add({table: pa.concat_tables(pending)})
                    pending = []
        if pending:
            writer.add({table: pa.concat_tables(pending)})
    rows = np.concatenate([np.empty(0, np.int64), *(rows for *_, rows in held)])
    if writer.rows["documents"] != len(rows):
        raise MednerError(
            f"The documents table of {folder.root} isn't as medner left it, so nothing was "
            "committed. Restore the folder from a backup, or name a new one."
        )
    number = hash_of(uuid4())
    writer.save(folder.storage, folder.work, file_name(number))
    state.entries["part"][rows], state.entries["row"][rows] = number, np.arange(len(rows))
    return number, StoredPart(folder.work, writer.rows)


def _keep(rows: pa.Table, doc_ids: pa.Array, sources: pa.Array) -> pa.Table:
    document = pc.index_in(rows["doc_id"], doc_ids)
    if "source" in rows.column_names:
        rows = rows.set_column(rows.column_names.index("source"), "source", sources.take(document))
    return rows.filter(document.is_valid()) if document.null_count else rows
