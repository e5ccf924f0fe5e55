"""Takes out the markup that editions.toml describes, and reports the headings that it marks."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from html import unescape
from string import ascii_uppercase
from typing import NamedTuple

from medner.arrays import Mask
from medner.bundled import BUNDLED
from medner.codes import character_class
from medner.folding import FoldedText
from medner.text.edits import Edits, documents_at, edited, views_of

_MAY_BE_MARKUP = character_class("<&#*_\\")
_FOLLOWS_IN_MARKUP = character_class("/* #\n" + ascii_uppercase)
_OPENS_EDITION = character_class("<[{=")
_ENTITY = re.compile(r"&(?:AMP;)*(#?[A-Z0-9]{2,7});")


@dataclass(frozen=True, kw_only=True)
class Edition:
    """The file explains the fields."""

    sign: str
    opening: str | None = None
    in_notes: bool = False
    mixes: bool = False
    has_entities: bool = False
    front_matter: list[str] = field(default_factory=list)
    headings: list[str] = field(default_factory=list)
    longer_is_outer: bool = False
    title_level: int | None = None
    bold: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    plain: list[str] = field(default_factory=list)
    signs: Mapping[str, str] = field(default_factory=dict)


class Heading(NamedTuple):
    match: re.Match[str]
    """Its group `text` holds the words."""
    depth: int | None
    """Greater for an inner heading. None for a line in bold type."""
    has_title_level: bool = False


def editions_of(folded: str, *, is_note: bool = False) -> list[Edition]:
    """The first edition whose sign a text has, and those that mix with any."""
    usable = (edition for edition in _editions() if edition.in_notes or not is_note)
    found = [edition for edition in usable if _compiled(edition.sign).search(folded)]
    return found[:1] + [edition for edition in found[1:] if edition.mixes]


def find_editions(text: FoldedText) -> list[int]:
    """The rows of the documents that open as only an edition of a book does."""
    (rows,) = _OPENS_EDITION[text.codes[text.documents.start]].nonzero()
    return [
        row
        for row, folded, _ in views_of(text, rows.tolist())
        if any(each.opening and _compiled(each.opening).match(folded) for each in _editions())
    ]


def matches(patterns: list[str], folded: str) -> Iterator[re.Match[str]]:
    return (found for p in patterns for found in _compiled(p).finditer(folded))


def remove_markup(edits: Edits, edition: Edition) -> list[Heading]:
    """All but the front matter, which in a note is part of the text."""
    folded, headings = edits.folded, []
    for match in matches(edition.headings, folded):
        level = int(match["level"]) if match["level"].isdigit() else len(match["level"])
        depth = -level if edition.longer_is_outer else level
        headings.append(Heading(match, depth, level == edition.title_level))
    for match in matches(edition.bold, folded):
        _keep_text(edits, match)
        if folded[match.start() - 1] in "\n>" and folded[match.end()] in " \n<[{(\\":
            headings.append(Heading(match, None))
    for match in (*matches(edition.plain, folded), *(heading.match for heading in headings)):
        _keep_text(edits, match)
    for match in matches(edition.notes, folded):
        _keep_text(edits, match)
        if match["text"].strip() and not match["text"].startswith("("):
            edits.replaced |= {match.start("text") - 1: "(", match.end("text"): ")"}
    _put_signs(edits, edition)
    return headings


def without_note_markup(text: FoldedText, is_note: Mask) -> FoldedText:
    (signs,) = _MAY_BE_MARKUP.take(text.codes).nonzero()
    if not (len(signs) and is_note.any()):
        return text
    rows = documents_at(text, signs[_FOLLOWS_IN_MARKUP[text.codes[signs + 1]]], is_note)
    edits = {row: Edits(folded, spelling) for row, folded, spelling in views_of(text, rows)}
    for each in edits.values():
        for edition in editions_of(each.folded, is_note=True):
            remove_markup(each, edition)
    return edited(text, edits)


def _put_signs(edits: Edits, edition: Edition) -> None:
    """A sign inside other markup, as &quot; is inside an escaped tag, goes with that markup."""
    folded = edits.folded
    signs = [(m.span(), sign) for p, sign in edition.signs.items() for m in matches([p], folded)]
    if edition.has_entities:
        signs += [(match.span(), _entity(match[1])) for match in _ENTITY.finditer(folded)]
    if not signs:
        return
    markup, is_markup = set(edits.dropped), edits.is_dropped()
    for (start, end), sign in signs:
        if len(sign) == 1 and ((start, end) in markup or not is_markup[start]):
            edits.put(sign, start, end)
            edits.spelled_out.append((start, end))
            is_markup[start:end] = b"\1" * (end - start)


@lru_cache(maxsize=1024)
def _entity(name: str) -> str:
    return unicodedata.normalize("NFKC", unescape(f"&{name.lower()};")).upper()


def _keep_text(edits: Edits, match: re.Match[str]) -> None:
    if match.groupdict().get("text") is None:
        edits.dropped.append(match.span())
    else:
        edits.dropped += [(match.start(), match.start("text")), (match.end("text"), match.end())]


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.MULTILINE)


@cache
def _editions() -> list[Edition]:
    tables = tomllib.loads((BUNDLED / "text" / "editions.toml").read_text("utf-8"))
    return [Edition(**table) for table in tables.values()]
