"""The report's figures, over the whole output."""

from medner.exports.database import Database
from medner.exports.markup import Row

_COUNTS = {
    "types": """
        SELECT type, count(*) AS count, count(concept_id) AS linked, avg(confidence) AS confidence
        FROM entities GROUP BY ALL ORDER BY count DESC, type LIMIT 100
    """,
    "assertions": """
        SELECT if(subject = 'family', 'family', assertion) AS name, count(*) AS count
        FROM entities WHERE name IS NOT NULL GROUP BY ALL ORDER BY count DESC, name
    """,
    "relations": """
        SELECT type AS name, count(*) AS count FROM relations GROUP BY ALL ORDER BY count DESC, name
    """,
    "concepts": """
        SELECT concept_id, left(concept_name, 80) AS name, type, count(*) AS count,
            count(*) FILTER (assertion = 'absent') AS denied
        FROM entities WHERE concept_id IS NOT NULL
        GROUP BY ALL ORDER BY count DESC, concept_id, type LIMIT 200
    """,
    "books": """
        SELECT left(title, 80) AS title, left(author, 40) AS author, left(dynasty, 20) AS dynasty,
            sum(count) AS count, sum(formulas) AS formulas, sum(herbs) AS herbs,
            sum(symptoms) AS symptoms, coalesce(sum(prescriptions), 0) AS prescriptions
        FROM book_documents JOIN (
            SELECT doc_id, count(*) AS count, count(*) FILTER (type = 'formula') AS formulas,
                count(*) FILTER (type = 'herb') AS herbs,
                count(*) FILTER (type = 'symptom') AS symptoms
            FROM entities GROUP BY doc_id
        ) USING (doc_id) LEFT JOIN (
            SELECT doc_id, count(DISTINCT head_id) AS prescriptions
            FROM relations WHERE type = 'contains' GROUP BY doc_id
        ) USING (doc_id)
        GROUP BY ALL ORDER BY count DESC, title LIMIT 1000
    """,
    "causes": """
        SELECT reason AS name, count(*) AS count FROM rejects GROUP BY ALL ORDER BY count DESC, name
    """,
    "warnings": """
        SELECT name, count(*) AS count FROM (SELECT unnest(warnings) AS name FROM documents)
        GROUP BY ALL ORDER BY count DESC, name LIMIT 20
    """,
}
# A term is a piece of a note, and a file may be named after its patient.
_QUOTING = {
    "terms": """
        SELECT left(term, 80) AS name, type, count(*) AS count FROM entities
        WHERE concept_id IS NULL GROUP BY ALL ORDER BY count DESC, name, type LIMIT 200
    """,
    "rejects": """
        SELECT reason, right(source, 120) AS source, left(record_id, 40) AS record_id,
            left(detail, 300) AS detail
        FROM rejects
        QUALIFY row_number() OVER (PARTITION BY reason ORDER BY source, record_id) <= 5 ORDER BY ALL
    """,
}


def read_counts(database: Database, *, counts_only: bool) -> dict[str, list[Row]]:
    queries = _COUNTS if counts_only else _COUNTS | _QUOTING
    return {name: list(database.rows(query)) for name, query in queries.items()}
