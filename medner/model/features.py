"""What a network is told about each character. Every feature is one id a character; 0 is none."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from medner.arrays import Ints
from medner.batch import Batch
from medner.model.tags import position_tags
from medner.spans import Spans
from medner.text.codes import CODE_POINTS
from medner.text.lexicon import Lexicon

FeatureIds = NDArray[np.int32]
"""By character and feature."""

Vocabulary = Mapping[str, int]

ONTOLOGY_TYPES = (
    *("disease", "symptom", "body_part", "imaging", "lab_test", "exam", "procedure", "drug"),
    *("treatment", "syndrome", "cause", "effect", "formula", "herb", "acupoint"),
)
_LONGEST_WORD = 4


@dataclass(frozen=True, slots=True)
class Feature:
    size: int
    ids: Callable[[Batch], NDArray[np.integer]]


class Featuriser:
    """The named features of one model, with the vocabularies that it learned."""

    def __init__(self, vocabularies: Mapping[str, Vocabulary]) -> None:
        self.vocabularies = vocabularies
        self._features = [FEATURES[name](terms) for name, terms in vocabularies.items()]

    @property
    def sizes(self) -> list[int]:
        return [feature.size for feature in self._features]

    def __call__(self, batch: Batch) -> FeatureIds:
        ids = np.empty((len(batch.text), len(self._features)), np.int32)
        for column, feature in enumerate(self._features):
            ids[:, column] = feature.ids(batch)
        return ids


def ngrams(batch: Batch, length: int) -> Spans:
    """The `length` characters from each position."""
    start = np.arange(len(batch.text))
    return Spans(start, np.minimum(start + length, len(start)))


def _size(vocabulary: Vocabulary) -> int:
    return max(vocabulary.values(), default=0) + 1


def _look_up(vocabulary: Vocabulary) -> Callable[[Batch, Spans], Ints]:
    lexicon = Lexicon(list(vocabulary))
    ids = np.array([*vocabulary.values(), 0])  # the last serves terms that are missing
    return lambda batch, spans: ids[lexicon.lookup(batch.text.codes, spans)]


def _characters(vocabulary: Vocabulary) -> Feature:
    table = np.zeros(CODE_POINTS, np.int32)
    table[list(map(ord, vocabulary))] = list(vocabulary.values())
    return Feature(_size(vocabulary), lambda batch: table.take(batch.text.codes))


def _bigrams(vocabulary: Vocabulary) -> Feature:
    """The character together with the next."""
    look_up = _look_up(vocabulary)
    return Feature(_size(vocabulary), lambda batch: look_up(batch, ngrams(batch, 2)))


def _by_word(vocabulary: Vocabulary) -> Feature:
    """What the vocabulary says of the word that the character is in."""
    look_up = _look_up(vocabulary)
    return Feature(
        _size(vocabulary), lambda batch: np.repeat(look_up(batch, batch.words), batch.words.length)
    )


def _word_positions(_: Vocabulary) -> Feature:
    """The character's place in its word, and the word's length."""

    def ids(batch: Batch) -> Ints:
        length = batch.words.length
        longer = np.minimum(length, _LONGEST_WORD) - 1
        return position_tags(batch.words) + np.repeat(4 * longer, length)

    return Feature(1 + 4 * _LONGEST_WORD, ids)


def _ontology(_: Vocabulary) -> Feature:
    """The character's place in an ontology term, and the term's type."""

    def ids(batch: Batch) -> Ints:
        known = batch.matches[batch.matches.is_type(*ONTOLOGY_TYPES)]
        number = [ONTOLOGY_TYPES.index(n) if n in ONTOLOGY_TYPES else 0 for n in known.type_names]
        base = np.repeat(4 * np.array(number, np.int64)[known.type], known.spans.length)
        found = np.zeros(len(batch.text), np.int64)
        np.maximum.at(found, known.spans.positions(), base + position_tags(known.spans))
        return found

    return Feature(1 + 4 * len(ONTOLOGY_TYPES), ids)


FEATURES: dict[str, Callable[[Vocabulary], Feature]] = {
    "characters": _characters,
    "bigrams": _bigrams,
    "words": _by_word,
    "word_positions": _word_positions,
    "ontology": _ontology,
    # Its vocabulary gives each word the type and closeness of the nearest ontology term.
    "similarity": _by_word,
}
