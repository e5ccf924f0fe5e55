"""Finds where each case and each of its visits begins and ends."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from medner.batch import Batch
from medner.codes import NEWLINE, character_class
from medner.rules.books.openings import Opening, Openings
from medner.rules.books.outline import Chapter, Marks, chapters
from medner.rules.pack import RulePack

_COMMENT = re.compile("[㐀-鿿]{0,3}按[:,。 ]?|[【〔]")
_ENDS_SENTENCE = character_class("。)○")
_CHARACTERS_TO_A_HERB = 14
_LONGEST_DIRECTIONS = 40


class Visit(NamedTuple):
    start: int
    end: int
    case_start: int
    number: int


class _Piece(NamedTuple):
    """A line, or a part of one where a case may begin."""

    start: int
    end: int
    is_list: bool
    opens_line: bool


def find_visits(batch: Batch, rules: RulePack) -> list[Visit]:
    if not (batch.is_tcm.any() and batch.are("finding").any()):
        return []
    reader, titles = _Reader(batch, rules), batch.documents["title"].to_pylist()
    by_book = groupby(chapters(batch), key=lambda chapter: chapter.document)
    return [visit for number, book in by_book for visit in reader.visits([*book], titles[number])]


class _Reader:
    def __init__(self, batch: Batch, rules: RulePack) -> None:
        self._text = batch.text.string
        self._herbs = Marks(batch, "herb", "formula")
        self._openings = Openings(batch, rules)
        self._cuts = sorted({*_line_starts(batch), *self._openings.in_mid_line()})
        self._candidates = self._openings.among(np.array([0, *self._cuts[:-1]]))

    def visits(self, book: list[Chapter], title: str | None) -> Iterator[Visit]:
        is_casebook = self._openings.is_casebook(title)
        for chapter in book:
            yield from self._visits(chapter, is_casebook)

    def _visits(self, chapter: Chapter, is_casebook: bool) -> list[Visit]:
        starts = _between(self._candidates, chapter.body, chapter.end)
        openings = {start: self._openings.at(start, chapter.end, is_casebook) for start in starts}
        has_a_case = is_casebook or Opening.CASE in openings.values()
        if not (has_a_case or self._openings.has_plans(chapter.body, chapter.end)):
            return []
        pieces = self._pieces(chapter)
        visits: list[Visit] = []
        is_open = False
        for number, piece in enumerate(pieces):
            follows_list = number > 0 and pieces[number - 1].is_list
            opening = None if piece.is_list else openings.get(piece.start)
            if not (opening or piece.is_list) and (follows_list or not number):
                is_first = not number
                if self._names_nobody(pieces[number:][:8], is_casebook, is_first):
                    opening = Opening.CASE
            if opening is Opening.CASE:
                visits.append(Visit(piece.start, piece.end, piece.start, 1))
            elif opening is Opening.VISIT and visits and (is_open or piece.opens_line):
                visits.append(
                    Visit(piece.start, piece.end, visits[-1].case_start, visits[-1].number + 1)
                )
            elif is_open and self._goes_on(piece, follows_list, is_casebook):
                visits[-1] = visits[-1]._replace(end=piece.end)
            is_open = bool(visits) and visits[-1].end == piece.end
        return visits

    def _pieces(self, chapter: Chapter) -> list[_Piece]:
        cuts = _between(self._cuts, chapter.body + 1, chapter.end)
        pieces = []
        for start, end in pairwise([chapter.body, *cuts, chapter.end]):
            end -= self._text[end - 1] == "\n"
            if start < end:
                pieces.append(
                    _Piece(start, end, self._is_list(start, end), self._text[start - 1] == "\n")
                )
        return pieces

    def _is_list(self, start: int, end: int) -> bool:
        """Of herbs or formulas. A surname such as 朱 may have been taken for one."""
        if not self._herbs.touching(start + 1, start + 3):
            return False
        return _CHARACTERS_TO_A_HERB * len(self._herbs.touching(start, end)) >= end - start

    def _names_nobody(self, pieces: list[_Piece], is_casebook: bool, is_first: bool) -> bool:
        """A physician's own record may be just findings and a plan, and then the herbs."""
        start = pieces[0].start
        if _COMMENT.match(self._text, start):
            return False
        if is_casebook and is_first and self._openings.is_told(start, pieces[-1].end):
            return True
        herbs = next((piece for piece in pieces[1:] if piece.is_list or piece.opens_line), None)
        if not (herbs and herbs.is_list):
            return False
        return self._openings.is_advice(start, herbs.start, is_casebook)

    def _goes_on(self, piece: _Piece, follows_list: bool, is_casebook: bool) -> bool:
        """A case runs on through its lists and their directions. A comment ends it."""
        if _COMMENT.match(self._text, piece.start):
            return False
        are_directions = follows_list and piece.end - piece.start < _LONGEST_DIRECTIONS
        return is_casebook or piece.is_list or are_directions or not piece.opens_line


def _between(places: list[int], start: int, end: int) -> list[int]:
    return places[bisect_left(places, start) : bisect_left(places, end)]


def _line_starts(batch: Batch) -> list[int]:
    """Also of the printed lines that were joined, where a sentence or a list ends there."""
    text = batch.text
    herbs = batch.entities.spans[batch.are("herb")]
    ends_herb, starts_herb = np.zeros((2, len(text) + 1), np.bool_)
    ends_herb[herbs.end] = starts_herb[herbs.start] = True
    joined = np.flatnonzero(np.diff(text.source_index) > 1) + 1
    is_cut = _ENDS_SENTENCE[text.codes[joined - 1]] | (ends_herb[joined] & ~starts_herb[joined])
    return [*joined[is_cut].tolist(), *(np.flatnonzero(text.codes == NEWLINE) + 1).tolist()]
