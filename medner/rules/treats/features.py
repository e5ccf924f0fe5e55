"""What the scorer knows of a text: its marks, the features of its runs, and the pairs to weigh.

A mark is a cue, an entity, a list of herbs or a sign of punctuation. Nothing depends on a book's
markup, so a plain passage reads as it does in its book. A change here needs a new scorer.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from medner.arrays import Ints
from medner.batch import Batch
from medner.codes import CODE_POINTS, NEWLINE
from medner.entity_types import standard_type
from medner.folding import IS_HAN
from medner.rules.columns import NONE, marks_in, pick
from medner.rules.prescriptions.page import NOTE
from medner.rules.prescriptions.reading import Prescriptions
from medner.rules.treats.runs import Runs
from medner.spans import Spans, count_before, first_after, last_before
from medner.text.lexicon import CODE_BITS

_REACH = 250
_REACH_AHEAD = 80
"""Of a remedy that doesn't open its line."""
_STEPS = np.array([1, 2, 3, 4, 6, 9, 13, 19, 28, 42, 65, 100, 160])
_STEP_OF_LENGTH = _STEPS.searchsorted(np.arange(_STEPS[-1] + 1), side="right")
STEPS = len(_STEPS) + 1

# The kinds of mark, numbered from 1. The lists of cues come last.
_PUNCTUATION = "\n。;:, ()○"
_TYPES = ("formula", "herb", "acupoint", "disease", "symptom", "syndrome", "effect", "cause")
_TITLE_END = 1 + len(_PUNCTUATION)
_LIST = _TITLE_END + 1
_ENTITY = _LIST + 1
_RUN, _OPENING_RUN, _CUE = (_ENTITY + n * len(_TYPES) for n in (1, 2, 3))
KINDS = 80

_KIND_OF_CHARACTER = np.zeros(CODE_POINTS, np.uint8)
_KIND_OF_CHARACTER[[ord(sign) for sign in _PUNCTUATION]] = range(1, _TITLE_END)
_LONGEST_TITLE = 12
_MOST_MEMBERS = 5
_AROUND = np.arange(3)[:, None]


