"""From mentions to concepts. A wrong code is worse than none, so a doubtful link is not made."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.entities import Annotations
from medner.entity_types import standard_type
from medner.folding import fold_terms
from medner.ontology.catalog import Ontology
from medner.ontology.concepts import TYPES, UNTYPED
from medner.ontology.names import Mentions
from medner.ontology.reranker import LONGEST, Reranker
from medner.ontology.search import Pairs, Search
from medner.ontology.wording import Terms

NAME_SCORE = 1.0
CORE_SCORE = 0.95
CACHED_TERMS = 300_000

_CHUNK = 1000
_SHOWN = 10
_SCORE_STEPS = 1001
_UNLINKED, _NEW = -1, -2
_SPACE = pa.scalar(" ")


@dataclass(frozen=True, slots=True)
class Candidates:
    """Concepts for some mentions. A mention's scores sum to 1 at most."""

    mention: Ints
    concept: Ints
    score: NDArray[np.float64]

    @staticmethod
    def concat(parts: Sequence["Candidates"]) -> "Candidates":
        columns = zip(*((part.mention, part.concept, part.score) for part in parts), strict=True)
        return Candidates(*map(np.concatenate, columns))

    def __getitem__(self, rows: Ints | Mask) -> "Candidates":
        return Candidates(self.mention[rows], self.concept[rows], self.score[rows])


class Linker:
    """With `added_only`, links go to the user's files alone."""

    def __init__(
        self, ontology: Ontology, *, added_only: bool = False, reranker: Reranker | None = None
    ) -> None:
        names = ("concept_id", "concept_name", "ontology")
        self._columns = {name: ontology.concepts[name].chunk(0) for name in names}
        self._search = Search(ontology, added_only=added_only)
        self._reranker = reranker or Reranker()
        types = self._search.preferences.type
        self._is_added_disease = ontology.is_added & (types == TYPES.index("disease"))
        self._thresholds = np.where(
            types == TYPES.index("procedure"),
            self._reranker.procedure_threshold,
            self._reranker.threshold,
        )
        self._cache: dict[str, int] = {}

    def annotate(self, batch: Batch) -> Annotations:
        """The concept of each entity, worked out once for each term, type and context."""
        entities = batch.entities
        if not len(entities):
            return Annotations()
        terms = batch.text.terms(entities.spans)
        types = np.array([*map(self._type_of, entities.type_names)])[entities.type]
        sentence = np.searchsorted(batch.sentences.start, entities.spans.start, side="right") - 1
        links = self._cached_links(terms, types, batch.tcm_sentences[sentence])

        concept, steps = np.divmod(links, _SCORE_STEPS)
        rows = pa.array(concept, mask=links == _UNLINKED)
        score = pa.array((steps / (_SCORE_STEPS - 1)).astype(np.float32), mask=links == _UNLINKED)
        columns = {name: column.take(rows) for name, column in self._columns.items()}
        return Annotations(columns | {"link_score": score})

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
            found.mention, rows.to_pylist(), self._is_sure(found), strict=True
        ):
            links[mention]["candidates"].append(row)
            if is_sure:
                links[mention].update(row)
        return links

    def _is_sure(self, found: Candidates) -> Mask:
        """At most one for each mention, since the thresholds are over a half."""
        return found.score >= self._thresholds[found.concept]

    def _type_of(self, label: str) -> int:
        names = self._search.preferences.type_names
        return names.index(name if (name := standard_type(label)) in names else UNTYPED)

    def _cached_links(self, terms: pa.Array, types: Ints, in_tcm: Mask) -> Ints:
        """Each mention's concept and score in one number, since a cache of tuples is slower."""
        kinds = pa.array(2 * types + in_tcm).cast(pa.string())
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
            sure = found[self._is_sure(found)]
            links[new] = _UNLINKED
            steps = np.rint(sure.score * (_SCORE_STEPS - 1))
            links[new[sure.mention]] = sure.concept * _SCORE_STEPS + steps
            if len(self._cache) + len(new) > CACHED_TERMS:
                self._cache.clear()
            self._cache.update(zip([keys[key] for key in new], links[new].tolist(), strict=True))
        return links[key_of]

    def _candidates(self, mentions: Mentions) -> Candidates:
        named = _shared_equally(self._search.by_name(mentions), NAME_SCORE)
        rows = _without(len(mentions), named.mention)
        rows = rows[mentions.terms.spans.length[rows] <= LONGEST]
        if not len(rows):
            return named
        parts = self._inexact(self._search.plain(mentions[rows]))
        return Candidates.concat([named, *(replace(p, mention=rows[p.mention]) for p in parts)])

    def _inexact(self, mentions: Mentions) -> list[Candidates]:
        pairs, left_out = self._search.by_core(mentions)
        cores = _shared_equally(pairs, CORE_SCORE)
        # A full table of diagnoses may have a closer concept than the core, such as
        # 子宫多发性平滑肌瘤 for 多发子宫肌瘤. A side, which is one character, raises no doubt.
        contested = self._is_added_disease[cores.concept] & (left_out != 1)
        rows = _without(len(mentions), cores.mention[~contested])
        # The reranker has learned modern wording, which misleads in the classics.
        rivals = self._reranked(mentions, rows[~mentions.in_tcm[rows]])
        if contested.any():
            rival_keys, core_keys = [part.mention << 32 | part.concept for part in (rivals, cores)]
            rivals = rivals[~np.isin(rival_keys, core_keys)]
            taken = np.bincount(rivals.mention, rivals.score, len(mentions))[cores.mention]
            share = np.minimum(cores.score, cores.score / CORE_SCORE * (1 - taken))
            cores = replace(cores, score=share)
        return [cores, rivals]

    def _reranked(self, mentions: Mentions, rows: Ints) -> Candidates:
        parts = [Candidates(rows[:0], rows[:0], np.empty(0))]
        for start in range(0, len(rows), _CHUNK):
            chunk = rows[start : start + _CHUNK]
            pairs, features = self._search.by_likeness(mentions[chunk])
            odds = self._reranker.odds(features)
            total = 1 + np.bincount(pairs.mention, odds)[pairs.mention]
            parts.append(Candidates(chunk[pairs.mention], pairs.concept, odds / total))
        return Candidates.concat(parts)


def _shared_equally(pairs: Pairs, score: float) -> Candidates:
    """Concepts that tie split the score, which leaves each below the threshold."""
    ties = np.bincount(pairs.mention)[pairs.mention]
    return Candidates(pairs.mention, pairs.concept, score / ties)


def _without(count: int, rows: Ints) -> Ints:
    return np.flatnonzero(np.bincount(rows, minlength=count) == 0)
