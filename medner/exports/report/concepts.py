"""An edition's pages on common herbs, formulas and diseases, and its index for searching."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from medner.exports.database import Database
from medner.exports.markup import Row
from medner.exports.report.shards import Shard
from medner.exports.report.shelf import Item

_PAGES_A_TYPE = 600
_LISTED_A_DYNASTY = 12
_LISTED_PATIENTS = 100

_COMMON = f"""
CREATE TABLE mentioned AS
SELECT concept_id, min(concept_name) AS name, mode(type) AS type, doc_id, count(*) AS count,
    min(start_char) AS start_char, arg_min(end_char, start_char) AS end_char
FROM entities SEMI JOIN book_documents USING (doc_id) WHERE concept_id IS NOT NULL
GROUP BY concept_id, doc_id;

CREATE TABLE common AS
SELECT *, 'c' || left(md5(concept_id), 16) AS shard FROM (
    SELECT concept_id, min(name) AS name, arg_max(type, count) AS type, sum(count) AS count
    FROM mentioned GROUP BY 1
)
WHERE type IN ('herb', 'formula', 'disease')
QUALIFY row_number() OVER (PARTITION BY type ORDER BY count DESC, concept_id) <= {_PAGES_A_TYPE}
"""
_SAID = {
    "monographs": """
        SELECT concept_id, doc_id, start_char, end_char,
            array_to_string(flavours || natures || [toxicity] || meridians, ' ') AS name,
            array_to_string((effects[:4] || indications[:6]), '、') AS about
        FROM monographs
    """,
    "prescriptions": """
        SELECT DISTINCT concept_id, doc_id, start_char, end_char, name,
            array_to_string(indications[:5], '、') AS about
        FROM (
            SELECT prescription_id, concept_id FROM prescriptions
            UNION ALL SELECT prescription_id, unnest(indication_ids) FROM prescriptions
            UNION ALL SELECT prescription_id, concept_id FROM ingredients
        ) SEMI JOIN common USING (concept_id)
        JOIN (SELECT * EXCLUDE (concept_id) FROM prescriptions) USING (prescription_id)
    """,
    "mentions": """
        SELECT concept_id, doc_id, start_char, end_char, count::VARCHAR AS name, '' AS about
        FROM mentioned
    """,
}
# Each book's first comes before any book's second.
_BY_DYNASTY = """
SELECT shard, dynasty, dynasty_from, key, start_char, end_char, name, about,
    count(*) OVER (PARTITION BY shard, dynasty) AS total
FROM (
    SELECT said.*, shard, key, dynasty, dynasty_from, year_to, row_number() OVER (
        PARTITION BY shard, doc_id ORDER BY said.name IS NULL, start_char
    ) AS in_book
    FROM ({said}) said JOIN common USING (concept_id) JOIN shelf USING (doc_id) WHERE is_book
)
QUALIFY row_number() OVER (PARTITION BY shard, dynasty ORDER BY in_book, year_to, key) <= {most}
ORDER BY year_to, key, start_char
"""
_CONCEPTS = """
SELECT concept_id AS id, name, type, shard, count, any_value(synonyms[:12]) AS synonyms, place
FROM (
    SELECT concept_id, min(m.name) AS name, arg_max(m.type, m.count) AS type, sum(m.count) AS count,
        arg_max([key, start_char::VARCHAR, end_char::VARCHAR], (m.count, key)) AS place
    FROM mentioned m JOIN shelf USING (doc_id) GROUP BY 1
) LEFT JOIN (SELECT concept_id, shard FROM common) USING (concept_id)
LEFT JOIN (SELECT concept_id, synonyms FROM concepts) USING (concept_id)
GROUP BY ALL ORDER BY count DESC, id
"""
_OF_PATIENTS = f"""
SELECT concept_id AS id, min(had.name) AS name, any_value(synonyms[:12]) AS synonyms,
    count(*) AS total, min_by(place, (patient_id, key), {_LISTED_PATIENTS}) AS places
FROM (
    SELECT concept_id, key, patient_id, min(concept_name) AS name, arg_min(
        [key, doc_id, start_char || '-' || end_char], (date, doc_id, start_char)
    ) AS place
    FROM entities JOIN shelf USING (doc_id)
    WHERE NOT is_book AND concept_id IS NOT NULL AND assertion = 'present' AND subject = 'patient'
    GROUP BY ALL
) had LEFT JOIN (SELECT concept_id, synonyms FROM concepts) USING (concept_id)
GROUP BY concept_id ORDER BY total DESC, id
"""
_CARDS = """
SELECT DISTINCT ON (key, card.name) card.name, key, start_char, end_char FROM (
    SELECT doc_id, name, start_char, end_char FROM prescriptions
    UNION ALL SELECT doc_id, name, start_char, end_char FROM monographs
) card JOIN shelf USING (doc_id)
WHERE is_book AND card.name IS NOT NULL ORDER BY dynasty_from, year_to, key, start_char
"""


def concept_shards(database: Database, items: list[Item]) -> Iterator[Shard]:
    database.execute(_COMMON)
    concepts = [*database.rows(_CONCEPTS)]
    pages: dict[str, dict[tuple[int, str], dict[str, Any]]] = defaultdict(dict)
    for kind, said in _SAID.items():
        most = _LISTED_A_DYNASTY if kind == "prescriptions" else 1000
        for row in database.rows(_BY_DYNASTY.format(said=said, most=most)):
            period = row["dynasty_from"] or 9999, row["dynasty"] or ""
            lists = pages[row["shard"]].setdefault(period, {"dynasty": row["dynasty"]})
            lists.setdefault(kind, {"total": row["total"], "rows": []})["rows"].append(_entry(row))
    for concept in concepts:
        if periods := pages.get(concept["shard"]):
            yield concept["shard"], concept | {"periods": [periods[key] for key in sorted(periods)]}
    yield "concepts", concepts
    yield (
        "search",
        {
            "chapters": [
                [passage.heading, item.key, passage.start]
                for item in items
                if item.is_book
                for passage in item.held
                if passage.heading
            ],
            "cards": [[*row.values()] for row in database.rows(_CARDS)],
            "ofPatients": [*database.rows(_OF_PATIENTS)],
        },
    )


def _entry(row: Row) -> list[Any]:
    return [row[name] for name in ("key", "start_char", "end_char", "name", "about")]
