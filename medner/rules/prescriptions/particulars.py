"""A prescription's form, and the book that it is quoted from."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Ints, Mask
from medner.rules.columns import NONE, following, pick, take
from medner.rules.pack import RulePack
from medner.rules.patterns import any_of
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
    """The book that each prescription's preamble credits, or else its name, or a note after it."""
    page, preambles, heads = found.page, found.entries.preamble, found.heads
    text, table = page.text, rules["quoted_books"]
    marks = rules.compiled(_credit).finditer(text.string)
    places = np.array([mark.span(mark.lastgroup or 0) for mark in marks], np.int64)
    titles = Spans(*places.reshape(-1, 2).T)
    titles = titles[~pick(table.among("theory"), table.lexicon.lookup(text.codes, titles), False)]
    in_note = page.notes.containing(titles.start) != NONE

    # In a preamble, a bracket may still be the credit of the entry before.
    is_own = titles.overlaps(Spans(heads.end, preambles.end)[heads.length > 0])
    is_own |= titles.overlaps(preambles[is_at(preambles.start, page.breaks)])
    before = _first_in(preambles, titles.start, is_own | ~in_note)

    end = np.maximum(found.lists.end, found.directions.end)
    limit = np.minimum(end + _REACH_OF_CREDIT, following(found.lists.start, len(text)))
    limit = np.minimum(limit, first_after(page.breaks, end, len(text)))
    after = _first_in(Spans(found.lists.end, limit), titles.start, in_note)
    terms = text.terms(titles)
    return pc.coalesce(take(terms, before), _in_names(found, rules), take(terms, after))


def _in_names(found: Prescriptions, rules: RulePack) -> pa.Array:
    """The 千金 of 千金苇茎汤, but not of 千金散."""
    pattern = f"^(?P<book>{any_of(rules['quoted_books']['sources'])})..."
    return pc.struct_field(pc.extract_regex(found.page.text.terms(found.heads), pattern), 0)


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
