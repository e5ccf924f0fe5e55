"""Sites: their edges, their organ and side, and the items of a list of them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from medner.rules.quantities import Place, moved
from medner.rules.sheet import REMEMBERED
from medner.rules.tumours.spelling import Spelled, Speller

NODES = "nodes"
"""The organ of lymph nodes, wherever they lie."""
REGION = "region"
"""What stands for an organ in a site that names none: 颈, 腋窝."""
SITE = "[op1]{1,24}"
"""Reads the same backwards. `site_in` settles its edges."""
SITES = "(?:[op1nx&]|(?<=[&po1])_{1,2}(?=[op1x]*[&n])){1,80}"
SITES_BACKWARDS = "(?:[op1nx&]|(?<=[op&n])_{1,2}(?=[&po])){1,80}"
"""Lists, in which an item may hold a word that we don't know."""

_ITEM = re.compile("[^&,]+")
_ONE_ORGAN = re.compile("[op1]+")
_EDGES = re.compile("(?!1+_)(?=[op1n])(?:.*[on])?[p1]*")
_SEGMENT = re.compile(r"肝S\d")
_NUMBERED = re.compile(r"(?:[左右双两]侧)?[CTL颈胸腰骶第]?[\d~-]+")
_ONE_FOR_BOTH_SIDES = ("liver", "thyroid", "ovary", "prostate", "bladder", "nasopharynx", "throat")
_BOWEL = {"bowel", "colon", "rectum", "small_bowel"}
_WITH_UPPER_AND_LOWER = (REGION, "lung", "mediastinum", "mouth", "bone", "peritoneum")
_AMONG_NODES = (REGION, "mediastinum", "stomach", "salivary")
_STRAY_START = re.compile(
    r"(?:[上下后前部间]|\d+|[APR/~-])(?=[左右双两])|[\d~/-]+(?![\d胸腰颈椎肋前后])"
)
_STRAY_END = re.compile(r"(?:[内区中第两]|周围|实质|管壁|(?<![S\d、])(?!S\d)[\dACLPRST~/-]+)$")
_CLAUSE = re.compile("[^, ]+")
_BONE = re.compile("(?<=多[发处])骨(?=质)")
_UNEXPLAINED = re.compile("[op1x&]+_?[lLn][^cdTHMar]*")
_SUBJECT = re.compile(
    f"(?:.*[THar][_b]?)?[_sc1]{{0,8}}?(?=[p1x&_]*[on])(?P<sites>{SITES}+)(?![hgq]*[TH]|r)"
)


class Site(NamedTuple):
    span: Place
    organ: str
    side: str | None

    def may_be(self, other: "Site") -> bool:
        """Whether both can be the site of one tumour."""
        if self.organ != other.organ:
            return "bowel" in (self.organ, other.organ) and {self.organ, other.organ} <= _BOWEL
        return {self.side, other.side} != {"left", "right"} or self.organ in _ONE_FOR_BOTH_SIDES


def site_in(document: Spelled, span: Place | None, *, one_organ: bool = False) -> Site | None:
    """The site in a run of organs and positions, if it holds an organ."""
    if span is None:
        return None
    start = span[0]
    may_end_a_word = document.letters[start - 1 : start + 2] == "_po"
    site = _read_site(document.speller, document[span], one_organ, may_end_a_word)
    return site and Site(moved(site.span, start), site.organ, site.side)


@lru_cache(REMEMBERED)
def _read_site(speller: Speller, words: str, one_organ: bool, may_end_a_word: bool) -> Site | None:
    if not (organs := speller.organs(words)):
        return None
    start, end = 0, len(words)
    main = next((organ for organ in organs if organ.name != REGION), organs[0])
    for later in organs[organs.index(main) + 1 :]:
        # 右肺下叶肺, 腰椎骨, or a neighbour: 左肺上叶胸膜下
        is_repeated = later.word in main.word or later.word in ("骨", "支气管", "肠壁")
        if is_repeated or (one_organ and later.name not in (main.name, REGION)):
            end = later.start
            break
    if stray := _STRAY_START.match(words, start, organs[0].start + 1):
        start = min(stray.end(), organs[0].start)
    elif may_end_a_word and main.name not in _WITH_UPPER_AND_LOWER:
        start += words[0] in "上下前后中内外"  # the 下 of 腹腔镜辅助下直肠癌根治术
    last = next(organ for organ in reversed(organs) if organ.start < end)
    if stray := _STRAY_END.search(words, last.start + len(last.word), end):
        end = stray.start()
    return Site((start, end), main.name, side_of(words[start:end]))


