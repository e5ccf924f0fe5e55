"""Gives the planner's queries their tables.

`files`         what tonight has found out about each source file; its `home` is where it is now
`known`         the records of earlier nights; `has_left` if their file is gone, or was read again
`scanned`       tonight's records; `repeats` are those whose text another record has too
`new_in_place`  those of files that were known; `old_in_place` are the records that these held
"""

import pyarrow as pa

from medner.incremental.database import Database
from medner.incremental.records import NIGHT_BITS, with_neighbours
from medner.incremental.scan import Scan
from medner.incremental.state import Files, State
from medner.tables.storage import Storage

_FILES = pa.schema(
    {"file": pa.uint64(), "home": pa.uint64()}
    | dict.fromkeys(["listed", "covered", "reread", "untouched", "whole", "gone"], pa.bool_())
)

_TABLES = """
CREATE MACRO night(n) AS n >> {night_bits};
CREATE MACRO is_tonight(n) AS n BETWEEN {first} AND {last};
CREATE MACRO has_patient_and_date(kind, clues) AS
    (is_row(kind) AND clues = 2) OR (is_named(kind) AND clues = 3);
-- No lot holds a note twice. Under --key, the versions of a note may stand in one file, by date.
CREATE MACRO lot_of(kind, origin, file, date) AS
    CASE WHEN is_keyed(kind) THEN hash(origin, file, date) ELSE origin END;

CREATE VIEW known AS
SELECT *, lot_of(kind, origin, file, date) AS lot,
    present AND file IN (SELECT file FROM files WHERE reread OR gone) AS has_left
FROM {known};

CREATE VIEW read AS SELECT *, ({first} + row_number() OVER ())::UBIGINT AS n FROM {scanned};
CREATE TABLE shared_texts AS
SELECT text FROM read GROUP BY text HAVING count(*) > 1
UNION SELECT text FROM known SEMI JOIN read USING (text);

CREATE TABLE scanned AS
SELECT *, n AS doc, since AS written, lot_of(kind, origin, file, date) AS lot,
    true AS present, false AS has_left, false AS doubtful,
    text IN (FROM shared_texts) AS is_repeat,
    file IN (SELECT file FROM files WHERE untouched) AS untouched,
    is_file(kind) OR (is_delimited AND is_last) AS may_be_cut
FROM ({neighboured});

CREATE VIEW repeats AS FROM scanned WHERE is_repeat AND NOT is_keyed(kind);
CREATE VIEW old_in_place AS
SELECT known.*, home FROM known JOIN files USING (file) WHERE reread OR gone;
CREATE VIEW new_in_place AS SELECT *, file AS home FROM scanned
WHERE NOT is_keyed(kind) AND file IN (SELECT home FROM files WHERE reread OR home <> file);
CREATE VIEW everything AS FROM known UNION ALL BY NAME FROM scanned;
CREATE TABLE withheld AS SELECT file, staged_part, staged_row, '' AS reason FROM scanned LIMIT 0
"""

# The files outside tonight's inputs that hold a text of tonight's, and so may have moved here.
_ELSEWHERE = """
SELECT DISTINCT file FROM known
WHERE present AND text IN (FROM shared_texts) AND file IN (SELECT file FROM files WHERE NOT covered)
"""


def load_tables(db: Database, storage: Storage, state: State, scan: Scan, night: int) -> None:
    db.add("files", _files(state.files, scan))
    first, scanned = night << NIGHT_BITS, db.parquet(scan.records)
    last = first + db.value(f"SELECT count(*) FROM {scanned}")
    paths = {"known": db.parquet(state.records), "scanned": scanned}
    numbers = {"night_bits": NIGHT_BITS, "first": first, "last": last}
    db.run(_TABLES.format(**paths, **numbers, neighboured=with_neighbours("read")))
    sources = {file: state.files[file].source for file in db.column(_ELSEWHERE)}
    if gone := [
        file for file, source in sources.items() if not (source and storage.exists(source))
    ]:
        db.add("moved", pa.table({"file": pa.array(gone, pa.uint64())}))
        db.run("UPDATE files SET gone = true WHERE file IN (FROM moved)")


def withhold(db: Database, numbers: list[int], reason: str) -> None:
    """Make rejects of some of tonight's records. Their files then count as read in part."""
    db.add("refused", pa.table({"n": pa.array(numbers, pa.uint64())}))
    db.run(f"""
        INSERT INTO withheld
        SELECT file, staged_part, staged_row, '{reason}' FROM scanned WHERE n IN (FROM refused);
        UPDATE files SET whole = false WHERE file IN (SELECT file FROM withheld);
        DELETE FROM scanned WHERE n IN (FROM refused)
    """)


def _files(known: Files, scan: Scan) -> pa.Table:
    rows, listed = [], scan.listing.ids
    for file, now in (known | scan.files).items():
        is_listed = file in listed
        covered = is_listed or bool(now.source and scan.listing.covers(now.source))
        before = known.get(file) if file in scan.files else None
        reread = before is not None and file not in scan.resumed
        # After a fault in reading, the same bytes may still hold records that were never seen.
        is_same = before is not None and before.version == now.version
        untouched = before is not None and is_same and bool(before.recipe or before.records)
        # An empty file may have been caught before it was written.
        whole = not is_listed or bool(now.recipe and now.records)
        gone = covered and not is_listed
        rows.append((file, file, is_listed, covered, reread, untouched, whole, gone))
    return pa.table(list(zip(*rows, strict=True)) or [()] * len(_FILES), schema=_FILES)
