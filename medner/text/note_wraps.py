"""Joins the lines of a note that only a margin broke, so that no term or denial is cut."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from medner.arrays import Mask
from medner.codes import NEWLINE, character_class
from medner.folding import FoldedText
from medner.text.edits import Edits, documents_at, edited, layout_words, views_of
from medner.text.words import modern_segmenter

_ENDS = "。!?;:】"
_ENDS_LINE = character_class(_ENDS)
_MAY_BE_CUT_OFF = character_class("、无见认伴及显")
_PAGE_NUMBER = re.compile(r"第 ?\d+ ?页.{0,12}|共 ?\d+ ?页.{0,12}|-+ ?\d+ ?-+")
_LINE = re.compile(r"^( *)(.*[^ \n])", re.MULTILINE)
_NEW_ITEM = re.compile(
    r"[【\[#*|<•·□☐☑☒■●○①-⑳-]|[^,。、;:]{1,10}:(?!\d\d)|\(?(?:\d{1,2}|[一二三四五六七八九十])[、)]"
    r"|\d{1,2}\.(?!\d)|\d{4}[-/.年]\d"
)
_CUT_OFF = re.compile("(?:、|[,。;](?:无|未见|否认|不伴|未[闻触]及)(?:明显)?)$")
_CLAUSE_MARK = re.compile("[,。、;]")
_NEVER_STARTS_LINE = tuple(",。、;)”")
_SHORTEST_LINE = 14
_NARROWEST, _WIDEST = 28, 200
_FULL = 0.9
_AROUND_BREAK = 6


class _Line(NamedTuple):
    start: int
    end: int
    text: str
    indent: int
    width: int
    """In columns, of which a Chinese character takes two."""


def without_note_wraps(text: FoldedText, is_note: Mask) -> FoldedText:
    (feeds,) = (text.codes == NEWLINE).nonzero()
    if len(feeds) == len(is_note) or not is_note.any():
        return text
    is_open = (np.diff(feeds, prepend=-1) > _SHORTEST_LINE) & ~_ENDS_LINE[text.codes[feeds - 1]]
    is_open |= _MAY_BE_CUT_OFF[text.codes[feeds - 1]]
    is_open[np.searchsorted(feeds, text.documents.end - 1)] = False
    rows = documents_at(text, feeds[is_open], is_note)
    edits = {row: Edits(folded, spelling) for row, folded, spelling in views_of(text, rows)}
    for each in edits.values():
        _join_lines(each)
    return edited(text, edits)


def _join_lines(edits: Edits) -> None:
    lines = [_line(match, edits.spelling) for match in _own_lines(edits.folded)]
    widest = max((line.width for line in lines), default=0)
    longest = max((len(line.text) for line in lines), default=0)

    def is_full(line: _Line) -> bool:
        # Some systems count columns, and others characters.
        reaches_margin = line.width >= _FULL * widest or len(line.text) >= _FULL * longest
        return reaches_margin and _NARROWEST <= widest <= _WIDEST

    breaks = [
        (line, following)
        for line, following in pairwise(lines)
        if (is_full(line) or (_CUT_OFF.search(line.text) and not _NEW_ITEM.match(following.text)))
        and _may_run_on(line, following, edits)
    ]
    # One line is always the longest, so it takes two to show a margin.
    has_margin = len(breaks) > 1 and any(
        "。" in line.text + following.text or (is_full(line) and bool(_CUT_OFF.search(line.text)))
        for line, following in breaks
    )
    for line, following in breaks:
        if has_margin or _must_run_on(line.text, following.text):
            sides = line.text[-1] + following.text[0]
            if sides.isascii() and sides.isalpha():
                edits.put(" ", line.end, following.start)
            else:
                edits.dropped.append((line.end, following.start))


def _own_lines(folded: str) -> Iterator[re.Match[str]]:
    """Without page numbers, and the lines after one that repeat the first page's header."""
    seen: set[str] = set()
    is_margin = False
    for line in _LINE.finditer(folded):
        is_margin = bool(_PAGE_NUMBER.fullmatch(line[2])) or (is_margin and line[2] in seen)
        seen.add(line[2])
        if not is_margin:
            yield line


def _line(match: re.Match[str], spelling: str) -> _Line:
    width = len(spelling[match.start() : match.end()].encode("gb18030", "replace"))
    return _Line(*match.span(2), match[2], len(match[1]), width)


def _may_run_on(line: _Line, following: _Line, edits: Edits) -> bool:
    between = edits.folded[line.end : following.start]
    is_apart = between.count("\n") > 1 and between.isspace()
    is_table = "\t" in edits.spelling[line.start : following.end]
    if is_apart or is_table or line.text[-1] in _ENDS or not _CLAUSE_MARK.search(line.text):
        return False
    if line.text[-1] in "、(":
        return True
    hangs = ":" in line.text[: following.indent + 1]
    is_indented = following.indent > line.indent and not hangs
    return not (is_indented or _NEW_ITEM.match(following.text))


def _must_run_on(line: str, following: str) -> bool:
    """Whether the words on either side show that a sentence goes on."""
    is_answer = re.search(r"[: ]\w{1,2}$", line)
    return (
        (line.endswith(layout_words("never_ends_line")) and not is_answer)
        or following.startswith(_NEVER_STARTS_LINE)
        or ("。" in line and following.endswith("。") and not is_answer)
        or modern_segmenter().joins(line[-_AROUND_BREAK:], following[:_AROUND_BREAK])
    )
