"""Puts earlier parts and tonight's together into the next commit."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from time import monotonic

import pyarrow as pa
import pyarrow.compute as pc

from medner.errors import MednerError
from medner.incremental.database import Database, open_database
from medner.incremental.hashes import Hashes, hash_of
from medner.incremental.packing import Packer, StoredPart
from medner.incremental.plan import FAILED, Plan
from medner.incremental.records import RECORDS
from medner.incremental.state import Files, State, records_path
from medner.incremental.work import Failure, FinishedPart, Work
from medner.schemas import REJECTS
from medner.tables.folder import STATE, Folder
from medner.tables.manifest import Counts, Manifest, RunRecord
from medner.tables.parts import file_name, part_number

_FEWEST_SUSPECT_FAILURES = 10
_MOST_RECORD_FILES = 30

# A document that failed keeps the rows it had, since they may hold the last copy of its text.
# What no file holds any more is remembered only if it is an earlier version.
_CHANGED = """
WITH after AS NOT MATERIALIZED (
    SELECT changes.* REPLACE (
        if(done.part IS NULL, changes.part, if(work IS NULL, NULL, done.part)) AS part,
        if(done.part IS NULL, changes.row, if(work IS NULL, NULL, done.row)) AS row,
        if(done.part IS NULL, made_with, {fingerprint}::UBIGINT) AS made_with
    )
    FROM changes LEFT JOIN done USING (doc) WHERE NOT is_pruned
)
SELECT {columns} FROM after
WHERE present OR part IS NOT NULL OR hash(doc, text, patient, date) NOT IN (
    SELECT hash(doc, text, patient, date) FROM after
    WHERE (present OR part IS NOT NULL) AND doc IN (SELECT doc FROM changes WHERE NOT present)
)
"""
_NEXT = """
CREATE VIEW next AS
FROM known WHERE doc NOT IN (SELECT doc FROM changes) UNION ALL FROM {changed}
"""
_REPACKED = """
SELECT next.* REPLACE (
    coalesce(repacked.part, next.part) AS part, coalesce(repacked.row, next.row) AS row
)
FROM next LEFT JOIN repacked ON repacked.doc = if(next.part IS NULL, NULL, next.doc)
"""
_OUTDATED = """
SELECT DISTINCT part FROM changes
WHERE part IS NOT NULL AND (has_moved OR doc IN (SELECT doc FROM done WHERE part IS NULL))
"""


def count(plan: Plan, todo: pa.Table | None, *, failed: int = 0) -> Counts:
    """What a plan comes to, if these of its documents get done."""
    tally = plan.tally + Counter(rejected=failed)
    if todo:
        tally.update(todo["work"].to_pylist())
        warnings, characters = (pc.sum(todo[name]).as_py() for name in ("warned", "characters"))
        tally.update(done=len(todo), warnings=warnings, characters=characters)
    return Counts(**tally, unchanged=tally["read"] - tally["done"] - tally["rejected"])


def committed_rows(folder: Folder, manifest: Manifest | None, table: str) -> list[pa.Table]:
    names = manifest.files[table] if manifest else ()
    return [folder.storage.read_table(f"{folder.live}/{table}/{name}") for name in names]


@dataclass(frozen=True, kw_only=True)
class Commit:
    """What is known of a commit before the documents are extracted."""

    folder: Folder
    previous: Manifest | None
    work: Work
    plan: Plan
    concepts: pa.Table
    fingerprints: dict[str, str]
    started: float
    resumed: int = 0
    threads: int = 1
    rewrites_all: bool = False

    def complete(self) -> Manifest:
        """Check that the work is done, and make it the folder's content."""
        work, plan, finished = self.work, self.plan, list(self.work.finished())
        with open_database(work.storage, work.scratch) as db:
            counts, failed = self._settle(db, finished)
            state, parts = self._repack(db, finished, failed)
        rows = [failure.model_dump(exclude={"task"}) | {"reason": FAILED} for failure in failed]
        rejects = pa.concat_tables([plan.rejects, pa.Table.from_pylist(rows, REJECTS)])
        files, places = self._gather(parts, {"rejects": rejects, "concepts": self.concepts})
        remembered = state.save(self.folder, work.night)
        places |= {f"{STATE}/{name}": path for name, path in remembered.items()}
        counts.resumed, counts.seconds = self.resumed, round(monotonic() - self.started, 2)
        manifest = Manifest(
            finished=datetime.now(UTC),
            counts=counts,
            rows={table: sum(rows.values()) for table, rows in files.items()},
            generation=work.night,
            key=work.key,
            fingerprints=self.fingerprints,
            files=files,
            state=list(remembered),
            previous=self.previous and RunRecord.model_validate(self.previous.model_dump()),
        )
        self.folder.commit(manifest, places)
        work.clear()
        return manifest

    def _settle(self, db: Database, finished: list[FinishedPart]) -> tuple[Counts, list[Failure]]:
        """Make the table `done`, of where the documents to do now have their rows."""
        if not self.plan.todo:
            db.run("CREATE TABLE done (doc UBIGINT, part UBIGINT, row INTEGER)")
            return count(self.plan, None), []
        todo = self.work.storage.read_table(self.plan.todo)
        done = self.work.locate(todo, finished)
        db.add("done", done)
        failed = _failures_of(self.work.tasks(todo.filter(done["part"].is_null())), finished)
        has_documents = self.previous and self.previous.rows["documents"]
        fresh, is_all = len(failed) - self.plan.failed_before, len(failed) == len(todo)
        # Many new failures at once are the fault of a model or a rule, not of the documents.
        if (fresh >= _FEWEST_SUSPECT_FAILURES and 2 * fresh > len(todo)) or (
            is_all and not has_documents
        ):
            raise MednerError(
                f"{len(failed)} of {len(todo)} documents failed, so nothing was committed. "
                f"The first: {failed[0].detail}"
            )
        return count(self.plan, todo.filter(done["part"].is_valid()), failed=len(failed)), failed

    def _repack(
        self, db: Database, finished: list[FinishedPart], failed: list[Failure]
    ) -> tuple[State, dict[int, StoredPart]]:
        work, state = self.work, self.plan.state
        parts = self._earlier_parts()
        outdated = set(parts) if self.rewrites_all else set()
        db.run(f"CREATE VIEW known AS FROM {db.parquet(state.records)}")
        records, only_adds = state.records if self.previous else [], True
        if self.plan.changes:
            parts |= {part.part: StoredPart(work.folder, part.rows) for part in finished}
            db.run(f"CREATE VIEW changes AS FROM {db.parquet([self.plan.changes])}")
            records = [*records, records_path(work.scratch)]
            names = {"fingerprint": work.fingerprint, "columns": ", ".join(RECORDS.names)}
            db.save(_CHANGED.format(**names), records[-1], RECORDS)
            db.run(_NEXT.format(changed=db.parquet(records[-1:])))
            if self.previous and db.has("FROM known SEMI JOIN changes USING (doc)"):
                only_adds = False
                outdated.update(db.column(_OUTDATED))
        else:
            db.run("CREATE VIEW next AS FROM known")
        parts = Packer(work, state.files, parts, self.threads).repack(db, outdated)
        # A night that only adds documents adds a file. Any other writes all records anew.
        if not (only_adds and 0 < len(records) <= _MOST_RECORD_FILES) or db.has("FROM repacked"):
            records = [records_path(work.scratch)]
            db.save(_REPACKED, records[0], RECORDS)
        return State(self._files(db, records, failed), records), parts

    def _files(self, db: Database, records: list[str], failed: list[Failure]) -> Files:
        """Those that still have a record. One whose document failed is to be read again."""
        forgotten = "SELECT file, bool_and(forgotten > 0) FROM {} GROUP BY file"
        is_forgotten = dict(db.rows(forgotten.format(db.parquet(records))))
        retry = {hash_of(failure.source) for failure in failed}
        return {
            number: file._replace(
                source=None if is_forgotten.get(number) else file.source,
                recipe=0 if number in retry else file.recipe,
            )
            for number, file in self.plan.state.files.items()
            if number in is_forgotten
        }

    def _earlier_parts(self) -> dict[int, StoredPart]:
        files = self.previous.files if self.previous else {}
        tables = [table for table in self.work.tables if table in files]
        return {
            part_number(name): StoredPart(self.work.live, {t: files[t][name] for t in tables})
            for name in files.get("documents", ())
        }

    def _gather(
        self, parts: dict[int, StoredPart], whole: dict[str, pa.Table]
    ) -> tuple[dict[str, dict[str, int]], dict[str, str]]:
        """The rows of each file of each table, and where each of those files is now."""
        work = self.work
        rows = {t: {file_name(n): part.rows[t] for n, part in parts.items()} for t in work.tables}
        places = {
            f"{table}/{file_name(number)}": f"{part.folder}/{table}/{file_name(number)}"
            for table in work.tables
            for number, part in parts.items()
        }
        name = f"run-{work.night:06}.parquet"
        for table, content in whole.items():
            work.storage.write_table(f"{work.folder}/{table}/{name}", content)
            rows[table] = {name: len(content)}
            places[f"{table}/{name}"] = f"{work.folder}/{table}/{name}"
        return rows, places


def _failures_of(tasks: Hashes, finished: list[FinishedPart]) -> list[Failure]:
    failures = {failure.task: failure for part in finished for failure in part.failures}
    if not failures.keys() >= set(tasks.tolist()):
        raise MednerError(
            "The pipeline ended without writing every document, so nothing was committed. "
            "Check that it ends in WriteTables, and that all workers see the output folder."
        )
    return [failures[task] for task in tasks.tolist()]
