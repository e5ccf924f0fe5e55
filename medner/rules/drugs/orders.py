"""Drugs that the tagger missed or cut, found by the order that follows them."""

import re

import numpy as np

from medner.batch import Batch
from medner.codes import character_class
from medner.rules.drugs.dosage import Dosage, DosageReader
from medner.rules.layouts import Known, Name, in_notes, with_names
from medner.rules.pack import RulePack
from medner.rules.quantities import one_of
from medner.rules.tails import DIGITS
from medner.spans import is_at, runs
from medner.text.lexicon import Lexicon

_IN_NUMBER = character_class("0123456789.")
_SEPARATORS = character_class(" :(,")
_DOSE_UNITS = (
    "MG",
    "G",
    "ML",
    "UG",
    "ΜG",
    "U",
    "IU",
    "万U",
    "万单位",
    "单位",
    "毫克",
    "克",
    "片",
    "粒",
    "#",
)
_RUN_ON = ("QD", "BID", "TID", "QN", "PO", "D", "IVGTT", "IH", "IM", "Q")
"""Latin that may follow a unit with no space between."""
_REACH = 28
_TAIL = re.compile(r"[^。;\n]{0,60}")


def add_ordered_drugs(batch: Batch, rules: RulePack) -> Batch:
    """A name vouches for itself before a dose and a frequency or route, or by its ending."""
    doses = _doses_without_a_drug(batch, rules)
    if not doses:
        return batch
    finder = rules.compiled(_Finder)
    drugs = Known(batch.entities, batch.are("drug"))
    remedies = Known(batch.entities, batch.are("remedy"))
    names = [finder.before(batch.text.string, at, drugs) for at in doses]
    return with_names(batch, [n for n in names if n and not remedies.last_in(*n[:2])], "drug")


def _doses_without_a_drug(batch: Batch, rules: RulePack) -> list[int]:
    if batch.is_tcm.all():
        return []
    codes = batch.text.codes
    units, _ = rules.compiled(_dose_units).longest(codes)
    last_digit = units.start - 1 - (codes[units.start - 1] == ord(" "))
    is_concentration = (codes[units.end] == ord("/")) & (
        codes.take(units.end + 1, mode="clip") == ord("L")
    )
    last_digit = last_digit[DIGITS[codes[last_digit]] & (last_digit >= 0) & ~is_concentration]
    if not len(last_digit):
        return []
    numbers = runs(_IN_NUMBER.take(codes))
    starts = numbers.start[numbers.containing(last_digit)]
    named = np.sort(batch.entities.spans.end[batch.are("therapy", "test")])
    is_named = is_at(starts, named) | is_at(starts - _SEPARATORS[codes[starts - 1]], named)
    return starts[~is_named & in_notes(batch, starts)].tolist()


def _dose_units(_: RulePack) -> Lexicon:
    return Lexicon(
        [*_DOSE_UNITS, *(f"{unit}{rest}" for unit in _DOSE_UNITS[:7] for rest in _RUN_ON)]
    )


class _Finder:
    def __init__(self, rules: RulePack) -> None:
        words = rules["drugs"]
        leads = [
            *words["order_openers"],
            *(word for word in rules["routes"].words if not word.isascii()),
        ]
        openers = one_of(word[::-1] for word in leads)
        forms = one_of(word[::-1] for word in words["forms"])
        times = one_of(word[::-1] for word in (*words["times_of_day"], *words["daily_totals"]))
        # Read backwards from the dose.
        self._name = re.compile(
            rf"""(?:[ :(] | 次[每一] | 格规 | {times} | \)[^()]{{1,12}}\()*+
            (?P<name>(?P<form>{forms})? (?:(?!{openers})[一-鿿A-Z-] | \d++(?=[A-Z])){{2,20}}+)""",
            re.VERBOSE,
        )
        self._no_name = rules.regex(r"{drugs.not_in_names}|^{frequencies}$|^D\d")
        self._reader = rules.compiled(DosageReader)

    def before(self, text: str, dose: int, drugs: Known) -> Name | None:
        first = max(dose - _REACH, 0)
        if not (found := self._name.match(text[first:dose][::-1])):
            return None
        start, end = dose - found.end("name"), dose - found.start("name")
        tagged = drugs.last_in(start, dose)
        if tagged and (tagged.end >= end or self._order(text, tagged.end).dose):
            return None
        start = tagged.start if tagged else start
        is_unit = text[start - 1].isdigit() and text[start].isascii()
        if is_unit or self._no_name.search(text[start:end]):
            return None
        order = self._order(text, end)
        is_ordered = order.frequency or order.route or (tagged and end - tagged.end <= 3)
        if not (order.dose or order.strength) or not (is_ordered or found["form"]):
            return None
        # What follows a tagged name belongs to it only if it is short or a dosage form.
        if tagged and not found["form"] and end - tagged.end > 3:
            return None
        return Name(start, end, "drug")

    def _order(self, text: str, at: int) -> Dosage:
        found = _TAIL.match(text, at)
        return self._reader.after(found[0] if found else "")
