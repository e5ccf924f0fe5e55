"""The report's figures, over the whole output."""

from medner.entity_types import bundled_types
from medner.exports.database import Database
from medner.exports.markup import Row

LISTED = 200
# A body part or a degree only follows its finding, so it is never denied itself.
_HAS_ASSERTION = f"type NOT IN {bundled_types().names('qualifier')}"

_COUNTS = {
    "types": """
        SELECT type, count(*) AS count, count(concept_id) AS linked, avg(confidence) AS confidence
        FROM entities GROUP BY ALL ORDER BY count DESC, type
    """,
    "assertions": f"""
        SELECT coalesce(
            CASE WHEN {_HAS_ASSERTION} THEN if(subject = 'family', 'family', assertion) END,
            'no_assertion'
        ) AS name, count(*) AS count
        FROM entities GROUP BY 1 ORDER BY name = 'no_assertion', count DESC, name
    """,
    "relations": """
        SELECT type AS name, count(*) AS count FROM relations GROUP BY ALL ORDER BY count DESC, name
    """,
    "concepts": f"""
        SELECT concept_id, left(concept_name, 80) AS name, type, count(*) AS count,
            count(*) FILTER (assertion = 'absent' AND {_HAS_ASSERTION}) AS denied
        FROM entities WHERE concept_id IS NOT NULL
        GROUP BY ALL ORDER BY count DESC, concept_id, type LIMIT {LISTED}
    """,
    "causes": """
        SELECT reason AS name, count(*) AS count FROM rejects GROUP BY ALL ORDER BY count DESC, name
    """,
    "warnings": """
        SELECT name, count(*) AS count FROM (SELECT unnest(warnings) AS name FROM documents)
        GROUP BY ALL ORDER BY count DESC, name LIMIT 20
    """,
}
# A term is a piece of a note, and a file or a case record may be named after its patient.
_QUOTING = {
    "terms": f"""
        SELECT term AS name, type, count(*) AS count FROM entities
        WHERE concept_id IS NULL GROUP BY ALL ORDER BY count DESC, name, type LIMIT {LISTED}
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
