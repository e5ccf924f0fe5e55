"""The tumours table: each primary tumour of a note, and each site of metastasis."""

from bisect import bisect_left
from typing import Any

import numpy as np

from medner.codes import to_string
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
    rows, cited = [], []
    for document in evidence.rules.compiled(Speller).documents(evidence.batch):
        findings = evidence.shared(_Findings)
        known = {mention: findings.at(document, mention) for mention in find_mentions(document)}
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


class _Findings:
    """What the rules have said of the findings, by place."""

    def __init__(self, evidence: Evidence) -> None:
        rows = np.flatnonzero(evidence.batch.are("finding"))
        spans = evidence.batch.entities.spans[rows]
        rows, spans = rows[spans.is_outermost()], spans.outermost()
        self._starts, self._ends = spans.start.tolist(), spans.end.tolist()
        self._columns = evidence.rows_of(ENTITIES).select(_OF_ENTITY).take(rows).to_pydict()

    def at(self, document: Spelled, mention: Mention) -> _Row:
        """Empty where no entity covers the mention's head."""
        end = document.start + mention.head[1]
        row = bisect_left(self._starts, end) - 1
        if row < 0 or self._ends[row] <= document.start + mention.head[0]:
            return {}
        return {name: values[row] for name, values in self._columns.items()}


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
