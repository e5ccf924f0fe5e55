"""Decides, from entries alone, which documents the tables should hold after a run."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Mask
from medner.errors import UsageError
from medner.incremental.edits import (
    Matches,
    assign_ids,
    files_read_anew,
    match_records,
    refuse_other_exports,
)
from medner.incremental.entries import Entries, Kind, joined, only
from medner.incremental.hashes import Hashes, is_in, lookup, numbered
from medner.incremental.keys import is_superseded, latest_versions, refuse_other_notes
from medner.incremental.listing import Listing
from medner.incremental.pruning import gone_test, refuse_large_prune
from medner.incremental.scan import Scan
from medner.incremental.state import SourceFile
from medner.job import Job
from medner.schemas import REJECTS, make_table
from medner.tables.manifest import Counts


@dataclass(frozen=True, kw_only=True)
class Plan:
    files: dict[str, SourceFile]
    outdated: Hashes
    """The parts that hold a document's rows under another source than it has now."""
    rejects: pa.Table
    """What couldn't be read tonight."""
    is_settled: Callable[[str], bool]
    """Whether this run has the last word on a source, so that its earlier rejects can go."""
    tried: pa.Array
    """The sources of the documents to do."""
    tally: Counter[str]
    """The fields of Counts, if no document fails."""


def make_plan(
    job: Job,
    known: Entries,
    listing: Listing,
    scan: Scan,
    *,
    files: dict[str, SourceFile],
    untouched: list[int],
    with_other_options: list[int],
    moves: dict[str, str],
    resting: Counter[int],
) -> tuple[Plan, Entries]:
    """The plan, and the entries that take the place of the known ones. Stale ones are to be done.

    Raises UsageError, rather than risk a loss, where the inputs are ambiguous. `resting` counts
    each file's other entries. Known and scanned entries are updated in place: they may be many.
    """
    sources = {file.id: source for source, file in files.items()}
    reread = [files[source] for source in scan.files]
    listed = [files[source] for source in listing.files]
    if not any(file.records for file in listed):
        _refuse_tables_without_text(scan.rejects)
    is_keyed = scan.entries["kind"] == Kind.KEYED
    unkeyed = only(scan.entries, ~is_keyed)
    _identify(job, known, unkeyed, reread, untouched, with_other_options, sources)

    # A reject may stand for any number of records, so it is unknown what such a file has lost.
    known["present"] &= ~is_in(known["file"], [file.id for file in reread if file.recipe])
    is_left = ~is_in(known["doc"], unkeyed["replaces"])
    gone = gone_test(files, listing)(known) if job.prunes else np.zeros(len(known), np.bool_)
    contested = _is_contested(known, scan.entries["name"][is_keyed], gone) & is_left
    earlier, tonight = known[contested & ~gone], only(scan.entries, is_keyed)
    keyed = latest_versions(earlier, tonight, sources)
    superseded = int(is_superseded(tonight, keyed).sum())
    if not job.replace:
        refuse_other_notes(earlier, tonight, keyed, untouched, sources, sum(scan.skipped.values()))
    del earlier, tonight
    keyed["replaces"] = _committed_ids(keyed, known[contested])

    fresh = joined(unkeyed, keyed)
    changed_file = _reuse_rows(fresh, known)
    entries = joined(known[is_left & ~gone & ~contested], fresh)
    moved = is_in(entries["file"], [files[source].id for source in moves])
    moved[len(entries) - len(fresh) :] |= changed_file

    pruned = int((~is_in(known["doc"][gone], fresh["replaces"])).sum())
    if pruned and not job.force_prune:
        refuse_large_prune(pruned, known, resting, files, listing)

    in_use = {*(file.id for file in listed), *resting, *np.unique(entries["file"]).tolist()}
    rejects = pa.concat_tables([scan.rejects, _listing_rejects(listing)])
    in_inputs = entries["present"] & is_in(entries["file"], [file.id for file in listed])
    from_table = int((entries["stale"] & ~in_inputs).sum())
    settled = {*moves.values(), *listing.errors}
    moved &= ~entries["stale"]
    todo = only(entries, entries["stale"])
    plan = Plan(
        files={source: file for source, file in files.items() if file.id in in_use},
        outdated=np.unique(entries["part"][moved]),
        rejects=rejects,
        is_settled=lambda source: source in settled or listing.covers(source),
        tried=pa.array([sources[file] for file in np.unique(todo["file"]).tolist()], pa.string()),
        tally=tally_work(todo, known)
        + Counter(
            read=sum(file.records for file in listed) + len(rejects) + from_table,
            rejected=len(rejects),
            superseded=superseded,
            moved=int(moved.sum()),
            pruned=pruned,
        ),
    )
    return plan, entries


