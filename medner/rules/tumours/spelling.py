"""A text spelled in letters, one a character, so that a wording is a short regular expression.

右肺低分化腺癌伴肝、骨转移 is spelled `poggghT_o&oMM`.
"""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from medner.batch import Batch
from medner.codes import CODE_POINTS
from medner.rules.pack import RulePack
from medner.rules.quantities import Place, one_of
from medner.rules.sheet import REMEMBERED
from medner.text.lexicon import Lexicon

LENGTHS = ("CM", "MM", "厘米", "毫米", "公分", "㎝", "㎜")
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
    "origins": "f",
    "operated": "a",
    "excisions": "e",
    "breaks": "b",
    "reports": "r",
    "site_labels": "w",
    "ignored": _OTHER,
}
_OF_CHARACTERS = {
    "1": "0123456789~-/ACLPRST",
    ",": ",:",
    ".": "。;\n\x7f",
    "(": "(<",
    ")": ")>",
    " ": ' "“”',
}
_ITEM_NUMBER = re.compile(r"[.、](?!\d)(?:(?<=(?<![\d.、CTLS颈胸腰骶第])(?P<number>\d).)|(?<=\.))")
_VERTEBRA = re.compile(r"[CTL](?<![A-Z\d].)\d{1,2}(?![A-Z\d])")
_LONGEST_SENTENCE = 160


class Organ(NamedTuple):
    name: str
    word: str
    start: int


class Spelled:
    """One document: its folded text, and its letters."""

    def __init__(self, text: str, letters: bytearray, start: int, speller: "Speller") -> None:
        self.text = text
        self.start = start
        """Of the document in its batch."""
        self.speller = speller
        for number in _ITEM_NUMBER.finditer(text):  # 2. opens a new statement
            letters[number.start()] = letters[number.start() - bool(number["number"])] = ord(".")
        for vertebra in _VERTEBRA.finditer(text):
            letters[vertebra.start() : vertebra.end()] = b"o" * len(vertebra[0])
        self.letters = letters.decode()
        self.has_lengths = any(unit in text for unit in LENGTHS)
        self._backwards = self.letters[::-1]

    def __getitem__(self, place: Place) -> str:
        return self.text[place[0] : place[1]]

    def follows(self, wording: re.Pattern[str], at: int) -> bool:
        """Whether a wording that is written backwards ends at `at`."""
        return wording.match(self._backwards, len(self.text) - at) is not None

    def before(self, wording: re.Pattern[str], at: int) -> dict[str, Place]:
        """The named groups of such a wording, but for the empty ones."""
        size = len(self.text)
        groups = {}
        if found := wording.match(self._backwards, size - at):
            for name in wording.groupindex:
                start, end = found.span(name)
                if start < end:
                    groups[name] = size - end, size - start
        return groups

    def sentence_start(self, at: int) -> int:
        first = max(at - _LONGEST_SENTENCE, 0)
        return max(self.letters.rfind(".", first, at) + 1, first)

    def sentence_end(self, at: int, reach: int) -> int:
        stop = self.letters.find(".", at, at + reach)
        return stop if stop >= 0 else min(at + reach, len(self.text))

    def organs(self, place: Place) -> list[Organ]:
        """Their starts count from that of the place."""
        return self.speller.organs(self.text[place[0] : place[1]])


class Speller:
    def __init__(self, rules: RulePack) -> None:
        self._organs, self._words = rules["tumour_organs"], rules["tumour_words"]
        heads = ("tumours", "named_tumours", "metastases")
        self._heads = Lexicon([word for name in heads for word in self._words[name]])
        self.organs = lru_cache(REMEMBERED)(self._find_organs)

    def documents(self, batch: Batch) -> Iterator[Spelled]:
        """The notes that speak of a tumour."""
        text = batch.text
        if batch.is_tcm.all() or not len(heads := self._heads.longest(text.codes)[0]):
            return
        has_head = np.zeros(len(batch.is_tcm), np.bool_)
        has_head[text.document_of(heads.start)] = True
        notes = text.documents[has_head & ~batch.is_tcm]
        letters, at = self._spell(text.codes[notes.positions()]), 0
        for start, end in zip(notes.start.tolist(), notes.end.tolist(), strict=True):
            yield Spelled(text.string[start:end], letters[at : at + end - start], start, self)
            at += end - start

    def _spell(self, codes: np.ndarray) -> bytearray:
        lexicon, of_words, of_characters = self._alphabet
        spans, word = lexicon.longest(codes)
        letters = of_characters.take(codes)
        letters[spans.positions()] = of_words[word].repeat(spans.length)
        return bytearray(letters.data)

    @cached_property
    def _alphabet(self) -> tuple[Lexicon, np.ndarray, np.ndarray]:
        """The words, the letter of each, and that of each character outside them."""
        letters = {word: _OF_WORDS[name] for word, name in self._words.name_of.items()}
        letters |= dict.fromkeys(self._organs.words, _ORGAN)
        of_characters = np.full(CODE_POINTS, ord(_OTHER), np.uint8)
        for letter, characters in _OF_CHARACTERS.items():
            of_characters[[*map(ord, characters)]] = ord(letter)
        of_words = np.array([*map(ord, letters.values())], np.uint8)
        return Lexicon([*letters]), of_words, of_characters

    @cached_property
    def _organ_word(self) -> re.Pattern[str]:
        return re.compile(f"{one_of(self._organs.words)}|{_VERTEBRA.pattern}")

    def _find_organs(self, words: str) -> list[Organ]:
        organ_of, found = self._organs.name_of, self._organ_word.finditer(words)
        return [Organ(organ_of.get(word[0], "bone"), word[0], word.start()) for word in found]
