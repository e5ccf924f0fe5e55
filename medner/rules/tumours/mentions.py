"""Each place where a text names a tumour, or a site that one has spread to."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from medner.rules.quantities import Place
from medner.rules.tumours.sites import (
    NODES,
    REGION,
    SITE,
    SITES,
    SITES_BACKWARDS,
    Site,
    listed_sites,
    side_of,
    site_in,
    subject_of,
)
from medner.rules.tumours.spelling import Spelled

_HEADS = re.compile("TT*|HH*|MM*")
# Wordings before a head are written backwards, from the head.
# 胃窦溃疡型低分化腺癌, 右肺中叶周围型肺癌, 非小细胞肺癌
_BEFORE_TUMOUR = re.compile(
    rf"(?P<inner>o{{1,5}}(?=[hgq]))?(?P<kind>[hgq]{{0,30}})"
    rf"(?:[ ,]?(?:[Ll]{{1,4}}|x{{1,3}}|\)[^().o]{{1,12}}\()?(?P<site>{SITE}))?"
)
_LABEL = re.compile(r"[, ]{0,2}[scg]{0,4}\)(?P<label>[^().]{1,24})\(")  # (胃窦，活检)：
# 肝、骨多发转移, 淋巴结(2/9)见癌转移
_BEFORE_SPREAD = re.compile(
    rf"[hgT]*[sx ]*(?:\)[^().]{{0,12}}\()?\)?[sx]*(?P<sites>{SITES_BACKWARDS})"
)
_AFTER_SPREAD = re.compile(rf"[_,]?(?P<sites>{SITES})")
_DENIED = re.compile("[^.,cs]{0,24}?d")
_CONCLUDED = re.compile("[xh_ ]{0,4}c")
_LIKELY_BEFORE = re.compile("(?:考虑为?|可能为|倾向于?)[^,。;]{0,12}$")
_OPEN_BEFORE = re.compile("(?:可疑|疑似|疑为?|不能?除外|不能?排除|待排除?|警惕)[^,。;]{0,10}$")
_OPEN_AFTER = re.compile(
    r"(?:性?肿瘤|性?病变)?(?:待排|待除|待查|可疑|尚?不能?(?:完全)?(?:除外|排除|排外)|\?)"
)
_FROM_ELSEWHERE = re.compile(  # (肝)腺癌，符合肠癌转移
    "(?:,结合[^,。]{1,10})?,(?:符合|考虑为?|倾向于?)(?:[^,。巴]{1,5}癌转移|转移(?:性[^淋]|[,。癌]))"
)
_NOT_HAD = (
    "筛查",
    "早筛",
    "风险",
    "家族史",
    "可能性小",
    "可能性不大",
    "依据不足",
    "证据不足",
    "鉴别",
    "相鉴别",
    "融合基因",
)
_INVADES = ("累及", "浸润", "侵犯", "残留")
_TAKEN_OUT = re.compile("_?e")
_NUMBER_AFTER = re.compile(r"[ :-]?\d")


class Mention(NamedTuple):
    span: Place
    head: Place
    site: Site | None
    histology: Place | None = None
    is_spread: bool = False


def find_mentions(document: Spelled) -> Iterator[Mention]:
    """Those that are not denied in their clause, as in 淋巴结未见癌转移."""
    for found in _HEADS.finditer(document.letters):
        head = start, end = found.span()
        if document.follows(_DENIED, start) and not _is_open_before(document.text, start):
            continue
        if document.text.startswith(_NOT_HAD, end):
            continue
        if found[0][0] == "M":
            for site in _spread_to(document, head):
                span = min(start, site.span[0]), max(end, site.span[1])
                yield Mention(span, head, site, is_spread=True)
        elif mention := _tumour(document, head):
            yield mention


def is_doubted(document: Spelled, mention: Mention) -> bool:
    """考虑肝癌, 肝癌可能, 肝癌？"""
    text, (start, end) = document.text, mention.head
    if text[start] in "考倾" or text.startswith("可能", end) or _OPEN_AFTER.match(text, end):
        return True
    return _is_open_before(text, start) or bool(
        _LIKELY_BEFORE.search(text, max(start - 16, 0), start)
    )


def is_only_asked(document: Spelled, mention: Mention) -> bool:
    """A tumour that is to be ruled out (肝癌待排) is none yet. A spread of a known one may be."""
    start, end = mention.head
    if mention.is_spread:
        return document.text[end] == "?"
    return bool(_OPEN_AFTER.match(document.text, end)) or _is_open_before(document.text, start)


def _is_open_before(text: str, at: int) -> bool:
    return _OPEN_BEFORE.search(text, max(at - 14, 0), at) is not None


def _tumour(document: Spelled, head: Place) -> Mention | None:
    start, end = head
    letters, text = document.letters, document.text
    is_latin = text[start].isascii() and letters[start] == "T"
    if is_latin and (letters[start - 1] not in "opqhxc," or _NUMBER_AFTER.match(text, end)):
        return None  # CA is also calcium, and the start of CA125.
    if letters[start - 1] == "s" and text.startswith(_INVADES, end):
        return None  # 网膜见癌累及 tells how far another tumour has grown.
    before = document.before(_BEFORE_TUMOUR, start)
    kind = before.get("kind", (start, start))
    if text.endswith("转移性", 0, before.get("site", kind)[0]):
        return None
    histology = _histology(document, kind, head)
    site = _site_in_name(document, before, head)
    first = min(kind[0], site.span[0]) if site else kind[0]
    site = _with_label(document, site, first, is_lymphoma=text.endswith("淋巴瘤", 0, end))
    is_offered = letters[first - 1] == "," and text.startswith("可能", end)  # 左乳占位，MT可能
    if not site and (is_offered or text[start] in "考倾" or document.follows(_CONCLUDED, first)):
        subject = subject_of(document, first)
        site = next(listed_sites(document, subject), None) if subject else None
        site = site if site and site.organ not in (NODES, REGION) else None
    if not (site or histology):
        return None
    span = min(first, site.span[0]) if site else first, end
    if site and histology and _FROM_ELSEWHERE.match(text, end):
        return Mention(span, head, site, is_spread=True)
    return Mention(span, head, site, histology)


def _site_in_name(document: Spelled, before: dict[str, Place], head: Place) -> Site | None:
    if site := site_in(document, before.get("site"), one_organ=True):
        return site
    if site := site_in(document, before.get("inner")):  # 右侧中心型肺癌
        return site._replace(side=side_of(document[before["site"]])) if "site" in before else site
    if document.letters[head[0]] == "H" and not document[head].startswith("骨髓"):
        first = next(iter(document.organs(head)), None)  # 肝细胞癌, 胸腺瘤
        if first and first.start == 0 and first.name != REGION:
            return Site((head[0], head[0] + len(first.word)), first.name, None)
    return None


def _with_label(document: Spelled, site: Site | None, at: int, *, is_lymphoma: bool) -> Site | None:
    """A pathologist names the specimen in a bracket: (横结肠)：大肠腺癌, (右侧)甲状腺癌."""
    if not (label := document.before(_LABEL, at).get("label")):
        return site
    sites = [*listed_sites(document, label)]
    named = next((each for each in sites if is_lymphoma or each.organ != NODES), None)
    if named and (not site or site.may_be(named)):
        return named._replace(side=named.side or (site.side if site else None))
    if site and not (sites or site.side):
        return site._replace(side=side_of(document[label]))
    return site


def _histology(document: Spelled, kind: Place, head: Place) -> Place | None:
    """From the first word of histology that no grade or shape follows, through the head."""
    letters = document.letters[kind[0] : kind[1]]
    start = kind[0] + len(letters.rstrip("h"))
    is_named = start < kind[1] or document.letters[head[0]] == "H"
    return (start, head[1]) if is_named else None


def _spread_to(document: Spelled, head: Place) -> list[Site]:
    start, end = head
    text, letters = document.text, document.letters
    if text[end] in "至到" or text[end - 1] == "性":
        after = _AFTER_SPREAD.match(letters, end)
        if after and (sites := [*listed_sites(document, after.span("sites"))]):
            return sites
    listed = document.before(_BEFORE_SPREAD, start).get("sites")
    if listed and (sites := [*listed_sites(document, listed)]):
        between = letters[listed[1] - 1 : start]
        if ("T" in between or text[start] == "癌") and not set(between) & {*"ns)"}:
            return []  # In 肺癌转移 the lung is where it came from.
        # An operation's name lists all that was taken out: 子宫、阑尾、盆腔转移灶切除术.
        return sites[-1:] if _TAKEN_OUT.match(letters, end) else sites
    if letters[start - 1] != "," and not document.follows(_CONCLUDED, start):
        return []
    subject = subject_of(document, start)
    return [*listed_sites(document, subject)] if subject else []
