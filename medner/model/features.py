"""What a network is told about each character. A feature is columns of ids; 0 is none."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from medner.arrays import Ints
from medner.batch import Batch
from medner.codes import CODE_POINTS, character_class
from medner.model.tags import position_tags
from medner.spans import Spans
from medner.text.lexicon import Lexicon
from medner.text.sentences import PUNCTUATION, split_after

FeatureIds = NDArray[np.int32]
"""By character and column."""

Vocabulary = Mapping[str, int]

ONTOLOGY_TYPES = (
    *("disease", "symptom", "body_part", "imaging", "lab_test", "exam", "procedure", "drug"),
    *("treatment", "syndrome", "cause", "effect", "formula", "herb", "acupoint", "pulse", "tongue"),
)
_TYPES_OF_FORMAT_1 = ONTOLOGY_TYPES[:15]
LATTICE_LENGTHS = range(2, 9)
"""The lattice has a column for the words of each length."""

LONGEST_WORD = 4
"""Longer words count as so long."""

_LONGEST_CLAUSE = 8


@dataclass(frozen=True, slots=True)
class Feature:
    size: int
    ids: Callable[[Batch], NDArray[np.integer]]
    columns: int = 1
    """With several, `ids` is by character and column."""


class Featuriser:
    """The named features of one model, with the vocabularies that it learned."""

    def __init__(self, vocabularies: Mapping[str, Vocabulary]) -> None:
        self.vocabularies = vocabularies
        self._features = {name: FEATURES[name](terms) for name, terms in vocabularies.items()}
        ends = accumulate(self.column_counts)
        self.columns = {
            name: slice(*bounds)
            for name, bounds in zip(vocabularies, pairwise([0, *ends]), strict=True)
        }

    @property
    def sizes(self) -> list[int]:
        return [feature.size for feature in self._features.values()]

    @property
    def column_counts(self) -> list[int]:
        return [feature.columns for feature in self._features.values()]

    def __call__(self, batch: Batch) -> FeatureIds:
        ids = np.empty((len(batch.text), sum(self.column_counts)), np.int32)
        for name, columns in self.columns.items():
            feature = self._features[name]
            ids[:, columns] = feature.ids(batch).reshape(-1, feature.columns)
        return ids


def ngrams(batch: Batch, length: int) -> Spans:
    """The `length` characters from each position."""
    start = np.arange(len(batch.text))
    return Spans(start, np.minimum(start + length, len(start)))


def units(batch: Batch) -> Spans:
    """Spans that cover the text: ontology terms, and words or what is left of them between."""
    terms = batch.matches.spans
    is_bound = np.zeros(len(batch.text) + 1, np.bool_)
    is_bound[batch.words.start] = is_bound[-1] = True
    is_bound[terms.positions()] = False
    is_bound[terms.start] = is_bound[terms.end] = True
    return Spans.between(np.flatnonzero(is_bound))


def _words(batch: Batch) -> Spans:
    return batch.words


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


def _by_word(vocabulary: Vocabulary, cut: Callable[[Batch], Spans] = _words) -> Feature:
    """What the vocabulary says of the word that the character is in."""
    look_up = _look_up(vocabulary)

    def ids(batch: Batch) -> Ints:
        words = cut(batch)
        return np.repeat(look_up(batch, words), words.length)

    return Feature(_size(vocabulary), ids)


def _word_positions(_: Vocabulary, cut: Callable[[Batch], Spans] = _words) -> Feature:
    """The character's place in its word, and the word's length."""

    def ids(batch: Batch) -> Ints:
        words = cut(batch)
        longer = np.minimum(words.length, LONGEST_WORD) - 1
        return position_tags(words) + np.repeat(4 * longer, words.length)

    return Feature(1 + 4 * LONGEST_WORD, ids)


def _lattice(vocabulary: Vocabulary) -> Feature:
    """The listed words that start at the character."""
    look_up = _look_up(vocabulary)

    def ids(batch: Batch) -> Ints:
        return np.stack([look_up(batch, ngrams(batch, n)) for n in LATTICE_LENGTHS], 1)

    return Feature(_size(vocabulary), ids, len(LATTICE_LENGTHS))


def _parts_of_speech(vocabulary: Vocabulary) -> Feature:
    """The word's or, where the dictionary lacks it, the character's own."""
    of_word = _by_word(vocabulary)
    of_character = _characters({term: n for term, n in vocabulary.items() if len(term) == 1})

    def ids(batch: Batch) -> Ints:
        found = of_word.ids(batch)
        return np.where(found, found, of_character.ids(batch))

    return Feature(of_word.size, ids)


def _cues(vocabulary: Vocabulary) -> Feature:
    """The kind of cue word that the character is in."""
    lexicon, kinds = Lexicon(list(vocabulary)), np.array([*vocabulary.values()], np.int64)

    def ids(batch: Batch) -> Ints:
        spans, word = lexicon.longest(batch.text.codes)
        found = np.zeros(len(batch.text), np.int64)
        found[spans.positions()] = np.repeat(kinds[word], spans.length)
        return found

    return Feature(_size(vocabulary), ids)


def _names(vocabulary: Vocabulary) -> Feature:
    """The character's places in the labelled names that cover it, as a set of bits.

    The vocabulary counts each name's labels. In training, where the batch holds them, a label
    doesn't vouch for itself, or the model would never meet a name that the list lacks.
    """
    lexicon, counts = Lexicon(list(vocabulary)), np.array([*vocabulary.values()], np.int64)

    def ids(batch: Batch) -> Ints:
        spans, name = lexicon.every(batch.text.codes)
        labels = batch.entities.spans
        is_label = np.isin(spans.start << 32 | spans.end, labels.start << 32 | labels.end)
        spans = spans[counts[name] > is_label]
        found = np.zeros(len(batch.text), np.int64)
        np.bitwise_or.at(found, spans.positions(), 1 << position_tags(spans) - 1)
        return found + 1

    return Feature(1 + 2**4, ids)


def _clause_positions(_: Vocabulary) -> Feature:
    """How far the character is from the punctuation before it, and from that after it."""
    marks = character_class(PUNCTUATION + "\n")

    def ids(batch: Batch) -> Ints:
        clauses = split_after(batch.text.codes, marks)
        at = np.arange(len(batch.text))
        before = np.minimum(at - clauses.start.repeat(clauses.length), _LONGEST_CLAUSE - 1)
        after = np.minimum(clauses.end.repeat(clauses.length) - 1 - at, _LONGEST_CLAUSE - 1)
        return 1 + np.stack([before, _LONGEST_CLAUSE + after], 1)

    return Feature(1 + 2 * _LONGEST_CLAUSE, ids, 2)


def _clause_edges(vocabulary: Vocabulary) -> Feature:
    """The first and the last character of the clause."""
    marks, characters = character_class(PUNCTUATION + "\n"), _characters(vocabulary)

    def ids(batch: Batch) -> Ints:
        clauses, own = split_after(batch.text.codes, marks), characters.ids(batch)
        first, last = own[clauses.start], own[np.maximum(clauses.end - 2, clauses.start)]
        edges = np.stack([first, np.where(last, characters.size + last, 0)], 1)
        return edges.repeat(clauses.length, 0)

    return Feature(2 * characters.size, ids, 2)


def _ontology(vocabulary: Vocabulary) -> Feature:
    """The character's place in an ontology term, and the term's type.

    The vocabulary lists the types, but is empty in a model of format 1.
    """
    types = tuple(vocabulary) or _TYPES_OF_FORMAT_1

    def ids(batch: Batch) -> Ints:
        known = batch.matches[batch.matches.is_type(*types)]
        number = [types.index(n) if n in types else 0 for n in known.type_names]
        base = np.repeat(4 * np.array(number, np.int64)[known.type], known.spans.length)
        found = np.zeros(len(batch.text), np.int64)
        np.maximum.at(found, known.spans.positions(), base + position_tags(known.spans))
        return found

    return Feature(1 + 4 * len(types), ids)


FEATURES: dict[str, Callable[[Vocabulary], Feature]] = {
    "characters": _characters,
    "bigrams": _bigrams,
    "words": _by_word,
    "word_positions": _word_positions,
    "ontology": _ontology,
    # Its vocabulary gives each word the type and closeness of the nearest ontology term.
    "similarity": _by_word,
    "units": partial(_by_word, cut=units),
    "unit_positions": partial(_word_positions, cut=units),
    "lattice": _lattice,
    # The embeddings hold a bitmap for each glyph id. A Wubi id spells out the keys.
    "glyphs": _characters,
    "wubi": _characters,
    "parts_of_speech": _parts_of_speech,
    "cues": _cues,
    "names": _names,
    # Which of the lists of first, middle and last characters and of one-character names hold it.
    "name_characters": _characters,
    # How close the word's vector is to that of the nearest name, in ten bins.
    "nearest_name": _by_word,
    "clause_positions": _clause_positions,
    "clause_edges": _clause_edges,
}
