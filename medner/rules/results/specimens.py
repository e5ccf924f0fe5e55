"""What a test was done on. Glucose in urine is not blood glucose."""

import numpy as np
import pyarrow as pa

from medner.arrays import Ints
from medner.batch import Batch
from medner.entities import Annotations
from medner.rules.columns import NONE, is_among, pick, take
from medner.rules.pack import RulePack
from medner.rules.patterns import any_of
from medner.rules.tails import read_distinct, spread
from medner.spans import Spans, last_before

SPECIMENS = ("blood", "urine", "stool", "csf", "sputum", "fluid", "tissue")

_BLOOD, _URINE, _STOOL = range(3)
_UNITS_OF_BLOOD = ("10^9/L", "10^12/L", "fL", "pg")


def find_specimens(batch: Batch, rules: RulePack, *, units: pa.Array | None) -> Annotations:
    """By the test's own name, or else by the heading that it stands under: 尿常规：葡萄糖2+."""
    rows = np.flatnonzero(batch.are("lab_test"))
    if not len(rows):
        return Annotations()
    spans, names = batch.entities.spans[rows], rules.compiled(_Names)
    said, which = read_distinct(batch.text, spans, names.specimen)
    by_name, usual = np.array(said, np.int64)[which].T
    heading = _headings(batch, rules, spans)
    if units is not None:
        units = units.take(rows)
        heading[(heading == _URINE) & is_among(units, *_UNITS_OF_BLOOD)] = NONE
        usual[(usual == NONE) & is_among(units, "/HP")] = _URINE
    # A list goes on from the urine to the blood without a word: 尿常规：蛋白2+，肌酐188μmol/L.
    heading[(usual == _BLOOD) & np.isin(heading, (_URINE, _STOOL))] = NONE
    specimen = np.where(by_name != NONE, by_name, np.where(heading != NONE, heading, usual))
    column = {"specimen": take(pa.array(SPECIMENS), specimen)}
    return Annotations(attributes=spread(column, rows, len(batch.entities)))


def _headings(batch: Batch, rules: RulePack, tests: Spans) -> Ints:
    """A heading reaches to the next one, a full stop, an empty line or a picture's name."""
    table, text = rules["specimen_headings"], batch.text
    spans, word = table.lexicon.longest(text.codes)
    last = spans.end.searchsorted(tests.start, side="right") - 1
    kinds = pick(rules.compiled(_kinds_of_headings)[word], last, NONE)
    is_break = text.codes == ord("。")
    is_break[1:] |= (text.codes[1:] == ord("\n")) & (text.codes[:-1] == ord("\n"))
    is_break[text.documents.end - 1] = True
    is_break[batch.entities.spans.start[batch.are("imaging")]] = True
    opened = last_before(np.flatnonzero(is_break), tests.start)
    return np.where(pick(spans.start, last, NONE) > opened, kinds, NONE)


def _kinds_of_headings(rules: RulePack) -> Ints:
    table = rules["specimen_headings"]
    kinds = [table.name_of[word] for word in table.words]
    return np.array([SPECIMENS.index(kind) if kind in SPECIMENS else NONE for kind in kinds])


class _Names:
    def __init__(self, rules: RulePack) -> None:
        self._table = rules["specimen_words"]
        self._word = rules.regex(any_of(self._table.words))
        self._of_blood = rules.regex("{results.blood_tests}")

    def specimen(self, name: str) -> tuple[int, int]:
        """The one that a name states, and the one that it usually means."""
        kinds = {self._table.name_of[word] for word in self._word.findall(name)} - {"none"}
        if len(kinds) == 1:
            return SPECIMENS.index(kinds.pop()), NONE
        return NONE, _BLOOD if not kinds and self._of_blood.fullmatch(name) else NONE
