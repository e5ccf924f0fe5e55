"""The treats relation in notes, where the wording says what a drug was for."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.entities import Relations
from medner.rules.cue_words import DIGITS, CueWords
from medner.rules.pack import RulePack
from medner.rules.roles import LIST_MARKS, Role
from medner.rules.tokens import Tokens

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
_CUES = ("relieved", "treating", "reasons")
"""Each wording needs one of these, or a word of history."""
_REACH = 12


def link_therapies(batch: Batch, tokens: Tokens, rules: RulePack, assertion: pa.Array) -> Relations:
    """Only what was given treats, and only what the patient has or may have is treated."""
    is_drug = batch.entities.is_type("drug")
    is_finding = batch.are("indication")
    pairs: list[tuple[int, int]] = []
    has_cue = tokens.uses(Role.PAST_AFTER) or any(map(tokens.uses, _CUES))
    if has_cue and is_drug.any() and is_finding.any():
        is_drug &= _is_one_of(assertion, "present")
        is_finding &= _is_one_of(assertion, "present", "possible")
        spelling, entity = _spell(batch, tokens, rules, is_drug, is_finding)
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


def _is_one_of(strings: pa.Array, *wanted: str) -> Mask:
    return pc.is_in(strings, pa.array(wanted, pa.string())).to_numpy(zero_copy_only=False)


def _spell_cues(rules: RulePack) -> NDArray[np.uint8]:
    words = rules.compiled(CueWords)
    letters = np.full(len(words.roles), ord("#"), np.uint8)
    for cues, letter in _LETTERS:
        letters[words.among(cues)] = ord(letter)
    return letters


def _spell(
    batch: Batch, tokens: Tokens, rules: RulePack, is_drug: Mask, is_finding: Mask
) -> tuple[str, Ints]:
    """The letters, and the entity behind each."""
    gaps = np.full(len(tokens.roles), ord("#"), np.uint8)
    words = rules.compiled(_spell_cues)[tokens.word]
    words[tokens.has(Role.SITE)] = ord("_")
    words[tokens.of_entity[is_finding]] = ord("F")
    words[tokens.of_entity[is_drug]] = ord("D")
    gaps[tokens.gap <= _REACH] = ord("_")
    # A dose doesn't part a drug from the next one.
    is_dose = np.append(False, DIGITS[batch.text.codes[tokens.spans.end[:-1]]])
    gaps[(tokens.gap == 0) | is_dose & (tokens.gap <= _REACH)] = 0

    letters = np.stack([gaps, words], axis=1).ravel()
    places = np.flatnonzero(letters)
    spelled = letters[places]
    is_filler = spelled == ord("_")
    is_repeat = is_filler & np.append(False, is_filler[:-1])
    token = places[~is_repeat] // 2  # Each has two places: its gap's, and its own.
    return spelled[~is_repeat].tobytes().decode(), tokens.entity[token]
