"""The date of each entity, and whether that lies long ago or ahead."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.entities import Annotations
from medner.rules.columns import take
from medner.rules.dates.expressions import Expressions
from medner.rules.dates.periods import PRECISIONS, PRESENTATION, TODAY, Period, calendar_period
from medner.rules.dates.reach import Bond, Dating, NoteReader
from medner.rules.dates.scanning import Scanner
from medner.rules.dates.wordings import Wordings
from medner.rules.pack import RulePack
from medner.schemas import DATE, STRING
from medner.spans import Spans
from medner.text.lexicon import MISSING

LONG_AGO = 30
"""Days before the note."""
_MODERN_YEARS = [re.compile(year) for year in ("19[0-9]{2}", "20[0-9]{2}", "一九..年")]
_NEAR = 30
_EPOCH = date(1970, 1, 1).toordinal()
_PRECISIONS = pa.array(PRECISIONS, STRING)


@dataclass(frozen=True, slots=True)
class Events:
    annotations: Annotations
    words: pa.Array
    """Of each time."""
    time: Ints
    """The time of each entity, or MISSING."""
    are: dict[str, Mask]
    """The entities that are `long_ago`, and those that are `ahead`, if any are."""


def date_events(batch: Batch, rules: RulePack, *, owner: Ints) -> Events | None:
    """None if no entity has a time. Each entity takes the date of its `owner`."""
    notes = _read_notes(batch, rules)
    if not (datings := [dating for note in notes for dating in note]):
        return None
    starts, ends, expressions, periods, *_ = zip(*datings, strict=True)
    chosen = _dating_of_entities(batch, datings, np.array([starts, ends]))[owner]
    first, last, _ = zip(*expressions, strict=True)
    words = batch.text.mentions(Spans(np.array(first), np.array(last)))
    columns = _date_columns(periods, chosen) if any(periods) else {}
    text, wordings = batch.text.string, rules.compiled(Wordings)
    long_ago = [each for note in notes for each in _are_long_ago(note, text, wordings)]
    said = {"long_ago": long_ago, "ahead": [*map(_is_ahead, datings)]}
    are = {name: np.array([*each, False]).take(chosen) for name, each in said.items() if any(each)}
    return Events(Annotations(columns, {"date_cue": take(words, chosen)}), words, chosen, are)


def _date_columns(periods: Sequence[Period | None], chosen: Ints) -> dict[str, pa.Array]:
    periods = [*periods, None]  # The last serves MISSING.
    days = np.array([p.first.toordinal() if p else 0 for p in periods], np.int32).take(chosen)
    precisions = np.array([PRECISIONS.index(p.precision) if p else MISSING for p in periods])
    return {
        "event_date": pa.array(days - _EPOCH, DATE, mask=days == 0),
        "event_date_precision": take(_PRECISIONS, precisions.take(chosen)),
    }


def _read_notes(batch: Batch, rules: RulePack) -> list[list[Dating]]:
    numbers = _modern_documents(batch)
    if not len(numbers):
        return []
    text, notes = batch.text.string, batch.text.documents[numbers]
    starts = rules.compiled(Scanner).starts(batch.text.codes, notes)
    if not len(starts):
        return []
    expressions, reader = rules.compiled(Expressions), NoteReader(batch, rules)
    starts = starts[reader.entities.containing(starts) == MISSING]  # 24小时尿蛋白
    days = batch.documents["date"].to_numpy()[numbers].astype("datetime64[D]")
    columns = notes.start, notes.end, days, starts.searchsorted(notes.end)
    places, read_to, datings = starts.tolist(), 0, []
    for first, end, day, upto in zip(*(column.tolist() for column in columns), strict=True):
        if upto > read_to and (found := expressions.read(text, places[read_to:upto], first)):
            today = day and calendar_period(day.year, day.month, day.day)
            datings.append(reader.read(found, first, end, today))
        read_to = upto
    return datings


def _modern_documents(batch: Batch) -> Ints:
    """The 三日 of a classic counts from no day that we know."""
    is_modern, documents = ~batch.is_tcm, batch.text.documents
    for number in batch.is_tcm.nonzero()[0]:
        within = batch.text.string, documents.start[number], documents.end[number]
        is_modern[number] = any(year.search(*within) for year in _MODERN_YEARS)
    return is_modern.nonzero()[0]


def _dating_of_entities(batch: Batch, datings: list[Dating], stretches: Ints) -> Ints:
    """An index into `datings`, or MISSING. Only a finding lasts."""
    first, last = batch.entities.spans.start.searchsorted(stretches).tolist()
    chosen, lasts = np.full(len(batch.entities), MISSING), batch.are("finding", "graded")
    bonds = [dating.bond for dating in datings]
    for number in sorted(range(len(bonds)), key=bonds.__getitem__):
        rows = slice(first[number], last[number])
        chosen[rows][lasts[rows] if bonds[number] == Bond.LASTS else ...] = number
    return chosen


def _are_long_ago(note: list[Dating], text: str, wordings: Wordings) -> list[bool]:
    """A note without a date of its own is no older than the latest one that it names."""
    latest = max([dating.period for dating in note if dating.period], default=None)
    return [_is_long_ago(each, latest) and not _goes_on(each, text, wordings) for each in note]


def _is_long_ago(dating: Dating, latest: Period | None) -> bool:
    time, period = dating.expression.time, dating.period
    if time.is_duration:
        return False
    if time.anchor in (TODAY, PRESENTATION, "admission") and not time.month:
        return -time.shift.days > LONG_AGO if time.shift else time.is_distant
    if period and not dating.today and period.precision != "day":
        return True  # Nobody dates this week's events by their year or month alone.
    now = dating.today or latest
    if period and now:
        return period.days_until(now) > LONG_AGO
    return time.anchor == TODAY and time.shift is not None and time.shift.length < 0


def _goes_on(dating: Dating, text: str, wordings: Wordings) -> bool:
    """近3年, 3年来 and 3年前开始 are not over."""
    start, end, _ = dating.expression
    if dating.bond != Bond.GOVERNS:
        return False
    is_since = text[end - 1] == "来" or text[start - 1] in "近自"
    return is_since or bool(wordings.ongoing.search(text, end, min(dating.end, end + _NEAR)))


def _is_ahead(dating: Dating) -> bool:
    """A record's date is often that of the admission, so a later date alone makes no plan."""
    time = dating.expression.time
    return time.anchor == TODAY and time.shift is not None and time.shift.length > 0
