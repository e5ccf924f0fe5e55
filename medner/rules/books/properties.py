"""What an entry says of its herb or acupoint, apart from what it treats."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from medner.rules.books.outline import Span
from medner.rules.pack import RulePack
from medner.rules.patterns import NUMERALS, read_number

_NATURE = "{properties.strengths}?{properties.natures}"
_FLAVOUR = "{properties.strengths}?{properties.flavours}"
# A nature that begins another word is none: 温中, 平肝, 寒热.
_ENDS_WORD = (
    "(?![㐀-鿿])|(?=[无有入主治归专能之也而性味气阴阳]|{properties.flavours}|[微大小][寒温凉热毒])"
)
_PROPERTY = (
    f"(?:{_FLAVOUR}(?:{{properties.natures}}|{_ENDS_WORD}|(?=[微大][寒热温凉]))"
    f"|{_NATURE}(?:{_ENDS_WORD}))"
)
_OPENS_STATEMENT = "(?=[气性味其微大小极酸苦甘辛咸淡涩寒热温凉平冷])"  # which only saves time
_STATEMENT = (
    f"(?:{{properties.labels}}[】:属]?)?{_PROPERTY}(?:{{properties.links}}{{0,4}}{_PROPERTY})*"
)
_TOXICITY = re.compile("无毒|有?[小微]毒|微有毒|有?大毒|有毒")
_TOXICITIES = {"小": "小毒", "微": "小毒", "大": "大毒"}
_CHANNEL = "(?:太阴|少阴|厥阴|太阳|少阳|阳明)"
_ORGANS = f"(?:(?:手足|[手足])?{_CHANNEL}|{{meridians}})"
_ENTERING = (
    f"[入归走](?P<organs>{_ORGANS}(?:[、,及与并兼之经脏腑二三四两]{{0,3}}{_ORGANS})*)"
    "(?P<sure>[二三四五两诸之]?经)?"
)
_A_DRUG_OF = (
    f"(?P<organs>[手足]足?{_CHANNEL}、?(?:{_ORGANS}、?)*)(?P<sure>[二三本]?经?(?:[气血]分)?之?药)"
)
_NUMBER = f"[{NUMERALS}两半]+"
DEPTH = re.compile(
    f"(?:[针刺]入?|入)(?:深|可入|可)?(?=[{NUMERALS}半寸])"
    f"(?:(?P<inches>{_NUMBER})?(?P<inch>寸)(?P<half>半)?)?(?:(?P<tenths>{_NUMBER})分(?P<more>半)?)?(?<=[寸分半])"
)
CONES = re.compile(f"[灸炙][可之各宜至止]{{0,2}}(?P<count>{_NUMBER})壮")
_LOCATION = re.compile("在(?P<place>[^。;()\n]{2,60})")
_AFTER_LOCATION = re.compile(
    f",?(?:[针刺灸]|主|治|禁|不可|[手足][手足]?{_CHANNEL}[^,]*(?:脉|会|所|络|郄))"
)
_LISTED_ALIAS = re.compile(r"(?P<name>[㐀-鿿 ]{0,6})(?:\([^()]*\))?(?:、|(?=[。\n]))")
_BRACKETS = re.compile(r"\([^()]*\)")
_OPENING = 200
"""An entry gives its properties within so many characters of its start, or of its label 气味."""
_BESIDE = 24


class Properties:
    def __init__(self, rules: RulePack) -> None:
        self._statement = rules.regex(_OPENS_STATEMENT + _STATEMENT)
        self._label = rules.regex("{properties.labels}")
        self._nature, self._flavour = rules.regex(_NATURE), rules.regex("{properties.flavours}")
        self._entering, self._a_drug_of = rules.regex(_ENTERING), rules.regex(_A_DRUG_OF)
        self._organ = rules.regex(f"(?P<limbs>手足|[手足])?(?P<channel>{_CHANNEL})|{{meridians}}")
        self._organ_of = rules["meridians"].name_of
        self._alias = rules.regex(
            "{monograph_words.aliases}(?:之?[曰为谓:])?(?P<name>[㐀-鿿]{1,6}?)(?=[^㐀-鿿]|[也者]|[一又]名|$)"
        )

    def statements(self, text: str, start: int, end: int) -> Iterator[re.Match[str]]:
        """Of nature and flavour. One word is too little, unless it has a label: 味苦."""
        for found in self._statement.finditer(text, start, end):
            has_both = self._nature.search(found[0]) and self._flavour.search(found[0])
            if has_both or (self._label.match(found[0]) and found[0] not in ("气热", "气寒")):
                yield found

    def of_herb(self, text: str) -> dict[str, Any]:
        """From an entry's text. Commentary in brackets counts only where there is nothing else."""
        plain = _BRACKETS.sub("", text)
        for reading in (plain, text):
            start = max(reading.find("【气味】"), reading.find("【味】"), 0)
            if statements := [*self.statements(reading, start, start + _OPENING)]:
                break
        toxicity = _TOXICITY.search(reading, start, start + _OPENING)
        beside = statements[0].end() + _BESIDE if statements else _BESIDE
        return {
            "natures": _first_said(self._nature, statements),
            "flavours": _first_said(self._flavour, statements),
            "toxicity": toxicity and _toxicity(toxicity[0]),
            "meridians": self._meridians(plain, beside) or self._meridians(text, _BESIDE),
        }

    def aliases(self, text: str, start: int, end: int) -> Iterator[Span]:
        yield from (found.span("name") for found in self._alias.finditer(text, start, end))
        if (listed := text.find("【释名】", start, end)) >= 0:
            at = listed + len("【释名】")
            while (found := _LISTED_ALIAS.match(text, at, end)) and found[0]:
                yield from [found.span("name")] if len(found["name"].strip()) > 1 else []
                at = found.end()

    def _meridians(self, text: str, beside: int) -> list[str]:
        """入胃 names a meridian only beside the nature, or with 经: food too enters the stomach."""
        said = [*self._entering.finditer(text), *self._a_drug_of.finditer(text)]
        lists = [found["organs"] for found in said if found["sure"] or found.start() < beside]
        return _distinct(organ for organs in lists for organ in self._organs(organs))

    def _organs(self, listed: str) -> Iterator[str]:
        limbs = ""  # 足太阴阳明 are both of the foot
        for found in self._organ.finditer(listed):
            limbs = found["limbs"] or limbs
            names = [limb + found["channel"] for limb in limbs] if found["channel"] else [found[0]]
            yield from (self._organ_of[name] for name in names)


