"""Which committed entries a run has to plan with. The others rest on disk."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from medner.arrays import Mask
from medner.incremental.entries import Entries, Kind, identities, joined
from medner.incremental.hashes import Lookup, is_in
from medner.incremental.index import Index
from medner.incremental.scan import Scan
from medner.incremental.state import SourceFile


def touched_entries(
    index: Index,
    scan: Scan,
    files: dict[str, SourceFile],
    is_gone: Callable[[Entries], Mask] | None,
) -> Index:
    """Those of tonight's keys, and of each file that was read, has work left or is to be pruned.

    The new records of a file that has grown have no bearing on those above them. So such a file
    counts only if one of its entries shares its identity with a record of tonight.
    """
    grown = {files[source].id for source in scan.skipped}
    whole = {files[source].id for source in scan.files} - grown
    whole.update(index.where(lambda entries: entries["stale"], "stale").totals("file"))
    if is_gone:
        whole.update(index.where(is_gone, "file", "present").totals("file"))
    if not grown and not (scan.entries["kind"] == Kind.KEYED).any():
        return index.among("file", whole)
    tonight = Lookup(identities(scan.entries))
    sharing = index.where(lambda e: tonight.has(identities(e)), "file", "kind", "name", "digest")
    return sharing | index.among("file", whole | (grown & sharing.totals("file").keys()))


def with_skipped(scan: Scan, known: Entries, files: dict[str, SourceFile]) -> Scan:
    """The scan as if it had read from the top those grown files that are touched."""
    times = times_of_grown(scan, files)
    above = known[known["present"] & is_in(known["file"], list(times))]
    above["stale"], above["replaces"] = True, 0
    (above,) = retimed([above], times)
    filled = set(np.unique(above["file"]).tolist())
    skipped = {s: count for s, count in scan.skipped.items() if files[s].id not in filled}
    return scan._replace(entries=joined(above, scan.entries), skipped=skipped)


def times_of_grown(scan: Scan, files: dict[str, SourceFile]) -> dict[int, float]:
    """When each file that has grown was modified, by its id."""
    return {files[source].id: scan.files[source].modified for source in scan.skipped}


def retimed(batches: Iterable[Entries], times: dict[int, float]) -> Iterator[Entries]:
    """The entries, with the time that reading their file again would have given them."""
    ids, values = Lookup(list(times)), np.array(list(times.values()))
    for entries in batches:
        file = ids.find(entries["file"])
        is_held = entries["present"] & (file >= 0)
        entries["modified"][is_held] = values[file[is_held]]
        yield entries
