"""Drugs that are named together, and what they share: a route, a frequency, a regimen."""

import re
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.folding import IS_HAN
from medner.rules.drugs.dosage import Amount, Coded, DosageReader
from medner.rules.pack import RulePack
from medner.rules.tails import ENDS_SENTENCE, end_in, tails_of

_LONGEST_HEAD = 16
_LONGEST_FORM = 3
_JOINS = re.compile(
    r"""[ "“”()]* (?:\([^()]{1,16}\))? [-~,\d]{0,5} [ "“”()]*
    (?P<joiner>[、,+/] | 以?及 | [和与] | 联合 | 加[入用]? | 配 | 入 | 溶于 | )
    [ "“”(]* (?:[\d.]+%)?""",
    re.VERBOSE,
)
_CLOSES_LIST = re.compile(r'["”等均]')
_Part = TypeVar("_Part", Amount, Coded)


@dataclass(slots=True)
class Drug:
    """Places are in the whole text."""

    row: int
    start: int
    name_end: int
    end: int
    """Of its dosage."""
    dose: Amount | None
    strength: Amount | None
    frequency: Coded | None
    route: Coded | None
    joiner: str | None = None
    """What stands between it and the drug before it, if they are of one run."""


def read_runs(batch: Batch, rules: RulePack, rows: Ints) -> list[list[Drug]]:
    """Each drug with its dosage. `rows` are entities that don't overlap."""
    reader, text = rules.compiled(DosageReader), batch.text.string
    spans = batch.entities.spans[rows]
    tails = tails_of(batch.text, spans.end, spans.start, ENDS_SENTENCE)
    runs: list[list[Drug]] = []
    lead: Coded | None = None
    read_to = 0
    injected = rules.compiled(_injected).search
    for row, start, end, limit in np.stack([rows, spans.start, spans.end, tails.end], 1).tolist():
        after = reader.after(text[end:limit])
        parts = [_moved(p, end) for p in (after.dose, after.strength, after.frequency, after.route)]
        drug = Drug(row, start, end, end + after.end, *parts)  # type: ignore[arg-type]
        previous = runs[-1][-1] if runs else None
        origin = max(start - _LONGEST_HEAD, previous.name_end if previous else 0)
        origin = max(origin, text.rfind("\n", origin, start) + 1)
        before = reader.before(text[origin:start])
        route = _moved(before.route, origin)
        if route and previous and route.words[0] < read_to:
            route = _settle_route_between(text, previous, route, lead)
        if before.dose and origin + before.dose.words[0] >= read_to:
            drug.dose = drug.dose or _moved(before.dose, origin)
        joined = previous and not route and _JOINS.fullmatch(text, read_to, start)
        if joined:
            drug.joiner = joined["joiner"]
            runs[-1].append(drug)
        else:
            runs.append([drug])
            lead = route
        if lead and not drug.route and not (lead.code == "oral" and injected(text, start, end)):
            drug.route = lead
        read_to = drug.end
    solvent = rules.compiled(_solvent)
    for run in runs:
        if len(run) > 1:
            _share_backwards(text, run, solvent)
    return runs


def are_other_names(batch: Batch, rules: RulePack, rows: Ints) -> Mask:
    """Which drugs only name the one before them again: 多西他赛注射液(泰索帝)120mg."""
    spans, codes = batch.entities.spans[rows], batch.text.codes
    found = (codes[spans.start - 1] == ord("(")) & (codes[spans.end] == ord(")"))
    earlier = np.flatnonzero(found) - 1
    if len(earlier):
        is_class = end_in(batch.text.terms(spans[earlier]), rules["drugs"]["class_endings"])
        gap = spans.start[found] - spans.end[earlier]
        is_form = IS_HAN[codes[spans.end[earlier]]] & (gap <= _LONGEST_FORM + 1)
        found[found] = (earlier >= 0) & ((gap == 1) | is_form) & ~is_class
    return found


def _settle_route_between(
    text: str, previous: Drug, route: Coded, lead: Coded | None
) -> Coded | None:
    """A route follows its drug in 甲静滴乙口服, but leads the next in 甲5mg，口服乙."""
    if text[route.words[0] - 1] not in ", " or text[route.words[1]] == " ":
        return None
    if previous.route == route:
        previous.route = lead
    return route


def _share_backwards(text: str, run: list[Drug], solvent: re.Pattern[str]) -> None:
    """What follows the last drug may hold for all: “甲300mg、乙600mg”顿服, or 甲、乙静滴."""
    last = run[-1]
    said = min((part.words[0] for part in (last.route, last.frequency) if part), default=0)
    is_for_all = said > last.name_end and _CLOSES_LIST.search(text, last.name_end, said)
    for drug, later in zip(run[-2::-1], run[:0:-1], strict=True):
        if drug.frequency or (drug.route and drug.route != later.route):
            is_for_all = False
            continue
        is_mixed = any(solvent.search(text, d.start, d.name_end) for d in (drug, later))
        is_bare_list = later.joiner != "," and not (drug.dose or later.dose)
        is_common_route = later.route and later.route.code in ("oral", "intravenous")
        if is_for_all or is_mixed:
            drug.route, drug.frequency = later.route, later.frequency
        elif is_bare_list and is_common_route:
            drug.route = later.route


def _moved(part: _Part | None, by: int) -> _Part | None:
    if part is None:
        return None
    words = part.words[0] + by, part.words[1] + by
    if isinstance(part, Coded):
        return Coded(words, part.code)
    return Amount(words, (part.count[0] + by, part.count[1] + by), part.value, part.unit)


def _injected(rules: RulePack) -> re.Pattern[str]:
    return rules.regex("{drugs.injected}")


def _solvent(rules: RulePack) -> re.Pattern[str]:
    return rules.regex("{drugs.solvents}(?:注射液|溶液|液)?$")
