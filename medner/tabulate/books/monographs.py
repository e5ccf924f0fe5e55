"""The monographs table: each entry on a herb or an acupoint."""

from collections import defaultdict

import numpy as np

from medner.rules.books.entries import Entries
from medner.rules.books.outline import Marks
from medner.rules.books.properties import Properties, of_acupoint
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
    names = Marks(batch, "herb", "acupoint")
    named = [(entry, rows[0]) for entry in found.entries if (rows := names.touching(*entry.name))]
    if not named:
        return []
    properties, rows = evidence.rules.compiled(Properties), []
    related = _related_terms(evidence, [head for _, head in named])
    for entry, head in named:
        text = batch.text.string[entry.name[1] : entry.end]
        cells = properties.of_herb(text) if entry.type == "herb" else of_acupoint(text)
        rows.append(cells | {name: [*related[head, type]] for type, name in _LISTS.items()})
    heads = evidence.rows_of(ENTITIES).take([head for _, head in named])
    spans = Spans(*np.array([(entry.name[0], entry.end - 1) for entry, _ in named]).T)
    return {
        **{name: [row.get(name) for row in rows] for name in MONOGRAPHS.schema.names},
        **evidence.place(spans),
        **{name: heads[name] for name in ("entity_id", "type", "concept_id")},
        "name": heads["term"],
    }


def _related_terms(evidence: Evidence, names: list[int]) -> dict[tuple[int, str], dict[str, None]]:
    """By an entry's name and the type of relation: distinct terms, in the order of the text."""
    batch = evidence.batch
    found = []
    for group in batch.annotations.relations:
        if group.type in _LISTS:
            is_alias = group.type == "alias_of"
            name, other = (group.tail, group.head) if is_alias else (group.head, group.tail)
            chosen = np.isin(name, names)
            terms = batch.text.terms(batch.entities.spans[other[chosen]]).to_pylist()
            pairs = zip(other[chosen].tolist(), name[chosen].tolist(), terms, strict=True)
            found += [(*pair, group.type) for pair in pairs]
    related: dict[tuple[int, str], dict[str, None]] = defaultdict(dict)
    for _, row, term, type in sorted(found):
        related[row, type][term] = None
    return related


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
