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
    subjects_of,
)
from medner.rules.tumours.spelling import Spelled

_HEADS = re.compile("TT*|HH*|MM*|ff*")
# Wordings before a head are written backwards, from the head.
# 胃窦溃疡型低分化腺癌, 右肺中叶周围型肺癌, 非小细胞肺癌
_BEFORE_TUMOUR = re.compile(
    rf"(?P<inner>o{{1,5}}(?=[hgq]))?(?P<kind>[hgq]{{0,30}})"
    rf"(?:[ ,]?(?:[Ll]{{1,4}}|x{{1,3}}|__|\)[^().o]{{1,12}}\()?(?P<site>{SITE}))?"
)
_LABEL = re.compile(r"[, ]{0,2}[scg]{0,4}\)(?P<label>[^().]{1,24})\(")  # (胃窦，活检)：
# 肝、骨多发转移, 淋巴结(2/9)见癌转移
_BEFORE_SPREAD = re.compile(
    rf"[hgT]*[sxl ]*(?:\)[^().]{{0,12}}\()?\)?[sx]*(?P<sites>{SITES_BACKWARDS})"
)
_LABEL_OF_SPREAD = re.compile(  # (腹壁结节)脂肪组织中见腺癌转移
    r"[hgs][hgsp_]{0,20},{0,2}\)[lL]*(?P<label>[op&]{1,12})\("
)
_AFTER_SPREAD = re.compile(rf"[b_,]?(?P<sites>{SITES}+)(?!_{{0,2}}[hg]+T)")
_BEFORE_SEEN = re.compile(rf"[hgq]*s+[p_]{{0,6}}?\)?(?P<sites>{SITES_BACKWARDS})")
_SEEDED = re.compile("网膜|(?<!后)腹膜(?!后)")
_OF_ABDOMEN = ("peritoneum", "appendix")
_SOURCE_BEFORE = re.compile(rf"(?P<site>{SITE})c[^.]{{0,40}}?[THM]")
_SOURCE_AFTER = re.compile(SITE)
_AFTER_TUMOUR = re.compile("[^.]{0,40}?[THM]")
_DENIED = re.compile("[^.,cs]{0,24}?d")
_CONCLUDED = re.compile("[xh_ ]{0,4}c")
_DRAWN = re.compile("[, ]|1l|[xhT_ ]{0,4}c")
_LIKELY_BEFORE = re.compile("(?:考虑为?|可能为|倾向于?)[^,。;]{0,12}$")
_OPEN_BEFORE = re.compile("(?:可疑|疑似|疑为?|[不未]能?(?:除外|排除)|待排除?|警惕)[^,。;]{0,10}$")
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
    "性小",
    "性不大",
    "可能性不大",
    "依据不足",
    "证据不足",
    "鉴别",
    "相鉴别",
    "融合基因",
)
_OPINIONS = ("考虑", "倾向", "符合", "恶性可能")
_TURNED = re.compile("(?:局灶|局部|部分|灶性|[伴并,])[癌恶]变(?!可能|倾向|机会|率)")
_INVADES = ("累及", "浸润", "侵犯", "残留")
_TAKEN_OUT = re.compile("(?:&[op]+M+)*_?e")
_LESION = re.compile("[lLn]")
_REACH = 60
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
        if found[0][0] == "f":
            yield from (_around(head, site) for site in _come_from(document, head))
        elif found[0][0] == "M":
            yield from (_around(head, site, is_spread=True) for site in _spread_to(document, head))
        elif document.letters[start - 1] in "sh" and (sites := _seeded(document, start)):
            yield from (_around(head, site, is_spread=True) for site in sites)
        elif mention := _tumour(document, head):
            yield mention


def _around(head: Place, site: Site, *, is_spread: bool = False) -> Mention:
    span = min(head[0], site.span[0]), max(head[1], site.span[1])
    return Mention(span, head, site, is_spread=is_spread)


def is_doubted(document: Spelled, mention: Mention) -> bool:
    """考虑肝癌, 肝癌可能, 肝癌？"""
    text, (start, end) = document.text, mention.head
    if (
        text.startswith(_OPINIONS, start)
        or text.startswith("可能", end)
        or _OPEN_AFTER.match(text, end)
    ):
        return True
    return _is_open_before(text, start) or bool(
        _LIKELY_BEFORE.search(text, max(start - 16, 0), start)
    )