class Features:
    def __init__(self, batch: Batch, found: Prescriptions, runs: Runs) -> None:
        self._found, self._page, self._runs = found, found.page, runs
        self._line = found.page.line_of(runs.spans.start)
        self._opens_line = self._line.start == runs.spans.start

        kind_at = self._kinds_of_marks(batch)
        (self._places,) = (kind_at > 0).nonzero()
        self.kinds = kind_at[self._places]
        """Of each mark."""
        self.mark = count_before(self._places, runs.spans.start)
        """Of each run."""
        self.is_remedy = runs.is_remedy
        self.runs = np.vstack([self._layout(), self._characters(), self._neighbours()])
        """A column of whole numbers for each run."""

        self.remedy, self.finding = self._pairs()
        """The runs of each pair. A remedy's findings on either side come nearest first."""
        self.distance = _step(abs(runs.spans.start[self.finding] - runs.spans.start[self.remedy]))

    def _kinds_of_marks(self, batch: Batch) -> NDArray[np.uint8]:
        """For each character, the kind of mark that starts there, or 0."""
        page, cues, spans = self._page, self._found.cues, self._runs.spans
        kind_at = _KIND_OF_CHARACTER.take(page.text.codes)
        titles = page.lines.end[page.lines.length <= _LONGEST_TITLE]
        kind_at[titles[IS_HAN[page.body[titles - 1]]]] = _TITLE_END
        kind_at[cues.spans.start] = _CUE + cues.lists
        types = _numbers_of(batch.entities.type_names)[batch.entities.type]
        (known,) = (types != NONE).nonzero()
        kind_at[batch.entities.spans.start[known]] = _ENTITY + types[known]

        # A list or a run is one mark, however long it is.
        if len(lists := self._found.lists):
            kind_at[lists.positions()] = 0
            kind_at[lists.start] = _LIST
        kind_at[spans.positions()] = 0
        usual = np.where(self._runs.is_remedy, _TYPES.index("herb"), _TYPES.index("symptom"))
        types = types[self._runs.first]
        types = np.where(types == NONE, usual, types)  # A rule file may declare its own.
        kind_at[spans.start] = np.where(self._opens_line, _OPENING_RUN, _RUN) + types
        return kind_at

    def _layout(self) -> Ints:
        """What each run is, and where it stands in its line and its clause."""
        page, spans, line = self._page, self._runs.spans, self._line
        clause = page.clause_of(spans)
        starts = [spans.start, line.start, line.start, spans.end, clause.start, spans.end]
        ends = [spans.end, line.end, spans.start, line.end, spans.start, clause.end]
        telling = [line.start, clause.start, clause.end - 1, spans.start, spans.end - 1]
        own = [
            self.kinds[self.mark],
            np.minimum(self._runs.members.length, _MOST_MEMBERS),
            page.body[spans.start] == ord(NOTE),
            self._parts_in_prescriptions(),
        ]
        lengths = _step(np.array(ends) - np.array(starts))
        return np.concatenate([own, lengths, page.text.codes[np.array(telling)]])

    def _parts_in_prescriptions(self) -> Ints:
        """A bit each for being dosed, in a prescription, in a recipe, and in directions."""
        found, start = self._found, self._runs.spans.start
        if not len(found.herbs.spans):
            return np.zeros(len(start), np.int64)
        herb = found.herbs.spans.containing(start)
        listed_in = pick(found.herbs.list, herb, NONE)
        return (
            (pick(found.herbs.dose, herb, NONE) != NONE)
            + 2 * (listed_in != NONE)
            + 4 * pick(found.is_recipe, listed_in, False)
            + 8 * (found.directions.containing(start) != NONE)
        )

    def _characters(self) -> Ints:
        """Three on either side within the line, and the nearest two as a pair."""
        spans, line = self._runs.spans, self._line
        places = np.concatenate([spans.start - 1 - _AROUND, spans.end + _AROUND])
        codes = self._page.text.codes.take(places, mode="clip").astype(np.int64)
        codes = np.where((places < line.start) | (places >= line.end), NEWLINE, codes)
        return np.concatenate([codes, codes[::3] << CODE_BITS | codes[1::3]])

    def _neighbours(self) -> Ints:
        """Three marks on either side within the line, and the nearest two as a pair."""
        rows = np.concatenate([self.mark - 1 - _AROUND, self.mark + 1 + _AROUND])
        places = self._places.take(rows, mode="clip")
        is_near = (rows >= 0) & (places >= self._line.start) & (places < self._line.end)
        kinds = (self.kinds.take(rows, mode="clip") * is_near).astype(np.int64)
        return np.concatenate([kinds, kinds[::3] * KINDS + kinds[1::3]])

    def _pairs(self) -> tuple[Ints, Ints]:
        """No pair reaches beyond its chapter."""
        page, runs = self._page, self._runs
        (remedies,), (findings,) = runs.is_remedy.nonzero(), (~runs.is_remedy).nonzero()
        start, places = runs.spans.start[remedies], runs.spans.start[findings]
        floor = np.maximum(start - _REACH, last_before(page.chapters, start))
        ceiling = start + np.where(self._opens_line[remedies], _REACH, _REACH_AHEAD)
        ceiling = np.minimum(ceiling, first_after(page.chapters, start + 1, len(page)))
        later_remedy, earlier = marks_in(Spans(floor, start), places)
        earlier_remedy, later = marks_in(Spans(start, ceiling), places)
        remedy = np.concatenate([later_remedy[::-1], earlier_remedy])
        return remedies[remedy], findings[np.concatenate([earlier[::-1], later])]


@cache
def _numbers_of(type_names: tuple[str, ...]) -> Ints:
    names = map(standard_type, type_names)
    return np.array([_TYPES.index(name) if name in _TYPES else NONE for name in names])


def _step(lengths: Ints) -> Ints:
    """Lengths count only by the step that they have reached."""
    return _STEP_OF_LENGTH.take(lengths, mode="clip")
