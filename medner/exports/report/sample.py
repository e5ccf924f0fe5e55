"""The documents that the report's reader shows."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import PurePath

from medner.exports.database import Database
from medner.exports.markup import Row, by_document, marked_html

_BOOKS = 24
_NOTES = 200
_PASSAGE_CHARACTERS = 4000
# The books share these three, and so do the notes.
_CHARACTERS = 150_000
_CHAPTERS = 12_000
_PRESCRIPTIONS = 1000

_BLANK_LINES = re.compile(r"\n\s*\n")

# Ids are hashes, so their order gives a fair sample that changes little from run to run.
_SAMPLE = f"""
CREATE OR REPLACE TABLE sample AS
SELECT *, $scale / count(*) OVER (PARTITION BY is_book) AS share FROM (
    SELECT doc_id, doc_id IN (SELECT doc_id FROM book_documents) AS is_book FROM documents
    QUALIFY row_number() OVER (PARTITION BY is_book ORDER BY doc_id)
        <= ceil($scale * if(is_book, {_BOOKS}, {_NOTES}))
)
"""
_SAMPLED = "CREATE OR REPLACE TABLE sampled AS FROM entities SEMI JOIN sample USING (doc_id)"
_DOCUMENTS = """
SELECT doc_id, is_book, share, source, record_id, date, d.title, author, dynasty, text
FROM sample JOIN documents d USING (doc_id) LEFT JOIN book_documents USING (doc_id)
ORDER BY is_book DESC, source, length(record_id), record_id, doc_id
"""
_HEADINGS = """
SELECT doc_id, start_char, left(array_to_string(path[:-2], ' › '), 30) AS volume,
    left(path[-1], 30) AS heading
FROM sections SEMI JOIN sample USING (doc_id) WHERE kind = 'chapter' ORDER BY start_char
"""
_ENTITIES = """
SELECT sampled.*, start
FROM sampled JOIN (
    SELECT unnest($doc_ids::VARCHAR[]) AS doc_id, unnest($starts::INT[]) AS start,
        unnest($stops::INT[]) AS stop
) USING (doc_id)
WHERE start_char >= start AND start_char < stop
ORDER BY start_char, end_char, type
"""
_PRESCRIPTION_ROWS = f"""
WITH parts AS (
    SELECT head_id, r.type, struct_pack(
        start_char, name := left(coalesce(concept_name, term), 20), term := left(term, 20),
        dose := left(value_text, 20), preparation := left(attributes['preparation'], 30)
    ) AS part
    FROM relations r JOIN sampled ON entity_id = tail_id WHERE assertion IS DISTINCT FROM 'absent'
), lists AS (
    SELECT head_id, list_sort(list(part) FILTER (type = 'contains')) AS herbs,
        list_sort(list(part) FILTER (type = 'treats')) AS treats
    FROM parts GROUP BY head_id HAVING herbs IS NOT NULL
)
SELECT doc_id, left(term, 20) AS name, left(section, 40) AS section, herbs, treats,
    count(*) OVER (PARTITION BY doc_id) AS in_document
FROM sampled JOIN lists ON entity_id = head_id JOIN sample USING (doc_id)
QUALIFY (row_number() OVER (PARTITION BY doc_id ORDER BY start_char) - 1)
    % ceil(in_document / (share * {_PRESCRIPTIONS})) = 0
ORDER BY start_char
"""


@dataclass
class Passage:
    """A chapter, or all of a document that has none."""

    start: int
    end: int
    volume: str
    heading: str
    shown: int = 0
    """How many of its characters the reader holds."""
    html: str = ""


@dataclass
class Document:
    row: Row
    passages: list[Passage]
    prescriptions: list[Row]

    @property
    def name(self) -> str:
        return self.row["title"] or self.row["record_id"] or PurePath(self.row["source"]).name


def read_sample(database: Database, *, scale: float) -> list[Document]:
    """`scale` is the share of the usual size."""
    database.execute(_SAMPLE, scale=scale)
    database.execute(_SAMPLED)
    headings = by_document(database.rows(_HEADINGS))
    prescriptions = by_document(database.rows(_PRESCRIPTION_ROWS))
    documents = [
        Document(row, _passages(row, headings[row["doc_id"]]), prescriptions[row["doc_id"]])
        for row in database.rows(_DOCUMENTS)
    ]
    _mark(database, documents)
    return documents


def _passages(document: Row, headings: Sequence[Row]) -> list[Passage]:
    """Chapters from all over the document, of which as many are shown as its share allows."""
    names = {0: ("", "")} | {row["start_char"]: (row["volume"], row["heading"]) for row in headings}
    ends = [*list(names)[1:], len(document["text"])]
    passages = [Passage(start, end, *names[start]) for start, end in zip(names, ends, strict=True)]
    passages = passages[:: ceil(len(passages) / (document["share"] * _CHAPTERS))]

    room = max(int(document["share"] * _CHARACTERS), _PASSAGE_CHARACTERS)
    longest = max(room // len(passages), min(room // 3, _PASSAGE_CHARACTERS))
    sizes = [min(passage.end - passage.start, longest) for passage in passages]
    step = ceil(sum(sizes) / room) or 1
    for number in range(step // 2, len(passages), step):
        passages[number].shown = sizes[number]
    return passages


def _mark(database: Database, documents: Sequence[Document]) -> None:
    shown = [(d.row, passage) for d in documents for passage in d.passages if passage.shown]
    entities = defaultdict(list)
    for entity in database.rows(
        _ENTITIES,
        doc_ids=[row["doc_id"] for row, _ in shown],
        starts=[passage.start for _, passage in shown],
        stops=[passage.start + passage.shown for _, passage in shown],
    ):
        entities[entity["doc_id"], entity["start"]].append(entity)
    for row, passage in shown:
        text = row["text"][passage.start : passage.start + passage.shown].rstrip()
        html = marked_html(text, entities[row["doc_id"], passage.start], offset=passage.start)
        passage.html = _BLANK_LINES.sub("\n", html)
