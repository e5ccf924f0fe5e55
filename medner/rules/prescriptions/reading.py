"""The two steps that prescriptions add to the rules: settle the entities, then annotate them."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Ints
from medner.batch import Batch
from medner.entities import Annotations, Entities, Origin, Relations, standard_type
from medner.rules.pack import RulePack
from medner.rules.patterns import NUMERALS, any_of, read_number
from medner.rules.prescriptions.doses import Remarks
from medner.rules.prescriptions.indications import find_indications
from medner.rules.prescriptions.items import NONE
from medner.rules.prescriptions.lists import Herbs, find_lists
from medner.rules.prescriptions.names import find_heads, find_names
from medner.rules.prescriptions.page import Page, first_after, in_order, is_among
from medner.rules.prescriptions.tokens import Tokenizer
from medner.spans import Spans
from medner.text.codes import to_string, to_strings

STATED_COUNT = re.compile(f"[上右](?<![以已][上右])件?药?([{NUMERALS}]+)味")
_REACH_OF_COUNT = 300


@dataclass(frozen=True, slots=True)
class Prescriptions:
    """What was read from a batch, by place in its text."""

    page: Page
    lists: Spans
    heads: Spans
    """The name of each list. It is empty where the list has none."""
    herbs: Herbs
    remarks: Remarks

    @property
    def sizes(self) -> Ints:
        """The number of ingredients in each list."""
        return np.bincount(self.herbs.list[self.herbs.list != NONE], minlength=len(self.lists))


def add_prescriptions(batch: Batch, rules: RulePack) -> tuple[Batch, Prescriptions | None]:
    """Read the prescriptions, and add or repair the entities that their layout vouches for."""
    if not batch.tcm_sentences.any():
        return batch, None
    page = Page(batch)
    tokens = rules.compiled(Tokenizer)(page, batch)
    names = find_names(page, batch, rules["formula_cues"])
    herbs, lists = find_lists(page, tokens, names.spans[names.has_form])
    head = find_heads(page, names, lists, tokens.cues("directions"))

    is_formula = names.is_prescribed | names.spans.overlaps(page.headings)
    is_formula[head[head != NONE]] = True
    formulas = names.spans[is_formula & ~names.spans.overlaps(herbs.spans)]
    heads = Spans(np.append(names.spans.start, 0)[head], np.append(names.spans.end, 0)[head])
    batch = replace(batch, entities=_settle(batch.entities, herbs.spans, formulas))
    return batch, Prescriptions(page, lists, heads, herbs, tokens.remarks)


def annotate_prescriptions(
    batch: Batch, rules: RulePack, found: Prescriptions | None, known: Annotations
) -> Annotations:
    """Doses, preparations, counts, `contains` and `treats`. `known` says what is denied."""
    if found is None or not len(batch.entities):
        return Annotations()
    entities, herbs = batch.entities, found.herbs
    herb_rows = _rows_at(entities, herbs.spans, "herb")
    head_rows = _rows_at(entities, found.heads, "formula")
    owner = np.append(head_rows, NONE)[herbs.list]
    contains = Relations("contains", owner[owner != NONE], herb_rows[owner != NONE])

    is_denied = np.zeros(len(entities), np.bool_)
    for column, value in (("assertion", "absent"), ("subject", "family")):
        if column in known.columns:
            is_denied |= is_among(known.columns[column], value)
    treats = find_indications(
        found.page,
        entities,
        rules["indication_cues"],
        lists=found.lists,
        heads=head_rows,
        is_denied=is_denied,
    )

    def spread(values: pa.Array, source: Ints, rows: Ints) -> pa.Array:
        """A column that holds `values[source]` at `rows`. NONE in either gives no value."""
        index = np.full(len(entities) + 1, NONE)
        index[rows] = source
        return values.take(pa.array(index[:-1], mask=index[:-1] == NONE))

    def of_herbs(field: str, remark: Ints, type: pa.DataType) -> pa.Array:
        values = pa.array([getattr(reading, field) for reading in found.remarks.readings], type)
        return spread(values, np.append(found.remarks.wording, NONE)[remark], herb_rows)

    # The source's own characters, without the line wraps between them.
    written = to_strings(batch.text.source_codes[batch.text.source_index], found.remarks.doses())
    prefixed = f"^(?P<prefix>{any_of(rules['herb_notes']['prefixes'])}).."
    prefixes = pc.struct_field(pc.extract_regex(batch.text.terms(herbs.spans), prefixed), 0)
    every_list = np.arange(len(found.lists))
    return Annotations(
        columns={
            "value": of_herbs("value", herbs.dose, pa.float64()),
            "value_text": spread(written, herbs.dose, herb_rows),
            "unit": of_herbs("unit", herbs.dose, pa.string()),
        },
        attributes={
            "dose_parts": of_herbs("parts", herbs.dose, pa.string()),
            "preparation": pc.coalesce(
                of_herbs("preparation", herbs.preparation, pa.string()),
                spread(prefixes, np.arange(len(herb_rows)), herb_rows),
            ),
            "ingredients": spread(pa.array(found.sizes).cast(pa.string()), every_list, head_rows),
            "stated_ingredients": spread(_stated_counts(found), every_list, head_rows),
        },
        relations=tuple(group for group in (contains, treats) if len(group.head)),
    )


def _settle(entities: Entities, herbs: Spans, formulas: Spans) -> Entities:
    """The entities with these in the place of all that overlap them. One that agrees stays."""
    # A user's model may have its own labels for the two types.
    labels = {
        standard_type(name): name for name in entities.type_names if name != standard_type(name)
    }
    is_kept = ~entities.spans.overlaps(in_order(herbs, formulas))
    added = []
    for name, spans in (("herb", herbs), ("formula", formulas)):
        rows = _rows_at(entities, spans, name)
        is_kept[rows[rows != NONE]] = True
        added.append(Entities.of(spans[rows == NONE], 0, [labels.get(name, name)], Origin.RULE))
    return Entities.merge(entities[is_kept], *added)


def _rows_at(entities: Entities, spans: Spans, type: str) -> Ints:
    """The entity of one type that has exactly each span, or NONE."""
    rows = np.flatnonzero(entities.is_type(type))
    keys = entities.spans.start[rows] << 32 | entities.spans.end[rows]
    order = np.argsort(keys, kind="stable")
    wanted = spans.start << 32 | spans.end
    found = np.searchsorted(keys[order], wanted)
    return np.where(
        np.append(keys[order], -1)[found] == wanted, np.append(rows[order], NONE)[found], NONE
    )


def _stated_counts(found: Prescriptions) -> pa.Array:
    """The number in the 上七味 after each list, where there is one before the next list."""
    page, lists = found.page, found.lists
    limit = np.minimum(np.append(lists.start, len(page))[1:], lists.end + _REACH_OF_COUNT)
    limit = np.minimum(limit, first_after(page.breaks, lists.end, len(page)))
    body = to_string(page.body)
    bounds = zip(lists.end.tolist(), limit.tolist(), strict=True)
    statements = (STATED_COUNT.search(body, start, end) for start, end in bounds)
    counts = [statement and read_number(statement[1]) for statement in statements]
    return pa.array(counts, pa.int64()).cast(pa.string())
