"""Picks the latest version of each document that has a --key."""

from collections.abc import Mapping

import numpy as np

from medner.incremental.hashes import is_in, lookup, mix, numbered, occurrences
from medner.incremental.state import Entries


def latest_versions(known: Entries, scanned: Entries, sources: Mapping[int, str]) -> Entries:
    """The entries that stand, with their doc_ids: latest by date, then file time, then path.

    Different records that tie lie in one file. Nothing says which is later, so all of them stand.
    """
    # A file that was restored from a backup is older than before, but it is the file as it is now.
    reread = is_in(*(mix(e["file"], e["name"], e["date"]) for e in (known, scanned)))
    entries = np.concatenate([known[~reread], scanned])
    by_path = np.array(sorted(sources, key=sources.__getitem__), np.uint64)
    path_rank = lookup(entries["file"], by_path)
    newest_first = np.lexsort((path_rank, entries["modified"], entries["date"]))[::-1]
    newest = newest_first[lookup(entries["name"], entries["name"][newest_first])]
    version = mix(entries["file"], entries["date"], entries["modified"].view(np.uint64))
    entries = entries[version == version[newest]]
    entries = entries[occurrences(entries["digest"]) == 0]
    entries["doc"] = numbered(entries["name"])
    return entries
