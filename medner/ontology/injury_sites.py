"""The concept of an injury to the body's surface, which ICD-10 takes from its region."""

import re
from functools import cache
from typing import NamedTuple

from medner.bundled import bundled_rows

_INJURY = re.compile(
    r"(?:(?P<wound>[挫撕割]?裂伤|切割伤|刀[砍刺割]?伤|[刺砍割]伤|开放性?[损外]?伤)"
    r"|(?P<bruise>擦?挫伤|挫?擦伤|软组织[损挫]?伤|(?:(?<!头)皮下|(?<=头皮)下?)血肿)"
    r"|(?P<burn>烧?[烧烫灼]伤)|(?P<injury>[外损]伤))$"
)
# Anything else before the injury, such as a nerve or the dura, is more than its surface.
_BETWEEN_SITES = (
    "外伤|[左右双两侧上下前后内外部区间、及和性]|皮肤|软组织|关节|多处|多发|闭合|急性"
    "|大面积|热液|[开热]水|火焰|[浅深]?[1-3ⅠⅡⅢI一二三]+[度°]"
)
_WHOLE_BODY = "全身"


class _Site(NamedTuple):
    region: str
    bruise: str
    wound: str
    burn: str
    injury: str


def name_by_region(term: str) -> str | None:
    """The starter's name for a folded term: 面部裂伤 for 左额部皮肤挫裂伤."""
    injury = term.endswith(("伤", "血肿")) and _INJURY.search(term)
    if not injury:
        return None
    pattern, site_of = _sites()
    before = term[: injury.start()]
    sites = [site_of[word] for word in pattern.findall(before) if word]
    if not sites or pattern.sub("", before):
        return None
    site = sites[-1] if len({site.region for site in sites}) == 1 else site_of[_WHOLE_BODY]
    return getattr(site, str(injury.lastgroup)) or None


@cache
def _sites() -> tuple[re.Pattern[str], dict[str, _Site]]:
    rows = bundled_rows("linking/injury_sites.tsv")
    site_of = {word: _Site(*cells) for words, *cells in rows for word in words.split("|")}
    words = "|".join(sorted(site_of, key=len, reverse=True))
    return re.compile(f"({words})|{_BETWEEN_SITES}"), site_of
