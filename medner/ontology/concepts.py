"""Rows of the concepts table, from the columns of strings that every file format gives."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from medner import schemas
from medner.arrays import Mask, offsets_of
from medner.bundled import BUNDLED
from medner.entity_types import bundled_types, standard_type

STARTER = "starter"
"""What the `ontology` column says of the bundled concepts."""
CATEGORY = "category"
"""The type of a concept that only groups others, and is never matched."""
UNTYPED = "term"
TYPES = (*sorted(bundled_types().entities), UNTYPED)
"""The standard types, and last the one that goes with any other, as a user's own types do."""
FIELDS = ("concept_id", "type", "name", "synonyms", "parent_id")

Fields = Mapping[str, pa.Array]
"""Columns of strings, under some of FIELDS. A list is joined by a bar."""

_ICD10 = r"^(?i:(ICD-?10[\w-]*:)?[A-Z]\d\d([.X/+*]|$))"
_ICD10_PARTS = r"^(?:ICD-?10[\w-]*:)?(?P<letter>[A-Z])(?P<number>\d\d)(?:$|[.X/+*](?P<rest>[\dX]*))"
_ICD10_SYMPTOM = r"(^|:)[Rr]\d\d"
_ICD10_BLOCK = r"[A-Z]\d\d-[A-Z]\d\d$"
_ICD9_PROCEDURE = r"^(?i:ICD-?9[\w-]*:)?\d\d?\.\d"
_ICD = f"{_ICD10}|{_ICD9_PROCEDURE}"


class MalformedError(ValueError):
    """A fault in an ontology file, which `read_concepts` reports with the file's name."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"Line {line}: {cause}")


def make_concepts(fields: Fields, ontology: str) -> pa.Table:
    """Rows of the concepts table, in which a missing id stays null."""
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


def to_fields(concepts: Sequence[tuple[str, str, Iterable[str], Iterable[str]]]) -> Fields:
    """From each concept's id, name, synonyms and parents."""
    rows = [(id_, name, "|".join(others), "|".join(above)) for id_, name, others, above in concepts]
    names = ("concept_id", "name", "synonyms", "parent_id")
    return dict(zip(names, map(pa.array, zip(*rows, strict=True)), strict=False))


def starter_concepts() -> tuple[pa.Table, pa.Table]:
    """The general concepts, and the findings of TCM, some of which share a name with one."""
    tables = {path.stem: _read_bundled_table(path) for path in (BUNDLED / "ontology").glob("*.tsv")}
    tcm = tables.pop("tcm_findings")
    table = pa.concat_tables([*(tables[name] for name in sorted(tables)), tcm])
    concepts = make_concepts({field: table[field].combine_chunks() for field in FIELDS}, STARTER)
    return concepts[: -len(tcm)], concepts[-len(tcm) :]


def _read_bundled_table(path: Path) -> pa.Table:
    return csv.read_csv(
        path,
        csv.ReadOptions(use_threads=False),
        csv.ParseOptions(delimiter="\t", quote_char=False),
        csv.ConvertOptions(column_types=dict.fromkeys(FIELDS, pa.string())),
    )


def is_icd(ids: pa.Array) -> Mask:
    return matches(ids, _ICD)


def icd_code(concept_id: str) -> str | None:
    """The ICD code in an id: I63.8 for ICD10:I63.8/lacunar, and I10.X05 for I10.x05."""
    if not re.match(_ICD, concept_id):
        return None
    return concept_id.rpartition(":")[2].partition("/")[0].upper()


def icd10_parts(ids: pa.Array) -> list[pa.Array]:
    """The letter, number and further digits of each id's ICD-10 code, or nulls."""
    return pc.extract_regex(pc.ascii_upper(ids), _ICD10_PARTS).flatten()


def icd_category(ids: pa.Array) -> pa.Array:
    letter, number, _ = icd10_parts(ids)
    return pc.binary_join_element_wise(letter, number, "")


def type_of_label(label: str) -> str:
    label = unicodedata.normalize("NFKC", label).rstrip(".。")
    return label.lower() if label.lower() in (CATEGORY, UNTYPED) else standard_type(label)


def _types(labels: pa.Array, ids: pa.Array) -> pa.Array:
    """Standard types. Where a label is blank, the table's codes may tell the type."""
    encoded = labels.dictionary_encode()
    names = [type_of_label(label) or None for label in encoded.dictionary.to_pylist()]
    types = pa.array(names, pa.string()).take(encoded.indices)
    return pc.coalesce(types, _types_of_codes(ids)) if types.null_count else types


def _types_of_codes(ids: pa.Array) -> pa.Array | str:
    # One id such as D01 proves nothing, but most of a table does, if some have a decimal point.
    if not matches(ids, r"\d\.\d").any():
        return UNTYPED
    if matches(ids, _ICD10).mean() > 0.8:
        types = pc.if_else(matches(ids, _ICD10_SYMPTOM), "symptom", "disease")
        return pc.if_else(matches(ids, _ICD10_BLOCK), CATEGORY, types)
    return "procedure" if matches(ids, _ICD9_PROCEDURE).mean() > 0.8 else UNTYPED


def matches(strings: pa.Array, pattern: str) -> Mask:
    return pc.match_substring_regex(strings, pattern).to_numpy(zero_copy_only=False)


def _lists(joined: pa.Array) -> pa.Array:
    lists = pc.split_pattern(joined, "|")
    items = pc.utf8_trim_whitespace(lists.flatten())
    kept = pc.not_equal(items, "")
    rows = lists.value_parent_indices().filter(kept).to_numpy()
    offsets = offsets_of(np.bincount(rows, minlength=len(joined)))
    return pa.ListArray.from_arrays(offsets.astype(np.int32), items.filter(kept))
