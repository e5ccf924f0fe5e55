"""The tumours table: each primary tumour of a note, and each site of metastasis."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from medner.rules.sheet import Source
from medner.rules.tumours.mentions import Mention, find_mentions, is_doubted, is_only_asked
from medner.rules.tumours.reading import Tumour, read_tumours
from medner.rules.tumours.spelling import Spelled, Speller
from medner.schemas import DATE, INTEGER, NUMBER, STRING
from medner.tabulate.notes.columns import columns_of
from medner.tabulate.table import CITATION, Evidence, Rows, Table

_Row = dict[str, Any]
_OF_ENTITY = ("entity_id", "assertion", "subject", "event_date")
_NO_ENTITY = dict.fromkeys(_OF_ENTITY)


def _build(evidence: Evidence) -> Rows:
    text, rules = evidence.batch.text, evidence.rules
    documents = rules.compiled(Speller).documents(evidence.batch)
    mentions = {document: own for document in documents if (own := [*find_mentions(document)])}
    if not mentions:
        return []
    heads = [d.start + mention.head[1] - 1 for d, own in mentions.items() for mention in own]
    entities, source, rows = _findings_at(evidence, heads), Source(text), []
    numbers = text.document_of(np.array([document.start for document in mentions]))
    doc_ids = evidence.batch.documents["doc_id"].take(numbers).to_pylist()
    for document, doc_id, offset in zip(
        mentions, doc_ids, text.source_offsets[numbers].tolist(), strict=True
    ):
        known = {mention: next(entities) for mention in mentions[document]}
        stated = [mention for mention in known if _is_stated(document, mention, known[mention])]
        for tumour in read_tumours(document, stated, rules["regional_nodes"]):
            start, end = (document.start + at for at in tumour.mentions[0].span)
            cited = source.index[start] - offset, source.end_of(end) - offset
            place = {"doc_id": doc_id, "start_char": cited[0], "end_char": cited[1]}
            rows.append(place | _cells(document, tumour, known, source))
    return rows


def _findings_at(evidence: Evidence, places: list[int]) -> Iterator[_Row]:
    """What the rules have said of the finding over each place."""
    spans = evidence.batch.entities.spans
    (rows,) = evidence.batch.are("finding").nonzero()
    rows = rows[spans[rows].is_outermost()]
    covering = spans[rows].containing(np.array(places))
    columns = columns_of(evidence, rows[covering[covering >= 0]].tolist(), _OF_ENTITY)
    found = iter(pa.table(columns).to_pylist())
    return (next(found) if number >= 0 else _NO_ENTITY for number in covering.tolist())


def _is_stated(document: Spelled, mention: Mention, entity: _Row) -> bool:
    if entity["assertion"] in ("absent", "conditional") or entity["subject"] == "family":
        return False
    return not is_only_asked(document, mention)


def _cells(document: Spelled, tumour: Tumour, known: dict[Mention, _Row], source: Source) -> _Row:
    site, entities = tumour.site, [known[mention] for mention in tumour.mentions]
    is_sure = any(
        known[mention]["assertion"] != "possible" and not is_doubted(document, mention)
        for mention in tumour.mentions
    )
    return {
        "entity_id": entities[0]["entity_id"],
        "role": tumour.role,
        "site": site and source.quote(site.span, document.start),
        "side": site and site.side,
        "event_date": min(filter(None, (e["event_date"] for e in entities)), default=None),
        "assertion": "present" if is_sure else "possible",
        **{
            name: source.quote(cell, document.start) if isinstance(cell, tuple) else cell
            for name, cell in tumour.cells.items()
        },
    }


TUMOURS = Table(
    "tumours",
    {
        **CITATION,
        "role": STRING,
        "site": STRING,
        "side": STRING,
        "histology": STRING,
        "grade": STRING,
        "size_text": STRING,
        "size_mm": NUMBER,
        "t": STRING,
        "n": STRING,
        "m": STRING,
        "stage": STRING,
        "nodes_positive": INTEGER,
        "nodes_examined": INTEGER,
        "event_date": DATE,
        "assertion": STRING,
        "is_regional": pa.bool_(),
    },
    _build,
)
