"""Tests that the tagger missed or cut, found by the number and unit after them."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

import numpy as np

from medner.arrays import Ints
from medner.codes import character_class
from medner.rules.layouts import Layout, Name
from medner.rules.pack import RulePack
from medner.rules.quantities import Place, Units, one_of
from medner.rules.results.numbered import LEADS_ON, find_numbered
from medner.rules.results.result import COMPARATORS
from medner.rules.sheet import REMEMBERED
from medner.spans import Spans
from medner.text.lexicon import Lexicon

_LEADS = ("由", "从", *COMPARATORS)
_REACH = 36
_LONGEST_NAME = 20
_AT_THE_BEDSIDE = ("℃", "mmHg", "次/分", "kg/m2", "cm", "mm", "kg", "mL")
_COMMON_UNITS = ("%", "s", "ms", "cm", "mm", "kg", "mL", "g", "m/s", "cm/s", "L/min")
"""Many things besides tests have these."""
_ABBREVIATION = re.compile(r"(?![CM]M|(?:[CTLS]\d|[IVX]+|DT|[PGC]TV)$)[A-Z][A-Z\d-]+%?")
_LATIN_PAIR = re.compile(r"[A-Z][A-Z\d-]|(?<=[A-Z])[\d-][A-Z]")
_NUMBER_IN_NAME = re.compile(r"\d+(?:小时|H|-?羟)")
_BARE_NUMBER = re.compile(r"[-\d.,/~<>↑↓%+ ]+")
_PAIR = re.compile(
    r"/(?<![\d/次].)([^\W\d][\w-]{0,9}?(?:/[^\W\d][\w-]{0,9}?){0,3})(?:\([^()]{1,12}\))?"
    r"(?:分别)?[ :为]*[\d.]+[ ]?[A-Z%℃]{0,4}/[\d.]"
)
_RATIO = re.compile(r"/(?<![\d/次].)([^\W\d]{1,8}?(?:比值)?)[ :为]*\d+\.\d++(?![ ]?[/A-Z%×*])")


def find_test_names(layout: Layout, rules: RulePack) -> None:
    anchors, finder = rules.compiled(_Anchors), _Finder(layout, rules)
    units, word = layout.find(anchors.lexicon)
    for pair in _PAIR.finditer(layout.text):
        is_in_unit = units.containing(np.array([pair.start()]))[0] >= 0
        if not is_in_unit and layout.is_in_note(pair.start()):
            layout.add(finder.paired(pair))
    for ratio in _RATIO.finditer(layout.text):
        if layout.is_in_note(ratio.start()):
            layout.add(finder.ratio(ratio))
    if len(units):
        _find_before_numbers(layout, finder, anchors, units, word)
    layout.noise += _mistaken_for_names(layout, anchors)


def _find_before_numbers(
    layout: Layout, finder: "_Finder", anchors: "_Anchors", units: Spans, word: Ints
) -> None:
    results, is_open = find_numbered(
        layout.batch.text.codes,
        units,
        anchors.is_telling[word],
        tests=layout.known("exam", "lab_test").spans,
        term_ends=layout.terms.spans.end,
    )
    starts, ends = results.start.data, results.end.data
    for at in is_open.nonzero()[0].tolist():
        earlier = at - 1
        while earlier >= 0 and starts[earlier] == ends[earlier]:
            earlier -= 1
        floor = ends[earlier] if earlier >= 0 else 0
        layout.add(finder.before(floor, starts[at], anchors.units[word[at]]))
    layout.forbid(results)


def _mistaken_for_names(layout: Layout, anchors: "_Anchors") -> Iterator[Place]:
    """The entities that are only a number, a unit or 参考值."""
    codes, spans = layout.batch.text.codes, layout.batch.entities.spans
    for row in anchors.opens_no_name[codes[spans.start]].nonzero()[0].tolist():
        start, end = int(spans.start[row]), int(spans.end[row])
        words = layout.text[start:end]
        if words in anchors.no_names or _BARE_NUMBER.fullmatch(words):
            yield start, end


class _Anchors:
    """The spellings of the units that a test's result may have."""

    def __init__(self, rules: RulePack) -> None:
        standard = rules.compiled(Units).standard
        self.telling = {standard[word] for word in rules["results"]["units"] if word in standard}
        wanted = self.telling | {*_COMMON_UNITS}
        words = [word for word, unit in standard.items() if unit in wanted and word not in "度°C"]
        self.lexicon = Lexicon(words)
        self.units = [standard[word] for word in words]
        self.no_names = {"℃", "MMHG", *rules["results"]["references"]}
        self.no_names |= {word for word in words if "/" in word}
        firsts = "".join(word[0] for word in self.no_names)
        self.opens_no_name = character_class(f"{firsts}0123456789.<>↑↓%+-")
        self.is_telling = np.array([u in self.telling or u in ("%", "s") for u in self.units])


