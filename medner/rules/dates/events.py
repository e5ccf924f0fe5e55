"""The date of each entity, and whether that lies long ago or ahead."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.entities import Annotations
from medner.rules.dates.expressions import PRESENTATION, TODAY, Expressions
from medner.rules.dates.periods import Period
from medner.rules.dates.reach import Dating, Landmarks, NoteReader
from medner.rules.dates.stops import Stops
from medner.rules.pack import RulePack
from medner.schemas import DATE, STRING
from medner.spans import Spans
from medner.text.lexicon import MISSING

LONG_AGO = 30
"""Days before the note."""
_MODERN_YEAR = re.compile("19[0-9]{2}|20[0-9]{2}|一九..年")


@dataclass(frozen=True, slots=True)
class Events:
    """Each array has a row for each entity."""

    annotations: Annotations
    long_ago: Mask
    ahead: Mask


def date_events(batch: Batch, rules: RulePack, *, owner: Ints) -> Events | None:
    """None if no entity has a time. Each entity takes the date of its `owner`."""
    datings = list(_datings(batch, rules))
    if not datings:
        return None
    chosen = _dating_of_entities(batch, datings)[owner]
    rows = pa.array(chosen, mask=chosen == MISSING)
    periods = [dating.period for dating in datings]
    words = Spans(*np.array([dating.expression[:2] for dating in datings], np.int64).T)
    columns = {
        "event_date": pa.array([p and p.first for p in periods], DATE).take(rows),
        "event_date_precision": pa.array([p and p.precision for p in periods], STRING).take(rows),
    }
    annotations = Annotations(columns, {"date_cue": batch.text.mentions(words).take(rows)})
    # The last entry serves MISSING.
    long_ago = np.array([*_are_long_ago(batch, datings), False])
    ahead = np.array([*map(_is_ahead, datings), False])
    return Events(annotations, long_ago[chosen], ahead[chosen])


def _datings(batch: Batch, rules: RulePack) -> Iterator[Dating]:
    text, documents = batch.text.string, batch.text.documents
    bounds = [*map(range, documents.start.tolist(), documents.end.tolist())]
    # The 三日 of a classic counts from no day that we know.
    is_modern = [
        not is_tcm or _MODERN_YEAR.search(text, within.start, within.stop) is not None
        for within, is_tcm in zip(bounds, batch.is_tcm.tolist(), strict=True)
    ]
    if not any(is_modern):
        return
    expressions = rules.compiled(Expressions)
    starts = expressions.starts(batch.text.codes)
    if not len(starts):
        return
    is_outermost = batch.entities.spans.is_outermost()
    entities = batch.entities.spans[is_outermost]
    starts = starts[entities.containing(starts) == MISSING]  # 24小时尿蛋白
    marks = Landmarks(
        Stops(batch.text.codes, rules),
        batch.text.from_source(batch.sections.source_spans).start.tolist(),
        entities.start.tolist(),
        entities.end.tolist(),
        batch.are("test")[is_outermost].tolist(),
    )
    firsts = [*np.searchsorted(starts, documents.start).tolist(), len(starts)]
    places, written = starts.tolist(), batch.documents["date"].to_pylist()
    for number, within in enumerate(bounds):
        own = places[firsts[number] : firsts[number + 1]]
        if own and is_modern[number] and (found := [*expressions.read(text, own, within.start)]):
            day = written[number]
            today = day and Period.of(day.year, day.month, day.day)
            yield from NoteReader(text, within, today, marks, rules).read(found)


def _dating_of_entities(batch: Batch, datings: list[Dating]) -> Ints:
    """An index into `datings`, or MISSING."""
    start, end, looks_back, is_duration = np.array(
        [(d.start, d.end, d.looks_back, d.expression.time.is_duration) for d in datings], np.int64
    ).T
    places = batch.entities.spans.start
    chosen = np.full(len(places), MISSING)
    for group, fits in (
        (looks_back == 0, True),
        (looks_back > is_duration, True),
        (is_duration == 1, batch.are("finding", "graded")),
    ):
        rows = np.flatnonzero(group)
        found = Spans(start[rows], end[rows]).containing(places)
        is_held = fits & (found != MISSING)
        chosen[is_held] = rows[found[is_held]]
    return chosen


def _are_long_ago(batch: Batch, datings: list[Dating]) -> Iterator[bool]:
    """A note without a date of its own is no older than the latest one that it names."""
    documents = batch.text.document_of(np.array([d.expression.start for d in datings])).tolist()
    latest: dict[int, Period] = {}
    for document, dating in zip(documents, datings, strict=True):
        if dating.period:
            latest[document] = max(latest.get(document, dating.period), dating.period)
    for document, dating in zip(documents, datings, strict=True):
        yield not dating.goes_on and _is_long_ago(dating, latest.get(document))


def _is_long_ago(dating: Dating, latest: Period | None) -> bool:
    time, period = dating.expression.time, dating.period
    if time.anchor in (TODAY, PRESENTATION, "admission") and not time.month:
        return -time.shift.days > LONG_AGO if time.shift else time.is_distant
    if period and not dating.today and period.precision != "day":
        return True  # Nobody dates this week's events by their year or month alone.
    now = dating.today or latest
    if period and now:
        return period.days_until(now) > LONG_AGO
    return time.anchor == TODAY and time.shift is not None and time.shift.count < 0


def _is_ahead(dating: Dating) -> bool:
    """A record's date is often that of the admission, so a later date alone makes no plan."""
    time = dating.expression.time
    return time.anchor == TODAY and time.shift is not None and time.shift.count > 0
