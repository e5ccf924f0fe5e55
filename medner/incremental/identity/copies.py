"""Recognises a record wherever it turns up: moved, renamed, packed, linked or exported again."""

from medner.incremental.database import Database
from medner.incremental.identity.pairing import Rule, find_pairs, link_pairs
from medner.incremental.loading import withhold
from medner.incremental.records import Kind

# Whether a record says so much that another note could hardly say just the same.
_TELLING = """
    clues >= 2 OR long_id OR (NOT stock AND characters >= CASE clues WHEN 0 THEN 40 ELSE 12 END)
"""
_OPEN = "FROM repeats WHERE doc = n"
_OWN_WORDS = "NOT stock AND characters >= 12"
_FIRST_ROW = "clues > 0 AND NOT stock AND above IS NULL AND below IS NOT NULL"
_LAST_ROW = "clues > 0 AND NOT stock AND below IS NULL AND above IS NOT NULL"
_RENUMBERED_ROW = "NOT long_id AND NOT is_file(kind) AND origin IN (FROM renumbered)"
_ESSENTIALS = "text, patient, labels, date"

_SAME_KEY = (
    Rule("id, text", "is_keyed(kind)", "is_keyed(kind)"),
    Rule("id", "is_keyed(kind)", "is_keyed(kind)"),
)
_IN_ITS_FILE = Rule("file, slot, gist", f"NOT stock OR untouched OR is_file(kind) OR {_TELLING}")
_BY_ITSELF = (
    Rule("id, gist", f"NOT is_file(kind) AND ({_TELLING})", _TELLING),
    # A file that was moved, under its name or another. It keeps its time, which the next
    # patient's equal note wouldn't have.
    Rule("id, gist", f"is_file(kind) AND ({_TELLING})", "has_left"),
    Rule("gist, written", "is_file(kind)", "is_file(kind) AND has_left"),
    Rule("gist", f"is_file(kind) AND ({_TELLING})", "is_file(kind) AND has_left"),
)
# These hold without the id too, where that is only a row's number.
_BY_ITS_CONTEXT = (
    Rule("gist, above", "above IS NOT NULL"),
    Rule("gist, below", "below IS NOT NULL"),
    # Another field has changed or been added, such as a status.
    Rule(_ESSENTIALS, f"has_patient_and_date(kind, clues) AND {_OWN_WORDS}"),
    Rule(f"{_ESSENTIALS}, above, below", "NOT stock AND above IS NOT NULL AND below IS NOT NULL"),
)
_WITH_ID = tuple(rule._replace(columns=f"id, {rule.columns}") for rule in _BY_ITS_CONTEXT)
_WITHOUT_ID = (
    *(rule._replace(where=f"{rule.where} AND {_RENUMBERED_ROW}") for rule in _BY_ITS_CONTEXT),
    Rule("gist", _RENUMBERED_ROW, "has_left OR clues > 1", between="alike"),
)
# An export begins with the row that the one before it ended with.
_AT_THE_SEAM = (Rule("id, gist", _FIRST_ROW, _LAST_ROW), Rule("id, gist", _LAST_ROW, _FIRST_ROW))
_BY_ITS_ID = Rule(
    "id, gist",
    f"origin NOT IN (FROM renumbered) AND (is_named(kind) OR (is_file(kind) AND ({_TELLING})))",
)
_WITH_ITS_ORIGIN = (
    Rule("id, gist", between="alike"),
    # All files of a folder were renamed.
    Rule("gist", "is_file(kind)", "has_left", between="(FROM alike WHERE holds_all)"),
)

# The origins whose ids stand for other texts elsewhere: exports that each count from 1, and
# patients' folders with the same names in each. In a folder, a few such files may be edits.
_RENUMBERED = """
CREATE OR REPLACE TABLE renumbered AS
WITH reused AS (
    SELECT id FROM everything WHERE id IN (SELECT id FROM scanned WHERE id <> 0)
    GROUP BY id HAVING min(text) <> max(text)
)
SELECT origin FROM scanned GROUP BY origin
HAVING bool_or(is_named(kind) AND id IN (FROM reused))
    OR count_if(is_file(kind) AND NOT is_repeat AND id IN (FROM reused))
        >= greatest(count_if(is_repeat), 1)
"""
# Where a note has come under another id, the ids say nothing of versions either.
_DISOWN_IDS = f"""
UPDATE scanned SET kind = {Kind.ROW.value}, clues = clues - 1 WHERE is_named(kind) AND origin IN (
    SELECT origin FROM repeats WHERE origin IN (FROM renumbered) AND doc IN (
        SELECT doc FROM everything WHERE id <> 0 GROUP BY doc HAVING min(id) <> max(id)
    )
)
"""

