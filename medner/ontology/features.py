"""What the reranker sees of a mention and a name: measures of their overlap, and hashed clues.

A clue is a fact about a character that one has and the other lacks. Their weights say that 左
may go and that 瘤 may become 病损.
"""

from dataclasses import dataclass
from string import ascii_uppercase
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from medner.arrays import Codes, Floats, Ints, Mask, inner_kernel, kernel
from medner.ontology.concepts import icd10_parts
from medner.ontology.wording import Terms

LONGEST = 64
"""Longer terms are linked by their spelling alone."""
CLUES = 1 << 18

_MEASURES = 26
_COMPARED = 6
"""So many of the first measures are also given as distances from the mention's best."""
_SWAPS = 8
_DROPPED, _ADDED, _IMPLIED, _SHARED, _SWAPPED, _ENDINGS, _NAME, _CUE, _CATEGORY, _BLOCK = range(10)

_CODE_SHAPES = {
    "category": "^$",
    "subcategory": "^.$",
    "other": "^8",
    "unspecified": "^[9X]",
    "first": "^.0[01]$",
}
"""What the digits after an ICD-10 code's category say of it."""

_Arrays = tuple[Codes, Ints, Ints]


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
    clues: NDArray[np.int32]
    offsets: Ints
    """Where each pair's clues begin."""

    @classmethod
    def of(cls, pairs: Compared) -> Self:
        terms = pairs.said.arrays(), pairs.broader.arrays(), pairs.name.arrays()
        overlap, clues, offsets = _features(*terms, pairs.likeness, pairs.category, pairs.rarity)
        compared = np.hstack([overlap[:, :_COMPARED], pairs.facts])
        _, first, mention = np.unique(pairs.mention, return_index=True, return_inverse=True)
        behind = compared - np.maximum.reduceat(compared, first)[mention]
        columns = overlap, pairs.facts, behind, _category_votes(pairs, mention)
        return cls(np.column_stack(columns).astype(np.float32), clues, offsets)


def code_facts(ids: pa.Array) -> tuple[Ints, Floats]:
    """For each concept, its ICD-10 category as a number or 0, and which shapes its code has."""
    letter, number, rest = icd10_parts(ids)
    letter = pc.index_in(letter, pa.array(ascii_uppercase))
    category = pc.add(pc.multiply(pc.add(letter, 1), 100), number.cast(pa.int64()))
    shapes = [pc.match_substring_regex(rest, s).fill_null(False) for s in _CODE_SHAPES.values()]
    return category.fill_null(0).to_numpy(), np.column_stack(shapes).astype(np.float32)


def _category_votes(pairs: Compared, mention: Ints) -> Floats:
    """The share of a mention's neighbours, the nearest counting most, in each pair's category."""
    votes = pairs.likeness.astype(np.float64) ** 4 + 1e-6
    group = np.unique(mention << 32 | pairs.category, return_inverse=True)[1]
    shares = np.bincount(group, votes)[group] / np.bincount(mention, votes)[mention]
    return shares * (pairs.category > 0)


