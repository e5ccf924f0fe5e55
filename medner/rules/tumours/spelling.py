"""A text spelled in letters, one a character, so that a wording is a short regular expression.

右肺低分化腺癌伴肝、骨转移 is spelled `poggghT_o&oMM`.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medner.batch import Batch
from medner.codes import CODE_POINTS
from medner.rules.pack import RulePack
from medner.text.lexicon import Lexicon

Span = tuple[int, int]

_ORGAN, _OTHER = "o", "_"
_OF_WORDS = {
    "tumours": "T",
    "named_tumours": "H",
    "metastases": "M",
    "histologies": "h",
    "grades": "g",
    "qualifiers": "q",
    "positions": "p",
    "nodes": "n",
    "many": "x",
    "lesions": "l",
    "masses": "L",
    "joiners": "&",
    "seen": "s",
    "conclusions": "c",
    "denials": "d",
    "operated": "a",
    "ignored": _OTHER,
}
_OF_CHARACTERS = {
    "1": "0123456789~-/ACLPRST",
    ",": ",:",
    ".": "。;\n\x7f",
    "(": "(",
    ")": ")",
    " ": " ",
}
_ITEM_NUMBER = re.compile(r"[.、](?!\d)(?:(?<=(?<![\d.、CTLS])(?P<number>\d).)|(?<=\.))")
_VERTEBRA = re.compile(r"[CTL](?<![A-Z\d].)\d{1,2}(?![A-Z\d])")
_ANCHORS = re.compile("[THM]")


class Organ(NamedTuple):
    name: str
    word: str
    start: int


class Spelled:
    """One document: its folded text, and its letters."""

    def __init__(
        self, text: str, letters: str, organs: tuple[re.Pattern[str], dict[str, str]], start: int
    ) -> None:
        self.text = text
        self.start = start
        """Of the document in its batch."""
        self._organ_words, self._organ_of = organs
        marked = bytearray(letters, "ascii")
        for number in _ITEM_NUMBER.finditer(text):  # 2. opens a new statement
            marked[number.start()] = marked[number.start() - bool(number["number"])] = ord(".")
        for vertebra in _VERTEBRA.finditer(text):
            marked[vertebra.start() : vertebra.end()] = b"o" * len(vertebra[0])
        self.letters = marked.decode()
        self._backwards = self.letters[::-1]

    def __getitem__(self, span: Span) -> str:
        return self.text[span[0] : span[1]]

    def before(self, wording: re.Pattern[str], at: int) -> dict[str, Span] | None:
        """The named groups of a wording that is written backwards, and ends at `at`."""
        size = len(self.text)
        if not (found := wording.match(self._backwards, size - at)):
            return None
        spans = {name: found.span(name) for name, group in found.groupdict().items() if group}
        return {name: (size - end, size - start) for name, (start, end) in spans.items()}

    def sentence_around(self, at: int) -> Span:
        number = bisect_left(self._stops, at, 1)
        return self._stops[number - 1] + 1, self._stops[number]

    def organs(self, span: Span) -> list[Organ]:
        found = self._organ_words.finditer(self.text, *span)
        return [Organ(self._organ_of.get(word[0], "bone"), word[0], word.start()) for word in found]

    @cached_property
    def _stops(self) -> list[int]:
        return [-1, *(stop.start() for stop in re.finditer(r"\.", self.letters)), len(self.text)]


class Speller:
    def __init__(self, rules: RulePack) -> None:
        organs, words = rules["tumour_organs"], rules["tumour_words"]
        letters = {word: _OF_WORDS[name] for word, name in words.name_of.items()}
        letters |= dict.fromkeys(organs.words, _ORGAN)
        self._lexicon = Lexicon([*letters])
        self._of_words = _as_bytes("".join(letters.values()))
        self._of_characters = np.full(CODE_POINTS, ord(_OTHER), np.uint8)
        for letter, characters in _OF_CHARACTERS.items():
            self._of_characters[[*map(ord, characters)]] = ord(letter)
        self._organs = rules.regex("{tumour_organs}|" + _VERTEBRA.pattern), organs.name_of

    def documents(self, batch: Batch) -> Iterator[Spelled]:
        """The notes that speak of a tumour."""
        if batch.is_tcm.all():
            return
        text = batch.text
        spans, word = self._lexicon.longest(text.codes)
        spelled = self._of_characters.take(text.codes)
        spelled[spans.positions()] = self._of_words[word].repeat(spans.length)
        letters = spelled.tobytes().decode()
        notes = text.documents[~batch.is_tcm]
        for start, end in zip(notes.start.tolist(), notes.end.tolist(), strict=True):
            if _ANCHORS.search(letters, start, end):
                yield Spelled(text.string[start:end], letters[start:end], self._organs, start)


def _as_bytes(letters: str) -> NDArray[np.uint8]:
    return np.frombuffer(letters.encode(), np.uint8)
