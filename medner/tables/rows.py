"""From a finished batch to rows of the output tables."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Ints, offsets_of
from medner.batch import Batch
from medner.entities import Origin
from medner.spans import Spans
from medner.tables import schemas
from medner.tables.schemas import Tables, make_table
from medner.text.codes import NEWLINE, SPACE

_NO_RELATIONS = schemas.RELATIONS.empty_table()
_ORIGINS = pa.array([origin.name.lower() for origin in Origin])
_COLON = pa.scalar(":")


def to_tables(batch: Batch, *, words: bool = False) -> Tables:
    """The documents, sections, entities and relations of a batch, and its words on request."""
    entities, local_ids = _entities(batch)
    tables = {
        "documents": batch.documents,
        "sections": _sections(batch),
        "entities": entities,
        "relations": _relations(batch, entities, local_ids),
    }
    if words:
        tables["words"] = _words(batch)
    return tables


def _place(batch: Batch, source_spans: Spans) -> dict[str, pa.Array]:
    """The document of each span, and its offsets in that document's own text."""
    offsets = batch.text.source_offsets
    document = np.searchsorted(offsets, source_spans.start, side="right") - 1
    return {
        "doc_id": batch.documents["doc_id"].combine_chunks().take(document),
        "start_char": pa.array((source_spans.start - offsets[document]).astype(np.int32)),
        "end_char": pa.array((source_spans.end - offsets[document]).astype(np.int32)),
    }


def _sections(batch: Batch) -> pa.Table:
    sections = batch.sections
    columns = {"heading": sections.heading, "path": sections.path, "kind": sections.kind}
    return make_table(schemas.SECTIONS, _place(batch, sections.source_spans) | columns)


def _entities(batch: Batch) -> tuple[pa.Table, pa.Array]:
    entities, text = batch.entities, batch.text
    place = _place(batch, text.to_source(entities.spans))
    types = _names(entities.type_names, entities.type)
    section = batch.section_of(entities.spans.start)
    local_ids = _join(place["start_char"].cast("string"), place["end_char"].cast("string"), types)
    columns = {
        "entity_id": _join(place["doc_id"], local_ids),
        "mention": text.mentions(entities.spans),
        "term": text.terms(entities.spans),
        "type": types,
        "confidence": pa.array(entities.confidence, from_pandas=True),
        "section": batch.sections.heading.take(pa.array(section, mask=section < 0)),
        "attributes": _attribute_maps(batch.annotations.attributes, len(entities)),
        "origin": _ORIGINS.take(entities.origin),
    }
    return make_table(
        schemas.ENTITIES, {**place, **columns, **batch.annotations.columns}
    ), local_ids


def _relations(batch: Batch, entities: pa.Table, local_ids: pa.Array) -> pa.Table:
    groups = batch.annotations.relations
    if not groups:
        return _NO_RELATIONS
    names = sorted({group.type for group in groups})
    kind = np.repeat([names.index(g.type) for g in groups], [len(g.head) for g in groups])
    head = np.concatenate([group.head for group in groups])
    tail = np.concatenate([group.tail for group in groups])
    rows = np.unique((head * len(entities) + tail) * len(names) + kind, return_index=True)[1]
    head, tail, types = head[rows], tail[rows], _names(names, kind[rows])
    head_ids = entities["entity_id"].take(head)
    confidence = np.fmin(batch.entities.confidence[head], batch.entities.confidence[tail])
    columns = {
        "relation_id": _join(head_ids, types, local_ids.take(tail)),
        "doc_id": entities["doc_id"].take(head),
        "type": types,
        "head_id": head_ids,
        "tail_id": entities["entity_id"].take(tail),
        "confidence": pa.array(confidence, from_pandas=True),
    }
    return make_table(schemas.RELATIONS, columns)


def _words(batch: Batch) -> pa.Table:
    words = batch.words[~np.isin(batch.text.codes[batch.words.start], (SPACE, NEWLINE))]
    place = _place(batch, batch.text.to_source(words))
    return make_table(schemas.WORDS, place | {"word": batch.text.terms(words)})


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
    return pc.binary_join_element_wise(*parts, _COLON)
