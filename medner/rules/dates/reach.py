"""Which words of a note each of its times speaks of."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from medner.batch import Batch
from medner.rules.dates.expressions import Expression
from medner.rules.dates.periods import (
    LAST,
    PRESENTATION,
    TODAY,
    Interval,
    Period,
    Time,
    is_finer,
    shifted,
)
from medner.rules.dates.scanning import ARRIVAL, FULL_STOP, NUMBERED, SEMICOLON, Scanner
from medner.rules.dates.timeline import Timeline
from medner.rules.dates.wordings import Wordings
from medner.rules.pack import RulePack
from medner.rules.statements import sentence_start

_LONGEST_REMARK = 10
_LONGEST_REACH = 2000
_LONGEST_LIST = 12
_NEAR = 30
_THERAPIES = ("operation", "chemotherapy", "radiotherapy")


class Bond(IntEnum):
    """How a time is tied to its words. Where two times meet, the higher bond wins."""

    GOVERNS = 0
    FOLLOWS = 1
    LASTS = 2


class Dating(NamedTuple):
    """A stretch of text, and the time that is said of it."""

    start: int
    end: int
    expression: Expression
    period: Period | None
    today: Period | None
    bond: Bond


class NoteReader:
    """Reads the notes of a batch, one by one, and each note's expressions in order."""

    _timeline: Timeline
    _datings: list[Dating]
    _governing: Dating | None
    _first: int
    _read_to: int

    def __init__(self, batch: Batch, rules: RulePack) -> None:
        self._text, self._codes, self._rules = batch.text.string, batch.text.codes, rules
        self._words, self._scanner = rules.compiled(Wordings), rules.compiled(Scanner)
        self._sections = batch.text.source_index.searchsorted(
            batch.sections.source_spans.start
        ).data
        (rows,) = batch.entities.spans.is_outermost().nonzero()
        self.entities = batch.entities.spans[rows]
        """The outermost ones."""
        # Python reads an array's memory faster than the array.
        self._starts, self._ends = self.entities.start.data, self.entities.end.data
        self._is_test = batch.are("test")[rows].data

    def read(
        self, expressions: Sequence[Expression], first: int, end: int, today: Period | None
    ) -> list[Dating]:
        self._timeline = Timeline(self._text, today, self._rules)
        self._datings, self._governing, self._first, self._read_to = [], None, first, first
        expressions = self._joined(expressions)
        to_come = [each for each in reversed(expressions) if not each.time.is_duration]
        if to_come and to_come[-1].time.anchor is None:
            self._find_admission(to_come[-1])
        section = None
        for expression in expressions:
            if expression.time.is_duration:
                self._duration(expression, to_come[-1] if to_come else None)
            else:
                to_come.pop()
                if (now_in := bisect_right(self._sections, expression.start)) != section:
                    self._timeline.begin_section()
                    section = now_in
                self._point(expression, to_come[-1].start if to_come else end)
            self._read_to = expression.end
        return self._datings

    def _add(
        self, start: int, end: int, expression: Expression, period: Period | None, bond: Bond
    ) -> None:
        self._datings.append(Dating(start, end, expression, period, self._timeline.today, bond))

    def _joined(self, expressions: Sequence[Expression]) -> list[Expression]:
        """A range or a list of dates counts as its first, and 3天前(3月12日) as its date."""
        joined = [expressions[0]]
        for expression in expressions[1:]:
            start, end, first = joined[-1]
            is_date = expression.time.anchor is None
            gap = (
                self._words.range.fullmatch(self._text, end, expression.start) if is_date else None
            )
            if gap and first.anchor is None:
                joined[-1] = Expression(start, expression.end, first)
            elif gap and (gap["bracket"] or not gap[0]) and not first.is_duration:
                joined[-1] = Expression(start, expression.end, expression.time)
            else:
                joined.append(expression)
        return joined

    def _find_admission(self, first: Expression) -> None:
        """A history that opens as 因发热3天于2020年3月1日入院 counts from that day."""
        if self._words.admission.match(self._text, first.end):
            period = self._timeline.period_of(first.time)
            if period and period.precision == "day" and self._timeline.is_of_this_stay(period):
                self._timeline.admission = period

    # --- Points in time

    def _point(self, expression: Expression, limit: int) -> None:
        text, timeline = self._text, self._timeline
        start, end, time = expression
        if time.anchor == LAST and self._words.advice.search(text, self._near(start), start):
            time = time._replace(anchor=TODAY)
            expression = Expression(start, end, time)
        period = timeline.period_of(time)
        label = self._label(expression, period) if time.anchor is None else None
        if label in ("written", "admitted", "unrelated"):
            return
        if time.anchor in _THERAPIES and self._dates_its_anchor(expression):
            return
        if not label and time.anchor in (None, PRESENTATION):
            stretch, goes_on = self._dated_before(expression)
            if stretch:
                self._add(*stretch, expression, period, Bond.FOLLOWS)
                timeline.record(time, period, *stretch)
            if not goes_on:
                return
        stop = self._reach(expression, label, period, limit)
        self._add(end, stop, expression, period, Bond.GOVERNS)
        self._governing = self._datings[-1]
        if label != "compared":
            timeline.record(time, period, start if label == "performed" else end, stop)

    def _label(self, date: Expression, period: Period | None) -> str | None:
        """What a date is said to be. The timeline learns of the note's own, and the admission's."""
        text, (start, end, time) = self._text, date
        label = self._words.label_before(text, start, self._first)
        opens_line = not label and time.year and text[start - 1] == "\n"
        if opens_line and (":" in text[start:end] or self._words.entry.match(text, end)):
            label = "entry"
        if period and label == "entry":
            self._timeline.begin_entry(period)
        elif period and label == "written":
            self._timeline.begin_visit(period)
        elif period and label == "admitted":
            self._timeline.admission = period
        return label

    def _reach(
        self, expression: Expression, label: str | None, period: Period | None, limit: int
    ) -> int:
        """Where the words that a time governs end."""
        text, at, sections = self._text, expression.end, self._sections
        limit = min(limit, at + _LONGEST_REACH)
        if label == "performed":
            return limit
        following = bisect_left(sections, at + len("日,"))
        limit = min(limit, sections[following]) if following < len(sections) else limit
        if label == "compared":
            clause = self._words.clause_end.search(text, at, limit)
            return clause.start() if clause else limit
        if expression.time.anchor == LAST and (
            closing := self._words.rest_of_bracket.match(text, at, limit)
        ):
            return closing.end()  # 氯吡格雷(1年后停用)、阿托伐他汀
        # The date of a visit holds for its diagnosis, but that of an onset doesn't.
        passed = 0 if expression.time.anchor == PRESENTATION else ARRIVAL
        if text[expression.start - 1] == "\n" and text[at] in ":\n ":  # It heads a line.
            passed |= FULL_STOP | SEMICOLON | NUMBERED
        elif period and period.precision == "day":  # A day's results go on.
            passed |= SEMICOLON
        subject = self._words.subject.match(text, at, limit)
        return self._scanner.stop(self._codes, subject.end() if subject else at, limit, passed)

    def _dated_before(self, expression: Expression) -> tuple[tuple[int, int] | None, bool]:
        """The words that a time follows, and whether it goes on after them, as to a test's result.

        They are an entity, as in 胃镜(2016-3-1), or a clause that the time's bracket closes.
        """
        text, words, (start, end, time) = self._text, self._words, expression
        entity = None
        if (row := self._entity_before(start)) is not None:
            gap = words.before_date.fullmatch(text, self._ends[row], start)
            if gap and (gap["bracket"] or words.ends_phrase.match(text, end)):
                entity = self._starts[row], self._ends[row]
                if self._is_test[row]:
                    return entity, True
        floor = max(start - _LONGEST_REMARK, self._read_to)
        bracket = None if time.anchor else words.open_bracket.search(text, floor, start)
        if bracket and words.last_bracket.match(text, end):  # 肌酐598μmol/L(2014-9-10，外院)。
            clause = sentence_start(text, bracket.start(), ",。;\n")
            return (max(clause, self._read_to), bracket.start()), False
        return entity, entity is None

    def _dates_its_anchor(self, expression: Expression) -> bool:
        """The operation of 胃切除术后3月 is dated by the interval, and doesn't date it."""
        start, end, time = expression
        row = bisect_right(self._starts, start) - 1
        if row < 0 or self._ends[row] < start or not time.shift or self._is_governed(expression):
            return False
        if not (self._words.ends_complaint.match(self._text, end) or self._text[end] in "、)"):
            return False
        since = Time(PRESENTATION, Interval(-time.shift.length, time.shift.unit))
        period, stretch = self._timeline.period_of(since), (self._starts[row], self._ends[row])
        self._add(*stretch, Expression(start, end, since), period, Bond.FOLLOWS)
        return True

    # --- Durations

    def _duration(self, duration: Expression, next_point: Expression | None) -> None:
        """咳嗽5天 dates the onset, unless it is the length of an episode that has its date."""
        if not (stretch := self._lasting(duration)):
            return
        text = self._text
        if text.endswith(("每次", "每次发作"), 0, stretch[0]):
            return
        is_history = "史" in text[stretch[1] : max(stretch[1] + len("病史"), duration.start)]
        if not is_history and (visit := self._visit(duration, next_point)):
            period = shifted(self._timeline.period_of(visit), duration.time.shift)
            if not period and self._is_governed(duration):
                return
        elif not is_history and self._is_of_episode(duration):
            return
        else:
            period = self._timeline.period_of(duration.time)
        self._add(*stretch, duration, period, Bond.LASTS)

    def _lasting(self, duration: Expression) -> tuple[int, int] | None:
        """The list before a duration, or the finding after it: 20年哮喘病史."""
        text, words, (start, end, _) = self._text, self._words, duration
        if (row := self._entity_before(start)) is not None:
            gap = text, self._ends[row], start
            if words.before_duration.fullmatch(*gap) or (
                words.ends_complaint.match(text, end) and words.before_last_duration.fullmatch(*gap)
            ):
                return self._list_start(row), self._ends[row]
        row = bisect_left(self._starts, end)
        is_next = row < len(self._starts) and text[end : self._starts[row]] in ("", "的")
        if is_next and words.history.match(text, self._ends[row]):
            return self._starts[row], self._ends[row]
        return None

    def _visit(self, duration: Expression, next_point: Expression | None) -> Time | None:
        """When the patient came with a complaint: 因腹痛2月于2012年10月就诊."""
        text, (start, end, _) = self._text, duration
        if self._governing and self._is_governed(duration):
            visit = self._governing.expression
        elif next_point and self._words.before_visit.fullmatch(text, end, next_point.start):
            visit = next_point
        else:
            return None
        has_reason = self._words.reason.search(text, sentence_start(text, start), start)
        return visit.time if has_reason else None

    def _is_of_episode(self, duration: Expression) -> bool:
        if not self._governing or not self._is_governed(duration):
            return False
        time, length = self._governing.expression.time, duration.time.shift
        if time.anchor not in (PRESENTATION, TODAY) or not time.shift or not length:
            return not self._words.admission.match(self._text, self._governing.start)
        return is_finer(length.unit, time.shift.unit)

    def _list_start(self, row: int) -> int:
        for _ in range(min(row, _LONGEST_LIST)):
            gap = self._text[self._ends[row - 1] : self._starts[row]]
            opens_complaint = gap == "," and self._text[self._starts[row - 1] - 1] in ':"“因以'
            if not (opens_complaint or self._words.in_list.fullmatch(gap)):
                break
            row -= 1
        return self._starts[row]

    # --- What stands nearby

    def _is_governed(self, expression: Expression) -> bool:
        return self._governing is not None and expression.start <= self._governing.end

    def _entity_before(self, at: int) -> int | None:
        row = bisect_right(self._ends, at) - 1
        return row if row >= 0 and self._ends[row] > self._near(at) else None

    def _near(self, at: int) -> int:
        return max(at - _NEAR, self._first)
