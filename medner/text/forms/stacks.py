"""Puts on one line what a table or a PDF has stacked: a box and its words, or a question and its
answer."""

import re

from medner.text.edits import Edits, layout_words

_BOX = r"[□☐☑☒■◼●○▣✅√✓✔]"
_WORDS = r"[^\n,。;□☐☑☒■◼●○▣✅√✓✔]{1,30}"
# A lone sign is more likely a bullet, or the mark that ends an article.
_STACK = re.compile(rf"^ *{_BOX} *\n+(?:(?:{_WORDS}\n+){{0,2}} *{_BOX} *\n+)+", re.MULTILINE)
_BOX_LINE = re.compile(rf"^ *({_BOX}) *\n+", re.MULTILINE)
_ROW_OF_BOXES = re.compile(rf"{_BOX} *\n *{_BOX}")
_YES_AND_NO = re.compile(r"\n(?:[有是]\n[无否]|[无否]\n[有是])\n.+\n\Z")
_SAID = r"(?:否认|没有|[有无是否])"
_ANSWERED = re.compile(
    rf"^(?!{_SAID}$)(?P<question>[^\n。;]{{0,40}}?[㐀-鿿)])"
    rf"(?P<between>吗? *[:?]* *\n *(?:(?:答|患者|病人): ?)?){_SAID}。?\n(?!{_SAID}\n)",
    re.MULTILINE,
)
_LONGEST_HEAD = 40


def join_boxes(edits: Edits) -> None:
    folded = edits.folded
    for stack in _STACK.finditer(folded):
        boxes = list(_BOX_LINE.finditer(folded, *stack.span()))
        if _ROW_OF_BOXES.search(stack[0]):
            _join_rows(edits, boxes)
        elif _boxes_follow(folded, *stack.span()):
            edits.dropped += [(_line_end_before(folded, box), box.start(1)) for box in boxes]
        else:
            edits.dropped += [(box.end(1), box.end()) for box in boxes]


def join_answers(edits: Edits) -> None:
    for answered in _ANSWERED.finditer(edits.folded):
        question, is_asked = answered["question"], answered["between"][0] in "吗:?"
        is_label = is_asked or not re.search("[:,]", question)
        if is_label and question not in layout_words("section"):
            edits.put(":", *answered.span("between"))


def _join_rows(edits: Edits, boxes: list[re.Match[str]]) -> None:
    """Several boxes after each other are a row of a table, under the headings 有 and 无."""
    first = boxes[0].start()
    if head := _YES_AND_NO.search(edits.folded, max(first - _LONGEST_HEAD, 0), first):
        edits.replaced |= {head.start(): " ", head.start() + 2: " "}
        edits.replaced |= {box.start() - 1: " " for box in boxes}


def _line_end_before(folded: str, box: re.Match[str]) -> int:
    return box.start() - 1 - (folded[box.start() - 2] == "\n")


def _boxes_follow(folded: str, start: int, end: int) -> bool:
    """Whether each box belongs to the line above it. The lines around the stack tell."""
    *_, lead, above = ["", "", *folded[max(start - 2 * _LONGEST_HEAD, 0) : start].split()]
    below = folded[end : folded.find("\n", end)]
    if not _is_option(above) or below.strip() in layout_words("answer"):
        return False
    return not _is_option(below) or above.strip() in layout_words("answer") or _is_label(lead)


def _is_option(line: str) -> bool:
    return bool(re.fullmatch(_WORDS, line.strip())) and ":" not in line and not _is_label(line)


def _is_label(line: str) -> bool:
    """But 肝炎病史 is an option."""
    line = line.strip()
    return line.endswith((":", "?", "】", "症状", *layout_words("section")))
