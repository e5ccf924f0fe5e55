"""Tests that the tagger missed or cut, found by the number and unit after them."""

import re
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import pyarrow.compute as pc

from medner.arrays import Codes, Ints, Mask
from medner.batch import Batch
from medner.codes import character_class
from medner.folding import IS_HAN
from medner.rules.columns import holds, preceding
from medner.rules.layouts import Known, Name, in_notes, with_names
from medner.rules.pack import RulePack
from medner.rules.quantities import Place, Units, one_of
from medner.rules.results.result import COMPARATORS
from medner.rules.tails import DIGITS, REMEMBERED
from medner.spans import Spans, is_at, runs
from medner.text.lexicon import MISSING, Lexicon

_IN_NUMBER = character_class("0123456789./~-<>≤≥")
_BEFORE_UNIT = character_class(" ×X*")
_SEPARATORS = character_class(" :为")
_BEFORE_NAME = character_class(" ,。;:、|\n查测示者")
_ENDS_MEASURE = character_class("ABDEFGHIJKNOPQRSTUVW量高长重围")
_ENDS_SHARE = character_class("%S秒")
_NEAR = 4
_LEADS = ("由", "从", *COMPARATORS)
_ENDS_LEAD = character_class("由从过于约为达至在")
_REACH = 36
_LONGEST_NAME = 20
_AT_THE_BEDSIDE = ("℃", "mmHg", "次/分", "kg/m2", "cm", "mm", "kg", "mL")
_COMMON_UNITS = ("%", "s", "ms", "cm", "mm", "kg", "mL", "g", "m/s", "cm/s", "L/min")
"""Many things besides tests have these."""
_ABBREVIATION = re.compile(r"(?![CM]M|(?:[CTLS]\d|[IVX]+|DT|[PGC]TV)$)[A-Z][A-Z\d-]+%?")
_LATIN_PAIR = re.compile(r"[A-Z][A-Z\d-]|(?<=[A-Z])[\d-][A-Z]")
_PAIR = re.compile(
    r"((?:/[^\W\d][\w-]{0,9}?){1,3})(?:\([^()]{1,12}\))?"
    r"(?:分别)?[ :为]*[\d.]+[ ]?[A-Z%℃]{0,4}/[\d.]"
)


def add_test_names(batch: Batch, rules: RulePack) -> Batch:
    anchors = rules.compiled(_Anchors)
    units, unit = anchors.lexicon.longest(batch.text.codes)
    is_wanted = in_notes(batch, units.start)
    units, unit = units[is_wanted], unit[is_wanted]
    slashes = _slashes_between_words(batch, units)
    rows, results = _results_with(batch, units)
    is_promising = anchors.is_telling[unit[rows]] | _may_have_a_name(batch, results)
    doubtful = np.flatnonzero(is_promising & ~_have_a_whole_name(batch, results.start))
    names: list[Name] = []
    if len(doubtful) or len(slashes):
        finder = _Finder(batch, rules)
        floors = preceding(results.end, 0)
        for row in doubtful.tolist():
            written = anchors.units[unit[rows[row]]]
            names += finder.before(int(floors[row]), int(results.start[row]), written)
        paired = [name for slash in slashes.tolist() for name in finder.pair(slash)]
        names = (
            [*paired, *(n for n in names if not any(_overlap(n, p) for p in paired))]
            if paired
            else names
        )
    batch = with_names(batch, names, "test")
    is_noise = batch.entities.spans.within(results) | _are_numbers_or_units(batch, anchors)
    is_noise |= anchors.references.lookup(batch.text.codes, batch.entities.spans) != MISSING
    return batch.keep(~is_noise) if is_noise.any() else batch


def _results_with(batch: Batch, units: Spans) -> tuple[Ints, Spans]:
    """The units that follow a number or stand in a label, and each with its number or bracket."""
    codes = batch.text.codes
    last_digit = units.start - 1 - _BEFORE_UNIT[codes[units.start - 1]]
    follows_number = DIGITS[codes[last_digit]] & (last_digit >= 0)
    value = units.end + 1 + _SEPARATORS[codes.take(units.end + 1, mode="clip")]
    is_label = (codes[units.start - 1] == ord("(")) & (codes[units.end] == ord(")"))
    is_label &= _IN_NUMBER[codes.take(value, mode="clip")]
    rows = np.flatnonzero(follows_number | is_label)
    if not len(rows):
        return rows, Spans.empty()
    numbers = runs(_IN_NUMBER.take(codes))
    in_label = is_label[rows]
    number = numbers[numbers.containing(np.where(in_label, value[rows], last_digit[rows]))]
    start = np.where(in_label, units.start[rows] - 1, number.start)
    return rows, Spans(start, np.where(in_label, number.end, units.end[rows]))


