"""Closes the spaces that OCR, or a word segmenter, leaves between characters."""

import re

import numpy as np

from medner.arrays import Mask
from medner.codes import SPACE
from medner.folding import FoldedText
from medner.text.edits import Edits, documents_at, edited, layout_words, views_of

_LINE = re.compile(".+")
_GAP = re.compile("(?<=[^ ]) (?=[^ ])| (?= )")
_SPACED_MARK = re.compile(r"[^\W\dA-Z] [,。、] [^\W\dA-Z]")
_FEWEST_PIECES = 5
_LEAST_SINGLE_SHARE = 0.75
_LONGEST_MEAN_WORD = 2.5
# A book's lists are spaced too, so most of a book must be.
_LEAST_SHARE_OF_BOOK = 0.7


def without_spacing(text: FoldedText, is_book: Mask) -> FoldedText:
    is_space = text.codes == SPACE
    (around_single,) = (is_space[:-2] & is_space[2:] & ~is_space[1:-1]).nonzero()
    if not len(around_single):
        return text
    singles = np.bincount(text.document_of(around_single), minlength=len(is_book))
    is_likely = ~is_book | (8 * singles > text.documents.length)
    rows = documents_at(text, around_single, is_likely & (singles > 1))
    edits = {row: Edits(folded, spelling) for row, folded, spelling in views_of(text, rows)}
    for row, each in edits.items():
        _close_lines(each, least_share=_LEAST_SHARE_OF_BOOK * is_book[row])
    return edited(text, edits)


def _close_lines(edits: Edits, least_share: float) -> None:
    # A tab parts the cells of a table.
    lines = [
        m for m in _LINE.finditer(edits.folded) if "\t" not in edits.spelling[slice(*m.span())]
    ]
    size = sum(len(line[0]) for line in lines if _is_spaced(line[0]))
    if size <= least_share * len(edits.folded):
        return
    is_all_spaced = 2 * size > len(edits.folded)
    for line in lines:
        is_single = all(len(piece) == 1 for piece in line[0].split())
        if is_all_spaced or _is_spaced(line[0]):
            for gap in _GAP.finditer(edits.folded, *line.span()):
                sides = edits.folded[gap.start() - 1] + edits.folded[gap.end()]
                if is_single or not (sides.isascii() and sides.isalnum()):
                    edits.dropped.append(gap.span())


def _is_spaced(line: str) -> bool:
    pieces = line.split()
    if len(pieces) < _FEWEST_PIECES:
        return False
    if _SPACED_MARK.search(line):
        return sum(map(len, pieces)) <= _LONGEST_MEAN_WORD * len(pieces)
    # 发热 无 咳嗽 有 is a form.
    words = [piece for piece in pieces if not piece.isascii()]
    singles = sum(len(word) == 1 for word in words)
    answers = sum(word in layout_words("answer") for word in words)
    return singles >= max(_LEAST_SINGLE_SHARE * len(words), _FEWEST_PIECES - 1, 2 * answers + 1)
