"""Where a name's edges differ from the tagger's: the layout's stand only if it spaces them out."""

import re
from dataclasses import replace

import numpy as np

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.codes import SPACE, character_class
from medner.entities import Entities, Origin
from medner.entity_types import standard_type
from medner.rules.columns import NONE, holds, pick
from medner.rules.pack import RulePack
from medner.rules.prescriptions.lists import Herbs
from medner.rules.prescriptions.names import Names
from medner.rules.prescriptions.page import FINDINGS, Page
from medner.spans import Spans, count_before, in_order, is_at
from medner.text.lexicon import MISSING

_JOINS_NAMES = character_class("加去")


def settle_herbs(page: Page, rules: RulePack, herbs: Herbs, prefixes: Spans) -> Herbs:
    """Ingredients, and of the other dosed herbs those that the tagger found."""
    spans, tagged = herbs.spans, page.tagged("herb")
    is_kept = spans.overlaps(tagged) | herbs.is_spaced_out
    is_new = ~is_kept & (herbs.list != NONE) & ~spans.overlaps(page.tagged("formula"))
    is_kept[is_new] = _look_like_names(page, rules, spans[is_new])

    # 炙甘草 is one name, even where the tagger has left out the 炙.
    theirs = _prefer(tagged, spans, unless=herbs.is_spaced_out)
    is_prefixed = _are_covered(Spans(spans.start, theirs.start), prefixes)
    is_prefixed |= (theirs.end == spans.end) & spans.within(page.known("herb"))
    is_prefixed &= theirs.start > spans.start
    spans = Spans(np.where(is_prefixed, spans.start, theirs.start), theirs.end)
    herbs = replace(herbs, spans=spans)[is_kept]
    return herbs[herbs.spans.is_outermost()]


def _look_like_names(page: Page, rules: RulePack, spans: Spans) -> Mask:
    """Between the herbs of running text there also stand steps and sizes: 绵裹一丸, 长三寸."""
    prose, terms = rules.compiled(_prose), page.text.terms(spans).to_pylist()
    is_plain = np.array([len(term) > 1 and not prose.search(term) for term in terms], np.bool_)
    return is_plain | spans.within(page.known("herb"))


def _prose(rules: RulePack) -> re.Pattern[str]:
    return rules.regex("{frames.prose}")


def settle_formulas(page: Page, rules: RulePack, names: Names) -> tuple[Spans, Mask]:
    """The edges of each name, and which names are entities even if they head no list.

    In running text the tagger knows best where a name starts (宜仲景桂枝汤), unless what it has
    left out is a part of the name (附子泻心汤, 白虎加桂枝汤).
    """
    spans, tagged = names.spans, page.tagged("formula")
    is_agreed = (
        is_at(spans.start, tagged.start) & spans.within(tagged) & is_at(spans.end, tagged.end)
    )
    if is_agreed.all():
        return spans, is_agreed
    tagged = tagged[is_at(tagged.end, spans.end) & (spans.containing(tagged.start) != NONE)]
    theirs = _prefer(tagged, spans, unless=is_agreed)
    left_out = Spans(spans.start, theirs.start)
    is_aside = _are_asides(page, rules, left_out) & (theirs.length > 2)
    start = np.where(names.is_spaced_out & ~is_aside, spans.start, theirs.start)
    left_out = Spans(spans.start, start)

    known = page.known("formula")
    known = known[is_at(known.end, spans.end) & (known.length > 2)]
    is_known = spans.overlaps(known)
    known_start = _prefer(known, Spans(start, spans.end), unless=~is_known).start
    is_compound = _JOINS_NAMES[page.body[start - 1]] & (left_out.length > 2) & names.is_prescribed
    herbs = in_order(page.known("herb"), page.tagged("herb"))
    is_whole = is_compound | _are_covered(left_out, herbs)
    start = np.where(is_whole, spans.start, np.minimum(start, known_start))

    is_title = spans.overlaps(page.headings) & ~spans.within(page.tagged("herb"))
    is_sure = names.has_form & (is_title | is_whole & (left_out.length > 0))
    is_sure |= names.is_prescribed & ~spans.overlaps(page.tagged(*FINDINGS))
    # A known name that the tagger has clipped, or read as its herbs, counts from its own start.
    is_known &= names.has_form
    start = np.where(is_known & ~is_sure & ~spans.overlaps(tagged), known_start, start)
    return Spans(np.maximum(start, spans.start), spans.end), is_agreed | is_sure | is_known


def _are_asides(page: Page, rules: RulePack, words: Spans) -> Mask:
    """Which words at the start of a title are no part of its name: 局方, 东垣, 治口臭."""
    is_credit = rules["quoted_books"].lexicon.lookup(page.body, words) != MISSING
    is_use = (page.body[words.start] == ord("治")) & (words.length > 2)
    return is_credit | is_use | (page.body[words.end - 1] == SPACE)


def _are_covered(spans: Spans, others: Spans) -> Mask:
    """Which spans have no character outside the sorted `others`. An empty one has none."""
    places = Spans(spans.start, np.maximum(spans.start, spans.end)).positions()
    return ~holds(spans, places[~Spans(places, places + 1).within(others)])


def _prefer(tagged: Spans, spans: Spans, *, unless: Mask) -> Spans:
    """Each span, or in its place the last of `tagged` that overlaps it."""
    if not len(tagged):
        return spans
    other = tagged[count_before(tagged.start, spans.end) - 1]
    yields = spans.overlaps(tagged) & ~unless
    return Spans(np.where(yields, other.start, spans.start), np.where(yields, other.end, spans.end))


def with_names(batch: Batch, herbs: Spans, formulas: Spans) -> Batch:
    """The batch with these in the place of all entities that overlap them, unless they agree."""
    entities = batch.entities
    # A user's model may have its own labels for the two types.
    labels = {standard_type(n): n for n in entities.type_names if n != standard_type(n)}
    is_kept = ~entities.spans.overlaps(in_order(herbs, formulas) if len(herbs) else formulas)
    added = []
    for name, spans in (("herb", herbs), ("formula", formulas)):
        rows = rows_at(entities, spans, name)
        is_kept[rows[rows != NONE]] = True
        if len(new := spans[rows == NONE]):
            added.append(Entities.of(new, 0, [labels.get(name, name)], Origin.RULE))
    batch = batch if is_kept.all() else batch.keep(is_kept)
    return batch.add(Entities.concat(*added)) if added else batch


def rows_at(entities: Entities, spans: Spans, type: str) -> Ints:
    """The entity of one type that has exactly each span, or NONE."""
    if not len(spans):
        return spans.start
    (rows,) = entities.is_type(type).nonzero()
    # Entities are sorted by start, and then longest first.
    keys = (entities.spans.start[rows] << 32) - entities.spans.end[rows]
    wanted = (spans.start << 32) - spans.end
    found = count_before(keys, wanted)
    return np.where(pick(keys, found, NONE) == wanted, pick(rows, found, NONE), NONE)
