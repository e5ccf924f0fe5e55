"""Which items make up ingredient lists, and which dose holds for each."""

from dataclasses import dataclass, fields

import numpy as np

from medner.arrays import Ints, Mask
from medner.rules.columns import NONE, Groups, merged, pick, preceding, previous
from medner.rules.prescriptions.items import NO_GAP, Items
from medner.rules.prescriptions.page import Page
from medner.rules.prescriptions.tokens import Kind, Tokens, is_one_of
from medner.spans import Spans, first_after, is_at, last_before

# From a list's end to the 等分 of 上三味，各等分.
_REACH_OF_SHARED_DOSE = 8
_REACH_OF_CHANGE = 3
_LONGEST_DAMAGE = 12
_MOST_TO_A_GLOSS = 5
"""A table of materia medica has a sentence on at least one of so many herbs."""


@dataclass(frozen=True, slots=True)
class Herbs:
    """Ingredients, and other herbs that have a dose. Remarks are as in `Items`."""

    spans: Spans
    written: Spans
    """With what qualifies the name, such as the 炒 of 炒白术, even if `spans` leaves that out."""
    is_spaced_out: Mask
    dose: Ints
    preparation: Ints
    list: Ints
    """The row of the ingredient list that holds each, or NONE."""

    @classmethod
    def empty(cls) -> "Herbs":
        none = np.empty(0, np.int64)
        return cls(Spans.empty(), Spans.empty(), none.astype(np.bool_), none, none, none)

    def __getitem__(self, rows: Ints | Mask) -> "Herbs":
        rows = rows.nonzero()[0] if rows.dtype == np.bool_ else rows
        return Herbs(*(getattr(self, column.name)[rows] for column in fields(self)))

    def with_others(self, spans: Spans) -> "Herbs":
        """These herbs, and in their order some more of which nothing is known."""
        none = np.full(len(spans), NONE)
        joined = Herbs(
            Spans.concat([self.spans, spans]),
            Spans.concat([self.written, spans]),
            np.append(self.is_spaced_out, np.zeros(len(spans), np.bool_)),
            *(np.append(rows, none) for rows in (self.dose, self.preparation, self.list)),
        )
        return joined[joined.spans.start.argsort(kind="stable")]


def find_lists(page: Page, tokens: Tokens, formulas: Spans) -> tuple[Herbs, Spans]:
    """The herbs of a page, and the spans of its ingredient lists."""
    items = Items(page, tokens)
    is_herb = _are_herbs(items, items.names.overlaps(formulas))
    is_change = _are_changes(page, tokens, items)
    is_garnish = _are_garnishes(items, is_herb)
    groups = _runs(items, is_herb, _new_paragraphs(items, is_herb, is_change) | is_garnish)
    spans = Spans(items.names.start[groups.first], items.end[groups.last])

    is_list = _are_lists(page, items, groups) & (is_herb & ~is_change & ~is_garnish)[groups.first]
    dose = _share_doses(page, tokens, items, groups)
    is_dosed = (dose != NONE) & (items.is_known | groups.any(items.is_known) & items.has_note)
    kept = is_list[groups.of] | is_herb & is_dosed

    pieces, is_spaced = spans[is_list], groups.count(items.is_spaced)[is_list] > 0
    is_resumed = _are_resumed(page, tokens, pieces, formulas) & is_spaced & previous(is_spaced)
    lists = Groups(~is_resumed)
    row = np.full(len(spans), NONE)
    row[is_list] = lists.of
    names, is_spaced_out = items.names, items.is_spaced_out
    herbs = Herbs(names, names, is_spaced_out, dose, items.preparation, row[groups.of])
    return herbs[kept], Spans(pieces.start[lists.first], pieces.end[lists.last])


def _runs(items: Items, members: Mask, cuts: Mask) -> Groups:
    """Runs of members with only gaps between them. Every other item is a run by itself."""
    return Groups(~(members & previous(members) & items.follows_item) | cuts)


