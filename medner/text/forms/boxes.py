"""Finds the boxes of a form, and the words of each one's option."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Literal, cast

from medner.text.edits import layout_words

State = Literal["ticked", "empty", "crossed"]

_BOX = re.compile(
    r"""(?P<ticked> [(\[【]\ ?[√✓✔V]\ ?[)\]】] | \[[X*]\] | [□☐][√✓✔] | [√✓✔][□☐]? | [☑■◼●◉⊙▣✅☒◎◆Þ]
          | (?<![^\n\ :])R(?=[㐀-鿿]) )
      | (?P<crossed> [(\[【]\ ?[×✗✘]\ ?[)\]】] | \(X\) | [□☐][×✗✘] | [✗✘❌]
          | (?<=[㐀-鿿])×(?=[\ ,;。\n]) )
      | (?P<empty> [□☐○◯◇£¨] | [(\[【]\ *[)\]】]
          | (?<![^\n\ :])[口囗](?![干苦渴腔唇服臭角齿周眼淡黏腻中舌咽鼻]) )""",
    re.VERBOSE,
)
_TICK = re.compile(r"[☑☒■◼▣✅√✓✔]|\[X\]")
# A list of tasks in Markdown, or a row of brackets, may have no tick at all.
_FORM_IN_BRACKETS = re.compile(r"[(\[【] ?[√✓✔] ?[)\]】]|\[[X* ]\]")
# Other squares stand for characters that were lost or masked.
_FREE_SQUARE = re.compile(r"(?<![^\n :])□(?!□)|(?<!□)□(?=[ \n])")
_ROW_OF_SQUARES = re.compile(r"(?<![^\n :])□[^□\n,。]{1,12}□(?!□)")
_WORDS_AFTER = re.compile(r" *((?:\([^()\n]{0,60}\)|:(?=[^ \n])|[^\s,。;:?])*:?)")
_WORDS_BEFORE = re.compile(r"(?:\([^()\n]{0,60}\)|[^\s,。;:?、])(?:[^\s,。;:?]){0,40}(?= *$)")
# These are boxes only on a line that has their counterpart.
_BULLETS = {"○": "●◉⊙◎", "◯": "●◉⊙◎", "◎": "○◯", "◇": "◆", "◆": "◇"}
_YES_OR_NO = ("否认", "无", "有", "是", "否")
_LONGEST_OPTION = 60


@dataclass
class Option:
    state: State
    box: tuple[int, int]
    start: int
    """Of its words."""
    end: int
    words: str

    @property
    def is_answer(self) -> bool:
        bare = self.words.partition("(")[0].partition(":")[0].rstrip("_")
        return (bare or self.words) in layout_words("answer")


def find_options(folded: str) -> Iterator[tuple[int, int, list[Option]]]:
    """The bounds and the options of each line of a document that has any."""
    squares_count = bool(_TICK.search(folded) or _ROW_OF_SQUARES.search(folded))
    squares_count |= len(_FREE_SQUARE.findall(folded)) > 1
    brackets_count = bool(_FORM_IN_BRACKETS.search(folded)) or ("(V)" in folded and "( )" in folded)
    has_tick = bool(re.search("[☑√✓✔]", folded))
    # Text copied from Word has letters for the boxes of Wingdings. Typists put 口 for a square.
    has_wingdings = bool(re.search(r"[£¨Þ][^\W\d_A-Z]", folded))
    counts_anywhere = {
        "□": squares_count,
        **dict.fromkeys(("×", "(X)"), has_tick),
        **dict.fromkeys("R£¨Þ", has_wingdings),
        **dict.fromkeys("口囗", has_tick and not re.search("[□☐]", folded)),
        **dict.fromkeys(("(V)", "[V]", "【V】", "[*]"), brackets_count),
    }

    def state_of(box: re.Match[str], line: str) -> State | None:
        sign = box[0]
        if sign == "☒" and has_tick:
            return "crossed"
        if sign in _BULLETS:
            counts = any(other in line for other in _BULLETS[sign])
        elif box["empty"] and len(sign) > 1:
            counts = brackets_count
        else:
            counts = counts_anywhere.get(sign, True)
        return cast(State, box.lastgroup) if counts else None

    for line in _lines().finditer(folded):
        found = ((box, state_of(box, line[0])) for box in _BOX.finditer(folded, *line.span()))
        boxes = [(state, box.span()) for box, state in found if state]
        if boxes:
            read = _options_before if _boxes_follow(folded, boxes, line.end()) else _options_after
            yield *line.span(), read(folded, boxes, *line.span())


@cache
def _lines() -> re.Pattern[str]:
    """A line of nothing but answers belongs to the question above it."""
    answers = rf"(?: *[□☐☑☒■●○√] ?(?:{'|'.join(map(re.escape, layout_words('answer')))}))+ *$"
    return re.compile(rf".+(?:\n{answers})*", re.MULTILINE)


def _boxes_follow(folded: str, boxes: list[tuple[State, tuple[int, int]]], end: int) -> bool:
    """Whether a line's boxes stand after their words, as in 高血压□ 糖尿病☑."""
    if all(folded[start:stop] == "☐" for _, (start, stop) in boxes) and len(boxes) == 1:
        before, after = folded[boxes[0][1][0] - 1], folded[boxes[0][1][1]]
        return before.isalnum() and not after.isalnum()
    lean = sum(
        _is_word(folded[start - 1], ")") - _is_word(folded[stop], "(") for _, (start, stop) in boxes
    )
    return lean > 0 if lean else not any(map(str.isalnum, folded[boxes[-1][1][1] : end]))


def _is_word(character: str, bracket: str) -> bool:
    return character.isalnum() or character == bracket


def _options_after(
    folded: str, boxes: list[tuple[State, tuple[int, int]]], start: int, end: int
) -> list[Option]:
    options: list[Option] = []
    limits = [*(box[0] for _, box in boxes[1:]), end]
    for (state, box), limit in zip(boxes, limits, strict=True):
        words = cast(re.Match[str], _WORDS_AFTER.match(folded, box[1], limit))
        text = words[1].rstrip("、")
        option = Option(state, box, words.start(1), words.start(1) + len(text), text)
        # What follows the second answer of a pair belongs to both, or is the next question.
        answer = next((word for word in _YES_OR_NO if option.words.startswith(word)), "")
        tail = option.words[len(answer) :]
        if (
            answer
            and options
            and options[-1].words in _YES_OR_NO
            and tail[:2].isalpha()
            and tail[1:]
        ):
            option = Option(state, box, option.start, option.start + len(answer), answer)
        options.append(option)
    return options


def _options_before(
    folded: str, boxes: list[tuple[State, tuple[int, int]]], start: int, end: int
) -> list[Option]:
    options: list[Option] = []
    limits = [start, *(box[1] for _, box in boxes[:-1])]
    for (state, box), limit in zip(boxes, limits, strict=True):
        words = _WORDS_BEFORE.search(folded, max(limit, box[0] - _LONGEST_OPTION), box[0])
        span = words.span() if words else (box[0], box[0])
        options.append(Option(state, box, *span, folded[slice(*span)]))
    # In 咳嗽无☑ 有□ the first answer has its question attached.
    for option, following in pairwise(options):
        answer = next((word for word in _YES_OR_NO if option.words.endswith(word)), None)
        if answer and following.words in _YES_OR_NO:
            option.start, option.words = option.end - len(answer), answer
    return options
