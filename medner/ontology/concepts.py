"""Rows of the concepts table, from the columns of strings that every file format gives."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from medner.arrays import Mask, offsets_of
from medner.bundled import BUNDLED
from medner.entities import standard_type
from medner.tables import schemas
from medner.text.codes import Strings

STARTER = "starter"
"""What the `ontology` column says of the bundled concepts."""
CATEGORY = "category"
"""The type of a concept that only groups others, and is never matched."""
UNTYPED = "term"
FIELDS = ("concept_id", "type", "name", "synonyms", "parent_id")

_ICD10 = r"^(?i:ICD-?10[\w-]*:)?[A-Z]\d\d(\.|[xX]|$)"
_ICD10_SYMPTOM = r"(^|:)R\d\d"
_ICD10_BLOCK = r"[A-Z]\d\d-[A-Z]\d\d$"
_ICD9_PROCEDURE = r"^(?i:ICD-?9[\w-]*:)?\d\d?\.\d"


def make_concepts(fields: Mapping[str, Strings], ontology: str) -> pa.Table:
    """Concepts from some of FIELDS, with lists joined by a bar. A missing id stays null."""
    blank = pa.repeat("", len(fields["name"]))
    ids, types, names, synonyms, parents = (
        pc.utf8_trim_whitespace(fields.get(field, blank)) for field in FIELDS
    )
    columns = {
        "concept_id": pc.if_else(pc.equal(ids, ""), None, ids),
        "concept_name": names,
        "type": _types(types, ids),
        "ontology": pa.repeat(ontology, len(names)),
        "synonyms": _lists(synonyms),
        "parent_ids": _lists(parents),
    }
    return schemas.make_table(schemas.CONCEPTS, columns)


def starter_concepts() -> pa.Table:
    paths = sorted((BUNDLED / "ontology").glob("*.tsv"))
    table = pa.concat_tables(map(read_bundled_table, paths))
    return make_concepts({field: table[field].combine_chunks() for field in FIELDS}, STARTER)


def read_bundled_table(path: Path) -> pa.Table:
    return csv.read_csv(
        path,
        csv.ReadOptions(use_threads=False),
        csv.ParseOptions(delimiter="\t", quote_char=False),
        csv.ConvertOptions(column_types=dict.fromkeys(FIELDS, pa.string())),
    )


def is_icd10(ids: pa.Array) -> Mask:
    return _matches(ids, _ICD10)


def _types(labels: pa.Array, ids: pa.Array) -> pa.Array:
    """Standard types. Where a label is blank, the table's codes may tell the type."""
    encoded = labels.dictionary_encode()
    names = [standard_type(label) or None for label in encoded.dictionary.to_pylist()]
    types = pa.array(names, pa.string()).take(encoded.indices)
    return pc.coalesce(types, _types_of_codes(ids)) if types.null_count else types


def _types_of_codes(ids: pa.Array) -> pa.Array | str:
    # One id such as D01 proves nothing, but most of a table does, if some have a decimal point.
    if not _matches(ids, r"\d\.\d").any():
        return UNTYPED
    if is_icd10(ids).mean() > 0.8:
        types = pc.if_else(_matches(ids, _ICD10_SYMPTOM), "symptom", "disease")
        return pc.if_else(_matches(ids, _ICD10_BLOCK), CATEGORY, types)
    return "procedure" if _matches(ids, _ICD9_PROCEDURE).mean() > 0.8 else UNTYPED


def _matches(strings: pa.Array, pattern: str) -> Mask:
    return pc.match_substring_regex(strings, pattern).to_numpy(zero_copy_only=False)


def _lists(joined: pa.Array) -> pa.Array:
    lists = pc.split_pattern(joined, "|")
    items = pc.utf8_trim_whitespace(lists.flatten())
    kept = pc.not_equal(items, "")
    rows = lists.value_parent_indices().filter(kept).to_numpy()
    offsets = offsets_of(np.bincount(rows, minlength=len(joined)))
    return pa.ListArray.from_arrays(offsets.astype(np.int32), items.filter(kept))
