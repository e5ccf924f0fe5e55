"""The lesions that a report describes, with their sites and sizes."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from medner.rules.tumours.sites import SITE, Site, site_in
from medner.rules.tumours.spelling import Span, Spelled

_NUMBER = r"\d{1,3}(?:\.\d{1,2})?"
_UNIT = "(?:CM|MM|厘米|毫米|公分|㎝|㎜)"
_SIZE = re.compile(
    rf"(?<![\d.]){_NUMBER}(?: ?{_UNIT}? ?[×X*✕╳~-] ?{_NUMBER}){{0,2}} ?{_UNIT}(?![A-Z/])"
)
_NOT_ITS_SIZE = re.compile(
    "(?:距|切缘|切端|断端|淋巴结|原约|原为|原大小|原来|前次|肛缘|门齿|深|浸润|进镜|一段|肠管|标本|子宫大|小者)[^,]{0,12}$"
    "|[^径]长约?$|(?<!最)厚约?$|宽约?$|[折线缘][上下]方?约?$"
)
_LESIONS = re.compile("l+|L+")
_NOT_THE_PRIMARY = re.compile(
    "多发|散在|多个|数个|多枚|数枚|囊性|囊肿|钙化灶|未见|转移|淋巴结|(?<!残)余|另|纤维|斑片|条索|索条"
)
_SITES = re.compile("[p1]*o[op1]*")
_LOST = re.compile(rf"(?P<site>{SITE})_{{0,4}}a+")
_REACH = 100


class Lesion(NamedTuple):
    start: int
    site: Site | None
    is_mass: bool
    around: Span
    """Where its size may stand."""

    def size(self, document: Spelled) -> Span | None:
        return size_after(document, *self.around, lesion=self.start)


def find_lesions(
    document: Spelled, *, organs: Collection[str], anywhere_after: int
) -> Iterator[Lesion]:
    """Single solid lesions in some organs, which may be a primary tumour."""
    letters = document.letters
    for found in _LESIONS.finditer(letters):
        start, end = found.span()
        opening, stop = document.sentence_around(start)
        opening = max(opening, start - _REACH)
        clause = max(opening, letters.rfind(",", opening, start) + 1)
        named = _SITES.search(letters, clause, start) or _SITES.search(letters, opening, clause)
        in_organs = named and any(organ.name in organs for organ in document.organs(named.span()))
        if not (in_organs or start > anywhere_after):
            continue
        if not _NOT_THE_PRIMARY.search(document.text, clause, end + 1):
            site = site_in(document, named and named.span(), one_organ=True)
            yield Lesion(start, site, found[0][0] == "L", (clause, min(stop, end + _REACH)))


def size_after(document: Spelled, start: int, stop: int, *, lesion: int) -> Span | None:
    """The first size that is the lesion's own: no margin's, no node's and no earlier scan's."""
    text = document.text
    for size in _SIZE.finditer(text, start, stop):
        if _NOT_THE_PRIMARY.search(text, lesion, size.start()):
            return None
        is_distance = text[size.end() : size.end() + 1] in ("处", "见", "可")
        if not is_distance and not _NOT_ITS_SIZE.search(
            text, max(size.start() - 16, 0), size.start()
        ):
            return size.span()
    return None


def removed_sites(document: Spelled) -> Iterator[Site]:
    """The sites of 右肺下叶术后缺如."""
    for found in _LOST.finditer(document.letters):
        if "缺" in document.text[found.end("site") : found.end()]:
            yield from filter(None, [site_in(document, found.span("site"))])


def millimetres(size: str) -> float:
    """The largest extent. A number without a unit has the next one's."""
    largest, scale = 0.0, 1
    for number, unit in reversed(re.findall(rf"({_NUMBER}) ?({_UNIT})?", size)):
        if unit:
            scale = 1 if unit in ("MM", "毫米", "㎜") else 10
        largest = max(largest, round(float(number) * scale, 2))
    return largest
