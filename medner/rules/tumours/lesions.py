"""The lesions that a report describes, with their sites and sizes."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from medner.rules.quantities import Place
from medner.rules.tumours.sites import Site, listed_sites, site_in
from medner.rules.tumours.spelling import LENGTHS, Spelled

_NUMBER = r"\d{1,3}(?:\.\d{1,2})?"
_UNIT = f"(?:{'|'.join(LENGTHS)})"
_SIZE = re.compile(
    rf"\d(?<![\d.]\d)\d{{0,2}}(?:\.\d\d?)?"
    rf"(?: ?{_UNIT}? ?[×X*✕╳~-][ X\ufffd]{{0,3}}{_NUMBER}){{0,2}} ?{_UNIT}(?![A-Z/])"
)
_ANY_UNIT = re.compile(_UNIT)
_EXTENT = re.compile(rf"({_NUMBER}) ?({_UNIT})?")
_NOT_ITS_SIZE = re.compile(
    "(?:距|切缘|切端|断端|淋巴结|原约|原为|原大小|原来|前次|肛缘|门齿|深|浸润|进镜|一段|肠管|标本|子宫大|小者)[^,]{0,12}$"
    "|[^径]长约?$|(?<!最)厚度?约?$|宽约?$|[折线缘][上下]方?约?$|(?:不足|小于|<)$"
)
_LESIONS = re.compile("ll*|LL*")
_MASSES = re.compile("LL*")
_NOT_THE_PRIMARY = re.compile(
    "多发|散在|多个|数个|多枚|数枚|囊性|囊肿|钙化灶|未见|转移|淋巴结|(?<!残)余|另|纤维|斑片|条索|索条|类结节"
)
_SITES = re.compile("[p1]*o[op1]*")
_SPECIMEN = re.compile(
    "(?P<sites>[op&]{1,24}+n*+)[_bqx]{0,4}[eL]|(?:w[, ]+|\\()(?P<named>[op&]{1,24}n*)"
)
_ITS_SIZE = ("大小", "直径", "最大径", "体积")
_REACH = 100
_REACH_OF_SPECIMEN = 200


class Lesion(NamedTuple):
    start: int
    site: Site | None
    is_mass: bool
    around: Place
    """Where its size may stand."""

    def size(self, document: Spelled) -> Place | None:
        return size_after(document, *self.around, lesion=self.start)


def find_lesions(document: Spelled, *, organ: str | None, anywhere_after: int) -> Iterator[Lesion]:
    """Single solid lesions in an organ, which may be a primary tumour."""
    letters = document.letters
    for found in (_LESIONS if document.has_lengths else _MASSES).finditer(letters):
        start, end = found.span()
        opening = max(document.sentence_start(start), start - _REACH)
        is_mass, stop = letters[start] == "L", document.sentence_end(end, _REACH)
        if not (is_mass or _ANY_UNIT.search(document.text, opening, stop)):
            continue  # It tells nothing, as most do.
        clause = max(opening, letters.rfind(",", opening, start) + 1)
        named = _site_named(letters, opening, clause, start)
        organs = [each.name for each in document.organs(named.span())] if named else []
        is_the_mass = is_mass and not named and document.text.startswith(_ITS_SIZE, end)
        if not (organ in organs or "bowel" in organs or start > anywhere_after or is_the_mass):
            continue
        if not _NOT_THE_PRIMARY.search(document.text, clause, end + 1):
            site = site_in(document, named.span(), one_organ=True) if named else None
            yield Lesion(start, site, is_mass, (clause, stop))


def _site_named(letters: str, opening: int, clause: int, at: int) -> re.Match[str] | None:
    """The first site of the clause, or else of the sentence. That of 胸部CT is the last resort."""
    reported = max(letters.rfind("r", opening, at) + 1, opening)
    found = _SITES.search(letters, max(clause, reported), at) or _SITES.search(
        letters, reported, at
    )
    return found or (_SITES.search(letters, opening, at) if reported > opening else None)


def size_after(document: Spelled, start: int, stop: int, *, lesion: int) -> Place | None:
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


def site_examined(document: Spelled, at: int) -> Site | None:
    """The last site before a place that had a mass or was operated on: 膀胱肿瘤, 胃窦活检."""
    for found in reversed(
        [*_SPECIMEN.finditer(document.letters, max(at - _REACH_OF_SPECIMEN, 0), at)]
    ):
        if site := next(listed_sites(document, found.span(found.lastgroup or 0)), None):
            return site
    return None


def millimetres(size: str) -> float:
    """The largest extent. A number without a unit has the next one's."""
    largest, scale = 0.0, 1
    for number, unit in reversed(_EXTENT.findall(size)):
        if unit:
            scale = 1 if unit in ("MM", "毫米", "㎜") else 10
        largest = max(largest, round(float(number) * scale, 2))
    return largest
