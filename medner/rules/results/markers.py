"""Scales, immunostains and genes, found by their names and by the results after them."""

import re
from functools import cached_property
from itertools import chain

from medner.rules.layouts import Layout, Name
from medner.rules.pack import RulePack
from medner.rules.patterns import any_of
from medner.rules.quantities import Place, Units
from medner.rules.results.names import Stretches
from medner.rules.results.prose import ProseReader
from medner.rules.results.stains import STAIN
from medner.rules.sheet import CLAUSE, tail_at
from medner.text.lexicon import Lexicon

_SCORES = ("评分", "量表", "分级")
_SCALE_ENDS = re.compile(r"[ ]?(?:评分|量表|评估|分级|分类|指数|心功能|-\d\d项?(?=[ :评总])){1,3}")
_LATIN_BEFORE = re.compile(r"[A-Z][A-Z\d-]*(?:[ ]?(?:II|I|Ⅱ|PS))?[ ]?$")
_VERDICT = re.compile(STAIN)
_LETTER = r"[A-Z\dΑ-Ω]"
_LATIN_NAME = re.compile(r"(?:\d\d?-?)?[A-ZΑ-Ω](?<!\d[GM])")
_STAINING = ("免疫组化", "免疫组织化学", "免疫表型", "免疫标记", "组化", "IHC", "染色")
_LIST_OF_STAINS = re.compile(r"[^。\n]*")
_BARE_VERDICT = re.compile(r"(?::[1-3]?\+{1,3}|:-|(?<=[A-Z\d])(?:\+{1,3}|-))(?=[,、;。])")
_ANTI = re.compile("抗-?$")
_REACH = 24


def find_markers(layout: Layout, rules: RulePack) -> None:
    finder, text, listed_to = rules.compiled(_Finder), layout.text, 0
    spans, words = layout.find(finder.lexicon)
    lists: list[Place] = []
    for start, end, word in zip(spans.start.data, spans.end.data, words.data, strict=True):
        if finder.words[word] in finder.scales:
            finder.add_scale(layout, start, end)
        elif finder.words[word] not in _STAINING:
            finder.add_listed(layout, start, end)
        elif end > listed_to and (rest := _LIST_OF_STAINS.match(text, end)):
            listed_to = rest.end() + 1
            lists.append((end, listed_to))
    for start, end in lists:
        for verdict in chain(
            *(each.finditer(text, start, end) for each in (_VERDICT, _BARE_VERDICT))
        ):
            finder.add_unlisted(layout, verdict, "exam")
    for verdict in _VERDICT.finditer(text):
        finder.add_unlisted(layout, verdict, "lab_test")


class _Finder:
    """Nothing in a marker's result is an entity.

    A gene, or a stain that chooses a therapy, is a lab_test. The other stains are part of the
    pathologist's examination, and of type exam.
    """

    def __init__(self, rules: RulePack) -> None:
        results = rules["results"]
        self.scales = {*_SCORES, *results["scales"]}
        self._stains, self._signs = {*results["stains"]}, {*results["signs"]}
        self.words = [
            *self.scales,
            *self._stains,
            *results["targets"],
            *results["genes"],
            *_STAINING,
        ]
        self.lexicon = Lexicon(self.words)
        self._rules = rules

    def add_listed(self, layout: Layout, start: int, end: int) -> None:
        text = layout.text
        if text[end].isdigit() and text[end - 1].isdigit():  # the CD34 of CD340
            return
        results = self._rules.compiled(ProseReader).after(
            text[start:end], tail_at(text, end, CLAUSE)
        )
        if results and (not results[0].is_number or results[0].unit == "%"):
            layout.add(
                [Name(start, end, "exam" if text[start:end] in self._stains else "lab_test")]
            )
            layout.noise.append((end, end + results[0].end))

    def add_scale(self, layout: Layout, start: int, end: int) -> None:
        text = layout.text
        if text[start:end] in _SCORES:
            start = self._start_of_scale(text, start)
        if more := _SCALE_ENDS.match(text, end):
            end = more.end()
        results = self._rules.compiled(ProseReader).after("评分", tail_at(text, end, CLAUSE))
        if not results or results[0].unit not in (None, "分", "级", "类"):
            return
        if (results[0].is_number or results[0].is_grade) and text[start:end] not in _SCORES:
            layout.add([Name(start, end, "exam")])
            layout.noise.append((end, end + results[0].end))

    def add_unlisted(self, layout: Layout, verdict: re.Match[str], kind: str) -> None:
        """Any Latin name before a verdict: CD10(部分+), HBsAg(-)."""
        text, at = layout.text, verdict.start()
        if not (found := self._before_verdict.match(text[max(at - _REACH, 0) : at][::-1])):
            return
        start, end = at - found.end(1), at - found.start(1)
        if self._may_be_a_marker(layout, start, end):
            kind = "exam" if text.startswith(("CD", "CK"), start) else kind
            anti = _ANTI.search(text, max(start - 2, 0), start)
            layout.add([Name(anti.start() if anti else start, end, kind)])
            layout.noise.append((end, verdict.end()))

    @cached_property
    def _before_verdict(self) -> re.Pattern[str]:
        """It reads backwards from the bracket."""
        shades = any_of(word[::-1] for word in self._rules["results"]["stain_shades"])
        name = rf"(?:\)[A-Z]{{1,3}}\(|{_LETTER})(?:{_LETTER}|[-/.](?={_LETTER})){{1,15}}"
        return re.compile(rf"[ :]?{shades}{{0,3}}({name})")

    def _may_be_a_marker(self, layout: Layout, start: int, end: int) -> bool:
        if not _LATIN_NAME.match(layout.text, start, end) or layout.text[start:end] in self._signs:
            return False
        return layout.is_in_note(start) and not layout.known("drug").last_in(start, end)

    def _start_of_scale(self, text: str, at: int) -> int:
        first = max(at - _REACH, 0)
        if latin := _LATIN_BEFORE.search(text, max(first, text.rfind("\n", first, at) + 1), at):
            return self._rules.compiled(Units).past(text, latin.start(), at)
        stretches = self._rules.compiled(Stretches)
        start = stretches.before(text, at)[0]
        words = text[start:at]
        return (
            start if 1 < len(words) <= 10 and words.isalnum() and stretches.is_name(words) else at
        )
