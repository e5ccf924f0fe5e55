"""The allergies table: each allergy that a note states or denies."""

import numpy as np
import pyarrow as pa

from medner.rules.allergies import Allergies
from medner.schemas import STRING
from medner.spans import Spans
from medner.tabulate.entities import ENTITIES
from medner.tabulate.table import CITATION, Evidence, Rows, Table
from medner.text.lexicon import MISSING


def _build(evidence: Evidence) -> Rows:
    batch = evidence.batch
    reading = batch.reading(Allergies)
    if not reading:
        return []
    spans = Spans(*np.array([allergy[:2] for allergy in reading.found], np.int64).T)
    therapies = np.flatnonzero(batch.are("therapy"))
    therapies = therapies[batch.entities.spans[therapies].is_outermost()]
    tagged = batch.entities.spans[therapies]
    # A correction that took the entity away takes its row too.
    rows = np.flatnonzero(spans.overlaps(tagged) | ~np.array(reading.were_tagged))
    allergies, spans = [reading.found[row] for row in rows], spans[rows]
    entity = np.append(therapies, MISSING)[tagged.containing(spans.start)]
    entity_ids = evidence.rows_of(ENTITIES)["entity_id"]
    text = batch.text.string
    return {
        **evidence.place(spans),
        "entity_id": entity_ids.take(pa.array(entity, mask=entity == MISSING)),
        "name": [text[each.start : each.end] if each.is_named else None for each in allergies],
        "assertion": [each.assertion for each in allergies],
        "reaction": [each.reaction and text[slice(*each.reaction)] for each in allergies],
    }


ALLERGIES = Table(
    "allergies",
    {
        **CITATION,
        "name": STRING,
        "assertion": STRING,
        "reaction": STRING,
    },
    _build,
)
