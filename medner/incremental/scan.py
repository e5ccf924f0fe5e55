"""Reads new and changed files once: stages their documents, and describes each in hashes.

Later steps read only the staged copy, so a file that changes during a run does no harm.
"""

import json
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple
from zipfile import ZipFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.incremental.bookmarks import may_resume, split_unread
from medner.incremental.hashes import hash_of
from medner.incremental.listing import Listing
from medner.incremental.records import describe
from medner.incremental.state import Files, SourceFile
from medner.incremental.work import DIVISIONS
from medner.schemas import DOCUMENTS, REJECTS, make_table
from medner.sources.reading import Part, ReadOptions, collect, read_records
from medner.sources.records import POSITIONED_DOCUMENTS, Record, Reject
from medner.tables.parts import PartWriter, file_name
from medner.tables.storage import Listed, Storage

_SHARD_BYTES = (2 << 20, 32 << 20)
_BYTES_TO_OPEN_A_FILE = 8 << 10
_STAGED_CHARACTERS = 16_000_000
_OUT_OF_MEMORY = "Reading the file took more memory than there is. Split it."


class _Piece(NamedTuple):
    """A file, or a stretch of a large one."""

    source: str
    path: str
    modified: float
    part: tuple
    """The fields of a Part."""


class Columns(NamedTuple):
    """Of the tables among the files that a run has read."""

    read: list[str]
    left_out: list[str]
    """Prose and diagnoses that went to `meta`."""


@dataclass(frozen=True, kw_only=True)
class Scan:
    listing: Listing
    files: Files
    """Those that were read, as they are to be remembered."""
    resumed: set[int]
    """Of these, the ones that were read from their bookmark on."""
    records: list[str]
    """Parquet files that describe what was read, the oldest source first."""
    rejects: pa.Table
    columns: Columns


