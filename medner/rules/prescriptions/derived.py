"""Prescriptions told as a change to another: 即四君子汤加陈皮; 本方加附子，名附子理中汤."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from medner.arrays import Ints
from medner.codes import to_string
from medner.rules.columns import NONE, following, holds, pick
from medner.rules.pack import RulePack
from medner.rules.prescriptions.page import NOTE, Page
from medner.rules.prescriptions.recipes import Recipes
from medner.spans import Spans, in_order, is_at, last_before

_REACH_OF_NAME = 40
_REACH_OF_CHANGE = 20
"""From a base to its first 加, past a note that may stand between them."""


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
    marks = f"[、,。: {NOTE}]*"
    change = "(?:{derivations.adds}|{derivations.removes})"
    return _Wording(
        step=rules.regex(f"(?:原?方)?[内中]?{marks}(?:[再更又]?{change}{marks})?"),
        naming=rules.regex(f"{marks}{{derivations.names}}{marks}"),
        removes=rules.regex("{derivations.removes}"),
        adds=rules.regex("{derivations.adds}"),
    )


def find_derivations(
    page: Page, rules: RulePack, recipes: Recipes, *, formulas: Spans, titles: Spans
) -> list[Derivation]:
    """Only those that are given as a formula of their own: after 即 or a title, or with a name."""
    table = rules["derivations"]
    cues = page.cues(table, names=formulas)
    if not len(changes := cues("adds", "removes").start):
        return []
    bases = in_order(formulas, cues("earlier"))
    bases = bases[holds(Spans(bases.end, bases.end + _REACH_OF_CHANGE), changes)]
    is_defined = is_at(bases.start - (page.body[bases.start - 1] == ord("前")), cues("defines").end)
    title_end = last_before(titles.end, bases.start - 1)
    is_defined |= (bases.start - title_end <= 2) & (
        title_end > last_before(page.breaks, bases.start)
    )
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
