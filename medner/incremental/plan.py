"""Decides which documents the tables should hold after a run. docs/nightly.md has a diagram."""

from collections import Counter
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from medner.incremental import refusals
from medner.incremental.choice import choose
from medner.incremental.database import Database, open_database
from medner.incremental.identity.identify import identify
from medner.incremental.loading import load_tables
from medner.incremental.scan import Scan
from medner.incremental.state import Files, State
from medner.incremental.work import Work
from medner.job import Job
from medner.schemas import REJECTS

FAILED = "failed"
_DETAILS = {
    "cut_short": "The text is empty, or only the start of the note in the tables, which stays. "
    "If it was meant to be so short, add --replace.",
    "forgotten": "The record has the place or the text of a forgotten note, and may be that note. "
    "If it is another, give its file another name, or the record a patient.",
}

_COUNTS = """
SELECT count_if(doubtful AND work = 'new') AS doubtful,
    count_if(has_moved AND work IS NULL AND NOT is_pruned) AS moved,
    count_if(is_pruned AND part IS NOT NULL) AS pruned,
    count_if(is_tonight(n) AND forgotten > 0) AS forgotten,
    count_if(is_tonight(n) AND forgotten = 0 AND NOT is_chosen AND is_latest) AS repeated,
    count_if(is_tonight(n) AND forgotten = 0 AND NOT is_latest) AS superseded,
    count_if(work IS NOT NULL AND NOT is_tonight(n) AND (reread OR NOT (present AND listed)))
        AS read
FROM changes JOIN files USING (file)
"""
_TODO = """
SELECT doc, file, digest, characters, work, warned IS TRUE AS warned,
    coalesce(staged_part, part) AS part, coalesce(staged_row, row) AS row
FROM changes WHERE work IS NOT NULL
"""


@dataclass(frozen=True, kw_only=True)
class Plan:
    state: State
    """Tonight's files, and the records as they were before."""
    changes: str | None = None
    """A Parquet file of all records of the documents that change, as they are to be."""
    todo: str | None = None
    """A Parquet file of the documents to extract."""
    rejects: pa.Table
    """The next rejects table, if no document fails."""
    failed_before: int = 0
    tally: Counter[str] = field(default_factory=Counter)
    """The fields of Counts, but for those that count the documents to extract."""


def make_plan(job: Job, state: State, scan: Scan, work: Work, rejects: pa.Table) -> Plan:
    """Raises UsageError, rather than risk a loss, where an option seems to be mistaken."""
    files = state.files | scan.files
    records = sum(files[file].records for file in scan.listing.ids)
    if not records:
        refusals.refuse_tables_without_text(scan.rejects)
    changes, todo = f"{work.scratch}/changes.parquet", f"{work.scratch}/todo.parquet"
    with open_database(work.storage, work.scratch) as db:
        load_tables(db, work.storage, state, scan, work.night)
        if db.has("FROM scanned"):
            identify(db, job, state, scan, work)
        tally: Counter[str] = Counter()
        tried: list[int] = []
        if has_changes := choose(db, work, job):
            if job.key and not job.replace:
                refusals.refuse_doubtful_key(db, files, sum(f.records for f in scan.files.values()))
            db.save("FROM planned", changes)
            db.run(f"CREATE VIEW changes AS FROM {db.parquet([changes])}")
            db.save(_TODO, todo)
            tried = db.column("SELECT DISTINCT file FROM changes WHERE work IS NOT NULL")
            tally = _count(db, job)
        withheld, files = _withheld(db, files, work), _as_remembered(db, files)
    tonight = pa.concat_tables([scan.rejects, withheld])
    tally.update(read=records + len(scan.rejects), rejected=len(tonight))
    kept = _still_rejected(rejects, scan, {files[file].source for file in tried})
    return Plan(
        state=State(files, state.records),
        changes=changes if has_changes else None,
        todo=todo if tried else None,
        rejects=pa.concat_tables([kept, tonight]),
        failed_before=rejects["reason"].to_pylist().count(FAILED),
        tally=tally,
    )


def _count(db: Database, job: Job) -> Counter[str]:
    tally = Counter({name: int(n or 0) for name, n in db.table(_COUNTS).to_pylist()[0].items()})
    if job.prunes:
        tally["spared"] = db.value("SELECT count(*) FROM missing WHERE NOT whole")
        if tally["pruned"] and not job.force_prune:
            refusals.refuse_large_prune(db, tally["pruned"])
        # A file of other inputs may hold a copy, which the next run on those must find.
        db.run("""
            UPDATE files SET whole = false WHERE NOT listed
                AND file IN (SELECT file FROM changes WHERE is_pruned AND present)
        """)
    return tally


def _as_remembered(db: Database, files: Files) -> Files:
    """A file that is gone, or was read in part, is to be read again when it is next listed."""
    again = db.column("SELECT file FROM files WHERE gone OR NOT whole")
    files = files | {file: files[file]._replace(recipe=0) for file in again}
    # Or what was withheld would pass for an old record that is only read differently.
    withheld = db.column("SELECT DISTINCT file FROM withheld")
    return files | {file: files[file]._replace(version=0) for file in withheld}


def _withheld(db: Database, files: Files, work: Work) -> pa.Table:
    rows = db.rows("FROM withheld")
    notes = work.notes([(part, row) for _, part, row, _ in rows])
    rejects = [
        {"source": files[file].source, "record_id": note["record_id"]}
        | {"reason": reason, "detail": _DETAILS[reason]}
        for (file, _, _, reason), note in zip(rows, notes, strict=True)
    ]
    return pa.Table.from_pylist(rejects, REJECTS)


def _still_rejected(rejects: pa.Table, scan: Scan, tried: set[str | None]) -> pa.Table:
    """The earlier rejects of sources that this run has not tried again."""
    listing, sources = scan.listing, rejects["source"].unique().to_pylist()
    settled = [source for source in sources if source in listing.errors or listing.covers(source)]
    is_settled = pc.is_in(rejects["source"], pa.array(settled, pa.string()))
    is_tried = pc.is_in(rejects["source"], pa.array(tried, pa.string()))
    is_retried = pc.and_(is_tried, pc.equal(rejects["reason"], FAILED))
    return rejects.filter(pc.invert(pc.or_(is_settled, is_retried)))
