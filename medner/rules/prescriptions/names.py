"""Finds the names of formulas by their form and place, and gives each list its own."""

from dataclasses import dataclass

import numpy as np

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.rules.pack import WordTable
from medner.rules.patterns import NUMERALS
from medner.rules.prescriptions.items import NONE
from medner.rules.prescriptions.page import (
    BREAK,
    FINDINGS,
    NOTE,
    Cues,
    Page,
    in_order,
    last_before,
    runs,
)
from medner.spans import Spans
from medner.text.codes import SPACE, character_class
from medner.text.folding import IS_HAN

_LONGEST_NAME = 16
_LONGEST_UNTAGGED_NAME = 8
_LONGEST_PLAIN_TITLE = 6
_LONGEST_DESCRIPTION = 10
_LONGEST_PREAMBLE = 600
_FILLER = character_class(f" ,。、;:.\n)】”」{NOTE}第{NUMERALS}0123456789")
_BEFORE_TITLE = character_class(f"\n{BREAK}〕】》○【")
_AFTER_TITLE = character_class(f"\n{BREAK}{NOTE} :方】")
_ANNOUNCES = character_class("方:")


@dataclass(frozen=True, slots=True)
class Names:
    spans: Spans
    is_title: Mask
    """It stands in a heading or opens a line, and what follows is about it."""
    is_prescribed: Mask
    """主之 or the like follows it."""
    cues: Cues

    @property
    def has_form(self) -> Mask:
        """Which end in 汤, 丸 or the like, and so don't rest on the model's word alone."""
        return np.isin(self.spans.end, self.cues("forms").end)


def find_names(page: Page, batch: Batch, table: WordTable) -> Names:
    listed = page.spans(batch.matches, "herb", "formula")
    cues = page.cues(table, names=Spans(listed.start, listed.end - 1))
    named = _named(page, batch, cues)
    spans = in_order(named, _described(page, cues, named))

    body, indicates = page.body, cues("indicates").start
    opens_line = _BEFORE_TITLE[body[spans.start - 1 - (body[spans.start - 1] == SPACE)]]
    is_introduced = _AFTER_TITLE[body[spans.end]] | np.isin(spans.end, indicates)
    is_introduced |= _FILLER[body[spans.end]] & np.isin(spans.end + 1, indicates)
    is_introduced |= page.line_of(spans.end).end == spans.end + 1
    is_title = spans.overlaps(page.headings) | opens_line & is_introduced
    return Names(spans, is_title, np.isin(spans.end, cues("prescribed").start), cues)


def _named(page: Page, batch: Batch, cues: Cues) -> Spans:
    """Phrases that end as a formula's name does, from the word that leads up to them."""
    tagged, herbs = page.spans(batch.entities, "formula"), page.spans(batch.matches, "herb")
    # The model may take in the 方 of 桂枝汤方 or the 加减 of 桂枝汤加减.
    link = last_before(np.intersect1d(cues("forms").end, cues("links").start), tagged.end)
    is_linked = (link > tagged.start + 1) & (tagged.end - link <= 2)
    tagged = Spans(tagged.start, np.where(is_linked, link, tagged.end))
    in_phrase = IS_HAN.take(page.body)
    # In a heading, a space between two characters is one that the book has lost.
    headings = page.headings.positions()
    in_phrase[headings] |= (page.body[headings] == SPACE) & in_phrase[headings - 1]
    ends_name = ~IS_HAN.take(page.body)
    ends_name[cues("links", "indicates", "prescribed").start] = True
    end = np.union1d(cues("forms").end, tagged.end)
    end = end[ends_name[end] & in_phrase[end - 1]]

    phrase = last_before(runs(in_phrase).start, end - 1)
    phrase += page.body[phrase] == ord("又")
    in_heading = page.headings.containing(end - 1) >= 0
    is_plain = in_heading & (end - phrase <= _LONGEST_PLAIN_TITLE)  # 治 leads nowhere in 治中汤.
    start = np.maximum(phrase, last_before(cues("leads", "prescribed").end, end - 2) * ~is_plain)

    # Where no word marks the left edge, as in 头痛桂枝汤主之, the model's stands.
    tagged_start = np.append(tagged.start, len(page))[tagged.containing(end - 1)]
    is_tagged = tagged_start < end
    runs_in = Spans(start, tagged_start).overlaps(page.spans(batch.entities, *FINDINGS))
    runs_in |= end - start > _LONGEST_UNTAGGED_NAME
    is_whole = (start == phrase) & (in_heading | (page.line_of(end).length <= end - start + 1))
    start = np.where(runs_in & is_tagged & ~is_whole, np.maximum(start, tagged_start), start)

    spans = Spans(start, end)
    is_herb = np.append(herbs.start, len(page))[herbs.containing(end - 1)] <= start
    is_name = (spans.length >= np.where(in_heading | is_tagged, 2, 3)) & ~is_herb
    spans = spans[is_name & (spans.length <= _LONGEST_NAME) & ~spans.overlaps(cues("generic"))]
    return spans[spans.end <= np.append(spans.start, len(page))[1:]]


