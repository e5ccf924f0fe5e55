"""Finds the earlier record that a changed one may be a version of, and has the evidence judged."""

from dataclasses import dataclass

import pyarrow as pa

from medner.incremental.database import Database
from medner.incremental.identity.evidence import Case, Verdict, judge, judge_unread
from medner.incremental.identity.pairing import Rule, find_pairs, link_pairs
from medner.incremental.loading import withhold
from medner.incremental.work import Work
from medner.job import Job

_PAIRS_AT_A_TIME = 5_000
_FEWEST_SUSPECT_FILES = 5

_HAS_ID = "NOT is_row(kind)"
_IS_DATED = "is_row(kind) AND has_patient_and_date(kind, clues)"
_IN_PLACE = (
    Rule("home, slot, text", "untouched OR NOT stock"),
    Rule("home, slot", _HAS_ID),
    Rule("home, slot, patient, labels, date", _IS_DATED),
)
_IN_RELATED = (
    Rule("id", _HAS_ID, between="related"),
    Rule("patient, labels, date", _IS_DATED, between="related"),
    Rule("above", "is_row(kind) AND above IS NOT NULL", between="(FROM related WHERE kept > 1)"),
    Rule("below", "is_row(kind) AND below IS NOT NULL", between="(FROM related WHERE kept > 1)"),
)
# An id that many notes have had is a row's number.
_BY_RARE_ID = Rule("id", "is_named(kind) AND id IN (SELECT id FROM rare_ids)")
# A file may have been moved and edited in one night.
_BY_NAME = Rule("id", "is_file(kind)", "is_file(kind) AND has_left")

# A row without an id is known by the nearest row above it, or below it, that is still there.
_ANCHORS = """
CREATE OR REPLACE TABLE anchors AS
WITH rows AS (
    SELECT n, home, slot, CASE WHEN doc <> n THEN doc END AS kept FROM new_in_place
    UNION ALL
    SELECT n, home, slot, CASE WHEN (home, doc) IN (SELECT home, doc FROM new_in_place) THEN doc END
    FROM old_in_place WHERE has_left AND is_row(kind)
)
SELECT n, last_value(kept IGNORE NULLS) OVER (
    PARTITION BY is_tonight(n), home, slot ORDER BY n {order}
) AS anchor
FROM rows WHERE home IN (SELECT home FROM new_in_place WHERE doc = n AND is_row(kind))
QUALIFY kept IS NULL
"""
_HAS_LOST_ROWS = """
FROM old_in_place ANTI JOIN new_in_place USING (home, doc)
WHERE has_left AND is_row(kind) AND home IN (SELECT home FROM new_in_place WHERE doc = n)
"""
# A new row of a patient whose earlier row has gone may be that one, edited and sorted elsewhere.
_MARK_DOUBTFUL = f"""
UPDATE scanned SET doubtful = true WHERE doc = n AND is_row(kind) AND clues > 0
    AND hash(file, patient, labels, date) IN (
        SELECT hash(home, patient, labels, date) {_HAS_LOST_ROWS}
    )
"""

# How many of an origin's texts are as they were: in it, or in another.
_KEPT = """
CREATE OR REPLACE TABLE kept AS
WITH copies AS (
    SELECT n, origin, stock,
        coalesce(nullif(lag(origin) OVER earlier, origin), lag(origin, 2) OVER earlier) AS other
    FROM everything WHERE doc IN (SELECT doc FROM scanned WHERE doc <> n)
    WINDOW earlier AS (PARTITION BY doc, text ORDER BY n)
)
SELECT origin, other, count(*) AS kept FROM copies
WHERE is_tonight(n) AND NOT stock AND other <> origin GROUP BY ALL
UNION ALL
SELECT origin, origin, count(*) FROM known
WHERE origin IN (SELECT origin FROM scanned WHERE doc = n) AND present AND NOT stock
    AND (NOT has_left OR (origin, doc, text) IN (SELECT origin, doc, text FROM scanned))
GROUP BY origin;
CREATE OR REPLACE VIEW related AS
FROM kept
QUALIFY row_number() OVER (PARTITION BY origin, other = origin ORDER BY kept DESC, other) = 1
"""
_RARE_IDS = """
CREATE OR REPLACE TABLE rare_ids AS SELECT id FROM everything
WHERE id IN (SELECT id FROM scanned WHERE doc = n AND is_named(kind))
GROUP BY id HAVING count(*) > 1 AND count(DISTINCT doc) BETWEEN 2 AND 5
"""

