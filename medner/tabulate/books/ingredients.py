"""The ingredients table: each herb of each prescription, with its dose."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.rules.columns import NONE, take
from medner.rules.prescriptions.reading import Prescriptions
from medner.rules.prescriptions.settling import rows_at
from medner.schemas import NUMBER, STRING, make_table
from medner.spans import Spans
from medner.tabulate.books.bases import Bases
from medner.tabulate.books.weights import weights
from medner.tabulate.entities import ENTITIES
from medner.tabulate.table import CITATION, Evidence, Rows, Table

_OF_ENTITY = (*CITATION, "concept_id", "concept_name", "value", "unit")
_INHERITED = ("prescription", "herb", "concept_id", "concept_name")


def members(evidence: Evidence) -> pa.Table | None:
    """The ingredients, each with `prescription`, its prescription's row in the reading."""
    found = evidence.batch.reading(Prescriptions)
    if found is None or not len(found.lists):
        return None
    herbs = _written(evidence, found)
    if found.derivations and (inherited := Bases(evidence, found, herbs).herbs()):
        columns = {name: [herb[name] for herb in inherited] for name in _INHERITED}
        place = evidence.place(Spans(*np.array([herb["place"] for herb in inherited]).T))
        bases = make_table(herbs.schema, columns | place | {"role": ["base"] * len(inherited)})
        herbs = pa.concat_tables([bases, herbs]).sort_by("prescription")
    return herbs.combine_chunks()


def prescription_ids(evidence: Evidence) -> pa.Array:
    place = evidence.place(evidence.batch.readings[Prescriptions].lists)
    return pc.binary_join_element_wise(place["doc_id"], place["start_char"].cast(STRING), ":")


def _written(evidence: Evidence, found: Prescriptions) -> pa.Table:
    """The herbs that the text spells out, but for those that a correction has taken away."""
    entity = rows_at(evidence.batch.entities, found.herbs.spans, "herb")
    rows = np.flatnonzero((found.herbs.list != NONE) & (entity != NONE))
    entities = evidence.rows_of(ENTITIES).select([*_OF_ENTITY, "term", "value_text"])
    entities, attributes = entities.take(entity[rows]), evidence.batch.annotations.attributes
    columns = {name: entities[name].combine_chunks() for name in _OF_ENTITY}
    preparation, system = (
        take(attributes[name], entity[rows]) if len(rows) else pa.nulls(0, STRING)
        for name in ("preparation", "dose_system")
    )
    liang, grams = weights(
        evidence, columns["doc_id"], value=columns["value"], unit=columns["unit"], system=system
    )
    more = {
        "prescription": found.herbs.list[rows],
        "herb": entities["term"],
        "dose": entities["value_text"],
        "preparation": preparation,
        "liang": liang,
        "grams": grams,
        "role": pa.array(["main", "adjunct"]).take(found.is_adjunct[rows].astype(np.int64)),
    }
    return pa.table(columns | more)


def _build(evidence: Evidence) -> Rows:
    herbs = evidence.shared(members)
    if herbs is None:
        return []
    ids = evidence.shared(prescription_ids).take(herbs["prescription"])
    return herbs.append_column("prescription_id", ids)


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
