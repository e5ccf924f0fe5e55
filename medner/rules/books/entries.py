"""Finds where each entry on a herb or an acupoint begins and ends, and tags its names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from medner.batch import Batch
from medner.entities import Entities, Origin
from medner.rules.books.outline import Chapter, Marks, Span, chapters
from medner.rules.books.properties import CONES, DEPTH, Properties
from medner.rules.pack import RulePack
from medner.spans import Spans, in_order

_REMARK = r"(?:\([^()]{0,20}\))?"
# 【莲子】, 72.穿山甲解, 车前百十九, 人参(上品)
_HEADING = re.compile(
    r"[\d.、 ]*[【〔(]?(?P<name>[㐀-鿿][㐀-鿿 ]{0,6}?)解?"
    r"(?:第?[一二三四五六七八九十百]{2,})?[】〕)]?(?:\([^()]*\)?|〈[^〉]*〉)?[ :。]*\n"
)
_FORM = re.compile("[汤丸散膏丹饮煎圆方]$")
_LINE_NAME = re.compile(
    rf"\n[【〔○]?(?P<name>[㐀-鿿]{{1,6}}?)[】〕]?{_REMARK}"
    r"(?:[ :\n,。]+|(?=气味|[气味性][微大]?[甘苦辛酸咸淡寒温平凉热]))"
)
_POINT_NAME = re.compile(
    rf"[\n。)○](?P<name>[㐀-鿿]{{1,4}}?) ?穴?者?{_REMARK}"
    r"(?:[ ,:。\n]{0,2}(?=(?P<sure>一名|又名|[一二两]穴)|在)"
    r"|(?P<apart>[ :\n]+)(?=[^。\n ]{0,16}[寸陷宛]))"
)
_OPENS_PROPERTIES = tuple("气味性一微大甘苦辛酸咸淡涩寒温平凉热")
_NO_NAME = re.compile("[其此者之曰云也凡若则又皆穴灸针刺]")
_OPENING = 120
_BESIDE_NAME = 16
_FEWEST_OF_A_HERBAL = 5


class Entry(NamedTuple):
    type: str
    name: Span
    end: int
    aliases: tuple[Span, ...] = ()


@dataclass(frozen=True, slots=True)
class Entries:
    entries: list[Entry]


def add_entries(batch: Batch, rules: RulePack) -> Batch:
    """An entry vouches for its name and aliases, whatever the tagger made of them."""
    if not batch.is_tcm.any():
        return batch
    reader = _Reader(batch, rules)
    by_book = groupby(chapters(batch), key=lambda chapter: chapter.document)
    entries = [entry for _, book in by_book for entry in reader.entries_of([*book])]
    if not entries:
        return batch
    for type in ("herb", "acupoint"):
        names = [name for e in entries if e.type == type for name in (e.name, *e.aliases)]
        if names:
            batch = _with_names(batch, in_order(Spans(*np.array(names).T)).outermost(), type)
    return batch.with_reading(Entries(entries))


def _with_names(batch: Batch, names: Spans, type: str) -> Batch:
    found = batch.entities.spans
    name = names.containing(found.start)
    is_same = (found.start == names.start[name]) & (found.end == names.end[name]) & batch.are(type)
    kept = batch.keep(is_same | ~found.overlaps(names))
    is_new = np.ones(len(names), np.bool_)
    is_new[name[is_same]] = False
    return kept.add(Entities.of(names[is_new], 0, [type], Origin.RULE))


class _Reader:
    def __init__(self, batch: Batch, rules: RulePack) -> None:
        self._text = batch.text.string
        self._properties = rules.compiled(Properties)
        self._parts = rules["monograph_words"]["parts"]
        self._no_entries = tuple(rules["monograph_words"]["no_entries"])
        self._herbs = Marks(batch, "herb"), Marks(batch, "herb", among=batch.matches)
        self._points = Marks(batch, "acupoint"), Marks(batch, "acupoint", among=batch.matches)
        self._others = Marks(batch, "finding", "effect", "formula")

    def entries_of(self, book: list[Chapter]) -> Iterator[Entry]:
        headed = [self._headed_herb(chapter) for chapter in book]
        # In a herbal, a chapter with a short heading is an entry even if it gives no properties.
        sure = sum(is_sure for _, is_sure in filter(None, headed))
        is_herbal = sure >= _FEWEST_OF_A_HERBAL and 2 * sure > len(book)
        for chapter, heading in zip(book, headed, strict=True):
            type, names = "acupoint", [*self._point_names(chapter)]
            if not names:
                own = [heading[0]] if heading and (heading[1] or is_herbal) else []
                type, names = "herb", [*own, *self._herb_names(chapter, own)]
            for name, end in zip(
                names, [*(start for start, _ in names[1:]), chapter.end], strict=False
            ):
                aliases = self._properties.aliases(self._text, name[1], end)
                yield Entry(type, name, end, tuple(a for a in aliases if self._differ(a, name)))

    def _differ(self, one: Span, other: Span) -> bool:
        return self._text[slice(*one)] != self._text[slice(*other)]

    def _headed_herb(self, chapter: Chapter) -> tuple[Span, bool] | None:
        """A heading that may be a herb's name, and whether it surely is."""
        if not (found := _HEADING.fullmatch(self._text, chapter.start, chapter.body)):
            return None
        name, word = found.span("name"), found["name"]
        is_essay = word.endswith(self._no_entries) or word.startswith(("论", "辨", "治"))
        if is_essay and not _is_whole(name, *self._herbs):
            return None
        if _is_whole(name, self._herbs[1]) or (
            _is_whole(name, self._herbs[0]) and not _FORM.search(word)
        ):
            return name, not self._others.end_of(name[0]) or self._has_properties(chapter)
        if _FORM.search(word) or word in self._parts:
            return None
        if _is_whole(name, self._others):
            return None
        return name, self._has_properties(chapter)

    def _has_properties(self, chapter: Chapter) -> bool:
        """At its start, where they can be of no other herb than the heading's."""
        text, body = self._text, chapter.body
        if text.find("【气味】", body, chapter.end) >= 0:
            return True
        first = next(
            self._properties.statements(text, body, min(body + _OPENING, chapter.end)), None
        )
        return bool(
            first
            and first.start() < body + _BESIDE_NAME
            and not self._herbs[0].touching(body, first.start())
        )

    def _herb_names(self, chapter: Chapter, own: list[Span]) -> Iterator[Span]:
        """Names that open a line, with the nature and flavour right after them."""
        text, seen = self._text, [self._text[start:end] for start, end in own]
        for found in _LINE_NAME.finditer(text, max(chapter.body - 1, 0), chapter.end):
            name, word, after = found.span("name"), found["name"], found.end()
            if (
                word in self._parts
                or word in seen[-1:]
                or not text.startswith(_OPENS_PROPERTIES, after)
            ):
                continue
            is_known = _is_whole(name, *self._herbs)
            first = next(self._properties.statements(text, after, after + _BESIDE_NAME * 2), None)
            reach = _BESIDE_NAME if text.startswith("一名", after) else 2
            is_plain = text[after] in "气味一" and not (self._others.touching(*name) or own)
            if (
                first
                and first.start() <= after + reach
                and (is_known or (is_plain and _is_name(word)))
            ):
                seen.append(word)
                yield name

    def _point_names(self, chapter: Chapter) -> Iterator[Span]:
        """Names that open a sentence, with the place right after them, where points are needled."""
        text, span = self._text, (chapter.start, chapter.end)
        if not self._points[0].touching(*span) and text.find("壮", *span) < 0:
            return
        if not (CONES.search(text, *span) or DEPTH.search(text, *span)):
            return
        for found in _POINT_NAME.finditer(text, max(chapter.start - 1, 0), chapter.end):
            name, after = found.span("name"), found.end()
            is_needled = bool(
                CONES.search(text, after, after + _OPENING)
                or DEPTH.search(text, after, after + _OPENING)
            )
            if _is_whole(name, *self._points):
                is_entry = is_needled or not found["apart"]
            else:
                is_short = len(found["name"]) <= 3 and _is_name(found["name"])
                is_set_off = found["sure"] or (text[name[0] - 1] == "\n" and not found["apart"])
                is_entry = (
                    is_short and is_set_off and is_needled and not self._others.touching(*name)
                )
            if is_entry:
                yield name


def _is_name(word: str) -> bool:
    return not _NO_NAME.search(word)


def _is_whole(span: Span, *marks: Marks) -> bool:
    return any(some.end_of(span[0]) == span[1] for some in marks)
