"""Gathers all that a document says of each of its tumours."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from medner.rules.pack import WordTable
from medner.rules.quantities import Place
from medner.rules.tumours.lesions import (
    Lesion,
    find_lesions,
    millimetres,
    removed_sites,
    site_examined,
    size_after,
)
from medner.rules.tumours.mentions import Mention
from medner.rules.tumours.sites import NODES, Site, side_of
from medner.rules.tumours.spelling import Spelled
from medner.rules.tumours.staging import (
    Said,
    count_nodes,
    find_named,
    find_tnm,
    is_counted,
    said_beside,
    stage_beside,
    total_of,
)

_PATHOLOGY = re.compile("病理|病检|标本|肉眼|切面|切缘")
_A_PART = re.compile("(?:部分|局灶|局部|灶性|伴|包含)[^,。;]*$")
_OPERATED = re.compile("_{0,6}a")
_OF_BLOOD = ("白血病", "骨髓瘤")
_SYSTEMIC = (*_OF_BLOOD, "淋巴瘤")
_NEIGHBOURS = ({"cervix", "uterus"}, {"liver", "biliary"})
"""Organs that one tumour is said to be of."""
_NOWHERE = re.compile("(?:[多发局部区域周围肿大及邻近分]|多[个枚处])*(?:淋巴结?|LN)+")
_EXTENT_OF_OPERATION = re.compile("[远近]端|[左右]半")
_JOINERS = re.compile("[、及和与]")
_REACH_OF_SIZE = 40


@dataclass
class Tumour:
    role: str
    mentions: list[Mention]
    site: Site | None
    cells: dict[str, str | float | bool | Place] = field(default_factory=dict)
    """By column. A span stands for the text's own words there."""

    def learn(self, said: Said) -> None:
        """What was said first stands."""
        self.cells = {**said.cells, **self.cells}


def read_tumours(document: Spelled, mentions: list[Mention], regions: WordTable) -> list[Tumour]:
    """`regions` has the words for each organ's regional lymph nodes."""
    primaries = _primaries(document, [mention for mention in mentions if not mention.is_spread])
    spread = [mention for mention in mentions if mention.is_spread]
    if primaries:
        _add_staging(document, primaries, spread)
        _add_nodes(document, primaries)
        _add_lesions(document, primaries)
    metastases = _metastases(document, spread)
    return [*primaries, *(m for m in metastases if _stands_apart(document, m, primaries, regions))]


def _primaries(document: Spelled, mentions: list[Mention]) -> list[Tumour]:
    """One for each organ and side. A mention without a site is of the tumour named before it."""
    tumours: list[Tumour] = []
    for mention in mentions:
        if not (site := mention.site):
            continue
        if same := next((t for t in tumours if _is_mention_of(document, mention, t)), None):
            same.mentions.append(mention)
            if same.site and same.site.may_be(site):
                same.site = _more_exact(document, same.site, site)
        else:
            tumours.append(Tumour("primary", [mention], site))
    others: dict[str, Tumour] = {}
    for mention in (mention for mention in mentions if not mention.site):
        name = document[mention.head]
        kind = next((word for word in _SYSTEMIC if name.endswith(word)), "")
        owner = _spoken_of(tumours, mention.span[0]) if tumours else None
        if owner and not (kind and _is_other_than(document, owner, kind)):
            owner.mentions.append(mention)
        elif kind in others:
            others[kind].mentions.append(mention)
        else:
            others[kind] = Tumour("primary", [mention], _origin(document, mention))
    return [*tumours, *others.values()]


def _is_mention_of(document: Spelled, mention: Mention, tumour: Tumour) -> bool:
    """A lymphoma is one tumour wherever it is found, and (子宫)鳞癌 is the 宫颈癌 before it."""
    site, known = mention.site, tumour.site
    if not (site and known):
        return False
    if known.may_be(site) or {known.organ, site.organ} in _NEIGHBOURS:
        return True
    return all(document[m.head].endswith("淋巴瘤") for m in (mention, tumour.mentions[0]))


def _is_other_than(document: Spelled, tumour: Tumour, kind: str) -> bool:
    """A leukaemia is not the 膀胱癌 beside it, but a lymphoma may be a 胃恶性肿瘤."""
    heads = [document[mention.head] for mention in tumour.mentions]
    is_same = any(head.endswith(kind) for head in heads)
    return not is_same and (kind in _OF_BLOOD or any("癌" in head for head in heads))


def _origin(document: Spelled, mention: Mention) -> Site | None:
    """Where a tumour lies that is named only by its histology."""
    name = document[mention.head]
    site = None if name.endswith(_OF_BLOOD) else site_examined(document, mention.span[0])
    return site if site and (site.organ != NODES or name.endswith("淋巴瘤")) else None


def _spoken_of(tumours: list[Tumour], at: int) -> Tumour:
    """The tumour last named before a place, or else the first."""
    if len(tumours) == 1:
        return tumours[0]
    return max(
        tumours, key=lambda t: max((m.span[0] for m in t.mentions if m.span[0] <= at), default=-1)
    )


def _more_exact(document: Spelled, known: Site | None, other: Site) -> Site:
    def exactness(site: Site) -> tuple[bool, bool, int]:
        words = _EXTENT_OF_OPERATION.sub("", document[site.span])
        return site.organ != "bowel", side_of(words) is not None, len(words)

    best = max(known or other, other, key=exactness)
    is_on_both = known and ({known.side, other.side} == {"left", "right"} or known.side == "both")
    return best._replace(side="both") if is_on_both else best