def subjects_of(document: Spelled, at: int) -> list[Site]:
    """The sites that a conclusion speaks of: those that open the clauses on lesions before it.

    两肺多发结节,较前增大,肝内低密度灶,考虑转移
    """
    letters, first = document.letters, document.sentence_start(at)
    sites: list[Site] = []
    for clause in reversed([*_CLAUSE.finditer(letters, first, at)]):
        if sites and not _UNEXPLAINED.fullmatch(clause[0]):
            break
        subject = _SUBJECT.match(letters, *clause.span())
        if subject and ("o" in subject["sites"] or "n" in subject["sites"]):
            sites[:0] = listed_sites(document, subject.span("sites"))
    if not sites and (bone := _BONE.search(document.text, first, at)):
        return [Site(bone.span(), "bone", None)]
    return sites


def side_of(words: str) -> str | None:
    is_left, is_right = "左" in words, "右" in words
    if "双" in words or "两" in words or (is_left and is_right):
        return "both"
    return "left" if is_left else "right" if is_right else None


def listed_sites(document: Spelled, span: Place) -> Iterator[Site]:
    """The items of a list. Those that share one head, as in 纵隔、肺门淋巴结, stay together."""
    if _ONE_ORGAN.fullmatch(document.letters, *span):  # as most are
        yield from filter(None, [site_in(document, span)])
        return
    waiting: list[Place] = []
    for item in _ITEM.finditer(document.letters, *span):
        if not (edges := _EDGES.search(document.letters, *item.span())):
            continue
        waiting.append(edges.span())
        if "n" in edges[0]:
            yield from _with_nodes(document, waiting)
            waiting = []
    yield from _each(document, waiting)


def _with_nodes(document: Spelled, items: list[Place]) -> Iterator[Site]:
    """In 肝、纵隔及肺门淋巴结 the nodes are those of 纵隔 and 肺门, but not of 肝."""
    first = len(items) - 1
    while first and _may_hold_nodes(document, items[first - 1]):
        first -= 1
    yield from _each(document, items[:first])
    span = items[first][0], items[-1][1]
    yield Site(span, NODES, side_of(document[span]))


def _may_hold_nodes(document: Spelled, item: Place) -> bool:
    words, organs = document[item], document.organs(item)
    is_beside = words.endswith(
        (
            "门",
            "角",
            "隙",
            "下",
            "旁",
            "周",
            "围",
            "区",
            "后",
            "间",
            "腔",
            "膜",
            "弯",
            "侧",
            "方",
            "R",
            "L",
        )
    )
    is_beside &= not words.endswith(("胸膜", "腹膜", "网膜")) or words.endswith("后腹膜")
    return is_beside or not organs or organs[-1].name in _AMONG_NODES


def _each(document: Spelled, items: list[Place]) -> Iterator[Site]:
    """An item without an organ of its own, as in 腰2、3椎体 or 肝左、右叶, joins its neighbour."""
    merged: list[Place] = []
    is_open = False
    for start, end in items:
        is_number = bool(_NUMBERED.fullmatch(document[start, end]))
        has_organ = bool(document.organs((start, end)))
        counts_on = is_number and any(_SEGMENT.search(document[last]) for last in merged[-1:])
        if merged and (is_open or counts_on or not (has_organ or is_number)):
            merged[-1] = merged[-1][0], end
        else:
            merged.append((start, end))
        is_open = (is_number and not counts_on) or not document.organs(merged[-1])
    yield from filter(None, (site_in(document, span) for span in merged))