class Stretches:
    """Finds the words that may be a name, at the end of some text."""

    def __init__(self, rules: RulePack) -> None:
        values, results = rules["values"], rules["results"]
        links = one_of(word[::-1] for word in (*values["links"], *values["flags"], *_LEADS))
        openers = one_of(word[::-1] for word in results["name_openers"])
        sides = f"{one_of(word[::-1] for word in results['paired_parts'])}[左右双]|[DS]O(?![A-Z])"
        # Text is read backwards here, so that each search starts at the name's end.
        self._backwards = re.compile(
            rf"""(?:[ :=("“] | (?!%|时小){links} | \)[^()]{{1,24}}\(
                | {sides} | \+2?(?=[A-Z]) )*+
            (?P<name>(?: 时小 | (?!{openers}) [\w%\#/'α-ωΑ-Ω-] | (?<=[A-Z])\.(?=[A-Z]) )*+)""",
            re.VERBOSE,
        )
        self._units = rules.compiled(Units)
        self._no_name = rules.regex(r"{results.not_in_names}|^[\W\d]*$|\d[.、]|[^餐]后$")
        self._prefix = rules.regex("(?:{results.name_prefixes}|[A-ZΑ-Ω]-)+$")
        self.measure = rules.regex("{results.measures}$")
        self._at_end = lru_cache(REMEMBERED)(self._find_at_end)

    def before(self, text: str, at: int, floor: int = 0) -> Place:
        first = max(floor, at - _REACH)
        first = max(first, text.rfind("\n", first, at) + 1)
        start, end = self._at_end(text[first:at])
        return first + start, first + end

    def is_name(self, words: str) -> bool:
        return len(words) <= _LONGEST_NAME and not self._no_name.search(words)

    def widened(self, text: str, floor: int, name: Name) -> Name:
        """A name with the qualifiers before it: 超敏, 游离, γ-."""
        start = name.start
        while start > floor and _LATIN_PAIR.match(text, start - 1):
            start -= 1
        start = self._units.past(text, start, name.end)
        found = self._prefix.search(text, floor, start + (text[start] == "-"))
        return Name(found.start() if found else start, name.end, name.type)

    def _find_at_end(self, words: str) -> Place:
        found = self._backwards.match(words[::-1])
        assert found  # It may be empty.
        end = len(words) - found.start("name")
        name = found["name"][::-1]
        # What is left of a date or of the last number, but not the 24 of 24小时尿蛋白.
        if not _NUMBER_IN_NAME.match(name):
            name = name.lstrip("0123456789-/%")
        return end - len(name), end


