"""Reads the prescriptions of a batch, and settles the entities that they consist of."""

from dataclasses import dataclass

import numpy as np

from medner.arrays import Ints, Mask
from medner.batch import Batch
from medner.rules.columns import NONE, holds, pick, preceding
from medner.rules.pack import RulePack
from medner.rules.prescriptions.derived import Derivation, find_derivations, with_derivations
from medner.rules.prescriptions.doses import Remarks
from medner.rules.prescriptions.entries import Entries, find_entries
from medner.rules.prescriptions.heads import find_heads, find_titles
from medner.rules.prescriptions.lists import Herbs, find_lists
from medner.rules.prescriptions.names import Names, find_names
from medner.rules.prescriptions.page import Cues, Mentions, Page
from medner.rules.prescriptions.recipes import Recipes, find_recipes
from medner.rules.prescriptions.settling import settle_formulas, settle_herbs, with_names
from medner.rules.prescriptions.tokens import Tokenizer, Tokens
from medner.rules.prescriptions.vouched import vouched_names
from medner.spans import Spans, in_order, is_at


@dataclass(frozen=True, slots=True)
class Prescriptions:
    """What was read from a batch, by place in its text."""

    page: Page
    lists: Spans
    """Each prescription, from its first ingredient to its last."""
    is_recipe: Mask
    """Whether it is told in running text, rather than set out as a list."""
    heads: Spans
    """The name of each. It is empty where there is none."""
    directions: Spans
    entries: Entries
    herbs: Herbs
    is_adjunct: Mask
    """For each herb, as in `Recipes`."""
    remarks: Remarks
    cues: Cues
    """The words of `indication_cues`, in the notes too."""
    bars: Cues
    """The words of `treats_bars`."""
    derivations: dict[int, Derivation]
    """By the row of their prescription, whose own herbs are only the added ones."""

    @property
    def sizes(self) -> Ints:
        """The number of ingredients in each prescription, without its adjuncts."""
        is_counted = (self.herbs.list != NONE) & ~self.is_adjunct
        return np.bincount(self.herbs.list[is_counted], minlength=len(self.lists))


def add_prescriptions(batch: Batch, rules: RulePack) -> Batch:
    """Read the prescriptions, and add or repair the entities that their layout vouches for."""
    sentences = _worth_reading(batch)
    if not sentences.any():
        return batch
    page = Page(batch, sentences)
    if vouched := vouched_names(page, batch, rules):
        batch = batch.add(vouched)
        page.tagged = Mentions(page.body, batch.entities)
    names = find_names(page, rules["formula_cues"])
    if tokens := rules.compiled(Tokenizer)(page):
        return _with_herbs(page, batch, rules, names, tokens)
    formulas, is_formula = settle_formulas(page, rules, names)
    batch = with_names(batch, Spans.empty(), formulas[is_formula & ~names.is_description])
    return batch.with_reading(_reading(page, batch, rules, Recipes.empty(), Spans.empty(), {}))


