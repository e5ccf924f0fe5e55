"""Recognises known files under another path: a remounted archive, or a folder filed away."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np

from medner.incremental.hashes import Hashes, hash_of, lookup, mix
from medner.incremental.listing import Listing
from medner.incremental.state import Entries, State

_SHARE_IF_GONE = 0.5
_SHARE_IF_COPIED = 0.9


def find_moves(
    state: State, listing: Listing, scanned: Entries, exists: Callable[[str], bool]
) -> dict[str, str]:
    """The earlier source of each new file that is a known one.

    Folders move, not single notes: two files of one name and text may be two patients' notes.
    So a folder is taken for another when most documents agree in the files that both have.
    """
    missing = {
        source: file.id for source, file in state.files.items() if source not in listing.files
    }
    arrived = sorted(source for source in listing.files if source not in state.files)
    if not missing or not arrived:
        return {}
    old = _contents(state.entries[state.entries["present"]], missing)
    new = _contents(scanned, {source: hash_of(source) for source in arrived})
    moves: dict[str, str] = {}
    for old_folder, new_folder in _candidates(old, new):
        renamed = (
            (s, old_folder + s.removeprefix(new_folder)) for s in _below(arrived, new_folder)
        )
        pairs = {now: then for now, then in renamed if then in missing and now not in moves}
        compared = [
            (old[then], new[now]) for now, then in pairs.items() if then in old and now in new
        ]
        same = sum(int(np.isin(before, after).sum()) for before, after in compared)
        share = same / max(1, sum(len(before) for before, _ in compared))
        is_copy = same > 1 and share >= _SHARE_IF_COPIED
        if is_copy or (share > _SHARE_IF_GONE and not any(map(exists, pairs.values()))):
            moves |= pairs
            for source in pairs.values():
                del missing[source]
    return moves


def _contents(entries: Entries, files: dict[str, int]) -> dict[str, Hashes]:
    """For each of some files, hashes of its name together with each of its records."""
    sources = list(files)
    owner = lookup(entries["file"], np.array(list(files.values()), np.uint64))
    rows = np.flatnonzero(owner >= 0)
    rows = rows[np.argsort(owner[rows], kind="stable")]
    names = np.array([hash_of(source.rpartition("/")[2]) for source in sources], np.uint64)
    records = mix(names[owner[rows]], entries["digest"][rows])
    owners, starts = np.unique(owner[rows], return_index=True)
    return {
        sources[n]: part for n, part in zip(owners, np.split(records, starts[1:]), strict=False)
    }


def _candidates(old: dict[str, Hashes], new: dict[str, Hashes]) -> list[tuple[str, str]]:
    """Pairs of folders that share a record in files of one name, those that share most first."""
    if not old or not new:
        return []
    old_sources = list(old)
    owners = np.repeat(np.arange(len(old)), [len(records) for records in old.values()])
    found = lookup(np.concatenate(list(new.values())), np.concatenate(list(old.values())))
    ends = np.cumsum([len(records) for records in new.values()])
    votes: dict[tuple[str, str], int] = defaultdict(int)
    for source, rows in zip(new, np.split(found, ends[:-1]), strict=True):
        for owner, count in zip(
            *np.unique(owners[rows[rows >= 0]], return_counts=True), strict=True
        ):
            votes[_differing_folders(old_sources[owner], source)] += count
    return sorted(votes, key=lambda pair: (-votes[pair], pair))


def _differing_folders(first: str, second: str) -> tuple[str, str]:
    a, b = first.split("/"), second.split("/")
    while a[-1] == b[-1] and min(len(a), len(b)) > 1:
        del a[-1], b[-1]
    return "/".join(a) + "/", "/".join(b) + "/"


def _below(sources: list[str], folder: str) -> Iterable[str]:
    return sources[bisect_left(sources, folder) : bisect_left(sources, folder + "\U0010ffff")]