def _rows(items: Items, members: Mask) -> tuple[Groups, Mask]:
    """The runs on each line, and for each item whether its run is set out with spaces or notes."""
    rows = _runs(items, members, items.gap_before >= Kind.LINE_END)
    return rows, rows.any(items.is_spaced)


def _are_herbs(items: Items, is_formula: Mask) -> Mask:
    """Known and dosed names, and the unknown ones that their place in a list vouches for."""
    fits = _stand_apart(items) & (items.is_dosed | ~is_formula | _between_spaces(items))
    is_sure = items.is_known & ~is_formula | items.is_dosed
    rows, is_spaced = _rows(items, fits)
    is_directed = rows.at_last(items.kind_after == Kind.DIRECTION)
    opens_line, ends_line = rows.at_first(items.opens_line), rows.at_last(items.ends_line)

    is_listed = is_one_of(items.gap_after, NO_GAP, Kind.SPACE, Kind.PAUSE, Kind.LINE_END)
    may_open = opens_line & is_listed & (is_spaced | rows.any(items.is_dosed))
    may_close = is_spaced & (ends_line | is_directed) & (items.gap_before <= Kind.SPACE)
    is_herb = (
        fits
        & rows.any(is_sure)
        & (rows.so_far(is_sure) | may_open & ~is_formula)
        & (rows.from_here(is_sure) | may_close & ~is_formula)
    )
    # A whole line of unknown names: within a list, or alone before its directions.
    is_line = fits & opens_line & ends_line & ~rows.any(is_sure | is_formula | ~is_listed)
    continues = rows.at_first(previous(is_herb) & items.follows_item)
    goes_on = rows.at_last(np.roll(is_herb & items.follows_item, -1))
    is_whole = ~rows.any(items.names.length == 1)
    return is_herb | is_line & is_whole & (is_directed | continues & goes_on)


def _between_spaces(items: Items) -> Mask:
    return (items.gap_before == Kind.SPACE) & (items.gap_after == Kind.SPACE)


def _stand_apart(items: Items) -> Mask:
    """Which names are not part of the running text that they touch: 大黄 in 大黄谓之将军."""
    touches = (items.gap_before == NO_GAP) & items.follows_item & previous(items.is_bare)
    touching = Groups(~touches)
    runs_on = items.is_bare & (items.gap_after == NO_GAP) & (items.kind_after == Kind.PROSE)
    runs_on &= ~items.ends_line & ~(items.is_known & (items.gap_before == Kind.PAUSE))
    runs_in = (items.gap_before == NO_GAP) & (items.kind_before >= Kind.DIRECTION)
    is_clause = is_one_of(items.gap_after, Kind.COMMA, Kind.STOP) & (items.names.length > 3)
    return ~touching.at_last(runs_on) & (items.is_known | ~runs_in & ~(is_clause & items.is_bare))


def _new_paragraphs(items: Items, is_herb: Mask, is_change: Mask) -> Mask:
    """The line ends that a list doesn't run over, because the next line is set out otherwise."""
    rows, is_spaced = _rows(items, is_herb)
    is_inline = rows.any(items.has_inline_dose)
    is_alike = (is_spaced == previous(is_spaced)) & (is_inline == previous(is_inline))
    is_row = (is_spaced | rows.at_last(items.ends_line)) & (items.gap_before == Kind.LINE_END)
    goes_on = (is_alike | is_row) & ~previous(rows.at_first(is_change))
    return (items.gap_before >= Kind.LINE_END) & ~goes_on


def _are_changes(page: Page, tokens: Tokens, items: Items) -> Mask:
    """Which names follow 加 or the like: 加黄柏, 加酒炒黄柏, 加：黄柏."""
    cue = last_before(tokens.cues("changes").end, items.names.start)
    distance = items.names.start - cue
    touches = (items.gap_before == NO_GAP) & ~items.follows_item & (distance <= _REACH_OF_CHANGE)
    is_announced = (page.body[cue] == ord(":")) & (distance <= _REACH_OF_CHANGE)
    is_next = is_announced | (items.gap_before < Kind.LINE_END) & (distance <= 1)
    in_section = cue > last_before(page.breaks, items.names.start)
    return in_section & (touches | is_next)


