"""Other wordings of a term that has no concept as it stands, from the closest to the loosest."""

import re
from collections.abc import Iterator
from functools import cache

from medner.bundled import bundled_rows
from medner.folding import fold_terms
from medner.ontology.tumour_sites import name_by_site

_BRACKETED = re.compile(r"\([^()]*\)?")
_JOINED = re.compile(r"伴有?|合并|并发?|[,;+]")
_COURSE = re.compile(r"(?:[急慢]性|闭合性|开放性|混合型|[左右两双]侧?肺(?=肺|间质))+(?=...)")
_FORMS = ("汤", "散", "丸", "饮", "丹", "煎", "饮子", "膏")
_PROCESSED = re.compile(r"[炒炙焦生酒制煨煅川]+(?=.$)")
_LINKS_QUALITIES = re.compile(r"[而且兼带、,]|略|稍|俱|皆|甚")
_TAKEN_AT = re.compile(r"(?:[左右两双六其诊得按之手部寸关尺口]|趺阳|人迎|少阴)*(?:脉[象来息]?)?")
_ABOUT_TONGUE = re.compile(r"舌(?=[苔胎])|[质色体上见而]|略|稍|偏")


def paraphrases(term: str, type_: str) -> Iterator[str]:
    if full := _shorthands().get((type_, _PROCESSED.sub("", term))):
        yield full
    if type_ == "formula":
        yield from _with_form(term)
    elif type_ == "pulse":
        yield from _pulses(term)
    elif type_ == "tongue":
        plain = _ABOUT_TONGUE.sub("", term).replace("胎", "苔").replace("浓", "厚")
        yield from (plain, f"苔{plain}", f"苔{plain.removeprefix('舌').removesuffix('苔')}")
    elif type_ in ("disease", "symptom", "term"):
        yield from _diagnoses(term)
    elif "(" in term:
        yield from _around_brackets(term)


def _with_form(term: str) -> Iterator[str]:
    """二陈 is 二陈汤. A name that has its form keeps it: 理中丸 is no 理中汤."""
    if not term.endswith(_FORMS):
        yield from (term + form for form in _FORMS)


def _pulses(term: str) -> Iterator[str]:
    """Where a pulse is taken doesn't change it, nor does the order of two qualities."""
    qualities = _LINKS_QUALITIES.sub("", _TAKEN_AT.sub("", term, count=1)).removesuffix("脉")
    yield f"脉{qualities}"
    if len(qualities) == 2:
        yield f"脉{qualities[::-1]}"


def _around_brackets(term: str) -> Iterator[str]:
    """肌酐(CR) and 波立维(氯吡格雷) name one thing twice."""
    yield _BRACKETED.sub("", term)
    yield from (inside.strip("()") for inside in _BRACKETED.findall(term))


def _diagnoses(term: str) -> Iterator[str]:
    """Of a compound such as 右肺癌伴肺不张, the first part is the main one."""
    main = _JOINED.split(term)[0] or term
    if by_site := name_by_site(main):
        yield by_site
    if "(" in main:
        yield main.replace("(", "").replace(")", "")
        yield _BRACKETED.sub("", main)
    elif main != term:
        yield main
    yield from (name for pattern, name in _wordings() if pattern.search(main))
    if course := _COURSE.match(main):
        yield main[course.end() :]


@cache
def _shorthands() -> dict[tuple[str, str], str]:
    """These are too short to look for in text, so they are no synonyms."""
    rows = bundled_rows("linking/shorthands.tsv")
    return {(type_, short): name for type_, name, shorts in rows for short in shorts.split("|")}


@cache
def _wordings() -> list[tuple[re.Pattern[str], str]]:
    names, patterns = zip(*bundled_rows("linking/diagnosis_wordings.tsv"), strict=True)
    return [*zip(map(re.compile, patterns), fold_terms(names).to_pylist(), strict=True)]
