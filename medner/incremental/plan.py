"""Decides, from entries alone, which documents the tables should hold after a run."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from medner.arrays import Mask
from medner.errors import UsageError
from medner.incremental.edits import Matches, assign_ids, match_records, refuse_other_exports
from medner.incremental.hashes import hash_of, is_in, lookup
from medner.incremental.listing import Listing
from medner.incremental.moves import find_moves
from medner.incremental.scan import Scan
from medner.incremental.state import Entries, Kind, SourceFile, State
from medner.incremental.versions import latest_versions
from medner.job import Job
from medner.tables.manifest import Counts
from medner.tables.schemas import REJECTS, make_table
from medner.tables.storage import Listed


@dataclass(frozen=True)
class Plan:
    before: State
    after: State
    """Its stale entries are the work to do."""
    rejects: pa.Table
    """What couldn't be read tonight."""
    is_settled: Callable[[str], bool]
    """Whether this run has the last word on a source, so that its earlier rejects can go."""
    read: int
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
            moved=int(self.has_moved().sum()),
            pruned=self.pruned,
            warnings=int(done["warned"].sum()),
            characters=int(done["characters"].sum()),
        )

    def has_moved(self) -> Mask:
        """Which entries of `after` have their rows, but under another source."""
        entries, known = self.after.entries, self.before.entries
        if not len(known):
            return np.zeros(len(entries), np.bool_)
        renamed = [f.id for s, f in self.after.files.items() if s not in self.before.files]
        earlier_file = known["file"][lookup(entries["doc"], known["doc"])]
        return ~entries["stale"] & (
            is_in(entries["file"], renamed) | (entries["file"] != earlier_file)
        )


def files_to_scan(job: Job, state: State, listing: Listing, recipe: int) -> dict[str, Listed]:
    """The files that are new or changed, had a reject, or were done with other settings."""
    # If a keyed document's latest version goes, the one before it has to be found again.
    everything = job.key is not None and (job.prune or job.force_prune)
    return {
        source: file
        for source, file in listing.files.items()
        if everything
        or (known := state.files.get(source)) is None
        or (known.version, known.recipe) != (_version(file), recipe)
    }


def make_plan(
    job: Job,
    before: State,
    listing: Listing,
    scan: Scan,
    *,
    recipe: int,
    exists: Callable[[str], bool],
) -> Plan:
    reread = files_to_scan(job, before, listing, recipe)
    moves = find_moves(before, listing, scan.entries, exists)
    files = _updated_files(before, reread, moves, scan, recipe)
    sources = {file.id: source for source, file in files.items()}
    scanned = scan.entries
    ids = np.array([files[source].id for source in reread], np.uint64)
    scanned["file"] = ids[lookup(scanned["file"], np.array(list(map(hash_of, reread)), np.uint64))]

    untouched = [
        known.id
        for source in reread
        if (known := before.files.get(source)) and known.version == files[source].version
    ]
    in_reread = is_in(before.entries["file"], ids)
    is_keyed = scanned["kind"] == Kind.KEYED
    unkeyed = _with_ids(job, before.entries, in_reread, scanned[~is_keyed], untouched, sources)

    retained = before.entries[~is_in(before.entries["doc"], unkeyed["replaces"])]
    # A reject may stand for any number of records, so it is unknown what such a file has lost.
    retained["present"][
        is_in(retained["file"], [files[s].id for s in reread if files[s].recipe])
    ] = False
    listed = [files[source].id for source in listing.files]
    if job.prune or job.force_prune:
        retained = retained[~_is_gone(retained, files, listing)]
    was_keyed = retained["kind"] == Kind.KEYED
    keyed = latest_versions(retained[was_keyed], scanned[is_keyed], sources)
    keyed["replaces"] = np.where(is_in(keyed["doc"], before.entries["doc"]), keyed["doc"], 0)
    entries = np.concatenate([retained[~was_keyed], unkeyed, keyed])
    _reuse_rows(entries, before.entries)

    pruned = (
        len(before.entries) - int((entries["replaces"] != 0).sum())
        if job.prune or job.force_prune
        else 0
    )
    if pruned and not job.force_prune:
        covered = [file.id for source, file in files.items() if listing.covers(source)]
        _refuse_large_prune(pruned, int(is_in(before.entries["file"], covered).sum()))

    in_use = {*listed, *np.unique(entries["file"]).tolist()}
    after = State({source: file for source, file in files.items() if file.id in in_use}, entries)
    rejects = pa.concat_tables([scan.rejects, _listing_rejects(listing)])
    in_inputs = entries["present"] & is_in(entries["file"], listed)
    read = sum(files[source].records for source in listing.files) + len(rejects)
    settled = {*moves.values(), *listing.errors}
    return Plan(
        before,
        after,
        rejects,
        lambda source: source in settled or listing.covers(source),
        read + int((entries["stale"] & ~in_inputs).sum()),
        pruned,
    )


