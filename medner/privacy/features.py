"""What the tagger sees at each character: columns of small numbers, and templates over them."""

from enum import IntEnum, auto
from functools import cache
from typing import NamedTuple
from zlib import crc32

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from medner.arrays import Codes, Ints, Mask
from medner.folding import IS_HAN, FoldedText, fold_terms
from medner.privacy.identifiers import words
from medner.spans import Spans, first_after, last_before
from medner.text.lexicon import Lexicon
from medner.text.words import modern_segmenter, package_folder

PAIR_SLOTS = 1 << 20
LAST_CHARACTER = 0xFFFF
UNUSED = -1
_NEAR = 6
_LONGEST_NAME = 16
_WORD_GRADES = (1, 10, 100, 1_000, 10_000)


class Column(IntEnum):
    CHARACTER = 0
    SURNAME = auto()
    """How common a surname the character is. Digits, letters and marks have classes too."""
    GIVEN = auto()
    """How typical it is of given names."""
    FAMILIAR = auto()
    """How often it stands before the next character in medical text."""
    TOWN = auto()
    """Whether it and the next character open the name of a city or county."""
    WORD = auto()
    SPEECH = auto()
    """Its word's part of speech, and its place in the word."""
    COMMON = auto()
    """How common its word is, how long, and its place in the word."""
    CUE = auto()
    TERM = auto()
    """Its place in a term of the ontology."""
    WORD_BEFORE = auto()
    WORD_AFTER = auto()
    CUE_BEFORE = auto()
    """The last cue, if it is near, and how far back it ends."""
    CUE_AFTER = auto()
    ENDING = auto()
    """The next 医院, 镇 or the like in the clause."""
    FROM_MARK = auto()
    TO_MARK = auto()
    AFTER_MARK = auto()
    """The mark that ends the clause, if it is near, and the character after it."""
    MARKS = auto()
    """Those on both sides of a short clause."""


def _templates() -> list[list[tuple[Column, int]]]:
    """Each is some columns, at some distances from the character, whose values make one feature."""
    c = Column
    surname, given, familiar = (c.SURNAME, 0), (c.GIVEN, 0), (c.FAMILIAR, 0)
    return [
        [],
        *([(c.CHARACTER, at)] for at in range(-3, 4)),
        *([(c.CHARACTER, at), (c.CHARACTER, at + 1)] for at in range(-3, 3)),
        [(c.CHARACTER, -1), (c.CHARACTER, 0), (c.CHARACTER, 1)],
        *(
            [(column, 0)]
            for column in (c.WORD, c.WORD_BEFORE, c.WORD_AFTER, c.CUE_BEFORE, c.CUE_AFTER)
        ),
        *([(column, at)] for column in (c.SPEECH, c.CUE) for at in (-1, 0, 1)),
        *([(c.SURNAME, at), (c.GIVEN, at + 1), (c.GIVEN, at + 2)] for at in (-2, -1, 0)),
        *([(c.FAMILIAR, at), (c.FAMILIAR, at + 1), (c.FAMILIAR, at + 2)] for at in (-2, -1, 0)),
        *([(c.TOWN, at), (c.FAMILIAR, at), (c.SPEECH, 0)] for at in (-1, 0)),
        [(c.TOWN, 0), (c.CHARACTER, -1)],
        [(c.TOWN, -1), (c.CHARACTER, 1)],
        [(c.CUE_BEFORE, 0), (c.CUE_AFTER, 0)],
        [(c.SPEECH, -1), (c.SPEECH, 0)],
        [(c.SPEECH, 0), (c.SPEECH, 1)],
        [(c.TERM, -1), (c.TERM, 0), (c.TERM, 1)],
        [surname, (c.FAMILIAR, -1), familiar],
        [given, (c.FAMILIAR, -1), familiar],
        [surname, (c.CHARACTER, -1)],
        [surname, (c.CHARACTER, 1)],
        [given, (c.CHARACTER, 1)],
        [surname, (c.SPEECH, 0)],
        [surname, (c.CUE_BEFORE, 0)],
        [surname, (c.CUE_AFTER, 0)],
        [surname, (c.FROM_MARK, 0), (c.TO_MARK, 0)],
        [(c.CUE_BEFORE, 0), (c.TO_MARK, 0)],
        [(c.CUE_BEFORE, 0), familiar],
        [(c.CUE_AFTER, 0), (c.FROM_MARK, 0)],
        [(c.AFTER_MARK, 0), (c.TO_MARK, 0)],
        [(c.AFTER_MARK, 0), (c.TO_MARK, 0), (c.FROM_MARK, 0)],
        *([(c.SURNAME, at), given, (c.TO_MARK, 0)] for at in (-2, -1, 0)),
        [(c.MARKS, 0), (c.FROM_MARK, 0), (c.TO_MARK, 0)],
        [(c.MARKS, 0), (c.TO_MARK, 0), familiar],
        [(c.COMMON, -1), (c.COMMON, 0), (c.COMMON, 1)],
        [surname, (c.COMMON, 0), familiar],
        [given, (c.COMMON, 0), (c.FAMILIAR, -1)],
        [surname, (c.SPEECH, -1), familiar],
        [given, (c.SPEECH, 1), (c.FAMILIAR, -1)],
        [(c.ENDING, 0), (c.FAMILIAR, -1), familiar],
        [(c.ENDING, 0), (c.CHARACTER, -1)],
        [(c.ENDING, 0), (c.SPEECH, 0)],
        [(c.ENDING, 0), (c.CUE, 0)],
    ]


