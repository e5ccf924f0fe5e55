"""Reads questions with boxes, and leaves the options that are ticked."""

import re
from itertools import pairwise

from medner.text.edits import Edits, layout_words
from medner.text.forms.boxes import Option, find_options

_LABEL = re.compile(r"[^\s,。;:?]{1,40}[\s:?]*$")
_SUBJECT = re.compile(r" *[㐀-鿿、]+(?=[,。;]| *$)")
_LONGEST_LABEL = 50


def read_boxes(edits: Edits) -> None:
    for start, end, options in find_options(edits.folded):
        _read_line(edits, start, end, options)


def _read_line(edits: Edits, start: int, end: int, options: list[Option]) -> None:
    folded, questions = edits.folded, _questions(edits.folded, options)
    # In □有 ☑无 发热 □有 ☑无 咳嗽, each question stands after its answers.
    opens_line = not any(map(str.isalpha, folded[start : _start(options[0])]))
    asks_after = opens_line and options[0].is_answer
    starts = [start, *(_end(question[-1]) for question in questions[:-1])]
    ends = [*(_start(question[0]) for question in questions[1:]), end]
    for question, before, after in zip(questions, starts, ends, strict=True):
        first, last = _start(question[0]), _end(question[-1])
        label = (
            None
            if asks_after
            else _LABEL.search(folded, max(before, first - _LONGEST_LABEL), first)
        )
        may_have_subject = question[-1].is_answer and (asks_after or after == end)
        subject = _SUBJECT.match(folded, last, after) if may_have_subject else None
        if kept := [option for option in question if _is_kept(option)]:
            _keep(edits, kept, first, last, has_label=bool(label), has_subject=bool(subject))
            if subject:
                edits.dropped.append((last, subject.end() - len(subject[0].lstrip())))
            continue
        # A heading stays, since it opens a section.
        is_heading = label and label[0].rstrip(" :").endswith(layout_words("heading_ending"))
        if label and (question[0].is_answer or not is_heading):
            first = label.start()
        edits.dropped.append((first, subject.end() if subject else last))


def _questions(folded: str, options: list[Option]) -> list[list[Option]]:
    """Runs of options with no question between them."""
    questions = [options[:1]]
    for option, following in pairwise(options):
        between = folded[_end(option) : _start(following)].strip()
        has_words = any(map(str.isalpha, between))
        if re.search("[。;:?]", between) or (has_words and following.is_answer):
            questions.append([])
        elif has_words and option.box[0] < option.start:
            option.end += len(folded[option.end : _start(following)].rstrip())  # □恶心,呕吐 ☑头痛
        questions[-1].append(following)
    return questions


def _keep(
    edits: Edits, kept: list[Option], first: int, last: int, *, has_label: bool, has_subject: bool
) -> None:
    """Leave the chosen words of a question, with a mark between them and their neighbours."""
    folded, spans = edits.folded, [_spell(edits, option) for option in kept]
    edits.dropped.append((first, spans[0][0]))
    in_brackets = folded[first - 1] == "("
    if kept[0].is_answer and has_label and not in_brackets:
        label_end = first
        while folded[label_end - 1] in " \n?:":
            label_end -= 1
        edits.put(":", label_end, spans[0][0])
    elif kept[0].is_answer and first and folded[first - 1] not in "\n(":
        edits.put(",", first, spans[0][0])
    for option, (span, following) in zip(kept, pairwise(spans), strict=False):
        # A denial must not reach the next option.
        denies = option.state == "crossed" or option.words.startswith(layout_words("denial"))
        edits.put("," if denies or option.is_answer else "、", span[1], following[0])
    rest = last
    while folded[rest] == " ":
        rest += 1
    if not has_subject and folded[rest].isalnum() and folded[spans[-1][1] - 1] != ":":
        edits.put(",", spans[-1][1], rest)
        if rest == spans[-1][1] and len(kept[-1].words) == 1 and rest - first > 2:
            # In □有☑无发热, only the box has room for the answer, and the answer for the mark.
            edits.replaced |= {rest - 2: kept[-1].words, rest - 1: ","}
    else:
        edits.dropped.append((spans[-1][1], last))


def _spell(edits: Edits, option: Option) -> tuple[int, int]:
    """What stays of an option. A cross is spelled 无."""
    if option.state == "ticked":
        return option.start, option.end
    if option.box[0] < option.start:
        edits.put("无", option.box[1] - 1, option.start)
        return option.box[1] - 1, option.end
    edits.put(":", option.end, option.box[1] - 1)
    edits.replaced[option.box[1] - 1] = "无"
    return option.start, option.box[1]


def _is_kept(option: Option) -> bool:
    if option.state == "crossed":
        has_room = option.box[0] < option.start or option.box[1] - option.end > 1
        return has_room and bool(option.words) and not option.is_answer
    return option.state == "ticked"


def _start(option: Option) -> int:
    return min(option.box[0], option.start)


def _end(option: Option) -> int:
    return max(option.box[1], option.end)
