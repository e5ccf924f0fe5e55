"""Regular expressions that are compiled on first use, since a short text needs few of them."""

import re
from functools import cached_property

from medner.rules.pack import RulePack


class LazyPatterns:
    """The base of a class whose attributes are declared with `pattern`."""

    def __init__(self, rules: RulePack) -> None:
        self.rules = rules


def pattern(*parts: str) -> "cached_property[re.Pattern[str]]":
    """The parts are joined, and read by `RulePack.regex`."""
    return cached_property(lambda self: self.rules.regex("".join(parts)))
