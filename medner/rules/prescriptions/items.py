"""Every name on a page that could be an item of a list, with what stands around it."""

import numpy as np

from medner.arrays import Ints, Mask
from medner.rules.columns import NONE, pick, previous
from medner.rules.prescriptions.page import Page
from medner.rules.prescriptions.tokens import Kind, Tokens, beside, is_one_of
from medner.spans import Spans, count_before, first_after

NO_GAP = 0


class Items:
    """Each array has a row for each name. A remark is a row of the tokens' remarks, or NONE."""

    def __init__(self, page: Page, tokens: Tokens) -> None:
        kind, spans = tokens.kind, tokens.spans
        is_gap = kind <= Kind.PARAGRAPH_END
        opens = (kind >= Kind.HERB) & (kind <= Kind.PREFIX) & (previous(kind) != Kind.PREFIX)
        first = np.flatnonzero(opens)
        core = first + (kind[first] == Kind.PREFIX)
        last_of_name = core + (kind[core + 1] == Kind.SUFFIX)
        # An item runs on over its remarks, up to the next name, colon or prose.
        stops = np.flatnonzero(opens | (kind >= Kind.DIRECTION) | (kind == Kind.COLON))
        stop = first_after(stops, first + 1, len(kind))
        last = stop - 1 - is_gap[stop - 1]

        next_remark = count_before(tokens.remarked, first)

        def first_remark(wanted: Mask) -> Ints:
            remark = first_after(np.flatnonzero(wanted), next_remark, NONE)
            return np.where(pick(tokens.remarked, remark, len(kind)) <= last, remark, NONE)

        remarks = tokens.remarks
        remark_kind = np.append(kind[tokens.remarked], Kind.PROSE)
        self.dose = first_remark(remarks.have("end"))
        self.preparation = first_remark(remarks.have("preparation"))
        self.is_dosed = self.dose != NONE
        self.has_inline_dose = remark_kind[self.dose] == Kind.DOSE
        self.has_note = first_remark(remark_kind[:-1] == Kind.NOTE) != NONE
        self.is_bare = last == last_of_name

        self.names = Spans(spans.start[first], spans.end[last_of_name])
        self.end = spans.end[last]
        self.is_known = tokens.is_known[core] & (
            (kind[core] == Kind.HERB) | (self.names.length == 1)
        )
        self.gap_before = np.where(is_gap[first - 1], kind[first - 1], NO_GAP)
        self.gap_after = np.where(is_gap[last + 1], kind[last + 1], NO_GAP)
        self.is_spaced = (self.gap_after == Kind.SPACE) | self.has_note
        self.kind_before, self.kind_after = beside(kind, first, -1), beside(kind, last, 1)
        self.follows_item = previous(opens[stop])
        """Whether only a gap parts it from the item before."""
        line = page.line_of(self.names.start)
        self.opens_line = (self.gap_before >= Kind.COLON) | (self.names.start == line.start)
        is_cell = is_one_of(kind[first - 1], Kind.SPACE, Kind.LINE_END, Kind.NOTE) | self.opens_line
        is_closed = is_one_of(kind[last_of_name + 1], Kind.SPACE, Kind.LINE_END, Kind.NOTE)
        self.is_spaced_out = is_cell & is_closed
        """Whether spaces, line ends or brackets show both edges of the name."""
        self.ends_line = (self.gap_after == Kind.LINE_END) | (self.end == line.end)
        self.ends_line |= (self.gap_after == NO_GAP) & page.is_wrap(self.end)

    def __len__(self) -> int:
        return len(self.names)