def _with_herbs(page: Page, batch: Batch, rules: RulePack, names: Names, tokens: Tokens) -> Batch:
    """First the lists, then the recipes around them, and then the name of each."""
    herbs, lists = find_lists(page, tokens, names.spans[names.has_form])
    herbs = settle_herbs(page, rules, herbs, tokens.cues("prefixes", "preparations"))
    # An ingredient may be a formula too, as 六一散 often is, but it then names no list.
    names = names[~names.spans.overlaps(herbs.spans)]
    head_of_list = find_heads(page, names, lists, tokens)
    formulas, is_formula = settle_formulas(page, rules, names)
    is_formula[head_of_list[head_of_list != NONE]] = True

    tagged = page.tagged("herb")
    spoken_for = in_order(herbs.spans, formulas[is_formula], page.headings, page.verses)
    all_herbs = herbs.with_others(tagged[~tagged.overlaps(spoken_for)])
    is_named = head_of_list != NONE
    is_second = is_at(names.spans.start - 1, names.spans.end)
    titles = names.spans[names.is_title & ~is_second]
    recipes = find_recipes(
        page, tokens, rules, lists=lists, is_named=is_named, herbs=all_herbs, titles=titles
    )
    recipes, derivations = _with_derived(page, rules, recipes, formulas[names.has_form], titles)

    head = _heads(page, names, recipes, head_of_list)
    for row, derivation in derivations.items():
        if derivation.name != NONE:
            head[row] = formulas.start.searchsorted(derivation.name)
    bases = [start for derivation in derivations.values() for start, _ in derivation.bases]
    is_formula |= np.isin(formulas.start, bases)
    is_formula[head[head != NONE]] = True
    # 治噎方 stands where a name would, but only says what its list is for.
    head[pick(names.is_description, head, False)] = NONE
    heads = Spans(pick(formulas.start, head, 0), pick(formulas.end, head, 0))
    batch = with_names(batch, herbs.spans, formulas[is_formula & ~names.is_description])
    return batch.with_reading(_reading(page, batch, rules, recipes, heads, derivations))


def _with_derived(
    page: Page, rules: RulePack, recipes: Recipes, formulas: Spans, titles: Spans
) -> tuple[Recipes, dict[int, Derivation]]:
    found = find_derivations(page, rules, recipes, formulas=formulas, titles=titles)
    if not found:
        return recipes, {}
    recipes, rows = with_derivations(recipes, found)
    return recipes, dict(zip(rows.tolist(), found, strict=True))


def _heads(page: Page, names: Names, recipes: Recipes, head_of_list: Ints) -> Ints:
    """The row of each prescription's name. A list's name is never a recipe's."""
    is_taken = np.zeros(len(names.spans) + 1, np.bool_)
    is_taken[head_of_list] = True
    title = find_titles(page, names, recipes.spans, preceding(recipes.spans.end, 0))
    title[is_taken[title]] = NONE
    head = pick(head_of_list, recipes.list, NONE)
    # A list that carries on a recipe stands too far from the name to have found it.
    return np.where(recipes.opens_with_list, head, np.where(head != NONE, head, title))


def _reading(
    page: Page,
    batch: Batch,
    rules: RulePack,
    recipes: Recipes,
    heads: Spans,
    derivations: dict[int, Derivation],
) -> Prescriptions:
    table = rules["indication_cues"]
    cues = Cues(*table.lexicon.longest(page.text.codes), table)
    cues = cues.outside(batch.entities.spans[batch.are("remedy", "indication")])
    bodies = Spans(recipes.spans.start, np.maximum(recipes.spans.end, recipes.directions.end))
    entries = find_entries(page, batch, cues, bodies=bodies, heads=heads)
    return Prescriptions(
        page=page,
        lists=recipes.spans,
        is_recipe=~recipes.opens_with_list,
        heads=heads,
        directions=recipes.directions,
        entries=entries,
        herbs=recipes.herbs,
        is_adjunct=recipes.is_adjunct,
        remarks=recipes.remarks,
        cues=cues,
        bars=page.cues(rules["treats_bars"], names=page.tagged("herb", "formula", "acupoint")),
        derivations=derivations,
    )


def _worth_reading(batch: Batch) -> Mask:
    """The TCM sentences of the documents that name a herb, a formula or an acupoint in one."""
    if not batch.tcm_sentences.any():
        return batch.tcm_sentences
    remedies, sentences = batch.types.names("remedy"), batch.sentences
    has_remedy = np.zeros(len(sentences), np.bool_)
    for entities in (batch.matches, batch.entities):
        has_remedy |= holds(sentences, entities.spans.start.compress(entities.is_type(*remedies)))
    document = batch.text.document_of(sentences.start)
    count = np.bincount(document, has_remedy & batch.tcm_sentences)
    return batch.tcm_sentences & (count[document] > 0)
