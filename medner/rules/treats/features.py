"""What the scorer knows of a remedy, of a finding, and of the text between the two.

Each feature is a column of whole numbers. None depends on a book's markup, so a plain passage reads
as it does in its book. A change here needs a new scorer.
"""

import numpy as np
from numpy.typing import NDArray

from medner.arrays import Ints
from medner.batch import Batch
from medner.codes import NEWLINE
from medner.entity_types import standard_type
from medner.folding import IS_HAN
from medner.rules.columns import NONE, pick
from medner.rules.prescriptions.reading import Prescriptions
from medner.rules.treats.pairs import Pairs
from medner.spans import Spans
from medner.text.lexicon import CODE_BITS

VALUES = 16
"""No feature of the text between has more."""

_TYPES = {"formula": 1, "herb": 2, "acupoint": 3, "disease": 4, "symptom": 5, "syndrome": 6}
_STEPS = np.array([1, 2, 3, 4, 6, 9, 13, 19, 28, 42, 65, 100, 160])
_STEP_OF_LENGTH = _STEPS.searchsorted(np.arange(_STEPS[-1] + 1), side="right")
_PUNCTUATION = [ord(mark) for mark in "\n。;:,"]
_MOST_MEMBERS = 5
_LONGEST_TITLE = 12


class Features:
    def __init__(self, batch: Batch, found: Prescriptions, pairs: Pairs) -> None:
        self._batch, self._found, self._page, self._pairs = batch, found, found.page, pairs
        remedies, findings = pairs.remedies, pairs.findings
        self._spans = spans = Spans.concat([remedies.spans, findings.spans])
        self._first = np.append(remedies.first, findings.first)
        types = [_TYPES.get(standard_type(name), 0) for name in batch.entities.type_names]
        self._type = np.array(types)[batch.entities.type[self._first]]
        self._line = found.page.line_of(spans.start)
        self.is_remedy = np.arange(len(spans)) < len(remedies.spans)

        self.remedy, self.finding = pairs.remedy, len(remedies.spans) + pairs.finding
        """The two columns of `runs` of each pair."""
        self.is_forward = spans.start[self.remedy] < spans.start[self.finding]
        """Whether the remedy comes first."""
        self.runs = np.vstack(
            [self._layout(), self._characters(), *self._neighbours(), self._repeats()]
        )
        """A column for each run of remedies, and then for each run of findings."""
        self.between = self._between()
        """A row for each pair."""

    def _layout(self) -> list[Ints]:
        """What each run is, and where it stands in its line and its clause."""
        page, spans, line, pairs = self._page, self._spans, self._line, self._pairs
        clause, codes = page.clause_of(spans), page.text.codes
        members = np.append(pairs.remedies.members.length, pairs.findings.members.length)
        prescription = np.append(pairs.prescription, np.full(len(pairs.findings.spans), NONE))
        size = np.minimum(pick(self._found.sizes, prescription, 0), _MOST_MEMBERS)
        herb = self._found.herbs.spans.containing(spans.start)
        lengths = [
            *(spans.length, line.length),
            *(spans.start - line.start, line.end - spans.end),
            *(spans.start - clause.start, clause.end - spans.end),
        ]
        return [
            self._type + VALUES * (size + VALUES * pick(self._found.is_recipe, prescription, 0)),
            np.minimum(members, _MOST_MEMBERS),
            page.notes.containing(spans.start) != NONE,
            pick(self._found.herbs.dose, herb, NONE) != NONE,
            self._found.directions.containing(spans.start) != NONE,
            *_step(np.array(lengths)),
            *codes[[line.start, clause.start, clause.end - 1, spans.end - 1]],
        ]

    def _characters(self) -> Ints:
        """Three on either side within the line, and the nearest two as a pair."""
        spans, line, reach = self._spans, self._line, np.arange(3)[:, None]
        places = np.vstack([spans.start - 1 - reach, spans.end + reach])
        codes = self._page.text.codes.take(places, mode="clip").astype(np.int64)
        codes[(places < line.start) | (places >= line.end)] = NEWLINE
        return np.vstack([codes, codes[[0, 3]] << CODE_BITS | codes[[1, 4]]])

    def _neighbours(self) -> list[Ints]:
        """The two cues, the remedy and the finding on either side."""
        spans, cues = self._spans, self._found.cues
        return [
            self._nearest(cues.spans, cues.lists, 2),
            self._nearest(spans[self.is_remedy], self._type[self.is_remedy], 1),
            self._nearest(spans[~self.is_remedy], self._type[~self.is_remedy], 1),
        ]

    def _nearest(self, others: Spans, kinds: Ints, count: int) -> Ints:
        """The kind and distance of some of `others` on either side of each run, within its line."""
        spans, line, reach = self._spans, self._line, np.arange(count)[:, None]
        before, after = others.start.searchsorted((spans.start, spans.end))
        rows = np.vstack([before - 1 - reach, after + reach]).clip(NONE, len(others))
        start, end = pick(others.start, rows, NONE), pick(others.end, rows, NONE)
        distance = _step(np.maximum(spans.start - end, start - spans.end)) // 2
        is_in_line = (start >= line.start) & (start < line.end)
        return np.where(is_in_line, pick(kinds, rows, 0) * VALUES + distance, NONE)

    def _repeats(self) -> Ints:
        """How far back and ahead the first term of each run is named again."""
        text, start = self._page.text, self._spans.start
        term = text.terms(self._batch.entities.spans[self._first]).dictionary_encode().indices
        key = term.to_numpy() + len(term) * text.document_of(start)
        order = np.lexsort((start, key))
        earlier, later = order[:-1], order[1:]
        distance = start[later] - start[earlier]
        is_near = (key[earlier] == key[later]) & (distance < _STEPS[-1])
        repeats = np.zeros((2, len(start)), np.int64)
        repeats[0, later] = repeats[1, earlier] = np.where(is_near, 1 + _step(distance) // 4, 0)
        return repeats

    def _between(self) -> NDArray[np.uint8]:
        """The length of each pair's gap, what it holds, and whether an entry ties the two."""
        spans, entries = self._spans, self._found.entries
        left = np.where(self.is_forward, self.remedy, self.finding)
        right = np.where(self.is_forward, self.finding, self.remedy)
        gap = Spans(spans.end[left], np.maximum(spans.end[left], spans.start[right]))
        place, own = spans.start[self.finding], self._pairs.prescription[self.remedy]
        columns = [
            _step(gap.length),
            _step(self._page.length_without_notes(gap)),
            *(
                (pick(scope.start, own, 0) <= place) & (place < pick(scope.end, own, 0))
                for scope in (entries.statement, entries.sequel, entries.earlier)
            ),
        ]
        return np.hstack([np.array(columns, np.uint8).T, self._counts(left, right)])

    def _counts(self, left: Ints, right: Ints) -> NDArray[np.uint8]:
        """How many marks of each kind stand between two runs."""
        spans, cues, marks = self._spans, self._found.cues, self._marks()
        most = np.array([most for _, most in marks] + [2] * len(cues.table.lists), np.uint8)
        places = np.concatenate([*(places for places, _ in marks), cues.spans.start])
        kinds = np.repeat(np.arange(len(marks)), [len(places) for places, _ in marks])
        kinds = np.append(kinds, len(marks) + cues.lists)

        edges = np.sort(np.append(spans.start, spans.end))
        cells = edges.searchsorted(places, side="right") * len(most) + kinds
        counts = np.bincount(cells, minlength=(len(edges) + 1) * len(most)).astype(np.uint8)
        # The totals wrap around, which leaves their differences over a short gap as they are.
        before = counts.reshape(-1, len(most)).cumsum(axis=0, dtype=np.uint8)
        at_start, at_end = edges.searchsorted(spans.start), edges.searchsorted(spans.end)
        return np.minimum(before[at_start[right]] - before[at_end[left]], most)

    def _marks(self) -> list[tuple[Ints, int]]:
        """The places of each kind of mark but the cues, and how many of it are told apart."""
        page, start, entities = self._page, self._spans.start, self._batch.entities
        remedies, findings = start[self.is_remedy], start[~self.is_remedy]
        opens_line = start == self._line.start
        ends, mark = page.clause_ends, page.text.codes[page.clause_ends]
        lines = page.line_of(ends[mark == NEWLINE])
        is_title = (lines.length <= _LONGEST_TITLE) & IS_HAN[page.body[lines.end - 1]]
        return [
            (findings, 9),
            (remedies, 5),
            *((start[self._type == _TYPES[name]], 2) for name in ("formula", "herb", "acupoint")),
            (remedies[opens_line[self.is_remedy]], 2),
            (findings[opens_line[~self.is_remedy]], 2),
            (entities.spans.start[entities.is_type("herb")], 3),
            (self._found.lists.start, 2),
            (lines.start[is_title], 2),
            (page.notes.start, 2),
            (page.notes.end - 1, 2),
            *((ends[mark == code], 5) for code in _PUNCTUATION),
        ]


def _step(lengths: Ints) -> Ints:
    """Lengths count only by the step that they have reached."""
    return _STEP_OF_LENGTH.take(lengths, mode="clip")
