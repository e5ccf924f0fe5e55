"""Where a name's edges differ from the tagger's: the layout's stand only if it spaces them out."""

from dataclasses import replace

import numpy as np

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.codes import character_class
from medner.entities import Entities, Origin
from medner.entity_types import standard_type
from medner.rules.columns import NONE, pick
from medner.rules.prescriptions.lists import Herbs
from medner.rules.prescriptions.names import Names
from medner.rules.prescriptions.page import Page
from medner.spans import Spans, in_order, is_at, runs

_JOINS_NAMES = character_class("加去")


def settle_herbs(page: Page, entities: Entities, herbs: Herbs) -> Herbs:
    """Ingredients, and of the other dosed herbs those that the tagger found."""
    tagged = page.spans(entities, "herb")
    is_tagged = herbs.spans.overlaps(tagged)
    in_formula = herbs.spans.overlaps(page.spans(entities, "formula"))
    is_listed = (herbs.list != NONE) & ~in_formula
    spans = _prefer(tagged, herbs.spans, unless=herbs.is_spaced_out)
    herbs = replace(herbs, spans=spans)[is_tagged | is_listed | herbs.is_spaced_out]
    return herbs[herbs.spans.is_outermost()]


def settle_formulas(page: Page, batch: Batch, names: Names) -> tuple[Spans, Mask]:
    """The edges of each name, and which names are entities even if they head no list.

    In running text the tagger knows best where a name starts (宜仲景桂枝汤), unless what it has
    left out is a part of the name (附子泻心汤, 白虎加桂枝汤).
    """
    spans, tagged = names.spans, page.spans(batch.entities, "formula")
    tagged = tagged[is_at(tagged.end, spans.end) & (spans.containing(tagged.start) != NONE)]
    trimmed = _prefer(tagged, spans, unless=names.is_spaced_out)

    known = page.spans(batch.matches, "formula")
    known = known[is_at(known.end, spans.end) & (known.length > 2)]
    known_start = _prefer(known, trimmed, unless=~spans.overlaps(known)).start
    herbs = in_order(page.spans(batch.matches, "herb"), page.spans(batch.entities, "herb"))
    is_herbs = ~Spans(spans.start, trimmed.start).overlaps(runs(~herbs.mask(len(page))))
    is_compound = _JOINS_NAMES[page.body[trimmed.start - 1]] & (trimmed.start - spans.start > 2)
    is_whole = is_herbs | is_compound & names.is_prescribed
    start = np.where(is_whole, spans.start, np.minimum(trimmed.start, known_start))

    findings = page.spans(batch.entities, *batch.types.names("finding"))
    is_sure = names.has_form & (spans.overlaps(page.headings) | is_whole & (start < trimmed.start))
    is_sure |= names.is_prescribed & ~spans.overlaps(findings)
    # A known name that the tagger has clipped, or read as its herbs, counts from its own start.
    is_known = names.has_form & spans.overlaps(known)
    start = np.where(is_known & ~is_sure & ~spans.overlaps(tagged), known_start, start)
    return Spans(np.maximum(start, spans.start), trimmed.end), is_sure | is_known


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
    if is_kept.all() and not any(map(len, added)):
        return batch
    return batch.keep(is_kept).add(Entities.concat(*added))


def rows_at(entities: Entities, spans: Spans, type: str) -> Ints:
    """The entity of one type that has exactly each span, or NONE."""
    rows = np.flatnonzero(entities.is_type(type))
    keys = entities.spans.start[rows] << 32 | entities.spans.end[rows]
    order = np.argsort(keys, kind="stable")
    wanted = spans.start << 32 | spans.end
    found = np.searchsorted(keys[order], wanted)
    is_exact = pick(keys[order], found, NONE) == wanted
    return np.where(is_exact, pick(rows[order], found, NONE), NONE)
