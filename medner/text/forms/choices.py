"""Reads questions that are answered by an option's number: 高血压:1.无 2.有 [1]."""

import re
from collections.abc import Iterator
from unicodedata import normalize

from medner.text.edits import Edits, layout_words
from medner.text.forms.answers import drop_question

_OPTION = re.compile(
    r"(?<![\d.A-Z])(?P<number>\d{1,2}|[①-⑳]|[A-H](?=[.、)]))[.、=:)\- ]{0,3}"
    r"(?P<words>[㐀-鿿](?:\([^\d()\n]{1,20}\)|(?![A-H][.、)])[^\s\d①-⑳,、;。:()\[【□☐])*)"
)
_BETWEEN_OPTIONS = re.compile(r"[\s,、;]*")
_NUMBERS = r" ?(?:[\d①-⑳A-H]{1,2}(?:[,、/ ][\d①-⑳A-H]{1,2})*)? ?"
_SQUARES = r"[□☐]\d{0,2}(?: ?/ ?[□☐]?\d{0,2})*"
_BOX = rf"(?:(?P<sure>[\[【]{_NUMBERS}[\]】]|(?=[□☐][\d/]){_SQUARES})|\({_NUMBERS}\)|[□☐])"
_ANSWER_AFTER = re.compile(
    rf"\)?[ :]*{_BOX}(?![.、]?[㐀-鿿]+ ?[\[【(□☐])|(?:\)[ :]*| *:)\d{{1,2}}(?![\d.])| +\d(?=\n)"
)
_ANSWER_BEFORE = re.compile(rf"(?:{_BOX}|(?<![\d.])\d)[ :]*\(?$")
_NUMBER = re.compile(r"\d+|[①-⑳A-H]")
_LONGEST_ANSWER = 20

Option = re.Match[str]


def read_choices(edits: Edits) -> None:
    folded = edits.folded
    for options in _lists(folded):
        start, end = options[0].start(), options[-1].end()
        after = _ANSWER_AFTER.match(folded, end)
        answer = after or _ANSWER_BEFORE.search(folded, max(start - _LONGEST_ANSWER, 0), start)
        answers = sum(option["words"] in layout_words("answer") for option in options)
        # Diagnoses are numbered too, and may end in a grade.
        if not (answers > 1 or (answer and (answers or answer["sure"]))):
            continue
        if answer:
            start, end = min(start, answer.start()), max(end, answer.end())
        start -= folded[start - 1] == "("
        end += folded[end] == ")"
        numbers = set(map(_value, _NUMBER.findall(answer[0] if answer else "")))
        if chosen := [option for option in options if _value(option["number"]) in numbers]:
            _keep(edits, chosen, start, end)
        else:
            drop_question(edits, start, end)


def _lists(folded: str) -> Iterator[list[Option]]:
    """Runs of options whose numbers all differ."""
    lists: list[list[Option]] = []
    for option in _OPTION.finditer(folded):
        last = lists[-1] if lists else []
        is_next = last and _BETWEEN_OPTIONS.fullmatch(folded, last[-1].end(), option.start())
        if is_next and all(option["number"] != other["number"] for other in last):
            last.append(option)
        else:
            lists.append([option])
    return (options for options in lists if len(options) > 1)


def _keep(edits: Edits, chosen: list[Option], start: int, end: int) -> None:
    """Leave the words of the chosen options, after a colon."""
    while start and edits.folded[start - 1] in " :?":
        start -= 1
    mark = ":"
    for option in chosen:
        edits.put(mark, start, option.start("words"))
        start, mark = (
            option.end(),
            "," if option["words"].startswith(layout_words("denial")) else "、",
        )
    if edits.folded[end] in "\n,;。":
        edits.dropped.append((start, end))
    else:
        edits.put(",", start, end)


def _value(number: str) -> str:
    """The same for 1, 01 and ①."""
    return normalize("NFKC", number).lstrip("0")
