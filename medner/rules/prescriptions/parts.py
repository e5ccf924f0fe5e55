"""What a recipe is put together from: lists, loose herbs and the words of directions."""

import numpy as np

from medner.folding import IS_HAN
from medner.rules.columns import NONE, Groups, holds, merged, pick, preceding, previous
from medner.rules.pack import WordTable
from medner.rules.prescriptions.lists import Herbs
from medner.rules.prescriptions.page import FINDINGS, Cues, Page
from medner.rules.prescriptions.tokens import Kind, Tokens
from medner.spans import Spans, first_after, in_order, is_at, last_before

_LONGEST_QUALIFIER = 2
"""Between 用 and its herb: 用好黄连."""
_LONGEST_VEHICLE = 4
_REACH_OF_RANK = 16


class Parts:
    """Each array has a row for each part, in the order of the text."""

    def __init__(
        self, page: Page, tokens: Tokens, cues: Cues, usual: WordTable, lists: Spans, herbs: Herbs
    ) -> None:
        loose = np.flatnonzero((herbs.list == NONE) & ~herbs.spans.overlaps(lists))
        remark = np.maximum(herbs.dose, herbs.preparation)[loose]
        ends = np.maximum(herbs.spans.end[loose], pick(tokens.remarks.spans.end, remark, 0))
        # A shared dose stands after a later herb.
        ends = np.minimum(ends, first_after(herbs.spans.start, herbs.spans.end[loose], len(page)))
        items = Spans.concat([lists, Spans(herbs.spans.start[loose], ends)])

        opening = tokens.spans[tokens.kind == Kind.DIRECTION]
        words = in_order(opening, cues("making", "taking", "applying", "bound_with", "taken_with"))
        words = words[~words.overlaps(in_order(items)) & ~words.overlaps(page.headings)]
        spans = Spans.concat([items, words])
        order = spans.start.argsort(kind="stable")

        self.spans = spans = spans[order]
        self.gap = Spans(np.minimum(preceding(spans.end, 0), spans.start), spans.start)
        self.is_list, self.is_word = order < len(lists), order >= len(items)
        self.is_herb = ~self.is_list & ~self.is_word
        self.list = np.where(self.is_list, order, NONE)
        self.herb = pick(loose, np.where(self.is_herb, order - len(lists), NONE), NONE)
        self.is_dosed = self.is_list | (pick(herbs.dose, self.herb, NONE) != NONE)
        taking = cues("taking", "applying", "taken_with")
        self.is_taking = self.is_word & is_at(spans.start, taking.start)
        self.is_serving = self.is_word & is_at(spans.start, cues("serving").start)
        self.opens_directions = self.is_word & is_at(spans.start, opening.start)

        self.section = last_before(page.breaks, spans.start)
        """Where its section starts."""
        self.distance = page.length_without_notes(self.gap)
        lead = last_before(cues("leads", "another").end, spans.start)
        self.is_led = (lead > self.section) & (spans.start - lead <= _LONGEST_QUALIFIER)
        """It follows 用, 又方 or the like."""
        complaint = last_before(page.tagged(*FINDINGS).end, spans.start)
        phrase = np.maximum(last_before(page.phrases.start, spans.start), complaint)
        self.is_placed = self.is_led | (spans.start - phrase <= _LONGEST_QUALIFIER)
        """It is led, or it opens a phrase or follows a complaint, with a verb at most: 烧猪骨."""
        is_compared = page.body[spans.start - 1] == ord("与")
        self.is_example = is_compared | (page.body[spans.end] == ord("等"))
        """It stands in a row of herbs that need be no prescription: 与细辛…; …麦芽等药."""

        self._describe_herbs(page, cues, usual, herbs)

    def _describe_herbs(self, page: Page, cues: Cues, usual: WordTable, herbs: Herbs) -> None:
        spans = self.spans
        is_usual = usual.lexicon.lookup(page.body, herbs.spans) >= 0
        self.is_usual = pick(is_usual, self.herb, False)
        """It is what medicines are often made up with: 生姜, 蜜."""
        is_one_name = self.is_list & (spans.length <= _LONGEST_VEHICLE)
        name_end = np.where(is_one_name, spans.end, pick(herbs.spans.end, self.herb, NONE))
        is_listed_on = self.is_herb & (page.body[name_end] == ord("、"))
        self.is_enumerated = self.is_herb & previous(is_listed_on) & (self.distance == 1)
        rows = Groups(~self.is_enumerated)
        self.is_drink = rows.at_last(is_at(name_end, cues("taken_with").start))
        """The medicine is taken with it: 生姜、薄荷汤下."""
        opens_clause = ~IS_HAN[page.body[spans.start - 1]]
        is_applied = holds(Spans(name_end, name_end + 2), cues("applying").start)
        self.is_applied = self.is_herb & opens_clause & is_applied & (spans.length > 1)
        """It is all that its clause puts on: 枯矾末敷之."""
        is_ranked = holds(Spans(name_end, name_end + _REACH_OF_RANK), cues("ranks").start)
        is_explained = is_at(name_end, merged(cues("explains").start, page.tagged("effect").start))
        is_explained |= page.body[name_end] == ord("之")
        is_explained |= (page.body[name_end] == ord("以")) & is_at(
            name_end + 1, page.tagged("effect").start
        )
        self.is_discussed = self.is_herb & (is_ranked | is_explained)
        """A commentary explains it: 佐以人参之甘; 以黄连去热为君; 用茯神以安神."""
        self.is_binder = is_at(name_end, cues("bound_with").start)
