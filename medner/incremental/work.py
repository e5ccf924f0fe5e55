"""The work folder: shards for the workers to extract, and the parts that they have finished."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
from pydantic import BaseModel, ConfigDict

from medner.arrays import Ints
from medner.incremental.hashes import Hashes, as_doc_ids, hash_of, hash_strings, is_in, mix
from medner.incremental.keys import with_key
from medner.incremental.state import Entries, State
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


def tickets_of(entries: Entries, state: State, fingerprint: int) -> Hashes:
    """A hash of all that decides each document's rows. Finished work is found again by it."""
    sources = state.sources_of(entries).dictionary_encode()
    source_hashes = hash_strings(sources.dictionary)[sources.indices.to_numpy()]
    return mix(entries["doc"], entries["digest"], source_hashes, fingerprint)


def finished_tickets(receipts: list[Receipt]) -> Hashes:
    return np.frombuffer(b"".join(receipt.tickets for receipt in receipts), "<u8")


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
        self,
        todo: Entries,
        tickets: Hashes,
        sources: pa.Array,
        *,
        committed: Hashes,
        root: str,
        workers: int,
    ) -> list[str]:
        """Share out the work, and give the shards' paths, largest first."""
        order = np.lexsort((todo["row"], todo["part"]))
        sizes = todo["characters"][order].astype(np.int64) + _CHARACTERS_A_ROW
        target = int(np.clip(sizes.sum() / (8 * workers), *_SHARD_CHARACTERS))
        cuts = sorted(_cut(sizes, target), key=lambda cut: -sizes[cut].sum())
        is_staged = ~is_in(todo["part"], committed)
        paths = [f"{self.scratch}/shards/{number}.parquet" for number in range(len(cuts))]
        for path, cut in zip(paths, cuts, strict=True):
            rows = order[cut]
            parts, first, part_of = np.unique(
                todo["part"][rows], return_index=True, return_inverse=True
            )
            files = [
                f"{self.scratch if staged else root}/documents/{file_name(part)}"
                for part, staged in zip(parts.tolist(), is_staged[rows][first], strict=True)
            ]
            shard = {
                "doc_id": as_doc_ids(todo["doc"][rows]),
                "source": sources.take(rows),
                "ticket": tickets[rows],
                "file": pa.array(files).take(part_of),
                "row": todo["row"][rows],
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
