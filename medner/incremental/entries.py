"""An entry: what is known of one document, in 93 bytes of hashes and numbers."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from medner.arrays import Mask
from medner.incremental.hashes import Hashes, mix


class Kind(IntEnum):
    """What identifies a record."""

    ROW = 0
    """Its place among its file's records, since it has no id."""
    NAMED = 1
    """Its file, and its id or its name in a zip."""
    FILE = 2
    """Its file, which holds nothing else."""
    KEYED = 3
    """Its value in the --key column."""


ENTRY = np.dtype(
    [
        # Which document it is.
        ("doc", "u8"),  # The doc_id.
        ("file", "u8"),  # A SourceFile's id.
        ("kind", "u1"),
        ("name", "u8"),  # A hash of its id or key.
        ("present", "?"),  # Whether its file held it when last read.
        # Which version of it.
        ("digest", "u8"),  # A hash of all that was read but the source.
        ("text", "u4"),
        ("patient", "u4"),
        ("date", "i8"),
        ("modified", "f8"),
        ("characters", "i4"),
        ("warned", "?"),
        # Where its text is: in the documents table, or staged by tonight's scan.
        ("part", "u8"),
        ("row", "i4"),
        ("stale", "?"),  # Whether its rows have yet to be made with the current models.
        ("replaces", "u8"),  # The doc_id of its committed version, or 0.
    ]
)
Entries = NDArray[np.void]
"""An array of ENTRY. The entries that a file holds are in the file's order."""


def no_entries() -> Entries:
    return np.zeros(0, ENTRY)


def identities(entries: Entries) -> Hashes:
    """What the doc_ids are made from. Records that share one are numbered."""
    # A row's number changes when one is inserted above it, so its content stands in for it.
    content = np.where(entries["kind"] == Kind.ROW, entries["digest"], 0)
    within_file = mix(entries["file"], entries["name"], content)
    return np.where(entries["kind"] == Kind.KEYED, entries["name"], within_file)


def only(entries: Entries, is_wanted: Mask) -> Entries:
    """Some entries, without a copy if they are all."""
    return entries if is_wanted.all() else entries[is_wanted]


def joined(first: Entries, second: Entries) -> Entries:
    """Both, without a copy if one is empty."""
    if len(first) and len(second):
        return np.concatenate([first, second])
    return first if len(first) else second
