"""Reads tables in which a tick answers its row with the heading of its column: 有 or 无.

Also those with a row of questions above a row of answers.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from medner.text.edits import Edits, layout_words

_LINE = re.compile(".+")
_CELL = re.compile(r"(?:^|(?<=[\t|]))[^\t|]*")
_BORDER = re.compile(r"[\t|]")
_WORD = re.compile(r"\S+")
_RULE = re.compile(r"[|: -]+")
_TICK = re.compile("[☑☒■◼●◉⊙▣✅√✓✔]|^[V×X+]$")
_BOX = re.compile(f"[□☐○◯]|{_TICK.pattern}")
_YES = {
    "有",
    "是",
    "阳性",
    "存在",
    "轻",
    "中",
    "重",
    "轻度",
    "中度",
    "重度",
    "偶尔",
    "有时",
    "经常",
}
_NO = {"无", "否", "阴性", "没有", "否认", "从不"}
# Not + and -, which may be the results of tests.
_SIGNS = dict.fromkeys("Y☑■√✓✔", "有") | dict.fromkeys("N×☐□", "无")

Cell = tuple[int, int]


def read_grids(edits: Edits) -> None:
    """Turn each row into 高血压:有 or 高血压:无, or drop it."""
    folded = edits.folded
    answers: dict[int, str] = {}
    above: list[Cell] = []
    for line in _LINE.finditer(folded):
        if _RULE.fullmatch(line[0]):
            continue
        cells = list(_cells(edits, *line.span()))
        words = [folded[start:end].strip() for start, end in cells]
        if folded[line.start() - 2 : line.start()] == "\n\n":
            answers, above = {}, []
        if len(above) == len(cells):
            edits.dropped += _denied_above(folded, above, words)
        if _is_header(words):
            answers = {n: word for n, word in enumerate(words) if word in _answers()}
        elif answers and _is_row(words, answers):
            # Between spaces, as in a PDF, an empty cell vanishes and a tick has no column.
            if len(cells) <= max(answers) and not _BORDER.search(edits.spelling, *line.span()):
                edits.dropped.append(line.span())
            else:
                for columns in _groups(answers):
                    _read_answer(edits, cells, words, columns)
        else:
            answers = {}
        above = cells


def _answers() -> set[str]:
    return {*layout_words("answer"), *_YES, *_NO}


def _denied_above(folded: str, above: list[Cell], words: list[str]) -> list[Cell]:
    """The questions that a row of answers denies. There is no room beside them to say so."""
    questions = [folded[start:end].strip() for start, end in above]
    if all(word in _SIGNS for word in words if word):
        words = [_SIGNS.get(word, "无") for word in words]
    is_answered = [
        word in _YES | _NO and len(question) > 1 and question not in _answers()
        for question, word in zip(questions, words, strict=True)
    ]
    if not any(map(all, pairwise(is_answered))):
        return []
    cells = zip(above, words, is_answered, strict=True)
    return [cell for cell, word, answered in cells if answered and word in _NO]


def _cells(edits: Edits, start: int, end: int) -> Iterator[Cell]:
    """Folding turns tabs into spaces, so they are sought in the spelling."""
    line = edits.spelling[start:end]
    cell = _CELL if _BORDER.search(line) else _WORD
    return ((start + found.start(), start + found.end()) for found in cell.finditer(line))


def _is_header(words: list[str]) -> bool:
    """It has a yes beside a no. A line of a form has boxes instead."""
    has_both = any({*pair} & _YES and {*pair} & _NO for pair in pairwise(words))
    return has_both and not any(map(_BOX.search, words))


def _is_row(words: list[str], answers: dict[int, str]) -> bool:
    """Editors leave out the empty cells at a row's end."""
    if len(words) == 1:
        return words[0].isalpha() and not words[0].endswith(layout_words("heading_ending"))
    return not any(_BOX.sub("", words[n]) for n in answers if n < len(words))


def _groups(answers: dict[int, str]) -> list[dict[int, str]]:
    """The columns of each question, since a table may set two questions in a row."""
    groups: list[dict[int, str]] = []
    for column, answer in answers.items():
        if column - 1 not in answers:
            groups.append({})
        groups[-1][column] = answer
    return groups


def _read_answer(
    edits: Edits, cells: list[Cell], words: list[str], columns: dict[int, str]
) -> None:
    label, last = min(columns) - 1, min(max(columns), len(cells) - 1)
    if not 0 <= label < len(cells):
        return
    ticked = [columns[n] for n in range(label + 1, last + 1) if _TICK.search(words[n])]
    start, end = cells[label][0], cells[last][1]
    if len(ticked) != 1 or ticked[0] not in _YES | _NO:
        edits.dropped.append((start, end))
        return
    label_end = start + len(edits.folded[start : cells[label][1]].rstrip())
    edits.put(":", label_end, end - 1)
    edits.replaced[end - 1] = "有" if ticked[0] in _YES else "无"
    if edits.folded[end] != "\n":
        edits.replaced[end] = ","
