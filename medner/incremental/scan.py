"""Reads new and changed files once: stages their documents and describes each in an entry.

Later steps read only the staged copy, so a file that changes during a run does no harm.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.incremental.bookmarks import Resumption, split_unread
from medner.incremental.entries import ENTRY, Entries, Kind, no_entries
from medner.incremental.hashes import hash_of, hash_strings, lookup, mix
from medner.incremental.index import Index, gather
from medner.incremental.state import Bookmark
from medner.schemas import DOCUMENTS, REJECTS
from medner.sources.reading import Part, ReadOptions, collect, read_records
from medner.tables.parts import PartWriter, file_name
from medner.tables.storage import Listed, Storage

_SHARD_BYTES = (2 << 20, 32 << 20)
_BYTES_TO_OPEN_A_FILE = 8 << 10
_STAGED_CHARACTERS = 16_000_000
_SEPARATOR = "\x1f"
_ROW_NUMBER = r"(^|#)\d+$"


class _Piece(NamedTuple):
    """A file, or a stretch of a large one."""

    source: str
    path: str
    modified: float
    part: tuple
    """The fields of a Part."""


class Shards(NamedTuple):
    """The work of a scan, and what splitting the files has found out for the Scan."""

    paths: list[str]
    skipped: dict[str, int]
    bookmarks: dict[str, Bookmark]


class Scan(NamedTuple):
    files: dict[str, Listed]
    """By source."""
    entries: Entries
    """In the order of the files. Here `file` is the hash of the source."""
    rejects: pa.Table
    skipped: dict[str, int]
    """For each file that was read from its bookmark on, how many records lie above that."""
    bookmarks: dict[str, Bookmark]


@dataclass(frozen=True, kw_only=True)
class Scanner:
    storage: Storage
    folder: str
    options: ReadOptions
    stages_text: bool

    def write_shards(
        self, files: dict[str, Listed], resumptions: dict[str, Resumption], *, workers: int
    ) -> Shards:
        """Split large files, and pack small ones together."""
        total = sum(file.size + _BYTES_TO_OPEN_A_FILE for file in files.values())
        target = int(np.clip(total / (4 * workers), *_SHARD_BYTES))
        shards: list[list[_Piece]] = []
        skipped, bookmarks, room = {}, {}, 0
        for source, file in files.items():
            parts, bookmark = self._split(source, file, resumptions.get(source), target)
            if bookmark:
                bookmarks[source] = bookmark
            if parts[0].first:
                skipped[source] = parts[0].first
            size = (file.size - parts[0].offset) // len(parts) + _BYTES_TO_OPEN_A_FILE
            for part in parts:
                if size > room:
                    shards.append([])
                    room = target
                shards[-1].append(_Piece(source, file.path, file.modified, part))
                room -= size
        paths = [f"{self.folder}/scans/{number}" for number in range(len(shards))]
        for path, pieces in zip(paths, shards, strict=True):
            self.storage.write(path, json.dumps(pieces).encode())
        return Shards(paths, skipped, bookmarks)

    def scan(self, shard: str) -> None:
        """Runs on a worker, which leaves its results beside the shard."""
        pieces = [_Piece(*fields) for fields in json.loads(self.storage.read(shard))]
        records = chain.from_iterable(
            read_records(source, partial(self.storage.open, path), Part(*part), self.options)
            for source, path, _, part in pieces
        )
        rejects = [REJECTS.empty_table()]

        def documents() -> Iterator[pa.Table]:
            for batch in collect(records):
                rejects.append(batch.rejects)
                yield batch.documents

        entries = self._stage(documents(), shard)
        files = np.array([hash_of(piece.source) for piece in pieces], np.uint64)
        times = np.array([piece.modified for piece in pieces])
        entries["modified"] = times[lookup(entries["file"], files)]
        Index.write(self.storage, f"{shard}.entries", [entries])
        self.storage.write_table(f"{shard}.rejects", pa.concat_tables(rejects))

    def results(self, files: dict[str, Listed], shards: Shards) -> Scan:
        indexes = [Index.open(self.storage, f"{shard}.entries") for shard in shards.paths]
        rejects = [self.storage.read_table(f"{shard}.rejects") for shard in shards.paths]
        # If a file has changed since it was listed, the bytes hashed may not be those read.
        bookmarks = {
            source: bookmark
            for source, bookmark in shards.bookmarks.items()
            if files[source] in self.storage.find(files[source].path)
        }
        return Scan(
            files,
            gather(chain.from_iterable(map(Index.batches, indexes)), sum(map(len, indexes))),
            pa.concat_tables([REJECTS.empty_table(), *rejects]),
            shards.skipped,
            bookmarks,
        )

    def _stage(self, batches: Iterator[pa.Table], shard: str) -> Entries:
        """Keep documents for the extraction, in files of bounded size."""
        staged = [no_entries()]
        for first in batches:
            part, writer = hash_of(ascii(shard), len(staged)), PartWriter(["documents"])
            rows = characters = 0
            for documents in chain([first], batches):
                entries = _describe(documents, keyed=self.options.key is not None)
                entries["part"], entries["row"] = part, rows + np.arange(len(entries))
                staged.append(entries)
                if self.stages_text:
                    writer.add({"documents": documents.select(DOCUMENTS.names)})
                rows += len(entries)
                characters += int(entries["characters"].sum())
                if characters > _STAGED_CHARACTERS:
                    break
            writer.save(self.storage, self.folder, file_name(part))
        return np.concatenate(staged)

    def _split(
        self, source: str, file: Listed, resumption: Resumption | None, target: int
    ) -> tuple[list[Part], Bookmark | None]:
        # A small file gets no bookmark: new lines could alter its guessed encoding or separator.
        if file.size <= (_SHARD_BYTES[0] if resumption else target):
            return [Part()], None
        open_file = partial(self.storage.open, file.path)
        return split_unread(
            source, open_file, file.size, self.options, resumption, target_bytes=target
        )


def _describe(documents: pa.Table, *, keyed: bool) -> Entries:
    """The entries of freshly read documents, without ids."""
    entries = np.zeros(len(documents), ENTRY)
    sources = documents["source"].combine_chunks().dictionary_encode()
    entries["file"] = hash_strings(sources.dictionary)[sources.indices.to_numpy()]
    entries["kind"], entries["name"] = _identify(documents, keyed=keyed)
    entries["text"] = text = hash_strings(documents["text"])
    entries["patient"] = patient = hash_strings(documents["patient_id"])
    entries["date"] = documents["date"].cast(pa.int64()).fill_null(-(2**63)).to_numpy()
    entries["digest"] = mix(text, patient, entries["date"], hash_strings(_other_fields(documents)))
    entries["characters"] = pc.utf8_length(documents["text"]).to_numpy()
    entries["warned"] = pc.list_value_length(documents["warnings"]).fill_null(0).to_numpy() > 0
    entries["present"] = entries["stale"] = True
    return entries


def _identify(documents: pa.Table, *, keyed: bool) -> tuple[np.ndarray, np.ndarray]:
    position, record_id = documents["position"], documents["record_id"]
    has_id = record_id.is_valid().to_numpy()
    is_row = pc.match_substring_regex(position, _ROW_NUMBER).to_numpy()
    is_file = pc.equal(position, "").to_numpy()
    kinds = [Kind.KEYED, Kind.FILE, Kind.ROW]
    kind = np.select([has_id & keyed, is_file, is_row & ~has_id], kinds, Kind.NAMED)
    # The sheet or zip member, within which ids are counted.
    container = pc.replace_substring_regex(position, _ROW_NUMBER, "")
    name = pc.if_else(pa.array(kind == Kind.KEYED), record_id, _join(container, record_id))
    return kind, hash_strings(name)


def _other_fields(documents: pa.Table) -> pa.Array:
    pairs = pa.list_(pa.struct([pa.field("key", pa.string(), False), ("value", pa.string())]))
    meta = documents["meta"].combine_chunks().cast(pairs)
    fields = pa.ListArray.from_arrays(meta.offsets, _join(*meta.values.flatten()))
    lists = (pc.binary_join(column, _SEPARATOR) for column in (fields, documents["warnings"]))
    return _join(documents["record_id"], documents["title"], *lists)


def _join(*columns: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(*columns, _SEPARATOR, null_handling="replace")
