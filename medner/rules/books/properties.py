"""What an entry says of its herb, apart from what it treats."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from medner.rules.books.outline import Span
from medner.rules.lazy import deferred
from medner.rules.pack import RulePack

_NATURE = "{properties.strengths}?{properties.natures}"
_FLAVOUR = "{properties.strengths}?{properties.flavours}"
# A nature that begins another word is none: 温中, 平肝, 寒热.
_ENDS_WORD = (
    "(?![㐀-鿿])|(?=[无有入主治归专能之也而性味气阴阳带兼且质纯]"
    "|{properties.flavours}|[微大小][寒温凉热毒])"
)
_PROPERTY = f"(?:{_FLAVOUR}(?:{_NATURE}|{_ENDS_WORD})|{_NATURE}(?:{_ENDS_WORD}))"
_LABELLED = f"(?<=味){_FLAVOUR}(?:{_NATURE})?(?!者)|(?:(?<=性)|(?<=性[】皆])){_NATURE}(?!者)"
_OPENS_STATEMENT = "(?=[气性味其微大小极酸苦甘辛咸淡涩寒热温凉平冷])"  # which only saves time
_STATEMENT = (
    f"(?P<label>{{properties.labels}}[】〕:属多皆]?)?(?:{_PROPERTY}|{_LABELLED})"
    f"(?:{{properties.links}}{{0,4}}(?:{_PROPERTY}|{_LABELLED}))*"
)
_FIELD = deferred("[【〔](?:气味|性味|味|利)[】〕]")
_TOXICITY = deferred("(?<![者解诸])(?:无毒|有?[小微]毒|微有毒|有?大毒|有毒)")
_TOXICITIES = {"小": "小毒", "微": "小毒", "大": "大毒"}
_CHANNEL = "(?:太阴|少阴|厥阴|太阳|少阳|阳明)"
_ORGAN = f"(?:(?:手足|[手足])?{_CHANNEL}|{{meridians}})"
_ORGANS = f"{_ORGAN}(?:(?:[、,及与并兼之经脏腑二三四两]|[气血]分){{0,3}}{_ORGAN})*"
# 入肝肾二经; 手太阴之药; 肺经药
_MERIDIANS = (
    f"[入归走行](?P<entered>{_ORGANS})(?P<sure>[二三四五六两诸之]?经)?"
    f"|(?=[手足])(?P<served>{_ORGANS})[二三本]?经?(?:[气血]分)?之?[本要]?药"
)
_COMMENTARY = deferred(r"\((?!.?入)[^()]*\)")
_LISTED_ALIAS = deferred(r"(?P<name>[㐀-鿿 ]{0,6})(?:\([^()]*\))?(?:、|(?=[。\n]))")
_ALIAS_BELOW_NAME = deferred(r"[】〕]?[\n ,]?\(?即(?P<name>[㐀-鿿]{2,5}?)也?[。,)\n]")
_ONLY_ALIASES = deferred(r"\n\([㐀-鿿 ]{2,80}\)\n?")
_SPACED_ALIASES = deferred("【名】(?P<names>(?:[㐀-鿿]{1,5}[ \n]+)*[㐀-鿿]{0,5})【")
_WORD = deferred("(?![㐀-鿿]{0,4}[者过]名|名)[㐀-鿿]{2,}")  # 黑色者名胡蜂
_OPENING = 200
"""An entry gives its properties within so many characters of its start, or of its label 气味."""
_BESIDE = 24
_REACH_OF_MERIDIANS = 500


class Properties:
    def __init__(self, rules: RulePack) -> None:
        self._statement = rules.regex(_OPENS_STATEMENT + _STATEMENT)
        self._nature, self._flavour = rules.regex(_NATURE), rules.regex("{properties.flavours}")
        self._meridians = rules.regex(f"(?=[入归走行手足])(?:{_MERIDIANS})")
        self._organ = rules.regex(f"(?P<limbs>手足|[手足])?(?P<channel>{_CHANNEL})|{{meridians}}")
        self._organ_of = rules["meridians"].name_of

    def statements(self, text: str, start: int, end: int) -> Iterator[re.Match[str]]:
        """Of nature and flavour. One word is too little, unless it has a label: 味苦."""
        return filter(self._is_full, self._statement.finditer(text, start, end))

    def of_herb(self, text: str) -> dict[str, Any]:
        """From an entry's text. Commentary in brackets counts only where there is nothing else."""
        field = _FIELD.search(text)
        above, text = (
            text[:_BESIDE],
            text[field.start() if field else 0 :][: 2 * _REACH_OF_MERIDIANS],
        )
        plain = _COMMENTARY.sub("", text)
        for reading in (plain, text):
            if said := self._said(reading):
                break
        toxicity = _TOXICITY.search(reading, 0, _OPENING) or _TOXICITY.search(above)
        beside = said[0].end() + _BESIDE if said else _BESIDE
        # Where authorities give a word each (神农:苦。雷公:辛), all of them count.
        groups = [[found] for found in said]
        if said and reading.endswith(":", 0, said[0].start()) and not self._is_full(said[0]):
            groups = [said]
        return {
            "natures": _first_said(self._nature, groups),
            "flavours": _first_said(self._flavour, groups),
            "toxicity": toxicity and _toxicity(toxicity[0]),
            "meridians": self._organs(plain, beside) or self._organs(text, _BESIDE),
        }

    def _is_full(self, found: re.Match[str]) -> bool:
        if found["label"]:
            may_be_illness = found[0] in ("气热", "气寒", "气冷")
            return not may_be_illness or found.string[found.start() - 1] == "\n"
        if not self._flavour.search(found[0]):
            return False
        return bool(self._nature.search(found[0]) or _TOXICITY.match(found.string, found.end()))

    def _said(self, text: str) -> list[re.Match[str]]:
        """The statements of an entry's opening, with the words that stand alone: 大温,无毒."""
        found = self._statement.finditer(text, 0, _OPENING)
        return [one for one in found if self._is_full(one) or _stands_alone(one)]

    def _organs(self, text: str, beside: int) -> list[str]:
        """入胃 names a meridian only beside the nature, or with 经: food too enters the stomach."""
        organs: list[str] = []
        for said in self._meridians.finditer(text, 0, _REACH_OF_MERIDIANS):
            if (
                said["served"]
                or said["sure"]
                or said.start() < beside
                or text[said.start() - 1] == "而"
            ):
                limbs = ""  # 足太阴阳明 are both of the foot
                for found in self._organ.finditer(said["entered"] or said["served"]):
                    limbs, channel = found["limbs"] or limbs, found["channel"]
                    organs += [limb + channel for limb in limbs] if channel else [found[0]]
        return _distinct(self._organ_of[organ] for organ in organs)


