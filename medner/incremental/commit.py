"""Puts earlier parts and tonight's together into the next commit."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
from time import monotonic

import pyarrow as pa
import pyarrow.compute as pc

from medner.errors import MednerError
from medner.incremental.draft import Draft
from medner.incremental.entries import Entries, only
from medner.incremental.hashes import lookup
from medner.incremental.index import Index
from medner.incremental.packing import StoredPart, repack
from medner.incremental.plan import as_counts, tally_work
from medner.incremental.state import State
from medner.incremental.touched import retimed
from medner.incremental.work import Failure, Finished, Receipt, Tickets
from medner.schemas import REJECTS, make_table
from medner.tables.folder import Folder
from medner.tables.manifest import Manifest, RunRecord
from medner.tables.parts import file_name, part_number

_FAILED = "failed"
_FEWEST_SUSPECT_FAILURES = 10


@dataclass(frozen=True, kw_only=True)
class Commit:
    """What is known of a commit before the documents are extracted."""

    folder: Folder
    previous: Manifest | None
    draft: Draft
    tickets: Tickets
    tables: list[str]
    concepts: pa.Table
    key: str | None
    fingerprints: dict[str, str]
    resumed: int
    started: float
    threads: int

    def complete(self, receipts: list[Receipt]) -> Manifest:
        """Check that the work is done, and make it the folder's content."""
        draft, plan, finished = self.draft, self.draft.plan, Finished(receipts, self.tickets)
        undone = finished.lacks(draft.after).load()
        failed = _failures_of(self.tickets.of(undone).tolist(), receipts)
        earlier_rejects = self._earlier_rejects()
        total = len(draft.resting) + len(draft.after)
        _refuse_mass_failure(failed, plan.tally["done"], total, earlier_rejects)
        earlier = draft.before.among("doc", undone["replaces"].tolist()).load()
        counts = as_counts(plan.tally - tally_work(undone, earlier) + Counter(rejected=len(failed)))

        parts = self._earlier_parts() | {
            r.part: StoredPart(self.folder.work, r.rows) for r in receipts
        }
        index, parts = repack(
            self.folder,
            self._next_index(finished, earlier),
            self.tickets.sources,
            parts,
            {*plan.outdated.tolist(), *earlier["part"].tolist()},
            self.tables,
            self.threads,
        )
        retry = set(undone["file"].tolist())
        files = {s: f._replace(recipe=0) if f.id in retry else f for s, f in plan.files.items()}
        state = State(files, draft.bookmarks, index)
        rejects = self._rejects(earlier_rejects, failed)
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
            part_number(name): StoredPart(
                self.folder.root, {t: files[t][name] for t in self.tables if t in files}
            )
            for name in files.get("documents", ())
        }

    def _next_index(self, finished: Finished, earlier: Entries) -> Index:
        draft = self.draft
        if not (draft.before or draft.after or draft.times):
            return draft.resting
        batches = chain(
            retimed(draft.resting.batches(), draft.times),
            (_settled(entries, finished, earlier) for entries in draft.after.batches()),
        )
        return Index.write(self.folder.storage, f"{self.folder.work}/next.entries", batches)

    def _earlier_rejects(self) -> pa.Table:
        names = self.previous.files["rejects"] if self.previous else ()
        tables = (self.folder.storage.read_table(f"{self.folder.root}/rejects/{n}") for n in names)
        return pa.concat_tables([REJECTS.empty_table(), *tables])

    def _rejects(self, earlier: pa.Table, failed: list[Failure]) -> pa.Table:
        """Tonight's rejects, and the earlier ones of sources that this run has not tried."""
        plan = self.draft.plan
        sources = earlier["source"].unique().to_pylist()
        settled = pa.array(filter(plan.is_settled, sources), pa.string())
        was_tried = pc.field("source").isin(settled) | (
            pc.field("source").isin(plan.tried) & (pc.field("reason") == _FAILED)
        )
        columns = {
            "source": [failure.source for failure in failed],
            "record_id": [failure.record_id for failure in failed],
            "reason": [_FAILED] * len(failed),
            "detail": [failure.detail for failure in failed],
        }
        kept = earlier.filter(~was_tried) if len(earlier) else earlier
        return pa.concat_tables([kept, plan.rejects, make_table(REJECTS, columns)])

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
        return rows, places | state.save(self.folder, generation)


def _failures_of(tickets: list[int], receipts: list[Receipt]) -> list[Failure]:
    failures = {failure.ticket: failure for receipt in receipts for failure in receipt.failures}
    if not failures.keys() >= set(tickets):
        raise MednerError(
            "The pipeline ended without writing every document, so nothing was committed. "
            "Check that it ends in WriteTables, and that all workers see the output folder."
        )
    return [failures[ticket] for ticket in tickets]


def _settled(entries: Entries, finished: Finished, earlier: Entries) -> Entries:
    """Planned entries as they are committed.

    A document that failed keeps the rows it had, since they may hold the last copy of its text.
    """
    finished.point_at_rows(entries)
    falls_back = entries["stale"] & (entries["replaces"] != 0)
    is_kept = falls_back | ~entries["stale"]
    kept = earlier[lookup(entries["replaces"][falls_back], earlier["doc"])]
    for name in ("file", "present"):
        kept[name] = entries[name][falls_back]
    entries[falls_back] = kept
    entries["replaces"] = entries["doc"]
    return only(entries, is_kept)


def _refuse_mass_failure(failed: list[Failure], tried: int, total: int, earlier: pa.Table) -> None:
    """Many new failures at once are the fault of a model or a rule, not of the documents."""
    fresh = len(failed) - earlier["reason"].to_pylist().count(_FAILED)
    if (fresh >= _FEWEST_SUSPECT_FAILURES and 2 * fresh > tried) or len(failed) == total > 0:
        raise MednerError(
            f"{len(failed)} of {tried} documents failed, so nothing was committed. "
            f"The first: {failed[0].detail}"
        )
