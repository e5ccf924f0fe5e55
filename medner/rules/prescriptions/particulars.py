"""A prescription's form, and the book that it is quoted from."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Codes, Mask
from medner.codes import character_class
from medner.rules.columns import NONE, first_in, following, pick, take
from medner.rules.pack import RulePack
from medner.rules.prescriptions.reading import Prescriptions
from medner.spans import Spans, first_after, in_order, is_at

# 为末，炼蜜为丸，煎汤下 is a pill, so a later stage of making comes before an earlier one.
_FORMS_BY_RANK = ("丸", "锭", "饼", "膏", "酒", "粥", "汤", "散")
_REACH_OF_CREDIT = 12
"""From the end of the directions to the (《圣惠》) after them."""
_MARKED_TITLE = re.compile(r"《(?!卷)([^《》\n]{1,12})》(?![无有作加用名同]|云:?[无有])")
"""Not a variant, such as 《千金》无甘草."""
_MODIFIES = character_class("加化合")
_CLOSES_CREDIT = character_class(")。,")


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
    # 逍遥散加减 is made as its own directions say.
    is_named &= ~(_MODIFIES[found.page.body[found.heads.end]] & (directed < len(names)))
    return pa.array([*names, None]).take(np.where(is_named, pick(form, last_word, 0), directed))


def quoted_books(found: Prescriptions, rules: RulePack) -> pa.Array:
    """The book that each prescription's preamble credits, or else its name, or a note after it."""
    page, preambles, heads = found.page, found.entries.preamble, found.heads
    text, table = page.text, rules["quoted_books"]
    words, word = table.lexicon.longest(text.codes)
    sources = words[table.among("sources")[word]]
    marked = [title.span(1) for title in _MARKED_TITLE.finditer(text.string)]
    titles = Spans(*np.array(marked, np.int64).reshape(-1, 2).T.copy())
    titles = titles[~pick(table.among("theory"), table.lexicon.lookup(text.codes, titles), False)]
    titles = in_order(titles, sources[_are_bracketed(text.codes, sources)])
    in_note = page.notes.containing(titles.start) != NONE

    def first_title(scopes: Spans, wanted: Mask) -> pa.Array:
        return take(text.terms(titles[wanted]), first_in(scopes, titles.start[wanted]))

    # In a preamble, a bracket may still be the credit of the entry before.
    is_own = titles.overlaps(Spans(heads.end, preambles.end)[heads.length > 0])
    is_own |= titles.overlaps(preambles[is_at(preambles.start, page.breaks)])
    end = np.maximum(found.lists.end, found.directions.end)
    openings = np.where(heads.length > 0, heads.start, found.lists.start)
    limit = np.minimum(end + _REACH_OF_CREDIT, following(openings, len(text)))
    limit = np.minimum(limit, first_after(page.breaks, end, len(text)))
    # The 千金 of 千金苇茎汤, in the name or before it, but not that of 千金散.
    in_name = first_in(Spans(heads.start, heads.end - 2), sources.end)
    in_name[pick(sources.start, in_name, 0) > heads.start] = NONE
    return pc.coalesce(
        first_title(preambles, is_own | ~in_note),
        take(text.terms(sources), in_name),
        first_title(Spans(found.lists.end, limit), in_note),
    )


def _are_bracketed(codes: Codes, sources: Spans) -> Mask:
    """(局方), and also (出自圣惠方)."""
    before = sources.start - 1
    for optional in "自出":
        before -= codes[before] == ord(optional)
    after = sources.end + (codes[sources.end] == ord("方"))
    return (codes[before] == ord("(")) & _CLOSES_CREDIT[codes[after]]
