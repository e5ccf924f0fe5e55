"""64-bit hashes in columns, and joins on them. Document ids rest on these: they never change."""

import re
from hashlib import sha256

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from medner.arrays import Ints, Mask

Hashes = NDArray[np.uint64]


def hash_of(*values: object) -> int:
    text = "\x1f".join(map(str, values))
    return int.from_bytes(sha256(text.encode()).digest()[:8], "little")


def hash_strings(strings: pa.Array | pa.ChunkedArray) -> Hashes:
    """The `hash_of` each string, and 0 for null."""
    values = strings.cast(pa.binary()).to_pylist()
    digests = [bytes(8) if value is None else sha256(value).digest()[:8] for value in values]
    return np.frombuffer(b"".join(digests), "<u8")


def mix(first: NDArray, *others: NDArray | int) -> Hashes:
    """One hash for each row of some columns, by SplitMix64's finaliser."""
    state = np.zeros(len(first), np.uint64)
    for column in (first, *others):
        state += np.asarray(column, np.uint64)
        state += np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            state ^= state >> np.uint64(shift)
            state *= np.uint64(factor)
    return state


def occurrences(hashes: Hashes) -> Ints:
    """How often each value has come before."""
    order = np.argsort(hashes, kind="stable")
    ordered = hashes[order]
    counts = np.empty(len(hashes), np.int64)
    counts[order] = np.arange(len(hashes)) - np.searchsorted(ordered, ordered)
    return counts


class Lookup:
    """Finds hashes among some others, which it sorts once."""

    def __init__(self, among: Hashes | list[int]) -> None:
        hashes = np.asarray(among, np.uint64)
        self._order = np.argsort(hashes, kind="stable")
        self._sorted = hashes[self._order]

    def find(self, hashes: Hashes) -> Ints:
        """Where each value first stands, or -1."""
        if not len(self._sorted):
            return np.full(len(hashes), -1)
        at = np.searchsorted(self._sorted[:-1], hashes)
        return np.where(self._sorted[at] == hashes, self._order[at], -1)

    def has(self, hashes: Hashes) -> Mask:
        return self.find(hashes) >= 0


def as_doc_ids(hashes: Hashes) -> pa.Array:
    digits = hashes.astype(">u8").tobytes().hex().encode()
    return pa.array(np.frombuffer(digits, "S16"), pa.string())


def from_doc_ids(doc_ids: pa.Array | pa.ChunkedArray) -> Hashes:
    return np.frombuffer(bytes.fromhex("".join(doc_ids.to_pylist())), ">u8").astype(np.uint64)


def is_doc_id(text: str) -> bool:
    return bool(re.fullmatch("[0-9a-fA-F]{16}", text))
