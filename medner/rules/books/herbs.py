"""The names that open entries on herbs: a chapter's heading, or the first word of a line."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from medner.batch import Batch
from medner.codes import character_class
from medner.rules.books.outline import REMARK, Chapter, Marks, Span, heading_name
from medner.rules.books.properties import Properties
from medner.rules.lazy import deferred
from medner.rules.pack import RulePack

# 牛肉(专入脾); a name on a line of its own; 桃 味甘; 人参味甘
_NAME = (
    r"[【〔○]?(?P<name>(?![气性味其])[㐀-鿿]{1,7}?|[㐀-鿿] [㐀-鿿](?=\n))[】〕]?"
    rf"(?:(?P<enters>(?=\(专入))|{REMARK}(?:(?P<alone>:?(?=\n))"
    r"|[ :,。]+(?=[气味性一微大甘苦辛酸咸淡涩寒温平凉热])"
    r"|(?P<runs_on>(?=气味|[气味性][微大]?[甘苦辛酸咸淡寒温平凉热]))))"
)
_LINE_NAME, _SENTENCE_NAME = re.compile(f"\n{_NAME}"), re.compile(f"[\n。]{_NAME}")
_FIRST_NAME = deferred(_NAME)
_NAME_BEFORE_USES = deferred(r"\n(?P<name>[㐀-鿿]{1,4}?)(?:\(出.{2,4}\))?[主疗]")
_FORM = deferred("[汤丸散膏丹饮煎圆方]$")
_NO_NAME = deferred(
    "[其此者之曰云也凡若则又皆用论辨治问记诸卷部要]|(?<!无)名|药..|药性|本草|气香|^附..|^[甘苦辛酸咸淡涩寒温平凉热微]+$"
)
_CLASS = deferred(r"\([一二三四五六七八九十]+\)")
_ROLE_IN_FORMULA = deferred("[^\n]{0,40}为[君臣佐]")
_PROPERTY = character_class("甘苦辛酸咸淡涩寒温平凉热冷")
_LINK = character_class("、,。:而微大小】〕")
_BEFORE_PROPERTY = character_class("味性甘苦辛酸咸淡涩")
_BESIDE_NAME = 16
_OPENING = 120
_NEIGHBOURS = 3
_FEWEST_IN_A_ROW = 3


class _Heading(NamedTuple):
    name: Span
    is_known: bool
    has_properties: bool


def _near(values: list[bool], number: int) -> list[bool]:
    return values[max(number - _NEIGHBOURS, 0) : number + _NEIGHBOURS + 1]


def _herbal_volume(rules: RulePack) -> re.Pattern[str]:
    return rules.regex("{monograph_words.herbals}")


class HerbNames:
    def __init__(self, batch: Batch, rules: RulePack) -> None:
        self._batch, self._rules, self._text = batch, rules, batch.text.string
        self._parts = {*rules["monograph_words"]["parts"]}
        self._no_entries = tuple(rules["monograph_words"]["no_entries"])

    def of(self, book: list[Chapter]) -> Iterator[list[Span]]:
        """Chapter by chapter. Among herbs, a heading needs no properties below it."""
        are_hinted = [self._is_hinted(chapter) for chapter in book]
        if not any(are_hinted):
            yield from ([] for _ in book)
            return
        headings = [
            self._heading(chapter) if any(_near(are_hinted, number)) else None
            for number, chapter in enumerate(book)
        ]
        are_herbs = [bool(found and (found.is_known or found.has_properties)) for found in headings]
        for number, (chapter, heading) in enumerate(zip(book, headings, strict=True)):
            near = _near(are_herbs, number)
            if heading and (
                heading.has_properties or 2 * sum(near) >= len(near) or self._is_herbal(chapter)
            ):
                yield self._below_heading(chapter, heading.name)
            elif not are_hinted[number] or _FORM.search(self._text, chapter.start, chapter.body):
                yield []  # A formula's commentary gives the properties of its herbs too.
            else:
                yield self._below_class(chapter)

    @cached_property
    def _tagged(self) -> Marks:
        return Marks(self._batch, "herb")

    @cached_property
    def _listed(self) -> Marks:
        return Marks(self._batch, "herb", among=self._batch.matches)

    @cached_property
    def _others(self) -> Marks:
        return Marks(self._batch, "finding", "effect", "formula")

    @cached_property
    def _hints(self) -> list[int]:
        """Where a nature or a flavour stands beside a label or another: 味甘, 苦,寒."""
        codes = self._batch.text.codes
        at = np.flatnonzero(_PROPERTY[codes])
        before = at - 1
        for _ in range(2):
            before -= _LINK[codes[before]]
        return at[_BEFORE_PROPERTY[codes[before]]].tolist()

    def _is_hinted(self, chapter: Chapter) -> bool:
        """Most chapters have no sign of an entry, and are passed over."""
        if bisect_left(self._hints, chapter.body) < bisect_left(self._hints, chapter.end):
            return True
        is_short = 0 < chapter.body - chapter.start <= _BESIDE_NAME
        if is_short and (
            self._tagged.touch(chapter.start, chapter.body)
            or self._listed.has(chapter.start, chapter.body - 1)
        ):
            return True
        return self._is_herbal(chapter) or self._text.find("(专入", chapter.body, chapter.end) >= 0

    def _is_herbal(self, chapter: Chapter) -> bool:
        return bool(self._rules.compiled(_herbal_volume).search(chapter.path))

    def _is_known(self, name: Span) -> bool:
        return self._listed.has(*name) or (self._tagged.has(*name) and self._may_be_name(name))

    def _may_be_name(self, name: Span) -> bool:
        word = self._text[slice(*name)]
        return not (_FORM.search(word) or _NO_NAME.search(word) or word in self._parts)

    def _heading(self, chapter: Chapter) -> _Heading | None:
        """If it may be a herb's name."""
        text = self._text
        if not (name := heading_name(text, chapter)):
            return None
        if not self._listed.has(*name):
            if text.endswith(self._no_entries, *name) or _CLASS.match(text, chapter.start):
                return None
            if not self._may_be_name(name) or self._others.has(*name):
                return None
            if text.find("(专入", chapter.body, min(chapter.body + _OPENING, chapter.end)) >= 0:
                return None  # That follows the name, so the heading is a class.
        is_known = self._is_known(name) and not self._others.end_of(name[0])
        return _Heading(name, is_known, self._has_properties(chapter.body, chapter.end))

    def _has_properties(self, start: int, end: int) -> bool:
        """At the start of a text, where they can be of no other herb than the one above."""
        if self._text.find("【气味】", start, end) >= 0:
            return True
        first = self._statement(start, min(start + 2 * _BESIDE_NAME, end))
        is_near = first is not None and first < start + _BESIDE_NAME
        return is_near and not self._tagged.touch(start, first or start)

    def _statement(self, start: int, end: int) -> int | None:
        """Where the first on nature and flavour starts."""
        found = next(self._rules.compiled(Properties).statements(self._text, start, end), None)
        return found.start() if found else None

    def _below_heading(self, chapter: Chapter, own: Span) -> list[Span]:
        """A herb's chapter may go on to others. Its first properties are its own, though."""
        names = [own]
        for found in _LINE_NAME.finditer(self._text, chapter.body, chapter.end):
            if (
                found["runs_on"] is None
                and self._is_known(found.span("name"))
                and self._is_new(found, names)
                and self._statement(chapter.body, found.start()) is not None
                and self._opens_entry(found, chapter)
            ):
                names.append(found.span("name"))
        return names

    def _below_class(self, chapter: Chapter) -> list[Span]:
        found = self._named(chapter, _LINE_NAME)
        if len(found) >= _FEWEST_IN_A_ROW:  # Then, as in a verse, a sentence may open one too.
            found = self._named(chapter, _SENTENCE_NAME)
        elif not self._is_herbal(chapter):
            found = [
                one for one in found if one["runs_on"] is None or chapter.start == chapter.body
            ]
        names = [one.span("name") for one in found]
        return [*self._without_name(chapter), *names] or self._above_fields(chapter)

    def _named(self, chapter: Chapter, wording: re.Pattern[str]) -> list[re.Match[str]]:
        first = _FIRST_NAME.match(self._text, chapter.body, chapter.end)
        chosen: list[re.Match[str]] = []
        for found in filter(
            None, [first, *wording.finditer(self._text, chapter.body, chapter.end)]
        ):
            name = found.span("name")
            if not self._is_new(found, [one.span("name") for one in chosen[-1:]]):
                continue
            if self._is_known(name):
                is_listed = found["alone"] is not None and self._text[name[0] - 1] == "\n"
                is_entry = (is_listed and self._is_herbal(chapter)) or self._opens_entry(
                    found, chapter
                )
            else:
                is_word = found[0][0] != "。" and self._may_be_name(name)
                is_entry = (
                    is_word
                    and (found["enters"] is not None or not self._others.touch(*name))
                    and self._opens_entry(found, chapter)
                )
            if is_entry:
                chosen.append(found)
        return chosen

    def _is_new(self, found: re.Match[str], names: list[Span]) -> bool:
        """No part of a plant, and not the entry's own name again."""
        word, last = found["name"], self._text[slice(*names[-1])] if names else "\n"
        is_repeat = word in last or (word.startswith(last) and word[-1] in "甘苦辛酸咸")
        return word not in self._parts and not is_repeat

    def _opens_entry(self, found: re.Match[str], chapter: Chapter) -> bool:
        """Whether the nature and flavour follow a name."""
        text, after = self._text, found.end() + (found["alone"] is not None)
        if found["enters"] is not None:
            return True
        first = self._statement(after, min(after + _OPENING, chapter.end))
        if first is None or _ROLE_IN_FORMULA.match(text, first, chapter.end):
            return False
        is_sure = text[first] in "气味" or self._is_known(found.span("name"))
        if first <= after + (_BESIDE_NAME if text.startswith("一名", after) else 2):
            return is_sure or self._is_herbal(chapter)
        # A line on its names or foes may come first: 天雄, 远志为之使, 辛热.
        between = text[after:first]
        is_next_line = between[-1] in "\n。" and between.count("\n") <= 1 and "专入" not in between
        return found["alone"] is not None and is_sure and is_next_line

    def _without_name(self, chapter: Chapter) -> list[Span]:
        """Some editions have lost their names, and give 味甘… right below the class."""
        body = chapter.body
        if body == chapter.start or not self._text.startswith(("味", "气味", "性味"), body):
            return []
        if self._statement(body, min(body + _BESIDE_NAME, chapter.end)) != body:
            return []
        in_heading = ((start, end) for _, start, end in self._listed.within(chapter.start, body))
        return [next(in_heading, (body, body))]

    def _above_fields(self, chapter: Chapter) -> list[Span]:
        """An entry with a field 【味】 is on the herb that opens its text: 枸杞主五内邪气…"""
        if self._text.find("味】", chapter.body, chapter.end) < 0:
            return []
        opening = chapter.body - 1, min(chapter.body + _BESIDE_NAME, chapter.end)
        if found := _NAME_BEFORE_USES.search(self._text, *opening):
            return [found.span("name")]
        first = self._tagged.within(*opening)
        return [(start, end) for _, start, end in first if self._text[start - 1] == "\n"][:1]