def _may_have_a_name(batch: Batch, results: Spans) -> Mask:
    """Sizes are many. Worth a look are those after Latin or a known name, and percentages."""
    codes, matches = batch.text.codes, batch.matches
    known = matches.spans.end[matches.is_type("exam", "lab_test")]
    known = np.sort(np.append(known, batch.entities.spans.end[batch.are("lab_test")]))
    near = Spans(results.start - _NEAR, results.end)
    before = codes[_past_separators(codes, results.start) - 1]
    is_share = _ENDS_SHARE[codes[results.end - 1]]
    return (
        holds(near, known)
        | _ENDS_MEASURE[before]
        | _ENDS_MEASURE[codes[results.start - 2]]
        | is_share
    )


def _past_separators(codes: Codes, numbers: Ints) -> Ints:
    for _ in range(3):
        numbers = numbers - (_SEPARATORS[codes[numbers - 1]] & (numbers > 0))
    return numbers


def _have_a_whole_name(batch: Batch, numbers: Ints) -> Mask:
    """Most numbers come right after a test that starts its clause, and need no closer look."""
    codes, tests = batch.text.codes, batch.entities.spans[batch.are("test")]
    is_whole = _BEFORE_NAME[codes[tests.start - 1]] & ~_IN_NUMBER[codes[tests.start]]
    is_whole &= ~_ENDS_LEAD[codes[tests.end - 1]]
    return is_at(_past_separators(codes, numbers), np.sort(tests.end[is_whole]))


def _slashes_between_words(batch: Batch, units: Spans) -> Ints:
    codes = batch.text.codes
    slashes = np.flatnonzero(codes == ord("/"))
    slashes = slashes[~DIGITS[codes[slashes + 1]] & (units.containing(slashes) < 0)]
    return slashes[in_notes(batch, slashes)]


def _are_numbers_or_units(batch: Batch, anchors: "_Anchors") -> Mask:
    spans = batch.entities.spans
    rows = np.flatnonzero(~IS_HAN[batch.text.codes[spans.start]])
    found = np.zeros(len(spans), np.bool_)
    if len(rows):
        terms = batch.text.terms(spans[rows])
        is_bare = pc.match_substring_regex(terms, r"^[-\d.,/~<>↑↓%+ ]+$")
        found[rows] = is_bare.to_numpy(zero_copy_only=False)
        unit = anchors.lexicon.lookup(batch.text.codes, spans[rows])
        found[rows] |= anchors.is_only_a_unit[unit]
    return found


def _overlap(one: Name, other: Name) -> bool:
    return one.start < other.end and other.start < one.end


class _Anchors:
    """The spellings of the units that a test's result may have."""

    def __init__(self, rules: RulePack) -> None:
        standard = rules.compiled(Units).standard
        self.telling = {standard[word] for word in rules["results"]["units"] if word in standard}
        wanted = self.telling | {*_COMMON_UNITS}
        words = [word for word, unit in standard.items() if unit in wanted and word not in "度°C"]
        self.lexicon = Lexicon(words)
        self.references = Lexicon(rules["results"]["references"])
        self.units = [standard[word] for word in words]
        self.is_telling = np.array([unit in self.telling for unit in self.units])
        # The last entry serves MISSING.
        self.is_only_a_unit = np.array([*("/" in w or w in ("℃", "MMHG") for w in words), False])