def _are_garnishes(items: Items, is_herb: Mask) -> Mask:
    """Where the directions start with a herb, after bracketed doses: 姜三片，水煎; 酒、蜜为丸."""
    after_brackets = items.follows_item & previous(items.has_note & ~items.has_inline_dose)
    in_sentence = ~items.ends_line & ~items.is_spaced
    rows, _ = _rows(items, is_herb)
    is_vehicle = ~rows.from_here(~in_sentence | ~items.is_bare)
    is_vehicle &= rows.at_last(items.gap_after == NO_GAP) & previous(items.is_dosed)
    return after_brackets & (in_sentence & items.has_inline_dose | is_vehicle)


def _are_lists(page: Page, items: Items, groups: Groups) -> Mask:
    """Which runs are set out as a prescription is, rather than as herbs named in passing."""
    size = groups.sizes
    known, dosed = groups.count(items.is_known), groups.count(items.is_dosed)
    opens_line, ends_line = items.opens_line[groups.first], items.ends_line[groups.last]
    is_directed = items.kind_after[groups.last] == Kind.DIRECTION
    is_set_apart = opens_line & (is_directed | ends_line)
    is_bracketed = groups.count(items.is_dosed & ~items.has_inline_dose) > 0
    is_spaced = groups.count(items.gap_after == Kind.SPACE) > 1

    with_doses = (dosed > 0) & ((size > 1) | is_set_apart | opens_line & is_bracketed)
    is_row = is_spaced | is_set_apart | opens_line & (size > 2)
    without_doses = is_row & (known > 1) & (2 * known >= size)
    # 柏实（恶菊花。） 杜仲（畏玄参。）
    glossed = groups.count(items.has_note & (page.text.codes[items.end - 2] == ord("。")))
    is_table = (2 * glossed >= size) | (glossed > 1) & (_MOST_TO_A_GLOSS * glossed >= size)
    is_table &= (glossed > dosed) & ~is_directed
    is_recipe = opens_line & is_directed & (ends_line | is_bracketed | (known == size))
    return ((known > 0) & with_doses | without_doses) & ~is_table | is_recipe


def _are_resumed(page: Page, tokens: Tokens, lists: Spans, formulas: Spans) -> Mask:
    """Which lists go on from the one before, past a few damaged or unreadable characters."""
    gaps = Spans(preceding(lists.end, 0), lists.start)
    ends = tokens.starts(Kind.STOP, Kind.COLON, Kind.PARAGRAPH_END, Kind.DIRECTION)
    marks = merged(ends, page.breaks, tokens.cues("changes").start)
    return (
        (gaps.length > 1)
        & (gaps.length <= _LONGEST_DAMAGE)
        & (last_before(marks, gaps.end) < gaps.start)
        & (page.line_of(gaps.end).start <= page.line_of(gaps.start).end + 1)
        & ~gaps.overlaps(formulas)
    )


def _share_doses(page: Page, tokens: Tokens, items: Items, groups: Groups) -> Ints:
    """各一两 and 等分 also hold for the undosed herbs before them, even from the directions."""
    remarks, dose, last = tokens.remarks, items.dose.copy(), groups.last
    is_shared = np.append(remarks.have("is_shared"), False)
    following = np.searchsorted(remarks.spans.start, items.end[last])
    start = pick(remarks.spans.start, following, 0)
    is_directed = (items.kind_after[last] >= Kind.DIRECTION) & (dose[last] == NONE)
    is_directed &= is_shared[following] & (start - items.end[last] <= _REACH_OF_SHARED_DOSE)
    is_directed &= last_before(page.breaks, start) <= items.names.start[last]
    is_directed &= ~is_at(following, dose[dose != NONE])
    dose[last[is_directed]] = following[is_directed]

    dosed = np.flatnonzero(dose != NONE)
    giver = first_after(dosed, np.arange(len(items)), NONE)
    takes = (giver != NONE) & (groups.of[giver] == groups.of) & is_shared[dose[giver]]
    return np.where(takes, dose[giver], dose)
