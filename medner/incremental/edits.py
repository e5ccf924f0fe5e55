"""Tells which records of a changed file are unchanged, edited or new, when there is no --key."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from medner.arrays import Ints, Mask
from medner.errors import UsageError
from medner.incremental.entries import Entries, Kind, identities
from medner.incremental.hashes import Hashes, is_in, lookup, mix, numbered, occurrences

_FEWEST_SUSPECT_FILES = 5
_FEWEST_TELLING_TEXTS = 5


class Matches(NamedTuple):
    """For each scanned record, the row of a known entry, or -1."""

    same: Ints
    edited: Ints

    @property
    def earlier(self) -> Ints:
        """Either of the two."""
        return np.maximum(self.same, self.edited)


def match_records(known: Entries, scanned: Entries) -> Matches:
    """Pair records by content first, so that an inserted row doesn't make edits of all below it."""
    old, new = (numbered(mix(e["file"], e["name"], e["digest"])) for e in (known, scanned))
    same = lookup(new, old)
    is_kept = np.zeros(len(known), np.bool_)
    is_kept[same[same >= 0]] = True
    # A record that left its file can come back edited, unless another has had its id since.
    names = mix(known["file"], known["name"])
    may_return = (known["kind"] != Kind.ROW) & ~is_in(names, names[known["present"]])
    before = np.flatnonzero(~is_kept & (known["present"] | may_return))
    after = np.flatnonzero(same < 0)
    found = lookup(
        numbered(_places(scanned, new, same >= 0)[after]),
        numbered(_places(known, old, is_kept)[before]),
    )
    edited = np.full(len(scanned), -1)
    edited[after[found >= 0]] = before[found[found >= 0]]
    return Matches(same, edited)


def files_read_anew(
    known: Entries, scanned: Entries, matches: Matches, with_other_options: list[int]
) -> list[int]:
    """Of some files, those that still hold every text in its place, for the same patient.

    Their records can differ only in how they were read: such a file is no other export.
    """
    earlier = matches.earlier
    before, after = known[["text", "patient"]][earlier[earlier >= 0]], scanned[earlier >= 0]
    is_same = (before["text"] == after["text"]) & ~_is_other_patient(before, after)
    is_lost = known["present"].copy()
    is_lost[earlier[earlier >= 0][is_same]] = False
    doubtful = {*known["file"][is_lost].tolist(), *after["file"][~is_same].tolist()}
    distinct = _count(after["file"][occurrences(mix(after["file"], after["text"])) == 0])
    return [
        file
        for file in with_other_options
        if file not in doubtful and distinct.get(file, 0) >= _FEWEST_TELLING_TEXTS
    ]


def refuse_other_exports(
    known: Entries, scanned: Entries, matches: Matches, sources: Mapping[int, str]
) -> None:
    """Stop where `edited` may as well be other notes under the same ids or file names."""
    after = scanned[matches.edited >= 0]
    before = known[matches.edited[matches.edited >= 0]]
    for file in after["file"][_is_other_patient(before, after)][:1]:
        raise _ambiguous(f"In {sources[file]}, a record's id now belongs to another patient")
    is_rewritten = after["text"] != before["text"]
    rewritten = after[is_rewritten]
    is_file = rewritten["kind"] == Kind.FILE

    # Boilerplate such as 复诊配药。 is the same in any export, so it is no evidence.
    repeated = np.concatenate([_repeated_texts(known), _repeated_texts(scanned)])
    is_stock = is_in(mix(scanned["file"], scanned["text"]), repeated)
    is_evidence = (matches.same >= 0) & ~is_stock
    is_evidence[matches.edited >= 0] = is_rewritten | ~is_stock[matches.edited >= 0]
    compared = _count(scanned["file"][is_evidence])
    for file, count in _count(rewritten["file"][~is_file]).items():
        if 2 * count > compared[file]:
            raise _ambiguous(f"In {sources[file]}, {count} of {compared[file]} texts have changed")

    if is_file.sum() >= _FEWEST_SUSPECT_FILES:
        files = Counter(map(_folder, sources.values()))
        changed = Counter(_folder(sources[file]) for file in rewritten["file"][is_file])
        for folder, count in changed.items():
            if count >= _FEWEST_SUSPECT_FILES and 2 * count > files[folder]:
                raise _ambiguous(f"In {folder}, {count} of {files[folder]} files have changed")


def assign_ids(known: Entries, scanned: Entries, matches: Matches) -> None:
    """Give scanned records their doc_ids: as far as can be, those of a run into a new folder."""
    is_row = scanned["kind"] == Kind.ROW
    ids = numbered(identities(scanned))
    earlier = matches.earlier
    scanned["replaces"][earlier >= 0] = known["doc"][earlier[earlier >= 0]]
    keeps_id = (matches.same >= 0) | ((matches.edited >= 0) & ~is_row)
    while (taken := ~keeps_id & is_in(ids, known["doc"])).any():
        ids[taken] = mix(ids[taken], scanned["digest"][taken])
    scanned["doc"] = np.where(keeps_id, scanned["replaces"], ids)


def _places(entries: Entries, contents: Hashes, is_kept: Mask) -> Hashes:
    """What an edit leaves alone: a record's id, or else the nearest unchanged record above it."""
    above = np.maximum.accumulate(np.where(is_kept, np.arange(len(entries)), -1))
    has_anchor = (entries["kind"] == Kind.ROW) & (above >= 0)
    has_anchor &= entries["file"][above] == entries["file"]
    return mix(entries["file"], entries["name"], np.where(has_anchor, contents[above], 0))


def _is_other_patient(before: Entries, after: Entries) -> Mask:
    """Where both name a patient, and not the same one."""
    old, new = before["patient"], after["patient"]
    return (old != new) & (old != 0) & (new != 0)


def _repeated_texts(entries: Entries) -> Hashes:
    texts = mix(entries["file"], entries["text"])
    return texts[occurrences(texts) > 0]


def _count(files: Hashes) -> dict[int, int]:
    return dict(zip(*np.unique(files, return_counts=True), strict=True))


def _folder(source: str) -> str:
    return source.rpartition("/")[0]


def _ambiguous(observation: str) -> UsageError:
    return UsageError(
        f"{observation}. These may be edits, or another export under the same name, so the tables "
        "were left as they are. Add --append if they are new notes, --key COLUMN if a column "
        "identifies a note across the archive, or --replace if they are edits."
    )