class Stretches:
    """Finds the words that may be a name, at the end of some text."""

    def __init__(self, rules: RulePack) -> None:
        values, results = rules["values"], rules["results"]
        links = one_of(word[::-1] for word in (*values["links"], *values["flags"], *_LEADS))
        openers = one_of(word[::-1] for word in results["name_openers"])
        # Text is read backwards here, so that each search starts at the name's end.
        self._backwards = re.compile(
            rf"""(?:[ :=("“] | (?!%|时小){links} | \)[^()]{{1,24}}\()*+
            (?P<name>(?: 时小 | (?!{openers}) [\w%\#/'α-ωΑ-Ω-] | (?<=[A-Z])\.(?=[A-Z]) )*+)""",
            re.VERBOSE,
        )
        self._units = rules.compiled(Units)
        self._no_name = rules.regex(r"{results.not_in_names}|^[\W\d]*$|\d[.、]")
        self._prefix = rules.regex("(?:{results.name_prefixes}|[A-ZΑ-Ω]-)+$")
        self.measure = rules.regex("{results.measures}$")
        self.at_end = lru_cache(REMEMBERED)(self._at_end)

    def is_name(self, words: str) -> bool:
        return len(words) <= _LONGEST_NAME and not self._no_name.search(words)

    def widened(self, text: str, floor: int, name: Name) -> Name:
        """A name with the qualifiers before it: 超敏, 游离, γ-."""
        start, end, _ = name
        while start > floor and _LATIN_PAIR.match(text, start - 1):
            start -= 1
        start = self._units.past(text, start, end)
        found = self._prefix.search(text, floor, start + (text[start] == "-"))
        return name._replace(start=found.start() if found else start)

    def _at_end(self, words: str) -> Place:
        found = self._backwards.match(words[::-1])
        assert found  # It may be empty.
        start, end = len(words) - found.end(), len(words) - found.start("name")
        name = words[start:end]
        # What is left of a date or of the last number, but not the 24 of 24小时尿蛋白.
        return end - len(
            name if re.match(r"\d+(?:小时|H|-?羟)", name) else name.lstrip("0123456789-/%")
        ), end


class _Finder:
    def __init__(self, batch: Batch, rules: RulePack) -> None:
        self._text = batch.text.string
        self._stretches = rules.compiled(Stretches)
        self._telling = rules.compiled(_Anchors).telling
        self._tests = Known(batch.entities, batch.are("test") & ~batch.are("imaging"))
        self._others = Known(batch.entities, batch.are("finding", "therapy", "imaging"))
        self._terms = Known(batch.matches, batch.matches.is_type("exam", "lab_test"))

    def before(self, floor: int, number: int, unit: str) -> Iterator[Name]:
        """The name of the result that starts at `number`, if there is one after `floor`."""
        text = self._text
        term = self._terms.last_in(number - 1, number)
        if term and term.end > number and unit not in ("℃", "次/分") and text[term.end] != ".":
            yield term  # CA125 in CA12535U/mL
            return
        start, end = self._stretch(floor, number)
        if start == end:
            return
        tagged, term = self._tests.last_in(start, number), self._terms.last_in(end - 1, number)
        if tagged and tagged.end >= end:
            if name := self._mended(tagged, term, (start, end), number):
                yield name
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

    def pair(self, slash: int) -> Iterator[Name]:
        """The names of 身高/体重：170cm/65kg."""
        if not (found := _PAIR.match(self._text, slash)):
            return
        start = self._stretch(0, slash)[0]
        known = self._terms.last_in(start, found.end(1)) or self._tests.last_in(start, found.end(1))
        if start == slash or "/" in self._text[start:slash] or not known:
            return
        first = self._terms.last_in(slash - 1, slash)
        start = first.start if first and first.end == slash else start
        for words in self._text[start : found.end(1)].split("/"):
            yield Name(start, start + len(words), known.type)
            start += len(words) + 1

    def _stretch(self, floor: int, at: int) -> Place:
        first = max(floor, at - _REACH, self._text.rfind("\n", max(at - _REACH, 0), at) + 1)
        start, end = self._stretches.at_end(self._text[first:at])
        return first + start, first + end

    def _mended(self, tagged: Name, term: Name | None, stretch: Place, number: int) -> Name | None:
        """The tagger's name with what it left out, and without the number or the label's unit."""
        start, end = stretch
        first = min(tagged.start, term.start) if term else tagged.start
        last = min(max(tagged.end, term.end) if term else tagged.end, number)
        if _ENDS_LEAD[ord(self._text[last - 1])]:
            last = end
        if first >= last:
            return None
        mended = self._stretches.widened(self._text, start, Name(first, last, tagged.type))
        return mended if mended != tagged else None

    def _is_inside_another(self, term: Name) -> bool:
        other = self._others.last_in(term.start, term.end)
        return other is not None and other.start <= term.start and other.end > term.end

    def _is_vouched_for(self, floor: int, start: int, end: int, unit: str) -> bool:
        words = self._text[start:end]
        if not self._stretches.is_name(words) or self._others.last_in(start, end):
            return False
        if unit in self._telling:
            return len(words) > 1 or words.isascii()
        if _ABBREVIATION.fullmatch(words):
            return unit not in ("mL", "g", "kg")
        return unit in ("%", "s") and len(words) > 2 and start - floor <= 1
