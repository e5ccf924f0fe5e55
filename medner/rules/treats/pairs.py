"""Which remedies and findings stand near enough to be weighed as a pair."""

from dataclasses import dataclass

import numpy as np

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.codes import character_class
from medner.rules.columns import NONE, Groups, holds, marks_in, pick, preceding, previous
from medner.rules.prescriptions.page import BREAK, Cues, Page
from medner.rules.prescriptions.reading import Prescriptions
from medner.spans import Spans, first_after, is_at, last_before

_REACH = 250
_MOST_BEFORE, _MOST_AFTER, _MOST_AFTER_TITLE = 9, 5, 14
"""Runs of findings on either side of a remedy."""
_MOST_JOINED = 20
"""More remedies in a row are a catalogue."""
_LONGEST_RUN = 12
_LONGEST_OPENING = 3
_MOST_HERBS = 2
"""Of more herbs together it is the prescription that treats, and not each by itself."""
_JOINS = character_class(" 、,。或及合并与和穴")


@dataclass(frozen=True, slots=True)
class Runs:
    """Entities that are named together, and so share their relations: 合谷、太冲; 头痛，发热."""

    spans: Spans
    rows: Ints
    """The entities, in order."""
    members: Spans
    """Each run's range of `rows`."""

    @classmethod
    def of(cls, batch: Batch, rows: Ints, opens: Mask) -> "Runs":
        groups, spans = Groups(opens), batch.entities.spans[rows]
        extents = Spans(spans.start[groups.first], spans.end[groups.last])
        return cls(extents, rows, Spans(groups.first, groups.last + 1))

    @property
    def first(self) -> Ints:
        return self.rows[self.members.start]


@dataclass(frozen=True, slots=True)
class Pairs:
    remedies: Runs
    findings: Runs
    remedy: Ints
    finding: Ints
    """With `remedy`, the two runs of each pair."""
    prescription: Ints
    """For each run of remedies, the prescription that it names or is the herbs of, or NONE."""

    def entities(self, wanted: Mask) -> tuple[Ints, Ints, Ints]:
        """Every remedy with every finding of some pairs, and the pair that each comes from."""
        pair = np.flatnonzero(wanted)
        heads = self.remedies.members[self.remedy[pair]]
        pair, head = np.repeat(pair, heads.length), self.remedies.rows[heads.positions()]
        tails = self.findings.members[self.finding[pair]]
        tail = self.findings.rows[tails.positions()]
        return np.repeat(head, tails.length), tail, np.repeat(pair, tails.length)


def find_pairs(batch: Batch, found: Prescriptions, is_barred: Mask) -> Pairs:
    """No pair reaches beyond its chapter. Entities that are barred take no part."""
    page = found.page
    remedies, prescription = _remedies(batch, found, is_barred)
    findings = _findings(batch, page, found.cues, is_barred)

    spans, places = remedies.spans, findings.spans.start
    floor = np.maximum(spans.start - _REACH, last_before(page.chapters, spans.start))
    ceiling = np.minimum(spans.end + _REACH, first_after(page.chapters, spans.end, len(page)))
    next_run = places.searchsorted(spans.start)
    first = np.maximum(places.searchsorted(floor), next_run - _MOST_BEFORE)
    opens_line = page.line_of(spans.start).start == spans.start
    most_after = np.where(opens_line, _MOST_AFTER_TITLE, _MOST_AFTER)
    stop = np.minimum(places.searchsorted(ceiling), next_run + most_after)
    remedy, finding = marks_in(Spans(first, stop), np.arange(len(places)))

    # The finding that opens a paragraph may be its topic, however many others follow.
    topics = np.flatnonzero(places - page.line_of(places).start <= _LONGEST_OPENING)
    topic = last_before(topics, first - 1)
    has_topic = np.flatnonzero(pick(places, topic, NONE) >= floor)
    remedy, finding = np.append(remedy, has_topic), np.append(finding, topic[has_topic])
    return Pairs(remedies, findings, remedy, finding, prescription)


def _remedies(batch: Batch, found: Prescriptions, is_barred: Mask) -> tuple[Runs, Ints]:
    page, entities = found.page, batch.entities
    rows = _rows(batch, page, batch.are("remedy") & ~is_barred)
    start = entities.spans.start[rows]
    herb = found.herbs.spans.containing(start)
    listed_in = pick(found.herbs.list, herb, NONE)
    is_compound = found.sizes > _MOST_HERBS
    is_compound |= (found.heads.length > 0) & (found.sizes > 1)
    kept = ~pick(is_compound, listed_in, False) & ~pick(found.is_adjunct, herb, False)
    rows, start, listed_in = rows[kept], start[kept], listed_in[kept]

    gap = _gaps(entities.spans[rows])
    is_joined = (gap.length == 0) | (gap.length == 1) & _JOINS[page.text.codes[gap.start]]
    is_joined |= (page.length_without_notes(gap) <= 1) & holds(gap, page.notes.start)
    is_joined &= entities.type[rows] == previous(entities.type[rows])
    is_joined &= page.line_of(gap.start).end >= gap.end
    is_joined = np.where(listed_in == NONE, is_joined, True) & (listed_in == previous(listed_in))
    is_joined[:1] = False
    groups = Groups(~is_joined)
    most = np.where(entities.is_type("herb")[rows], _MOST_HERBS, _MOST_JOINED)
    kept = groups.sizes[groups.of] <= most
    # 渴者加麦冬 changes a prescription, and offers no remedy of its own.
    is_added = entities.is_type("herb")[rows] & is_at(start, found.cues("adds", "removes").end)
    kept &= ~groups.at_first(is_added)
    runs, listed_in = Runs.of(batch, rows[kept], ~is_joined[kept]), listed_in[kept]

    named = np.flatnonzero(found.heads.length > 0)
    named = named[found.heads.start[named].argsort(kind="stable")]
    run, head = marks_in(runs.spans, found.heads.start[named])
    prescription = listed_in[runs.members.start]
    prescription[run] = named[head]
    return runs, prescription


def _findings(batch: Batch, page: Page, cues: Cues, is_barred: Mask) -> Runs:
    rows = _rows(batch, page, batch.are("indication") & ~is_barred)
    gap = _gaps(batch.entities.spans[rows])
    is_joined = (gap.length == 0) | (gap.length <= 2) & ~holds(gap, cues.spans.start)
    is_joined &= page.line_of(gap.start).end >= gap.end
    is_joined[:1] = False
    place_in_run = np.arange(len(rows)) - (groups := Groups(~is_joined)).first[groups.of]
    return Runs.of(batch, rows, place_in_run % _LONGEST_RUN == 0)


def _rows(batch: Batch, page: Page, wanted: Mask) -> Ints:
    """Those in TCM passages, their notes included, that lie in no other."""
    rows = np.flatnonzero(wanted)
    spans = batch.entities.spans[rows]
    return rows[spans.is_outermost() & (page.body[spans.start] != ord(BREAK))]


def _gaps(spans: Spans) -> Spans:
    return Spans(preceding(spans.end, 0), spans.start)
