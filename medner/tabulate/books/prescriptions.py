"""The prescriptions table: each list of ingredients or recipe, named or not."""

from collections import Counter
from functools import cache, lru_cache
from hashlib import blake2b
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import offsets_of
from medner.ontology.compositions import agreement, formula_herbs
from medner.rules.columns import take
from medner.rules.prescriptions.particulars import forms, quoted_books
from medner.rules.prescriptions.reading import Prescriptions
from medner.rules.prescriptions.settling import rows_at
from medner.schemas import STRING, STRINGS
from medner.tabulate.books.cases import case_ids
from medner.tabulate.books.indications import indications
from medner.tabulate.books.ingredients import members, prescription_ids
from medner.tabulate.entities import ENTITIES
from medner.tabulate.table import CITATION, Evidence, Rows, Table

_LEAST_AGREEMENT = 0.7
"""四物汤 with three more herbs is still 四物汤, and with four it is not."""
_FEWEST_TO_RECOGNISE = 4
"""Fewer herbs may meet by chance, without the formula's name."""
_CACHE_SIZE = 20_000

_Herbs = frozenset[str]


def _build(evidence: Evidence) -> Rows:
    herbs, found = evidence.shared(members), evidence.batch.reading(Prescriptions)
    if herbs is None or found is None:
        return []
    text, entities = evidence.batch.text, evidence.rows_of(ENTITIES)
    heads = rows_at(evidence.batch.entities, found.heads, "formula")
    compositions = _compositions(herbs, len(heads))
    has_herbs = [bool(composition) for composition in compositions]
    kinds = np.where(found.is_recipe, "recipe", "list").tolist()
    based_on: list[str | None] = [None] * len(heads)
    with_base = set(herbs["prescription"].filter(pc.equal(herbs["role"], "base")).to_pylist())
    for row, derivation in found.derivations.items():
        kinds[row] = "derived"
        based_on[row] = "、".join(text.string[start:end] for start, end in derivation.bases)
        if row not in with_base:
            compositions[row] = frozenset()

    named = take(entities["concept_id"], heads).to_pylist()
    directions = found.page.as_written(found.directions)
    columns = {
        **evidence.place(found.lists),
        "entity_id": take(entities["entity_id"], heads),
        "prescription_id": evidence.shared(prescription_ids),
        "name": take(entities["term"], heads),
        "concept_id": pa.array(map(_known_formula, named, compositions), STRING),
        **indications(evidence, found, heads),
        "form": forms(found, evidence.rules),
        "directions": pc.if_else(pa.array(found.directions.length > 0), directions, None),
        "quoted_from": quoted_books(found, evidence.rules),
        "composition_id": pa.array(map(_composition_id, compositions), STRING),
        "case_id": case_ids(evidence, found.lists.start),
        "kind": pa.array(kinds, STRING),
        "based_on": pa.array(based_on, STRING),
    }
    return columns if all(has_herbs) else pa.table(columns).filter(has_herbs)


def _compositions(herbs: pa.Table, count: int) -> list[_Herbs]:
    """The herbs proper of each prescription: their concepts, or the terms of those without one."""
    is_proper = pc.not_equal(herbs["role"], "adjunct")
    herbs = herbs.select(["prescription", "concept_id", "herb"]).filter(is_proper)
    encoded = pc.coalesce(herbs["concept_id"], herbs["herb"]).combine_chunks().dictionary_encode()
    # One string for each herb is far cheaper to make and to hash than one for each mention.
    keys = encoded.dictionary.to_numpy(zero_copy_only=False)[encoded.indices.to_numpy()].tolist()
    offsets = offsets_of(np.bincount(herbs["prescription"].to_numpy(), minlength=count))
    return [frozenset(keys[start:end]) for start, end in pairwise(offsets.tolist())]


def _composition_id(herbs: _Herbs) -> str | None:
    """A sum, so that the herbs' order doesn't matter."""
    return f"{sum(map(_hashed, herbs)) % 2**64:016x}" if herbs else None


@lru_cache(_CACHE_SIZE)
def _hashed(herb: str) -> int:
    return int.from_bytes(blake2b(herb.encode(), digest_size=8).digest())


def _known_formula(named: str | None, herbs: _Herbs) -> str | None:
    """The formula that the name says, if the herbs agree, or else the one that has just these."""
    if named and herbs and (agreement(named, herbs) or 0) >= _LEAST_AGREEMENT:
        return named
    return _formula_by_herbs().get(herbs) if len(herbs) >= _FEWEST_TO_RECOGNISE else None


@cache
def _formula_by_herbs() -> dict[_Herbs, str]:
    """Without those that differ only in their doses, such as 桂枝汤 and 桂枝加桂汤."""
    formulas = Counter(formula_herbs().values())
    return {herbs: formula for formula, herbs in formula_herbs().items() if formulas[herbs] == 1}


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
