"""From mentions to concepts. A wrong code is worse than none, so a doubtful link is not made."""

from collections.abc import Sequence
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.entities import Annotations
from medner.entity_types import Types, standard_type
from medner.folding import fold_terms
from medner.ontology.candidates import Ranker
from medner.ontology.catalog import Ontology
from medner.ontology.concepts import TYPES, UNTYPED
from medner.ontology.homonyms import terms_in_context
from medner.ontology.names import Mentions
from medner.ontology.national import Tables
from medner.ontology.reranker import Reranker
from medner.ontology.wording import Terms

CACHED_TERMS = 300_000

_STANDARD_TYPES = set(TYPES) - {UNTYPED}
_SHOWN = 10
_SCORE_STEPS = 1001
_UNLINKED, _NEW = -1, -2
_SPACE = pa.scalar(" ")


class Linker:
    """With `added_only`, links go to the user's files alone."""

    def __init__(
        self, ontology: Ontology, *, added_only: bool = False, reranker: Reranker | None = None
    ) -> None:
        names = ("concept_id", "concept_name", "ontology")
        self._columns = {name: ontology.concepts[name].chunk(0) for name in names}
        reranker = reranker or Reranker()
        self._candidates = (
            Tables(ontology, reranker)
            if ontology.is_added.any() and not added_only
            else Ranker(ontology, reranker, added_only=added_only)
        )
        type_names = self._candidates.preferences.type_names
        self._kinds = pa.array(map(str, range(2 * len(type_names))))
        """A label for each type, in and out of TCM."""
        self._type_of = cache(self._type_index)
        self._cache: dict[str, int] = {}

    def annotate(self, batch: Batch) -> Annotations:
        """The concept of each entity, worked out once for each term, type and context."""
        entities = batch.entities
        if not len(entities):
            return Annotations()
        terms = terms_in_context(batch)
        types = np.array([*map(self._type_of, entities.type_names)])[entities.type]
        sentence = np.searchsorted(batch.sentences.start, entities.spans.start, side="right") - 1
        links = self._cached_links(terms, types, batch.tcm_sentences[sentence])
        for name in (batch.types.entities.keys() - _STANDARD_TYPES) & {*entities.type_names}:
            links[entities.is_type(name) & self._misfit(links, name, batch.types)] = _UNLINKED
        return Annotations(self._as_columns(links))

    def concepts_of(self, terms: Sequence[str], *, type: str, in_tcm: Mask) -> dict[str, pa.Array]:
        """The same columns, for folded terms that are no entities."""
        types = np.full(len(terms), self._type_of(type))
        return self._as_columns(self._cached_links(pa.array(terms, pa.string()), types, in_tcm))

    def link_terms(
        self, terms: Sequence[str], *, type: str = UNTYPED, in_tcm: bool = False
    ) -> list[dict[str, Any]]:
        """For each term its concept, or None when unsure, and its best candidates."""
        types, contexts = np.full(len(terms), self._type_of(type)), np.full(len(terms), in_tcm)
        found = self._candidates(Mentions(Terms.of(fold_terms(terms)), types, contexts))
        found = found[np.lexsort((-found.score, found.mention))]
        rank = np.arange(len(found.mention)) - np.searchsorted(found.mention, found.mention)
        found = found[rank < _SHOWN]
        rows = pa.table(
            {
                "concept_id": self._columns["concept_id"].take(found.concept),
                "concept_name": self._columns["concept_name"].take(found.concept),
                "score": found.score.round(3),
            }
        )
        unsure = dict.fromkeys(rows.column_names)
        links: list[dict[str, Any]] = [{"term": t, **unsure, "candidates": []} for t in terms]
        for mention, row, is_sure in zip(
            found.mention, rows.to_pylist(), self._candidates.is_sure(found), strict=True
        ):
            links[mention]["candidates"].append(row)
            if is_sure:
                links[mention].update(row)
        return links

    def _type_index(self, label: str) -> int:
        names = self._candidates.preferences.type_names
        return names.index(name if (name := standard_type(label)) in names else UNTYPED)

    def _misfit(self, links: Ints, declared: str, types: Types) -> Mask:
        """A type that a rule file declares is none of the standard ones, unless it says so."""
        preferences = self._candidates.preferences
        is_other = [
            name in _STANDARD_TYPES and not types.are_confused(declared, name)
            for name in preferences.type_names
        ]
        return np.array(is_other)[preferences.type[links // _SCORE_STEPS]]

    def _as_columns(self, links: Ints) -> dict[str, pa.Array]:
        concept, steps = np.divmod(links, _SCORE_STEPS)
        rows = pa.array(concept, mask=links == _UNLINKED)
        score = pa.array((steps / (_SCORE_STEPS - 1)).astype(np.float32), mask=links == _UNLINKED)
        columns = {name: column.take(rows) for name, column in self._columns.items()}
        return columns | {"link_score": score}

    def _cached_links(self, terms: pa.Array, types: Ints, in_tcm: Mask) -> Ints:
        """Each mention's concept and score in one number, since a cache of tuples is slower."""
        kinds = self._kinds.take(2 * types + in_tcm)
        encoded = pc.binary_join_element_wise(kinds, terms, _SPACE).dictionary_encode()
        keys, key_of = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
        links = np.fromiter(map(self._cache.get, keys, repeat(_NEW)), np.int64, len(keys))
        if len(new := np.flatnonzero(links == _NEW)):
            example_of = np.empty(len(keys), np.int64)
            example_of[key_of] = np.arange(len(key_of))
            rows = example_of[new]
            found = self._candidates(
                Mentions(Terms.of(terms.take(rows)), types[rows], in_tcm[rows])
            )
            sure = found[self._candidates.is_sure(found)]
            links[new] = _UNLINKED
            steps = np.rint(sure.score * (_SCORE_STEPS - 1))
            links[new[sure.mention]] = sure.concept * _SCORE_STEPS + steps
            if len(self._cache) + len(new) > CACHED_TERMS:
                self._cache.clear()
            self._cache.update(
                zip(map(keys.__getitem__, new.tolist()), links[new].tolist(), strict=True)
            )
        return links[key_of]
