"""What the reranker sees of a mention and a name: measures of their overlap, and hashed clues.

A clue is a fact about a character that one has and the other lacks. Their weights say that 左
may go and that 瘤 may become 病损.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Codes, Floats, Ints, Mask, inner_kernel, offsets_of
from medner.ontology.concepts import icd10_parts
from medner.ontology.wording import Terms
from medner.spans import Spans

LONGEST = 64
"""Longer terms are linked by their spelling alone."""
CLUES = 1 << 18

_DROPPED, _ADDED, _IMPLIED, _SHARED, _SWAPPED, _ENDINGS, _NAME, _CUE, _CATEGORY, _BLOCK = range(10)
_MIXER = 0x2545F4914F6CDD1D
_CODE_SHAPES = {
    "category": "^$",
    "subcategory": "^.$",
    "other": "^8",
    "unspecified": "^[9X]",
    "first": "^.0[01]$",
}
"""What the digits after an ICD-10 code's category say of it."""


@dataclass(frozen=True, slots=True)
class Compared:
    """Pairs of a mention and a name, mention by mention. All but `rarity` have a row for each."""

    mention: Ints
    said: Terms
    broader: Terms
    """The mention in broader words."""
    name: Terms
    likeness: Floats
    category: Ints
    """Of the name's ICD code, as a number, or 0."""
    facts: Floats
    """Further measures, which pass through."""
    rarity: Floats
    """Of each character among the names, by the low bits of its code point."""


@dataclass(frozen=True, slots=True)
class Features:
    measures: Floats
    """A row for each pair."""
    clues: Ints
    pair_of_clue: Ints

    @classmethod
    def of(cls, pairs: Compared) -> Self:
        said, name = _Characters(pairs.said, pairs.name), _Characters(pairs.name, pairs.said)
        implied = _Characters(pairs.name, pairs.broader)
        rows, clues = zip(*_clues(said, name, implied, pairs.category), strict=True)
        return cls(
            _measures(pairs, said, name, implied), np.concatenate(clues), np.concatenate(rows)
        )


def code_facts(ids: pa.Array) -> tuple[Ints, Floats]:
    """For each concept, its ICD-10 category as a number or 0, and which shapes its code has."""
    letter, number, rest = icd10_parts(ids)
    letter = pc.index_in(letter, pa.array(ascii_uppercase))
    category = pc.add(pc.multiply(pc.add(letter, 1), 100), number.cast(pa.int64()))
    shapes = [pc.match_substring_regex(rest, s).fill_null(False) for s in _CODE_SHAPES.values()]
    return category.fill_null(0).to_numpy(), np.column_stack(shapes).astype(np.float32)


class _Characters:
    """The characters of one term of each pair, end to end, and which of them the other term has."""

    def __init__(self, terms: Terms, others: Terms) -> None:
        self.length, at = terms.spans.length, terms.spans.positions()
        offsets = offsets_of(self.length)
        self.first, self.last = offsets[:-1], offsets[1:] - 1
        self.pair = np.arange(len(terms)).repeat(self.length)
        # A term's last character is followed by its line feed.
        self.code, self.next = terms.codes[at].astype(np.int64), terms.codes[at + 1]
        self.shared, self.shared_with_next = np.zeros((2, len(at)), np.bool_)
        _mark_shared(*terms.arrays(), *others.arrays(), self.shared, self.shared_with_next)

    def total(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.pair, values, len(self.length))

    def share(self, marked: Mask) -> np.ndarray:
        return self.total(marked) / self.length

    def by_rarity(self, marked: Mask, rarity: Floats) -> tuple[np.ndarray, ...]:
        """The marked share of each term's rarity, and the amount and the peak of the rest."""
        weights = rarity[self.code & len(rarity) - 1]
        unmarked = weights * ~marked
        rest, peak = self.total(unmarked), np.maximum.reduceat(unmarked, self.first)
        return 1 - rest / (self.total(weights) + 1e-3), np.log1p(2 * rest), peak