@dataclass(frozen=True, kw_only=True)
class Scanner:
    storage: Storage
    folder: str
    options: ReadOptions
    recipe: int
    workers: int

    def scan(self, listing: Listing, known: Files, read_all: Callable[[list[str]], None]) -> Scan:
        """`read_all` has workers call `read_shard` with each of some paths."""
        changed = {
            source: file
            for source, file in listing.files.items()
            if known.get(hash_of(source), ())[1:3] != (_version(file), self.recipe)
        }
        files, shards = self._share_out(changed, known)
        resumed = {file for file in files if files[file].records}
        read_all([self._write_shard(f"{n:06}", pieces) for n, pieces in enumerate(shards)])

        names = self.storage.names(f"{self.folder}/scans")
        done = [f"{self.folder}/scans/{name}" for name in names if name.endswith(".done")]
        reports = [json.loads(self.storage.read(path)) for path in done]
        counts = sum((Counter(report["counts"]) for report in reports), Counter[str]())
        rejects = [row for report in reports for row in report["rejects"]]
        rejected = {reject["source"] for reject in rejects}
        for source, listed in changed.items():
            file = files[hash_of(source)]
            # If a file has changed since it was listed, the bytes hashed may not be those read.
            if file.size and listed not in self.storage.find(listed.path):
                file = file._replace(size=0)
            recipe = 0 if source in rejected else self.recipe
            records = file.records + counts[source]
            files[hash_of(source)] = file._replace(recipe=recipe, records=records)
        return Scan(
            listing=listing,
            files=files,
            resumed=resumed,
            columns=Columns(
                *(sorted({name for r in reports for name in r[role]}) for role in Columns._fields)
            ),
            records=[path.removesuffix(".done") + ".records" for path in done]
            or [self._write_records(f"{self.folder}/scans/none", iter(()), {})],
            rejects=pa.concat_tables([pa.Table.from_pylist(rejects, REJECTS), _unlisted(listing)]),
        )

    def read_shard(self, shard: str) -> None:
        """Runs on a worker, which leaves its results beside the shard."""
        pieces = self._pieces(shard)
        self._keep(shard, pieces, chain.from_iterable(map(self._read, pieces)))

    def divide(self, shard: str) -> list[str]:
        """After a shard has killed its worker: smaller ones, or a reject if it is one file."""
        pieces = self._pieces(shard)
        if len(pieces) == 1:
            reject = Reject("too_large", _OUT_OF_MEMORY, source=pieces[0].source)
            self._keep(shard, [], iter([reject]))
            return []
        step, name = -(-len(pieces) // DIVISIONS), shard.rpartition("/")[2]
        starts = enumerate(range(0, len(pieces), step))
        return [self._write_shard(f"{name}-{n}", pieces[at : at + step]) for n, at in starts]

    def _share_out(self, changed: dict[str, Listed], known: Files) -> tuple[Files, list[list]]:
        """Split large files, and pack small ones together."""
        total = sum(file.size + _BYTES_TO_OPEN_A_FILE for file in changed.values())
        target = int(np.clip(total / (4 * self.workers), *_SHARD_BYTES))
        shards: list[list[_Piece]] = []
        files, room = {}, 0
        for source, file in sorted(changed.items(), key=lambda item: item[1].modified):
            parts, bookmark = self._split(source, file, known.get(hash_of(source)), target)
            files[hash_of(source)] = SourceFile(
                source, _version(file), 0, parts[0].first, **bookmark
            )
            size = (file.size - parts[0].offset) // len(parts) + _BYTES_TO_OPEN_A_FILE
            for part in parts:
                if size > room:
                    shards.append([])
                    room = target
                shards[-1].append(_Piece(source, file.path, file.modified, part))
                room -= size
        return files, shards

    def _split(
        self, source: str, file: Listed, known: SourceFile | None, target: int
    ) -> tuple[list[Part], dict[str, int]]:
        known = known if known and may_resume(known, self.recipe) else None
        # A small file gets no bookmark: new lines could alter its guessed encoding or separator.
        if file.size <= (_SHARD_BYTES[0] if known else target):
            return [Part()], {}
        open_file = partial(self.storage.open, file.path)
        return split_unread(source, open_file, file.size, self.options, known, target_bytes=target)

    def _write_shard(self, name: str, pieces: list[_Piece]) -> str:
        path = f"{self.folder}/scans/{name}"
        self.storage.write(path, json.dumps(pieces).encode())
        return path

    def _pieces(self, shard: str) -> list[_Piece]:
        return [_Piece(*fields) for fields in json.loads(self.storage.read(shard))]

    def _read(self, piece: _Piece) -> Iterator[Record]:
        open_file = partial(self.storage.open, piece.path)
        try:
            yield from read_records(piece.source, open_file, Part(*piece.part), self.options)
        except MemoryError:
            yield Reject("too_large", _OUT_OF_MEMORY, source=piece.source)

    def _keep(self, shard: str, pieces: list[_Piece], records: Iterator[Record]) -> None:
        counts: Counter[str] = Counter()
        rejects: list[dict] = []
        read: set[str] = set()
        left_out: set[str] = set()

        def documents() -> Iterator[pa.Table]:
            for batch in collect(records):
                rejects.extend(batch.rejects.to_pylist())
                counts.update(batch.documents["source"].to_pylist())
                read.update(batch.columns_read)
                left_out.update(batch.columns_left_out)
                yield batch.documents

        self._write_records(shard, documents(), {p.source: self._written_at(p) for p in pieces})
        report = {"counts": counts, "rejects": rejects, "read": [*read], "left_out": [*left_out]}
        self.storage.write(f"{shard}.done", json.dumps(report).encode())

    def _write_records(
        self, shard: str, batches: Iterator[pa.Table], times: dict[str, float]
    ) -> str:
        """Describe documents, and stage them for the extraction in files of bounded size."""
        sources, moments = pa.array(times, pa.string()), pa.array(times.values(), pa.float64())

        def described(documents: pa.Table, part: int, first_row: int) -> pa.Table:
            rows = first_row + np.arange(len(documents), dtype=np.int32)
            return (
                describe(documents, keyed=self.options.key is not None)
                .append_column("since", moments.take(pc.index_in(documents["source"], sources)))
                .append_column("staged_part", pa.array(np.full(len(rows), part, np.uint64)))
                .append_column("staged_row", pa.array(rows))
            )

        records = [described(POSITIONED_DOCUMENTS.empty_table(), 0, 0)]
        for first in batches:
            part, writer = hash_of(ascii(shard), len(records)), PartWriter(["documents"])
            characters = 0
            for documents in chain([first], batches):
                records.append(described(documents, part, writer.rows["documents"]))
                writer.add({"documents": documents.select(DOCUMENTS.names)})
                characters += int(records[-1]["characters"].to_numpy().sum())
                if characters > _STAGED_CHARACTERS:
                    break
            writer.save(self.storage, self.folder, file_name(part))
        self.storage.write_table(f"{shard}.records", pa.concat_tables(records))
        return f"{shard}.records"

    def _written_at(self, piece: _Piece) -> float:
        """A zip file is newer than what it holds, so its members' times count."""
        if piece.source.lower().endswith(".zip"):
            with suppress(Exception), self.storage.open(piece.path) as file:  # Reading reports it.
                members = (m for m in ZipFile(file).infolist() if not m.is_dir())
                latest = max(member.date_time for member in members)
                if latest[0] > 1980:  # The format's way of giving no time.
                    return min(piece.modified, time.mktime((*latest, 0, 0, -1)))
        return piece.modified


def _version(file: Listed) -> int:
    return hash_of(file.size, file.modified, file.changed)


def _unlisted(listing: Listing) -> pa.Table:
    errors = listing.errors
    columns = {"source": list(errors), "reason": ["unreadable"] * len(errors)}
    return make_table(REJECTS, columns | {"detail": list(errors.values())})