class _Finder:
    def __init__(self, layout: Layout, rules: RulePack) -> None:
        self._layout, self._text, self._rules = layout, layout.text, rules
        self._telling = rules.compiled(_Anchors).telling
        self._tests = layout.known("exam", "lab_test")

    @cached_property
    def _stretches(self) -> Stretches:
        return self._rules.compiled(Stretches)

    def before(self, floor: int, number: int, unit: str) -> Iterator[Name]:
        """The name of the result that starts at `number`, if there is one after `floor`."""
        text, terms = self._text, self._layout.terms
        term = terms.last_in(number - 1, number)
        if term and term.end > number and unit not in ("℃", "次/分") and text[term.end] != ".":
            yield term  # CA125 in CA12535U/mL
            return
        start, end = self._stretches.before(text, number, floor)
        if start == end:
            tagged = self._tests.last_in(end, number)
            if tagged and tagged.start >= end and text[tagged.start] in "左右双O":  # ，左眼45mmHg
                self._layout.noise.append((tagged.start, tagged.end))
            return
        tagged, term = self._tests.last_in(start, number), terms.last_in(end - 1, number)
        if tagged and tagged.end >= end:
            yield self._mended(tagged, term, (start, end), number)
        elif term and end <= term.end <= number and not self._is_inside_another(term):
            yield self._stretches.widened(text, start, term)
        elif measure := self._stretches.measure.search(text, start, end):
            if not self._is_inside_another(name := Name(*measure.span(), "exam")):
                yield name
        elif tagged and any(map(str.isdigit, text[tagged.end : end])):
            return
        elif self._is_vouched_for(floor, start, end, unit):
            start = tagged.start if tagged and tagged.start > start else start
            is_at_bedside = unit in _AT_THE_BEDSIDE and not text[start:end].endswith(("分压", "O2"))
            yield Name(start, end, "exam" if is_at_bedside else "lab_test")

    def paired(self, pair: re.Match[str]) -> Iterator[Name]:
        """The names of 身高/体重：170cm/65kg, from a match at the first slash."""
        slash, end, terms = pair.start(), pair.end(1), self._layout.terms
        start = self._stretches.before(self._text, slash)[0]
        known = terms.last_in(start, end) or self._tests.last_in(start, end)
        if start == slash or "/" in self._text[start:slash] or not known:
            return
        if self._layout.known("drug").last_in(start, end):
            return
        first = terms.last_in(slash - 1, slash)
        start = first.start if first and first.end == slash else start
        for words in self._text[start:end].split("/"):
            yield Name(start, start + len(words), known.type)
            start += len(words) + 1

    def ratio(self, ratio: re.Match[str]) -> Iterator[Name]:
        """The one name of 游离PSA/总PSA 0.11, from a match at its slash."""
        slash, end = ratio.start(), ratio.end(1)
        first, second = self._tests.last_in(slash - 1, slash), self._tests.last_in(end - 1, end)
        if first and second and first.end == slash:
            yield Name(first.start, end, first.type)

    def _mended(self, tagged: Name, term: Name | None, stretch: Place, number: int) -> Name:
        """The tagger's name with what it left out, and without the number or the label's unit."""
        start, end = stretch
        first = min(tagged.start, term.start) if term else tagged.start
        last = min(max(tagged.end, term.end) if term else tagged.end, number)
        if self._text[last - 1] in LEADS_ON or self._text[end] in "左右双":
            last = end
        if self._text[start - 1] == "," and not self._text[start - 2].isdigit():  # not 1,25-
            first = max(first, start)
        return self._stretches.widened(self._text, start, Name(first, last, tagged.type))

    def _other_in(self, start: int, end: int) -> Name | None:
        return self._layout.known("finding", "therapy", "imaging").last_in(start, end)

    def _is_inside_another(self, term: Name) -> bool:
        other = self._other_in(term.start, term.end)
        return other is not None and other.start <= term.start and other.end > term.end

    def _is_vouched_for(self, floor: int, start: int, end: int, unit: str) -> bool:
        words = self._text[start:end]
        if not self._stretches.is_name(words) or self._other_in(start, end):
            return False
        if unit in self._telling:
            return len(words) > 1 or words.isascii()
        if _ABBREVIATION.fullmatch(words):
            return unit not in ("mL", "g", "kg")
        return unit in ("%", "s") and len(words) > 2 and start - floor <= 1
