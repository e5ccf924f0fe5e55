"""The work folder: shards for the workers to extract, and the parts that they have finished."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any
from uuid import uuid4

import numpy as np
import pyarrow as pa
from pydantic import BaseModel, ConfigDict

from medner.arrays import Ints, offsets_of
from medner.incremental.hashes import Hashes, Lookup, as_doc_ids, hash_of, mix
from medner.incremental.keys import with_key
from medner.incremental.state import Files
from medner.tables.folder import Folder
from medner.tables.manifest import Manifest
from medner.tables.parts import PartWriter, file_name, part_number, take_rows
from medner.tables.storage import Storage

DIVISIONS = 8
"""Into how many a shard is divided that has killed its worker."""

_SHARD_CHARACTERS = (200_000, 4_000_000)
_BATCH_CHARACTERS = 250_000
_CHARACTERS_A_ROW = 20


class Failure(BaseModel):
    """A document on which a step raised."""

    task: int
    source: str
    record_id: str | None
    detail: str


class FinishedPart(BaseModel):
    """Written after a part's files, to say that they are whole."""

    model_config = ConfigDict(ser_json_bytes="hex", val_json_bytes="hex")

    part: int
    tasks: bytes
    """Eight bytes for each row of its documents file."""
    failures: list[Failure]
    rows: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class Work:
    """Finished parts outlive a run that dies. Everything in `scratch` is one run's alone."""

    storage: Storage
    folder: str
    scratch: str
    live: str
    """Where the committed tables are."""
    committed: frozenset[int]
    """Their parts. Any other that a record points at is staged in `scratch`."""
    tables: list[str]
    key: str | None
    fingerprint: int
    night: int

    def tasks(self, todo: pa.Table) -> Hashes:
        """A hash of all that decides a document's rows. Finished work is found again by it."""
        return mix(*(todo[name].to_numpy() for name in ("doc", "digest", "file")), self.fingerprint)

    def locate(self, todo: pa.Table, parts: list[FinishedPart]) -> pa.Table:
        """The documents to do, with the `part` and `row` where each is finished, or else null."""
        done = Lookup(np.frombuffer(b"".join(part.tasks for part in parts), "<u8"))
        found = done.find(self.tasks(todo))
        starts = offsets_of(np.array([part.rows["documents"] for part in parts], np.int64))
        owner = np.searchsorted(starts, found, side="right") - 1
        numbers = pa.array([part.part for part in parts], pa.uint64())
        part, row = numbers.take(pa.array(owner, mask=found < 0)), found - starts[owner]
        return pa.table({"doc": todo["doc"], "part": part, "row": row})

    def write_shards(self, todo: pa.Table, files: Files, *, workers: int) -> list[str]:
        """Share out the work, and give the shards' paths, largest first."""
        order = np.lexsort((todo["row"].to_numpy(), todo["part"].to_numpy()))
        sizes = todo["characters"].to_numpy()[order].astype(np.int64) + _CHARACTERS_A_ROW
        target = int(np.clip(sizes.sum() / (8 * workers), *_SHARD_CHARACTERS))
        cuts = sorted(_cut(sizes, target), key=lambda cut: -sizes[cut].sum())
        paths = [f"{self.scratch}/shards/{number}" for number in range(len(cuts))]
        for path, cut in zip(paths, cuts, strict=True):
            rows = todo.take(order[cut])
            shard = {
                "doc_id": as_doc_ids(rows["doc"].to_numpy()),
                "source": sources_of(rows, files),
                "task": self.tasks(rows),
                "part": rows["part"],
                "row": rows["row"],
                "size": sizes[cut],
            }
            self.storage.write_table(path, pa.table(shard))
        return paths

    def read_shard(self, path: str) -> list[tuple[pa.Table, Hashes]]:
        """A shard's documents and their tasks, in batches."""
        shard = self.storage.read_table(path)
        documents = self._documents(shard["part"].to_numpy(), shard["row"].to_numpy())
        if self.key:
            documents = with_key(documents, self.key)
        for name in ("doc_id", "source"):
            documents = documents.set_column(documents.column_names.index(name), name, shard[name])
        tasks = shard["task"].to_numpy()
        return [
            (documents[cut].combine_chunks(), tasks[cut])
            for cut in _cut(shard["size"].to_numpy(), _BATCH_CHARACTERS)
        ]

    def divide(self, path: str) -> list[str]:
        """After a shard has killed its worker: smaller ones, or a failure if it is one document."""
        shard = self.storage.read_table(path)
        if len(shard) == 1:
            ((documents, tasks),) = self.read_shard(path)
            (names,) = documents.select(["source", "record_id"]).to_pylist()
            detail = "Its worker died, most likely for lack of memory."
            self.finish(
                PartWriter(self.tables), b"", [Failure(task=int(tasks[0]), detail=detail, **names)]
            )
            return []
        step = -(-len(shard) // DIVISIONS)
        pieces = {f"{path}-{at}": shard[at : at + step] for at in range(0, len(shard), step)}
        for name, rows in pieces.items():
            self.storage.write_table(name, rows)
        return list(pieces)

    def notes(self, places: Sequence[tuple[int, int]]) -> list[dict[str, Any]]:
        """The committed or staged documents at some parts and rows."""
        if not places:
            return []
        parts, rows = np.array(places, np.uint64).T
        order = np.lexsort((rows, parts))
        documents = self._documents(parts[order], rows[order].astype(np.int64))
        wanted = documents.select(["record_id", "patient_id", "date", "text", "meta"])
        return wanted.take(np.argsort(order)).to_pylist()

    def finish(self, writer: PartWriter, tasks: bytes, failures: list[Failure]) -> None:
        """Save a part. Its name comes from its content, so a worker's retry does no harm."""
        part = hash_of(tasks.hex(), *(failure.task for failure in failures))
        writer.save(self.storage, self.folder, file_name(part))
        content = FinishedPart(part=part, tasks=tasks, failures=failures, rows=writer.rows)
        self.storage.write(f"{self._finished}/{part:016x}", content.model_dump_json().encode())

    def finished(self, *, seen: set[str] | None = None) -> Iterator[FinishedPart]:
        """Those in `seen` are left out, and the others join it."""
        seen = set() if seen is None else seen
        for name in self.storage.names(self._finished):
            if not name.startswith(".") and name not in seen:
                yield FinishedPart.model_validate_json(
                    self.storage.read(f"{self._finished}/{name}")
                )
                seen.add(name)

    def clear(self) -> None:
        # If the run dies here, nothing may be left to vouch for a deleted part.
        self.storage.delete_folder(self._finished)
        self.storage.delete_folder(self.folder)

    @property
    def _finished(self) -> str:
        return f"{self.folder}/finished"

    def _documents(self, parts: Hashes, rows: Ints) -> pa.Table:
        """The places must be sorted."""
        pieces: list[pa.Table] = []
        for part in np.unique(parts).tolist():
            folder = self.live if part in self.committed else self.scratch
            path = f"{folder}/documents/{file_name(part)}"
            pieces += take_rows(self.storage, path, rows[parts == np.uint64(part)])
        return pa.concat_tables(pieces)


def start_work(
    folder: Folder,
    previous: Manifest | None,
    *,
    tables: list[str],
    key: str | None,
    fingerprint: int,
    scratch: str | None = None,
) -> Work:
    return Work(
        storage=folder.storage,
        folder=folder.work,
        # Of its own, because the cluster's workers may still be busy with a dead run.
        scratch=scratch or f"{folder.work}/scratch/{uuid4().hex}",
        live=folder.live,
        committed=frozenset(map(part_number, previous.files["documents"] if previous else ())),
        tables=tables,
        key=key,
        fingerprint=fingerprint,
        night=previous.generation + 1 if previous else 1,
    )


def sources_of(records: pa.Table, files: Files) -> pa.Array:
    ids = records["file"].combine_chunks().dictionary_encode()
    sources = [files[file].source for file in ids.dictionary.to_pylist()]
    return pa.array(sources, pa.string()).take(ids.indices)


def _cut(sizes: Ints, target: int) -> list[slice]:
    """Consecutive runs of about equal size, near the target."""
    total = int(sizes.sum())
    pieces = max(1, round(total / target))
    piece_of = (np.cumsum(sizes) - sizes // 2) * pieces // max(1, total)
    starts = np.unique(piece_of, return_index=True)[1].tolist()
    return [slice(start, end) for start, end in pairwise([*starts, len(sizes)])]
