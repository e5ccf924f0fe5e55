"""Sites: their edges, their organ and side, and the items of a list of them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from medner.rules.tumours.spelling import Span, Spelled

SITE = "[op1]{1,24}"
"""Reads the same backwards. `site_in` settles its edges."""
SITES = "(?:[op1nx&]|(?<=[&p])_{1,2}(?=[op]*[&n])){1,80}"
SITES_BACKWARDS = "(?:[op1nx&]|(?<=[op])_{1,2}(?=[&p])){1,80}"
"""Lists, in which an item may hold a word that we don't know."""

_ITEM = re.compile("[^&]+")
_EDGES = re.compile("[op1n](?:.*[op1n])?")
_NUMBERED = re.compile(r"(?:[左右双两]侧)?[CTL颈胸腰骶第]?[\d~-]+")
_REGIONS = ("region",)
_WITH_UPPER_AND_LOWER = ("region", "lung", "mediastinum", "mouth", "bone", "peritoneum")
_STRAY_START = re.compile(
    r"(?:[后前部间]|\d+|[APR/~-])(?=[左右双两])|[\d~/-]+(?![\d胸腰颈椎肋前后])"
)
_STRAY_END = re.compile(r"(?:[内区]|周围|(?<![S\d])[\dACLPRST~/-]+)$")
_CLAUSE = re.compile("[^, ]+")
_SUBJECT = re.compile(f"(?:.*[THa]_?|.*1s)?[_sc]{{0,4}}?(?P<sites>{SITES}+)(?![hgq]*[TH])")
_REACH_OF_SUBJECT = 160


class Site(NamedTuple):
    span: Span
    organ: str
    side: str | None

    def may_be(self, other: "Site") -> bool:
        """Whether both can be the site of one tumour."""
        organs, sides = {self.organ, other.organ}, {self.side, other.side} - {None, "both"}
        is_bowel = "bowel" in organs and organs <= {"bowel", "colon", "rectum", "small_bowel"}
        return (len(organs) == 1 or is_bowel) and len(sides) < 2


def site_in(document: Spelled, span: Span | None, *, one_organ: bool = False) -> Site | None:
    """The site in a run of organs and positions, if it holds an organ."""
    if span is None or not (organs := document.organs(span)):
        return None
    start, end = span
    main = next((organ for organ in organs if organ.name not in _REGIONS), organs[0])
    for later in organs[organs.index(main) + 1 :]:
        # 右肺下叶肺, 腰椎骨, or a neighbour: 左肺上叶胸膜下
        is_repeated = later.word in (main.word, "骨", "支气管")
        if is_repeated or (one_organ and later.name not in (main.name, *_REGIONS)):
            end = later.start
            break
    if stray := _STRAY_START.match(document.text, start, organs[0].start):
        start = stray.end()
    if main.name not in _WITH_UPPER_AND_LOWER and document.letters[start - 1 : start + 2] == "_po":
        start += document.text[start] in "上下前后中内外"  # the 下 of 腹腔镜辅助下直肠癌根治术
    if stray := _STRAY_END.search(document.text, main.start + len(main.word), end):
        end = stray.start()
    return Site((start, end), main.name, side_of(document[start, end]))


def subject_of(document: Spelled, at: int) -> Span | None:
    """The sites that a conclusion speaks of: those that open the last clause to begin with any.

    两肺多发结节,较前增大,考虑转移
    """
    opening = max(document.sentence_around(at)[0], at - _REACH_OF_SUBJECT)
    clauses = [*_CLAUSE.finditer(document.letters, opening, at)]
    for clause in reversed(clauses):
        subject = _SUBJECT.match(document.letters, *clause.span())
        if subject and set(subject["sites"]) & {"o", "n"}:
            return subject.span("sites")
    return None


def side_of(words: str) -> str | None:
    is_left, is_right = "左" in words, "右" in words
    if "双" in words or "两" in words or (is_left and is_right):
        return "both"
    return "left" if is_left else "right" if is_right else None


def listed_sites(document: Spelled, span: Span) -> Iterator[Site]:
    """The items of a list. Those that share one head, as in 纵隔、肺门淋巴结, stay together."""
    waiting: list[Span] = []
    for item in _ITEM.finditer(document.letters, *span):
        if not (edges := _EDGES.search(document.letters, *item.span())):
            continue
        waiting.append(edges.span())
        if "n" in edges[0]:
            yield from _with_nodes(document, waiting)
            waiting = []
    yield from _each(document, waiting)


def _with_nodes(document: Spelled, items: list[Span]) -> Iterator[Site]:
    """In 肝、纵隔及肺门淋巴结 the nodes are those of 纵隔 and 肺门, but not of 肝."""
    first = len(items) - 1
    while first and _may_hold_nodes(document, items[first - 1]):
        first -= 1
    yield from _each(document, items[:first])
    span = items[first][0], items[-1][1]
    yield Site(span, "nodes", side_of(document[span]))


def _may_hold_nodes(document: Spelled, item: Span) -> bool:
    words, organs = document[item], document.organs(item)
    is_beside = words.endswith(
        ("门", "旁", "周", "围", "区", "后", "间", "腔", "膜", "弯", "侧", "方", "R", "L")
    )
    is_beside &= not words.endswith(("胸膜", "腹膜", "网膜")) or words.endswith("后腹膜")
    return is_beside or not organs or organs[-1].name in ("region", "mediastinum")


def _each(document: Spelled, items: list[Span]) -> Iterator[Site]:
    """An item without an organ of its own, as in 腰2、3椎体 or 肝左、右叶, joins its neighbour."""
    merged: list[Span] = []
    is_open = False
    for start, end in items:
        is_number = bool(_NUMBERED.fullmatch(document[start, end]))
        has_organ = bool(document.organs((start, end)))
        if merged and (is_open or not (has_organ or is_number)):
            merged[-1] = merged[-1][0], end
        else:
            merged.append((start, end))
        is_open = is_number or not document.organs(merged[-1])
    yield from filter(None, (site_in(document, span) for span in merged))