def _measures(
    pairs: Compared, said: _Characters, name: _Characters, implied: _Characters
) -> Floats:
    covered = name.shared | implied.shared
    kept, *of_dropped = said.by_rarity(said.shared, pairs.rarity)
    explained, *of_added = name.by_rarity(covered, pairs.rarity)
    bigrams = said.share(said.shared_with_next), name.share(name.shared_with_next)
    main = np.column_stack([pairs.likeness, kept, explained, kept * explained, *bigrams])
    _, first, mention = np.unique(pairs.mention, return_index=True, return_inverse=True)
    behind_the_best = main - np.maximum.reduceat(main, first)[mention]

    implied_bigrams = implied.shared_with_next & ~name.shared_with_next
    shares = said.share(said.shared), *map(name.share, (name.shared, ~covered, implied_bigrams))
    misses = (
        said.total(~said.shared),
        *map(name.total, (~name.shared, ~covered, ~name.shared_with_next)),
    )
    lengths = np.log(said.length) - 2, np.log(name.length) - 2
    edges = said.shared[said.first], said.shared[said.last], covered[name.first], covered[name.last]
    columns = (main, behind_the_best, *of_dropped, *of_added, *shares, *np.log1p(misses), *lengths)
    return np.column_stack([*columns, *edges, pairs.facts, _category_votes(pairs, mention)]).astype(
        np.float32
    )


def _category_votes(pairs: Compared, mention: Ints) -> np.ndarray:
    """The share of a mention's neighbours, the nearest counting most, in each pair's category."""
    votes = pairs.likeness.astype(np.float64) ** 4
    group = np.unique(mention << 32 | pairs.category, return_inverse=True)[1]
    shares = np.bincount(group, votes)[group] / np.bincount(mention, votes)[mention]
    return shares * (pairs.category > 0)


def _clues(
    said: _Characters, name: _Characters, implied: _Characters, category: Ints
) -> Iterator[tuple[Ints, Ints]]:
    """Each kind of clue, as the pairs that have one and its hashes."""
    dropped, broken = np.flatnonzero(~said.shared), np.flatnonzero(~said.shared_with_next)
    yield said.pair[dropped], _hash(_DROPPED, said.code[dropped])
    yield said.pair[broken], _hash(_DROPPED, said.code[broken], said.next[broken])
    yield name.pair, _hash(_origin(name.shared, implied.shared), name.code)
    yield (
        name.pair,
        _hash(_origin(name.shared_with_next, implied.shared_with_next), name.code, name.next),
    )

    # Each added character may stand for each dropped one of its pair.
    added = np.flatnonzero(~name.shared)
    rivals = Spans.between(offsets_of(said.total(~said.shared).astype(np.int64)))[name.pair[added]]
    old, new = dropped[rivals.positions()], added.repeat(rivals.length)
    yield name.pair[new], _hash(_SWAPPED, said.code[old], name.code[new])

    pairs = np.arange(len(category))
    whole_name = name.total(_hash(_NAME, name.code, name.next)).astype(np.int64) % CLUES
    yield pairs, _hash(_ENDINGS, said.code[said.last], name.code[name.last])
    yield pairs, whole_name
    yield said.pair, _hash(_CUE, whole_name[said.pair], said.code)

    coded = np.flatnonzero(category[said.pair])
    yield pairs[category > 0], _hash(_CATEGORY, category[category > 0])
    yield said.pair[coded], _hash(_BLOCK, category[said.pair[coded]] // 10, said.code[coded])


def _origin(is_said: Mask, is_implied: Mask) -> Ints:
    return np.where(is_said, _SHARED, np.where(is_implied, _IMPLIED, _ADDED))


def _hash(kind: int | Ints, first: Ints, second: int | np.ndarray = 0) -> Ints:
    return (kind << 42 | first << 21 | second) * _MIXER >> 40 & CLUES - 1


@inner_kernel
def _mark_shared(
    codes: Codes,
    start: Ints,
    end: Ints,
    other_codes: Codes,
    other_start: Ints,
    other_end: Ints,
    shared: Mask,
    shared_with_next: Mask,
) -> None:
    place = 0
    for row in range(len(start)):
        for at in range(start[row], end[row]):
            for there in range(other_start[row], other_end[row]):
                if codes[at] == other_codes[there]:
                    shared[place] = True
                    shared_with_next[place] |= codes[at + 1] == other_codes[there + 1]
            place += 1
