"""Closes the spaces that OCR, or a word segmenter, leaves between characters."""

import re

import numpy as np

from medner.arrays import Ints, Mask
from medner.codes import SPACE, character_class
from medner.folding import IS_HAN, FoldedText
from medner.spans import Spans
from medner.text.edits import Edits, edited, layout_words, views_of
from medner.text.lexicon import CODE_BITS
from medner.text.words import modern_segmenter

_LINE = re.compile(".+")
_GAP = re.compile("(?<=[^ ]) (?=[^ ])| (?= )")
_SPACED_MARK = re.compile(r"[^\W\dA-Z] [,。、] [^\W\dA-Z]")
_DENIALS = np.array(
    [
        ord(a) << CODE_BITS | ord(b)
        for a, b in ("否认", "未见", "未闻", "未触", "未及", "不伴", "没有")
    ]
)
_IS_ANSWER = character_class("有无是否")
_AROUND = np.array([-4, -3, -2, -1, 1, 2, 3, 4])
_LAST_ASCII = 0x7F
_FEWEST_PIECES = 5
_LEAST_SINGLE_SHARE = 0.75
_LONGEST_MEAN_WORD = 2.5
# A book's lists are spaced too, so most of a book must be.
_LEAST_SHARE_OF_BOOK = 0.7


def without_spacing(text: FoldedText, is_book: Mask) -> FoldedText:
    (spaces,) = (text.codes == SPACE).nonzero()
    if not len(spaces):
        return text
    if (closed := _without_spaced_lines(text, spaces, is_book)) is not text:
        text, (spaces,) = closed, (closed.codes == SPACE).nonzero()
    if not len(strays := _inside_words(text, spaces, is_book)):
        return text
    return text.without(Spans(strays, strays + 1).mask(len(text)))


def _without_spaced_lines(text: FoldedText, spaces: Ints, is_book: Mask) -> FoldedText:
    around_single = spaces[:-1][np.diff(spaces) == 2]
    around_single = around_single[text.codes[around_single + 1] > _LAST_ASCII]
    singles = np.bincount(text.document_of(around_single), minlength=len(is_book))
    is_likely = (singles > 1) & (~is_book | (8 * singles > text.documents.length))
    rows = is_likely.nonzero()[0].tolist()
    edits = {row: Edits(folded, spelling) for row, folded, spelling in views_of(text, rows)}
    for row, each in edits.items():
        _close_lines(each, least_share=_LEAST_SHARE_OF_BOOK * is_book[row])
    return edited(text, edits)


def _inside_words(text: FoldedText, spaces: Ints, is_book: Mask) -> Ints:
    """The stray spaces of notes, over which a word or a denial runs: 糖尿 病, 未 见."""
    codes = text.codes
    if not len(gaps := spaces[IS_HAN[codes[spaces - 1]] & IS_HAN[codes[spaces + 1]]]):
        return gaps
    is_tab = text.source_codes[text.source_index[gaps]] == ord("\t")
    if not len(gaps := gaps[~is_tab & ~is_book[text.document_of(gaps)]]):
        return gaps
    around = codes.take(gaps[:, None] + _AROUND, mode="wrap")
    starts = np.zeros(around.shape, np.bool_)
    windows = Spans.between(np.arange(0, around.size + 1, len(_AROUND)))
    modern_segmenter().mark_starts(around.ravel(), windows, starts.ravel())
    in_word = ~starts[:, len(_AROUND) // 2]
    # In 咳嗽 无 力弱, an answer stands between two spaces.
    is_answer = _IS_ANSWER[codes[gaps - 1]] & ~IS_HAN[codes[gaps - 2]]
    is_answer |= _IS_ANSWER[codes[gaps + 1]] & ~IS_HAN[codes[gaps + 2]]
    pairs = codes[gaps - 1].astype(np.int64) << CODE_BITS | codes[gaps + 1]
    return gaps[(in_word & ~is_answer) | (pairs[:, None] == _DENIALS).any(axis=1)]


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
