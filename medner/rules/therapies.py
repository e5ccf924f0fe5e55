"""The treats relation in notes, where the wording says what a drug was for."""

import re

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.codes import character_class
from medner.entities import Relations
from medner.rules.columns import holds, is_among, previous
from medner.rules.cue_words import CueWords
from medner.rules.pack import RulePack
from medner.rules.roles import LIST_MARKS, Role
from medner.rules.tokens import Tokens
from medner.spans import Spans

# Tokens are spelled as letters, so that a wording is a regular expression. Later rows win.
# Besides these, D is a drug, F a finding, _ a few other words, and # anything else.
_LETTERS: tuple[tuple[int | str, str], ...] = (
    (Role.FILLERS | Role.OBJECTS | Role.CURRENT | Role.EARLIER, "_"),
    (Role.PAST_AFTER, "h"),
    (LIST_MARKS, "&"),
    ("relieved", "t"),
    ("treating", "t"),
    (Role.AFTERWARDS, "a"),
    (Role.GIVING, "g"),
    ("reasons", "b"),
    (Role.COMMAS, ","),
)
_DRUGS = "(?P<drugs>D(?:&?D){0,15})"
_FINDINGS = "(?P<findings>F(?:&?F){0,15})"
_WORDINGS = [
    re.compile(pattern)
    for pattern in (
        f"{_DRUGS}[_g]{{0,3}}t{_FINDINGS}(?![&Ft]|_t)",  # 予布洛芬治疗头痛
        f"{_DRUGS}[_g]{{0,3}}a,?_?{_FINDINGS}_?t",  # 口服布洛芬后头痛缓解
        f"b_?(?P<findings>F)_?,?_?g[_g]{{0,2}}{_DRUGS}",  # 因头痛口服布洛芬
        f"(?P<findings>F)(?<![&F]F)h_?,?_?g[_g]{{0,2}}{_DRUGS}",  # 高血压病史十年，口服硝苯地平
    )
]
_IS_NEEDED = character_class("tbh")
"""Each wording has one of these."""
_REACH = 12
_DIGITS = character_class("0123456789")


def link_therapies(batch: Batch, tokens: Tokens, rules: RulePack, assertion: pa.Array) -> Relations:
    """Only what was given treats, and only what the patient has or may have is treated."""
    drugs, findings = batch.entities.is_type("drug"), batch.are("indication")
    letters = rules.compiled(_spell_cues).take(tokens.word)
    pairs = []
    if drugs.any() and findings.any() and _IS_NEEDED.take(letters).any():
        letters[tokens.has(Role.SITE)] = ord("_")
        letters[tokens.of_entity[_asserted(findings, assertion, "present", "possible")]] = ord("F")
        letters[tokens.of_entity[_asserted(drugs, assertion, "present")]] = ord("D")
        spelling, entity = _spell(batch, tokens, letters)
        pairs = [
            (entity[drug], entity[finding])
            for wording in _WORDINGS
            for found in wording.finditer(spelling)
            for drug in range(*found.span("drugs"))
            for finding in range(*found.span("findings"))
            if spelling[drug] == "D" and spelling[finding] == "F"
        ]
    head, tail = np.array(pairs, np.int64).reshape(-1, 2).T
    return Relations("treats", head, tail)


def _asserted(entities: Mask, assertion: pa.Array, *wanted: str) -> Ints:
    (rows,) = entities.nonzero()
    return rows[is_among(assertion.take(rows), *wanted)]


def _spell_cues(rules: RulePack) -> NDArray[np.uint8]:
    words = rules.compiled(CueWords)
    letters = np.full(len(words.roles), ord("#"), np.uint8)
    for cues, letter in _LETTERS:
        letters[words.among(cues)] = ord(letter)
    return letters


def _spell(batch: Batch, tokens: Tokens, words: NDArray[np.uint8]) -> tuple[str, Ints]:
    """The letters of the sentences that name a drug, gaps included, and the entity behind each."""
    sentences = Spans.between(np.append(0, tokens.where(Role.SENTENCE_ENDS) + 1))
    at = sentences[holds(sentences, np.flatnonzero(words == ord("D")))].positions()
    gap = tokens.gap[at]
    gaps = np.where(gap <= _REACH, ord("_"), ord("#")).astype(np.uint8)
    # A dose doesn't part a drug from the next one.
    is_dose = _DIGITS[batch.text.codes.take(tokens.spans.end[at - 1], mode="clip")]
    gaps[(gap == 0) | is_dose & (gap <= _REACH)] = 0

    letters = np.stack([gaps, words[at]], axis=1).ravel()
    (places,) = letters.nonzero()
    is_filler = letters[places] == ord("_")
    places = places[~(is_filler & previous(is_filler))]
    token = at[places // 2]  # Each has two places: its gap's, and its own.
    return letters[places].tobytes().decode(), tokens.entity[token]
