"""A character language model in ARPA format, for Jiayan's HMM tokenizer."""

from collections.abc import Iterator

import numpy as np

from medner.arrays import Codes
from medner.training.ngrams import count_ngrams

_ORDER = 4
_DISCOUNT = 0.75
# Rare n-grams would make up most of the file. Each length keeps those seen this often.
_LEAST_COUNT = {1: 1, 2: 2, 3: 3, 4: 3}


def arpa_lines(codes: Codes) -> Iterator[str]:
    """A 4-gram model of folded text, smoothed by interpolated absolute discounting."""
    ngrams = count_ngrams(codes, _ORDER)
    keys = {length: ngrams.frequent(length, least) for length, least in _LEAST_COUNT.items()}
    counts = ngrams.count_of(keys[1], 1)
    unseen = 1 / (counts.sum() + 1)
    probability = {1: counts * unseen}
    backoff: dict[int, np.ndarray] = {_ORDER: np.ones(len(keys[_ORDER]))}
    for length in range(2, _ORDER + 1):
        shorter = keys[length - 1]
        history = np.searchsorted(shorter, ngrams.first(keys[length], length, length - 1))
        rest = np.searchsorted(shorter, ngrams.last(keys[length], length - 1))
        seen = ngrams.count_of(keys[length], length) - _DISCOUNT
        seen /= ngrams.count_of(shorter, length - 1)[history]
        backoff[length - 1] = 1 - np.bincount(history, seen, len(shorter))
        probability[length] = seen + backoff[length - 1][history] * probability[length - 1][rest]

    # The format requires these three. The tokenizer scores no sentence start or end.
    special = [f"{np.log10(unseen):.4f}\t<unk>\n", "-99\t<s>\n", "-99\t</s>\n"]
    yield "\\data\\\n"
    for length in keys:
        yield f"ngram {length}={len(keys[length]) + (len(special) if length == 1 else 0)}\n"
    for length in keys:
        yield f"\n\\{length}-grams:\n"
        yield from special if length == 1 else ()
        logs = (np.log10(values[length]).tolist() for values in (probability, backoff))
        for ngram, log, weight in zip(ngrams.spell(keys[length], length), *logs, strict=True):
            yield f"{log:.4f}\t{' '.join(ngram)}" + (f"\t{weight:.4f}\n" if weight else "\n")
    yield "\n\\end\\\n"
