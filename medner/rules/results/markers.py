"""Scales, immunostains and genes, found by their names and by the results after them."""

import re
from collections.abc import Iterator

import numpy as np

from medner.batch import Batch
from medner.rules.layouts import Name, in_notes, with_names
from medner.rules.pack import RulePack
from medner.rules.patterns import any_of
from medner.rules.quantities import Place, Units
from medner.rules.results.names import Stretches
from medner.rules.results.prose import ProseReader
from medner.rules.results.result import STAIN
from medner.text.lexicon import Lexicon

_SCORES = ("评分", "量表", "分级")
_TAIL = re.compile(r"[^,。;\n]{0,40}.?", re.DOTALL)
_SCALE_ENDS = re.compile(r"[ ]?(?:评分|量表|评估|分级|分类|指数|心功能分级)+")
_LATIN_BEFORE = re.compile(r"[A-Z][A-Z\d-]*(?:[ ]?(?:II|I|Ⅱ|PS))?[ ]?$")
_VERDICT = re.compile(STAIN)
_LETTER = r"[A-Z\dΑ-Ω]"
_STAINS_NAME = re.compile(r"(?:\d\d?-?)?[A-ZΑ-Ω](?<!\d[GM])")
_REACH = 24


def add_markers(batch: Batch, rules: RulePack) -> Batch:
    if batch.is_tcm.all():
        return batch
    finder, text = rules.compiled(_Finder), batch.text.string
    spans, word = finder.lexicon.longest(batch.text.codes)
    places = np.stack([spans.start, spans.end, word], 1)[in_notes(batch, spans.start)]
    found = [pair for place in places.tolist() for pair in finder.listed(text, *place)]
    if "(" in text:
        found += finder.stains(text)
    if not found:
        return batch
    is_wanted = in_notes(batch, np.array([name.start for name, _ in found]))
    names, results = zip(*found, strict=True)
    names = [name for name, wanted in zip(names, is_wanted, strict=True) if wanted]
    return with_names(batch, names, "test", noise=results)


class _Finder:
    """It gives each name, and its result, in which nothing is an entity."""

    def __init__(self, rules: RulePack) -> None:
        results = rules["results"]
        self._scales = len(_SCORES) + len(results["scales"])
        self.lexicon = Lexicon(
            [*_SCORES, *results["scales"], *results["stains"], *results["genes"]]
        )
        self._rules = rules
        shades = any_of(word[::-1] for word in results["stain_shades"])
        # Read backwards from the bracket.
        self._stain = re.compile(
            rf"[ :]?{shades}{{0,3}}((?:\)[A-Z]{{1,3}}\()?(?:{_LETTER}|[-/.](?={_LETTER})){{2,16}})"
        )

    def listed(self, text: str, start: int, end: int, word: int) -> Iterator[tuple[Name, Place]]:
        reader = self._rules.compiled(ProseReader)
        if word >= self._scales:
            results = reader.marker(_tail(text, end))
            if results and (not results[0].is_number or results[0].unit == "%"):
                yield Name(start, end, "lab_test"), (end, end + results[0].end)
            return
        if more := _SCALE_ENDS.match(text, end):
            end = more.end()
        results = reader.scale(_tail(text, end))
        if not results or results[0].unit not in (None, "分", "级", "类"):
            return
        if word < len(_SCORES):
            start = self._start_of_scale(text, start)
        if (results[0].is_number or results[0].is_grade) and text[start:end] not in _SCORES:
            yield Name(start, end, "exam"), (end, end + results[0].end)

    def stains(self, text: str) -> Iterator[tuple[Name, Place]]:
        """Any Latin name before a bracket with a verdict: CD10(部分+)."""
        for verdict in _VERDICT.finditer(text):
            at = verdict.start()
            if found := self._stain.match(text[max(at - _REACH, 0) : at][::-1]):
                start, end = at - found.end(1), at - found.start(1)
                if _STAINS_NAME.match(text, start, end):
                    yield Name(start, end, "lab_test"), (end, verdict.end())

    def _start_of_scale(self, text: str, at: int) -> int:
        first = max(at - _REACH, text.rfind("\n", max(at - _REACH, 0), at) + 1)
        if latin := _LATIN_BEFORE.search(text, first, at):
            return self._rules.compiled(Units).past(text, latin.start(), at)
        stretches = self._rules.compiled(Stretches)
        start = stretches.at_end(text[first:at])[0]
        words = text[first + start : at]
        is_name = 1 < len(words) <= 10 and words.isalnum() and stretches.is_name(words)
        return first + start if is_name else at


def _tail(text: str, at: int) -> str:
    found = _TAIL.match(text, at)
    return found[0] if found else ""
