"""Entries on acupoints: the names that open them, and the place, depth and cones that they give."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from medner.batch import Batch
from medner.rules.books.outline import BRACKETS, REMARK, Chapter, Marks, Span, heading_name
from medner.rules.lazy import deferred
from medner.rules.patterns import NUMERALS, read_number

_NUMBER = f"[{NUMERALS}两半]+"
_DEPTH = deferred(
    f"[针刺入](?<![^,。可针刺]入)入?(?:深|可入|可|宜|可同身寸之)?(?=[{NUMERALS}半寸])"
    f"(?:(?P<inches>{_NUMBER})?(?P<inch>寸)(?P<half>半)?)?"
    f"(?:(?P<tenths>{_NUMBER})分(?P<more>半)?)?(?<=[寸分半])"
)
_CONES = deferred(f"[灸炙][可之各宜至止则日]{{0,2}}(?P<count>{_NUMBER})壮")
_LANDMARK = "[寸陷宛]|[指趾骨节筋纹]端?[端间前后际下上内外侧]|[内外]侧|动脉|发际|椎[下节]|正中"
_LOCATION = deferred(
    f"在(?P<place>[^。;()\n]{{2,60}})"
    f"|^穴?[ ,:。\n(]*(?:[〔【].{{2}}[〕】])?"
    f"(?P<bare>[^。;()\n在]{{0,16}}(?:{_LANDMARK})[^。;()\n]{{0,50}})"
)
_AFTER_LOCATION = deferred(
    ",?(?:[针刺灸]|主|治|禁|不可|铜人|(?<=,)[^,]{2,4}在|[手足]{1,2}(?:太阴|少阴|厥阴|太阳|少阳|阳明)[^,]*[脉会所络郄])"
)
# What may stand between a name and its place: 二穴, 一名虎口, 为井木, 水也
_BETWEEN = (
    r"(?P<count> ?者?[ ,\n]?[一二两四六八十]?穴(?![注论]))?者?"
    rf"(?P<remark>(?:{REMARK}){{0,2}})(?P<gap>[ ,:。\n(]{{0,3}})"
    r"(?:(?:(?P<alias>[一又]名)[^。,\n在]{1,6}|[金木水火土]也|(?<=[,。 ])[^。,\n在]{1,4}也"
    r"|为[^。,\n在]{1,3}|即[^。,\n在]{2,3}"
    r"|(?:通|[手足])[^。\n在穴]{2,12}|[一二两]穴)[ ,。\n)(]{0,3}){0,4}"
)
# 在腕上; 腕上陷中; 治乳痈。(穴在…
_PLACE = (
    f"(?:(?P<at>(?:其?穴|系)?在)|[^。,\n 在穴针刺灸(治主]{{0,14}}(?:{_LANDMARK})"
    r"|主?治[^(]{1,120}\(.?穴?在)"
)
_AFTER_NAME = deferred(_BETWEEN + _PLACE)
_NAME = deferred(f"(?:^|[\n。)○])(?=(?P<name>[㐀-鿿]{{1,3}}?){_BETWEEN}{_PLACE})")
_NO_NAME = deferred(
    "[其此者之曰云也凡若则又皆穴灸针刺在病主治脉经取以与及但共宜]|^[一二三]|^[四六八]$|十$|明堂|包络"
)
_NUMBERED = deferred(f"\n[{NUMERALS}\\d]+[、.]$")
_VESSELS = ("经", "包络", "跷脉", "维脉")
_LONGEST_NAME = 3
_HAS_LANDMARK = deferred(_LANDMARK)
_OPENING = 150


class PointNames:
    def __init__(self, batch: Batch) -> None:
        self._batch, self._text = batch, batch.text.string
        self._tagged = Marks(batch, "acupoint")

    def of(self, chapter: Chapter) -> list[Span]:
        """Names that head a chapter or open a sentence, with the place right after them."""
        text, span = self._text, (chapter.start, chapter.end)
        is_needled = text.find("壮", *span) >= 0 and _is_needled(text, *span)
        if not (is_needled or self._tagged.touch(*span)):
            return []
        found = [*self._heading(chapter), *self._known(chapter)]
        if is_needled or len(found) > 1:
            taken, unknown = dict(found), self._unknown(chapter, is_among_points=len(found) > 1)
            found += [name for name in unknown if name[0] not in taken]
        names: list[Span] = []
        for name in sorted(found):
            # A remark on a point, or on its neighbour, may open with the name again.
            is_repeat = any(text[slice(*name)] == text[slice(*other)] for other in names[-3:])
            if not (is_repeat or (names and name[0] < names[-1][1])):
                names.append(name)
        return names

    @cached_property
    def _listed(self) -> Marks:
        return Marks(self._batch, "acupoint", among=self._batch.matches)

    @cached_property
    def _others(self) -> Marks:
        return Marks(self._batch, "finding", "effect", "formula", "herb")

    def _heading(self, chapter: Chapter) -> list[Span]:
        """Some editions have lost their names, and give 在… right below the meridian."""
        text, body, end = self._text, chapter.body, min(chapter.body + _OPENING, chapter.end)
        is_placed = (
            body > chapter.start and text.startswith("在", body) and _is_needled(text, body, end)
        )
        if (name := heading_name(text, chapter)) and not text.endswith(_VESSELS, *name):
            is_known = self._tagged.has(*name)
            name = self._without_suffix(name)
            if is_known or self._tagged.has(*name) or self._listed.has(*name):
                return (
                    [name]
                    if _HAS_LANDMARK.search(text, body, end) or _is_needled(text, body, end)
                    else []
                )
            if is_placed and name[1] - name[0] <= _LONGEST_NAME:
                return [name]
        return [(body, body)] if is_placed else []

    def _without_suffix(self, name: Span) -> Span:
        """合谷穴 is 合谷, but 气穴 is a whole name."""
        start, end = name
        return start, end - (self._text[end - 1] == "穴" and end - start > 2)

    def _known(self, chapter: Chapter) -> Iterator[Span]:
        text, span = self._text, (chapter.body, chapter.end)
        ends = {
            at: end for marks in (self._tagged, self._listed) for _, at, end in marks.within(*span)
        }
        for name in map(self._without_suffix, ends.items()):
            before = text[name[0] - 1]
            if before in "、." and _NUMBERED.search(text, max(name[0] - 6, 0), name[0]):
                before = "\n"
            is_alias = text.endswith("名 ", 0, name[0])
            if before not in "\n○。) " or is_alias or text.endswith(_VESSELS, *name):
                continue
            if not (found := _AFTER_NAME.match(text, name[1], chapter.end)):
                continue
            is_set_off = before in "\n○" and (found["gap"] or found["count"] or found["remark"])
            is_needled = before in "\n。" and _is_needled(
                text, name[1], min(name[1] + 40, chapter.end)
            )
            if found["at"] or is_set_off or (is_needled and found["gap"] != ","):
                yield name

    def _unknown(self, chapter: Chapter, is_among_points: bool) -> Iterator[Span]:
        """Rare points, and those with a lost or wrong character."""
        text = self._text
        for found in _NAME.finditer(text, max(chapter.body - 1, 0), chapter.end):
            name = found.span("name")
            if _NO_NAME.search(found["name"]) or self._others.touch(*name):
                continue
            is_called = found["count"] or found["alias"]
            is_set_off = found["at"] or (found["gap"] in (" ", "\n") and is_among_points)
            if (is_called or (found[0] in "\n○" and is_set_off)) and (
                is_among_points or _is_needled(text, name[1], min(name[1] + _OPENING, chapter.end))
            ):
                yield name


def _is_needled(text: str, start: int, end: int) -> bool:
    return bool(_CONES.search(text, start, end) or _DEPTH.search(text, start, end))


def of_acupoint(text: str) -> dict[str, Any]:
    """From an entry's text after its name. Of several authorities, the first stands."""
    depth, cones = _DEPTH.search(text), _CONES.search(text)
    count = cones and read_number(cones["count"])
    return {
        "location": _location(BRACKETS.sub("", text)) or _location(text),
        "depth": depth and _inches(depth),
        "cones": int(count) if count else None,
    }


def _location(text: str) -> str | None:
    if not (found := _LOCATION.search(text, 0, _OPENING)):
        return None
    return _AFTER_LOCATION.split(found["place"] or found["bare"], maxsplit=1)[0].strip(" ,") or None


def _inches(depth: re.Match[str]) -> float | None:
    inches = read_number(depth["inches"] or "一") if depth["inch"] else 0
    tenths = read_number(depth["tenths"]) if depth["tenths"] else 0
    if inches is None or tenths is None:
        return None
    return round(inches + 0.5 * bool(depth["half"]) + 0.1 * tenths + 0.05 * bool(depth["more"]), 2)
