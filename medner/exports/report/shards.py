"""The reader's data, in shards that each load at once: an item's outline, and its passages."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np

from medner.arrays import Codes, Ints
from medner.codes import NEWLINE, SPACE, to_codes, to_string
from medner.exports.database import Database
from medner.exports.markup import Row, by_document
from medner.exports.report import facts
from medner.exports.report.network import lay_out
from medner.exports.report.shelf import Item, Passage
from medner.folding import fold
from medner.text.books.reading import read_books

Shard = tuple[str, Any]
"""Its name, and its content as JSON would have it."""

_Thing = TypeVar("_Thing")
_SHARD_CHARACTERS = 60_000
_GROUP_CHARACTERS = 1_000_000


def item_shards(database: Database, items: list[Item]) -> Iterator[Shard]:
    for group in _runs([item for item in items if item.held], _GROUP_CHARACTERS, _size_of_item):
        documents = _Documents(database, group)
        for item in group:
            yield from _shards(item, documents)


def _shards(item: Item, documents: "_Documents") -> Iterator[Shard]:
    """The first passages lie in the item's own shard, so that a patient takes one file."""
    # Front matter that is all markup would be an empty page.
    held = [p for p in item.held if p.heading or documents.shows_words(p)] or item.held
    runs = [*_runs(held, _SHARD_CHARACTERS, lambda passage: passage.end - passage.start)]
    names = [item.key, *(f"{item.key}-{number}" for number in range(1, len(runs)))]
    outline = [
        {**p._asdict(), "shard": name} for name, run in zip(names, runs, strict=True) for p in run
    ]
    passages = len(item.passages) - len(item.held) + len(held)
    whole = {"outline": outline, "passages": passages} | documents.overview(item)
    for name, run in zip(names, runs, strict=True):
        yield name, documents.contents(run) | (whole if name == item.key else {})


class _Documents:
    """All that is shown of some items."""

    def __init__(self, database: Database, items: list[Item]) -> None:
        ids = sorted({passage.doc for item in items for passage in item.held})

        def rows(query: str) -> dict[str, list[Row]]:
            return by_document(database.arrow(query, ids=ids).to_pylist())

        is_book = {row["doc_id"]: item.is_book for item in items for row in item.documents}
        texts = rows("SELECT doc_id, text FROM documents WHERE doc_id IN $ids")
        self._texts = {id: _readable(texts[id][0]["text"], is_book[id]) for id in ids}

        entities = database.arrow(facts.ENTITIES, ids=ids)
        described = entities["description"].combine_chunks().dictionary_encode()
        self._descriptions = described.dictionary
        self._entities = np.stack(
            [entities["start_char"], entities["end_char"], described.indices], 1
        )
        counts = entities.group_by("doc_id", use_threads=False).aggregate([([], "count_all")])
        ends = np.cumsum(counts["count_all"]).tolist()
        self._entities_of = dict(
            zip(counts["doc_id"].to_pylist(), np.split(self._entities, ends), strict=False)
        )

        queries = facts.CARDS
        if "prescriptions" not in database.output.manifest.files:
            queries = {"prescriptions": facts.PRESCRIPTIONS_OF_FORMAT_1}
        cards = (
            _card(table, row)
            for table, q in queries.items()
            for row in database.arrow(q, ids=ids).to_pylist()
        )
        self._cards = by_document(sorted(cards, key=lambda card: card["start_char"]))

        self._facts: dict[str, dict[str, list[Row]]] = {}
        if not all(item.is_book for item in items):
            self._facts = {"timeline": rows(facts.TIMELINE)}
            self._facts |= {table: rows(facts.note_facts(table)) for table in facts.NOTE_TABLES}

    def overview(self, item: Item) -> dict[str, Any]:
        """A book's picture, or a patient's facts: those whose words the reader holds."""
        if item.is_book:
            cards = self._cards[item.documents[0]["doc_id"]]
            return {"picture": lay_out([card for card in cards if "herbs" in card])._asdict()}
        tables = {
            table: [
                row
                for p in item.held
                for row in rows[p.doc]
                if p.start <= row["start_char"] < p.end
            ]
            for table, rows in self._facts.items()
        }
        tables["timeline"].sort(key=lambda row: row["event_date"])
        return {"facts": tables}

    def shows_words(self, passage: Passage) -> bool:
        codes, source_index = self._texts[passage.doc]
        own = codes[slice(*source_index.searchsorted((passage.start, passage.end)))]
        return bool((own > SPACE).any())

    def contents(self, passages: list[Passage]) -> dict[str, Any]:
        """The passages by `doc:start`. Their entities are numbers: start, end and description."""
        marks = [self._marks(passage) for passage in passages]
        used = np.unique(np.concatenate([some[:, 2] for some in marks]))
        texts = {}
        for passage, some in zip(passages, marks, strict=True):
            cards = self._cards[passage.doc]
            first, last = (
                bisect_left(cards, at, key=lambda c: c["start_char"]) for at in passage[1:3]
            )
            texts[f"{passage.doc}:{passage.start}"] = self._words(passage) | {
                "entities": np.c_[some[:, :2], used.searchsorted(some[:, 2])].ravel().tolist(),
                "cards": cards[first:last],
            }
        return {"texts": texts, "descriptions": self._descriptions.take(used).to_pylist()}

    def _marks(self, passage: Passage) -> Ints:
        own = self._entities_of.get(passage.doc, self._entities[:0])
        return own[slice(*own[:, 0].searchsorted((passage.start, passage.end)))]

    def _words(self, passage: Passage) -> dict[str, Any]:
        """With the place in this text and that in the source, after each omission."""
        codes, source_index = self._texts[passage.doc]
        own = slice(*source_index.searchsorted((passage.start, passage.end)))
        index = source_index[own]
        jumps = np.flatnonzero(np.diff(index, prepend=-2) > 1)
        return {"text": to_string(codes[own]), "jumps": np.c_[jumps, index[jumps]].ravel().tolist()}


def _readable(text: str, is_book: bool) -> tuple[Codes, Ints]:
    """A book's own characters without its markup and line wraps, and the place of each."""
    if not is_book:
        codes = to_codes([text])[0][:-1]
        return codes, np.arange(len(codes))
    view = read_books(fold([text]), np.ones(1, np.bool_)).text
    is_blank = np.isin(view.codes, (NEWLINE, SPACE))
    return np.where(is_blank, view.codes, view.source_codes[view.source_index]), view.source_index


def _card(table: str, row: Row) -> Row:
    return {"table": table} | {name: cell for name, cell in row.items() if cell not in (None, [])}


def _size_of_item(item: Item) -> int:
    return sum(document["characters"] for document in item.documents)


def _runs(
    things: Iterable[_Thing], most: int, size_of: Callable[[_Thing], int]
) -> Iterator[list[_Thing]]:
    """Consecutive things, as many as fit, and at least one."""
    run: list[_Thing] = []
    size = 0
    for thing in things:
        if run and size + size_of(thing) > most:
            yield run
            run, size = [], 0
        run.append(thing)
        size += size_of(thing)
    yield from [run] if run else []