class Aliases:
    def __init__(self, rules: RulePack) -> None:
        self._named = rules.regex(
            "{monograph_words.aliases}(?:之?[曰为谓:])?(?P<name>[㐀-鿿]{2,6}?|[㐀-鿿](?=[,。]))"
            "(?=[^㐀-鿿]|[也者在]|[一又]名|生[山川平池田]|味[甘苦辛酸咸]|$)(?<![汤丸散膏饮])"
        )

    def of(self, text: str, name: Span, end: int) -> tuple[Span, ...]:
        found = {*self._in_text(text, name[1], end)}
        return tuple(sorted(span for span in found if text[slice(*span)] != text[slice(*name)]))

    def _in_text(self, text: str, start: int, end: int) -> Iterator[Span]:
        if _ONLY_ALIASES.fullmatch(text, start, end):
            yield from (word.span() for word in _WORD.finditer(text, start, end))
        if below := _ALIAS_BELOW_NAME.match(text, start, end):
            yield below.span("name")
        yield from (found.span("name") for found in self._named.finditer(text, start, end))
        if spaced := _SPACED_ALIASES.search(text, start, end):
            yield from (word.span() for word in _WORD.finditer(text, *spaced.span("names")))
        if (listed := text.find("【释名】", start, end)) >= 0:
            at = listed + len("【释名】")
            while (found := _LISTED_ALIAS.match(text, at, end)) and found[0]:
                if len(found["name"].strip()) > 1 and not found["name"].startswith("见"):
                    yield found.span("name")
                at = found.end()


def _stands_alone(word: re.Match[str]) -> bool:
    """Further down, a lone 冷 between commas is more often an illness."""
    before = word.string[word.start() - 1]
    is_several = "、" in word[0] and word.start() < 2 * _BESIDE  # 皮肉甘、酸
    return before in "\n:】〕〈" or is_several or (before in "。, " and word.start() < 2 * _BESIDE)


def _first_said(word: re.Pattern[str], groups: list[list[re.Match[str]]]) -> list[str]:
    """The words of the first group of statements that has any."""
    said = (_distinct(word.findall(",".join(found[0] for found in group))) for group in groups)
    return next(filter(None, said), [])


def _toxicity(written: str) -> str:
    return next((name for mark, name in _TOXICITIES.items() if mark in written), written)


def _distinct(words: Iterable[str]) -> list[str]:
    return [*dict.fromkeys(words)]
