"""Decides, from entries alone, which documents the tables should hold after a run."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Mask
from medner.errors import UsageError
from medner.incremental.edits import Matches, assign_ids, match_records, refuse_other_exports
from medner.incremental.files import register_files
from medner.incremental.hashes import Hashes, is_in, lookup, numbered
from medner.incremental.keys import is_superseded, latest_versions, refuse_other_notes
from medner.incremental.listing import Listing
from medner.incremental.pruning import is_gone, refuse_large_prune
from medner.incremental.scan import Scan
from medner.incremental.state import Entries, Kind, SourceFile, State
from medner.job import Job
from medner.tables.manifest import Counts
from medner.tables.schemas import REJECTS, make_table


@dataclass(frozen=True, kw_only=True)
class Plan:
    before: State
    after: State
    """Its stale entries are the work to do."""
    moved: Mask
    """Which entries of `after` have their rows, but under another source."""
    rejects: pa.Table
    """What couldn't be read tonight."""
    is_settled: Callable[[str], bool]
    """Whether this run has the last word on a source, so that its earlier rejects can go."""
    read: int
    superseded: int
    pruned: int

    def counts(self, done: Entries, *, failed: int = 0) -> Counts:
        """The counts of a run that gets these entries done."""
        known = self.before.entries
        earlier = lookup(done["replaces"], known["doc"])
        redone = int((known["digest"][earlier[earlier >= 0]] == done["digest"][earlier >= 0]).sum())
        rejected = len(self.rejects) + failed
        return Counts(
            read=self.read,
            done=len(done),
            unchanged=self.read - len(done) - rejected,
            rejected=rejected,
            new=int((earlier < 0).sum()),
            edited=int((earlier >= 0).sum()) - redone,
            redone=redone,
            superseded=self.superseded,
            moved=int(self.moved.sum()),
            pruned=self.pruned,
            warnings=int(done["warned"].sum()),
            characters=int(done["characters"].sum()),
        )


def make_plan(
    job: Job, before: State, listing: Listing, scan: Scan, *, moves: dict[str, str], recipe: int
) -> Plan:
    """Raises UsageError, rather than risk a loss, where the inputs are ambiguous.

    The entries of `before` and `scan` are updated in place: there may be millions.
    """
    known = before.entries
    files = register_files(before.files, scan, moves, recipe)
    sources = {file.id: source for source, file in files.items()}
    reread = [files[source] for source in scan.files]
    listed = [files[source] for source in listing.files]
    if not any(file.records for file in listed):
        _refuse_tables_without_text(scan.rejects)
    # Where a file is as it was when last read in full, only an option can have changed a record.
    versions = {file.id: file.version for file in before.files.values() if file.recipe}
    untouched = [file.id for file in reread if versions.get(file.id) == file.version]
    is_keyed = scan.entries["kind"] == Kind.KEYED
    unkeyed = _identify(job, known, scan.entries[~is_keyed], reread, untouched, sources)

    # A reject may stand for any number of records, so it is unknown what such a file has lost.
    known["present"] &= ~is_in(known["file"], [file.id for file in reread if file.recipe])
    is_left = ~is_in(known["doc"], unkeyed["replaces"])
    gone = is_gone(known, files, listing) if job.prunes else np.zeros(len(known), np.bool_)
    contested = _is_contested(known, scan.entries["name"][is_keyed], gone) & is_left
    earlier, tonight = known[contested & ~gone], scan.entries[is_keyed]
    keyed = latest_versions(earlier, tonight, sources)
    superseded = int(is_superseded(tonight, keyed).sum())
    if not job.replace:
        refuse_other_notes(earlier, tonight, keyed, untouched, sources)
    del earlier, tonight
    keyed["replaces"] = _committed_ids(keyed, known[contested])

    fresh = np.concatenate([unkeyed, keyed])
    changed_file = _reuse_rows(fresh, known)
    entries = np.concatenate([known[is_left & ~gone & ~contested], fresh])
    moved = is_in(entries["file"], [files[source].id for source in moves])
    moved[len(entries) - len(fresh) :] |= changed_file

    pruned = int((~is_in(known["doc"][gone], fresh["replaces"])).sum())
    if pruned and not job.force_prune:
        refuse_large_prune(pruned, known, files, listing)

    in_use = {*(file.id for file in listed), *np.unique(entries["file"]).tolist()}
    rejects = pa.concat_tables([scan.rejects, _listing_rejects(listing)])
    in_inputs = entries["present"] & is_in(entries["file"], [file.id for file in listed])
    from_table = int((entries["stale"] & ~in_inputs).sum())
    settled = {*moves.values(), *listing.errors}
    return Plan(
        before=before,
        after=State({source: file for source, file in files.items() if file.id in in_use}, entries),
        moved=moved & ~entries["stale"],
        rejects=rejects,
        is_settled=lambda source: source in settled or listing.covers(source),
        read=sum(file.records for file in listed) + len(rejects) + from_table,
        superseded=superseded,
        pruned=pruned,
    )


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
    sources: dict[int, str],
) -> Entries:
    """Scanned entries that have no key, with their doc_ids."""
    in_reread = is_in(known["file"], [file.id for file in reread])
    known = known[in_reread & (known["kind"] != Kind.KEYED)]
    matches = match_records(known, scanned)
    is_certain = is_in(scanned["file"], untouched)
    if job.append:
        matches.edited[~is_certain] = -1
    elif not job.replace:
        doubtful = Matches(matches.same, np.where(is_certain, -1, matches.edited))
        refuse_other_exports(known, scanned, doubtful, sources)
    assign_ids(known, scanned, matches)
    return scanned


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
