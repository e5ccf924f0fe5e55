"""Drugs that the tagger missed or cut, found by the order that follows them."""

import re
from collections.abc import Iterator

from medner.rules.drugs.dosage import Dosage, DosageReader
from medner.rules.layouts import Known, Layout, Name
from medner.rules.pack import RulePack
from medner.rules.quantities import one_of
from medner.rules.sheet import SENTENCE, tail_at
from medner.text.lexicon import Lexicon

_LATIN_UNITS = ("MG", "G", "ML", "UG", "ΜG", "U", "IU")
_OTHER_UNITS = ("万U", "万单位", "单位", "毫克", "克", "片", "粒", "#")
_RUN_ON = ("", "QD", "BID", "TID", "QN", "PO", "D", "IVGTT", "IH", "IM", "Q")
"""Latin that may follow a unit with no space between."""
_OF_THE_ORDER = re.compile("(?:[早中午晚]|首剂|每[次日天])$")
"""What the tagger may take for the end of a name."""
_REACH = 28


def find_ordered_drugs(layout: Layout, rules: RulePack) -> None:
    """A name vouches for itself before a dose and a frequency or route, or by its ending."""
    _drop_parts_of_orders(layout, rules)
    layout.add(_patent_medicines(layout, rules))
    text, (units, _) = layout.text, layout.find(rules.compiled(_dose_units))
    for start, end in zip(units.start.tolist(), units.end.tolist(), strict=True):
        last = start - (text[start - 1] == " ")
        if not text[last - 1].isdigit() or text.startswith("/L", end):
            continue
        first = max(last - _REACH, 0)
        dose = first + len(text[first:last].rstrip("0123456789."))
        name_end = dose - (text[dose - 1] in " :(,")
        named = layout.known("therapy", "test").last_in(name_end - 1, name_end)
        if named and named.end in (name_end, dose):
            if named.type == "drug" and (
                more := _OF_THE_ORDER.search(text, named.start + 2, named.end)
            ):
                layout.add([Name(named.start, more.start(), "drug")])
            continue
        name = rules.compiled(_Finder).before(text, dose, layout.known("drug"))
        if name and not layout.known("remedy").last_in(name.start, name.end):
            layout.add([name])


def _patent_medicines(layout: Layout, rules: RulePack) -> Iterator[Name]:
    """In a note's passage of TCM, 麝香保心丸 is tagged as a formula, though it is dispensed."""
    formulas, matches = layout.known("formula").spans, layout.batch.matches
    if len(formulas):
        listed = Known(matches, matches.is_type("drug"))
        forms = tuple(rules["drugs"]["manufactured_forms"])
        for start, end in zip(formulas.start.data, formulas.end.data, strict=True):
            is_made = listed.has(start, end) or layout.text.endswith(forms, start, end)
            if is_made and layout.is_in_note(start):
                yield Name(start, end, "drug")


def _drop_parts_of_orders(layout: Layout, rules: RulePack) -> None:
    """The tagger may take 纳肛 prn for a drug."""
    drugs, parts = layout.known("drug").spans, rules.compiled(_parts_of_orders)
    for start, end in zip(drugs.start.data, drugs.end.data, strict=True):
        if parts.issuperset(layout.text[start:end].split()):
            layout.noise.append((start, end))


def _parts_of_orders(rules: RulePack) -> frozenset[str]:
    return frozenset([*rules["routes"].words, *rules["frequencies"].words, "SIG"])


def _dose_units(_: RulePack) -> Lexicon:
    return Lexicon([*_OTHER_UNITS, *(unit + rest for unit in _LATIN_UNITS for rest in _RUN_ON)])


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
        return self._reader.after(tail_at(text, at, SENTENCE))
