"""The result of an immunostain or a gene, whose words are kept whole: (80%+), 19外显子缺失."""

import re
from collections.abc import Mapping
from functools import cached_property

from medner.rules.lazy import deferred
from medner.rules.quantities import NUMBER, value_of
from medner.rules.results.result import LONE_SIGN, Result

_VERDICT = r"(?:[+±](?![一-鿿A-Z]|\d-?[A-Z])|(?<=[(1-3])\+|\d%|[阴阳]性|突变|野生|扩增|缺失|表达)"
STAIN = (
    rf"\((?![^()]{{0,50}}MG)(?:[^()\n]{{0,24}}?{_VERDICT}[^()\n]{{0,24}}|[^()\n]{{0,8}}[-—–−]|0)\)"
)
"""A bracket with a marker's result: (-), (80%+). The (甲+乙) of a regimen is none."""

_STAIN = rf"{STAIN}(?![ :]*\d+\.\d)"
_CLONE = r"\((?=\d*[A-Z])[A-Z\d]{3,6}\)"
_PERCENTAGE = deferred(rf"([<>]?)({NUMBER})\+?%")


class StainReader:
    def __init__(self, words: Mapping[str, str]) -> None:
        """`words` has a pattern for each list of results.toml."""
        self._words = words

    def in_bracket(self, tail: str) -> Result | None:
        """Any test may have such a result."""
        found = self._stain.match(tail) if "(" in tail else None
        return _in_words(tail, found) if found else None

    def of_marker(self, tail: str) -> Result | None:
        found = self._marker_words.match(tail)
        return _in_words(tail, found) if found else None

    @cached_property
    def _stain(self) -> re.Pattern[str]:
        return re.compile(
            rf"""[ :]? (?: (?={_STAIN}) \((?P<inside>[^()]+)\)
              | (?P<whole>{self._words["stain_shades"]}{{1,3}} {_STAIN}) )""",
            re.VERBOSE,
        )

    @cached_property
    def _marker_words(self) -> re.Pattern[str]:
        words = self._words
        return re.compile(
            rf"""(?:[- :](?=[\w(]) | [ :] | {words["marker_links"]} | {_CLONE}){{0,5}}
            (?: (?={_STAIN}) \((?P<inside>[^()]+)\)
              | (?P<whole> {words["stain_shades"]}{{1,3}} {_STAIN}
                | [^,。;、()\n]{{0,20}}? {words["alterations"]}+
                  (?:{words["outcomes"]} | \({LONE_SIGN}\) | 型)?
                | {words["stain_shades"]}{{0,3}}
                  (?: [<>]?\d+(?:%?[-~]\d+)?% {words["stain_shades"]}?
                      (?:\+ | \(\+\) | {words["outcomes"]})?
                    | {words["outcomes"]} ) ) )""",
            re.VERBOSE,
        )


def _in_words(tail: str, found: re.Match[str]) -> Result:
    """Only a percentage is a value."""
    words = found.span("inside" if found["inside"] else "whole")
    result = Result(words, found.end())
    share = _PERCENTAGE.search(tail, *words)
    if share and tail[share.start() - 1] not in "-~":
        result.value, result.unit = value_of(share[2]), "%"
        result.comparator = share[1] or None
    return result
