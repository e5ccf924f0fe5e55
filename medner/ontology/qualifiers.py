"""The words around a term that leave its concept as it is: 左, 重度, 注射液, 炒."""

import numpy as np

from medner.arrays import Codes, Ints, kernel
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
        """
        row, start, end, types = _cores(self._before, self._after, *terms.arrays())
        return row, Terms(terms.codes, Spans(start, end)), types


def _compile(rows: list[tuple[str, str]]) -> tuple[Trie, Ints]:
    types_of: dict[str, int] = {}
    for types, words in rows:
        bits = sum(1 << TYPES.index(name) for name in types.split("|"))
        for word in words.split("|"):
            types_of[word] = types_of.get(word, 0) | bits
    return Lexicon(list(types_of)).trie, np.array(list(types_of.values()), np.int64)


@kernel
def _cores(
    prefixes: tuple[Trie, Ints], suffixes: tuple[Trie, Ints], codes: Codes, start: Ints, end: Ints
) -> Ints:
    before, before_types = prefixes
    after, after_types = suffixes
    found = [0][:0]  # Typed, though empty.
    for row in range(len(start)):
        term = codes[start[row] : end[row]]
        # The types for which all that follows a position is qualifiers.
        tail = np.zeros(len(term) + 1, np.int64)
        tail[-1] = _ANY_TYPE
        for at in range(len(term) - 1, 0, -1):
            stop, word = longest_at(after, term, at)
            if word != MISSING:
                tail[at] = after_types[word] & tail[stop]

        first, head = 0, _ANY_TYPE
        while head:
            for last in range(len(term), first, -1):
                types = head & tail[last]
                if last - first == 1 < len(term):
                    types &= _SHORT_TYPES
                if types:
                    found.extend((row, start[row] + first, start[row] + last, types))
            first, word = longest_at(before, term, first)
            head = 0 if word == MISSING else head & before_types[word]
    return np.array(found).reshape(-1, 4).T.copy()
