"""What the reader can open: books and patients, and the passages that it holds of each.

An edition holds all. A sample holds some passages of some, and an excerpt for each listed term.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from math import ceil
from typing import Any, NamedTuple

from medner.errors import UsageError
from medner.exports.database import Database
from medner.exports.markup import Row, by_document

MOST_PATIENTS = 20_000
PAGE = 6000
"""A longer chapter is read in pages of about so many characters."""

_SAMPLED_BOOKS = 24
_SAMPLED_PATIENTS = 200
_SAMPLED_CHARACTERS = 150_000
"""The books share these, and so do the notes."""
_AROUND_A_TERM = 60

# A note that names no patient stands alone. Keys are hashes, so their order gives a fair sample.
# Books that share a title, as the volumes of one do, are told apart by their files.
_SHELF = """
CREATE TABLE shelf AS
SELECT d.doc_id, b.doc_id IS NOT NULL AS is_book, length(text) AS characters, date, patient_id,
    left(md5(coalesce('of ' || patient_id, d.doc_id)), 16) AS key,
    left(coalesce(d.title, record_id, parse_filename(source)), 80) || if(
        is_book AND d.title IS NOT NULL AND count(*) OVER (PARTITION BY is_book, d.title) > 1,
        ' · ' || left(coalesce(record_id, parse_filename(source, true)), 40), ''
    ) AS name,
    left(b.author, 40) AS author, left(coalesce(books.dynasty, b.dynasty), 20) AS dynasty,
    dynasty_from, year_to, if(is_book, NULL, left(text, 40)) AS opening
FROM documents d LEFT JOIN book_documents b USING (doc_id) LEFT JOIN books USING (doc_id)
"""
_IN_ORDER = """
FROM shelf WHERE {condition}
ORDER BY is_book DESC, dynasty_from, year_to, patient_id,
    if(patient_id IS NULL, (if(is_book, 0, length(name)), name), NULL), key, date, name, doc_id
"""
_CHAPTERS = """
SELECT doc_id, start_char, left(array_to_string(path[:-2], ' › '), 40) AS volume,
    left(path[-1], 60) AS heading
