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
from medner.text.lexicon import MISSING, Lexicon

SPECIMENS = ("blood", "urine", "stool", "csf", "sputum", "fluid", "tissue")

_URINE, _STOOL = SPECIMENS.index("urine"), SPECIMENS.index("stool")
_UNITS_OF_BLOOD = ("10^9/L", "10^12/L", "fL", "pg")


def find_specimens(batch: Batch, rules: RulePack, *, units: pa.Array | None) -> Annotations:
    """By the test's own name, or else by the heading that it stands under: 尿常规：葡萄糖2+."""
    rows = np.flatnonzero(batch.are("lab_test"))
    if not len(rows):
        return Annotations()
    spans, names = batch.entities.spans[rows], rules.compiled(_Names)
    said, which = read_distinct(batch.text, spans, names.specimen)
    by_name = np.array(said, np.int64)[which]
    heading = _headings(batch, rules, spans)
    # A list goes on from the urine to the blood without a word: 尿常规：蛋白2+，肌酐188μmol/L.
    suits_blood = names.of_blood.lookup(batch.text.codes, spans) != MISSING
    if units is not None:
        suits_blood |= is_among(units.take(rows), *_UNITS_OF_BLOOD)
    heading[suits_blood & ((heading == _URINE) | (heading == _STOOL))] = NONE
    specimen = np.where(by_name != NONE, by_name, heading)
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
        self.of_blood = Lexicon(rules["results"]["blood_tests"])

    def specimen(self, name: str) -> int:
        kinds = {self._table.name_of[word] for word in self._word.findall(name)} - {"none"}
        return SPECIMENS.index(kinds.pop()) if len(kinds) == 1 else NONE
