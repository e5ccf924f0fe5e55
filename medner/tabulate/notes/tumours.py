"""The tumours table: each primary tumour of a note, and each site of metastasis."""

from typing import Any

import numpy as np

from medner.codes import to_string
from medner.rules.columns import NONE, pick, take
from medner.rules.tumours.mentions import Mention, find_mentions, is_denied, is_doubted
from medner.rules.tumours.reading import Tumour, read_tumours
from medner.rules.tumours.spelling import Span, Spelled, Speller
from medner.schemas import DATE, INTEGER, NUMBER, STRING
from medner.spans import Spans
from medner.tabulate.entities import ENTITIES
from medner.tabulate.table import CITATION, Evidence, Rows, Table

_Row = dict[str, Any]
_OF_ENTITY = ("entity_id", "assertion", "subject", "event_date")


def _build(evidence: Evidence) -> Rows:
    documents = [*evidence.rules.compiled(Speller).documents(evidence.batch)]
    mentions = [[*find_mentions(document)] for document in documents]
    heads = [
        d.start + m.head[1] - 1 for d, own in zip(documents, mentions, strict=True) for m in own
    ]
    if not heads:
        return []
    entities, rows, cited = iter(_findings_at(evidence, heads)), [], []
    for document, own in zip(documents, mentions, strict=True):
        known = dict(zip(own, entities, strict=False))
        stated = [
            mention for mention in known if _is_the_patients(document, mention, known[mention])
        ]
        for tumour in read_tumours(document, stated):
            rows.append(_row(evidence, document, tumour, known))
            cited.append([document.start + at for at in tumour.mentions[0].span])
    if not rows:
        return []
    columns = {name: [row.get(name) for row in rows] for name in TUMOURS.schema.names}
    return columns | evidence.place(Spans(*np.array(cited).T))


def _findings_at(evidence: Evidence, places: list[int]) -> list[_Row]:
    """What the rules have said of the finding over each place. It is null if there is none."""
    rows = np.flatnonzero(evidence.batch.are("finding"))
    rows = rows[evidence.batch.entities.spans[rows].is_outermost()]
    covering = evidence.batch.entities.spans[rows].containing(np.array(places))
    return take(
        evidence.rows_of(ENTITIES).select(_OF_ENTITY), pick(rows, covering, NONE)
    ).to_pylist()


def _is_the_patients(document: Spelled, mention: Mention, entity: _Row) -> bool:
    if entity.get("assertion") in ("absent", "conditional") or entity.get("subject") == "family":
        return False
    return not is_denied(document, mention)


def _row(evidence: Evidence, document: Spelled, tumour: Tumour, known: dict[Mention, _Row]) -> _Row:
    text = evidence.batch.text

    def words(span: Span) -> str:
        places = text.source_index[document.start + span[0] : document.start + span[1]]
        return to_string(text.source_codes[places])

    entities = [known[mention] for mention in tumour.mentions]
    is_sure = any(
        known[mention].get("assertion") != "possible" and not is_doubted(document, mention)
        for mention in tumour.mentions
    )
    return {
        "entity_id": entities[0].get("entity_id"),
        "role": tumour.role,
        "site": tumour.site and words(tumour.site.span),
        "side": tumour.site and tumour.site.side,
        "event_date": min(filter(None, (e.get("event_date") for e in entities)), default=None),
        "assertion": "present" if is_sure else "possible",
        **{n: words(v) if isinstance(v, tuple) else v for n, v in tumour.cells.items()},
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
    },
    _build,
)
