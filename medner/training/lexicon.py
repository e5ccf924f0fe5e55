"""Mines the words of the TCM classics, which are added to Jiayan's dictionary.

python -m medner.training.lexicon CLASSICS_FOLDER
"""

import argparse
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Codes, Ints
from medner.codes import character_class, to_strings
from medner.folding import IS_HAN, fold
from medner.spans import Spans
from medner.text.books.reading import read_books
from medner.text.sentences import split_after
from medner.text.words import TCM_DICTIONARY, Segmenter
from medner.training.breaks import read_classics
from medner.training.ngrams import Ngrams, count_ngrams

_LONGEST_WORD = 4
_LEAST_COHESION = {2: 5, 3: 50, 4: 250}
"""How many times more often than by chance the two halves of any split must meet."""
_LEAST_ENTROPY = 1.3
_FUNCTION_WORDS = frozenset(
    "之者也而以其则乃亦矣焉哉乎所或皆于与及此故为曰云谓即若又各每用如是有在俱"
)
_NUMERALS = frozenset("一二三四五六七八九十半")
_UNITS = frozenset("两钱分斤升合枚个盏")


def mine_lexicon(books: Iterable[str], *, least_count: int = 50) -> dict[str, int]:
    """Words and their counts: strings that hold together and turn up in many contexts."""
    codes = np.concatenate([read_books(fold([b]), np.array([True])).text.codes for b in books])
    ngrams = count_ngrams(codes, _LONGEST_WORD + 1)
    counts: dict[str, int] = {}
    for length in range(1, _LONGEST_WORD + 1):
        keys = ngrams.frequent(length, least_count)
        if length > 1:
            keys = keys[_cohesion(ngrams, keys, length) >= _LEAST_COHESION[length]]
            keys = keys[_entropy(ngrams, keys, length) >= _LEAST_ENTROPY]
        found = zip(ngrams.spell(keys, length), ngrams.count_of(keys, length).tolist(), strict=True)
        counts |= {word: count for word, count in found if _may_be_word(word)}
    # A string's count includes its uses inside longer words. Segmenting takes those out.
    for _ in range(2):
        counts = {word: n for word, n in _recount(codes, counts).items() if n >= least_count}
    return counts


def _cohesion(ngrams: Ngrams, keys: Ints, length: int) -> np.ndarray:
    by_chance = [
        ngrams.count_of(ngrams.first(keys, length, cut), cut)
        * ngrams.count_of(ngrams.last(keys, length - cut), length - cut)
        for cut in range(1, length)
    ]
    return ngrams.count_of(keys, length) * ngrams.counts[1].sum() / np.max(by_chance, axis=0)


def _entropy(ngrams: Ngrams, keys: Ints, length: int) -> np.ndarray:
    """How freely each n-gram's neighbour varies, on the side where it varies less."""
    longer, counts = ngrams.keys[length + 1], ngrams.counts[length + 1]
    sides = (
        (ngrams.first(longer, length + 1, length), ngrams.last(longer, 1)),
        (ngrams.last(longer, length), ngrams.first(longer, length + 1, 1)),
    )
    entropies = []
    for inner, neighbour in sides:
        rows = pc.index_in(pa.array(inner), pa.array(keys)).fill_null(-1).to_numpy()
        found = rows >= 0
        # Every punctuation mark counts as a neighbour never seen before.
        repeats = np.where(neighbour[found] == 0, 1, counts[found])
        weight = np.bincount(rows[found], counts[found] * np.log(repeats), len(keys))
        total = ngrams.count_of(keys, length)
        entropies.append(np.log(total) - weight / total)
    return np.minimum(*entropies)


def _may_be_word(string: str) -> bool:
    is_phrase = len(string) > 1 and not _FUNCTION_WORDS.isdisjoint(string[0] + string[-1])
    has_dose = len(string) > 2 and string[-2] in _NUMERALS and string[-1] in _UNITS
    return not (is_phrase or has_dose)


def _recount(codes: Codes, counts: dict[str, int]) -> dict[str, int]:
    segmenter = Segmenter(pa.array(list(counts)), np.array(list(counts.values())))
    starts = np.zeros(len(codes) + 1, np.bool_)
    segmenter.mark_starts(codes, split_after(codes, character_class("。\n")), starts)
    words = Spans.between(np.append(np.flatnonzero(starts), len(codes)))
    found = to_strings(codes, words[IS_HAN[codes[words.start]]]).value_counts()
    return dict(zip(found.field(0).to_pylist(), found.field(1).to_pylist(), strict=True))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("classics", type=Path, help="a folder of books")
    lexicon = mine_lexicon(read_classics(parser.parse_args().classics, held_out=False))
    ranked = sorted(lexicon.items(), key=lambda entry: (-entry[1], entry[0]))
    TCM_DICTIONARY.write_text("".join(f"{word},{count}\n" for word, count in ranked), "utf-8")
