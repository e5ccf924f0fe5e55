"""What changed between two outputs."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from medner.exports.database import open_database
from medner.tables.output import open_output

_Row = dict[str, Any]

# Documents are matched by their text, since two outputs of one archive may give other ids.
_DEFINITIONS = """
CREATE TABLE old_texts AS SELECT doc_id, md5_number(text) AS text FROM documents;
CREATE TABLE new_texts AS SELECT doc_id, md5_number(text) AS text FROM new_documents;

CREATE TABLE changes AS
WITH sides AS (
    SELECT *, false AS is_new FROM entities JOIN old_texts USING (doc_id)
    UNION ALL SELECT *, true FROM new_entities JOIN new_texts USING (doc_id)
), places AS (
    SELECT type, min(term) AS term,
        count(*) FILTER (NOT is_new) AS old, count(*) FILTER (is_new) AS new,
        min(hash(concept_id)) FILTER (is_new) != min(hash(concept_id)) FILTER (NOT is_new)
            AS is_relinked,
        min(meaning) FILTER (is_new) != min(meaning) FILTER (NOT is_new) AS is_reread
    FROM (SELECT *, hash(assertion, subject, temporality, value, unit) AS meaning FROM sides)
    GROUP BY text, start_char, end_char, type
)
SELECT type, term, sum(old) AS old, sum(new) AS new,
    sum(greatest(new - old, 0)) AS added, sum(greatest(old - new, 0)) AS removed,
    sum(if(is_relinked, least(old, new), 0)) AS relinked,
    sum(if(is_reread, least(old, new), 0)) AS reread
FROM places GROUP BY type, term;
"""
_CHANGED = "added + removed + relinked + reread"
_BY_TYPE = "SELECT type, sum(COLUMNS(* EXCLUDE (type, term))) FROM changes GROUP BY 1 ORDER BY 1"
_BY_TERM = f"FROM changes WHERE {_CHANGED} > 0 ORDER BY {_CHANGED} DESC, type, term"
_ONLY_IN = "(SELECT text FROM {}_texts EXCEPT ALL SELECT text FROM {}_texts)"


class Difference(NamedTuple):
    documents_added: int
    documents_removed: int
    tables: list[_Row]
    types: list[_Row]
    terms: list[_Row]
    """The most changed first."""
    changed_terms: int


def compare(old: str | Path, new: str | Path, *, limit: int) -> Difference:
    before, after = open_output(old), open_output(new)
    with (
        TemporaryDirectory(prefix="medner-") as scratch,
        open_database(before, scratch=Path(scratch)) as database,
    ):
        for table in ("documents", "entities"):
            database.add_view(after, table, name=f"new_{table}")
        database.execute(_DEFINITIONS)
        old_rows, new_rows = before.manifest.rows, after.manifest.rows
        return Difference(
            documents_added=database.count(_ONLY_IN.format("new", "old")),
            documents_removed=database.count(_ONLY_IN.format("old", "new")),
            tables=[
                {"table": name, "old": old_rows.get(name, 0), "new": new_rows.get(name, 0)}
                for name in new_rows | old_rows
            ],
            types=list(database.rows(_BY_TYPE)),
            terms=list(database.rows(f"{_BY_TERM} LIMIT $limit", limit=limit)),
            changed_terms=database.count(f"({_BY_TERM})"),
        )
