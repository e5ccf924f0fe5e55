"""Joins lists, loose herbs and the words of directions into whole prescriptions.

人参 甘草（各一两） 上为末，入生姜三片，煎服。    a list, with an adjunct in its directions
用桐油一斤，熬，加黄蜡一两，涂之。                a recipe, told as a procedure
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from medner.arrays import Ints, Mask
from medner.codes import SPACE, character_class
from medner.rules.columns import NONE, Groups, holds, merged, pick, previous
from medner.rules.pack import RulePack
from medner.rules.prescriptions.doses import Remarks
from medner.rules.prescriptions.lists import Herbs
from medner.rules.prescriptions.page import FINDINGS, Cues, Page
from medner.rules.prescriptions.parts import Parts
from medner.rules.prescriptions.tokens import Tokens
from medner.spans import Spans, is_at, last_before

_LONGEST_GAP = 16
"""Between two parts of one prescription, in characters outside brackets."""
_LONGEST_STEP = 40
"""The same in a list's directions."""
_LONGEST_OPENING = 5
"""Before the first word of directions on a new line."""
_LONGEST_CLOSE = 8
"""From the last word of the directions to the end of its clause."""
_LONGEST_LEAD = 3
"""From the start of an entry to its herb: 又方：取豉."""
_REACH_OF_CHANGE = 6
_REACH_OF_COLON = 3
"""From 加 to a herb on the next line."""
_LONGEST_STATEMENT = 80
"""Between a title and its first herb."""
_MIXES_IN = character_class("和同合入纳调")
_FEWEST_UNDOSED = 3
"""So many herbs after 用 are a prescription even without doses or directions."""


@dataclass(frozen=True, slots=True)
class Recipes:
    """The prescriptions of a page. `herbs.list` points at their rows."""

    spans: Spans
    """From the first ingredient to the last, without the adjuncts."""
    list: Ints
    """The ingredient list that each has grown from, or NONE."""
    opens_with_list: Mask
    directions: Spans
    herbs: Herbs
    is_adjunct: Mask
    """For each herb, whether it is only what the medicine is made up or taken with."""
    remarks: Remarks

    @staticmethod
    @cache
    def empty() -> "Recipes":
        spans, herbs, mask = Spans.empty(), Herbs.empty(), np.empty(0, np.bool_)
        return Recipes(spans, herbs.list, mask, spans, herbs, mask, Remarks.empty())


def find_recipes(
    page: Page,
    tokens: Tokens,
    rules: RulePack,
    *,
    lists: Spans,
    is_named: Mask,
    herbs: Herbs,
    titles: Spans,
) -> Recipes:
    """`herbs` are all of the page's, in lists or not. `is_named` has a row for each list."""
    if not len(herbs.spans):
        return Recipes.empty()
    cues = page.cues(rules["recipe_cues"], names=herbs.spans)
    parts = Parts(page, tokens, cues, rules["adjuncts"], lists, herbs)
    chains = Groups(_openings(page, cues, parts, pick(is_named, parts.list, False)))

    is_item = ~parts.is_word
    is_first = is_item & ~chains.earlier(is_item)
    is_change = _are_changes(page, cues, parts, chains, is_first)
    is_main = _are_main(parts, chains, is_first) & ~is_change
    is_main &= ~_are_repeated(page, herbs, parts, chains)
    is_adjunct = parts.is_dosed & ~is_main & ~is_change

    is_wanted = _are_recipes(parts, chains, is_main, _are_titled(page, parts, titles))
    has_list = chains.count(parts.is_list & is_main) > 0
    if (is_wanted & ~has_list).any():
        is_wanted &= ~_are_steps(page, cues, parts, chains, is_main, titles)
        is_wanted &= ~_are_passing(page, cues, parts, chains, is_main)
    is_wanted |= has_list
    row_of_chain = np.where(is_wanted, np.cumsum(is_wanted) - 1, NONE)
    row = np.where(is_main | is_adjunct, row_of_chain[chains.of], NONE)
    part = _part_of_each_herb(parts, herbs, len(lists))

    first, last = chains.first_of(is_main)[is_wanted], chains.last_of(is_main)[is_wanted]
    first_list = chains.first_of(parts.is_list & is_main)[is_wanted]
    return Recipes(
        spans=Spans(parts.spans.start[first], parts.spans.end[last]),
        list=pick(parts.list, first_list, NONE),
        opens_with_list=first == first_list,
        directions=_directions(page, parts, chains, is_main, is_change)[is_wanted],
        herbs=replace(herbs, list=pick(row, part, NONE)),
        is_adjunct=pick(is_adjunct, part, False),
        remarks=tokens.remarks,
    )


