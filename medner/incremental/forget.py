"""Erases documents from an output. Their hashes stay, so that later runs can leave them out."""

from collections import Counter
from collections.abc import Sequence
from time import monotonic

import pyarrow as pa
import pyarrow.compute as pc

from medner.errors import UsageError
from medner.fingerprints import fingerprints
from medner.incremental.commit import Commit, committed_rows
from medner.incremental.database import Database, open_database
from medner.incremental.hashes import from_doc_ids, hash_of, is_doc_id
from medner.incremental.plan import Plan
from medner.incremental.records import Forgotten
from medner.incremental.upgrade import open_state
from medner.incremental.work import Work, start_work
from medner.settings import Settings
from medner.tables.folder import Folder
from medner.tables.manifest import Manifest, refuse_deidentified
from medner.tables.parts import part_tables

# The records that speak for their documents: the one that is shown, or any if none is.
_CHOSEN = """
CREATE TABLE chosen AS
SELECT doc, file, part, row, patient, patient IN (FROM patients) AS by_patient FROM known
WHERE (by_patient OR doc IN (FROM docs))
    AND (part IS NOT NULL OR doc NOT IN (SELECT doc FROM known WHERE part IS NOT NULL))
"""
_CHANGES = f"""
SELECT * REPLACE (
    NULL::UBIGINT AS part,
    CASE WHEN patient IN (FROM patients) THEN {Forgotten.PATIENT.value}
        ELSE greatest(forgotten, {Forgotten.DOCUMENT.value}) END AS forgotten
), NULL::VARCHAR AS work, false AS is_pruned, false AS has_moved
FROM known WHERE doc IN (SELECT doc FROM chosen)
"""


def forget(folder: Folder, *, patients: Sequence[str] = (), docs: Sequence[str] = ()) -> Manifest:
    """One commit without some documents, and without all those of some patients."""
    started = monotonic()
    if not (manifest := folder.read_manifest()):
        raise UsageError(f"{folder.root} is not an output of `medner run`. Name its --out folder.")
    refuse_deidentified(manifest, folder.root)
    with folder.lock():
        previous = folder.read_manifest()
        assert previous
        tables = part_tables(words="words" in previous.files)
        work = start_work(folder, previous, tables=tables, key=previous.key, fingerprint=0)
        work.clear()  # A run that died may have left the notes there.
        try:
            return Commit(
                folder=folder,
                previous=previous,
                work=work,
                plan=_plan(folder, previous, work, patients, docs),
                concepts=pa.concat_tables(committed_rows(folder, previous, "concepts")),
                fingerprints=previous.fingerprints,
                started=started,
                # Or a table would have files with today's columns beside files without them.
                rewrites_all=previous.fingerprints["code"] != fingerprints(Settings())["code"],
            ).complete()
        finally:
            work.clear()


def _plan(
    folder: Folder, previous: Manifest, work: Work, patients: Sequence[str], docs: Sequence[str]
) -> Plan:
    state, changes = open_state(folder, previous, work.scratch, None), f"{work.scratch}/changes"
    with open_database(work.storage, work.scratch) as db:
        db.run(f"CREATE VIEW known AS FROM {db.parquet(state.records)}")
        _choose(db, patients, docs)
        db.save(_CHANGES, changes)
        shown = db.rows("SELECT part, row FROM chosen WHERE part IS NOT NULL")
        holders = db.rows(
            "SELECT DISTINCT file, id, is_file(kind) FROM known SEMI JOIN chosen USING (doc)"
        )
    # A reject may name such a document's file, or its record.
    erased = {(file, None if is_file else record_id) for file, record_id, is_file in holders}
    rejects = pa.concat_tables(committed_rows(folder, previous, "rejects"))
    names = zip(rejects["source"].to_pylist(), rejects["record_id"].to_pylist(), strict=True)
    is_erased = [
        not erased.isdisjoint((hash_of(source), record) for record in (None, hash_of(record_id)))
        for source, record_id in names
    ]
    rejects = rejects.filter(pc.invert(pa.array(is_erased, pa.bool_())))
    return Plan(state=state, changes=changes, rejects=rejects, tally=Counter(forgotten=len(shown)))


def _choose(db: Database, patients: Sequence[str], docs: Sequence[str]) -> None:
    """A mistyped id must not pass for a patient who has been forgotten."""
    if not all(map(is_doc_id, docs)):
        raise UsageError("--doc takes a doc_id of the documents table: 16 hexadecimal digits.")
    hashes = pa.array([hash_of(patient.strip()) for patient in patients], pa.uint64())
    db.add("patients", pa.table({"patient": hashes}))
    db.add("docs", pa.table({"doc": from_doc_ids(pa.array(docs, pa.string()))}))
    db.run(_CHOSEN)
    if db.has("FROM docs ANTI JOIN chosen USING (doc)"):
        raise UsageError("No document has the doc_id given to --doc, so nothing was erased.")
    if db.has("FROM patients ANTI JOIN chosen USING (patient)"):
        raise UsageError(
            "No document has the patient_id given to --patient, so nothing was erased. That column "
            "is filled by `medner run --patient-column`. Without it, name the documents with --doc."
        )
