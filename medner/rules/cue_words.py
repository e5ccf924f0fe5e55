"""The words of cues.toml, compiled, and where they stand in a text."""

from functools import cache

import numpy as np

from medner.arrays import Codes, Ints, Mask, inner_kernel, kernel
from medner.codes import NEWLINE, SPACE
from medner.folding import FoldedText
from medner.rules.pack import RulePack
from medner.rules.roles import Role
from medner.spans import Spans
from medner.text.lexicon import Lexicon

_BLANK = 0
_POINT, _PAUSE, _COLON, _MINUS = map(ord, ".、:−")
_DASHES = tuple(map(ord, "-—–"))
_HISTORY = ord("史")
_ZERO, _NINE, _A, _Z = map(ord, "09AZ")
_ENDS_RESULT = tuple(map(ord, ",。;、 \n"))


class CueWords:
    """Arrays here go by word: the table's, then the routes and blanks. The last serves MISSING."""

    def __init__(self, rules: RulePack) -> None:
        table = rules["cues"]
        roles = dict.fromkeys(table.words, 0)
        self._lists_of: dict[str, list[str]] = {}
        for name, words in table.lists.items():
            if role := Role.__members__.get(name.upper()):
                roles |= {word: roles[word] | role for word in words}
            elif name != "ignored":
                self._lists_of |= {word: [*self._lists_of.get(word, ()), name] for word in words}
        others = dict.fromkeys(rules["routes"].words, Role.GIVING | Role.ACTIONS)
        others |= {"\n": Role.SENTENCE_ENDS, " ": Role.SPACES | Role.FILLERS}
        roles |= {word: role for word, role in others.items() if word not in roles}
        self.words = list(roles)
        self.roles = np.array([*roles.values(), 0], np.int64)
        self.is_listed = np.array([*(word in self._lists_of for word in self.words), False])
        """In a list that gives no role."""
        self.lexicon = Lexicon(self.words)
        self.among = cache(self._among)
        self._table = table

    def lists_of(self, words: Ints) -> set[str]:
        """The names of the lists that hold some words, each of which `is_listed`."""
        return {name for word in set(words.tolist()) for name in self._lists_of[self.words[word]]}

    def find(self, text: FoldedText, entities: Spans) -> tuple[Spans, Ints]:
        """Each of the words that stands outside the entities."""
        codes = _between_entities(text.codes, entities.start, entities.end)
        codes[text.documents.end - 1] = NEWLINE
        return self.lexicon.longest(codes)

    def _among(self, cues: int | str) -> Mask:
        """Which words have one of some roles, or are in the list with this name."""
        if not isinstance(cues, str):
            return self.roles & cues != 0
        listed = np.zeros(len(self.roles), np.bool_)
        listed[: len(self._table.words)] = self._table.among(cues)
        return listed


@kernel
def _between_entities(text: Codes, entity_start: Ints, entity_end: Ints) -> Codes:
    """The text with its entities blanked out, and each mark as what it means there."""
    codes = text.copy()
    for row in range(len(entity_start)):
        end = entity_end[row]
        codes[entity_start[row] : end] = _BLANK
        _mark_minus(text, codes, end)
    for at in range(len(text)):
        if (text[at] != _POINT and text[at] != _PAUSE) or codes[at] == _BLANK:
            continue
        if _is_in_word(text, at):
            codes[at] = _BLANK
        elif text[at] == _PAUSE:  # A list goes on after a line that ends in 、.
            after = at + 1
            for blank in (SPACE, NEWLINE):
                if codes[after] == blank:
                    codes[after] = _PAUSE
                    after += 1
    return codes


@inner_kernel
def _mark_minus(text: Codes, codes: Codes, entity_end: int) -> None:
    """A dash that is all of an entity's result denies it: 移动性浊音-，高血压史：--."""
    at = entity_end + (text[entity_end] == _HISTORY)
    has_colon = text[at] == _COLON
    at += has_colon
    at += text[at] == SPACE
    if codes[at] not in _DASHES:
        return
    after = at + 1 + (has_colon and text[at + 1] == text[at])
    is_link = not has_colon and text[at - 1] == text[after] == SPACE  # 肺癌 - 术后
    if text[after] in _ENDS_RESULT and not (is_link and text[after + 1] not in _DASHES):
        codes[at] = _MINUS


@inner_kernel
def _is_in_word(text: Codes, at: int) -> bool:
    """The marks in 1.5, L4、5, E.coli and E. coli neither end a sentence nor number an item."""
    if _is_digit(text[at - 1]):
        return _is_digit(text[at + 1])
    if text[at] != _POINT or not _is_letter(text[at - 1]):
        return False
    follows_initial = not _is_letter(text[at - 2]) and not _is_digit(text[at - 2])
    return follows_initial and _is_letter(text[at + 2] if text[at + 1] == SPACE else text[at + 1])


@inner_kernel
def _is_digit(code: int) -> bool:
    return _ZERO <= code <= _NINE


@inner_kernel
def _is_letter(code: int) -> bool:
    return _A <= code <= _Z
