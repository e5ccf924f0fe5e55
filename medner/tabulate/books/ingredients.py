"""The ingredients table: each herb of each prescription, with its dose."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Ints
from medner.rules.columns import NONE, take
from medner.rules.prescriptions.reading import Prescriptions
from medner.rules.prescriptions.settling import rows_at
from medner.schemas import NUMBER, STRING
from medner.tabulate.books.weights import weights
from medner.tabulate.entities import ENTITIES
from medner.tabulate.table import CITATION, Evidence, Rows, Table

_OF_ENTITY = (*CITATION, "concept_id", "concept_name", "value", "unit")


@dataclass(frozen=True, slots=True)
class Members:
    """The herbs of a batch's prescriptions, without those that a correction has taken out."""

    prescription: Ints
    """A row of the reading."""
    entity: Ints
    is_adjunct: np.ndarray
    ids: pa.Array
    """The id of each prescription of the reading."""


def members(evidence: Evidence) -> Members | None:
    found = evidence.batch.reading(Prescriptions)
    if found is None or not len(found.lists):
        return None
    entity = rows_at(evidence.batch.entities, found.herbs.spans, "herb")
    is_member = (found.herbs.list != NONE) & (entity != NONE)
    place = evidence.place(found.lists)
    ids = pc.binary_join_element_wise(place["doc_id"], place["start_char"].cast(STRING), ":")
    return Members(found.herbs.list[is_member], entity[is_member], found.is_adjunct[is_member], ids)


def _build(evidence: Evidence) -> Rows:
    herbs = evidence.shared(members)
    if herbs is None or not len(herbs.entity):
        return []
    entities = evidence.rows_of(ENTITIES).take(herbs.entity).combine_chunks()
    columns = {name: entities[name].chunk(0) for name in _OF_ENTITY}
    attributes = evidence.batch.annotations.attributes
    liang, grams = weights(
        evidence,
        columns["doc_id"],
        value=columns["value"],
        unit=columns["unit"],
        system=take(attributes["dose_system"], herbs.entity),
    )
    return columns | {
        "prescription_id": herbs.ids.take(herbs.prescription),
        "herb": entities["term"],
        "dose": entities["value_text"],
        "preparation": take(attributes["preparation"], herbs.entity),
        "liang": liang,
        "grams": grams,
        "role": pa.array(["main", "adjunct"]).take(herbs.is_adjunct.astype(np.int64)),
    }


INGREDIENTS = Table(
    "ingredients",
    {
        **CITATION,
        "prescription_id": STRING,
        "herb": STRING,
        "concept_id": STRING,
        "concept_name": STRING,
        "dose": STRING,
        "value": NUMBER,
        "unit": STRING,
        "preparation": STRING,
        "liang": NUMBER,
        "grams": NUMBER,
        "role": STRING,
    },
    _build,
)
