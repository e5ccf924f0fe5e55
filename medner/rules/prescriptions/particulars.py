"""A prescription's form, and the book that it is quoted from."""

import re

import numpy as np
import pyarrow as pa

from medner.arrays import Ints, Mask
from medner.rules.columns import NONE, following, pick, take
from medner.rules.pack import RulePack
from medner.rules.prescriptions.reading import Prescriptions
from medner.spans import Spans, first_after, is_at

# 为末，炼蜜为丸，煎汤下 is a pill, so a later stage of making comes before an earlier one.
_FORMS_BY_RANK = ("丸", "锭", "饼", "膏", "酒", "粥", "汤", "散")
_REACH_OF_CREDIT = 12
"""From the end of the directions to the (《圣惠》) after them."""


def forms(found: Prescriptions, rules: RulePack) -> pa.Array:
    """By the end of each prescription's name, or where that doesn't tell, by its directions."""
    table = rules["dosage_forms"]
    names = [*dict.fromkeys([*_FORMS_BY_RANK, *table.lists])]
    form_of_word = np.array([names.index(table.name_of[word]) for word in table.words])
    words, word = table.lexicon.longest(found.page.body)
    form = form_of_word[word]

    directed = np.full(len(found.lists), len(names))
    owner = found.directions.containing(words.start)
    is_step = (owner != NONE) & (words.length > 1)
    np.minimum.at(directed, owner[is_step], form[is_step])

    last_word = words.end.searchsorted(found.heads.end)
    is_named = is_at(found.heads.end, words.end) & (found.heads.length > 0)
    return pa.array([*names, None]).take(np.where(is_named, pick(form, last_word, 0), directed))


def quoted_books(found: Prescriptions, rules: RulePack) -> pa.Array:
    """The first book that each prescription's preamble credits, or else one just after it."""
    text, preambles = found.page.text, found.entries.preamble
    marks = [*rules.compiled(_credit).finditer(text.string)]
    spans = np.array([mark.span(mark.lastgroup or 0) for mark in marks], np.int64).reshape(-1, 2)
    titles = Spans(*spans.T)
    is_theory = rules["quoted_books"].lexicon.lookup(text.codes, titles)
    titles = titles[~pick(rules["quoted_books"].among("theory"), is_theory, False)]
    in_note = found.page.notes.containing(titles.start) != NONE

    # In a preamble, a bracket far from the name may still be the last entry's credit.
    is_leading = ~in_note | _is_beside_name(found, titles)
    before = _first_in(preambles, titles.start, is_leading)
    end = np.maximum(found.lists.end, found.directions.end)
    limit = np.minimum(end + _REACH_OF_CREDIT, following(found.lists.start, len(text)))
    limit = np.minimum(limit, first_after(found.page.breaks, end, len(text)))
    after = _first_in(Spans(found.lists.end, limit), titles.start, in_note)
    return take(text.terms(titles), np.where(before != NONE, before, after))


def _is_beside_name(found: Prescriptions, titles: Spans) -> Mask:
    named = found.heads.length > 0
    return titles.overlaps(Spans(found.heads.end, found.lists.start)[named])


def _first_in(scopes: Spans, places: Ints, wanted: Mask) -> Ints:
    rows = np.flatnonzero(wanted)
    row = pick(rows, places[rows].searchsorted(scopes.start), NONE)
    return np.where(pick(places, row, scopes.end.max()) < scopes.end, row, NONE)


def _credit(rules: RulePack) -> re.Pattern[str]:
    """《圣惠》, (局方) and (出圣惠方), but not a variant such as 《千金》无."""
    return rules.regex(
        r"《(?P<marked>[^《》\n]{1,12})》(?![无有作加用名]|同|云:?[无有])"
        r"|\((?:出自?)?(?P<bracketed>{quoted_books.sources})方?[)。,]"
    )