def _add_staging(document: Spelled, primaries: list[Tumour], spread: list[Mention]) -> None:
    for said in (*find_tnm(document), *find_named(document)):
        _spoken_of(primaries, said.at).learn(said)
    for tumour in primaries:
        tumour.mentions.sort(key=lambda mention: mention.span)
        for mention in tumour.mentions:
            tumour.learn(said_beside(document, mention.span))
        if histologies := [mention.histology for mention in tumour.mentions if mention.histology]:
            tumour.cells["histology"] = max(histologies, key=partial(_fullness, document))
    for mention in spread:  # 胃癌伴肝转移，Ⅳ期
        if stage := stage_beside(document.text, mention.span):
            _spoken_of(primaries, mention.span[0]).cells.setdefault("stage", stage)


def _fullness(document: Spelled, histology: Place) -> tuple[bool, int]:
    """The longest name stands, unless it is only that of a part: 部分为粘液腺癌."""
    start, end = histology
    return not _A_PART.search(document.text, max(start - 24, 0), start), end - start


def _add_nodes(document: Spelled, primaries: list[Tumour]) -> None:
    statements = [
        (_spoken_of(primaries, at), some, total) for at, some, total in count_nodes(document)
    ]
    for tumour in primaries:
        # A note may quote one report twice.
        if counts := [
            *dict.fromkeys((some, total) for of, some, total in statements if of is tumour)
        ]:
            tumour.cells["nodes_positive"], tumour.cells["nodes_examined"] = total_of(counts)


def _add_lesions(document: Spelled, primaries: list[Tumour]) -> None:
    """The size of each tumour, and its site where the description is the more exact."""
    pathology = found.start() if (found := _PATHOLOGY.search(document.text)) else len(document.text)
    for tumour in primaries:
        is_removed = any(_OPERATED.match(document.letters, m.span[1]) for m in tumour.mentions)
        size = None
        if is_removed and pathology == len(document.text):  # A later scan shows other lesions.
            _narrow_site(document, tumour, removed_sites(document))
        else:
            organ = tumour.site.organ if tumour.site else None
            lesions = find_lesions(document, organ=organ, anywhere_after=pathology)
            sizes = {
                x: x.size(document) for x in lesions if _is_of(tumour, x, primaries, pathology)
            }
            if sizes:
                best = max(sizes, key=lambda x: (bool(sizes[x]), x.start > pathology, x.is_mass))
                size = sizes[best]
                if best.site and (size or best.is_mass):
                    _narrow_site(document, tumour, [best.site])
                if best.start < pathology:
                    examined = [m for m in tumour.mentions if m.span[0] > pathology]
                    size = next(_sizes_beside(document, examined), size)
        _set_size(document, tumour, [size] if size else _sizes_beside(document, tumour.mentions))


def _narrow_site(document: Spelled, tumour: Tumour, sites: Iterable[Site]) -> None:
    for site in sites:
        if not tumour.site or (tumour.site.may_be(site) and "附件" not in document[site.span]):
            tumour.site = _more_exact(document, tumour.site, site)


def _is_of(tumour: Tumour, lesion: Lesion, primaries: list[Tumour], pathology: int) -> bool:
    if lesion.site and tumour.site:
        return tumour.site.may_be(lesion.site)
    is_unplaced = lesion.start > pathology or not lesion.site
    return is_unplaced and _spoken_of(primaries, lesion.start) is tumour


def _sizes_beside(document: Spelled, mentions: list[Mention]) -> Iterator[Place]:
    """As in 腺癌,大小3×2cm."""
    for mention in mentions:
        end = mention.span[1]
        stop = document.sentence_end(end, _REACH_OF_SIZE)
        size = size_after(document, end, stop, lesion=end)
        if size and "o" not in document.letters[end : size[0]]:
            yield size


def _set_size(document: Spelled, tumour: Tumour, sizes: Iterable[Place]) -> None:
    if size := next(iter(sizes), None):
        tumour.cells |= {"size_text": size, "size_mm": millimetres(document[size])}


def _metastases(document: Spelled, mentions: list[Mention]) -> list[Tumour]:
    """One for each site. 肝 and 肝左叶 are one, but 胸骨 and 腰椎 are two."""
    by_words: dict[str, Tumour] = {}
    for mention in mentions:
        if site := mention.site:
            words = document[site.span]
            known = next((k for k, t in by_words.items() if _is_same(k, t, words, site)), words)
            by_words.setdefault(known, Tumour("metastasis", [], site)).mentions.append(mention)
    for tumour in by_words.values():
        _set_size(document, tumour, _sizes_beside(document, tumour.mentions))
    return [*by_words.values()]


def _stands_apart(
    document: Spelled, metastasis: Tumour, primaries: list[Tumour], regions: WordTable
) -> bool:
    """Regional nodes get a row only where no count and no N category tells of them."""
    if not (site := metastasis.site) or site.organ != NODES:
        return True
    words = document[site.span]
    if not primaries or _NOWHERE.fullmatch(words):
        return not primaries
    primary = _spoken_of(primaries, site.span[0])
    if near := regions.lists.get(primary.site.organ if primary.site else ""):
        places = [item for item in _JOINERS.split(words) if len(item) > 1]
        is_regional = all(any(word in place for word in near) for place in places)
        metastasis.cells["is_regional"] = is_regional
    if "nodes_examined" in primary.cells and is_counted(document, metastasis.mentions[0].head):
        return False
    is_told = primary.cells.get("nodes_positive") or primary.cells.get("n", "N0") not in (
        "N0",
        "Nx",
    )
    return not (is_told and metastasis.cells.get("is_regional", True))


def _is_same(known: str, tumour: Tumour, words: str, site: Site) -> bool:
    if not (tumour.site and tumour.site.may_be(site)):
        return False
    return known in words or words in known or site.organ in ("liver", "lung", "adrenal", "kidney")
