"""The concepts that a mention may mean, each with a score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from medner.arrays import Ints, Mask
from medner.folding import fold_terms
from medner.ontology.catalog import Ontology
from medner.ontology.concepts import TYPES, UNTYPED
from medner.ontology.features import LONGEST
from medner.ontology.names import Mentions, type_bits
from medner.ontology.paraphrases import PARAPHRASERS, paraphrases
from medner.ontology.reranker import Reranker
from medner.ontology.search import Pairs, Search
from medner.ontology.tumour_sites import is_malignant
from medner.ontology.wording import Terms

NAME_SCORE = 1.0
CORE_SCORE = 0.95

_BY_LIKENESS = sum(1 << TYPES.index(name) for name in ("procedure", "treatment", UNTYPED))
"""The starter is too sparse for other types: their nearest name is seldom the right one."""
_PARAPHRASED = sum(1 << TYPES.index(name) for name in PARAPHRASERS)
_CHUNK = 1000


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

    def of_rows(self, rows: Ints) -> "Candidates":
        """The same, where the mentions were these rows of a longer list."""
        return replace(self, mention=rows[self.mention])

    def lacking(self, count: int) -> Ints:
        """Which of `count` mentions have no candidate."""
        return np.flatnonzero(np.bincount(self.mention, minlength=count) == 0)


class Ranker:
    """Takes the first step that finds anything: name, core, paraphrase, likeness.

    Paraphrases lead to the starter's names, so they are left out where the user has tables.
    """

    def __init__(self, ontology: Ontology, reranker: Reranker, *, added_only: bool = False) -> None:
        self._search = Search(ontology, added_only=added_only)
        self.preferences, self.stand_in = self._search.preferences, self._search.stand_in
        self._reranker = reranker
        self._is_starter = not ontology.is_added.any()
        types = self.preferences.type
        self._is_added_disease = ontology.is_added & (types == TYPES.index("disease"))
        self._thresholds = np.where(
            types == TYPES.index("procedure"), reranker.procedure_threshold, reranker.threshold
        )

    def is_sure(self, found: Candidates) -> Mask:
        """At most one for each mention, since the thresholds are over a half."""
        return found.score >= self._thresholds[found.concept]

    def __call__(self, mentions: Mentions) -> Candidates:
        named = _shared_equally(self._search.by_name(mentions), NAME_SCORE)
        rows = named.lacking(len(mentions))
        rows = rows[mentions.terms.spans.length[rows] <= LONGEST]
        if not len(rows):
            return named
        inexact = self._in_starter if self._is_starter else self._in_tables
        return Candidates.concat([named, inexact(mentions[rows]).of_rows(rows)])

    def _in_starter(self, mentions: Mentions) -> Candidates:
        plain = self._search.plain(mentions)
        cores = _shared_equally(self._search.by_core(plain)[0], CORE_SCORE)
        rows = cores.lacking(len(mentions))
        rows = rows[type_bits(mentions.type[rows]) & _PARAPHRASED != 0]
        found = Candidates.concat([cores, self._paraphrased(mentions[rows]).of_rows(rows)])
        rows = found.lacking(len(mentions))
        rows = rows[type_bits(mentions.type[rows]) & _BY_LIKENESS != 0]
        # A tumour is coded by its site alone: by likeness it could land in another organ.
        untyped = rows[mentions.type[rows] == TYPES.index(UNTYPED)]
        terms = mentions.terms[untyped].strings().to_pylist()
        tumours = untyped[np.array([*map(is_malignant, terms)], np.bool_)]
        alike = self._reranked(plain, np.setdiff1d(rows, tumours))
        # One character changes a treatment: 降眼压 is no 降压.
        is_treatment = self.preferences.type[alike.concept] == TYPES.index("treatment")
        return Candidates.concat([found, alike[~is_treatment]])

    def _paraphrased(self, mentions: Mentions) -> Candidates:
        """The concept of each mention's first paraphrase that has one."""
        terms = mentions.terms.strings().to_pylist()
        types = [TYPES[type_] for type_ in mentions.type.tolist()]
        listed = [
            (row, wording)
            for row, wordings in enumerate(map(paraphrases, terms, types))
            for wording in wordings
        ]
        owner = np.array([row for row, _ in listed], np.int64)
        if not listed:
            return Candidates(owner, owner, np.empty(0))
        wordings = Terms.of(fold_terms([wording for _, wording in listed]))
        reworded = self._search.plain(replace(mentions[owner], terms=wordings))
        found = _shared_equally(self._search.by_core(reworded)[0], CORE_SCORE).of_rows(owner)
        return found[np.unique(found.mention, return_index=True)[1]]

    def _in_tables(self, mentions: Mentions) -> Candidates:
        mentions = self._search.plain(mentions)
        pairs, left_out = self._search.by_core(mentions)
        cores = _shared_equally(pairs, CORE_SCORE)
        # A full table of diagnoses may have a closer concept than the core, such as
        # 子宫多发性平滑肌瘤 for 多发子宫肌瘤. A side, which is one character, raises no doubt.
        contested = self._is_added_disease[cores.concept] & (left_out != 1)
        rivals = self._reranked(mentions, cores[~contested].lacking(len(mentions)))
        if contested.any():
            rival_keys, core_keys = [part.mention << 32 | part.concept for part in (rivals, cores)]
            rivals = rivals[~np.isin(rival_keys, core_keys)]
            taken = np.bincount(rivals.mention, rivals.score, len(mentions))[cores.mention]
            share = np.minimum(cores.score, cores.score / CORE_SCORE * (1 - taken))
            cores = replace(cores, score=share)
        return Candidates.concat([cores, rivals])

    def _reranked(self, mentions: Mentions, rows: Ints) -> Candidates:
        # The reranker has learned modern wording, which misleads in the classics.
        rows = rows[~mentions.in_tcm[rows]]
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
