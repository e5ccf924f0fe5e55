"""Remedies and findings that are named together share their relations: 合谷、太冲; 头痛，发热."""

from dataclasses import dataclass

import numpy as np

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.codes import character_class
from medner.rules.columns import NONE, Groups, holds, pick, preceding, previous
from medner.rules.prescriptions.page import BREAK
from medner.rules.prescriptions.reading import Prescriptions
from medner.spans import Spans, is_at

_MOST_HERBS = 2
"""Of more herbs together it is the prescription that treats, and not each by itself."""
_MOST_REMEDIES = 20
"""More in a row are a catalogue."""
_MOST_FINDINGS = 12
_JOINS = character_class(" 、,。或及合并与和穴")
_ENDS_LINE = character_class(f"\n{BREAK}")


@dataclass(frozen=True, slots=True)
class Runs:
    """Runs of remedies and runs of findings, in the order of the text."""

    spans: Spans
    is_remedy: Mask
    rows: Ints
    """The entities of all runs."""
    members: Spans
    """Each run's range of `rows`."""

    @property
    def first(self) -> Ints:
        return self.rows[self.members.start]

    def each_with_each(self, remedy: Ints, finding: Ints) -> tuple[Ints, Ints, Ints]:
        """For pairs of runs, all their pairs of entities, and the pair that each comes from."""
        heads = self.members[remedy]
        pair, head = np.arange(len(heads)).repeat(heads.length), self.rows[heads.positions()]
        tails = self.members[finding[pair]]
        return head.repeat(tails.length), self.rows[tails.positions()], pair.repeat(tails.length)


def find_runs(batch: Batch, found: Prescriptions, is_barred: Mask) -> Runs:
    """Entities that are barred take no part."""
    entities, is_remedy = batch.entities, batch.are("remedy")
    (rows,) = ((is_remedy | batch.are("indication")) & ~is_barred).nonzero()
    spans = entities.spans[rows]
    listed_in, is_compound = _prescriptions_of(found, spans.start)
    kept = spans.is_outermost() & (found.page.body[spans.start] != ord(BREAK)) & ~is_compound
    rows, spans, listed_in = rows[kept], spans[kept], listed_in[kept]
    is_remedy, is_herb = is_remedy[rows], entities.is_type("herb")[rows]

    opens = ~_are_joined(found, spans, np.where(is_remedy, entities.type[rows], NONE), listed_in)
    groups = Groups(opens)
    place_in_run = np.arange(len(rows)) - groups.first[groups.of]
    opens |= ~is_remedy & (place_in_run % _MOST_FINDINGS == 0)
    is_catalogue = groups.sizes[groups.of] > np.where(is_herb, _MOST_HERBS, _MOST_REMEDIES)
    # 渴者加麦冬 changes a prescription, and offers no remedy of its own.
    is_added = groups.at_first(is_herb & is_at(spans.start, found.cues("adds", "removes").end))
    kept = ~(is_remedy & is_catalogue | is_added)

    groups, spans = Groups(opens[kept]), spans[kept]
    return Runs(
        spans=Spans(spans.start[groups.first], spans.end[groups.last]),
        is_remedy=is_remedy[kept][groups.first],
        rows=rows[kept],
        members=Spans(groups.first, groups.last + 1),
    )


def _prescriptions_of(found: Prescriptions, places: Ints) -> tuple[Ints, Mask]:
    """The prescription whose herb stands at each place, and whether that herb is a mere part."""
    if not len(found.lists):
        return np.full(len(places), NONE), np.zeros(len(places), np.bool_)
    herb = found.herbs.spans.containing(places)
    listed_in = pick(found.herbs.list, herb, NONE)
    is_compound = found.sizes > np.where(found.heads.length > 0, 1, _MOST_HERBS)
    is_vehicle = (
        (herb != NONE) & (listed_in == NONE) & (found.directions.containing(places) != NONE)
    )
    is_vehicle |= pick(found.is_adjunct, herb, False)
    return listed_in, pick(is_compound, listed_in, False) | is_vehicle


def _are_joined(found: Prescriptions, spans: Spans, remedy_type: Ints, listed_in: Ints) -> Mask:
    """Which entities go on the run before them. `remedy_type` is NONE for a finding."""
    page, gap = found.page, Spans(preceding(spans.end, 0), spans.start)
    length, first = gap.length, page.text.codes[gap.start]
    of_remedies = (length == 1) & _JOINS[first]
    of_remedies |= (first == ord("(")) & (page.length_without_notes(gap) <= 1)
    of_findings = (length <= 2) & ~holds(gap, found.cues.spans.start)

    is_joined = (length == 0) | np.where(remedy_type == NONE, of_findings, of_remedies)
    is_joined &= ~_ENDS_LINE[page.body[gap.start]] & ~_ENDS_LINE[page.body[gap.end - 1]]
    is_joined |= listed_in != NONE
    is_joined &= (remedy_type == previous(remedy_type)) & (listed_in == previous(listed_in))
    is_joined[:1] = False
    return is_joined
