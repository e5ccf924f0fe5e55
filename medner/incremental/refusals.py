"""Stops a run whose options would cost more notes than the user can have meant."""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from medner.errors import UsageError
from medner.incremental.database import Database
from medner.incremental.state import NEWLY_KEYED, SourceFile
from medner.sources.columns import name_key
from medner.tables.manifest import Manifest

_FEWEST_SUSPECT_VERSIONS = 5
_ALWAYS_A_SMALL_NUMBER = 10

# The records that give way tonight to another with their key. Other nights' were judged then.
_GIVING_WAY = f"""
CREATE TABLE giving_way AS
SELECT new.file, old.file AS old_file, is_tonight(old.n) AND old.text <> new.text AS is_lost,
    old.patient <> new.patient AND old.patient <> 0 AND new.patient <> 0
        -- In a file that hasn't changed, only another --patient-column can have changed a patient.
        AND (is_tonight(old.n) OR old.file NOT IN (SELECT file FROM files WHERE untouched))
        AS is_other_patient
FROM chosen JOIN touched new USING (doc, n) JOIN touched old USING (doc) LEFT JOIN shown USING (doc)
WHERE is_keyed(new.kind) AND doc IN (SELECT doc FROM contested)
    AND (is_tonight(old.n) OR old.n = shown.n)
    AND (new.digest IS DISTINCT FROM shown.digest OR shown.made_with = {NEWLY_KEYED})
"""


def refuse_other_key(previous: Manifest | None, key: str | None) -> None:
    """An output can take on a key, but not change or drop it: that would double its documents."""
    if previous and previous.key and name_key(previous.key) != name_key(key or ""):
        raise UsageError(
            f"This output identifies its documents by the column {previous.key}. "
            f"Add --key {previous.key}, or name a new --out folder."
        )


def refuse_doubtful_key(db: Database, files: Mapping[int, SourceFile], read: int) -> None:
    """Stop where the records that share a key look like different notes, not versions of one."""
    db.run(_GIVING_WAY)
    for file in db.column("SELECT file FROM giving_way WHERE is_other_patient LIMIT 1"):
        raise _doubtful(f"In {files[file].source}, a record's key now belongs to another patient")
    ((lost, file),) = db.rows("SELECT count(*), first(old_file) FROM giving_way WHERE is_lost")
    if lost >= _FEWEST_SUSPECT_VERSIONS and 4 * lost > read:
        raise _doubtful(
            f"{lost} of {read} records, the first in {files[file].source}, would be "
            "superseded by other texts under the same key"
        )


def refuse_large_prune(db: Database, pruned: int) -> None:
    """A quarter may go. So may one document, and a few if they are less than half."""
    total = db.value(
        "SELECT count(part) FROM known WHERE file IN (SELECT file FROM files WHERE covered)"
    )
    if pruned > max(total // 4, 1, min(_ALWAYS_A_SMALL_NUMBER, (total - 1) // 2)):
        raise UsageError(
            f"--prune would remove {pruned} of the {total} documents under these inputs, so the "
            "tables were left as they are. Check that the whole archive is mounted. If it is, "
            "use --force-prune."
        )


def refuse_tables_without_text(rejects: pa.Table) -> None:
    """Beside notes, such a table is a list of codes. Alone, it is what the user meant to read."""
    for reject in rejects.filter(pc.field("reason") == "no_text_column")[:1].to_pylist():
        raise UsageError(f"{reject['source']}: {reject['detail']}")


def _doubtful(observation: str) -> UsageError:
    return UsageError(
        f"{observation}, so the tables were left as they are. --key must identify one note, not a "
        "stay, a patient or a row of one export. If it does, and only the latest versions are "
        "wanted, add --replace."
    )
