"""What a text says of how far a tumour has got: its grade, TNM, stage and lymph nodes."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from medner.rules.quantities import Place
from medner.rules.tumours.spelling import Spelled

_ROMAN = "IV|I{1,3}|[ⅡⅢⅣⅱⅲⅳ]"
_TNM = re.compile(
    r"T(?<![A-BD-OQS-XZ]T)(?P<t>IS|A|X|[0-4](?:MIC?|[A-D][12]?)?)(?:\([M\d]\))?[ ,、]{0,2}"
    r"Y?[PC]?N(?P<n>[0-3OX][A-C]?(?:MI)?)(?:\([^()]{1,6}\))?"
    r"[ ,、]{0,2}(?:[PC]?M(?P<m>[01OX][A-D]?))?"
)
_LONE_T = re.compile(r"PT(?<![A-XZ]PT)(IS|[1-4][A-D]?|A)(?![A-Z\d.]|秒)")
_STAGE = rf"(?P<stage>{_ROMAN}|[0-4](?=[ABC]?期)|[一二三四](?=期))(?P<part> ?[ABC][1-3]?)?"
_LEADS_TO_STAGE = (
    r'[ ,(")”:PC]|术后|化疗后|FIGO|分期|临床|病理|G[1-4]'
    r"|\([^()]{1,24}\)|[^,。;()]{1,6}型|[^,。;()]{1,12}成分"
)
_STAGE_BESIDE = re.compile(rf"(?:{_LEADS_TO_STAGE}){{0,6}}?{_STAGE}(?: ?期|(?=[ ,)。]))")
_STAGE_BEFORE = re.compile(rf"(?<![A-Z\d第]){_STAGE} ?期\Z")
_STAGINGS = ("分期", "FIGO", "STAGE", "CNLC", "AJCC", "ARBOR", "ISS")
_STAGE_NAMED = re.compile(rf"(?:{'|'.join(_STAGINGS)})[ :为]{{0,2}}{_STAGE}(?![A-Z\d])")
_DEGREE = rf"(?:{_ROMAN}|[1-4])(?:[-~](?:{_ROMAN}|[1-4]))?级"
_GRADE_NAMED = re.compile(rf"(?:组织学|病理|分化|WHO|核|FUHRMAN|ISUP)分?级?[ :为]?({_DEGREE})")
_GRADE_FIELD = re.compile("分(?:级|化程度)[ :为]+")
_GLEASON = re.compile(r"(GLEASON[^,。;\d]{0,4}(?:\d\+\d(?:=\d+)?|\d+)分?)")
_GRADE_BESIDE = re.compile(rf"[ ,(]{{0,2}}({_DEGREE}|G[1-4])")
_GRADE_WORD = re.compile("gg*")
_FRACTION = re.compile(
    r"(?<![\dA-Z./-])(\d{1,2})(?:\+|\(\+\))?/(\d{1,3})(?![\d./A-Z%-]|[段层周圈肌日处]|肠|高倍)"
)
_IN_ALL = re.compile(r"(?:共计?|总计|合计)[ :(]{0,2}(\d{1,2})/(\d{1,3})")
_CLEAR = re.compile(
    r"[枚个粒颗只]\)?[^,。;\d]{0,4},?(?:其内)?均?(?:未见|未查见|未发现|无|阴性|呈?反应性|呈?慢性炎)"
)
_COUNT = re.compile(r"(?<![\d/])(?<!结节)(\d{1,3})[枚个粒颗只]")
_SOME = re.compile(
    r"(\d{1,3})[枚个粒颗](?:[^。;\d]{0,6}(?:其中|转移|阳性)[:有]?|,(?=\d\d?.[可查]?[见有]癌?转移))"
    r"(\d\d?)[枚个粒颗](?!未|无|均未)"
)
_ANY_COUNT = re.compile(r"[/枚个粒颗只](?<=[\d+)].)")
_NODES = re.compile("nn*")
_REACH = 80
_NUMERALS = dict(zip("01234一二三四", ["0", *["I", "II", "III", "IV"] * 2], strict=True))


class Said(NamedTuple):
    """Some cells of a tumour's row, and where the text gives them."""

    at: int
    cells: dict[str, str | int | Place]


