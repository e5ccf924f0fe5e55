"""The relations of an entry's herb or acupoint: what it treats and does, and its names and foes."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.codes import character_class
from medner.entities import Annotations, Relations
from medner.rules.books.entries import Entries, Entry
from medner.rules.books.outline import Marks
from medner.rules.books.point_lists import relate_point_lists
from medner.rules.columns import holds, preceding
from medner.rules.pack import RulePack
from medner.spans import Spans, first_after, last_before

ORIGIN = "monograph"

_LABEL = re.compile("[【〔](?P<label>[^】〕]{1,3})[】〕]")
_ENDS_SENTENCE = character_class("。;\n○()【〔")
_ENDS_CLAUSE = character_class(",")
_ENDS_FORMULA = character_class("汤丸散丹饮膏")
_OPENING = 100
"""This near the name, a finding needs no verb to be an indication."""
_GAP_IN_LIST = 12
_REACH_OF_WARNING = 10
"""Since text without punctuation has no clauses."""


def relate_entries(batch: Batch, rules: RulePack) -> Annotations:
    groups = relate_point_lists(batch)
    if found := batch.reading(Entries):
        groups += _of_entries(found.entries, batch, rules)
    return Annotations(relations=tuple(group for group in groups if len(group.head)))


def _of_entries(entries: list[Entry], batch: Batch, rules: RulePack) -> list[Relations]:
    remedies = Marks(batch, "herb", "acupoint")
    heads = np.array([name_row(entry, remedies) for entry in entries])
    groups = []
    for type, (entry, tail) in uses_of(entries, batch, rules).items():
        is_named = heads[entry] >= 0
        groups.append(Relations(type, heads[entry][is_named], tail[is_named], ORIGIN))
    pairs: dict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
    for one, head in zip(entries, heads.tolist(), strict=True):
        if head >= 0:
            aliases = [row for alias in one.aliases for row in remedies.touching(*alias)]
            pairs["alias_of", ORIGIN] += [(alias, head) for alias in aliases]
            for kind, foe in _foes(one, batch.text.string, remedies, rules):
                pairs["incompatible_with", kind].append((head, foe))
    for (type, origin), rows in pairs.items():
        head_rows, tail_rows = np.array(rows, np.int64).reshape(-1, 2).T
        groups.append(Relations(type, head_rows, tail_rows, origin))
    return groups


def name_row(entry: Entry, remedies: Marks) -> int:
    """The entity that names an entry, or -1."""
    start, end = entry.name
    return next(iter(remedies.touching(start, end)), -1) if start < end else -1


def uses_of(entries: list[Entry], batch: Batch, rules: RulePack) -> dict[str, tuple[Ints, Ints]]:
    """By type of relation: entries, each beside the row of an effect or an indication of it."""
    bodies = Spans(*np.array([(entry.name[1], entry.end) for entry in entries]).T)
    asides, fields = _parts(entries, batch.text.string, rules)
    is_effect = batch.are("effect")
    rows = np.flatnonzero(is_effect | batch.are("indication"))
    starts = batch.entities.spans.start[rows]
    rows = rows[(bodies.containing(starts) >= 0) & (asides.containing(starts) < 0)]
    spans, is_effect = batch.entities.spans[rows], is_effect[rows]
    entry = bodies.containing(spans.start)

    has_verb, is_barred = _read_sentences(spans, bodies, batch, rules)
    is_placed = (spans.start < bodies.start[entry] + _OPENING) | spans.within(fields)
    is_given = ~is_barred & ~is_effect & (has_verb | is_placed)
    # A list goes on, through stops and brackets.
    opens_list = (spans.start - preceding(spans.end, 0) > _GAP_IN_LIST) | is_barred
    opens_list |= entry != preceding(entry, -1)
    list_start = last_before(spans.start[opens_list], spans.start)
    is_treated = (
        ~is_barred & ~is_effect & holds(Spans(list_start, spans.end), spans.start[is_given])
    )
    chosen = {"treats": is_treated, "has_effect": is_effect & ~is_barred}
    return {type: (entry[which], rows[which]) for type, which in chosen.items()}


def _read_sentences(
    spans: Spans, bodies: Spans, batch: Batch, rules: RulePack
) -> tuple[Mask, Mask]:
    """Which terms follow a verb such as 治, and which are in a warning or said of a formula."""
    at, size = bodies.positions(), len(batch.text)
    codes, words = batch.text.codes[at], rules["use_words"]
    found, word = words.lexicon.longest(codes)
    verbs, cautions = (at[found.start[words.among(name)[word]]] for name in ("giving", "cautions"))
    stops, commas = at[_ENDS_SENTENCE[codes]], at[_ENDS_CLAUSE[codes]]
    floor = bodies.start[bodies.containing(spans.start)]
    start = np.maximum(last_before(stops, spans.start), floor)
    end = first_after(stops, spans.start, size)

    verb, caution = last_before(verbs, spans.start - 1), last_before(cautions, spans.start)
    has_verb = verb >= start
    # In 治头痛,虚者忌之 the warning is of its own clause alone.
    clause_end = np.minimum(first_after(commas, spans.start, size), end)
    is_warned = (caution >= start) & (caution > verb - 4)
    reach = np.where(has_verb, np.minimum(clause_end, spans.end + _REACH_OF_WARNING), end)
    is_warned |= holds(Spans(spans.end, reach), cautions)
    # A name without its form, such as 补中益气, may be an effect.
    formulas = batch.entities.spans.end[batch.are("formula")] - 1
    formulas = np.sort(formulas[_ENDS_FORMULA[batch.text.codes[formulas]]])
    return has_verb, is_warned | holds(Spans(start, end), formulas)


def _parts(entries: list[Entry], text: str, rules: RulePack) -> list[Spans]:
    """Those under a label such as 【集解】, and those under one such as 【主治】."""
    found: list[tuple[str, int, int]] = []
    for entry in entries:
        labels = [*_LABEL.finditer(text, entry.name[1], entry.end)]
        ends = [*(label.start() for label in labels[1:]), entry.end]
        found += [(one["label"], one.start(), end) for one, end in zip(labels, ends, strict=False)]
    words = rules["monograph_words"]
    parts = ([at for label, *at in found if label in words[kind]] for kind in ("asides", "uses"))
    return [Spans(*np.array(part, np.int64).reshape(-1, 2).T) for part in parts]


def _foes(entry: Entry, text: str, remedies: Marks, rules: RulePack) -> Iterator[tuple[str, int]]:
    """畏, 恶 or 反, and the list of herbs right after it."""
    if entry.type != "herb":
        return
    for cue in rules.compiled(_foe).finditer(text, entry.name[1], entry.end):
        at = cue.end()
        while end := remedies.end_of(at):
            yield rules["incompatibilities"].name_of[cue[0]], remedies.touching(at, end)[0]
            at = end + (text[end] in "、及 ")


def _foe(rules: RulePack) -> re.Pattern[str]:
    return rules.regex("{incompatibilities}")
