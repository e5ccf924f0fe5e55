"""Reads answers that are written out, as codes or in a template's brackets, or are left blank."""

import re
from itertools import pairwise

from medner.text.edits import Edits, layout_words

_NO, _YES, _BLANK = ("|".join(layout_words(f"code_for_{role}")) for role in ("no", "yes", "blank"))
_NEXT = r"(?= *[,;。\n]| +[㐀-鿿])"
_BETWEEN = r"\??: ?| ?(?:=|[-—…]+) ?(?=[有无是否])| +(?=[NY×01]\n|NO|YES|TRUE|FALSE)"
_ABBREVIATION = r"(?<![A-Z\d])[A-Z]{2,}+(?=: ?[A-Z×])"  # with a digit, it is a score: PS:0
_ANSWER = re.compile(
    rf"(?P<field>【)?(?P<label>(?<![㐀-鿿])[㐀-鿿]{{2,}}+|{_ABBREVIATION})"
    rf"(?(field)】\n|(?:{_BETWEEN}))"
    rf"(?:(?P<no>{_NO})|(?P<yes>{_YES})|(?P<digit>[01])|(?P<blank>_{{2,}}|{_BLANK}))"
    rf"(?(field)(?=\n)|{_NEXT})"
)
_BOTH_ANSWERS = re.compile(
    r"[(\[{【]?(?:有/无|无/有|伴/无|是/否|(?<=[(\[{【])(?:有、无|伴、无|是、否|请选择))[)\]}】]?"
    r"(?:(?P<answered>(?=[ :]*[有无是否](?![/\w])))|\([^()\n]{1,80}\)|[㐀-鿿、]*)"
)
# 患者[无]发热. But where a clause ends with an answer, each follows its question: 咳[无]喘[有].
_FILLED_IN = re.compile(
    r"[\[{【](?:无|否认|未见|未[闻触]及|有)[\]}】](?=[㐀-鿿\[{【])"
    r"(?![^\n,;。]*[\[{【](?:[有无是否]|否认)[\]}】] *[\n,;。])"
)
_QUESTION = re.compile(r"(?<![^\s,。;:?])[^\s,。;:?]{1,40}[ :?]*$")
_LONGEST_QUESTION = 50


def read_answers(edits: Edits) -> None:
    answers = list(_ANSWER.finditer(edits.folded))
    flags = _flags(answers)
    for answer in answers:
        if answer["blank"]:
            drop_question(edits, *answer.span("blank"))
        elif answer in flags or not answer["digit"]:
            _spell(edits, answer)
    for both in _BOTH_ANSWERS.finditer(edits.folded):
        if both["answered"] is None:
            drop_question(edits, *both.span())
        else:
            edits.dropped.append(both.span())
    for filled in _FILLED_IN.finditer(edits.folded):
        edits.dropped += [(filled.start(), filled.start() + 1), (filled.end() - 1, filled.end())]


def drop_question(edits: Edits, start: int, end: int) -> None:
    """Drop what stands for a missing answer, and the question before it. A heading stays."""
    question = _QUESTION.search(edits.folded, max(start - _LONGEST_QUESTION, 0), start)
    if question and question[0].rstrip(" :?") not in layout_words("section"):
        start = question.start()
    edits.dropped.append((start, end))


def _flags(answers: list[re.Match[str]]) -> set[re.Match[str]]:
    """A 0 or 1 is an answer only next to another, and where nothing is counted."""
    may_be_flags = (a for a in answers if not a["label"].endswith(layout_words("measure_ending")))
    return {
        answer
        for pair in pairwise(may_be_flags)
        if pair[1].start() - pair[0].end() <= 2
        for answer in pair
    }


def _spell(edits: Edits, answer: re.Match[str]) -> None:
    label_end, start = answer.end("label"), answer.start(str(answer.lastgroup))
    if answer["field"] and not answer["label"].endswith(layout_words("heading_ending")):
        edits.dropped.append(answer.span("field"))
        edits.put(":", label_end, start)
    elif not answer["field"] and ":" not in edits.folded[label_end:start]:
        edits.put(":", label_end, start)
    if not answer.group(str(answer.lastgroup)).startswith(("无", "否", "有", "是")):
        edits.put("无" if answer["no"] or answer["digit"] == "0" else "有", start, answer.end())
