"""Candidate concepts for mentions: by name, by plain wording, and by likeness."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Floats, Ints, Mask
from medner.ontology.catalog import Aliases, Ontology
from medner.ontology.concepts import TYPES, icd_category
from medner.ontology.contrasts import Contrasts
from medner.ontology.features import LONGEST, Compared, Features, code_facts
from medner.ontology.names import Mentions, Names, Preferences, type_bits
from medner.ontology.neighbours import NeighbourIndex
from medner.ontology.qualifiers import Qualifiers
from medner.ontology.wording import Rewriter, Terms

# How ICD tables give other names: 压力性尿失禁[张力性尿失禁/应力性尿失禁], 经皮肾镜碎石术(PCNL).
_BRACKETS = r"\[[^\]]*\]|\([A-Z-]+\)$"
_LAST_BRACKETS = r"(?:\[(?P<names>[^\]]{3,})\]|\((?P<letters>[A-Z-]{3,})\))$"


@dataclass(frozen=True, slots=True)
class Pairs:
    """Rows of mentions, in order, each with a row of the concepts table."""

    mention: Ints
    concept: Ints


class Search:
    """With `added_only`, the starter's concepts are left out, though their synonyms still help."""

    def __init__(self, ontology: Ontology, *, added_only: bool = False) -> None:
        self._ontology = ontology
        self.preferences = Preferences(ontology)
        self._spellings = Rewriter("spellings.tsv")
        self._broader = Rewriter("broader.tsv")
        self._qualifiers = Qualifiers()
        self._contrasts = Contrasts()

        aliases = ontology.aliases
        plain = self._plain_aliases(aliases)
        is_name = ~aliases.is_synonym
        name_row = np.zeros(len(ontology.concepts), np.int64)
        name_row[aliases.concept[is_name]] = np.flatnonzero(is_name)
        self._concept_names = Terms.of(plain.term)[name_row]
        self.stand_in = self._stand_ins(ontology, plain, added_only)
        if added_only:
            aliases, plain = (
                rows[np.flatnonzero(ontology.is_added[self.stand_in[rows.concept]])]
                for rows in (aliases, plain)
            )
        self._exact = Names(aliases, self.preferences)
        self._plain = Names(plain, self.preferences)

    def plain(self, mentions: Mentions) -> Mentions:
        """The mentions in standard spelling, as `by_core` and `by_likeness` take them."""
        return Mentions(self._spellings(mentions.terms), mentions.type, mentions.in_tcm)

    def by_name(self, mentions: Mentions) -> Pairs:
        terms = self._exact.lookup(mentions.terms)
        row, concept = self._exact.concepts(terms, mentions.type, mentions.in_tcm)
        return self._distinct(row, concept)[0]

    def by_core(self, mentions: Mentions) -> tuple[Pairs, Ints]:
        """The concepts named by the most that is left of each mention without its qualifiers.

        Also gives how many characters each pair leaves out.
        """
        mention, cores, holds_for = self._qualifiers.cores(mentions.terms)
        terms = self._plain.lookup(cores)
        core, concept = self._plain.concepts(
            terms, mentions.type[mention], mentions.in_tcm[mention]
        )
        mention, types = mention[core], self.preferences.type[concept]
        types = np.where(types < len(TYPES) - 1, types, mentions.type[mention])
        holds = (holds_for[core] & type_bits(types) != 0) & ~self._opposed(
            mentions, mention, concept
        )
        length = cores.spans.length[core] * holds
        longest = np.ones(len(mentions), np.int64)
        np.maximum.at(longest, mention, length)
        best = length == longest[mention]
        pairs = self._distinct(mention[best], concept[best])[0]
        return pairs, (mentions.terms.spans.length - longest)[pairs.mention]

    def by_likeness(self, mentions: Mentions) -> tuple[Pairs, Features]:
        """The nearest concepts that contradict nothing, and what the reranker needs of them."""
        names, name_of, index = self._index
        types = type_bits(mentions.type) * (mentions.terms.spans.length <= LONGEST)
        broader = self._broader(mentions.terms)
        mention, name, likeness = index.nearest(mentions.terms, broader, types)
        rows = np.flatnonzero(~self._contrasts.crossed(mentions.terms[mention], names[name]))
        found, concept = self._plain.concepts(
            name[rows], mentions.type[mention[rows]], mentions.in_tcm[mention[rows]]
        )
        rows = rows[found]
        fitting = name[rows] == name_of[concept]
        synonyms = np.flatnonzero(~fitting)
        fitting[synonyms] = ~self._opposed(mentions, mention[rows[synonyms]], concept[synonyms])
        pairs, kept = self._distinct(mention[rows[fitting]], concept[fitting])
        rows = rows[fitting][kept]
        categories, shapes = self._code_facts
        compared = Compared(
            mention=pairs.mention,
            said=mentions.terms[pairs.mention],
            broader=broader[pairs.mention],
            name=names[name[rows]],
            likeness=likeness[rows],
            category=categories[pairs.concept],
            facts=np.column_stack([name[rows] != name_of[pairs.concept], shapes[pairs.concept]]),
            rarity=index.rarity,
        )
        return pairs, Features.of(compared)

    @cached_property
    def _code_facts(self) -> tuple[Ints, Floats]:
        return code_facts(self._ontology.concepts["concept_id"].chunk(0))

    @cached_property
    def _index(self) -> tuple[Terms, Ints, NeighbourIndex]:
        """The distinct plain terms, the one that is each concept's name, and their index."""
        names, types = self._plain.terms()
        essentials = Rewriter("fillers.tsv")(names)
        index = NeighbourIndex(essentials, types * (names.spans.length <= LONGEST))
        return names, self._plain.lookup(self._concept_names), index

    def _opposed(self, mentions: Mentions, mention: Ints, concept: Ints) -> Mask:
        """A synonym may be silent where the concept's own name contradicts the mention."""
        names = self._concept_names[concept]
        return self._contrasts.crossed(mentions.terms[mention], names, may_add=True)

    def _distinct(self, mention: Ints, concept: Ints) -> tuple[Pairs, Ints]:
        concept = self.stand_in[concept]
        rows = np.unique(mention << 32 | concept, return_index=True)[1]
        return Pairs(mention[rows], concept[rows]), rows

    def _plain_aliases(self, aliases: Aliases) -> Aliases:
        """The aliases in standard spelling, followed by the other names in their brackets."""
        has_brackets = pc.match_substring_regex(aliases.term, _BRACKETS)
        bracketed = aliases[np.flatnonzero(has_brackets.to_numpy(zero_copy_only=False))]
        inside = pc.extract_regex(bracketed.term, _LAST_BRACKETS).flatten()
        others = pc.split_pattern(pc.binary_join_element_wise(*inside, ""), "/")
        owners = bracketed.concept[others.value_parent_indices().to_numpy()]
        outside = pc.replace_substring_regex(bracketed.term, _BRACKETS, "")
        terms = [pc.replace_with_mask(aliases.term, has_brackets, outside), others.flatten()]
        return Aliases(
            self._spellings(Terms.of(pa.concat_arrays(terms))).strings(),
            np.concatenate([aliases.concept, owners]),
            np.concatenate([aliases.is_synonym, np.ones(len(owners), np.bool_)]),
        )

    def _stand_ins(self, ontology: Ontology, plain: Aliases, added_only: bool) -> Ints:
        """For each concept itself, or the user's concept that has a starter concept's name.

        So 慢阻肺 gets the user's code for 慢性阻塞性肺疾病, though only the starter lists it.
        """
        stand_in = np.arange(len(ontology.concepts))
        eligible = (ontology.is_added & (ontology.has_code | added_only))[plain.concept]
        if eligible.any():
            starter = plain.concept[~ontology.is_added[plain.concept] & ~plain.is_synonym]
            wanted = self._concept_names[starter]
            shared = pc.is_in(plain.term, wanted.strings()).to_numpy(zero_copy_only=False)
            names = Names(plain[np.flatnonzero(eligible & shared)], self.preferences)
            types, is_tcm = self.preferences.type[starter], ontology.is_tcm[starter]
            row, concept = names.concepts(names.lookup(wanted), types, is_tcm)
            sure = (np.bincount(row)[row] == 1) & ~(is_tcm[row] & self.preferences.is_icd[concept])
            starter, concept = starter[row[sure]], concept[sure]
            agreed = _agree(ontology.concepts.take(starter), ontology.concepts.take(concept))
            stand_in[starter[agreed]] = concept[agreed]
        return stand_in


def _agree(starter: pa.Table, own: pa.Table) -> Mask:
    """A name only spelled alike needs a like code: 慢性肾病 (N03) is no 慢性肾脏病 (N18)."""
    same_name = pc.equal(starter["concept_name"], own["concept_name"])
    same_category = pc.equal(icd_category(starter["concept_id"]), icd_category(own["concept_id"]))
    return pc.or_(same_name, same_category.fill_null(True)).to_numpy()
