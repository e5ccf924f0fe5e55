"""The entities table, and the relations between its rows."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Ints, offsets_of
from medner.entities import Origin
from medner.schemas import DATE, NUMBER, SCORE, STRING, STRING_MAP
from medner.tabulate.table import PLACE, Evidence, Rows, Table

_ORIGINS = [origin.name.lower() for origin in Origin]


def _entities(evidence: Evidence) -> Rows:
    batch, place = evidence.batch, evidence.shared(_place)
    entities, text = batch.entities, batch.text
    section = batch.section_of(entities.spans.start)
    return {
        **place,
        "entity_id": _join(place["doc_id"], evidence.shared(_local_ids)),
        "mention": text.mentions(entities.spans),
        "term": text.terms(entities.spans),
        "type": _names(entities.type_names, entities.type),
        "confidence": pa.array(entities.confidence, from_pandas=True),
        "section": batch.sections.heading.take(pa.array(section, mask=section < 0)),
        "attributes": _attribute_maps(batch.annotations.attributes, len(entities)),
        "origin": _names(_ORIGINS, entities.origin),
        **batch.annotations.columns,
    }


def _relations(evidence: Evidence) -> Rows:
    """A row for each type, head and tail. Of several that say the same, the first stands."""
    entities, groups = evidence.batch.entities, evidence.batch.annotations.relations
    if not groups:
        return {}
    names = sorted({group.type for group in groups})
    group_of = np.repeat(np.arange(len(groups)), [len(group.head) for group in groups])
    kind = np.array([names.index(group.type) for group in groups])[group_of]
    head = np.concatenate([group.head for group in groups])
    tail = np.concatenate([group.tail for group in groups])
    rows = np.unique((head * len(entities) + tail) * len(names) + kind, return_index=True)[1]
    head, tail, group_of, types = head[rows], tail[rows], group_of[rows], _names(names, kind[rows])

    of_ends = np.fmin(entities.confidence[head], entities.confidence[tail])
    of_rule = np.array([group.confidence for group in groups], np.float32)[group_of]
    entity_rows = evidence.rows_of(ENTITIES)
    head_ids = entity_rows["entity_id"].take(head)
    return {
        "relation_id": _join(head_ids, types, evidence.shared(_local_ids).take(tail)),
        "doc_id": entity_rows["doc_id"].take(head),
        "type": types,
        "head_id": head_ids,
        "tail_id": entity_rows["entity_id"].take(tail),
        "confidence": pa.array(np.fmin(of_ends, of_rule), from_pandas=True),
        "origin": _names([group.origin for group in groups], group_of),
    }


def _place(evidence: Evidence) -> dict[str, pa.Array]:
    return evidence.place(evidence.batch.entities.spans)


def _local_ids(evidence: Evidence) -> pa.Array:
    """What tells the entities of one document apart."""
    place, entities = evidence.shared(_place), evidence.batch.entities
    types = _names(entities.type_names, entities.type)
    return _join(place["start_char"].cast("string"), place["end_char"].cast("string"), types)


def _attribute_maps(attributes: Mapping[str, pa.Array], count: int) -> pa.Array:
    keys = sorted(attributes)
    values = pa.concat_arrays([pa.array([], pa.string()), *(attributes[key] for key in keys)])
    present = np.flatnonzero(values.is_valid().to_numpy(zero_copy_only=False))
    key, row = np.divmod(present, max(count, 1))
    order = np.argsort(row, kind="stable")
    offsets = offsets_of(np.bincount(row, minlength=count)).astype(np.int32)
    return pa.MapArray.from_arrays(offsets, _names(keys, key[order]), values.take(present[order]))


def _names(names: Sequence[str], rows: Ints) -> pa.Array:
    return pa.array(names, pa.string()).take(rows)


def _join(*parts: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(*parts, pa.scalar(":", STRING))


ENTITIES = Table(
    "entities",
    {
        "entity_id": STRING,
        **PLACE,
        "mention": STRING,
        "term": STRING,
        "type": STRING,
        "confidence": SCORE,
        "section": STRING,
        "assertion": STRING,
        "subject": STRING,
        "temporality": STRING,
        "value": NUMBER,
        "value_text": STRING,
        "unit": STRING,
        "attributes": STRING_MAP,
        "concept_id": STRING,
        "concept_name": STRING,
        "ontology": STRING,
        "link_score": SCORE,
        "origin": STRING,
        "side": STRING,
        "event_date": DATE,
        "event_date_precision": STRING,
    },
    _entities,
)
RELATIONS = Table(
    "relations",
    {
        "relation_id": STRING,
        "doc_id": STRING,
        "type": STRING,
        "head_id": STRING,
        "tail_id": STRING,
        "confidence": SCORE,
        "origin": STRING,
    },
    _relations,
)