_CASES = f"""
WITH shown AS (
    SELECT doc, part, row FROM known WHERE part IS NOT NULL AND doc IN (SELECT doc FROM pairs)
), lost AS (
    SELECT origin, count(*) AS lost FROM known
    WHERE has_left AND text NOT IN (FROM shared_texts) GROUP BY origin
), cases AS (
    SELECT new.*, old.origin AS other, files.home AS old_home, old.present AS was_present,
        old.has_left AS old_has_left, old.forgotten AS is_forgotten,
        (new.patient, new.labels) = (old.patient, old.labels) AS has_same_labels,
        coalesce(old.staged_part, shown.part) AS old_part,
        coalesce(old.staged_row, shown.row) AS old_row,
        -- One or two texts may outlast an export by chance, under other patients.
        greatest(
            count_if(new.text <> old.text) OVER origins,
            CASE WHEN new.text = old.text AND lost > 0 THEN least(lost, 3) END
        ) AS changed,
        count_if(new.text = old.text AND NOT new.stock) OVER origins AS same
    FROM pairs JOIN scanned new USING (n) JOIN everything old ON old.n = pairs.other
    JOIN files ON files.file = old.file LEFT JOIN shown ON shown.doc = pairs.doc
    LEFT JOIN lost ON lost.origin = old.origin
    WINDOW origins AS (PARTITION BY new.origin, old.origin)
)
SELECT n, staged_part, staged_row, old_part, old_row, file = old_home AS in_its_file, untouched,
    old_part IS NOT NULL AS has_old_text,
    is_forgotten > 0 AS is_forgotten, has_same_labels,
    is_named(kind) AND was_present AS has_id,
    long_id AS has_long_id,
    file = old_home OR (old_has_left AND kept IS NOT NULL) AS in_place,
    coalesce(kept, 0) + same >= greatest(changed, 1)
        AND (in_place OR kept IS NOT NULL OR (same > 1 AND NOT is_file(kind))) AS is_steady,
    changed < CASE WHEN is_file(kind) THEN {_FEWEST_SUSPECT_FILES} ELSE 2 END AS is_lone,
    may_be_cut
FROM cases LEFT JOIN kept USING (origin, other)
-- Two folders have files of one name, and may both fill in one form.
WHERE NOT is_file(kind) OR in_place OR old_has_left
ORDER BY staged_part, staged_row
"""
# With their copies in tonight's other files.
_PERHAPS_FORGOTTEN = """
SELECT n FROM scanned WHERE doc = n AND hash(text, patient, labels, date) IN (
    SELECT hash(text, patient, labels, date) FROM scanned JOIN verdicts USING (n)
    WHERE verdict = 'PERHAPS_FORGOTTEN'
)
"""


@dataclass(frozen=True)
class Versions:
    db: Database
    job: Job
    work: Work

    def link_in_place(self) -> None:
        """Records of the files that were known before."""
        db = self.db
        if not db.has("FROM new_in_place WHERE doc = n"):
            return
        for rule in _IN_PLACE:
            self._link(rule, "new_in_place", "old_in_place")
        for order in ("ASC", "DESC"):
            if db.has(_HAS_LOST_ROWS):
                db.run(_ANCHORS.format(order=order))
                anchored = "(FROM {} JOIN anchors USING (n))".format
                rule = Rule("home, slot, anchor", order=order)
                self._link(rule, anchored("new_in_place"), anchored("old_in_place"))
        db.run(_MARK_DOUBTFUL)

    def link_elsewhere(self, earlier: str) -> None:
        """Records with the id, the patient and date, or the neighbour of one in another file."""
        db, unkeyed = self.db, "(FROM scanned WHERE NOT is_keyed(kind))"
        if not db.has(f"FROM {unkeyed} WHERE doc = n"):
            return
        if db.has("FROM repeats WHERE doc <> n"):
            db.run(_KEPT)
            for rule in _IN_RELATED:
                self._link(rule, unkeyed, earlier)
        if db.value(_RARE_IDS):
            self._link(_BY_RARE_ID, unkeyed, earlier)
        if earlier == "known" and db.has("FROM files WHERE gone"):
            self._link(_BY_NAME, unkeyed, earlier)

    def _link(self, rule: Rule, scanned: str, earlier: str) -> None:
        db = self.db
        if not find_pairs(db, rule, scanned=scanned, earlier=earlier):
            return
        db.run(_KEPT)
        cases = db.table(_CASES)
        verdicts = [
            v.name for rows in cases.to_batches(_PAIRS_AT_A_TIME) for v in self._judge(rows)
        ]
        db.add("verdicts", pa.table({"n": cases["n"], "verdict": pa.array(verdicts, pa.string())}))
        db.run("""
            UPDATE scanned SET doubtful = true
            WHERE n IN (SELECT n FROM verdicts WHERE verdict = 'DOUBTFUL');
            DELETE FROM pairs WHERE n NOT IN (SELECT n FROM verdicts WHERE verdict = 'VERSION')
        """)
        link_pairs(db)
        if unsure := db.column(_PERHAPS_FORGOTTEN):
            withhold(db, unsure, "forgotten")

    def _judge(self, rows: pa.RecordBatch) -> list[Verdict]:
        cases = [Case(**row) for row in rows.to_pylist()]
        verdicts = {case.n: judge_unread(case, replaces=self.job.replace) for case in cases}
        unsure = [case for case in cases if verdicts[case.n] is None]
        olds = self.work.notes([(case.old_part, case.old_row) for case in unsure])
        news = self.work.notes([(case.staged_part, case.staged_row) for case in unsure])
        for case, old, new in zip(unsure, olds, news, strict=True):
            verdicts[case.n] = judge(old, new, case, keeps_texts=self.job.append)
        return list(filter(None, verdicts.values()))
