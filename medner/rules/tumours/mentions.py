"""Each place where a text names a tumour, or a site that one has spread to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from medner.rules.tumours.sites import (
    SITE,
    SITES,
    SITES_BACKWARDS,
    Site,
    listed_sites,
    side_of,
    site_in,
    subject_of,
)
from medner.rules.tumours.spelling import Span, Spelled

_HEADS = re.compile("T+|H+|M+")
# Wordings before a head are written backwards, from the head.
# (胃窦)溃疡型低分化腺癌, 右肺中叶周围型肺癌, 非小细胞肺癌
_BEFORE_TUMOUR = re.compile(
    rf"(?P<inner>o{{1,5}}(?=[hgq]))?(?P<kind>[hgq]{{0,30}})[ ,]?(?P<bracket>\))?"
    rf"(?:[Ll]{{1,4}}|_{{1,6}}(?<=\)_{{2}})(?=[op]))?(?P<site>{SITE})?"
)
# 肝、骨多发转移, 淋巴结(2/9)见癌转移
_BEFORE_SPREAD = re.compile(
    rf"[hgT]*[sx ]*(?:\)[^().]{{0,12}}\()?\)?[sx]*(?P<sites>{SITES_BACKWARDS})"
)
_AFTER_SPREAD = re.compile(rf"[_,]?(?P<sites>{SITES})")
_DENIED = re.compile("(?P<denial>[^.,cs]{0,24}?d)")
_DOUBT_BEFORE = re.compile(
    "(?:可疑|疑似|疑为?|不除外|不排除|不能除外|不能排除|考虑为?|可能为)[^,。;]{0,12}$"
)
_DOUBT_AFTER = re.compile("可能|待排|待除|不除外|不排除|\\?")
_CONCLUDED = re.compile("(?P<conclusion>[xh_ ]{0,4}c)")


@dataclass(frozen=True, slots=True)
class Mention:
    span: Span
    head: Span
    site: Site | None
    histology: Span | None = None
    is_spread: bool = False


def find_mentions(document: Spelled) -> Iterator[Mention]:
    for found in _HEADS.finditer(document.letters):
        head = found.span()
        if found[0][0] == "M":
            sites = _spread_to(document, head)
            yield from (Mention(_around(s.span, head), head, s, is_spread=True) for s in sites)
        elif mention := _tumour(document, head):
            yield mention


def is_denied(document: Spelled, mention: Mention) -> bool:
    """By a denial in its clause. 未见癌转移 has one between the site and the head."""
    return document.before(_DENIED, mention.head[0]) is not None


def is_doubted(document: Spelled, mention: Mention) -> bool:
    start, end = mention.head
    before = _DOUBT_BEFORE.search(document.text, max(start - 16, 0), start)
    return bool(before or document.text[start] in "考倾" or _DOUBT_AFTER.match(document.text, end))


def _tumour(document: Spelled, head: Span) -> Mention | None:
    start, end = head
    letters, text = document.letters, document.text
    if text[start].isascii() and (
        letters[start - 1] not in "opqh" or re.match(r"[ -]?\d", text[end : end + 2])
    ):
        return None  # CA is also calcium, and the start of CA125.
    before = document.before(_BEFORE_TUMOUR, start) or {}
    first = min((span[0] for name, span in before.items() if name != "site"), default=start)
    if text.endswith("转移性", 0, before.get("site", (first,))[0]):
        return None
    site = site_in(document, before.get("site"), one_organ=True)
    if not site and (site := site_in(document, before.get("inner"))) and "site" in before:
        site = site._replace(side=side_of(document[before["site"]]))  # 右侧中心型肺癌
    histology = _histology(document, before.get("kind", (start, start)), head)
    if not site and letters[start] == "H":
        site = site_in(document, (start, start + 1))  # 肝细胞癌, 骨肉瘤
        site = site if text[start : start + 2] != "骨髓" else None
    if not site and (text[start] in "考倾" or document.before(_CONCLUDED, first)):
        subject = subject_of(document, first)
        site = subject and next(listed_sites(document, subject), None)
        site = site if site and site.organ not in ("nodes", "region") else None
    if not (site or histology):
        return None
    return Mention((min(first, site.span[0] if site else first), end), head, site, histology)


def _histology(document: Spelled, kind: Span, head: Span) -> Span | None:
    """From the first word of histology that no grade or shape follows, through the head."""
    letters = document.letters[kind[0] : kind[1]]
    start = kind[0] + len(letters.rstrip("h"))
    is_named = start < kind[1] or document.letters[head[0]] == "H"
    return (start, head[1]) if is_named else None


def _spread_to(document: Spelled, head: Span) -> list[Site]:
    start, end = head
    text, letters = document.text, document.letters
    if text[end] in "至到" or text[end - 1] == "性":
        after = _AFTER_SPREAD.match(letters, end)
        if after and (sites := [*listed_sites(document, after.span("sites"))]):
            return sites
    if before := document.before(_BEFORE_SPREAD, start):
        sites = [*listed_sites(document, before["sites"])]
        # In 肺癌转移 the lung is where it came from.
        is_origin = "T" in letters[before["sites"][1] : start] or text[start] == "癌"
        is_origin &= not set(letters[before["sites"][1] - 1 : start]) & {*"ns)"}
        if sites:
            return [] if is_origin else sites
    if letters[start - 1] != "," and not document.before(_CONCLUDED, start):
        return []
    subject = subject_of(document, start)
    return [*listed_sites(document, subject)] if subject else []


def _around(*spans: Span) -> Span:
    return min(start for start, _ in spans), max(end for _, end in spans)
