"""Regular expressions that are compiled on first use, since a short text needs few of them."""

import re
from functools import cached_property
from typing import cast

from medner.rules.pack import RulePack


class _Deferred:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> object:
        value = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, value)
        return value


def deferred(source: str, flags: int = 0) -> re.Pattern[str]:
    """`re.compile` for a module's constant. A range such as [一-鿿] takes milliseconds."""
    return cast(re.Pattern[str], _Deferred(source, flags))


class LazyPatterns:
    """The base of a class whose attributes are declared with `pattern`."""

    def __init__(self, rules: RulePack) -> None:
        self.rules = rules


def pattern(*parts: str) -> "cached_property[re.Pattern[str]]":
    """The parts are joined, and read by `RulePack.regex`."""
    return cached_property(lambda self: self.rules.regex("".join(parts)))
