"""From the prescriptions of a batch to columns, attributes and relations of its entities."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Ints
from medner.batch import Batch
from medner.codes import to_string, to_strings
from medner.entities import Annotations, Relations
from medner.rules.columns import NONE, following, is_among, pick, take
from medner.rules.pack import RulePack
from medner.rules.patterns import NUMERALS, any_of, read_number
from medner.rules.prescriptions.reading import Prescriptions
from medner.rules.prescriptions.settling import rows_at
from medner.rules.prescriptions.systems import SYSTEM_NAMES, TENTHS, UNKNOWN, dose_systems
from medner.rules.treats.relations import find_treats
from medner.spans import first_after

# 以上三味 speaks of a part of a list.
STATED_COUNT = re.compile(f"[上右](?<![以已]上)件?药?([{NUMERALS}]+)味")
_REACH_OF_COUNT = 300


def annotate_prescriptions(batch: Batch, rules: RulePack) -> Annotations:
    """Doses, preparations, counts, `contains` and `treats`."""
    found = batch.reading(Prescriptions)
    if found is None:
        return Annotations()
    heads = rows_at(batch.entities, found.heads, "formula")
    annotations = Annotations(relations=find_treats(batch, found, rules, heads))
    if not len(found.herbs.spans):
        return annotations
    herbs = rows_at(batch.entities, found.herbs.spans, "herb")
    return (
        annotations | _of_herbs(batch, rules, found, herbs) | _of_lists(batch, found, heads, herbs)
    )


def _of_herbs(batch: Batch, rules: RulePack, found: Prescriptions, rows: Ints) -> Annotations:
    text, herbs, remarks = batch.text, found.herbs, found.remarks

    # The source's own characters, without the line wraps between them.
    written = to_strings(text.source_codes[text.source_index], remarks.doses())
    prefixed = f"^(?P<prefix>{any_of(rules['herb_notes']['prefixes'])}).."
    prefix = pc.struct_field(pc.extract_regex(text.terms(herbs.written), prefixed), 0)
    system = dose_systems(found)
    is_in_tenths = pa.array(system == TENTHS)
    values = (remarks.said(name, herbs.dose, pa.float64()) for name in ("value_in_tenths", "value"))
    unit = remarks.said("unit", herbs.dose, pa.string())
    system[~is_among(unit, "分")] = UNKNOWN
    columns = {
        "value": pc.if_else(is_in_tenths, *values),
        "value_text": take(written, herbs.dose),
        "unit": unit,
    }
    attributes = {
        "dose_parts": remarks.said("parts", herbs.dose, pa.string()),
        "dose_system": pa.array(SYSTEM_NAMES, pa.string()).take(system),
        "preparation": pc.coalesce(
            remarks.said("preparation", herbs.preparation, pa.string()), prefix
        ),
    }
    return Annotations(_spread(columns, rows, batch), _spread(attributes, rows, batch))


def _of_lists(batch: Batch, found: Prescriptions, heads: Ints, herbs: Ints) -> Annotations:
    head = pick(heads, found.herbs.list, NONE)
    is_whole = (head != NONE) & (herbs != NONE) & ~found.is_adjunct
    contains = Relations("contains", head[is_whole], herbs[is_whole])
    is_derived = np.isin(np.arange(len(heads)), [*found.derivations])
    counts = {
        "ingredients": pa.array(found.sizes, mask=is_derived).cast(pa.string()),
        "stated_ingredients": _stated_counts(found).cast(pa.string()),
    }
    return Annotations(
        attributes=_spread(counts, heads, batch),
        relations=(contains,) if len(contains.head) else (),
    )


def _stated_counts(found: Prescriptions) -> pa.Array:
    """The number in the 上七味 after each list, where there is one before the next list."""
    page, lists = found.page, found.lists
    limit = np.minimum(following(lists.start, len(page)), lists.end + _REACH_OF_COUNT)
    limit = np.minimum(limit, first_after(page.breaks, lists.end, len(page)))
    body = to_string(page.body)
    bounds = zip(lists.end.tolist(), limit.tolist(), strict=True)
    statements = (STATED_COUNT.search(body, start, end) for start, end in bounds)
    return pa.array([match and read_number(match[1]) for match in statements], pa.int64())


def _spread(columns: dict[str, pa.Array], rows: Ints, batch: Batch) -> dict[str, pa.Array]:
    """Columns with a row for each entity, from columns that speak of `rows` alone."""
    source = np.full(len(batch.entities) + 1, NONE)
    source[rows] = np.arange(len(rows))
    return {name: take(values, source[:-1]) for name, values in columns.items()}
