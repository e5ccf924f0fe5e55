"""Ties formulas and acupoints to the findings that they treat."""

import numpy as np

from medner.arrays import Ints, Mask
from medner.codes import character_class
from medner.entities import Entities, Relations
from medner.rules.columns import Groups
from medner.rules.pack import WordTable
from medner.rules.prescriptions.page import BREAK, FINDINGS, NOTE, Page
from medner.spans import Spans, first_after, last_before, runs

_REACH = 200
_MOST_JOINED = 20
_JOINS = character_class(f" 、,。或及合并与穴{NOTE}")
_BESIDE_CUE = character_class(f" ,。、:\n方穴{NOTE}")
_AFTER_CUE = character_class(" :\n")
_ENDS_CLAUSE = character_class(f",、。;:!?\n{BREAK}")
_ENDS_SENTENCE = character_class("。;!?")


class _Remedies:
    """The formulas and acupoints of a page, and where the indications of each are stated."""

    def __init__(self, page: Page, entities: Entities, table: WordTable, lists: Spans) -> None:
        self._page, self._lists = page, lists
        rows = page.rows(entities, "formula", "acupoint")
        spans = entities.spans[rows]
        self.rows = rows[spans.is_outermost() & ~spans.overlaps(lists)]
        self.spans = spans = entities.spans[self.rows]
        self._is_acupoint = entities.is_type("acupoint")[self.rows]
        self._cues = page.cues(table, names=page.spans(entities, "formula", "acupoint", "herb"))
        self._clause_ends = np.flatnonzero(_ENDS_CLAUSE.take(page.body))
        self._stops = np.flatnonzero(_ENDS_SENTENCE.take(page.body))
        self._words = runs(~_AFTER_CUE.take(page.body))
        self._text = runs(~_BESIDE_CUE.take(page.body))

        # Remedies named together share their cue: 取合谷、太冲.
        between = Spans(np.append(0, spans.end)[:-1], spans.start)
        is_apart = between.overlaps(runs(~_JOINS.take(page.body))) & (between.length > 0)
        is_apart[:1] = True
        groups = Groups(is_apart)
        self._joined = Spans(spans.start[groups.first], spans.end[groups.last])[groups.of]
        self._previous = between.start[groups.first][groups.of]
        self._next = np.append(spans.start, len(page))[groups.last + 1][groups.of]
        self._in_catalogue = (groups.last - groups.first >= _MOST_JOINED)[groups.of]

    def is_warned_of(self, spans: Spans) -> Mask:
        """Which spans share a clause with 不可, 忌 or the like."""
        start = last_before(self._clause_ends, spans.start) + 1
        end = first_after(self._clause_ends, spans.end, len(self._page))
        return Spans(start, end).overlaps(self._cues("warns"))

    def before(self, is_head: Mask) -> Spans:
        """头痛发热，桂枝汤主之, and 头痛发热，宜桂枝汤."""
        page, joined = self._page, self._joined
        is_advised = self._follows("advises", "labels") | self._precedes("prescribed") | is_head
        floor = self._floor(page.line_of(joined.start).start)
        floor = np.maximum(floor, last_before(self._cues("ends").end, joined.start))
        # Where commas part the clauses, a full stop ends the statement. Many books have no commas.
        comma = last_before(np.flatnonzero(page.body == ord(",")), joined.start)
        floor = np.maximum(floor, np.where(comma >= floor, last_before(self._stops, comma), 0))
        return self._where(is_advised, floor, joined.start)

    def after(self, list_start: Ints) -> Spans:
        """桂枝汤 治头痛发热, and 合谷 在虎口。主头痛. `list_start` is 0 without a list."""
        page, joined, cues = self._page, self._joined, self._cues
        ceiling = np.minimum(self._next, joined.end + _REACH)
        for marks in (page.breaks, self._lists.start, cues("comments").start):
            ceiling = np.minimum(ceiling, first_after(marks, joined.end, len(page)))
        cue = np.minimum(
            first_after(cues("treats", "also_treats").start, joined.end, len(page)), ceiling
        )
        opens_line = page.line_of(joined.start).start == joined.start
        opens_entry = self._is_acupoint & opens_line
        is_stated = (
            self._precedes("treats", "also_treats") | opens_entry & _ENDS_CLAUSE[page.body[cue - 1]]
        )
        line_end = page.line_of(np.minimum(cue, len(page) - 1)).end
        stop = first_after(self._stops, cue, len(page))
        line_end = np.where(opens_line, line_end, np.minimum(line_end, stop))
        has_list = list_start > 0
        end = np.where(has_list, ceiling, np.minimum(ceiling, line_end))
        return self._where(is_stated | has_list, np.where(has_list, joined.end, cue), end)

    def under_diagnosis(self, diagnoses: Spans) -> Spans:
        """A record's 方药： answers the last line before it that names a disease or a syndrome."""
        start = self._joined.start
        line = self._page.line_of(np.maximum(last_before(diagnoses.start, start), 0))
        floor = np.maximum(line.start, last_before(self._page.text.documents.start, start))
        return self._where(self._follows("labels"), self._floor(floor), np.minimum(line.end, start))

    def _floor(self, floor: Ints) -> Ints:
        start = self._joined.start
        previous_list = last_before(self._lists.end, start)
        return np.maximum.reduce([floor, self._previous, previous_list, start - _REACH])

    def _where(self, wanted: Mask, start: Ints, end: Ints) -> Spans:
        wanted = wanted & ~self._in_catalogue & ~self.is_warned_of(self.spans)
        return Spans(start, np.where(wanted, np.maximum(start, end), start))

    def _follows(self, *lists: str) -> Mask:
        start = self._joined.start
        cue_end = last_before(self._cues(*lists).end, start)
        return (cue_end == start) | (cue_end >= 0) & ~Spans(cue_end, start).overlaps(self._words)

    def _precedes(self, *lists: str) -> Mask:
        end = self._joined.end
        gap = Spans(end, first_after(self._cues(*lists).start, end, len(self._page)))
        return (gap.length == 0) | ~gap.overlaps(self._text)


def find_indications(
    page: Page, entities: Entities, table: WordTable, *, lists: Spans, heads: Ints, is_denied: Mask
) -> Relations:
    """`heads` is the entity that names each list, or NONE. Denied entities take no part."""
    findings = page.rows(entities, *FINDINGS)
    if not len(findings) or not entities.is_type("formula", "acupoint").any():
        return Relations("treats", findings[:0], findings[:0])
    remedies = _Remedies(page, entities, table, lists)
    list_start = np.zeros(len(entities) + 1, np.int64)
    list_start[heads] = lists.start
    list_start = list_start[remedies.rows]

    spans = entities.spans[findings]
    is_indication = ~spans.overlaps(remedies.spans) & ~remedies.is_warned_of(spans)
    findings = findings[is_indication & ~is_denied[findings]]
    diagnoses = findings[~entities.is_type("symptom")[findings]]

    head, tail = [], []
    for scopes, rows in (
        (remedies.before(list_start > 0), findings),
        (remedies.after(list_start), findings),
        (remedies.under_diagnosis(entities.spans[diagnoses]), diagnoses),
    ):
        inside = Spans(*np.searchsorted(entities.spans.start[rows], (scopes.start, scopes.end)))
        head.append(np.repeat(remedies.rows, inside.length))
        tail.append(rows[inside.positions()])
    is_given = ~is_denied[np.concatenate(head)]
    return Relations(
        "treats", np.concatenate(head)[is_given], np.concatenate(tail)[is_given], "sentence"
    )
