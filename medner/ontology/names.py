"""Which concepts a name stands for, given a mention's type and context."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow.compute as pc

from medner.arrays import Ints, Mask, offsets_of
from medner.entity_types import bundled_types
from medner.ontology.catalog import Aliases, Ontology
from medner.ontology.concepts import TYPES, UNTYPED, is_icd
from medner.ontology.wording import Terms
from medner.spans import Spans

# What counts against a concept when several share a name, gravest first.
_OTHER_TYPE = 1 << 50
_NO_CODE = 1 << 40
_OUT_OF_PLACE = 1 << 39
_STARTER = 1 << 38
_NEAR_TYPE = 1 << 36
_SYNONYM = 1 << 35
_LATER_FILE = 1 << 16
# Last comes the length of an ICD code: a table that repeats a name refines its code.


@dataclass(frozen=True, slots=True)
class Mentions:
    terms: Terms
    type: Ints
    """An index into `Preferences.type_names`."""
    in_tcm: Mask

    def __len__(self) -> int:
        return len(self.type)

    def __getitem__(self, rows: Ints) -> Self:
        return type(self)(self.terms[rows], self.type[rows], self.in_tcm[rows])


class Preferences:
    """The order among concepts that share a name."""

    def __init__(self, ontology: Ontology) -> None:
        self.type_names = (*TYPES, *(name for name in ontology.type_names if name not in TYPES))
        self.type = np.array([*map(self.type_names.index, ontology.type_names)])[ontology.type]
        """Of each concept, as an index into `type_names`."""
        ids = ontology.concepts["concept_id"].chunk(0)
        self.is_icd = is_icd(ids)
        self._code_length = pc.binary_length(ids).to_numpy().astype(np.int64) * self.is_icd
        self._is_modern = self.is_icd | ~(ontology.is_added | ontology.is_tcm)
        self._is_traditional = ontology.is_tcm
        self._of_source = (
            _NO_CODE * ~ontology.has_code
            + _STARTER * ~ontology.is_added
            + _LATER_FILE * (ontology.file + 1)
        )
        self._of_types = np.array(
            [[_type_cost(a, b) for b in self.type_names] for a in self.type_names]
        )
        fits = self._of_types[:, : len(TYPES)] < _OTHER_TYPE
        self.fitting_types = (fits @ (1 << np.arange(len(TYPES))))[self.type]
        """For each concept, the `type_bits` of the mentions that may be linked to it."""

    def alias_costs(self, aliases: Aliases) -> Ints:
        of_wording = np.where(aliases.is_synonym, _SYNONYM, -self._code_length[aliases.concept])
        return self._of_source[aliases.concept] + of_wording

    def context_costs(self, concepts: Ints, types: Ints, in_tcm: Mask) -> Ints:
        misplaced = np.where(in_tcm, self._is_modern[concepts], self._is_traditional[concepts])
        return self._of_types[types, self.type[concepts]] + _OUT_OF_PLACE * misplaced


class Names:
    """Distinct terms, each with the concepts that bear it."""

    def __init__(self, aliases: Aliases, preferences: Preferences) -> None:
        self._distinct, self._lexicon, term = aliases.distinct
        # Of a concept's aliases with one spelling, the name comes first and is kept.
        rows = np.unique(term << 32 | aliases.concept, return_index=True)[1]
        self._concept, self._cost = aliases.concept[rows], preferences.alias_costs(aliases)[rows]
        # The empty span at the end serves a term that is MISSING.
        self._entries = Spans.between(offsets_of(np.append(np.bincount(term[rows]), 0)))
        self._preferences = preferences

    def terms(self) -> tuple[Terms, Ints]:
        """The terms, and for each the `type_bits` of the mentions that may be linked to it."""
        fitting = self._preferences.fitting_types[self._concept]
        return Terms.of(self._distinct), np.bitwise_or.reduceat(fitting, self._entries.start[:-1])

    def lookup(self, terms: Terms) -> Ints:
        return self._lexicon.lookup(terms.codes, terms.spans)

    def concepts(self, terms: Ints, types: Ints, in_tcm: Mask) -> tuple[Ints, Ints]:
        """Pairs of a row of the arguments and its best concept. Concepts that tie all appear."""
        spans = self._entries[terms]
        row, entry = np.repeat(np.arange(len(terms)), spans.length), spans.positions()
        concept = self._concept[entry]
        cost = self._cost[entry] + self._preferences.context_costs(concept, types[row], in_tcm[row])
        lowest = np.full(len(terms), _OTHER_TYPE - 1)
        np.minimum.at(lowest, row, cost)
        best = cost == lowest[row]
        return row[best], concept[best]


def type_bits(types: Ints) -> Ints:
    """One bit for each of TYPES. A user's own types share the last."""
    return 1 << np.minimum(types, len(TYPES) - 1)


def _type_cost(first: str, second: str) -> int:
    if first == second != UNTYPED:
        return 0
    if first not in TYPES[:-1] or second not in TYPES[:-1]:
        return 2 * _NEAR_TYPE
    return _NEAR_TYPE if bundled_types().are_confused(first, second) else _OTHER_TYPE
