"""Where a name's edges differ from the tagger's: the layout's stand only if it spaces them out."""

from dataclasses import replace

import numpy as np

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.entities import Entities, Origin
from medner.entity_types import standard_type
from medner.rules.prescriptions.lists import Herbs
from medner.rules.prescriptions.names import Names
from medner.rules.prescriptions.page import NONE, Page
from medner.spans import Spans, in_order, is_at


def settle_herbs(page: Page, entities: Entities, herbs: Herbs) -> Herbs:
    """Ingredients, and of the other dosed herbs those that the tagger found."""
    tagged = page.spans(entities, "herb")
    is_tagged = herbs.spans.overlaps(tagged)
    in_formula = herbs.spans.overlaps(page.spans(entities, "formula"))
    is_listed = (herbs.list != NONE) & ~in_formula
    spans = _prefer(tagged, herbs.spans, unless=herbs.is_spaced_out)
    herbs = replace(herbs, spans=spans)[is_tagged | is_listed | herbs.is_spaced_out]
    return herbs[herbs.spans.is_outermost()]


def settle_formulas(page: Page, entities: Entities, names: Names) -> Spans:
    """In running text the tagger knows best where a name starts: 宜仲景桂枝汤."""
    tagged = page.spans(entities, "formula")
    is_ending = is_at(tagged.end, names.spans.end) & (names.spans.containing(tagged.start) != NONE)
    return _prefer(tagged[is_ending], names.spans, unless=names.is_spaced_out)


def _prefer(tagged: Spans, spans: Spans, *, unless: Mask) -> Spans:
    """Each span, or in its place the last of `tagged` that overlaps it."""
    if not len(tagged):
        return spans
    other = tagged[np.searchsorted(tagged.start, spans.end) - 1]
    yields = spans.overlaps(tagged) & ~unless
    return Spans(np.where(yields, other.start, spans.start), np.where(yields, other.end, spans.end))


def with_names(batch: Batch, herbs: Spans, formulas: Spans) -> Batch:
    """The batch with these in the place of all entities that overlap them, unless they agree."""
    entities = batch.entities
    # A user's model may have its own labels for the two types.
    labels = {standard_type(n): n for n in entities.type_names if n != standard_type(n)}
    is_kept = ~entities.spans.overlaps(in_order(herbs, formulas))
    added = []
    for name, spans in (("herb", herbs), ("formula", formulas)):
        rows = rows_at(entities, spans, name)
        is_kept[rows[rows != NONE]] = True
        added.append(Entities.of(spans[rows == NONE], 0, [labels.get(name, name)], Origin.RULE))
    return batch.keep(is_kept).add(Entities.concat(*added))


def rows_at(entities: Entities, spans: Spans, type: str) -> Ints:
    """The entity of one type that has exactly each span, or NONE."""
    rows = np.flatnonzero(entities.is_type(type))
    keys = entities.spans.start[rows] << 32 | entities.spans.end[rows]
    order = np.argsort(keys, kind="stable")
    wanted = spans.start << 32 | spans.end
    found = np.searchsorted(keys[order], wanted)
    is_exact = np.append(keys[order], -1)[found] == wanted
    return np.where(is_exact, np.append(rows[order], NONE)[found], NONE)
