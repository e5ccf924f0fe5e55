"""The places where a time stops governing, found in one pass over a batch."""

from bisect import bisect_left
from itertools import product

import numpy as np

from medner.arrays import Codes
from medner.rules.pack import RulePack
from medner.spans import last_before
from medner.text.lexicon import Lexicon

_FULL_STOP, _WORD, _SEMICOLON, _NUMBERED, _HISTORY, _COMMA, _NONE = range(7)
_LONGEST_HISTORY = 14


class Stops:
    """Sorted positions of each kind, which end with the text's length."""

    def __init__(self, codes: Codes, rules: RulePack) -> None:
        lexicon, kinds = rules.compiled(_compile_stops)
        spans, word = lexicon.longest(codes)
        start, kind = spans.start, kinds[word]
        # A clause of history has no date but its own: 5月3日胸痛，有高血压病史.
        histories = start[kind == _HISTORY]
        clauses = last_before(start[kind == _COMMA], histories)
        kind[np.searchsorted(start, clauses[histories - clauses <= _LONGEST_HISTORY])] = _WORD
        self._full_stops, self._words, self._semicolons, self._numbered = (
            [*start[kind == each].tolist(), len(codes)]
            for each in (_FULL_STOP, _WORD, _SEMICOLON, _NUMBERED)
        )

    def after(self, at: int, *, is_day: bool) -> int:
        """The first stop. A day's results go on after a semicolon."""
        # The word may be what the time dates: 5月3日，患者为求进一步诊治.
        word = _first(self._words, at + len(",患者") + 1)
        stop = min(_first(self._full_stops, at), word)
        return stop if is_day else min(stop, _first(self._semicolons, at))

    def numbered_item(self, at: int) -> int:
        """The first mark that a number follows. It is a stop, unless the items are a report's."""
        return _first(self._numbered, at)


def _first(positions: list[int], at: int) -> int:
    return positions[min(bisect_left(positions, at), len(positions) - 1)]


def _compile_stops(rules: RulePack) -> tuple[Lexicon, np.ndarray]:
    words = rules["dates"]
    numbers = [f"{number}{mark}" for number in range(1, 13) for mark in "、.)"]
    by_kind = {
        _NONE: [*words["no_ends"], *map("".join, product(["", *"。;"], words["continues"]))],
        _NUMBERED: [*map("".join, product("。;", ["", " ", "("], numbers))],
        _WORD: [*words["ends"], *(f",{word}" for word in words["opening_ends"])],
        _HISTORY: words["histories"],
        _FULL_STOP: [*"。!\n"],
        _SEMICOLON: [";"],
        _COMMA: [",", *(f",{word}" for word in words["continues"])],
    }
    kinds = [kind for kind, own in by_kind.items() for _ in own]
    return Lexicon([word for own in by_kind.values() for word in own]), np.array(kinds)
