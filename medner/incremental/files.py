"""Which source files have to be read, and what is remembered of them afterwards."""

import numpy as np

from medner.incremental.hashes import hash_of, lookup
from medner.incremental.listing import Listing
from medner.incremental.scan import Scan
from medner.incremental.state import SourceFile
from medner.tables.storage import Listed


def changed_files(known: dict[str, SourceFile], listing: Listing, recipe: int) -> dict[str, Listed]:
    """The files that are new or changed, had a reject, or were done with another recipe."""
    return {
        source: file
        for source, file in listing.files.items()
        if source not in known
        or (known[source].version, known[source].recipe) != (_version(file), recipe)
    }


def register_files(
    known: dict[str, SourceFile], scan: Scan, moves: dict[str, str], recipe: int
) -> dict[str, SourceFile]:
    """The known files together with the scanned ones, whose entries get their files' ids."""
    files = dict(known)
    taken = {file.id for file in files.values()}
    rejected = set(scan.rejects["source"].unique().to_pylist())
    paths = np.array([hash_of(source) for source in scan.files], np.uint64)
    owner = lookup(scan.entries["file"], paths)
    records = np.bincount(owner, minlength=len(paths)).tolist()
    for (source, file), path, count in zip(
        scan.files.items(), paths.tolist(), records, strict=True
    ):
        earlier = files.pop(moves.get(source, source), None)
        file_id = earlier.id if earlier else path
        while not earlier and file_id in taken:  # By a file that has moved away from this path.
            file_id = hash_of(file_id)
        done_with = 0 if source in rejected else recipe
        held = scan.skipped.get(source, 0) + count
        files[source] = SourceFile(source, file_id, _version(file), done_with, held)
    scan.entries["file"] = np.array([files[source].id for source in scan.files], np.uint64)[owner]
    return files


def untouched_files(
    known: dict[str, SourceFile], files: dict[str, SourceFile], scan: Scan
) -> list[int]:
    """Scanned files that are as when last read in full: only an option can have changed records."""
    versions = {file.id: file.version for file in known.values() if file.recipe}
    reread = (files[source] for source in scan.files)
    return [file.id for file in reread if versions.get(file.id) == file.version]


def _version(file: Listed) -> int:
    return hash_of(file.size, file.modified, file.changed)
