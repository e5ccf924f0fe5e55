"""Gives each of tonight's records its document, on the surest evidence first."""

import numpy as np
import pyarrow as pa

from medner.incremental.database import Database
from medner.incremental.hashes import Lookup, mix, occurrences
from medner.incremental.identity.copies import link_copies, mark_doubtful_copies
from medner.incremental.identity.moves import follow_moves
from medner.incremental.identity.pairing import unlink_doubles
from medner.incremental.identity.versions import Versions
from medner.incremental.scan import Scan
from medner.incremental.state import State
from medner.incremental.work import Work
from medner.job import Job

# A row that its file repeats, key and all, says nothing new.
_DROP_REPEATED_ROWS = """
DELETE FROM scanned WHERE n IN (
    SELECT n FROM everything
    WHERE is_keyed(kind) AND present AND NOT has_left AND text IN (FROM shared_texts)
    QUALIFY n > min(n) OVER (PARTITION BY lot, digest)
)
"""


def identify(db: Database, job: Job, state: State, scan: Scan, work: Work) -> None:
    """Set `doc` in the table `scanned`: first from earlier nights, then among tonight's files."""
    versions = Versions(db, job, work)
    if job.key:
        db.run(_DROP_REPEATED_ROWS)
    if state.files:
        link_copies(db, "known")
        follow_moves(db, state.files, scan.files)
        versions.link_in_place()
        versions.link_elsewhere("known")
    if db.value("SELECT min(lot) <> max(lot) FROM scanned"):
        link_copies(db, "scanned")
        versions.link_elsewhere("scanned")
        unlink_doubles(db)
    mark_doubtful_copies(db)
    _name_new_documents(db)


def _name_new_documents(db: Database) -> None:
    """A doc_id is a hash of where the note was first seen, numbered if that is taken."""
    if not db.has("FROM scanned WHERE doc = n"):
        return
    scanned = db.table("SELECT n, seed, doc = n AS is_new FROM scanned ORDER BY n")
    n, seeds, is_new = (column.to_numpy() for column in scanned.columns)
    numbers = occurrences(seeds)
    step = numbers + occurrences(seeds[::-1])[::-1] + 1  # How many records have the same seed.
    docs, taken = mix(seeds, numbers), Lookup(db.table("SELECT doc FROM known")[0].to_numpy())
    rows = np.flatnonzero(is_new)
    while len(rows := rows[taken.has(docs[rows])]):
        numbers[rows] += step[rows]
        docs[rows] = mix(seeds[rows], numbers[rows])
    db.add("named", pa.table({"n": n[is_new], "doc": docs[is_new]}))
    db.run("UPDATE scanned SET doc = named.doc FROM named WHERE scanned.doc = named.n")
