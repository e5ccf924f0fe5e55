"""From the prescriptions of a batch to columns, attributes and relations of its entities."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Ints
from medner.batch import Batch
from medner.entities import Annotations, Relations
from medner.rules.columns import NONE, first_in, following, pick, take
from medner.rules.pack import RulePack
from medner.rules.patterns import NUMERALS, read_number
from medner.rules.prescriptions.page import Page
from medner.rules.prescriptions.reading import Prescriptions
from medner.rules.prescriptions.settling import rows_at
from medner.rules.prescriptions.systems import SYSTEM_NAMES, TENTHS, UNKNOWN, dose_systems
from medner.rules.treats.relations import find_treats
from medner.schemas import NUMBER, STRING
from medner.spans import Spans, first_after

# 以上三味 speaks of a part of a list.
_STATED_COUNT = re.compile(f"[上右](?<![以已]上)件?药?([{NUMERALS}]+)味")
_LONGEST_COUNT = 8
_REACH_OF_COUNT = 300


def annotate_prescriptions(batch: Batch, rules: RulePack) -> Annotations:
    """Doses, preparations, counts, `contains` and `treats`."""
    found = batch.reading(Prescriptions)
    if found is None:
        return Annotations()
    heads = rows_at(batch.entities, found.heads, "formula")
    annotations = Annotations(relations=find_treats(batch, found, heads))
    if not len(found.herbs.spans):
        return annotations
    herbs = rows_at(batch.entities, found.herbs.spans, "herb")
    annotations |= _of_herbs(batch, rules, found, herbs)
    return annotations | _of_lists(batch, found, heads, herbs)


def _of_herbs(batch: Batch, rules: RulePack, found: Prescriptions, rows: Ints) -> Annotations:
    herbs, remarks, herb = found.herbs, found.remarks, _source_rows(batch, rows)
    dose = pick(herbs.dose, herb, NONE)
    value, in_tenths, unit, parts = remarks.said(
        dose, value=NUMBER, value_in_tenths=NUMBER, unit=STRING, parts=STRING
    )
    system = pick(dose_systems(found), herb, UNKNOWN)
    is_in_fen = np.array([unit == "分" for unit in remarks.readings["unit"]], np.bool_)
    shown_system = np.where(pick(is_in_fen[remarks.wording], dose, False), system, UNKNOWN)
    (preparation,) = remarks.said(pick(herbs.preparation, herb, NONE), preparation=STRING)
    prefixes = take(_prefixes(found, rules), herb)
    return Annotations(
        columns={
            "value": pc.if_else(pa.array(system == TENTHS), in_tenths, value),
            "value_text": take(found.page.as_written(remarks.doses()), dose),
            "unit": unit,
        },
        attributes={
            "dose_parts": parts,
            "dose_system": pa.array(SYSTEM_NAMES, STRING).take(shown_system),
            "preparation": pc.coalesce(preparation, prefixes),
        },
    )


def _prefixes(found: Prescriptions, rules: RulePack) -> pa.Array:
    """The 炙 of 炙甘草, but not the 生 of 生姜."""
    table, written = rules["herb_notes"], found.herbs.written
    is_prefix, prefix = np.append(table.among("prefixes"), False), np.full(len(written), NONE)
    for length in range(1, max(map(len, table["prefixes"])) + 1):
        word = table.lexicon.lookup(found.page.body, Spans(written.start, written.start + length))
        prefix = np.where(is_prefix[word] & (written.length >= length + 2), word, prefix)
    return take(pa.array(table.words, STRING), prefix)


def _of_lists(batch: Batch, found: Prescriptions, heads: Ints, herbs: Ints) -> Annotations:
    head = pick(heads, found.herbs.list, NONE)
    is_whole = (head != NONE) & (herbs != NONE) & ~found.is_adjunct
    contains = Relations("contains", head[is_whole], herbs[is_whole])
    is_derived = np.isin(np.arange(len(heads)), [*found.derivations])
    counts = {
        "ingredients": pa.array(found.sizes, mask=is_derived),
        "stated_ingredients": _stated_counts(found),
    }
    prescription = _source_rows(batch, heads)
    return Annotations(
        attributes={name: take(count.cast(STRING), prescription) for name, count in counts.items()},
        relations=(contains,) if len(contains.head) else (),
    )


def _stated_counts(found: Prescriptions) -> pa.Array:
    """The number in the 上七味 after each list, where there is one before the next list."""
    page, lists = found.page, found.lists
    limit = np.minimum(following(lists.start, len(page)), lists.end + _REACH_OF_COUNT)
    limit = np.minimum(limit, first_after(page.breaks, lists.end, len(page)))
    statements = stated_counts(page)
    row = first_in(Spans(lists.end, limit), np.fromiter(statements, np.int64))
    return take(pa.array(statements.values(), pa.int64()), row)


def stated_counts(page: Page) -> dict[int, float | None]:
    """The number of each 上七味 outside brackets, by its place."""
    ends = np.flatnonzero(page.body == ord("味")) + 1
    text, starts = page.text.string, np.maximum(ends - _LONGEST_COUNT, 0)
    bounds = zip(starts.tolist(), ends.tolist(), strict=True)
    matches = (_STATED_COUNT.search(text, start, end) for start, end in bounds)
    return {match.start(): read_number(match[1]) for match in matches if match}


def _source_rows(batch: Batch, entities: Ints) -> Ints:
    """For each entity of the batch, its row among `entities`, or NONE."""
    rows = np.full(len(batch.entities) + 1, NONE)
    rows[entities] = np.arange(len(entities))
    return rows[:-1]
