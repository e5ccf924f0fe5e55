"""Examples for the model of sentence breaks, from books that editors have punctuated."""

import re
import zlib
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import numpy as np

from medner.codes import character_class
from medner.folding import fold
from medner.sources.texts import read_texts
from medner.text.books.reading import read_books
from medner.text.sentences import PUNCTUATION, is_list, split_after

Example = tuple[str, list[int]]

_HELD_OUT_ONE_IN = 20
_PASSAGE_LENGTH = 250
_LONGEST_PHRASE = 24
_LONGEST_MEAN_PHRASE = 8
_MARKS = re.compile(f"[{PUNCTUATION}]+")
# Editors put the mark on either side of a closing bracket. Here it always follows.
_MARK_IN_BRACKET = re.compile(rf"([{PUNCTUATION}])\)")
# Unpunctuated books have none of these either.
_OTHER_SIGNS = re.compile("[《》〈〉“”‘’「」『』\"'·…─—]")


def break_examples(classics_folder: Path, *, held_out: bool) -> Iterator[Example]:
    """Folded passages without their punctuation, and each character that a mark followed.

    A passage's last character is never listed: that break would be too easy to find.
    """
    for book in read_classics(classics_folder, held_out=held_out):
        yield from passages_of(book)


def read_classics(folder: Path, *, held_out: bool) -> Iterator[str]:
    """The held-out books, one in twenty and chosen by name alone, or all the others."""
    return read_texts(
        [
            str(path)
            for path in sorted(Path(folder).glob("*.txt"))
            if (zlib.crc32(path.stem.encode()) % _HELD_OUT_ONE_IN == 0) == held_out
        ]
    )


def passages_of(book: str) -> Iterator[Example]:
    """The examples of one book: none unless it is well punctuated."""
    paragraphs = list(_paragraphs(book))
    phrases = [phrase for paragraph in paragraphs for phrase in paragraph if phrase]
    if sum(map(len, phrases)) > _LONGEST_MEAN_PHRASE * len(phrases):
        return
    passage: list[str] = []
    length = 0
    for paragraph in paragraphs:
        # A last phrase without a mark is a heading, or a line whose end the copy has lost.
        if paragraph[-1] or max(map(len, paragraph)) > _LONGEST_PHRASE:
            continue
        for phrase in filter(None, paragraph):
            passage.append(phrase)
            length += len(phrase)
            if length >= _PASSAGE_LENGTH:
                yield "".join(passage), [end - 1 for end in accumulate(map(len, passage[:-1]))]
                passage, length = [], 0


def _paragraphs(book: str) -> Iterator[list[str]]:
    """Each paragraph of prose, split at its marks."""
    text = read_books(fold([book]), np.array([True])).text
    lines = split_after(text.codes, character_class("\n"))
    for line in text.terms(lines[~is_list(text.codes, lines)]).to_pylist():
        line = _OTHER_SIGNS.sub("", line.strip()).replace(", ", ",")
        yield _MARKS.split(_MARK_IN_BRACKET.sub(r")\1", line))
