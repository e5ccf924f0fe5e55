"""The differences that no likeness outweighs: side, number, grade, opposites and negation."""

import numpy as np

from medner.arrays import Codes, Ints, Mask, inner_kernel
from medner.bundled import bundled_rows
from medner.ontology.wording import Terms
from medner.text.lexicon import MISSING, Lexicon, Trie, longest_at

_NEGATORS = tuple(map(ord, "不非无未"))


class Contrasts:
    """Each row of the bundled table is a group of values, joined by `/`, that exclude each other.

    A `never_added` value must be in the mention if it is in the concept. A `plain` word, such
    as 术后, only hides a value that it happens to hold.
    """

    def __init__(self) -> None:
        rows = bundled_rows("linking/contrasts.tsv")
        entries = [
            (word, group, 0 if kind == "plain" else 1 << value)
            for group, (kind, values) in enumerate(rows)
            for value, words in enumerate(values.split("/"))
            for word in words.split("|")
        ]
        words = {word: row for row, word in enumerate(dict.fromkeys(word for word, *_ in entries))}
        self._trie = Lexicon(list(words)).trie
        # Each word's values, as bits, in each group.
        self._values = np.zeros((len(words), len(rows)), np.int32)
        for word, group, bit in entries:
            self._values[words[word], group] |= bit
        self._never_added = np.array([kind == "never_added" for kind, _ in rows])

    def crossed(self, mentions: Terms, names: Terms, *, may_add: bool = False) -> Mask:
        """Which names contradict their mention, or state a side, number or grade that it lacks."""
        tables = self._trie, self._values, self._never_added
        said, named = np.zeros((2, len(self._never_added)), np.int32)
        crossed = np.zeros(len(mentions), np.bool_)
        _mark_crossed(*tables, may_add, *mentions.arrays(), *names.arrays(), said, named, crossed)
        return crossed


@inner_kernel
def _mark_crossed(
    trie: Trie,
    values: np.ndarray,
    never_added: Mask,
    may_add: bool,
    codes: Codes,
    start: Ints,
    end: Ints,
    name_codes: Codes,
    name_start: Ints,
    name_end: Ints,
    said: np.ndarray,
    named: np.ndarray,
    crossed: Mask,
) -> None:
    for row in range(len(start)):
        mention, name = codes[start[row] : end[row]], name_codes[name_start[row] : name_end[row]]
        if row == 0 or start[row] != start[row - 1]:
            _find_values(trie, values, mention, said)
        _find_values(trie, values, name, named)
        for group in range(len(never_added)):
            if named[group] & ~said[group]:
                replaces = (said[group] & ~named[group]) != 0
                crossed[row] |= replaces or (never_added[group] and not may_add)
        crossed[row] |= _negates(mention, name) or _negates(name, mention)
        crossed[row] |= not may_add and _adds_symbol(name, mention)


@inner_kernel
def _find_values(trie: Trie, values: np.ndarray, term: Codes, found: np.ndarray) -> None:
    for group in range(len(found)):
        found[group] = 0
    stop = 0
    for at in range(len(term)):
        if at < stop:
            continue
        stop, word = longest_at(trie, term, at)
        if word != MISSING:
            for group in range(len(found)):
                found[group] |= values[word, group]


@inner_kernel
def _negates(term: Codes, other: Codes) -> bool:
    """Whether `term` denies a character that `other` only affirms, as 非霍奇金 does 霍奇金."""
    for at in range(1, len(term)):
        if term[at - 1] in _NEGATORS:
            affirmed = denied = False
            for there in range(len(other)):
                if other[there] == term[at]:
                    denied |= there > 0 and other[there - 1] in _NEGATORS
                    affirmed = True
            if affirmed and not denied:
                return True
    return False


@inner_kernel
def _adds_symbol(term: Codes, other: Codes) -> bool:
    """Whether `term` has a number or a Latin word that `other` lacks, as B12 has beside B1."""
    for at in range(len(term)):
        length = _symbol_length(term, at)
        if length > 0:
            found = False
            for there in range(len(other)):
                if _symbol_length(other, there) == length:
                    matching = 0
                    for step in range(length):
                        matching += other[there + step] == term[at + step]
                    found |= matching == length
            if not found:
                return True
    return False


@inner_kernel
def _symbol_length(term: Codes, at: int) -> int:
    """Of the run of digits, or of Latin or Greek capitals, that starts at `at`. Inside one, 0."""
    low, high = (48, 57) if term[at] <= 57 else (65, 90) if term[at] <= 90 else (0x391, 0x3A9)
    if at > 0 and low <= term[at - 1] <= high:
        return 0
    end = at
    while end < len(term) and low <= term[end] <= high:
        end += 1
    return end - at
