"""Counts of the character n-grams in a large text."""

from dataclasses import dataclass

import numpy as np

from medner.arrays import Codes, Ints, Mask
from medner.folding import IS_HAN


@dataclass(frozen=True, slots=True)
class Ngrams:
    """Each n-gram is one number, with a digit for each character. Digit 0 is any other sign."""

    characters: Codes
    """The character that each digit stands for."""
    bits: int
    keys: dict[int, Ints]
    """Sorted, by length."""
    counts: dict[int, Ints]

    def first(self, keys: Ints, length: int, count: int) -> Ints:
        return keys >> self.bits * (length - count)

    def last(self, keys: Ints, count: int) -> Ints:
        return keys & ((1 << self.bits * count) - 1)

    def count_of(self, keys: Ints, length: int) -> Ints:
        """The counts of n-grams that are known to occur."""
        return self.counts[length][np.searchsorted(self.keys[length], keys)]

    def frequent(self, length: int, least_count: int) -> Ints:
        """The n-grams of Han characters alone that occur often enough."""
        keys = self.keys[length][self.counts[length] >= least_count]
        return keys[self._digits(keys, length).all(axis=1)]

    def spell(self, keys: Ints, length: int) -> list[str]:
        return self.characters[self._digits(keys, length)].view(f"U{length}").ravel().tolist()

    def _digits(self, keys: Ints, length: int) -> Ints:
        return self.last(keys[:, None] >> self.bits * np.arange(length - 1, -1, -1), 1)


def count_ngrams(codes: Codes, longest: int) -> Ngrams:
    """Count n-grams up to a length. The longer it is, the more rare characters are left out."""
    bits = 63 // longest
    frequency = np.bincount(codes, minlength=len(IS_HAN)) * IS_HAN
    common = np.argsort(-frequency, kind="stable")[: min((1 << bits) - 1, (frequency > 0).sum())]
    characters = np.append(0, common).astype(np.int32)
    digit_of = np.zeros(len(IS_HAN), np.int32)
    digit_of[common] = np.arange(1, len(characters))
    digits = np.append(digit_of.take(codes), np.zeros(longest, np.int32))

    keys = np.zeros(len(codes), np.int64)
    for step in range(longest):
        keys <<= bits
        keys |= digits[step : step + len(codes)]
    keys.sort()
    ngrams = Ngrams(characters, bits, {}, {})
    for length in range(longest, 0, -1):
        starts = np.flatnonzero(_opens_run(keys))
        ngrams.keys[length] = keys[starts]
        ngrams.counts[length] = np.diff(starts, append=len(keys))
        keys >>= bits
    return ngrams


def _opens_run(keys: Ints) -> Mask:
    return np.append(True, keys[1:] != keys[:-1])
