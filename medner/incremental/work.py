"""The work folder: shards for the workers to extract, and the parts that they have finished."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
from pydantic import BaseModel, ConfigDict

from medner.arrays import Ints, offsets_of
from medner.incremental.entries import Entries
from medner.incremental.hashes import Hashes, Lookup, as_doc_ids, hash_of, hash_strings, mix
from medner.incremental.index import Index
from medner.incremental.keys import with_key
from medner.incremental.state import Sources
from medner.tables.parts import PartWriter, file_name, take_rows
from medner.tables.storage import Storage

_SHARD_CHARACTERS = (200_000, 4_000_000)
_BATCH_CHARACTERS = 250_000
_CHARACTERS_A_ROW = 20


class Failure(BaseModel):
    """A document on which a step raised."""

    ticket: int
    source: str
    record_id: str | None
    detail: str


class Receipt(BaseModel):
    """Written after a part's files, to say that they are whole."""

    model_config = ConfigDict(ser_json_bytes="hex", val_json_bytes="hex")

    part: int
    tickets: bytes
    """Eight bytes for each row of its documents file."""
    failures: list[Failure]
    rows: dict[str, int]


@dataclass(frozen=True)
class Tickets:
    """A hash of all that decides a document's rows. Finished work is found again by it."""

    sources: Sources
    fingerprint: int

    def of(self, entries: Entries) -> Hashes:
        sources = self.sources.of(entries).dictionary_encode()
        source_hashes = hash_strings(sources.dictionary)[sources.indices.to_numpy()]
        return mix(entries["doc"], entries["digest"], source_hashes, self.fingerprint)


class Finished:
    """The documents that some receipts vouch for."""

    def __init__(self, receipts: list[Receipt], tickets: Tickets) -> None:
        self._tickets = tickets
        self._done = Lookup(np.frombuffer(b"".join(r.tickets for r in receipts), "<u8"))
        self._parts = np.array([receipt.part for receipt in receipts], np.uint64)
        self._starts = offsets_of(np.array([r.rows["documents"] for r in receipts], np.int64))

    def lacks(self, index: Index) -> Index:
        """The stale entries that are not finished."""
        stale = index.where(lambda entries: entries["stale"], "stale")
        return stale.where(lambda e: ~self._done.has(self._tickets.of(e)), "doc", "file", "digest")

    def point_at_rows(self, entries: Entries) -> None:
        """Record where the finished ones of the stale entries have their rows."""
        todo = np.flatnonzero(entries["stale"])
        found = self._done.find(self._tickets.of(entries[todo]))
        rows, found = todo[found >= 0], found[found >= 0]
        owner = np.searchsorted(self._starts, found, side="right") - 1
        entries["part"][rows] = self._parts[owner]
        entries["row"][rows] = found - self._starts[owner]
        entries["stale"][rows] = False


@dataclass(frozen=True)
class Work:
    """Finished parts outlive a run that dies. Everything in `scratch` is one run's alone."""

    storage: Storage
    folder: str
    scratch: str
    key: str | None

    @property
    def _receipts(self) -> str:
        return f"{self.folder}/receipts"

    def write_shards(
        self, index: Index, tickets: Tickets, *, committed: Container[int], root: str, workers: int
    ) -> list[str]:
        """Share out the work, and give the shards' paths, largest first."""
        todo = index.load("doc", "file", "digest", "characters", "part", "row")
        order = np.lexsort((todo["row"], todo["part"]))
        sizes = todo["characters"][order].astype(np.int64) + _CHARACTERS_A_ROW
        target = int(np.clip(sizes.sum() / (8 * workers), *_SHARD_CHARACTERS))
        cuts = sorted(_cut(sizes, target), key=lambda cut: -sizes[cut].sum())
        paths = [f"{self.scratch}/shards/{number}.parquet" for number in range(len(cuts))]
        for path, cut in zip(paths, cuts, strict=True):
            entries = todo[order[cut]]
            parts, part_of = np.unique(entries["part"], return_inverse=True)
            files = [
                f"{root if part in committed else self.scratch}/documents/{file_name(part)}"
                for part in parts.tolist()
            ]
            shard = {
                "doc_id": as_doc_ids(entries["doc"]),
                "source": tickets.sources.of(entries),
                "ticket": tickets.of(entries),
                "file": pa.array(files).take(part_of),
                "row": entries["row"],
                "size": sizes[cut],
            }
            self.storage.write_table(path, pa.table(shard))
        return paths

    def read_shard(self, path: str) -> list[tuple[pa.Table, Hashes]]:
        """A shard's documents and their tickets, in batches."""
        shard = self.storage.read_table(path)
        files, rows = shard["file"].combine_chunks().dictionary_encode(), shard["row"].to_numpy()
        documents = pa.concat_tables(
            piece
            for number, file in enumerate(files.dictionary.to_pylist())
            for piece in take_rows(self.storage, file, rows[files.indices.to_numpy() == number])
        )
        if self.key:
            documents = with_key(documents, self.key)
        for name in ("doc_id", "source"):
            documents = documents.set_column(documents.column_names.index(name), name, shard[name])
        tickets = shard["ticket"].to_numpy()
        return [
            (documents[cut].combine_chunks(), tickets[cut])
            for cut in _cut(shard["size"].to_numpy(), _BATCH_CHARACTERS)
        ]

    def finish(self, writer: PartWriter, tickets: bytes, failures: list[Failure]) -> None:
        """Save a part. Its name comes from its content, so a worker's retry does no harm."""
        part = hash_of(tickets.hex(), *(failure.ticket for failure in failures))
        writer.save(self.storage, self.folder, file_name(part))
        receipt = Receipt(part=part, tickets=tickets, failures=failures, rows=writer.rows)
        content = receipt.model_dump_json().encode()
        self.storage.write(f"{self._receipts}/{part:016x}", content)

    def receipts(self, *, seen: set[str] | None = None) -> Iterator[Receipt]:
        """The receipts of finished parts. Those in `seen` are left out, and the others join it."""
        seen = set() if seen is None else seen
        for name in self.storage.names(self._receipts):
            if not name.startswith(".") and name not in seen:
                yield Receipt.model_validate_json(self.storage.read(f"{self._receipts}/{name}"))
                seen.add(name)

    def clear(self) -> None:
        # Receipts first: if the run dies here, none may be left to vouch for a deleted part.
        self.storage.delete_folder(self._receipts)
        self.storage.delete_folder(self.folder)


def _cut(sizes: Ints, target: int) -> list[slice]:
    """Consecutive runs of about equal size, near the target."""
    total = int(sizes.sum())
    pieces = max(1, round(total / target))
    piece_of = (np.cumsum(sizes) - sizes // 2) * pieces // max(1, total)
    starts = np.unique(piece_of, return_index=True)[1].tolist()
    return [slice(start, end) for start, end in pairwise([*starts, len(sizes)])]
