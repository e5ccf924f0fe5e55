"""Reads the prescriptions of a batch, and settles the entities that they consist of."""

from dataclasses import dataclass

import numpy as np

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.rules.pack import RulePack
from medner.rules.prescriptions.doses import Remarks
from medner.rules.prescriptions.heads import find_heads
from medner.rules.prescriptions.lists import Herbs, find_lists
from medner.rules.prescriptions.names import find_names
from medner.rules.prescriptions.page import NONE, Page
from medner.rules.prescriptions.settling import settle_formulas, settle_herbs, with_names
from medner.rules.prescriptions.tokens import Tokenizer
from medner.spans import Spans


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


def add_prescriptions(batch: Batch, rules: RulePack) -> Batch:
    """Read the prescriptions, and add or repair the entities that their layout vouches for."""
    sentences = _worth_reading(batch)
    if not sentences.any():
        return batch
    page = Page(batch, sentences)
    tokens = rules.compiled(Tokenizer)(page, batch)
    names = find_names(page, batch, rules["formula_cues"])
    herbs, lists = find_lists(page, tokens, names.spans[names.has_form])
    herbs = settle_herbs(page, batch.entities, herbs)
    # An ingredient may be a formula too, as 六一散 often is, but it then names no list.
    names = names[~names.spans.overlaps(herbs.spans)]
    head = find_heads(page, names, lists, tokens)

    # Other names become entities where they fill a heading, or where the tagger saw nothing.
    is_formula = names.has_form & names.spans.overlaps(page.headings)
    is_formula |= names.is_prescribed & ~names.spans.overlaps(batch.entities.spans)
    is_formula[head[head != NONE]] = True
    formulas = settle_formulas(page, batch.entities, names)
    heads = Spans(np.append(formulas.start, 0)[head], np.append(formulas.end, 0)[head])
    batch = with_names(batch, herbs.spans, formulas[is_formula])
    return batch.with_reading(Prescriptions(page, lists, heads, herbs, tokens.remarks))


def _worth_reading(batch: Batch) -> Mask:
    """The TCM sentences of the documents that name a herb, a formula or an acupoint."""
    if not batch.tcm_sentences.any():
        return batch.tcm_sentences
    has_remedy = np.zeros(len(batch.documents), np.bool_)
    for entities in (batch.matches, batch.entities):
        starts = entities.spans.start[entities.is_type(*batch.types.names("remedy"))]
        has_remedy[batch.text.document_of(starts)] = True
    return batch.tcm_sentences & has_remedy[batch.text.document_of(batch.sentences.start)]
