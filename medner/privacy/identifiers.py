"""What an identifier is, and the words that the finders share."""

import tomllib
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from medner.bundled import BUNDLED
from medner.rules.pack import RulePack

NAME, PLACE, ORGANISATION = "name", "place", "organisation"
NUMBER, CONTACT, DATE, AGE = "number", "contact", "date", "age"
OLDEST_AGE = 89
"""Those who are older are so few that their age may tell who they are."""

BLANK = "\0"
"""Folded text never holds it."""


class Identifier(NamedTuple):
    """A stretch of one document's folded text."""

    start: int
    end: int
    kind: str


@cache
def words() -> RulePack:
    return RulePack([tomllib.loads((BUNDLED / "privacy" / "words.toml").read_text("utf-8"))])


def blanked(text: str, found: Iterable[Identifier]) -> str:
    """The text with a BLANK for each character of some identifiers."""
    pieces, reached = [], 0
    for start, end, _ in sorted(found):
        if end > reached:
            pieces += [text[reached:start], BLANK * (end - max(start, reached))]
            reached = end
    return "".join([*pieces, text[reached:]])
