"""The names nearest to a mention, from an inverted index of characters and pairs of them."""

import numpy as np
from numpy.typing import NDArray

from medner.arrays import Codes, Floats, Ints, kernel, offsets_of
from medner.ontology.wording import Terms

NEIGHBOURS = 60
_FLOOR = 0.25
"""The least likeness of a neighbour."""
_NAME_SHARE = 0.75
"""A mention often says more than its concept, so what is left of the name counts for more."""
_PAIR_WEIGHT = 0.4
_COMMONEST = 4000
"""A gram of more names than this costs much time and tells little."""


class NeighbourIndex:
    def __init__(self, names: Terms, types: Ints) -> None:
        """`types` has the `type_bits` of the mentions that may find each name."""
        self._half = 1 << min(max(len(names.codes).bit_length(), 16), 19)
        name, gram = self._grams(names)
        counts = np.bincount(gram, minlength=2 * self._half)
        seen = np.flatnonzero(counts)
        self._weights = np.full(len(counts), np.log(len(names) + 2), np.float32)
        self._weights[seen] = np.log((len(names) + 2) / counts[seen]) * (counts[seen] <= _COMMONEST)
        self.rarity = self._weights[: self._half] / np.float32(np.log(len(names) + 2))
        """Of each character, from 0 to 1."""
        self._weights[self._half :] *= _PAIR_WEIGHT
        self._name_weights = np.bincount(name, self._weights[gram], len(names)).astype(np.float32)
        self._offsets = offsets_of(counts)
        self._postings = np.sort(gram << 32 | name).astype(np.int32)
        self._types = types

    def nearest(self, mentions: Terms, broader: Terms, types: Ints) -> tuple[Ints, Ints, Floats]:
        """Rows of mention, name and likeness, best first for each mention.

        `broader` is each mention in broader words, which may cover a name as well as its own do.
        """
        own, gram = self._grams(mentions)
        weights = np.bincount(own, self._weights[gram], len(mentions)).astype(np.float32)
        mention, gram = self._grams(mentions, broader)
        offsets = offsets_of(np.bincount(mention, minlength=len(mentions)))
        index = self._offsets, self._postings, self._weights, self._name_weights, self._types
        return _nearest(*index, offsets, gram, weights, types)

    def _grams(self, *views: Terms) -> tuple[Ints, Ints]:
        """Each row's distinct grams, as rows and grams."""
        keys = np.concatenate([_gram_keys(*terms.arrays(), self._half) for terms in views])
        keys.sort()
        is_new = np.ones(len(keys), np.bool_)
        is_new[1:] = keys[1:] != keys[:-1]
        keys = keys[is_new]
        return keys >> 32, keys & 0xFFFFFFFF


@kernel
def _gram_keys(codes: Codes, start: Ints, end: Ints, half: int) -> Ints:
    """Rows with hashed grams: characters in the lower half of the hashes, pairs in the upper."""
    keys = np.empty(2 * (end - start).sum(), np.int64)
    size = 0
    for row in range(len(start)):
        for at in range(start[row], end[row]):
            pair = (np.int64(codes[at]) << 21 | codes[at + 1]) * 0x2545F4914F6CDD1D >> 32
            keys[size] = row << 32 | codes[at] & half - 1
            keys[size + 1] = row << 32 | half | pair & half - 1
            size += 2
    return keys


@kernel
def _nearest(
    offsets: Ints,
    postings: NDArray[np.int32],
    weights: Floats,
    name_weights: Floats,
    name_types: Ints,
    gram_offsets: Ints,
    grams: Ints,
    mention_weights: Floats,
    types: Ints,
) -> tuple[Ints, Ints, Floats]:
    rows = np.empty(len(types) * NEIGHBOURS + 1, np.int64)
    names = np.empty(len(rows), np.int64)
    scores = np.empty(len(rows), np.float32)
    shared = np.zeros(len(name_weights), np.float32)
    touched = np.empty(len(name_weights) + 1, np.int32)
    size = 0
    for row in range(len(types)):
        count = 0
        for gram in grams[gram_offsets[row] : gram_offsets[row + 1]]:
            weight = weights[gram]
            if weight > 0:
                for name in postings[offsets[gram] : offsets[gram + 1]]:
                    touched[count] = name
                    count += shared[name] == 0
                    shared[name] += weight

        first, lowest = size, _FLOOR
        own = (1 - _NAME_SHARE) * mention_weights[row]
        for name in touched[:count]:
            score = shared[name] / (_NAME_SHARE * name_weights[name] + own)
            shared[name] = 0
            if score > lowest and name_types[name] & types[row]:
                at = size
                while at > first and scores[at - 1] < score:
                    names[at], scores[at] = names[at - 1], scores[at - 1]
                    at -= 1
                rows[size], names[at], scores[at] = row, name, score
                if size - first < NEIGHBOURS:
                    size += 1
                else:
                    lowest = scores[size - 1]
    return rows[:size], names[:size], scores[:size]
