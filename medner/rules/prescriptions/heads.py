"""Gives each ingredient list the name that is its own."""

import numpy as np

from medner.arrays import Ints, Mask
from medner.codes import NEWLINE, character_class
from medner.rules.columns import NONE, Groups, pick, preceding
from medner.rules.prescriptions.names import FILLER, Names
from medner.rules.prescriptions.page import Page
from medner.rules.prescriptions.tokens import Kind, Tokens, beside
from medner.spans import Spans, is_at, last_before, runs

_LONGEST_PREAMBLE = 600
_LONGEST_RECIPE_PREAMBLE = 150
_ANNOUNCES = character_class("方:")
_ENUMERATES = character_class(" 、")
_ELSEWHERE = np.array([*map(ord, "(方见")])


def find_heads(page: Page, names: Names, lists: Spans, tokens: Tokens) -> Ints:
    """For each list, the row of its name, or NONE. No name serves two lists.

    In order of preference: a name that announces the list (桂枝汤方：), the title above it, a name
    just before it (宜桂枝汤。方十二。), and the name that the paragraph above is about.
    """
    spans = names.spans
    if not len(spans) or not len(lists):
        return np.full(len(lists), NONE)

    def latest(wanted: Mask, floor: Ints) -> Ints:
        rows = np.flatnonzero(wanted)
        row = pick(rows, spans.end[rows].searchsorted(lists.start, side="right") - 1, NONE)
        return np.where(spans.start[row] >= floor, row, NONE)

    floor = np.maximum(preceding(lists.end, 0), lists.start - _LONGEST_PREAMBLE)
    for marks in (page.breaks, names.cues("others").start):
        floor = np.maximum(floor, last_before(marks, lists.start))
    nearest = latest(np.ones(len(spans), np.bool_), floor)
    is_adjacent = (nearest != NONE) & _is_adjacent(page, names, nearest, lists)
    is_announced = is_adjacent & _ANNOUNCES[page.body[spans.end[nearest]]]

    # Directions before the list mean that an earlier name's own prescription has gone by.
    directions = _directions(page, tokens)
    directions = directions[spans.containing(directions) == NONE]  # The 水丸 of 导水丸.
    floor = np.maximum(floor, last_before(directions, lists.start))
    # Under a formula's name, 李侍郎方 only says whose it is.
    proper = latest(names.is_title & names.has_form, floor)
    title = np.where(proper != NONE, proper, latest(names.is_title, floor))
    is_announced &= names.has_form[nearest] | (proper == NONE)
    line = page.line_of(lists.start).start
    floor = np.maximum(floor, page.line_of(line - 1).start)
    subject = latest(names.is_prescribed | names.opens_line, floor)
    is_subject = (subject == nearest) & (line == lists.start)

    choices = [is_announced, title != NONE, is_adjacent | is_subject]
    head = np.select(choices, [nearest, title, nearest], NONE)
    # Under several names in a row, a list may be that of any.
    joint = np.where(is_at(spans.start - 1, spans.end), page.body[spans.start - 1], 0)
    # The list of 四君子汤合四物汤 goes to the first.
    combined = Groups(joint != ord("合"))
    has_head = (head != NONE) & ~_ENUMERATES[joint[head]] & ~_are_elsewhere(page, spans)[head]
    return np.where(has_head, combined.first[combined.of[head]], NONE)


def _are_elsewhere(page: Page, names: Spans) -> Mask:
    """Which names are followed by (方见…), and so have their list in another place."""
    end = names.end + (page.body[names.end] == NEWLINE)  # A heading has a line to itself.
    after = page.text.codes.take(end[:, None] + np.arange(len(_ELSEWHERE)), mode="clip")
    return (after == _ELSEWHERE).all(axis=1)


def _directions(page: Page, tokens: Tokens) -> Ints:
    """Where they start. Amid prose such a word is part of a statement: 治风痫，先用此药."""
    (rows,) = (tokens.kind == Kind.DIRECTION).nonzero()
    start = tokens.spans.start[rows]
    return start[
        (beside(tokens.kind, rows, -1) != Kind.PROSE) | (page.line_of(start).start == start)
    ]


def _is_adjacent(page: Page, names: Names, rows: Ints, lists: Spans) -> Mask:
    """Whether only punctuation, numbers and words such as 主之 part each list from a name."""
    is_text = ~FILLER.take(page.body) & ~names.cues("links", "prescribed").mask(len(page))
    is_text[lists.start] = False
    end = names.spans.end[rows]
    line = page.line_of(end)
    # A name that ends the line of the list before is that list's: …… 名术附汤。
    is_trailing = (line.start < preceding(lists.end, 0)) & (line.end < lists.start)
    return (
        (end >= last_before(runs(is_text).end, lists.start))
        & (names.is_prescribed[rows] | ~is_trailing)
        & (page.body[end] != ord("、"))
    )


def find_titles(page: Page, names: Names, recipes: Spans, floor: Ints) -> Ints:
    """For each recipe, the row of the name that stands over it at or after `floor`, or NONE."""
    spans = names.spans
    next_word = spans.end + (page.body[spans.end] == ord(","))
    is_defined = (page.body[next_word] == ord("即")) & is_at(next_word + 1, recipes.start)
    is_announced = is_defined | _ANNOUNCES[page.body[spans.end]]
    rows = np.flatnonzero(names.is_title | names.has_form & is_announced)
    row = pick(rows, np.searchsorted(spans.end[rows], recipes.start, side="right") - 1, NONE)
    floor = np.maximum(floor, recipes.start - _LONGEST_RECIPE_PREAMBLE)
    for marks in (page.breaks, names.cues("others").start):
        floor = np.maximum(floor, last_before(marks, recipes.start))
    return np.where(pick(spans.start, row, NONE) >= floor, row, NONE)
