"""Closes the spaces that OCR, or a word segmenter, leaves between characters."""

import re

import numpy as np

from medner.arrays import Mask
from medner.codes import SPACE, character_class
from medner.folding import FoldedText
from medner.text.edits import Edits, documents_at, edited, layout_words, views_of
from medner.text.words import modern_segmenter

_LINE = re.compile(".+")
_GAP = re.compile("(?<=[^ ]) (?=[^ ])| (?= )")
_SPACED_MARK = re.compile(r"[^\W\dA-Z] [,。、] [^\W\dA-Z]")
_GAP_IN_WORDS = re.compile(r"([^\W\dA-Z_]{1,4}) (?=([^\W\dA-Z_]{1,4}))")
_DENIALS = ("否认", "未见", "未闻", "未触", "未及", "不伴", "没有")
_STARTS_DENIAL, _ENDS_DENIAL = (
    character_class("".join(each)) for each in zip(*_DENIALS, strict=True)
)
_FEWEST_PIECES = 5
_LEAST_SINGLE_SHARE = 0.75
_LONGEST_MEAN_WORD = 2.5
# A book's lists are spaced too, so most of a book must be.
_LEAST_SHARE_OF_BOOK = 0.7


def without_spacing(text: FoldedText, is_book: Mask) -> FoldedText:
    (spaces,) = (text.codes == SPACE).nonzero()
    if not len(spaces):
        return text
    around_single = spaces[:-1][np.diff(spaces) == 2]
    singles = np.bincount(text.document_of(around_single), minlength=len(is_book))
    is_likely = (singles > 1) & (~is_book | (8 * singles > text.documents.length))
    cuts_denial = _STARTS_DENIAL[text.codes[spaces - 1]] & _ENDS_DENIAL[text.codes[spaces + 1]]
    rows = {*is_likely.nonzero()[0].tolist(), *documents_at(text, spaces[cuts_denial], ~is_book)}
    edits = {row: Edits(folded, spelling) for row, folded, spelling in views_of(text, sorted(rows))}
    for row, each in edits.items():
        _close_lines(each, least_share=_LEAST_SHARE_OF_BOOK * is_book[row])
        if not (is_book[row] or each.dropped):
            _close_words(each)
    return edited(text, edits)


def _close_words(edits: Edits) -> None:
    """Stray spaces inside words. One alone may be chance, unless it cuts a denial."""
    gaps = [
        gap for gap in _GAP_IN_WORDS.finditer(edits.folded) if edits.spelling[gap.end() - 1] != "\t"
    ]
    in_words = [gap for gap in gaps if modern_segmenter().joins(gap[1], gap[2])]
    in_denials = [gap for gap in gaps if gap[1][-1] + gap[2][0] in _DENIALS]
    if in_denials or len(in_words) > 1:
        edits.dropped += [(gap.end() - 1, gap.end()) for gap in in_words + in_denials]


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