def _version(file: Listed) -> int:
    return hash_of(file.size, file.modified, file.changed)


def _updated_files(
    before: State, reread: dict[str, Listed], moves: dict[str, str], scan: Scan, recipe: int
) -> dict[str, SourceFile]:
    files = dict(before.files)
    taken = {file.id for file in files.values()}
    rejected = set(scan.rejects["source"].unique().to_pylist())
    hashes, counts = np.unique(scan.entries["file"], return_counts=True)
    records = dict(zip(hashes.tolist(), counts.tolist(), strict=True))
    for source, file in reread.items():
        path_hash = file_id = hash_of(source)
        if known := files.pop(moves.get(source, source), None):
            file_id = known.id
        else:
            while file_id in taken:  # By a file that has moved away from this path.
                file_id = hash_of(file_id)
        done_with = 0 if source in rejected else recipe
        files[source] = SourceFile(
            source, file_id, _version(file), done_with, records.get(path_hash, 0)
        )
    return files


def _with_ids(
    job: Job,
    known: Entries,
    in_reread: Mask,
    scanned: Entries,
    untouched: list[int],
    sources: dict[int, str],
) -> Entries:
    known = known[in_reread & (known["kind"] != Kind.KEYED)]
    matches = match_records(known, scanned)
    # Where the file is the same, only the way of reading it can have changed a record.
    is_certain = is_in(scanned["file"], untouched)
    if job.append:
        matches.edited[~is_certain] = -1
    elif not job.replace:
        doubtful = Matches(matches.same, np.where(is_certain, -1, matches.edited))
        refuse_other_exports(known, scanned, doubtful, sources)
    assign_ids(known, scanned, matches)
    return scanned


def _is_gone(entries: Entries, files: dict[str, SourceFile], listing: Listing) -> Mask:
    deleted = [f.id for s, f in files.items() if s not in listing.files and listing.covers(s)]
    whole = [files[source].id for source in listing.files if files[source].recipe]
    return is_in(entries["file"], deleted) | (is_in(entries["file"], whole) & ~entries["present"])


def _refuse_large_prune(pruned: int, total: int) -> None:
    """A quarter may go. So may one document, and up to ten if they are fewer than half."""
    if pruned > max(total // 4, 1, min(10, (total - 1) // 2)):
        raise UsageError(
            f"--prune would remove {pruned} of the {total} documents under these inputs, so the "
            "tables were left as they are. Check that the whole archive is mounted. If it is, "
            "use --force-prune."
        )


def _reuse_rows(entries: Entries, known: Entries) -> None:
    """Point the entries whose committed rows are still right at those rows."""
    earlier = lookup(entries["doc"], known["doc"])
    rows = np.flatnonzero(earlier >= 0)
    is_current = known["digest"][earlier[rows]] == entries["digest"][rows]
    rows = rows[is_current & ~known["stale"][earlier[rows]]]
    for name in ("part", "row", "stale"):
        entries[name][rows] = known[name][earlier[rows]]


def _listing_rejects(listing: Listing) -> pa.Table:
    errors = listing.errors
    columns = {"source": list(errors), "reason": ["unreadable"] * len(errors)}
    return make_table(REJECTS, columns | {"detail": list(errors.values())})
