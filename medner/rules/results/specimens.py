"""What a test was done on. Glucose in urine is not blood glucose."""

from functools import lru_cache

import numpy as np

from medner.arrays import Ints
from medner.batch import Batch
from medner.folding import IS_HAN
from medner.rules.pack import RulePack
from medner.rules.patterns import any_of
from medner.rules.sheet import REMEMBERED, Sheet
from medner.spans import last_before
from medner.text.lexicon import Lexicon

_UNITS_OF_BLOOD = ("10^9/L", "10^12/L", "fL", "pg")
_ENDS_HEADING = ("。", "\n\n")


def fill_specimens(sheet: Sheet, batch: Batch, rules: RulePack) -> None:
    """By the test's own name, or else by the heading that it stands under: 尿常规：葡萄糖2+."""
    spans, text, is_lab = batch.entities.spans, batch.text.string, batch.are("lab_test")
    may_be_stain = batch.are("exam") & ~IS_HAN[batch.text.codes[spans.start]]
    (rows,) = (is_lab | may_be_stain).nonzero()
    if not len(rows):
        return
    words, starts = rules.compiled(_Words), spans.start[rows]
    tests = zip(rows.tolist(), starts.tolist(), spans.end[rows].tolist(), strict=True)
    for (row, start, end), heading in zip(tests, words.headings_over(batch, starts), strict=True):
        name = text[start:end]
        # A list goes on from the urine to the blood without a word: 尿常规：蛋白2+，肌酐188μmol/L.
        if heading in ("urine", "stool"):
            suits_blood = name in words.of_blood or sheet["unit"].get(row) in _UNITS_OF_BLOOD
            heading = None if suits_blood else heading
        if is_lab[row] or heading == "tissue":
            sheet["specimen"][row] = words.specimen_in(name) or heading


class _Words:
    def __init__(self, rules: RulePack) -> None:
        self.of_blood = {*rules["results"]["blood_tests"]}
        self.specimen_in = lru_cache(REMEMBERED)(self._specimen_in)
        self._in_names = rules["specimen_words"].name_of
        self._word = rules.regex(any_of(self._in_names))
        headings = rules["specimen_headings"].name_of | dict.fromkeys(_ENDS_HEADING, "none")
        self._headings = Lexicon([*headings])
        self._specimens = [None if name == "none" else name for name in headings.values()]
        self._is_fluid = np.array([name in ("csf", "fluid") for name in self._specimens])
        self._chemistry = [*headings].index("生化")

    def headings_over(self, batch: Batch, tests: Ints) -> list[str | None]:
        """A heading reaches to the next one, a full stop, an empty line or a picture's name."""
        spans, word = self._headings.longest(batch.text.codes)
        if not len(spans):
            return [None] * len(tests)
        last = spans.end.searchsorted(tests, side="right") - 1
        pictures = batch.entities.spans.start[batch.are("imaging")]
        documents = batch.text.documents.start
        opened = np.maximum(last_before(pictures, tests), last_before(documents, tests))
        # The 生化 of 脑脊液常规：…；生化：… is that of the fluid.
        earlier = np.maximum(last - 1, 0)
        goes_on = (word[last] == self._chemistry) & self._is_fluid[word[earlier]]
        last -= goes_on & (last > 0) & (spans.start[earlier] >= opened)
        reaches = (last >= 0) & (spans.start[last] >= opened)
        pairs = zip(word[last].tolist(), reaches.tolist(), strict=True)
        return [self._specimens[heading] if holds else None for heading, holds in pairs]

    def _specimen_in(self, name: str) -> str | None:
        kinds = {self._in_names[word] for word in self._word.findall(name)} - {"none"}
        return kinds.pop() if len(kinds) == 1 else None
