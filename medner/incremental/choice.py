"""Chooses the record that the tables show for each document: its latest whole version.

`touched`    all records of the documents that tonight may change; `before` are the earlier ones
`shown`      the record that the tables show for each so far, and `chosen` the one that they will
`contested`  the documents with several records to choose from; `revised` if these differ
"""

from medner.incremental.database import Database
from medner.incremental.identity.evidence import is_stump
from medner.incremental.loading import withhold
from medner.incremental.records import Forgotten
from medner.incremental.work import Work
from medner.job import Job

_TOUCHED = """
CREATE MACRO current_fingerprint() AS {fingerprint}::UBIGINT;
CREATE VIEW forgotten_patients AS
SELECT DISTINCT patient FROM known WHERE forgotten = {patient} AND patient <> 0;
CREATE TABLE before AS
SELECT * REPLACE (
    -- A reject may stand for any number of records, so it is unknown what such a file has lost.
    has_left AND (
        file IN (SELECT file FROM files WHERE whole)
        OR (file, doc) IN (SELECT file, doc FROM scanned)
    ) AS has_left
)
FROM known WHERE doc IN (
    SELECT doc FROM known WHERE doc IN (SELECT doc FROM scanned) OR has_left
        OR (part IS NOT NULL AND made_with <> current_fingerprint())
        OR (part IS NOT NULL AND {prunes} AND NOT present)
);
CREATE VIEW touched AS FROM before UNION ALL BY NAME FROM scanned;
CREATE VIEW shown AS FROM before WHERE part IS NOT NULL;
CREATE TABLE contested AS
SELECT doc, min(digest) <> max(digest) AS has_versions,
    coalesce(max(since) FILTER (NOT is_tonight(n)), min(since)) AS since
FROM touched GROUP BY doc
HAVING has_versions OR min(file) <> max(file) OR count_if(is_tonight(n)) <> 1;
CREATE VIEW revised AS SELECT doc FROM contested WHERE has_versions;

-- The documents that no listed file holds, as far as can be seen.
CREATE VIEW missing AS
SELECT doc, whole FROM shown JOIN files USING (file)
WHERE {prunes} AND covered AND (reread OR has_left OR NOT present) AND doc NOT IN (
    SELECT doc FROM touched JOIN files USING (file)
    WHERE listed AND present AND (is_tonight(n) OR NOT reread)
);
CREATE VIEW pruned AS SELECT doc FROM missing WHERE whole
"""

# A version is as old as its first appearance, so that copying or zipping it brings nothing back.
# Only the file that held the latest version can return to an earlier one, by being written again.
_DATE_COPIES = """
UPDATE scanned SET since = contested.since FROM contested
WHERE scanned.doc = contested.doc AND NOT has_versions
"""
_DATE_VERSIONS = """
UPDATE scanned SET since = dated.since FROM (
    WITH old AS (FROM before WHERE doc IN (FROM revised)),
    own AS (SELECT file, doc, max(since) AS since FROM old WHERE present GROUP BY ALL),
    same_gist AS (SELECT doc, gist, max(since) AS since FROM old GROUP BY ALL),
    same_text AS (SELECT doc, text, max(since) AS since FROM old GROUP BY ALL),
    overwritten AS (
        SELECT DISTINCT file, doc FROM old
        SEMI JOIN shown USING (doc, gist) ANTI JOIN scanned USING (file, doc, gist)
        WHERE has_left
    )
    SELECT new.n, CASE
        WHEN new.untouched AND own.since IS NOT NULL THEN own.since
        WHEN overwritten.file IS NOT NULL
            AND (same_text.since IS NULL OR new.text = shown.text OR new.since > shown.since)
            THEN greatest(new.since, shown.since + 0.001)
        ELSE coalesce(
            same_gist.since,
            CASE WHEN new.text <> shown.text THEN same_text.since END,
            min(new.since) OVER (PARTITION BY new.doc, new.gist)
        )
    END AS since
    FROM scanned new LEFT JOIN own USING (file, doc) LEFT JOIN overwritten USING (file, doc)
    LEFT JOIN shown USING (doc)
    LEFT JOIN same_gist ON same_gist.doc = new.doc AND same_gist.gist = new.gist
    LEFT JOIN same_text ON same_text.doc = new.doc AND same_text.text = new.text
    WHERE new.doc IN (FROM revised)
) dated WHERE scanned.n = dated.n
"""

# Of equal records, the one that needs no work is chosen, then one that a listed file still holds.
_CHOOSE = """
CREATE OR REPLACE TABLE chosen AS
WITH rivals AS (
    SELECT r.n, doc, r.since, r.part, r.digest = shown.digest AS is_shown,
        r.present AND NOT r.has_left AND r.file IN (SELECT file FROM files WHERE listed) AS is_held,
        -- Under --key the date comes first. An unreadable one counts as the latest so far.
        CASE WHEN is_keyed(r.kind)
            THEN coalesce(r.date, max(r.date) OVER (PARTITION BY doc ORDER BY r.since))
        END AS date,
        min(r.n) OVER (PARTITION BY doc, r.gist) AS first
    FROM touched r LEFT JOIN shown USING (doc) WHERE doc IN (SELECT doc FROM contested)
)
SELECT doc, n FROM rivals WHERE is_tonight(n) OR is_shown
QUALIFY row_number() OVER (
    PARTITION BY doc
    ORDER BY date DESC NULLS LAST, since DESC, is_held DESC, is_shown IS TRUE DESC, first DESC, n
) = 1
UNION ALL
SELECT doc, n FROM scanned WHERE doc NOT IN (SELECT doc FROM contested)
"""

