"""Where a time may start, and where it stops governing. Python is too slow to look everywhere."""

from itertools import product

import numpy as np

from medner.arrays import Codes, Ints, Mask, inner_kernel, kernel
from medner.codes import NEWLINE, character_class
from medner.rules.pack import RulePack
from medner.spans import Spans
from medner.text.lexicon import MISSING, Lexicon, Trie, longest_at

NUMERALS = "0123456789〇○零一二三四五六七八九十两廿卅半数几多"
OPENS_PHRASE = ",。;\n( "

_ZERO, _TWO, _NINE = map(ord, "029")
_JOINS_DATE = tuple(map(ord, "-./—–"))
# Between a number and its unit: the 余个 of 3余个月, or the -5 of 3-5天.
_OPENS_INFIX = tuple(map(ord, "-~至到、./余+个多来半 "))
_LONGEST_INFIX = 4

# The kinds of stop, one bit each
FULL_STOP, SEMICOLON, NUMBERED, ARRIVAL = 1, 2, 4, 8
_WORD, _HISTORY, _COMMA, _NONE = 16, 32, 64, 128
_OPENS_REPORT = tuple(map(ord, "示:见"))
_LONGEST_HISTORY = 14


class Scanner:
    def __init__(self, rules: RulePack) -> None:
        names = [*rules["times_from_today"].words, *rules["times_from_last"].words]
        words = [*names, *rules["dates"]["ignored"]]
        leads = "".join(word[-1] for word in rules["dates"]["before_short"])
        self._words, self._name_count = Lexicon(words).trie, len(names)
        self._units = Lexicon([*rules["time_units"].words, "号", "岁时", "岁那"]).trie
        self._classes = (
            character_class(NUMERALS),
            character_class("".join(word[0] for word in words)),
            character_class(leads + OPENS_PHRASE),
        )
        self._stops, self._stop_kinds = _compile_stops(rules)

    def starts(self, codes: Codes, stretches: Spans) -> Ints:
        """Of the names of times, and of the numbers that may begin one."""
        tries = self._words, self._name_count, self._units
        return _starts(codes, stretches.start, stretches.end, *tries, *self._classes)

    def stop(self, codes: Codes, start: int, limit: int, passed: int) -> int:
        """The first stop that is not of a kind to be `passed`, or the end of the line."""
        return _stop(codes, start, limit, passed, self._stops, self._stop_kinds)


def _compile_stops(rules: RulePack) -> tuple[Trie, Ints]:
    words = rules["dates"]
    numbers = [f"{number}{mark}" for number in range(1, 13) for mark in "、.)"]
    by_kind = {
        _NONE: [*words["no_ends"], *map("".join, product(["", *"。;"], words["continues"]))],
        NUMBERED: [*map("".join, product("。;", ["", " ", "("], numbers))],
        _WORD: [*words["ends"], *(f",{word}" for word in words["opening_ends"])],
        ARRIVAL: words["arrivals"],
        _HISTORY: words["histories"],
        FULL_STOP: ["。", "!", ". "],
        SEMICOLON: [";"],
        _COMMA: [",", *(f",{word}" for word in words["continues"])],
    }
    kinds = [kind for kind, own in by_kind.items() for _ in own]
    lexicon = Lexicon([word for own in by_kind.values() for word in own])
    return lexicon.trie, np.array([*kinds, _NONE])


@kernel
def _starts(
    codes: Codes,
    starts: Ints,
    ends: Ints,
    words: Trie,
    name_count: int,
    units: Trie,
    is_numeral: Mask,
    opens_word: Mask,
    leads_date: Mask,
) -> Ints:
    found, count = np.empty(len(codes), np.int64), 0
    for row in range(len(starts)):
        at = starts[row]
        while at < ends[row]:
            end, is_start = at + 1, False
            if is_numeral[codes[at]]:
                while is_numeral[codes[end]] and _is_digit(codes[end]) == _is_digit(codes[at]):
                    end += 1
                is_start = _has_unit(codes, end, units) or _is_datelike(codes, at, end, leads_date)
            elif opens_word[codes[at]]:
                word_end, word = longest_at(words, codes, at)
                end, is_start = max(end, word_end), MISSING < word < name_count
            found[count] = at
            count += is_start
            at = end
    return found[:count]


@inner_kernel
def _has_unit(codes: Codes, at: int, units: Trie) -> bool:
    last = at + _LONGEST_INFIX if codes[at] in _OPENS_INFIX else at
    while at < last and longest_at(units, codes, at)[1] == MISSING:
        at += 1
    return longest_at(units, codes, at)[1] != MISSING


@inner_kernel
def _is_datelike(codes: Codes, start: int, end: int, leads_date: Mask) -> bool:
    """2019 and 19.3.12 anywhere, but 3-12 only at the start of a phrase or after 于."""
    if end - start in (len("2019"), len("20190312")) and codes[start] <= _TWO:
        return True
    if codes[end] not in _JOINS_DATE or not _is_digit(codes[end + 1]):
        return False
    end += 2 + _is_digit(codes[end + 2])
    return leads_date[codes[start - 1]] or (codes[end] in _JOINS_DATE and _is_digit(codes[end + 1]))


@inner_kernel
def _is_digit(code: int) -> bool:
    return _ZERO <= code <= _NINE


@inner_kernel
def _stop(codes: Codes, start: int, limit: int, passed: int, stops: Trie, kinds: Ints) -> int:
    at, clause = start, MISSING
    while at < limit and codes[at] != NEWLINE:
        end, word = longest_at(stops, codes, at)
        kind, end = kinds[word] & ~passed, max(end, at + 1)
        # The first word is what the time dates: 5月3日，患者为求进一步诊治.
        if kind & (FULL_STOP | SEMICOLON | NUMBERED) or (kind & (_WORD | ARRIVAL) and at > start):
            return at
        # A clause of history has no date but its own: 5月3日胸痛，有高血压病史.
        if kind == _HISTORY and clause >= max(start, at - _LONGEST_HISTORY):
            return clause
        if kind == _COMMA:
            clause = at
        if codes[end - 1] in _OPENS_REPORT:
            passed |= NUMBERED
        at = end
    return min(at, limit)
