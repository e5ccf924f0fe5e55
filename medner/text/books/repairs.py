"""Undoes known damage to digitised books: wrong conversions, and glyphs that became spaces."""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np

from medner.arrays import Codes
from medner.bundled import bundled_rows
from medner.codes import NEWLINE, to_codes
from medner.folding import FoldedText
from medner.spans import Spans
from medner.text.lexicon import Lexicon

_BOUNDARIES = " \n,。、;:?()《》【】〔〕"
_SURPLUS = 0
"""What a repair's ~ stands for: a character to drop. Folded text never holds this code."""


def repair(text: FoldedText, books: Spans) -> FoldedText:
    """The view with each damaged spelling in `books` replaced by one of the same length."""
    lexicon, repairs, rows = _repairs()
    # The first document, like any other, follows a line feed.
    codes = np.concatenate([[NEWLINE], text.codes], dtype=np.int32)
    found, row = lexicon.every(codes)
    if not len(found) or not (in_book := books.containing(found.end - 2) >= 0).any():
        return text
    at, repaired = found[in_book].positions(), repairs[rows[row[in_book]].positions()]
    differs = codes[at] != repaired
    codes[at[differs]] = repaired[differs]
    text = replace(text, codes=codes[1:])
    return text.without(text.codes == _SURPLUS) if _SURPLUS in repaired else text


@cache
def _repairs() -> tuple[Lexicon, Codes, Spans]:
    """Each damaged spelling in each of its contexts, and where its repair is in the codes."""
    damaged, repaired = [], []
    for row in bundled_rows("text/repairs.tsv"):
        before, wrong, right, after = (
            cell.replace("_", " ").replace("#", _BOUNDARIES) for cell in row
        )
        for left, following in product(before.strip("*") or [""], after.strip("*") or [""]):
            damaged.append(left + wrong + following)
            repaired.append(left + right.replace("~", chr(_SURPLUS)) + following)
    codes, offsets = to_codes(repaired)
    return Lexicon(damaged), codes, Spans(offsets[:-1], offsets[1:] - 1)