def is_only_asked(document: Spelled, mention: Mention) -> bool:
    """A tumour that is to be ruled out (肝癌待排) is none yet. A spread of a known one may be."""
    start, end = mention.head
    return not mention.is_spread and (
        bool(_OPEN_AFTER.match(document.text, end)) or _is_open_before(document.text, start)
    )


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
    if is_offered or text.startswith(_OPINIONS, start) or document.follows(_CONCLUDED, first):
        if letters[end] == "M" and not site:
            return None  # 考虑恶性病变转移
        seen = _subjects(document, first, site)
        site = next((each for each in seen if each.organ not in (NODES, REGION)), site)
    if not (site or histology or _TURNED.search(text, max(start - 2, 0), end + 2)):
        return None
    span = min(first, site.span[0]) if site else first, end
    if site and histology and _FROM_ELSEWHERE.match(text, end):
        return Mention(span, head, site, is_spread=True)
    return Mention(span, head, site, histology)


def _subjects(document: Spelled, at: int, named: Site | None = None) -> list[Site]:
    """The sites that a conclusion is drawn from, if they are more exact than the one it names."""
    if not named:
        return subjects_of(document, at)
    if not _LESION.search(document.letters, max(document.sentence_start(at), at - _REACH), at):
        return []
    length = len(document[named.span])
    sites = [site for site in subjects_of(document, at) if site.may_be(named)]
    return [s for s in sites if len(document[s.span]) > length and "附件" not in document[s.span]]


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


def _come_from(document: Spelled, head: Place) -> list[Site]:
    """The primary of 转移性腺癌，考虑来自卵巢, or of 考虑卵巢来源."""
    if not document.follows(_AFTER_TUMOUR, head[0]):
        return []
    after = _SOURCE_AFTER.match(document.letters, head[1])
    place = after.span() if after else document.before(_SOURCE_BEFORE, head[0]).get("site")
    site = site_in(document, place, one_organ=True)
    return [site] if site else []


def _seeded(document: Spelled, at: int) -> list[Site]:
    """In 阑尾及大网膜均查见癌 a tumour has spread over the abdomen."""
    if "膜" not in document.text[max(at - _REACH, 0) : at]:
        return []
    listed = document.before(_BEFORE_SEEN, at).get("sites")
    if not (listed and _SEEDED.search(document.text, *listed)):
        return []
    return [site for site in listed_sites(document, listed) if site.organ in _OF_ABDOMEN]


def _spread_to(document: Spelled, head: Place) -> list[Site]:
    start, end = head
    text, letters = document.text, document.letters
    if text[end] in "至到" or text[end - 1] == "性":
        after = _AFTER_SPREAD.match(letters, end)
        if after and (sites := [*listed_sites(document, after.span("sites"))]):
            return _as_seen(document, sites, start)
    listed = document.before(_BEFORE_SPREAD, start).get("sites")
    if listed and (sites := [*listed_sites(document, listed)]):
        between = letters[listed[1] - 1 : start]
        if ("T" in between or text[start] == "癌") and not set(between) & {*"ns)"}:
            return []  # In 肺癌转移 the lung is where it came from.
        label = document.before(_LABEL, listed[0]).get("label")
        if label and document[listed] == "淋巴结" and site_in(document, label):
            return [Site(label, NODES, side_of(document[label]))]  # (左锁骨上)淋巴结
        # An operation's name lists all that was taken out: 子宫、阑尾、盆腔转移灶切除术.
        return (
            sites[-1:] if _TAKEN_OUT.match(letters, end) else _as_seen(document, sites, listed[0])
        )
    if document.follows(_DRAWN, start):
        return _subjects(document, start)
    label = document.before(_LABEL_OF_SPREAD, start).get("label")
    return [*listed_sites(document, label)] if label else []


def _as_seen(document: Spelled, sites: list[Site], at: int) -> list[Site]:
    """In 胸骨、腰椎病灶，考虑骨转移 the sites are the two bones."""
    is_drawn = len(sites) == 1 and document.follows(_CONCLUDED, at)
    return (is_drawn and _subjects(document, at, sites[0])) or sites
