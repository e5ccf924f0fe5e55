"""Prescriptions told as a change to another: 即四君子汤加陈皮; 本方加附子，名附子理中汤."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from medner.arrays import Ints, Mask
from medner.codes import to_string
from medner.rules.books.wordings import LATER_VISIT
from medner.rules.columns import NONE, following, holds, pick
from medner.rules.pack import RulePack
from medner.rules.prescriptions.page import NOTE, Page
from medner.rules.prescriptions.recipes import Recipes
from medner.spans import Spans, in_order, is_at, last_before

_REACH_OF_NAME = 40
_REACH_OF_CHANGE = 20
"""From a base to its first 加, past a note that may stand between them."""
_LONGEST_LEAD = 2
"""The 即于 of 即于前方加."""
_LONGEST_STATEMENT = 80


class Derivation(NamedTuple):
    """Places in the folded text."""

    start: int
    end: int
    bases: list[tuple[int, int]]
    """The formulas that it starts from, or a word such as 前方."""
    added: list[int]
    removed: list[int]
    """Where each herb starts."""
    name: int
    """Where a name that follows it starts, or NONE."""


@dataclass(frozen=True)
class _Wording:
    step: re.Pattern[str]
    naming: re.Pattern[str]
    removes: re.Pattern[str]
    adds: re.Pattern[str]


def _compile(rules: RulePack) -> _Wording:
    marks = f"(?:[、,。 {NOTE}]|:\n?)*"
    change = "(?:{derivations.adds}|{derivations.removes})"
    return _Wording(
        step=rules.regex(f"(?:原?方|一料)?[内中]?{marks}(?:[再更又]?{change}{marks})?"),
        naming=rules.regex(f"{marks}{{derivations.names}}{marks}"),
        removes=rules.regex("{derivations.removes}"),
        adds=rules.regex("{derivations.adds}"),
    )


def find_derivations(
    page: Page, rules: RulePack, recipes: Recipes, *, formulas: Spans, titles: Spans
) -> list[Derivation]:
    """Only those that stand by themselves: after 即 or a title, with a name, or at a visit."""
    table = rules["derivations"]
    cues = page.cues(table, names=formulas)
    if not len(changes := cues("adds", "removes").start):
        return []
    bases = in_order(formulas, cues("earlier", "last"))
    bases = bases[holds(Spans(bases.end, bases.end + _REACH_OF_CHANGE), changes)]
    is_defined = is_at(bases.start - (page.body[bases.start - 1] == ord("前")), cues("defines").end)
    is_defined |= _are_titled(page, bases, titles, recipes.spans)
    is_defined |= _are_revisions(page, bases, cues("last"), recipes.spans)
    is_candidate = is_defined | Spans(bases.end, bases.end + _REACH_OF_NAME).overlaps(cues("names"))
    if not is_candidate.any():
        return []

    herbs = recipes.herbs[recipes.herbs.list == NONE]
    remark_end = pick(recipes.remarks.spans.end, np.maximum(herbs.dose, herbs.preparation), 0)
    next_herb = following(herbs.spans.start, len(page))
    ends = np.where(
        remark_end <= next_herb, np.maximum(herbs.spans.end, remark_end), herbs.spans.end
    )
    reader = _Reader(
        to_string(page.body),
        rules.compiled(_compile),
        herb_ends=dict(zip(herbs.spans.start.tolist(), ends.tolist(), strict=True)),
        formula_ends=dict(zip(formulas.start.tolist(), formulas.end.tolist(), strict=True)),
    )
    found: list[Derivation] = []
    for row in np.flatnonzero(is_candidate).tolist():
        if found and bases.start[row] < max(found[-1].end, found[-1].name + 1):
            continue
        derivation = reader.read(int(bases.start[row]), int(bases.end[row]))
        is_changed = derivation.added or derivation.removed or len(derivation.bases) > 1
        if is_changed and (is_defined[row] or derivation.name != NONE):
            found.append(derivation)
    is_free = ~_spans(found).overlaps(recipes.spans)
    return [derivation for derivation, free in zip(found, is_free, strict=True) if free]


def _are_titled(page: Page, bases: Spans, titles: Spans, lists: Spans) -> Mask:
    """Which follow a title, or open a line where the title's list would stand."""
    start = bases.start
    title = last_before(titles.end, start - 1)
    is_open = title > np.maximum(last_before(page.breaks, start), last_before(lists.start, start))
    opens_line = (start - page.line_of(start).start <= _LONGEST_LEAD) & ~bases.overlaps(titles)
    return is_open & (start - title <= np.where(opens_line, _LONGEST_STATEMENT, _LONGEST_LEAD))


def _are_revisions(page: Page, bases: Spans, words: Spans, lists: Spans) -> Mask:
    """Which are the 前方 of a later visit, or of a line of its own below a prescription."""
    is_revision = is_at(bases.start, words.start)
    is_revision &= last_before(lists.start, bases.start) >= last_before(page.chapters, bases.start)
    lines = page.line_of(bases.start).start
    for row in np.flatnonzero(is_revision & (bases.start - lines > _LONGEST_LEAD)).tolist():
        is_revision[row] = LATER_VISIT.match(page.text.string, lines[row]) is not None
    return is_revision


@dataclass(frozen=True)
class _Reader:
    body: str
    wording: _Wording
    herb_ends: dict[int, int]
    formula_ends: dict[int, int]
    """By where each starts."""

    def read(self, start: int, end: int) -> Derivation:
        bases, added, removed = [(start, end)], list[int](), list[int]()
        herbs = None
        while step := self.wording.step.match(self.body, end):
            if self.wording.removes.search(step[0]):
                herbs = removed
            elif self.wording.adds.search(step[0]):
                herbs = added
            if herbs is not None and step.end() in self.herb_ends:
                herbs.append(step.end())
                end = self.herb_ends[step.end()]
            elif self.wording.adds.search(step[0]) and step.end() in self.formula_ends:
                end = self.formula_ends[step.end()]
                bases.append((step.end(), end))
            else:
                break
        naming = self.wording.naming.match(self.body, end)
        name = naming.end() if naming and naming.end() in self.formula_ends else NONE
        return Derivation(start, end, bases, added, removed, name)


def with_derivations(recipes: Recipes, derivations: list[Derivation]) -> tuple[Recipes, Ints]:
    """The prescriptions with the derived ones among them, and the rows of these."""
    new = _spans(derivations)
    spans = Spans.concat([recipes.spans, new])
    order = spans.start.argsort(kind="stable")
    row_of = order.argsort()
    rows = row_of[len(recipes.spans) :]

    owner = pick(row_of, recipes.herbs.list, NONE)
    for row, derivation in zip(rows, derivations, strict=True):
        owner[recipes.herbs.spans.start.searchsorted(derivation.added)] = row
    joined = replace(
        recipes,
        spans=spans[order],
        list=np.append(recipes.list, np.full(len(new), NONE))[order],
        opens_with_list=np.append(recipes.opens_with_list, np.zeros(len(new), np.bool_))[order],
        directions=Spans.concat([recipes.directions, Spans(new.end, new.end)])[order],
        herbs=replace(recipes.herbs, list=owner),
    )
    return joined, rows


def _spans(derivations: list[Derivation]) -> Spans:
    return Spans(*np.array([each[:2] for each in derivations], np.int64).reshape(-1, 2).T)