def _as_array(templates: list[list[tuple[Column, int]]]) -> Ints:
    """By template and part, a column and a distance. The first part is the template's number."""
    padded = (
        [(number, 0), *parts, *[(UNUSED, 0)] * (3 - len(parts))]
        for number, parts in enumerate(templates)
    )
    return np.array(list(padded), np.int64)


TEMPLATES = _as_array(_templates())


class Knowledge(NamedTuple):
    """Grades from 0 up, counted before training."""

    surnames: NDArray[np.uint8]
    given_names: NDArray[np.uint8]
    pairs: NDArray[np.uint8]
    towns: Mask
    """Both by `pair_slots`."""


class Dictionary(NamedTuple):
    """jieba's words, folded."""

    words: pa.Array
    counts: Ints
    speech: pa.DictionaryArray
    lexicon: Lexicon


@cache
def dictionary() -> Dictionary:
    rows = csv.read_csv(
        package_folder("jieba") / "dict.txt",
        csv.ReadOptions(column_names=["word", "count", "speech"], use_threads=False),
        csv.ParseOptions(delimiter=" ", quote_char=False),
    ).sort_by([("count", "descending")])
    folded, speech = fold_terms(rows["word"]), rows["speech"].combine_chunks().dictionary_encode()
    return Dictionary(folded, rows["count"].to_numpy(), speech, Lexicon(folded))


def pair_slots(codes: Codes) -> Ints:
    """Where each character, with the one after it, is counted."""
    first, second = codes.astype(np.int64), np.roll(codes, -1).astype(np.int64)
    return (first * 40_503 + second * 2_654_435) % (PAIR_SLOTS - 3)


def columns(text: FoldedText, terms: Spans, knowledge: Knowledge) -> Ints:
    """By character and Column. `terms` are the ontology's matches."""
    codes, here = text.codes, np.arange(len(text))
    is_digit = (codes >= ord("0")) & (codes <= ord("9"))
    is_letter = (codes >= ord("A")) & (codes <= ord("Z"))
    was_small = is_letter & (text.source_codes[text.source_index] == codes - ord("A") + ord("a"))
    is_han = IS_HAN[codes]
    is_mark = ~(is_han | is_digit | is_letter | (codes == ord("·")))
    shape = np.select([is_han, is_digit, was_small, is_letter], [0, 10, 11, 12], 13)
    listed = np.minimum(codes, LAST_CHARACTER)

    table = np.zeros((len(codes), len(Column)), np.int64)
    table[:, Column.CHARACTER] = characters = np.where(is_digit, ord("0"), codes)
    table[:, Column.SURNAME] = shape + knowledge.surnames[listed]
    table[:, Column.GIVEN] = shape + knowledge.given_names[listed]
    is_pair, pairs = is_han & np.roll(is_han, -1), pair_slots(codes)
    table[:, Column.FAMILIAR] = np.where(is_pair, knowledge.pairs[pairs], 9)
    table[:, Column.TOWN] = is_pair & knowledge.towns[pairs]
    table[terms.positions(), Column.TERM] = _places_in(terms)

    marks = np.flatnonzero(is_mark)  # Each document ends in one.
    last_mark, next_mark = last_before(marks, here), first_after(marks, here, 0)
    table[:, Column.FROM_MARK] = np.minimum(here - last_mark, _NEAR)
    table[:, Column.TO_MARK] = np.minimum(next_mark - here, _NEAR)
    following = np.roll(characters, -1)
    following[text.documents.end - 1] = 0
    after_mark = characters[next_mark] * np.int64(LAST_CHARACTER) + following[next_mark]
    table[:, Column.AFTER_MARK] = np.where(next_mark - here < _NEAR, after_mark, 0)
    both_marks = codes[last_mark] * np.int64(LAST_CHARACTER) + codes[next_mark]
    table[:, Column.MARKS] = np.where(next_mark - last_mark <= _NEAR + 1, both_marks, 0)

    document = text.document_of(here)
    _add_words(table, text, document)
    _add_cues(table, text, document, next_mark)
    return table


