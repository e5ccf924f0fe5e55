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
_A_PART = re.compile("(?:部分|局灶|局部|灶性|伴|包含|癌及)[^,。;]*$")
_OPERATED = re.compile("_{0,6}a")
_SPREADS_TO = re.compile("[abopnx&]*")
_OF_BLOOD = ("白血病", "骨髓瘤")
_SYSTEMIC = (*_OF_BLOOD, "淋巴瘤")
_NEIGHBOURS = ({"cervix", "uterus"}, {"liver", "biliary"})
"""Organs that one tumour is said to be of."""
_NOWHERE = re.compile("(?:[多发局部区域周围肿大及邻近分左右双两同侧]|多[个枚处])*(?:淋巴结?|LN)+")
_EXTENT_OF_OPERATION = re.compile("[远近]端|[左右]半")
_WHOLE = ("骨", "骨骼", "脑", "颅脑", "颅", "肝", "肺", "胰腺", "淋巴结")
"""Sites of metastasis that give way to any part of theirs."""
_ONE_SITE = ("liver", "lung", "adrenal", "kidney")
_IMAGING = re.compile("密度|信号|回声|代谢|强化|较前|未见")
_HISTORY = re.compile("患者|病人|[入出我]院|收[入住治]|门诊|病理[^性]|病检")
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
    primaries = [t for t in primaries if not _is_a_deposit(document, t, primaries, spread)]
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
    for tumour in tumours:
        if tumour.site and tumour.site.organ == "bowel":  # 升结肠肿物，病理：肠腺癌
            examined = site_examined(document, tumour.mentions[0].span[0])
            if examined and examined.may_be(tumour.site):
                tumour.site = _more_exact(document, tumour.site, examined)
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


def _is_a_deposit(
    document: Spelled, tumour: Tumour, primaries: list[Tumour], spread: list[Mention]
) -> bool:
    """A pathologist's 卵巢腺癌 is no second primary where the note says 结肠癌伴卵巢转移."""
    if not (tumour.site and all(mention.histology for mention in tumour.mentions)):
        return False
    others = [mention for other in primaries if other is not tumour for mention in other.mentions]
    return any(
        _SPREADS_TO.fullmatch(document.letters, other.span[1], deposit.span[0])
        for deposit in spread
        if deposit.site and deposit.site.may_be(tumour.site)
        for other in others
    )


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
        detail = 0 if site.organ == "breast" else len(words)  # A breast is named by its side.
        return site.organ != "bowel", side_of(words) is not None, detail

    if not known or (document[known.span] == document[other.span] and known.side == other.side):
        return known or other
    best = max(known, other, key=exactness)
    is_on_both = {known.side, other.side} == {"left", "right"} or known.side == "both"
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
        if not is_removed or pathology < len(document.text):  # A later scan shows other lesions.
            organ = tumour.site.organ if tumour.site else None
            lesions = find_lesions(document, organ=organ, anywhere_after=pathology)
            sizes = {
                x: x.size(document) for x in lesions if _is_of(tumour, x, primaries, pathology)
            }
            if sizes:
                best = max(sizes, key=lambda x: (bool(sizes[x]), x.start > pathology, x.is_mass))
                size = sizes[best]
                if best.site and (size or best.is_mass):
                    _narrow_site(document, tumour, best.site)
                if best.start < pathology:
                    examined = [m for m in tumour.mentions if m.span[0] > pathology]
                    size = next(_sizes_beside(document, examined), size)
        _set_size(document, tumour, [size] if size else _sizes_beside(document, tumour.mentions))


def _narrow_site(document: Spelled, tumour: Tumour, site: Site) -> None:
    """A lesion tells where in the organ, if the diagnosis names only the organ."""
    if known := tumour.site:
        organ = document[known.span].lstrip("左右双两侧")
        is_whole = [each.word for each in document.organs(known.span)] == [organ]
        if not (is_whole and known.may_be(site)) or "附件" in document[site.span]:
            return
    tumour.site = _more_exact(document, known, site)


def _is_of(tumour: Tumour, lesion: Lesion, primaries: list[Tumour], pathology: int) -> bool:
    if lesion.site and tumour.site:
        return tumour.site.may_be(lesion.site)
    is_unplaced = lesion.start > pathology or not lesion.site
    return is_unplaced and _spoken_of(primaries, lesion.start) is tumour


def _sizes_beside(document: Spelled, mentions: list[Mention]) -> Iterator[Place]:
    """As in 腺癌,大小3×2cm."""
    for mention in mentions if document.has_lengths else ():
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
    tumours: list[Tumour] = []
    for mention in mentions:
        if not (site := mention.site):
            continue
        if same := next((t for t in tumours if _is_same(document, t.site, site)), None):
            same.mentions.append(mention)
            if same.site and document[same.site.span] in _WHOLE:
                same.site = _more_exact(document, same.site, site)
        else:
            tumours.append(Tumour("metastasis", [mention], site))
    for tumour in tumours:
        _set_size(document, tumour, _sizes_beside(document, tumour.mentions))
    return tumours


def _stands_apart(
    document: Spelled, metastasis: Tumour, primaries: list[Tumour], regions: WordTable
) -> bool:
    """Regional nodes get a row only in a scan's own report, which has no count or N for them."""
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
    if "is_regional" not in metastasis.cells:
        return not primary.cells.get("nodes_positive")
    return not metastasis.cells["is_regional"] or _is_scan(document.text)


def _is_scan(text: str) -> bool:
    return _IMAGING.search(text) is not None and not _HISTORY.search(text)


def _is_same(document: Spelled, known: Site | None, site: Site) -> bool:
    if not (known and known.may_be(site)):
        return False
    shorter, longer = sorted((document[known.span], document[site.span]), key=len)
    return shorter in longer or shorter in _WHOLE or site.organ in _ONE_SITE
