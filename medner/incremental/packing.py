"""Rewrites the parts that have lost documents, and merges small ones."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.errors import MednerError
from medner.incremental.database import Database
from medner.incremental.hashes import as_doc_ids, hash_of
from medner.incremental.state import Files
from medner.incremental.work import Work, sources_of
from medner.tables.parts import PartWriter, file_name, row_groups

_MERGED_CHARACTERS = 16_000_000
_MOST_SMALL_PARTS = 24
_ROW_GROUP_BYTES = 4 << 20


class StoredPart(NamedTuple):
    folder: str
    rows: dict[str, int]
    """By table."""


@dataclass(frozen=True)
class Packer:
    work: Work
    files: Files
    parts: dict[int, StoredPart]
    threads: int

    def repack(self, db: Database, outdated: set[int]) -> dict[int, StoredPart]:
        """Parts that hold exactly the documents of `next`. The table `repacked` says what moved."""
        parts = self.parts
        totals = db.rows(
            "SELECT part, count(*), sum(characters) FROM next WHERE part IS NOT NULL GROUP BY part"
        )
        sizes = {part: size for part, _, size in totals}
        shrunk = {part for part, count, _ in totals if count != parts[part].rows["documents"]}
        lacking = {part for part in sizes if parts[part].rows.keys() < set(self.work.tables)}
        fresh = {part for part in sizes if parts[part].folder == self.work.folder}
        earlier = {part: sizes[part] for part in sizes.keys() - fresh}
        merged = _to_merge(earlier, sum(sizes[part] for part in fresh))
        rewritten = sorted(shrunk | lacking | merged | (outdated & sizes.keys()))

        db.run("CREATE TABLE repacked (doc UBIGINT, part UBIGINT, row INTEGER)")
        result = {part: parts[part] for part in sizes.keys() - set(rewritten)}
        groups = _groups(rewritten, sizes) if sizes else [[]]  # Empty tables need a part too.
        if groups:
            listed = ", ".join(map(str, rewritten)) or "NULL"
            held = db.table(
                f"SELECT part, doc, file FROM next WHERE part IN ({listed}) ORDER BY row"
            )
            with ThreadPoolExecutor(self.threads) as pool:
                written = list(pool.map(lambda group: self._rewrite(group, held), groups))
            result |= {number: part for number, part, _ in written}
            db.add("repacked", pa.concat_tables(places for *_, places in written))
        return dict(sorted(result.items()))

    def _rewrite(self, group: list[int], held: pa.Table) -> tuple[int, StoredPart, pa.Table]:
        """One new part from some, with the documents' present sources; and where each is in it."""
        work, writer = self.work, PartWriter(self.work.tables)
        kept = [held.filter(held["part"].to_numpy() == np.uint64(part)) for part in group]
        names = [(as_doc_ids(k["doc"].to_numpy()), sources_of(k, self.files)) for k in kept]
        for table in work.tables:
            pending: list[pa.Table] = []
            for number, (doc_ids, sources) in zip(group, names, strict=True):
                part = self.parts[number]
                path = f"{part.folder}/{table}/{file_name(number)}"
                for rows in row_groups(work.storage, path, table) if table in part.rows else ():
                    pending.append(_keep(rows, doc_ids, sources))
                    if sum(piece.nbytes for piece in pending) > _ROW_GROUP_BYTES:
                        writer.add({table: pa.concat_tables(pending)})
                        pending = []
            if pending:
                writer.add({table: pa.concat_tables(pending)})
        docs = pa.concat_tables([held[:0], *kept])["doc"]
        if writer.rows["documents"] != len(docs):
            raise MednerError(
                f"The documents table in {work.live} isn't as medner left it, so nothing was "
                "committed. Restore the folder from a backup, or name a new one."
            )
        number = hash_of(uuid4())
        writer.save(work.storage, work.folder, file_name(number))
        places = {"part": np.full(len(docs), number, np.uint64), "row": np.arange(len(docs))}
        return number, StoredPart(work.folder, writer.rows), pa.table({"doc": docs} | places)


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


def _keep(rows: pa.Table, doc_ids: pa.Array, sources: pa.Array) -> pa.Table:
    document = pc.index_in(rows["doc_id"], doc_ids)
    if "source" in rows.column_names:
        rows = rows.set_column(rows.column_names.index("source"), "source", sources.take(document))
    return rows.filter(document.is_valid()) if document.null_count else rows