def of_acupoint(text: str) -> dict[str, Any]:
    """From an entry's text after its name. Of several authorities, the first stands."""
    depth, cones = DEPTH.search(text), CONES.search(text)
    count = cones and read_number(cones["count"])
    return {
        "location": _location(_BRACKETS.sub("", text)),
        "depth": depth and _inches(depth),
        "cones": int(count) if count else None,
    }


def _location(text: str) -> str | None:
    found = _LOCATION.search(text, 0, _OPENING)
    place = found["place"] if found else text.strip(" ,:。\n").partition("。")[0]
    place = _AFTER_LOCATION.split(place, maxsplit=1)[0].strip(" ,")
    return place if found or (re.search("寸|陷|宛", place) and len(place) < _OPENING) else None


def _inches(depth: re.Match[str]) -> float | None:
    inches = read_number(depth["inches"] or "一") if depth["inch"] else 0
    tenths = read_number(depth["tenths"]) if depth["tenths"] else 0
    if inches is None or tenths is None:
        return None
    return round(inches + 0.5 * bool(depth["half"]) + 0.1 * tenths + 0.05 * bool(depth["more"]), 2)


def _first_said(word: re.Pattern[str], statements: list[re.Match[str]]) -> list[str]:
    return next(filter(None, (_distinct(word.findall(found[0])) for found in statements)), [])


def _toxicity(written: str) -> str:
    return next((name for mark, name in _TOXICITIES.items() if mark in written), written)


def _distinct(words: Iterable[str]) -> list[str]:
    return [*dict.fromkeys(words)]