# Two origins are alike if most of the smaller one is in the other, with or without its stock texts.
# A single record in common may be chance, unless it has gone from the earlier one.
_ALIKE = """
CREATE OR REPLACE TABLE alike AS
WITH mine AS (
    SELECT origin, gist, bool_or(stock) AS stock, min(n) AS n FROM scanned
    WHERE origin IN (SELECT origin FROM repeats WHERE doc = n) GROUP BY ALL
), theirs AS (
    SELECT origin AS other, has_left, gist, min(n) AS first FROM {earlier}
    WHERE present AND gist IN (SELECT gist FROM mine) GROUP BY origin, has_left, gist
    QUALIFY row_number() OVER (PARTITION BY gist ORDER BY has_left DESC, first) <= 3
), shared AS (
    SELECT origin, other, has_left, count(*) AS records, count_if(NOT stock) AS unusual
    FROM mine JOIN theirs USING (gist) WHERE first < n GROUP BY ALL
), my_size AS (
    SELECT origin, count(*) AS records, count_if(NOT stock) AS unusual FROM mine GROUP BY ALL
), their_size AS (
    SELECT origin AS other, has_left, count(DISTINCT gist) AS records,
        count(*) FILTER (NOT stock) AS unusual
    FROM {earlier} WHERE present AND origin IN (SELECT other FROM shared) GROUP BY ALL
)
SELECT origin, other, bool_or(shared.records = greatest(their_size.records, 2)) AS holds_all
FROM shared JOIN my_size USING (origin) JOIN their_size USING (other, has_left)
WHERE 2 * shared.records + (origin = other)::INT > least(my_size.records, their_size.records)
    AND 2 * shared.unusual >= least(my_size.unusual, their_size.unusual)
    AND (has_left OR shared.records > 1)
GROUP BY ALL
"""

# A new document with another's text, where no id, patient or date tells the two apart.
_MARK_DOUBTFUL = """
UPDATE scanned SET doubtful = true WHERE n IN (
    WITH same AS (
        SELECT n, doc, origin, kind,
            hash(text, patient, labels, date, CASE WHEN long_id THEN id END) AS sign
        FROM everything WHERE characters > 0 AND text IN (SELECT text FROM repeats WHERE doc = n)
    )
    SELECT n FROM same
    WINDOW so_far AS (PARTITION BY sign ORDER BY n)
    -- Two rows of one table are two notes.
    QUALIFY doc = n AND n > min(n) OVER so_far
        AND (is_file(kind) OR origin <> first(origin) OVER so_far)
)
"""
_LIKE_FORGOTTEN = f"""
SELECT n FROM scanned WHERE doc IN (
    SELECT n FROM scanned WHERE doc = n AND doubtful AND {_OWN_WORDS}
        AND text IN (SELECT text FROM known WHERE forgotten > 0)
)
"""


def link_copies(db: Database, earlier: str) -> None:
    """Give tonight's records the documents of `earlier` ones with their content, or their key."""

    def link(*rules: Rule, scanned: str = "repeats") -> bool:
        """Whether any record is left that may be a copy."""
        for rule in rules:
            if find_pairs(db, rule, scanned=scanned, earlier=earlier):
                link_pairs(db)
                if not db.has(f"FROM {scanned} WHERE doc = n"):
                    return False
        return True

    if db.has("FROM scanned WHERE is_keyed(kind)"):
        link(*_SAME_KEY, scanned="scanned")
    in_its_file = [_IN_ITS_FILE] if earlier == "known" else []
    if not (db.has(_OPEN) and link(*in_its_file, *_BY_ITSELF, *_WITH_ID, *_AT_THE_SEAM)):
        return
    has_renumbered = db.value(_RENUMBERED)
    if link(_BY_ITS_ID) and db.value(_ALIKE.format(earlier=earlier)):
        link(*_WITH_ITS_ORIGIN)
    if has_renumbered and db.has(_OPEN):
        link(*_WITHOUT_ID)
        db.run(_DISOWN_IDS)


def mark_doubtful_copies(db: Database) -> None:
    """One that may be a copy of a forgotten note is rejected instead."""
    if db.has(_OPEN) and db.value(_MARK_DOUBTFUL) and (unsure := db.column(_LIKE_FORGOTTEN)):
        withhold(db, unsure, "forgotten")
