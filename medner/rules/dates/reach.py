"""Which words of a note each of its times speaks of."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from medner.rules.dates.expressions import LAST, PRESENTATION, TODAY, Expression, Time
from medner.rules.dates.periods import Period, is_finer
from medner.rules.dates.stops import Stops
from medner.rules.dates.timeline import Timeline
from medner.rules.dates.wordings import Wordings
from medner.rules.pack import RulePack
from medner.rules.statements import sentence_start

_LONGEST_LABEL = 10
_LONGEST_REACH = 2000
_LONGEST_LIST = 12
_NEAR = 30


class Dating(NamedTuple):
    """A stretch of text, and the time that is said of it."""

    start: int
    end: int
    expression: Expression
    period: Period | None
    today: Period | None
    looks_back: bool = False
    """The time stands after these words, and so beats one that stands before them."""
    goes_on: bool = False


class Landmarks(NamedTuple):
    """Sorted positions in a batch's text."""

    stops: Stops
    section_starts: list[int]
    entity_starts: list[int]
    entity_ends: list[int]
    """Of the outermost entities."""
    is_test: list[bool]


class NoteReader:
    """Reads one note's expressions in order."""

    def __init__(
        self, text: str, bounds: range, today: Period | None, marks: Landmarks, rules: RulePack
    ) -> None:
        self._text = text
        self._bounds = bounds
        self._marks = marks
        self._words = rules.compiled(Wordings)
        self._timeline = Timeline(text, today, rules)
        self._governing: Dating | None = None
        self._read_to = bounds.start

    def read(self, expressions: Sequence[Expression]) -> Iterator[Dating]:
        expressions = self._joined(expressions)
        points = [each for each in expressions if not each.time.is_duration]
        if points:
            self._find_admission(points[0])
        starts, section = [point.start for point in points], None
        for expression in expressions:
            later = bisect_right(starts, expression.start)
            next_point = points[later] if later < len(points) else None
            now_in = bisect_right(self._marks.section_starts, expression.start)
            if now_in != section:
                self._timeline.begin_section()
                section = now_in
            if expression.time.is_duration:
                yield from self._duration(expression, next_point)
            else:
                limit = next_point.start if next_point else self._bounds.stop
                yield from self._point(expression, limit)
            self._read_to = expression.end

    def _joined(self, expressions: Sequence[Expression]) -> list[Expression]:
        """A range or a list of dates counts as its first, and 3天前(3月12日) as its date."""
        joined: list[Expression] = []
        for expression in expressions:
            if joined and expression.time.anchor is None:
                start, end, first = joined[-1]
                gap = self._words.range.fullmatch(self._text, end, expression.start)
                if gap and first.anchor is None:
                    joined[-1] = Expression(start, expression.end, first)
                    continue
                if gap and (gap["bracket"] or not gap[0]) and not first.is_duration:
                    joined[-1] = Expression(start, expression.end, expression.time)
                    continue
            joined.append(expression)
        return joined

    def _find_admission(self, first: Expression) -> None:
        """A history that opens as 因发热3天于2020年3月1日入院 counts from that day."""
        if first.time.anchor or not self._words.admission.match(self._text, first.end):
            return
        period = self._timeline.period_of(first.time)
        if period and period.precision == "day" and self._timeline.is_of_this_stay(period):
            self._timeline.admission = period

    def _duration(self, expression: Expression, next_point: Expression | None) -> Iterator[Dating]:
        """咳嗽5天 dates the onset, unless it is the length of an episode that has its date."""
        row = self._entity_before(expression.start)
        ends, text = self._marks.entity_ends, self._text
        if row is None:
            return
        gap = self._words.before_duration.fullmatch(text, ends[row], expression.start)
        if not gap:
            return
        is_history, length = "史" in gap[0], expression.time.shift
        if not is_history and (visit := self._visit(expression, next_point)):
            period = self._timeline.period_of(visit)
            period = period and length and period.shifted(length)
            if not period and self._is_governed(expression):
                return
        elif not is_history and self._is_of_episode(expression):
            return
        else:
            period = self._timeline.period_of(expression.time)
        start, today = self._list_start(row), self._timeline.today
        yield Dating(start, ends[row], expression, period, today, looks_back=True, goes_on=True)

    def _visit(self, duration: Expression, next_point: Expression | None) -> Time | None:
        """When the patient came with a complaint: 因腹痛2月于2012年10月就诊."""
        text = self._text
        if not self._words.reason.search(
            text, sentence_start(text, duration.start), duration.start
        ):
            return None
        if self._governing and self._is_governed(duration):
            return self._governing.expression.time
        if next_point and self._words.before_visit.fullmatch(text, duration.end, next_point.start):
            return next_point.time
        return None

    def _is_governed(self, expression: Expression) -> bool:
        return self._governing is not None and expression.start <= self._governing.end

    def _is_of_episode(self, duration: Expression) -> bool:
        if not self._governing or not self._is_governed(duration):
            return False
        time, length = self._governing.expression.time, duration.time.shift
        if time.anchor not in (PRESENTATION, TODAY) or not time.shift or not length:
            return not self._words.admission.match(self._text, self._governing.start)
        return is_finer(length.unit, time.shift.unit)

    def _point(self, expression: Expression, limit: int) -> Iterator[Dating]:
        text, timeline = self._text, self._timeline
        start, end, time = expression
        if time.anchor == LAST and self._is_advised(start):
            time = time._replace(anchor=TODAY)
            expression = Expression(start, end, time)
        period = timeline.period_of(time)
        label = self._label(expression)
        if period and label in ("written", "entry"):
            timeline.today = period if label == "entry" else timeline.today or period
            timeline.admission = None if label == "entry" else timeline.admission
        if period and label == "admitted":
            timeline.admission = period
        if label in ("written", "admitted", "unrelated"):
            return
        if time.anchor == "operation" and (row := self._operation_named(expression)) is not None:
            yield self._since_operation(expression, row)
            return
        if not label and (clause := self._clause_before(expression)):
            yield Dating(*clause, expression, period, timeline.today, looks_back=True)
            timeline.record(time, period, *clause)
            return
        row = None if label else self._dated_before(expression)
        if row is not None:
            first = self._marks.entity_starts[row]
            last = self._marks.entity_ends[row]
            yield Dating(first, last, expression, period, timeline.today, looks_back=True)
            timeline.record(time, period, first, last)
            if not self._marks.is_test[row]:
                return
        stop = self._reach(expression, label, period, limit)
        goes_on = text[end - 1] == "来" or text[start - 1] in "近自"
        goes_on = goes_on or bool(self._words.ongoing.search(text, end, min(stop, end + _NEAR)))
        self._governing = Dating(end, stop, expression, period, timeline.today, goes_on=goes_on)
        if label != "compared":
            timeline.record(time, period, start if label == "performed" else end, stop)
        yield self._governing
        is_later = period and timeline.admission and period.first > timeline.admission.first
        if is_later and not timeline.today:
            timeline.admission = None  # The story has moved on, and 3天前 may count from any day.

    def _label(self, expression: Expression) -> str | None:
        text, (start, end, time) = self._text, expression
        if time.anchor is not None or text[start - 1] not in self._words.ends_label:
            return None
        floor = max(start - _LONGEST_LABEL, self._bounds.start)
        if label := self._words.label.search(text, floor, start):
            return label.lastgroup
        is_heading = ":" in text[start:end] or self._words.entry.match(text, end, self._bounds.stop)
        return "entry" if text[start - 1] == "\n" and time.year and is_heading else None

    def _reach(
        self, expression: Expression, label: str | None, period: Period | None, limit: int
    ) -> int:
        """Where the words that a time governs end."""
        text, at, sections = self._text, expression.end, self._marks.section_starts
        limit = min(limit, at + _LONGEST_REACH)
        if label == "performed":
            return limit
        following = bisect_left(sections, at + len("日,"))
        limit = min(limit, sections[following]) if following < len(sections) else limit
        if label == "compared":
            clause = self._words.clause_end.search(text, at, limit)
            return clause.start() if clause else limit
        while at < limit and text[at] in ":\n ":  # The date heads the next line.
            at += 1
        stops = self._marks.stops
        limit = min(limit, stops.after(at, is_day=period is not None and period.precision == "day"))
        item = stops.numbered_item(at)
        return item if item < limit and not self._words.report.search(text, at, item) else limit

    def _clause_before(self, expression: Expression) -> tuple[int, int] | None:
        """The clause that a bracket closes with its date: 肌酐598μmol/L(2014-9-10，外院)。"""
        text, (start, end, time) = self._text, expression
        if time.anchor or not self._words.last_bracket.match(text, end):
            return None
        floor = max(start - _LONGEST_LABEL, self._read_to)
        if not (bracket := self._words.open_bracket.search(text, floor, start)):
            return None
        clause = max(sentence_start(text, bracket.start(), ",。;\n"), self._read_to)
        # 胸部CT(2016-3-1)，示结节 is left to the entity, so that the date goes on to the result.
        row = self._dated_before(expression)
        return None if row is not None and self._marks.is_test[row] else (clause, bracket.start())

    def _dated_before(self, expression: Expression) -> int | None:
        """The entity whose date follows it: 胃镜(2016-3-1), 末次化疗时间为2016-3-1。"""
        row = self._entity_before(expression.start)
        if row is None or expression.time.anchor not in (None, PRESENTATION):
            return None
        text, end = self._text, self._marks.entity_ends[row]
        gap = self._words.before_date.fullmatch(text, end, expression.start)
        is_its = gap and (gap["bracket"] or self._words.ends_phrase.match(text, expression.end))
        return row if is_its else None

    def _operation_named(self, expression: Expression) -> int | None:
        """The entity of 胃切除术后3月, which is dated by the interval and doesn't date it."""
        row = bisect_right(self._marks.entity_starts, expression.start) - 1
        is_named = row >= 0 and self._marks.entity_ends[row] >= expression.start
        is_whole = self._words.ends_phrase.match(self._text, expression.end)
        is_whole = is_whole or self._text[expression.end] in '"”入'
        return row if is_named and is_whole and expression.time.shift else None

    def _since_operation(self, expression: Expression, row: int) -> Dating:
        shift = expression.time.shift
        time = Time(PRESENTATION, shift and shift._replace(count=-shift.count))
        start, end = self._marks.entity_starts[row], self._marks.entity_ends[row]
        period, today = self._timeline.period_of(time), self._timeline.today
        return Dating(start, end, expression._replace(time=time), period, today, looks_back=True)

    def _is_advised(self, at: int) -> bool:
        return bool(self._words.advice.search(self._text, max(at - _NEAR, self._bounds.start), at))

    def _entity_before(self, at: int) -> int | None:
        ends = self._marks.entity_ends
        row = bisect_right(ends, at) - 1
        return row if row >= 0 and ends[row] > max(at - _NEAR, self._bounds.start) else None

    def _list_start(self, row: int) -> int:
        starts, ends = self._marks.entity_starts, self._marks.entity_ends
        for _ in range(min(row, _LONGEST_LIST)):
            if not self._words.in_list.fullmatch(self._text, ends[row - 1], starts[row]):
                break
            row -= 1
        return starts[row]
