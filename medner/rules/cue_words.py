"""The words of cues.toml, compiled, and where they stand in a text."""

from functools import cache

import numpy as np

from medner.arrays import Codes, Ints, Mask
from medner.codes import NEWLINE, SPACE, character_class
from medner.folding import FoldedText
from medner.rules.pack import RulePack
from medner.rules.roles import Role
from medner.spans import Spans
from medner.text.lexicon import Lexicon

DIGITS = character_class("0123456789")
_LETTERS = character_class("ABCDEFGHIJKLMNOPQRSTUVWXYZ")
_ENDS_RESULT = character_class(",。;、 \n")
_BLANK = 0


class CueWords:
    """Arrays here go by word: the table's, then the routes and blanks. The last serves MISSING."""

    def __init__(self, rules: RulePack) -> None:
        self._table = rules["cues"]
        others = dict.fromkeys(rules["routes"].words, Role.GIVING | Role.ACTIONS)
        others |= {"\n": Role.SENTENCE_ENDS, " ": Role.SPACES | Role.FILLERS}
        self.words = [*self._table.words, *others]
        self.lexicon = Lexicon(self.words)
        self.among = cache(self._among)
        self.roles = np.array([0] * len(self._table.words) + [*others.values(), 0], np.int64)
        for role in Role:
            if role.name.lower() in self._table.lists:
                self.roles[self.among(role.name.lower())] |= role.value
        self.is_listed = np.zeros(len(self.roles), np.bool_)
        """In a list that gives no role."""
        self._lists_of: list[list[str]] = [[] for _ in self.roles]
        for name in self._table.lists.keys() - {"ignored", *(role.name.lower() for role in Role)}:
            self.is_listed |= self.among(name)
            for word in np.flatnonzero(self.among(name)).tolist():
                self._lists_of[word].append(name)
        self._is_cue = self.is_listed | (self.roles != 0)

    def lists_of(self, words: Ints) -> set[str]:
        """The names of such lists that hold one of some words."""
        return {name for word in set(words.tolist()) for name in self._lists_of[word]}

    def find(self, text: FoldedText, entities: Spans) -> tuple[Ints, Ints, Ints]:
        """The start, end and word of each cue outside the entities."""
        codes = text.codes.copy()
        _blank_marks_in_words(codes)
        _spell_minus_signs(codes, entities)
        codes[entities.positions()] = _BLANK
        _join_lines(codes)
        codes[text.documents.end - 1] = NEWLINE
        spans, word = self.lexicon.longest(codes)
        cues = np.flatnonzero(self._is_cue[word])
        return spans.start[cues], spans.end[cues], word[cues]

    def _among(self, cues: int | str) -> Mask:
        """Which words have one of some roles, or are in the list with this name."""
        if not isinstance(cues, str):
            return self.roles & cues != 0
        listed = np.zeros(len(self.words) + 1, np.bool_)
        listed[: len(self._table.words)] = self._table.among(cues)
        return listed


def _blank_marks_in_words(codes: Codes) -> None:
    """The marks in 1.5, L4、5, E.coli and E. coli neither end a sentence nor number an item."""
    marks = np.flatnonzero((codes == ord(".")) | (codes == ord("、")))
    if not len(marks):
        return
    before, after = codes[marks - 1], codes[marks + 1]
    is_in_number = DIGITS[before] & DIGITS[after]
    second_before, second_after = (codes.take(marks + by, mode="wrap") for by in (-2, 2))
    follows_initial = _LETTERS[before] & ~_LETTERS[second_before] & ~DIGITS[second_before]
    name_goes_on = _LETTERS[after] | ((after == SPACE) & _LETTERS[second_after])
    is_in_name = (codes[marks] == ord(".")) & follows_initial & name_goes_on
    codes[marks[is_in_number | is_in_name]] = _BLANK


def _spell_minus_signs(codes: Codes, entities: Spans) -> None:
    """The hyphen of 移动性浊音-， is a result, and becomes the cue −."""
    after = entities.end[codes[entities.end] == ord("-")]
    codes[after[_ENDS_RESULT[codes[after + 1]]]] = ord("−")


def _join_lines(codes: Codes) -> None:
    """A list goes on after a line that ends in 、."""
    after = np.flatnonzero(codes == ord("、")) + 1
    for blank in (SPACE, NEWLINE):
        is_blank = codes[after] == blank
        codes[after[is_blank]] = ord("、")
        after += is_blank
