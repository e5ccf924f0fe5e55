"""Names that no model knows, but that the words around them vouch for."""

import numpy as np

from medner.batch import Batch
from medner.codes import character_class
from medner.entities import Entities, Origin
from medner.rules.pack import RulePack
from medner.rules.prescriptions.page import Page
from medner.spans import Spans, first_after, in_order, is_at, last_before

_LONGEST_SUBSTANCE = 6
_LONGEST_COMPLAINT = 8
_PARTS = character_class(":, \n")


def vouched_names(page: Page, batch: Batch, rules: RulePack) -> Entities | None:
    """The herb of 以蛤蜊壳为末, and the complaint of 治鬼舐头方."""
    cues = page.cues(rules["frames"], names=Spans.empty())
    if not len(cues("after_substance", "after_complaint")):
        return None
    taken = batch.entities.spans[~batch.entities.is_type("body_part")]

    def between(opening: Spans, closing: Spans, longest: int) -> Spans:
        opened = last_before(opening.end, closing.start)
        start = opened + _PARTS[page.body[opened]]  # 又方：
        spans = Spans(start, first_after(closing.start, start, len(page)))
        is_name = (opened >= 0) & (spans.end == closing.start) & (spans.length > 1)
        spans = spans[is_name & (spans.length <= longest)]
        is_free = ~spans.overlaps(taken) & ~spans.overlaps(cues("prose"))
        return spans[is_free & spans.within(page.phrases)]

    herbs = between(cues("before_substance"), cues("after_substance"), _LONGEST_SUBSTANCE)

    # Only a line's opening 治 counts, and with it the words that say whose complaint it is.
    openings, sufferers = cues("before_complaint"), cues("sufferers")
    openings = openings[page.line_of(openings.start).start == openings.start]
    openings = in_order(openings, sufferers[is_at(sufferers.start, openings.end)])
    complaints = between(openings, cues("after_complaint"), _LONGEST_COMPLAINT)
    complaints = complaints[~complaints.overlaps(herbs)]
    types = np.repeat([0, 1], [len(herbs), len(complaints)])
    return Entities.of(Spans.concat([herbs, complaints]), types, ["herb", "symptom"], Origin.RULE)
