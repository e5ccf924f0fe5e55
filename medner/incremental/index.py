"""Entries on disk. They are read in batches, so that an archive's size costs no memory."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from medner.arrays import Mask
from medner.incremental.entries import ENTRY, Entries
from medner.incremental.hashes import Lookup
from medner.tables.storage import Storage

_SCHEMA = pa.schema({name: pa.from_numpy_dtype(ENTRY[name]) for name in ENTRY.names or ()})
_BATCH_ROWS = 32_768


@dataclass(frozen=True)
class Index:
    """Some rows of a Parquet file of entries. A method that is given fields reads only those."""

    storage: Storage
    path: str
    is_included: Mask
    """For each row of the file."""

    @classmethod
    def open(cls, storage: Storage, path: str) -> Self:
        with storage.open(path) as file:
            return cls(storage, path, np.ones(pq.read_metadata(file).num_rows, np.bool_))

    @classmethod
    def write(cls, storage: Storage, path: str, batches: Iterable[Entries]) -> Self:
        with (
            storage.create(path) as file,
            pq.ParquetWriter(file, _SCHEMA, use_dictionary=False, write_statistics=False) as out,
        ):
            for entries in batches:
                for start in range(0, len(entries), _BATCH_ROWS):
                    rows = entries[start : start + _BATCH_ROWS]
                    out.write_table(pa.table([rows[name] for name in _SCHEMA.names], _SCHEMA))
        return cls.open(storage, path)

    def __len__(self) -> int:
        return int(self.is_included.sum())

    def __or__(self, other: Self) -> Self:
        return replace(self, is_included=self.is_included | other.is_included)

    def __sub__(self, other: Self) -> Self:
        return replace(self, is_included=self.is_included & ~other.is_included)

    def where(self, test: Callable[[Entries], Mask], *fields: str) -> Self:
        """The entries that pass a test."""
        is_included = np.zeros_like(self.is_included)
        for rows, entries in self._read(fields):
            is_included[rows][self.is_included[rows]] = test(entries)
        return replace(self, is_included=is_included)

    def among(self, field: str, hashes: Collection[int]) -> Self:
        """The entries whose field is one of some hashes."""
        wanted = Lookup(list(hashes))
        return self.where(lambda entries: wanted.has(entries[field]), field)

    def batches(self, *fields: str) -> Iterator[Entries]:
        return (entries for _, entries in self._read(fields))

    def load(self, *fields: str) -> Entries:
        return gather(self.batches(*fields), len(self), *fields)

    def totals(self, by: str, of: str | None = None) -> Counter[int]:
        """For each value of a field, the number of its entries, or their sum of another field."""
        totals: Counter[int] = Counter()
        for entries in self.batches(by, *filter(None, [of])):
            values, group = np.unique(entries[by], return_inverse=True)
            sums = np.bincount(group, entries[of] if of else None).astype(np.int64)
            totals.update(dict(zip(values.tolist(), sums.tolist(), strict=True)))
        return totals

    def _read(self, fields: tuple[str, ...]) -> Iterator[tuple[slice, Entries]]:
        """Each row group's place in the file, and its included entries if it has any."""
        with self.storage.open(self.path) as file:
            parquet, rows = pq.ParquetFile(file, pre_buffer=False), slice(0, 0)
            for group in range(parquet.num_row_groups):
                rows = slice(rows.stop, rows.stop + parquet.metadata.row_group(group).num_rows)
                if (is_included := self.is_included[rows]).any():
                    table = parquet.read_row_group(group, fields or None, use_threads=False)
                    entries = _blank(int(is_included.sum()), fields)
                    for name in table.column_names:
                        entries[name] = table[name].to_numpy()[is_included]
                    yield rows, entries


def gather(batches: Iterable[Entries], count: int, *fields: str) -> Entries:
    """So many entries in one array, in half the memory that concatenating them takes."""
    entries, start = _blank(count, fields), 0
    for batch in batches:
        entries[start : start + len(batch)] = batch
        start += len(batch)
    return entries


def _blank(count: int, fields: tuple[str, ...]) -> Entries:
    return np.zeros(count, [(name, ENTRY[name]) for name in fields or _SCHEMA.names])