def _places_in(spans: Spans) -> Ints:
    """For each position of each span: 1 inside, 2 first, 3 last and 4 both."""
    positions, length = spans.positions(), spans.length
    is_first = positions == spans.start.repeat(length)
    is_last = positions == spans.end.repeat(length) - 1
    return 1 + is_first + 2 * is_last


def _add_words(table: Ints, text: FoldedText, document: Ints) -> None:
    starts: Mask = np.zeros(len(text) + 1, np.bool_)
    starts[-1] = True
    modern_segmenter().mark_starts(text.codes, text.documents, starts)
    spans, known = Spans.between(np.flatnonzero(starts)), dictionary()
    entry = known.lexicon.lookup(text.codes, spans)
    word = np.where(entry < 0, -table[spans.start, Column.CHARACTER], entry + 1)
    speech = np.where(entry < 0, 0, known.speech.indices.to_numpy()[entry] + 1)
    is_first = np.diff(document[spans.start], prepend=-1) > 0
    places = _places_in(spans)
    table[:, Column.WORD] = 5 * word.repeat(spans.length) + places
    table[:, Column.SPEECH] = 5 * speech.repeat(spans.length) + places
    common = np.digitize(np.where(entry < 0, 0, known.counts[entry]), _WORD_GRADES)
    common = 4 * common + np.minimum(spans.length, 3)
    table[:, Column.COMMON] = 5 * common.repeat(spans.length) + places
    before, after = np.roll(word, 1) * ~is_first, np.roll(word * ~is_first, -1)
    table[:, Column.WORD_BEFORE] = 5 * before.repeat(spans.length) + places
    table[:, Column.WORD_AFTER] = 5 * after.repeat(spans.length) + places


@cache
def _cue_lists() -> Ints:
    """For each cue, a number that stands for its list."""
    cues = words()["cues"]
    return np.array([crc32(cues.name_of[word].encode()) for word in cues.words])


def _add_cues(table: Ints, text: FoldedText, document: Ints, next_mark: Ints) -> None:
    cues, here = words()["cues"], np.arange(len(text))
    spans, cue = cues.lexicon.longest(text.codes)
    if not len(spans):
        return
    kind = _cue_lists()[cue]
    table[spans.positions(), Column.CUE] = 5 * kind.repeat(spans.length) + _places_in(spans)

    last = np.maximum(spans.end.searchsorted(here, side="right") - 1, 0)
    coming = np.minimum(spans.start.searchsorted(here, side="right"), len(spans) - 1)
    for column, row, distance in (
        (Column.CUE_BEFORE, last, here - spans.end[last]),
        (Column.CUE_AFTER, coming, spans.start[coming] - here - 1),
    ):
        is_near = (distance >= 0) & (distance < _NEAR) & (document[spans.start[row]] == document)
        table[:, column] = np.where(is_near, _NEAR * kind[row] + distance, 0)

    is_ending = cues.among("institution", "locality", "premises")[cue]
    ends, kinds = np.append(spans.end[is_ending], 2 * len(text)), np.append(kind[is_ending], 0)
    ending = ends.searchsorted(here, side="right")
    distance = ends[ending] - here
    is_reached = (ends[ending] <= next_mark) & (distance <= _LONGEST_NAME)
    table[:, Column.ENDING] = np.where(is_reached, 2 * kinds[ending] + (distance > _NEAR), 0)
