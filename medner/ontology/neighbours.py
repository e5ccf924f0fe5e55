"""The names nearest to a mention, from an inverted index of characters and pairs of them."""

import numpy as np
from numpy.typing import NDArray

from medner.arrays import Floats, Ints, inner_kernel, offsets_of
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
        shared = np.zeros(len(self._types), np.float32)
        touched = np.empty(len(self._types) + 1, np.int32)
        names = np.zeros((len(mentions), NEIGHBOURS), np.int64)
        scores = np.full(names.shape, _FLOOR, np.float32)
        _nearest(*index, offsets, gram, weights, types, shared, touched, names, scores)
        row, place = np.nonzero(scores > _FLOOR)
        return row, names[row, place], scores[row, place]

    def _grams(self, *views: Terms) -> tuple[Ints, Ints]:
        """Each row's distinct grams, as rows and grams."""
        keys = np.concatenate([_gram_keys(terms, self._half) for terms in views])
        keys.sort()
        is_new = np.ones(len(keys), np.bool_)
        is_new[1:] = keys[1:] != keys[:-1]
        keys = keys[is_new]
        return keys >> 32, keys & 0xFFFFFFFF


def _gram_keys(terms: Terms, half: int) -> Ints:
    """Rows with hashed grams: characters in the lower half of the hashes, pairs in the upper."""
    at = terms.spans.positions()
    row, code = np.arange(len(terms)).repeat(terms.spans.length) << 32, terms.codes[at]
    pair = (code.astype(np.int64) << 21 | terms.codes[at + 1]) * 0x2545F4914F6CDD1D >> 32
    return np.concatenate([row | code & half - 1, row | half | pair & half - 1])


@inner_kernel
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
    shared: Floats,
    touched: NDArray[np.int32],
    names: Ints,
    scores: Floats,
) -> None:
    for row in range(len(types)):
        count = 0
        for at in range(gram_offsets[row], gram_offsets[row + 1]):
            gram = grams[at]
            if weights[gram] > 0:
                for posting in range(offsets[gram], offsets[gram + 1]):
                    touched[count] = name = postings[posting]
                    count += shared[name] == 0
                    shared[name] += weights[gram]

        own = (1 - _NAME_SHARE) * mention_weights[row]
        for at in range(count):
            name = touched[at]
            score = shared[name] / (_NAME_SHARE * name_weights[name] + own)
            shared[name] = 0
            if score > scores[row, NEIGHBOURS - 1] and name_types[name] & types[row]:
                place = NEIGHBOURS - 1
                while place > 0 and scores[row, place - 1] < score:
                    names[row, place] = names[row, place - 1]
                    scores[row, place] = scores[row, place - 1]
                    place -= 1
                names[row, place], scores[row, place] = name, score
