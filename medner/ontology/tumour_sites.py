"""The concept of a malignant tumour, which ICD-10 takes from its site and not its histology."""

import re
from functools import cache

from medner.bundled import bundled_rows

_MALIGNANT = re.compile(
    r"癌(?![前栓胚性痛旁])|肉瘤|恶性(?:肿瘤|占位|瘤)|(?<![A-Z])(?:CA|MT)(?![A-Z\d])"
)
_SECONDARY = re.compile("转移(?!性.*痛)|继发")
_WITH_CODES_OF_THEIR_OWN = re.compile("原位|淋巴瘤|黑色?素瘤|家族|筛查")
_MARKS = re.compile(r"[()\-]")
_ORIGIN = re.compile(".*(?:瘤|术后)(?=.*转移)")
_NODES = "淋巴结"


def is_malignant(term: str) -> bool:
    return bool(_MALIGNANT.search(term)) or "转移" in term


def name_by_site(term: str) -> str | None:
    """The starter's name for a folded term: 胃窦恶性肿瘤 for (胃窦)溃疡型低分化腺癌."""
    if not is_malignant(term) or _WITH_CODES_OF_THEIR_OWN.search(term):
        return None
    term = _MARKS.sub("", term)
    pattern, primary, secondary = _sites()
    tumour, spread = _MALIGNANT.search(term), _SECONDARY.search(term)
    # 肺癌脑转移 is a cancer of the lung, and 转移性肝癌 and 淋巴结癌转移 are none of their sites.
    if tumour and not (spread and spread.start() <= tumour.end()):
        sites = pattern.findall(term, 0, tumour.end())
        if not spread:
            sites = sites or pattern.findall(term)
        if _NODES in sites:
            return secondary[_NODES]
        if sites or not spread:
            return primary[sites[0]] if sites else None
    # A site before a tumour or an operation is where it spread from.
    term = _ORIGIN.sub("", term)
    sites = pattern.findall(term)
    if _NODES in sites:
        return secondary[_NODES]
    sites = pattern.findall(_SECONDARY.split(term)[0]) or sites
    return secondary[sites[-1]] if sites else "继发恶性肿瘤"


@cache
def _sites() -> tuple[re.Pattern[str], dict[str, str | None], dict[str, str | None]]:
    """The words for sites, and for each the name of a primary and of a secondary tumour there."""
    primary: dict[str, str | None] = {}
    secondary: dict[str, str | None] = {}
    for words, first, spread in bundled_rows("linking/tumour_sites.tsv"):
        for word in words.split("|"):
            primary[word] = f"{first}恶性肿瘤" if first else None
            secondary[word] = f"{spread}继发恶性肿瘤"
    return re.compile("|".join(sorted(primary, key=len, reverse=True))), primary, secondary
