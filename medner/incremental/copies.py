"""Recognises a record wherever it turns up: moved, renamed, packed, linked or exported again."""

from medner.incremental.database import Database
from medner.incremental.loading import withhold
from medner.incremental.pairing import Rule, find_pairs, link_pairs

# Whether a record says so much that another note could hardly say just the same.
_TELLING = """
    clues >= 2 OR long_id OR (NOT stock AND characters >= CASE clues WHEN 0 THEN 40 ELSE 12 END)
"""
_OPEN = "FROM repeats WHERE doc = n"
_OWN_WORDS = "NOT stock AND characters >= 12"
_FIRST_ROW = "clues > 0 AND NOT stock AND above IS NULL AND below IS NOT NULL"
_LAST_ROW = "clues > 0 AND NOT stock AND below IS NULL AND above IS NOT NULL"

_SAME_KEY = (
    Rule("id, text", "is_keyed(kind)", "is_keyed(kind)"),
    Rule("id", "is_keyed(kind)", "is_keyed(kind)"),
)
_IN_ITS_FILE = Rule("file, slot, gist", f"NOT stock OR untouched OR is_file(kind) OR {_TELLING}")
_BY_ITSELF = (
    Rule("id, gist", _TELLING, _TELLING),
    # A renamed file. It keeps its time, which the next patient's equal note wouldn't have.
    Rule("gist, written", "is_file(kind)", "is_file(kind) AND has_left"),
    Rule("gist", f"is_file(kind) AND ({_TELLING})", "is_file(kind) AND has_left"),
    # Another field has changed or been added, such as a status.
    Rule("id, text, patient, labels, date", f"has_patient_and_date(kind, clues) AND {_OWN_WORDS}"),
)
_BY_ITS_NEIGHBOUR = (
    Rule("id, gist, above", "above IS NOT NULL"),
    Rule("id, gist, below", "below IS NOT NULL"),
    # An export begins with the row that the one before it ended with.
    Rule("id, gist", _FIRST_ROW, _LAST_ROW),
    Rule("id, gist", _LAST_ROW, _FIRST_ROW),
)
_BY_ITS_ID = Rule("id, gist", "is_named(kind) AND origin NOT IN (FROM renumbered)")
_WITH_ITS_ORIGIN = (
    Rule("id, gist", between="alike"),
    Rule("gist", "NOT long_id AND origin IN (FROM renumbered)", "has_left OR clues > 1", "alike"),
    # All files of a folder were renamed.
    Rule("gist", "is_file(kind)", "has_left", between="(FROM alike WHERE holds_all)"),
)

# The tables whose ids other texts have too, as when each export counts from 1.
_RENUMBERED = """
CREATE OR REPLACE TABLE renumbered AS
SELECT DISTINCT origin FROM scanned WHERE id IN (
    SELECT id FROM everything WHERE is_named(kind) GROUP BY id HAVING min(text) <> max(text)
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

    def link(*rules: Rule, scanned: str = "repeats") -> None:
        for rule in rules:
            if find_pairs(db, rule, scanned=scanned, earlier=earlier):
                link_pairs(db)
                if not db.has(f"FROM {scanned} WHERE doc = n"):
                    return

    if db.has("FROM scanned WHERE is_keyed(kind)"):
        link(*_SAME_KEY, scanned="scanned")
    if earlier == "known" and db.has(_OPEN):
        link(_IN_ITS_FILE)
    if db.has(_OPEN):
        link(*_BY_ITSELF, *_BY_ITS_NEIGHBOUR)
    if db.has(_OPEN):
        db.run(_RENUMBERED)
        link(_BY_ITS_ID)
        if db.value(_ALIKE.format(earlier=earlier)):
            link(*_WITH_ITS_ORIGIN)


def mark_doubtful_copies(db: Database) -> None:
    """One that may be a copy of a forgotten note is rejected instead."""
    if db.has(_OPEN) and db.value(_MARK_DOUBTFUL) and (unsure := db.column(_LIKE_FORGOTTEN)):
        withhold(db, unsure, "forgotten")
