"""Other wordings of a term that has no concept as it stands, from the closest to the loosest."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from medner.bundled import bundled_rows
from medner.ontology.injury_sites import name_by_region
from medner.ontology.tumour_sites import name_by_site

_BRACKETED = re.compile(r"\([^()]*\)?")
_JOINED = re.compile(r"伴有?|合并|并发?|[,;+]")
_BEFORE_KIND = re.compile(r"(?<=[病症炎癌常竭全乱齐])-+")
# ICD-10 files these apart from the disease that they name, or they are only about it.
_FILED_ELSEWHERE = re.compile("先天|新生儿|产后|妊娠期|瘢痕|后遗症.|家族|风险|筛查|抗体")
_COURSE = re.compile(r"(?:[急慢]性|闭合性|开放性|混合型|[左右两双]侧?肺(?=肺|间质))+(?=...)")
_IN_DRUG = re.compile(r"^[\d.]+%|^\[.*?\]|/|(?<=...)(?:二钠|磷酸钠|钠(?=.))|(?<=...)氯化钠")
_FORMS = ("汤", "散", "丸", "饮", "丹", "煎", "饮子", "膏")
_PROCESSED = "炒炙焦生酒制煨煅川"
_LINKS_QUALITIES = re.compile(r"[而且兼带、,]|略|稍|俱|皆|甚")
_TAKEN_AT = re.compile(r"(?:[左右两双六其诊得按之手部寸关尺口]|趺阳|人迎|少阴)*(?:脉[象来息]?)?")
_ABOUT_TONGUE = re.compile(r"舌(?=[苔胎])|[质色体上见而]|略|稍|偏")


def paraphrases(term: str, type_: str) -> Iterable[str]:
    full = _shorthands().get((type_, term.lstrip(_PROCESSED)))
    return [full] if full else PARAPHRASERS[type_](term)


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


def _tongues(term: str) -> Iterator[str]:
    plain = _ABOUT_TONGUE.sub("", term).replace("胎", "苔").replace("浓", "厚")
    yield from (plain, f"苔{plain}", f"苔{plain.removeprefix('舌').removesuffix('苔')}")


def _around_brackets(term: str) -> list[str]:
    """肌酐(CR) and 波立维(氯吡格雷) name one thing twice."""
    if "(" not in term:
        return []
    return [_BRACKETED.sub("", term), *(inside.strip("()") for inside in _BRACKETED.findall(term))]


def _drugs(term: str) -> list[str]:
    """20%甘露醇 is 甘露醇, and 哌拉西林钠/他唑巴坦钠 is 哌拉西林他唑巴坦."""
    plain = _IN_DRUG.sub("", term)
    return [*_around_brackets(term), *([plain] if plain != term else [])]


def _diagnoses(term: str) -> Iterator[str]:
    """Of a compound such as 右肺癌伴肺不张, the first part is the main one."""
    if "-" in term and len(parts := _BEFORE_KIND.split(term)) > 1:
        # In 心律失常-房颤 the last part says most.
        for part in reversed(parts):
            yield part
            yield from _diagnoses(part)
        return
    main = _JOINED.split(term, maxsplit=1)[0] or term
    if by_site := name_by_site(main) or name_by_region(main):
        yield by_site
    if "(" in main:
        yield main.replace("(", "").replace(")", "")
        yield _BRACKETED.sub("", main)
    elif main != term:
        yield main
    any_word, wordings = _wordings()
    if (words := any_word.findall(main)) and not _FILED_ELSEWHERE.search(main):
        fitting = sorted(wording for word in words for wording in wordings[word])
        yield from (name for _, name, pattern in fitting if re.search(pattern, main))
    if course := _COURSE.match(main):
        yield main[course.end() :]


PARAPHRASERS: dict[str, Callable[[str], Iterable[str]]] = {
    **dict.fromkeys(["disease", "symptom", "term"], _diagnoses),
    **dict.fromkeys(["lab_test", "exam", "imaging", "procedure", "treatment"], _around_brackets),
    **dict.fromkeys(["herb", "acupoint"], _around_brackets),
    "drug": _drugs,
    "formula": _with_form,
    "pulse": _pulses,
    "tongue": _tongues,
}


@cache
def _shorthands() -> dict[tuple[str, str], str]:
    """These are too short to look for in text, so they are no synonyms."""
    rows = bundled_rows("linking/shorthands.tsv")
    return {(type_, short): name for type_, name, shorts in rows for short in shorts.split("|")}


@cache
def _wordings() -> tuple[re.Pattern[str], dict[str, list[tuple[int, str, str]]]]:
    """The table's words, and for each the line, name and pattern of the rows under it.

    A row gives its name to a term that has one of its words and fits its pattern. Few terms have
    any of the words, so most patterns are never even compiled.
    """
    rows = bundled_rows("linking/diagnosis_wordings.tsv")
    wordings, words = defaultdict(list), ""
    for line, (own_words, name, pattern) in enumerate(rows):
        words = own_words or words
        for word in words.split("|"):
            wordings[word].append((line, name, pattern))
    return re.compile("|".join(sorted(wordings, key=len, reverse=True))), wordings