def tally_work(done: Entries, known: Entries) -> Counter[str]:
    """What doing some entries adds to a run's counts."""
    earlier = lookup(done["replaces"], known["doc"])
    redone = int((known["digest"][earlier[earlier >= 0]] == done["digest"][earlier >= 0]).sum())
    return Counter(
        done=len(done),
        new=int((earlier < 0).sum()),
        edited=int((earlier >= 0).sum()) - redone,
        redone=redone,
        warnings=int(done["warned"].sum()),
        characters=int(done["characters"].sum()),
    )


def as_counts(tally: Counter[str]) -> Counts:
    return Counts(**tally, unchanged=tally["read"] - tally["done"] - tally["rejected"])


def _refuse_tables_without_text(rejects: pa.Table) -> None:
    """Beside notes, such a table is a list of codes. Alone, it is what the user meant to read."""
    for reject in rejects.filter(pc.field("reason") == "no_text_column")[:1].to_pylist():
        raise UsageError(f"{reject['source']}: {reject['detail']}")


def _identify(
    job: Job,
    known: Entries,
    scanned: Entries,
    reread: list[SourceFile],
    untouched: list[int],
    with_other_options: list[int],
    sources: dict[int, str],
) -> None:
    """Give the scanned entries that have no key their doc_ids."""
    in_reread = is_in(known["file"], [file.id for file in reread])
    rows = np.flatnonzero(in_reread & (known["kind"] != Kind.KEYED))
    # File by file. Of two equal records, the one that the file still held is matched first.
    known = known[rows[np.lexsort((~known["present"][rows], known["file"][rows]))]]
    matches = match_records(known, scanned)
    is_certain = is_in(scanned["file"], untouched)
    if job.append:
        if with_other_options:
            anew = files_read_anew(known, scanned, matches, with_other_options)
            is_certain |= is_in(scanned["file"], anew)
        matches.edited[~is_certain] = -1
    elif not job.replace:
        doubtful = Matches(matches.same, np.where(is_certain, -1, matches.edited))
        refuse_other_exports(known, scanned, doubtful, sources)
    assign_ids(known, scanned, matches)


def _is_contested(known: Entries, scanned_keys: Hashes, gone: Mask) -> Mask:
    """The keyed entries whose latest version has to be chosen again."""
    keys = np.concatenate([scanned_keys, known["name"][gone | known["stale"]]])
    return (known["kind"] == Kind.KEYED) & is_in(known["name"], keys)


def _committed_ids(keyed: Entries, known: Entries) -> Hashes:
    """Found by key and not by doc_id, which changes when an output takes on a key."""
    return np.append(known["doc"], np.uint64(0))[lookup(keyed["doc"], numbered(known["name"]))]


def _reuse_rows(entries: Entries, known: Entries) -> Mask:
    """Point entries at their committed rows if those are still right. Tell which changed file."""
    earlier = lookup(entries["doc"], known["doc"])
    rows = np.flatnonzero(earlier >= 0)
    is_current = known["digest"][earlier[rows]] == entries["digest"][rows]
    rows = rows[is_current & ~known["stale"][earlier[rows]]]
    for name in ("part", "row", "stale"):
        entries[name][rows] = known[name][earlier[rows]]
    changed_file = np.zeros(len(entries), np.bool_)
    changed_file[rows] = entries["file"][rows] != known["file"][earlier[rows]]
    return changed_file


def _listing_rejects(listing: Listing) -> pa.Table:
    errors = listing.errors
    columns = {"source": list(errors), "reason": ["unreadable"] * len(errors)}
    return make_table(REJECTS, columns | {"detail": list(errors.values())})