# The chosen records that are shorter than the version they would replace, and could have been cut.
_SHORTER = """
SELECT new.n, is_file(new.kind), new.may_be_cut, new.staged_part, new.staged_row,
    coalesce(old.staged_part, old.part), coalesce(old.staged_row, old.row)
FROM chosen JOIN scanned new USING (doc, n) JOIN touched old USING (doc)
WHERE (new.may_be_cut OR new.warned) AND NOT new.untouched AND doc IN (FROM revised)
    AND old.text <> new.text AND old.characters >= new.characters
    AND coalesce(old.staged_part, old.part) IS NOT NULL
QUALIFY row_number() OVER (PARTITION BY doc ORDER BY old.part IS NULL, old.characters DESC) = 1
"""

# Each record of the touched documents as it will be remembered, and the work that it calls for.
_PLANNED = f"""
CREATE VIEW planned AS
WITH fate AS (
    SELECT doc, n AS chosen, new.digest = shown.digest AS is_shown, new.gist,
        CASE WHEN doc NOT IN (SELECT doc FROM contested) THEN shown.since END AS since,
        shown.part, shown.row, shown.made_with, shown.file AS shown_file,
        CASE WHEN new.patient IN (FROM forgotten_patients) THEN {Forgotten.PATIENT.value} END
            AS forgotten
    FROM chosen JOIN touched new USING (doc, n) LEFT JOIN shown USING (doc)
), joined AS (
    SELECT r.* EXCLUDE (since, part, row, made_with, forgotten), r.n = chosen AS is_chosen,
        is_shown, r.gist = fate.gist AS is_latest, coalesce(fate.since, r.since) AS since,
        greatest(fate.forgotten, earlier.forgotten, 0) AS gone_for_good, shown_file,
        doc IN (FROM pruned) AS is_pruned,
        -- Until new rows are made, the document keeps those that it has.
        CASE WHEN is_shown THEN is_chosen ELSE r.part IS NOT NULL END AND gone_for_good = 0
            AS has_rows,
        coalesce(fate.part, r.part) AS part, coalesce(fate.row, r.row) AS row,
        coalesce(fate.made_with, r.made_with) AS made_with
    FROM touched r LEFT JOIN fate USING (doc) LEFT JOIN (
        SELECT doc, max(forgotten) AS forgotten FROM before WHERE forgotten > 0 GROUP BY ALL
    ) earlier USING (doc)
)
SELECT * EXCLUDE (gone_for_good) REPLACE (
        CASE WHEN has_rows THEN part END AS part,
        CASE WHEN has_rows THEN row END AS row,
        CASE WHEN has_rows THEN made_with END AS made_with,
        present AND NOT has_left AS present
    ),
    gone_for_good AS forgotten,
    has_rows AND file <> shown_file AS has_moved,
    CASE
        WHEN is_chosen IS NOT TRUE OR gone_for_good > 0 OR is_pruned THEN NULL
        WHEN is_shown IS NULL THEN 'new'
        WHEN NOT is_shown THEN 'edited'
        WHEN joined.made_with <> current_fingerprint() THEN 'redone'
    END AS work
FROM joined
"""


def choose(db: Database, work: Work, job: Job) -> bool:
    """Make the view `planned`, unless no document changes."""
    patient = Forgotten.PATIENT.value
    db.run(_TOUCHED.format(fingerprint=work.fingerprint, prunes=job.prunes, patient=patient))
    if not db.has("FROM touched"):
        return False
    db.run(_DATE_COPIES)
    if has_versions := db.has("FROM revised"):
        db.run(_DATE_VERSIONS)
    db.run(_CHOOSE)
    while has_versions and not job.replace and (stumps := _stumps(db, work)):
        withhold(db, stumps, "cut_short")
        db.run("""
            UPDATE before SET has_left = false WHERE file IN (SELECT file FROM withheld)
                AND (file, doc) NOT IN (SELECT file, doc FROM scanned)
        """)
        db.run(_CHOOSE)
    db.run(_PLANNED)
    return True


def _stumps(db: Database, work: Work) -> list[int]:
    rows = db.rows(_SHORTER)
    news, olds = work.notes([row[3:5] for row in rows]), work.notes([row[5:] for row in rows])
    return [
        n
        for (n, is_file, may_be_cut, *_), old, new in zip(rows, olds, news, strict=True)
        if (may_be_cut or not new["text"].strip())
        and is_stump(old["text"], new["text"], is_file=is_file)
    ]