def _openings(page: Page, cues: Cues, parts: Parts, is_named: Mask) -> Mask:
    """Which parts don't belong with the one before."""
    start, gap = parts.spans.start, parts.gap
    taken = last_before(start[parts.is_taking], start - 1)
    # Until a list's medicine has been taken, its paragraph goes on telling how it is made.
    list_end = last_before(parts.spans.end[parts.is_list], start)
    is_pending = list_end > np.maximum(taken, parts.section)
    is_pending &= page.line_of(list_end).end + 1 >= page.line_of(start).start

    opens = is_named | (gap.start <= parts.section)
    opens |= parts.distance > np.where(is_pending, _LONGEST_STEP, _LONGEST_GAP)
    opens |= holds(gap, cues("another", "openers").start)
    opens |= _open_paragraphs(page, cues, parts)

    # Once the medicine has been taken, a herb in a new sentence opens another recipe.
    is_medicine = ~parts.is_word & ~parts.is_drink
    earlier_medicine = last_before(start[is_medicine], start - 1)
    is_anew = holds(Spans(taken, start), page.sentence_ends)
    is_anew |= parts.is_led & ~parts.is_usual & holds(Spans(taken, start), page.clause_ends)
    is_garnish = parts.is_usual & parts.is_dosed
    opens |= is_anew & is_medicine & ~is_garnish & (taken > earlier_medicine)
    # So does one that a new sentence gives for a complaint: 。小便数者，用茴香.
    sentence = last_before(page.sentence_ends, start - 1)
    is_stated = (sentence >= gap.start) & holds(
        Spans(sentence, start), page.tagged(*FINDINGS).start
    )
    opens |= is_stated & is_medicine & parts.is_led

    # A list carries on a recipe, but not a sentence that merely names a herb.
    carries_on = is_at(earlier_medicine, start[parts.is_dosed])
    carries_on |= is_pending & previous(parts.is_word)
    return opens | parts.is_list & (~carries_on | (page.body[start - 1] == ord(":")))


def _open_paragraphs(page: Page, cues: Cues, parts: Parts) -> Mask:
    """Which parts are on a new line that doesn't go on with the prescription above."""
    start, gap = parts.spans.start, parts.gap
    line = page.line_of(start).start
    goes_on = parts.is_word & (start - line <= _LONGEST_OPENING)
    goes_on &= ~Spans(line, start).overlaps(page.tagged(*FINDINGS))
    goes_on |= parts.is_dosed & previous(parts.is_dosed) & (parts.distance <= 2)
    is_vehicle = (start == line) & (parts.is_usual | parts.is_binder | parts.is_drink)
    is_resumed = ~parts.is_list & is_at(line, cues("resumes", "continues", "leads").start)
    goes_on |= previous(parts.is_list) & (is_vehicle | is_resumed)
    is_next_line = page.line_of(gap.start).end + 1 == line
    return (line > gap.start) & ~(is_next_line & goes_on)


