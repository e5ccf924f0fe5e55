"""Documents with their predicted entities, for a person to correct."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from medner.exports.database import Database
from medner.exports.markup import Row

_CHOSEN = """
CREATE TABLE chosen AS
SELECT doc_id, score, coalesce(entities, 0) AS entities,
    row_number() OVER (ORDER BY if($least_confident, score, NULL) NULLS LAST, doc_id) AS rank
FROM documents LEFT JOIN (
    SELECT doc_id, round(avg(confidence), 4) AS score, count(*) AS entities
    FROM entities GROUP BY doc_id
) USING (doc_id)
WHERE text != ''
ORDER BY rank LIMIT $limit
"""
_DOCUMENTS = """
SELECT doc_id, text, score, entities FROM chosen JOIN documents USING (doc_id) ORDER BY rank
"""
_ENTITIES = """
SELECT start_char, end_char, type, round(confidence::DOUBLE, 4) AS confidence
FROM chosen JOIN entities USING (doc_id) ORDER BY rank, start_char, end_char DESC, type
"""


class Prediction(NamedTuple):
    doc_id: str
    text: str
    score: float | None
    """The mean confidence of the entities."""
    entities: list[Row]


def predictions(
    database: Database, *, least_confident: bool, limit: int | None
) -> Iterator[Prediction]:
    database.execute(_CHOSEN, least_confident=least_confident, limit=limit)
    entities = database.rows(_ENTITIES)
    for row in database.rows(_DOCUMENTS):
        own: list[Row] = list(islice(entities, row["entities"]))
        yield Prediction(row["doc_id"], row["text"], row["score"], own)


def entity_types(database: Database) -> list[str]:
    return [row["type"] for row in database.rows("SELECT DISTINCT type FROM entities ORDER BY 1")]