FROM sections SEMI JOIN book_documents USING (doc_id) WHERE kind = 'chapter'
ORDER BY start_char
"""
# One in a passage that is there already, if there is any.
_OCCURRENCES = """
SELECT e.type, listed.name, arg_min(
    {{'key': shelf.key, 'doc': e.doc_id, 'start': start_char, 'end': end_char}},
    (NOT coalesce(end_char <= held.stop, false), e.doc_id, start_char)
) AS place
FROM entities e JOIN listed ON listed.name = {name} AND listed.type = e.type
JOIN shelf USING (doc_id) ASOF LEFT JOIN held ON e.doc_id = held.doc AND start_char >= held.start
GROUP BY ALL
"""


class Passage(NamedTuple):
    doc: str
    start: int
    end: int
    volume: str = ""
    heading: str = ""
    is_excerpt: bool = False


@dataclass
class Item:
    """A book, or a patient with all their notes."""

    key: str
    documents: list[Row]
    passages: list[Passage]
    """All that it has."""
    held: list[Passage] = field(default_factory=list)

    @property
    def is_book(self) -> bool:
        return self.documents[0]["is_book"]

    def summary(self) -> dict[str, Any]:
        first = self.documents[0]
        about = (first["dynasty"], first["author"]) if self.is_book else (first["opening"],)
        return {
            "key": self.key,
            "isBook": self.is_book,
            "name": first["patient_id"] or first["name"],
            "about": " · ".join(" ".join(part.split()) for part in about if part),
            "characters": sum(document["characters"] for document in self.documents),
            "held": sum(passage.end - passage.start for passage in self.held),
        }


def make_shelf(database: Database) -> None:
    database.execute(_SHELF)


def whole_shelf(database: Database) -> list[Item]:
    patients = database.count("(SELECT DISTINCT key FROM shelf WHERE NOT is_book)")
    if patients > MOST_PATIENTS:
        raise UsageError(
            f"An edition holds up to {MOST_PATIENTS:,} patients, and this output has {patients:,}. "
            "Choose some with --patients FILE, or give an --out that ends in .html for a sample."
        )
    items = _items(database, "true")
    for item in items:
        item.held = item.passages
    return items


def sampled_shelf(database: Database, *, scale: float) -> list[Item]:
    """All books, of which some hold passages, and some patients. `scale` shrinks the sample."""
    chosen = f"""
        SELECT key FROM (SELECT DISTINCT key, is_book FROM shelf)
        QUALIFY row_number() OVER (PARTITION BY is_book ORDER BY key)
            <= ceil({scale} * if(is_book, {_SAMPLED_BOOKS}, {_SAMPLED_PATIENTS}))
    """
    keys = {row["key"] for row in database.rows(chosen)}
    items = _items(database, f"is_book OR key IN ({chosen})")
    for are_books in (True, False):
        sharing = [item for item in items if item.key in keys and item.is_book == are_books]
        for item in sharing:
            room = max(scale * _SAMPLED_CHARACTERS / len(sharing), PAGE * scale, 1)
            step = ceil(sum(passage.end - passage.start for passage in item.passages) / room) or 1
            item.held = item.passages[min(step, len(item.passages)) // 2 :: step]
    return items


def place_terms(
    database: Database, items: list[Item], listed: Sequence[Row], column: str
) -> list[Row]:
    """Each listed row with the `place` of one of its occurrences, which the items then hold."""
    held = [passage for item in items for passage in item.held]
    database.execute(
        "CREATE OR REPLACE TABLE held AS SELECT unnest($docs::VARCHAR[]) AS doc, "
        "unnest($starts::INT[]) AS start, unnest($stops::INT[]) AS stop",
        docs=[passage.doc for passage in held],
        starts=[passage.start for passage in held],
        stops=[passage.end for passage in held],
    )
    names = [row.get("concept_id", row["name"]) for row in listed]
    database.execute(
        "CREATE OR REPLACE TABLE listed AS "
        "SELECT unnest($names::VARCHAR[]) AS name, unnest($types::VARCHAR[]) AS type",
        names=names,
        types=[row["type"] for row in listed],
    )
    found = {
        (r["name"], r["type"]): r["place"] for r in database.rows(_OCCURRENCES.format(name=column))
    }
    _hold(database, items, [*found.values()])
    return [
        {**row, "place": found[name, row["type"]]} for name, row in zip(names, listed, strict=True)
    ]


def _hold(database: Database, items: list[Item], places: list[Row]) -> None:
    by_key = {item.key: item for item in items}
    if lacking := sorted({place["key"] for place in places} - by_key.keys()):
        items += _items(database, "key IN $keys", keys=lacking)
        by_key = {item.key: item for item in items}
    for place in sorted(places, key=lambda place: (place["doc"], place["start"])):
        item, doc, start = by_key[place["key"]], place["doc"], place["start"]
        if not any(p.doc == doc and p.start <= start < p.end for p in item.held):
            whole = next(p for p in item.passages if p.doc == doc and p.start <= start < p.end)
            after = [p.end for p in item.held if p.doc == doc and p.end <= start]
            before = [p.start for p in item.held if p.doc == doc and p.start > start]
            first = max(start - _AROUND_A_TERM, whole.start, *after)
            last = min(place["end"] + _AROUND_A_TERM, whole.end, *before)
            item.held = sorted([*item.held, whole._replace(start=first, end=last, is_excerpt=True)])


def _items(database: Database, condition: str, **parameters: object) -> list[Item]:
    chapters = by_document(database.rows(_CHAPTERS))
    documents = database.rows(_IN_ORDER.format(condition=condition), **parameters)
    items = []
    for key, rows in groupby(documents, key=lambda row: row["key"]):
        own: list[Row] = [*rows]
        items.append(
            Item(key, own, [p for row in own for p in _passages(row, chapters[row["doc_id"]])])
        )
    return items


def _passages(document: Row, chapters: Sequence[Row]) -> list[Passage]:
    """Its chapters, each in pages. A note's heading is its date and name."""
    date = f"{document['date']:%Y-%m-%d} " if document["date"] else ""
    names = {0: ("", "" if document["is_book"] else date + document["name"])}
    names |= {row["start_char"]: (row["volume"], row["heading"]) for row in chapters}
    passages = []
    for start, end in pairwise([*names, document["characters"]]):
        pages = ceil((end - start) / PAGE) or 1
        cuts = [start + (end - start) * page // pages for page in range(pages + 1)]
        volume, heading = names[start]
        for page, (first, last) in enumerate(pairwise(cuts), 1):
            numbered = f"{heading} {page}/{pages}".strip() if pages > 1 else heading
            passages.append(Passage(document["doc_id"], first, last, volume, numbered))
    return passages
