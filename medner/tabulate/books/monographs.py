"""The monographs table: each entry on a herb or an acupoint."""

from typing import Any

import numpy as np
import pyarrow as pa

from medner.arrays import Ints
from medner.batch import Batch
from medner.rules.books.entries import Entries, Entry
from medner.rules.books.outline import Marks
from medner.rules.books.points import of_acupoint
from medner.rules.books.properties import Properties
from medner.rules.books.uses import ORIGIN, name_row, uses_of
from medner.schemas import INTEGER, NUMBER, STRING, STRINGS
from medner.spans import Spans
from medner.tabulate.entities import ENTITIES
from medner.tabulate.table import CITATION, Evidence, Rows, Table

_LISTS = {
    "alias_of": "aliases",
    "has_effect": "effects",
    "treats": "indications",
    "incompatible_with": "incompatible",
}


def _build(evidence: Evidence) -> Rows:
    batch = evidence.batch
    if not (found := batch.reading(Entries)):
        return []
    remedies = Marks(batch, "herb", "acupoint")
    named = [(entry, name_row(entry, remedies)) for entry in found.entries]
    # A name that a user's correction has dropped takes its entry with it.
    named = [(entry, row) for entry, row in named if row >= 0 or entry.name[0] == entry.name[1]]
    if not named:
        return []
    entries, heads = [entry for entry, _ in named], np.array([row for _, row in named])
    rows = [_cells(entry, evidence) for entry in entries]
    names = evidence.rows_of(ENTITIES).select(["entity_id", "concept_id", "term"])
    names = names.take(pa.array(heads, mask=heads < 0))
    return {
        **{name: [row.get(name) for row in rows] for name in MONOGRAPHS.schema.names},
        **evidence.place(Spans(*np.array([(e.name[0], e.end - 1) for e in entries]).T)),
        **_lists(evidence, entries, heads),
        "entity_id": names["entity_id"],
        "concept_id": names["concept_id"],
        "name": names["term"],
    }


def _cells(entry: Entry, evidence: Evidence) -> dict[str, Any]:
    text = evidence.batch.text.string[entry.name[1] : entry.end]
    read = evidence.rules.compiled(Properties).of_herb if entry.type == "herb" else of_acupoint
    return {"type": entry.type, **read(text)}


def _lists(evidence: Evidence, entries: list[Entry], heads: Ints) -> dict[str, list[list[str]]]:
    """The distinct terms that each entry's name is related to, in the order of the text."""
    batch = evidence.batch
    entry_of = np.full(len(batch.entities) + 1, -1)
    entry_of[heads] = np.arange(len(heads))
    found = [
        (group.type, entry_of[group.tail], group.head)
        if group.type == "alias_of"
        else (group.type, entry_of[group.head], group.tail)
        for group in batch.annotations.relations
        if group.type in _LISTS and (group.type != "treats" or group.origin == ORIGIN)
    ]
    if len(nameless := np.flatnonzero(heads < 0)):  # They are the head of no relation.
        uses = uses_of([entries[number] for number in nameless], batch, evidence.rules)
        found += [(type, nameless[entry], rows) for type, (entry, rows) in uses.items()]
    return {
        column: _terms(
            batch, len(entries), [(entry, rows) for of, entry, rows in found if of == type]
        )
        for type, column in _LISTS.items()
    }


def _terms(batch: Batch, count: int, pairs: list[tuple[Ints, Ints]]) -> list[list[str]]:
    terms: list[dict[str, None]] = [{} for _ in range(count)]
    if pairs:
        entry, rows = (np.concatenate(side) for side in zip(*pairs, strict=True))
        order = np.flatnonzero(entry >= 0)[np.argsort(rows[entry >= 0])]
        text, spans = batch.text.string, batch.entities.spans[rows[order]]
        for number, start, end in np.stack([entry[order], spans.start, spans.end], 1).tolist():
            terms[number][text[start:end]] = None
    return [[*distinct] for distinct in terms]


MONOGRAPHS = Table(
    "monographs",
    {
        **CITATION,
        "type": STRING,
        "name": STRING,
        "concept_id": STRING,
        "aliases": STRINGS,
        "natures": STRINGS,
        "flavours": STRINGS,
        "meridians": STRINGS,
        "effects": STRINGS,
        "indications": STRINGS,
        "toxicity": STRING,
        "location": STRING,
        "depth": NUMBER,
        "cones": INTEGER,
        "incompatible": STRINGS,
    },
    _build,
)
