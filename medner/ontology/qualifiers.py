"""The words around a term that leave its concept as it is: 左, 重度, 注射液, 炒."""

import numpy as np

from medner.arrays import Codes, Ints, inner_kernel
from medner.bundled import bundled_rows
from medner.ontology.concepts import TYPES
from medner.ontology.wording import Terms
from medner.spans import Spans
from medner.text.lexicon import MISSING, Lexicon, Trie, longest_at

_ANY_TYPE = (1 << len(TYPES)) - 1
_SHORT_TYPES = 1 << TYPES.index("body_part")
"""The types whose core may be one character: 左肾 is a 肾, but 枸橼酸钾 is not 钾."""


class Qualifiers:
    def __init__(self) -> None:
        rows = bundled_rows("linking/qualifiers.tsv")
        self._before = _compile([(types, words) for types, words, _ in rows])
        self._after = _compile([(types, words) for types, _, words in rows])

    def cores(self, terms: Terms) -> tuple[Ints, Terms, Ints]:
        """All that can be left of each term, itself included, when qualifiers are peeled off.

        Gives each core's row of `terms`, the cores, and the `type_bits` for which each holds.
        The terms must be distinct rows, in the order of their codes.
        """
        heads, tails = np.zeros((2, len(terms.codes) + 1), np.int64)
        _peel(self._before, self._after, *terms.arrays(), heads, tails)
        starts, ends = np.flatnonzero(heads), np.flatnonzero(tails)
        row = terms.spans.start.searchsorted(starts, side="right") - 1
        # Each start goes with each later end of its term.
        of_start = Spans(*(ends.searchsorted(at, "right") for at in (starts, terms.spans.end[row])))
        row, start = row.repeat(of_start.length), starts.repeat(of_start.length)
        end = ends[of_start.positions()]
        types = heads[start] & tails[end]
        types[(end - start == 1) & (terms.spans.length[row] > 1)] &= _SHORT_TYPES
        return row, Terms(terms.codes, Spans(start, end)), types


def _compile(rows: list[tuple[str, str]]) -> tuple[Trie, Ints]:
    types_of: dict[str, int] = {}
    for types, words in rows:
        bits = sum(1 << TYPES.index(name) for name in types.split("|"))
        for word in words.split("|"):
            types_of[word] = types_of.get(word, 0) | bits
    return Lexicon(list(types_of)).trie, np.array(list(types_of.values()), np.int64)


@inner_kernel
def _peel(
    prefixes: tuple[Trie, Ints],
    suffixes: tuple[Trie, Ints],
    codes: Codes,
    start: Ints,
    end: Ints,
    heads: Ints,
    tails: Ints,
) -> None:
    """Mark each place with the types for which all before it, or all after it, is qualifiers."""
    before, before_types = prefixes
    after, after_types = suffixes
    for row in range(len(start)):
        tails[end[row]] = _ANY_TYPE
        for at in range(end[row] - 1, start[row], -1):
            stop, word = longest_at(after, codes, at)
            if word != MISSING:
                tails[at] = after_types[word] & tails[stop]

        at, types = start[row], _ANY_TYPE
        while types:
            heads[at] = types
            at, word = longest_at(before, codes, at)
            types = 0 if word == MISSING else types & before_types[word]