def _are_changes(page: Page, cues: Cues, parts: Parts, chains: Groups, is_first: Mask) -> Mask:
    """Which parts follow 渴加, 忌 or the like, and so are not of the prescription itself."""
    start = parts.spans.start
    cue = last_before(cues("adds", "excludes").end, start)
    is_near = cue >= np.maximum(page.clause_of(parts.spans).start - 1, start - _REACH_OF_CHANGE)
    is_near |= (page.body[cue] == ord(":")) & (start - cue <= _REACH_OF_COLON)
    is_changed = parts.is_herb & is_near & (cue > np.maximum(parts.gap.start, parts.section))
    # While a recipe is still being told, 加 brings in its next ingredient.
    is_next_step = previous(parts.is_word) & (parts.distance <= _LONGEST_OPENING)
    is_next_step &= ~parts.gap.overlaps(page.tagged(*FINDINGS)) & ~holds(
        parts.gap, cues("ifs").start
    )
    is_next_step &= page.body.take(parts.spans.end + 1, mode="clip") != ord(
        "名"
    )  # 加白术，名大安丸
    is_told = ~chains.so_far(parts.is_list) | is_next_step | parts.is_usual
    is_told &= ~chains.so_far(parts.is_taking) & ~is_first
    is_changed &= ~(is_told & is_at(cue, cues("adds").end))
    is_changed |= is_first & parts.is_herb & is_at(start, cues("continues").end)
    has_begun = chains.earlier(parts.is_list)
    is_change = chains.so_far(is_changed) & (has_begun | ~chains.so_far(parts.is_list))
    return is_change & ~(parts.is_usual & ~is_first)


def _are_main(parts: Parts, chains: Groups, is_first: Mask) -> Mask:
    """Which parts are ingredients proper."""
    is_vehicle = parts.is_drink | ~is_first & parts.is_binder
    is_late = chains.earlier(parts.is_word & chains.earlier(is_first))
    is_listed = is_first | parts.is_dosed | parts.is_enumerated
    in_recipe = ~is_vehicle & ~(parts.is_usual & (is_late | ~is_listed))
    in_recipe &= parts.is_dosed | ~chains.earlier(parts.is_taking & chains.earlier(is_first))

    # After a list, what the directions bring in is an adjunct.
    after_list = chains.earlier(parts.is_list)
    is_directed = chains.so_far(after_list & (parts.opens_directions | parts.is_taking))
    in_list = parts.is_dosed & ~is_directed & ~parts.is_usual & ~is_vehicle
    return ~parts.is_word & np.where(after_list, in_list, in_recipe)


def _are_repeated(page: Page, herbs: Herbs, parts: Parts, chains: Groups) -> Mask:
    """Which loose herbs their own recipe has named before."""
    rows = np.flatnonzero(parts.is_herb)
    terms = page.text.terms(herbs.spans[parts.herb[rows]]).dictionary_encode()
    keys = chains.of[rows] * len(terms.dictionary) + terms.indices.to_numpy()
    is_repeated = parts.is_herb.copy()
    is_repeated[rows[np.unique(keys, return_index=True)[1]]] = False
    return is_repeated


def _are_titled(page: Page, parts: Parts, titles: Spans) -> Mask:
    """Which herbs stand where the list of a formula's title would."""
    start = parts.spans.start
    title = last_before(titles.end, start)
    is_first = title > np.maximum(last_before(start[~parts.is_word], start - 1), parts.section)
    is_placed = parts.is_led | (page.body[start - 1] <= SPACE)
    return is_first & is_placed & (start - title <= _LONGEST_STATEMENT)


def _are_recipes(parts: Parts, chains: Groups, is_main: Mask, is_titled: Mask) -> Mask:
    """Which chains prescribe their herbs, rather than discuss them."""
    size, dosed = chains.count(is_main), chains.count(is_main & parts.is_dosed)
    has_begun = chains.so_far(is_main)
    first = chains.first_of(is_main)
    is_taken = chains.count(parts.is_taking & has_begun) > 0
    # 蜜为丸，每服十丸 is all that is left of a damaged prescription.
    is_taken |= (chains.count(parts.is_serving & has_begun) > 0) & ~parts.is_binder[first]
    is_made = chains.count(parts.is_word & ~parts.is_taking) > 0

    is_led = parts.is_led[first]
    is_enumerated = is_main & previous(is_main) & (parts.distance <= 1)
    is_row = chains.count(is_enumerated) + 1 >= _FEWEST_UNDOSED
    is_row &= chains.count(is_main & parts.is_example) == 0

    with_doses = (dosed > 1) | (dosed > 0) & (is_taken | is_made)
    without_doses = is_taken & (is_made | is_led) | is_led & is_row | is_titled[first] & is_made
    without_doses |= chains.count(is_main & parts.is_applied) > 0
    without_doses &= chains.count(is_main & parts.is_discussed) == 0
    # Ginger or wine alone is more often what is left of another prescription's directions.
    is_medicine = (chains.count(is_main & ~parts.is_usual) > 0) | is_led & (is_made | (dosed > 0))
    return (size > 0) & is_medicine & (with_doses | without_doses)


