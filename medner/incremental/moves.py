"""Recognises known files under another path: a remounted archive, or a folder filed away."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable

import numpy as np

from medner.incremental.entries import Entries
from medner.incremental.hashes import Hashes, hash_of, lookup, mix
from medner.incremental.listing import Listing
from medner.incremental.state import State

_SHARE_IF_GONE = 0.5
_SHARE_IF_COPIED = 0.9

_Contents = dict[str, Hashes]
"""By source, hashes of the file's name together with each of its records."""


def find_moves(
    state: State, listing: Listing, scanned: Entries, exists: Callable[[str], bool]
) -> dict[str, str]:
    """The earlier source of each new file that is a known one.

    Folders move, not single notes: two files of one name and text may be two patients' notes.
    So a folder is taken for another when most documents agree in the files that both have.
    """
    arrived = sorted(source for source in listing.files if source not in state.files)
    names = set(map(_name, arrived))
    missing = {
        source: file.id
        for source, file in state.files.items()
        if source not in listing.files and _name(source) in names
    }
    if not missing:
        return {}
    entries = state.index.among("file", missing.values()).load("file", "digest", "present")
    old = _contents(entries[entries["present"]], missing)
    new = _contents(scanned, {source: hash_of(source) for source in arrived})
    moves: dict[str, str] = {}
    for old_folder, new_folder in _candidates(old, new):
        below = [source for source in _below(arrived, new_folder) if source not in moves]
        renamed = {source: old_folder + source.removeprefix(new_folder) for source in below}
        pairs = {now: then for now, then in renamed.items() if then in missing}
        same = sum(len(set(old[then]) & set(new[now])) for now, then in pairs.items())
        share = same / max(1, sum(len(set(old[then])) for then in pairs.values()))
        is_copy = same > 1 and share >= _SHARE_IF_COPIED
        if is_copy or (share > _SHARE_IF_GONE and not any(map(exists, pairs.values()))):
            moves |= pairs
            for source in pairs.values():
                del missing[source]
    return moves


def _contents(entries: Entries, ids: dict[str, int]) -> _Contents:
    owner = lookup(entries["file"], np.array(list(ids.values()), np.uint64))
    rows = np.flatnonzero(owner >= 0)
    rows = rows[np.argsort(owner[rows])]
    names = np.array([hash_of(_name(source)) for source in ids], np.uint64)
    records = mix(names[owner[rows]], entries["digest"][rows])
    ends = np.cumsum(np.bincount(owner[rows], minlength=len(ids)))
    return dict(zip(ids, np.split(records, ends[:-1]), strict=True))


def _candidates(old: _Contents, new: _Contents) -> list[tuple[str, str]]:
    """Pairs of folders that share a record in files of one name, those that share most first."""
    found = lookup(np.concatenate(list(new.values())), np.concatenate(list(old.values())))
    old_owner, new_owner = (
        np.repeat(np.arange(len(files)), list(map(len, files.values()))) for files in (old, new)
    )
    shared = Counter(zip(old_owner[found[found >= 0]], new_owner[found >= 0], strict=True))
    old_sources, new_sources = list(old), list(new)
    votes: Counter[tuple[str, str]] = Counter()
    for (then, now), records in shared.items():
        votes[_differing_folders(old_sources[then], new_sources[now])] += records
    return [folders for folders, _ in votes.most_common()]


def _differing_folders(first: str, second: str) -> tuple[str, str]:
    a, b = first.split("/"), second.split("/")
    while a[-1] == b[-1] and min(len(a), len(b)) > 1:
        del a[-1], b[-1]
    return "/".join(a) + "/", "/".join(b) + "/"


def _below(sources: list[str], folder: str) -> list[str]:
    return sources[bisect_left(sources, folder) : bisect_left(sources, folder + "\U0010ffff")]


def _name(source: str) -> str:
    return source.rpartition("/")[2]