def _described(page: Page, cues: Cues, named: Spans) -> Spans:
    """Headings that describe their prescription instead of naming it: 治噎方."""
    headings = page.headings
    headings = Spans(headings.start, headings.end - (page.body[headings.end - 1] == ord("。")))
    headings = headings[page.body[headings.end - 1] == ord("方")]
    is_phrase = (headings.length > 2) & (headings.length <= _LONGEST_DESCRIPTION)
    is_phrase &= ~headings.overlaps(runs(~IS_HAN.take(page.body)))
    return headings[is_phrase & ~headings.overlaps(in_order(named, cues("generic", "others")))]


def find_heads(page: Page, names: Names, lists: Spans, directions: Spans) -> Ints:
    """For each list, the row of its name, or NONE. No name serves two lists."""
    spans, cues = names.spans, names.cues
    if not len(spans):
        return np.full(len(lists), NONE)

    def latest(wanted: Mask, floor: Ints) -> Ints:
        rows = np.flatnonzero(wanted)
        row = np.append(NONE, rows)[np.searchsorted(spans.end[rows], lists.start, side="right")]
        return np.where(spans.start[row] >= floor, row, NONE)

    previous = np.append(0, lists.end)[:-1]
    floor = np.maximum(previous, lists.start - _LONGEST_PREAMBLE)
    for marks in (page.breaks, cues("others").start):
        floor = np.maximum(floor, last_before(marks, lists.start))
    line = page.line_of(lists.start).start

    # The name just before the list: 宜桂枝汤。方十二。 One that ends the line of the list
    # before, or that is mentioned in mid-sentence, is another's.
    is_text = ~_FILLER.take(page.body) & ~cues("links", "prescribed").mask(len(page))
    is_text[lists.start] = False
    nearest = latest(np.ones(len(spans), np.bool_), floor)
    end = spans.end[nearest]
    is_adjacent = (nearest != NONE) & (end >= last_before(runs(is_text).end, lists.start))
    is_adjacent &= (
        (end >= line) | (page.line_of(end).start >= previous) | names.is_prescribed[nearest]
    )
    is_adjacent &= page.body[end] != ord("、")

    # Directions before the list mean that the title's own prescription has gone by.
    floor = np.maximum(floor, last_before(directions.start, lists.start))
    title = latest(names.is_title, floor)
    # 桂枝汤主之, with a remark after it, in the paragraph above.
    clause = latest(names.is_prescribed, np.maximum(floor, page.line_of(line - 1).start))
    return np.select(
        [
            is_adjacent & (_ANNOUNCES[page.body[end]] | (title == NONE)),
            title != NONE,
            (line == lists.start) & (clause == nearest),
        ],
        [nearest, title, clause],
        NONE,
    )
