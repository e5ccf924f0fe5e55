"""The prescriptions table: each list of ingredients or recipe, named or not."""

from hashlib import blake2b
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import offsets_of
from medner.codes import to_strings
from medner.rules.columns import take
from medner.rules.prescriptions.particulars import forms, quoted_books
from medner.rules.prescriptions.reading import Prescriptions
from medner.rules.prescriptions.settling import rows_at
from medner.schemas import STRING, STRINGS
from medner.tabulate.books.indications import indications
from medner.tabulate.books.ingredients import Members, members
from medner.tabulate.entities import ENTITIES
from medner.tabulate.table import CITATION, Evidence, Rows, Table


def _build(evidence: Evidence) -> Rows:
    herbs, found = evidence.shared(members), evidence.batch.reading(Prescriptions)
    if herbs is None or found is None:
        return []
    text, entities = evidence.batch.text, evidence.rows_of(ENTITIES)
    heads = rows_at(evidence.batch.entities, found.heads, "formula")
    compositions = _compositions(entities, herbs)
    directions = to_strings(text.source_codes[text.source_index], found.directions)
    columns = {
        **evidence.place(found.lists),
        "entity_id": take(entities["entity_id"], heads),
        "prescription_id": herbs.ids,
        "name": take(entities["term"], heads),
        "concept_id": take(entities["concept_id"], heads),
        **indications(evidence, found, heads),
        "form": forms(found, evidence.rules),
        "directions": pc.if_else(pa.array(found.directions.length > 0), directions, None),
        "quoted_from": quoted_books(found, evidence.rules),
        "composition_id": pa.array(map(_composition_id, compositions), STRING),
        "kind": pa.array(["list", "recipe"]).take(found.is_recipe.astype(np.int64)),
    }
    return pa.table(columns).filter([bool(herbs) for herbs in compositions])


def _compositions(entities: pa.Table, herbs: Members) -> list[frozenset[str]]:
    """The herbs proper of each prescription: their concepts, or the terms of those without one."""
    rows = entities.select(["concept_id", "term"]).take(herbs.entity[~herbs.is_adjunct])
    keys = pc.coalesce(*rows.columns).to_pylist()
    sizes = np.bincount(herbs.prescription[~herbs.is_adjunct], minlength=len(herbs.ids))
    return [frozenset(keys[start:end]) for start, end in pairwise(offsets_of(sizes).tolist())]


def _composition_id(herbs: frozenset[str]) -> str:
    return blake2b("|".join(sorted(herbs)).encode(), digest_size=8).hexdigest()


PRESCRIPTIONS = Table(
    "prescriptions",
    {
        **CITATION,
        "prescription_id": STRING,
        "name": STRING,
        "concept_id": STRING,
        "indications": STRINGS,
        "indication_ids": STRINGS,
        "indication_origins": STRINGS,
        "form": STRING,
        "directions": STRING,
        "quoted_from": STRING,
        "composition_id": STRING,
        "case_id": STRING,
        "kind": STRING,
        "based_on": STRING,
    },
    _build,
)