def _are_steps(
    page: Page, cues: Cues, parts: Parts, chains: Groups, is_main: Mask, titles: Spans
) -> Mask:
    """Which chains of a herb or two only go on with the directions of a list: 引用生姜，水煎."""
    first = chains.first_of(is_main)
    start = parts.spans.start[first]
    line = page.line_of(start).start
    entry = last_before(merged(page.breaks, titles.start, cues("another", "openers").start), start)
    list_end = last_before(parts.spans.end[parts.is_list], start)
    follows_list = (list_end > entry) & (page.line_of(list_end).end + 1 >= line)
    is_whole = parts.is_dosed[first] & (chains.count(parts.is_taking) > 0)
    is_whole &= last_before(parts.spans.start[parts.is_taking], start) > list_end
    # 上十味 tells of a list even where that is lost, or commentary stands between.
    is_referred = is_at(line, cues("refers").start) & (line >= entry)
    return (chains.count(is_main) < _FEWEST_UNDOSED) & (follows_list & ~is_whole | is_referred)


def _are_passing(page: Page, cues: Cues, parts: Parts, chains: Groups, is_main: Mask) -> Mask:
    """Which chains name a herb in passing, or only add it to something else: 和樗皮煎服."""
    first = chains.first_of(is_main)
    herb = parts.spans[first]
    is_told = parts.is_placed[first] & (herb.length > 1)
    is_told &= parts.distance.take(first + 1, mode="clip") <= _LONGEST_CLOSE
    entry = np.maximum(page.line_of(herb.start).start, last_before(cues("another").end, herb.start))
    opens_entry = herb.start - entry <= _LONGEST_LEAD
    is_plain = parts.is_dosed[first] | (is_told | opens_entry) & ~parts.is_binder[first]
    size, is_added = chains.count(is_main), _MIXES_IN[page.body[herb.start - 1]]
    return (size == 1) & ~is_plain | (size < _FEWEST_UNDOSED) & is_added


def _part_of_each_herb(parts: Parts, herbs: Herbs, list_count: int) -> Ints:
    part_of_list = np.zeros(list_count, np.int64)
    part_of_list[parts.list[parts.is_list]] = np.flatnonzero(parts.is_list)
    part = pick(part_of_list, herbs.list, NONE)
    part[parts.herb[parts.is_herb]] = np.flatnonzero(parts.is_herb)
    return part


def _directions(page: Page, parts: Parts, chains: Groups, is_main: Mask, is_change: Mask) -> Spans:
    """For each chain, how the medicine is made and taken, or an empty span."""
    is_said = parts.is_word & chains.earlier(is_main) & ~is_change
    first, last = chains.first_of(is_said), chains.last_of(is_said)
    clauses = page.clause_of(Spans(parts.spans.start[first], parts.spans.end[last]))
    last_end = parts.spans.end[last]
    end = np.where(clauses.end - last_end <= _LONGEST_CLOSE, clauses.end, last_end)
    end = np.minimum(end, pick(parts.spans.start, chains.last + 1, len(page)))

    # They start where the opening row of ingredients ends.
    is_listed = is_main & ~chains.so_far(is_said)
    listed_end = parts.spans.end[chains.last_of(is_listed)]
    start = np.maximum(clauses.start, listed_end)
    start += page.body[start] == ord(" ")
    return Spans(
        np.where(first == NONE, listed_end, start), np.where(first == NONE, listed_end, end)
    )
