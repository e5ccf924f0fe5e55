"""Puts earlier parts and tonight's together into the next commit."""

from dataclasses import dataclass
from datetime import UTC, datetime
from time import monotonic

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Ints, Mask, offsets_of
from medner.errors import MednerError
from medner.incremental.hashes import Hashes, lookup
from medner.incremental.packing import StoredPart, repack
from medner.incremental.plan import Plan
from medner.incremental.state import Entries, State
from medner.incremental.work import Failure, Receipt, finished_tickets
from medner.tables.folder import Folder
from medner.tables.manifest import Manifest, RunRecord
from medner.tables.parts import file_name
from medner.tables.schemas import REJECTS, make_table

_FAILED = "failed"
_FEWEST_SUSPECT_FAILURES = 10


@dataclass(frozen=True, kw_only=True)
class Commit:
    """What is known of a commit before the documents are extracted."""

    folder: Folder
    previous: Manifest | None
    plan: Plan
    tickets: Hashes
    """Of the plan's stale entries."""
    tables: list[str]
    concepts: pa.Table
    key: str | None
    fingerprints: dict[str, str]
    resumed: int
    started: float
    threads: int

    def complete(self, receipts: list[Receipt]) -> Manifest:
        """Check that the work is done, and make it the folder's content."""
        entries = self.plan.after.entries
        todo = np.flatnonzero(entries["stale"])
        retried = self.plan.after.sources_of(entries[todo]).unique()
        is_failed = ~_point_at_rows(entries, todo, self.tickets, receipts)
        failures = {failure.ticket: failure for receipt in receipts for failure in receipt.failures}
        if not failures.keys() >= set(self.tickets[is_failed].tolist()):
            raise MednerError(
                "The pipeline ended without writing every document, so nothing was committed. "
                "Check that it ends in WriteTables, and that all workers see the output folder."
            )
        failed = [failures[ticket] for ticket in self.tickets[is_failed].tolist()]
        earlier_rejects = self._earlier_rejects()
        _refuse_mass_failure(failed, len(todo), len(entries), earlier_rejects)
        counts = self.plan.counts(entries[todo[~is_failed]], failed=len(failed))

        state, outdated = self._without_failures(entries)
        parts = self._earlier_parts() | {
            r.part: StoredPart(self.folder.work, r.rows) for r in receipts
        }
        parts = repack(self.folder, state, parts, outdated, self.tables, self.threads)
        rejects = self._rejects(earlier_rejects, retried, failed)
        generation = self.previous.generation + 1 if self.previous else 1
        rows, places = self._gather_files(generation, state, parts, rejects)
        counts.resumed, counts.seconds = self.resumed, round(monotonic() - self.started, 2)
        manifest = Manifest(
            finished=datetime.now(UTC),
            counts=counts,
            rows={table: sum(files.values()) for table, files in rows.items()},
            generation=generation,
            key=self.key,
            fingerprints=self.fingerprints,
            files=rows,
            previous=self.previous and RunRecord.model_validate(self.previous.model_dump()),
        )
        self.folder.commit(manifest, places)
        return manifest

    def _earlier_parts(self) -> dict[int, StoredPart]:
        files = self.previous.files if self.previous else {}
        return {
            part: StoredPart(
                self.folder.root,
                {table: files[table][file_name(part)] for table in self.tables if table in files},
            )
            for part in np.unique(self.plan.before.entries["part"]).tolist()
        }

    def _without_failures(self, entries: Entries) -> tuple[State, Hashes]:
        """The new state, and the parts that can't stay as they are although all their rows do.

        A document that failed keeps the rows it had, since they may hold the last copy of its text.
        """
        known, is_failed = self.plan.before.entries, entries["stale"].copy()
        retry = set(entries["file"][is_failed].tolist())
        files = {
            source: file._replace(recipe=0) if file.id in retry else file
            for source, file in self.plan.after.files.items()
        }
        falls_back = is_failed & (entries["replaces"] != 0)
        earlier = known[lookup(entries["replaces"][falls_back], known["doc"])]
        for name in ("file", "present"):
            earlier[name] = entries[name][falls_back]
        entries[falls_back] = earlier
        entries["replaces"] = entries["doc"]
        outdated = entries["part"][falls_back | self.plan.moved]
        is_kept = falls_back | ~is_failed
        return State(files, entries if is_kept.all() else entries[is_kept]), outdated

    def _earlier_rejects(self) -> pa.Table:
        names = self.previous.files["rejects"] if self.previous else ()
        tables = (self.folder.storage.read_table(f"{self.folder.root}/rejects/{n}") for n in names)
        return pa.concat_tables([REJECTS.empty_table(), *tables])

    def _rejects(self, earlier: pa.Table, retried: pa.Array, failed: list[Failure]) -> pa.Table:
        """Tonight's rejects, and the earlier ones of sources that this run has not tried."""
        sources = earlier["source"].unique().to_pylist()
        settled = pa.array(filter(self.plan.is_settled, sources), pa.string())
        was_tried = pc.field("source").isin(settled) | (
            pc.field("source").isin(retried) & (pc.field("reason") == _FAILED)
        )
        columns = {
            "source": [failure.source for failure in failed],
            "record_id": [failure.record_id for failure in failed],
            "reason": [_FAILED] * len(failed),
            "detail": [failure.detail for failure in failed],
        }
        kept = earlier.filter(~was_tried) if len(earlier) else earlier
        return pa.concat_tables([kept, self.plan.rejects, make_table(REJECTS, columns)])

    def _gather_files(
        self, generation: int, state: State, parts: dict[int, StoredPart], rejects: pa.Table
    ) -> tuple[dict[str, dict[str, int]], dict[str, str]]:
        """The rows of each file of each table, and where each file of the commit is now."""
        work = self.folder.work
        rows = {t: {file_name(n): part.rows[t] for n, part in parts.items()} for t in self.tables}
        places = {
            f"{table}/{file_name(number)}": f"{part.folder}/{table}/{file_name(number)}"
            for table in self.tables
            for number, part in parts.items()
        }
        name = f"run-{generation:06}.parquet"
        for table, content in {"rejects": rejects, "concepts": self.concepts}.items():
            self.folder.storage.write_table(f"{work}/{table}/{name}", content)
            rows[table] = {name: len(content)}
            places[f"{table}/{name}"] = f"{work}/{table}/{name}"
        return rows, places | {n: f"{work}/{n}" for n in state.save(self.folder, generation)}


def _point_at_rows(entries: Entries, todo: Ints, tickets: Hashes, receipts: list[Receipt]) -> Mask:
    """Record where the finished ones of some entries have their rows, and tell which they are."""
    sizes = np.array([receipt.rows["documents"] for receipt in receipts], np.int64)
    starts = offsets_of(sizes)
    found = lookup(tickets, finished_tickets(receipts))
    is_done = found >= 0
    rows, owner = todo[is_done], np.searchsorted(starts, found[is_done], side="right") - 1
    entries["part"][rows] = np.array([receipt.part for receipt in receipts], np.uint64)[owner]
    entries["row"][rows] = found[is_done] - starts[owner]
    entries["stale"][rows] = False
    return is_done


def _refuse_mass_failure(failed: list[Failure], tried: int, total: int, earlier: pa.Table) -> None:
    """Many new failures at once are the fault of a model or a rule, not of the documents."""
    fresh = len(failed) - earlier["reason"].to_pylist().count(_FAILED)
    if (fresh >= _FEWEST_SUSPECT_FAILURES and 2 * fresh > tried) or len(failed) == total > 0:
        raise MednerError(
            f"{len(failed)} of {tried} documents failed, so nothing was committed. "
            f"The first: {failed[0].detail}"
        )
