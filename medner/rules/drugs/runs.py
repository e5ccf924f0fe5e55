"""Drugs that are named together, and what they share: a route, a frequency, a regimen."""

import re
from dataclasses import dataclass

from medner.batch import Batch
from medner.rules.drugs.dosage import Amount, Coded, Dosage, DosageReader
from medner.rules.pack import RulePack
from medner.rules.quantities import Place
from medner.rules.sheet import SENTENCE, tail_at

_LONGEST_HEAD = 16
_LONGEST_FORM = 3
_JOINS = re.compile(
    r"""[ "“”()]* (?:\([^()]{1,16}\) | 执行一次)? [-~,\d]{0,5} [ "“”()]*
    (?P<joiner>[、,+/] | 以?及 | [和与] | 联合 | 加[入用]? | 配 | 入 | 溶于 | )
    [ "“”(]* (?:\[\w\w\])? (?:[\d.]+%)?""",
    re.VERBOSE,
)
_CLOSES_LIST = re.compile(r'["”等均]')


@dataclass(slots=True)
class Drug:
    """Places are in the whole text."""

    rows: list[int]
    """Of its name, and of a second name in brackets."""
    start: int
    name_end: int
    end: int = 0
    """Of its dosage."""
    dose: Amount | None = None
    strength: Amount | None = None
    frequency: Coded | None = None
    route: Coded | None = None
    joiner: str | None = None
    """What stands between it and the drug before it, if they are of one run."""

    def take(self, dosage: Dosage) -> None:
        """The dosage that was read from the end of its name."""
        at = self.name_end
        self.end = at + dosage.end
        if dosage.end:
            self.dose = dosage.dose and dosage.dose.moved(at)
            self.strength = dosage.strength and dosage.strength.moved(at)
            self.frequency = dosage.frequency and dosage.frequency.moved(at)
            self.route = dosage.route and dosage.route.moved(at)


def read_runs(batch: Batch, rules: RulePack) -> list[list[Drug]]:
    """Each drug with its dosage."""
    if not (drugs := _drugs(batch, rules)):
        return []
    reader, text = rules.compiled(DosageReader), batch.text.string
    injected = rules.compiled(_injected)
    runs: list[list[Drug]] = []
    previous: Drug | None = None
    lead: Coded | None = None  # the route before the run
    for drug, limit in zip(drugs, [*(drug.start for drug in drugs[1:]), len(text)], strict=True):
        drug.take(reader.after(tail_at(text, drug.name_end, SENTENCE, limit)))
        route = _read_before(text, drug, previous, reader)
        if route and previous and route.words[0] < previous.end:
            route = _settle_route_between(text, previous, route, lead)
        if previous and not route and (joined := _JOINS.fullmatch(text, previous.end, drug.start)):
            drug.joiner = joined["joiner"]
            runs[-1].append(drug)
        else:
            runs.append([drug])
            lead = route
        if lead and not drug.route:
            is_unfit = lead.code == "oral" and injected.search(text, drug.start, drug.name_end)
            drug.route = None if is_unfit else lead
        previous = drug
    for run in runs:
        if len(run) > 1:
            _share_backwards(text, run, rules.compiled(_solvent))
    return runs


def is_second_name(text: str, previous: Place | None, name: Place, rules: RulePack) -> bool:
    """Whether a drug only names the one before it again: 多西他赛注射液(泰索帝)120mg."""
    start, end = name
    if not previous or text[start - 1] != "(" or text[end] != ")":
        return False
    form = text[previous[1] : start - 1] if start - previous[1] <= _LONGEST_FORM + 1 else ","
    is_class = text[slice(*previous)].endswith(tuple(rules["drugs"]["class_endings"]))
    return (not form or form.isalpha()) and not is_class


def _drugs(batch: Batch, rules: RulePack) -> list[Drug]:
    starts, ends = batch.entities.spans.start.data, batch.entities.spans.end.data
    drugs: list[Drug] = []
    previous: Place | None = None
    for row in batch.are("drug").nonzero()[0].tolist():
        name = starts[row], ends[row]
        if previous and name[0] < previous[1]:  # It is nested.
            continue
        if is_second_name(batch.text.string, previous, name, rules):
            drugs[-1].rows.append(row)
        else:
            drugs.append(Drug([row], *name))
        previous = name
    return drugs


def _read_before(
    text: str, drug: Drug, previous: Drug | None, reader: DosageReader
) -> Coded | None:
    """Takes a dose that stands before the name, and gives the route there: 静推20mg甲."""
    origin = max(drug.start - _LONGEST_HEAD, previous.name_end if previous else 0)
    origin = max(origin, text.rfind("\n", origin, drug.start) + 1)
    before = reader.before(text[origin : drug.start])
    if before.dose and origin + before.dose.words[0] >= (previous.end if previous else 0):
        drug.dose = drug.dose or before.dose.moved(origin)
    return before.route and before.route.moved(origin)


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
        is_mixed |= later.joiner == "+" and bool(later.route and later.route.code == "inhaled")
        is_bare_list = later.joiner != "," and not (drug.dose or later.dose)
        is_common_route = later.route and later.route.code in ("oral", "intravenous")
        if is_for_all or is_mixed:
            drug.route, drug.frequency = later.route, later.frequency
        elif is_bare_list and is_common_route:
            drug.route = later.route


def _injected(rules: RulePack) -> re.Pattern[str]:
    return rules.regex("{drugs.injected}")


def _solvent(rules: RulePack) -> re.Pattern[str]:
    return rules.regex("{drugs.solvents}(?:注射液|溶液|液)?$")