@kernel
def _features(
    mentions: _Arrays,
    broader: _Arrays,
    names: _Arrays,
    likeness: Floats,
    category: Ints,
    rarity: Floats,
) -> tuple[Floats, NDArray[np.int32], Ints]:
    characters = (mentions[2] - mentions[1]).sum() + (names[2] - names[1]).sum()
    clues = np.empty(4 * characters + (_SWAPS**2 + 3) * len(likeness), np.int32)
    offsets = np.zeros(len(likeness) + 1, np.int64)
    measures = np.empty((len(likeness), _MEASURES), np.float32)
    kept, kept_pair, found, found_pair, implied, implied_pair = np.zeros((6, LONGEST), np.bool_)
    size = 0
    for row in range(len(likeness)):
        # Each term comes with its line feed, which makes a pair with its last character.
        mention = mentions[0][mentions[1][row] : mentions[2][row] + 1]
        name = names[0][names[1][row] : names[2][row] + 1]
        broad = broader[0][broader[1][row] : broader[2][row] + 1]
        length, name_length = len(mention) - 1, len(name) - 1
        n_kept, n_kept_pairs = _overlap(mention, name, kept, kept_pair)
        n_found, n_found_pairs = _overlap(name, mention, found, found_pair)
        _overlap(name, broad, implied, implied_pair)

        for at in range(length):
            if not kept[at]:
                clues[size] = _clue(_DROPPED, mention[at], 0)
                size += 1
            if not kept_pair[at]:
                clues[size] = _clue(_DROPPED, mention[at], mention[at + 1])
                size += 1

        n_added = n_swapped = n_implied_pairs = whole = 0
        for at in range(name_length):
            kind = _SHARED if found[at] else _IMPLIED if implied[at] else _ADDED
            pair_kind = _SHARED if found_pair[at] else _IMPLIED if implied_pair[at] else _ADDED
            clues[size] = _clue(kind, name[at], 0)
            clues[size + 1] = _clue(pair_kind, name[at], name[at + 1])
            size += 2
            implied[at] = kind != _ADDED
            n_added += kind == _ADDED
            n_implied_pairs += pair_kind == _IMPLIED
            whole = _clue(_NAME, whole, name[at])
            if not found[at] and n_swapped < _SWAPS:
                n_swapped += 1
                swaps = 0
                for there in range(length):
                    if not kept[there] and swaps < _SWAPS:
                        clues[size] = _clue(_SWAPPED, mention[there], name[at])
                        size += 1
                        swaps += 1
        clues[size] = _clue(_ENDINGS, mention[length - 1], name[name_length - 1])
        clues[size + 1] = whole
        size += 2
        for at in range(length):
            clues[size] = _clue(_CUE, whole, mention[at])
            size += 1
        if category[row]:
            clues[size] = _clue(_CATEGORY, category[row], 0)
            size += 1
            for at in range(length):
                clues[size] = _clue(_BLOCK, category[row] // 10, mention[at])
                size += 1
        offsets[row + 1] = size

        kept_share, dropped, rarest_dropped = _by_rarity(mention, kept, rarity)
        found_share, _, _ = _by_rarity(name, found, rarity)
        implied_share, added, rarest_added = _by_rarity(name, implied, rarity)
        measures[row] = (
            np.float64(likeness[row]),
            kept_share,
            implied_share,
            kept_share * implied_share,
            n_kept_pairs / length,
            n_found_pairs / name_length,
            found_share,
            dropped,
            rarest_dropped,
            added,
            rarest_added,
            n_kept / length,
            n_found / name_length,
            n_added / name_length,
            n_implied_pairs / name_length,
            np.log(1 + length - n_kept),
            np.log(1 + name_length - n_found),
            np.log(1 + n_added),
            np.log(1 + name_length - n_found_pairs),
            np.log(length) - 2,
            np.log(name_length) - 2,
            1.0 * kept[0],
            1.0 * kept[length - 1],
            1.0 * implied[0],
            1.0 * implied[name_length - 1],
            1.0 * found_pair[name_length - 1],
        )
    return measures, clues[:size], offsets


@inner_kernel
def _overlap(term: Codes, other: Codes, single: Mask, pair: Mask) -> tuple[int, int]:
    """Mark and count the characters of `term`, and the pairs, that `other` has too."""
    singles = pairs = 0
    for at in range(len(term) - 1):
        has_single = has_pair = False
        for there in range(len(other) - 1):
            same = term[at] == other[there]
            has_single |= same
            has_pair |= same & (term[at + 1] == other[there + 1])
        single[at], pair[at] = has_single, has_pair
        singles += has_single
        pairs += has_pair
    return singles, pairs


@inner_kernel
def _by_rarity(term: Codes, marked: Mask, rarity: Floats) -> tuple[float, float, float]:
    """The marked share of a term's rarity, and the amount and the peak of what is unmarked."""
    total, unmarked, peak = 1e-3, 0.0, 0.0
    for at in range(len(term) - 1):
        weight = rarity[term[at] & len(rarity) - 1]
        total += weight
        if not marked[at]:
            unmarked += weight
            peak = max(peak, weight)
    return 1 - unmarked / total, np.log(1 + 2 * unmarked), peak


@inner_kernel
def _clue(kind: int, first: int, second: int) -> int:
    return ((kind << 42 | first << 21 | second) * 0x2545F4914F6CDD1D >> 40) & CLUES - 1