def find_tnm(document: Spelled) -> Iterator[Said]:
    for found in _TNM.finditer(document.text):
        cells: dict[str, str | int | Place] = {
            name: name.upper() + value.replace("O", "0").lower()
            for name, value in found.groupdict().items()
            if value
        }
        if stage := _STAGE_BESIDE.match(document.text, found.end()):
            cells["stage"] = _stage(stage)
        yield Said(found.start(), cells)
    for found in _LONE_T.finditer(document.text):
        yield Said(found.start(), {"t": "T" + found[1].lower()})


def find_named(document: Spelled) -> Iterator[Said]:
    """Stages and grades that are called so: FIGO ⅡB, 组织学分级Ⅱ级."""
    text = document.text
    for found in _STAGE_NAMED.finditer(text) if any(w in text for w in _STAGINGS) else ():
        yield Said(found.start(), {"stage": _stage(found)})
    for found in (*_GLEASON.finditer(text), *(_GRADE_NAMED.finditer(text) if "级" in text else ())):
        yield Said(found.start(), {"grade": found.span(1)})
    for found in _GRADE_FIELD.finditer(text):
        if word := _GRADE_WORD.match(document.letters, found.end()):
            yield Said(found.start(), {"grade": word.span()})


def said_beside(document: Spelled, mention: Place) -> Said:
    """The grade in a tumour's name, and the grade or stage beside it."""
    start, end = mention
    cells: dict[str, str | int | Place] = {}
    word = _GRADE_WORD.search(document.letters, start, end + 8)
    if word and word.start() <= end + 2:
        cells["grade"] = word.span()
    elif grade := _GRADE_BESIDE.match(document.text, end):
        cells["grade"] = grade.span(1)
    if stage := stage_beside(document.text, mention):
        cells["stage"] = stage
    return Said(start, cells)


def stage_beside(text: str, mention: Place) -> str | None:
    """胃癌Ⅳ期, or Ⅳ期胃癌."""
    start, end = mention
    if text.find("期", max(start - 1, 0), end + _REACH) < 0:
        return None
    found = _STAGE_BESIDE.match(text, end)
    if not (found and found[0].endswith("期")):
        found = _STAGE_BEFORE.search(text, max(start - len("IIIC1期 "), 0), start)
    return found and _stage(found)


def count_nodes(document: Spelled) -> Iterator[tuple[int, int, int]]:
    """The place, the positive and the examined nodes of each statement on them."""
    text, read_to = document.text, 0
    if not _ANY_COUNT.search(text):
        return
    for word in _NODES.finditer(document.letters):
        if word.start() < read_to:
            continue
        # A list of stations runs on over semicolons.
        start = max(document.sentence_start(word.start()), read_to)
        read_to = stop if (stop := text.find("。", word.end())) >= 0 else len(text)
        if in_all := _IN_ALL.search(text, start, read_to):
            yield word.start(), int(in_all[1]), int(in_all[2])
            continue
        counts = [(int(m[1]), int(m[2])) for m in _FRACTION.finditer(text, start, read_to)]
        counts = [(some, total) for some, total in counts if some <= total > 0]
        if not counts:
            counts = [(int(m[2]), int(m[1])) for m in _SOME.finditer(text, start, read_to)]
        counts += [count for count in _all_clear(text, start, read_to) if count not in counts]
        if counts:
            yield word.start(), *total_of(counts)


def is_counted(document: Spelled, place: Place) -> bool:
    """Whether the sentence around a place has a count of nodes."""
    start, stop = document.sentence_start(place[0]), document.sentence_end(place[1], _REACH)
    return bool(
        _FRACTION.search(document.text, start, stop) or _SOME.search(document.text, start, stop)
    )


def _all_clear(text: str, start: int, stop: int) -> Iterator[tuple[int, int]]:
    """小弯8个,大弯12个,均未见转移. The list goes back as far as the last verdict."""
    for verdict in _CLEAR.finditer(text, start, stop):
        start = max(start, text.rfind("转移", start, verdict.start()))
        if total := sum(map(int, _COUNT.findall(text, start, verdict.end()))):
            yield 0, total
        start = verdict.end()


def total_of(counts: list[tuple[int, int]]) -> tuple[int, int]:
    """A first count that is the sum of the others is their total, and no further station."""
    first, *others = counts
    positive, examined = sum(count[0] for count in others), sum(count[1] for count in others)
    if len(others) > 1 and first == (positive, examined):
        return first
    return first[0] + positive, first[1] + examined


def _stage(found: re.Match[str]) -> str:
    numeral = unicodedata.normalize("NFKC", found["stage"]).upper()
    return _NUMERALS.get(numeral, numeral) + (found["part"] or "").strip()
