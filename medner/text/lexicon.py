"""A compiled word list: the one matcher behind words, ontologies and cues."""

import numpy as np
from numpy.typing import NDArray

from medner.arrays import Codes, Ints, inner_kernel, kernel
from medner.codes import Strings, to_codes
from medner.spans import Spans

ROOT = 0
MISSING = -1
CODE_BITS = 21
"""An edge is the number of its node, followed by so many bits for its character."""

Trie = tuple[Ints, NDArray[np.int32]]
"""A hash table of edges, and the term that ends at each. A node is the slot of its edge."""
Openings = NDArray[np.uint32]
"""By the low bits of a term's first character, a bit for the low bits of its second."""
_FIRST_BITS, _SECOND_BITS = 0x3FFF, 31


class Lexicon:
    """Finds folded terms in folded text. A term that is listed twice keeps its first index."""

    def __init__(self, terms: Strings) -> None:
        codes, offsets = to_codes(terms)
        self.size = len(offsets) - 1
        self.trie = _build(codes, offsets)
        self._openings = _list_openings(codes, offsets)

    def longest(self, codes: Codes) -> tuple[Spans, Ints]:
        """Forward maximum matching: disjoint spans, and the index of each one's term.

        A match never starts or ends inside a Latin word, so K is not found in KG.
        """
        start, end, term = _longest(self.trie, self._openings, codes)
        return Spans(start, end), term

    def every(self, codes: Codes) -> tuple[Spans, Ints]:
        """All occurrences of all terms, by start and then by end."""
        start, end, term = _every(self.trie, self._openings, codes)
        return Spans(start, end), term

    def lookup(self, codes: Codes, spans: Spans) -> Ints:
        """The index of the term that each span spells, or MISSING."""
        return _lookup(self.trie, codes, spans.start, spans.end)


@inner_kernel
def child(edges: Ints, node: int, code: int) -> int:
    """The node reached from `node` by one character, or MISSING."""
    slot = _slot(edges, node << CODE_BITS | code)
    return slot if edges[slot] >= 0 else MISSING


@inner_kernel
def longest_at(trie: Trie, codes: Codes, start: int) -> tuple[int, int]:
    """The end and index of the longest term at `start`, or `start` and MISSING."""
    edges, terms = trie
    end, term = start, MISSING
    node = ROOT
    for at in range(start, len(codes)):
        node = child(edges, node, codes[at])
        if node == MISSING:
            break
        if terms[node] != MISSING and not _splits_latin_word(codes, at + 1):
            end, term = at + 1, terms[node]
    return end, term


@inner_kernel
def _splits_latin_word(codes: Codes, at: int) -> bool:
    return 0 < at < len(codes) and 65 <= codes[at] <= 90 and 65 <= codes[at - 1] <= 90  # A to Z


@inner_kernel
def _slot(edges: Ints, edge: int) -> int:
    """Where an edge is, or would go. Slot 0 stands for the root and is never handed out."""
    last = len(edges) - 1
    slot = (edge * 0x2545F4914F6CDD1D >> 32) & last
    while slot == ROOT or (edges[slot] != edge and edges[slot] >= 0):
        slot = (slot + 1) & last
    return slot


@kernel
def _build(codes: Codes, offsets: Ints) -> Trie:
    size = 16_384  # roomy even for a short list, so that a miss takes one probe
    while size < 1.4 * len(codes):
        size *= 2
    edges = np.full(size, -1, np.int64)
    terms = np.full(size, MISSING, np.int32)
    for term in range(len(offsets) - 1):
        node = ROOT
        for at in range(offsets[term], offsets[term + 1] - 1):
            edge = node << CODE_BITS | codes[at]
            node = _slot(edges, edge)
            edges[node] = edge
        if node != ROOT and terms[node] == MISSING:
            terms[node] = term
    return edges, terms


@kernel
def _list_openings(codes: Codes, offsets: Ints) -> Openings:
    openings = np.zeros(_FIRST_BITS + 1, np.uint32)
    for term in range(len(offsets) - 1):
        at, length = offsets[term], offsets[term + 1] - offsets[term] - 1
        if length:
            seconds = 1 << (codes[at + 1] & _SECOND_BITS) if length > 1 else 0xFFFFFFFF
            openings[codes[at] & _FIRST_BITS] |= seconds
    return openings


@kernel
def _possible_starts(openings: Openings, codes: Codes) -> Ints:
    """Where a term may start. Without a branch, this is several times faster than the trie."""
    starts = np.empty(len(codes), np.int64)
    count = 0
    for at in range(len(codes)):
        starts[count] = at
        second = codes[min(at + 1, len(codes) - 1)] & _SECOND_BITS
        count += openings[codes[at] & _FIRST_BITS] >> second & 1
    return starts[:count]


@kernel
def _longest(trie: Trie, openings: Openings, codes: Codes) -> tuple[Ints, Ints, Ints]:
    starts = _possible_starts(openings, codes)
    found = np.empty((3, len(starts)), np.int64)
    count = reached = 0
    for at in starts:
        if at < reached:
            continue
        end, term = longest_at(trie, codes, at)
        if term != MISSING and not _splits_latin_word(codes, at):
            found[0, count], found[1, count], found[2, count] = at, end, term
            count += 1
            reached = end
    return found[0, :count].copy(), found[1, :count].copy(), found[2, :count].copy()


@kernel
def _every(trie: Trie, openings: Openings, codes: Codes) -> tuple[Ints, Ints, Ints]:
    edges, terms = trie
    starts, ends, found = [], [], []
    for start in _possible_starts(openings, codes):
        node = ROOT
        for at in range(start, len(codes)):
            node = child(edges, node, codes[at])
            if node == MISSING:
                break
            if terms[node] != MISSING:
                starts.append(start)
                ends.append(at + 1)
                found.append(terms[node])
    return np.array(starts, np.int64), np.array(ends, np.int64), np.array(found, np.int64)


@kernel
def _lookup(trie: Trie, codes: Codes, start: Ints, end: Ints) -> Ints:
    edges, terms = trie
    found = np.full(len(start), MISSING, np.int64)
    for row in range(len(start)):
        node = ROOT
        for at in range(start[row], end[row]):
            node = child(edges, node, codes[at])
            if node == MISSING:
                break
        else:
            found[row] = terms[node]
    return found
