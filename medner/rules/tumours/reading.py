"""Gathers all that a document says of each of its tumours."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from medner.rules.tumours.lesions import (
    Lesion,
    find_lesions,
    millimetres,
    removed_sites,
    size_after,
)
from medner.rules.tumours.mentions import Mention
from medner.rules.tumours.sites import Site
from medner.rules.tumours.spelling import Span, Spelled
from medner.rules.tumours.staging import (
    Said,
    count_nodes,
    find_named,
    find_tnm,
    said_beside,
    total_of,
)

_PATHOLOGY = re.compile("病理|病检|标本|肉眼|切面|切缘")
_A_PART = re.compile("(?:部分|局灶|局部|灶性|伴)[^,。;]*$")
_OPERATED = re.compile("_{0,6}a")
_REACH_OF_SIZE = 40


@dataclass
class Tumour:
    role: str
    mentions: list[Mention]
    site: Site | None
    cells: dict[str, str | int | float | Span] = field(default_factory=dict)
    """By column. A span stands for the text's own words there."""

    def learn(self, said: Said) -> None:
        """What was said first stands."""
        self.cells = {**said.cells, **self.cells}


def read_tumours(document: Spelled, mentions: list[Mention]) -> list[Tumour]:
    primaries = _primaries([mention for mention in mentions if not mention.is_spread])
    if primaries:
        _add_staging(document, primaries)
        _add_nodes(document, primaries)
        _add_lesions(document, primaries)
    has_counts = any("nodes_examined" in tumour.cells for tumour in primaries)
    spread = [mention for mention in mentions if mention.is_spread]
    return [*primaries, *_metastases(document, spread, with_nodes=not has_counts)]


def _primaries(mentions: list[Mention]) -> list[Tumour]:
    """One for each organ and side. A mention without a site is of the tumour named before it."""
    tumours: list[Tumour] = []
    for mention in mentions:
        if not (site := mention.site):
            continue
        if same := next((t for t in tumours if t.site and t.site.may_be(site)), None):
            same.mentions.append(mention)
            same.site = _more_exact(same.site, site)
        else:
            tumours.append(Tumour("primary", [mention], site))
    unplaced = [mention for mention in mentions if not mention.site]
    if unplaced and not tumours:
        return [Tumour("primary", unplaced, None)]
    owners = [_spoken_of(tumours, mention.span[0]) for mention in unplaced]
    for owner, mention in zip(owners, unplaced, strict=True):
        owner.mentions.append(mention)
    return tumours


def _spoken_of(tumours: list[Tumour], at: int) -> Tumour:
    """The tumour last named before a place, or else the first."""
    if len(tumours) == 1:
        return tumours[0]
    return max(
        tumours, key=lambda t: max((m.span[0] for m in t.mentions if m.span[0] <= at), default=-1)
    )


def _more_exact(known: Site | None, other: Site) -> Site:
    def exactness(site: Site) -> tuple[bool, bool, int]:
        return site.organ != "bowel", site.side is not None, site.span[1] - site.span[0]

    return max(known or other, other, key=exactness)


def _add_staging(document: Spelled, primaries: list[Tumour]) -> None:
    for said in (*find_tnm(document), *find_named(document)):
        _spoken_of(primaries, said.at).learn(said)
    for tumour in primaries:
        tumour.mentions.sort(key=lambda mention: mention.span)
        for mention in tumour.mentions:
            tumour.learn(said_beside(document, mention.span))
        if histologies := [mention.histology for mention in tumour.mentions if mention.histology]:
            tumour.cells["histology"] = max(histologies, key=partial(_fullness, document))


def _fullness(document: Spelled, histology: Span) -> tuple[bool, int]:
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
            _narrow_site(tumour, removed_sites(document))
        else:
            organs = {tumour.site.organ, "bowel"} if tumour.site else ()
            lesions = find_lesions(document, organs=organs, anywhere_after=pathology)
            sizes = {
                x: x.size(document) for x in lesions if _is_of(tumour, x, primaries, pathology)
            }
            if sizes:
                best = max(sizes, key=lambda x: (bool(sizes[x]), x.start > pathology, x.is_mass))
                size = sizes[best]
                _narrow_site(tumour, [best.site] if best.site and (size or best.is_mass) else [])
        _set_size(document, tumour, [size] if size else _sizes_beside(document, tumour.mentions))


def _narrow_site(tumour: Tumour, sites: Iterable[Site]) -> None:
    for site in sites:
        if not tumour.site or tumour.site.may_be(site):
            tumour.site = _more_exact(tumour.site, site)


def _is_of(tumour: Tumour, lesion: Lesion, primaries: list[Tumour], pathology: int) -> bool:
    if lesion.site and tumour.site:
        return tumour.site.may_be(lesion.site)
    return lesion.start > pathology and _spoken_of(primaries, lesion.start) is tumour


def _sizes_beside(document: Spelled, mentions: list[Mention]) -> Iterator[Span | None]:
    """As in 腺癌,大小3×2cm."""
    for mention in mentions:
        end = mention.span[1]
        stop = min(document.sentence_around(end - 1)[1], end + _REACH_OF_SIZE)
        size = size_after(document, end, stop, lesion=end)
        if size and "o" not in document.letters[end : size[0]]:
            yield size


def _set_size(document: Spelled, tumour: Tumour, sizes: Iterable[Span | None]) -> None:
    if size := next(filter(None, sizes), None):
        tumour.cells |= {"size_text": size, "size_mm": millimetres(document[size])}


def _metastases(document: Spelled, mentions: list[Mention], *, with_nodes: bool) -> list[Tumour]:
    """One for each site. 肝 and 肝左叶 are one, but 胸骨 and 腰椎 are two."""
    by_words: dict[str, Tumour] = {}
    for mention in mentions:
        if (site := mention.site) and (with_nodes or site.organ != "nodes"):
            words = document[site.span]
            known = next((k for k, t in by_words.items() if _is_same(k, t, words, site)), words)
            by_words.setdefault(known, Tumour("metastasis", [], site)).mentions.append(mention)
    for tumour in by_words.values():
        _set_size(document, tumour, _sizes_beside(document, tumour.mentions))
    return [*by_words.values()]


def _is_same(known: str, tumour: Tumour, words: str, site: Site) -> bool:
    if not (tumour.site and tumour.site.may_be(site)):
        return False
    return known in words or words in known or site.organ in ("liver", "lung", "adrenal", "kidney")
