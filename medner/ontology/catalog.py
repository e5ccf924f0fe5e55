"""The loaded concepts, and their names found in text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Ints, Mask, offsets_of
from medner.entities import Entities, Origin
from medner.folding import FoldedText, fold_terms
from medner.ontology.concepts import CATEGORY, is_icd, matches, starter_concepts
from medner.spans import Spans
from medner.text.lexicon import Lexicon

# ICD-10's chapters of symptoms, outside causes and reasons for a visit, such as 未见异常.
_NO_ILLNESS = r"(?i)(^|:)[RV-Z]\d\d"


@dataclass(frozen=True)
class Aliases:
    """The names and synonyms of all concepts but categories."""

    term: pa.Array
    """Folded."""
    concept: Ints
    is_synonym: Mask

    def __getitem__(self, rows: Ints) -> "Aliases":
        return Aliases(self.term.take(rows), self.concept[rows], self.is_synonym[rows])

    @cached_property
    def distinct(self) -> tuple[pa.Array, Lexicon, Ints]:
        """The distinct terms, their lexicon, and which of them each alias is."""
        encoded = self.term.dictionary_encode()
        terms = encoded.dictionary
        return terms, Lexicon(terms), encoded.indices.to_numpy().astype(np.int64)


class Ontology:
    """The concepts of the user's files, in their order, and then the starter's.

    The terms of `codes` are linked to, but never looked for in text.
    """

    def __init__(
        self,
        added: Sequence[pa.Table],
        general: pa.Table,
        tcm: pa.Table,
        codes: Sequence[pa.Table] = (),
    ) -> None:
        files = [*added, *codes, general, tcm]
        self._starter_files = general, tcm
        table = pa.concat_tables(files).combine_chunks()
        ids, names, types = (table[n].chunk(0) for n in ("concept_id", "concept_name", "type"))
        made_ids = pc.binary_join_element_wise(table["ontology"], names, ":")
        self.concepts = table.set_column(0, "concept_id", pc.coalesce(ids, made_ids))

        # Each of these has an entry for each concept.
        self.file = np.repeat(np.arange(len(files)), [len(file) for file in files])
        self.is_added = self.file < len(added) + len(codes)
        self.is_tcm = self.file == len(files) - 1
        self.has_code = ids.is_valid().to_numpy(zero_copy_only=False)
        self.type_names = tuple(sorted(types.unique().to_pylist()))
        self.type = pc.index_in(types, pa.array(self.type_names)).to_numpy().astype(np.int64)

        self.aliases = _aliases(table)
        self._is_findable = self.file < len(added)

    @cached_property
    def starter(self) -> "Ontology":
        """The same without the user's files."""
        return Ontology([], *self._starter_files) if self.is_added.any() else self

    def match(self, text: FoldedText) -> Entities:
        """Forward maximum matching. An alias of several types gives an entity for each.

        Models read these matches. ICD tables are left out, so as not to change what they find.
        """
        return self._known(text)

    def added_matches(self, text: FoldedText) -> Entities:
        """The same over the user's files alone, again without ICD tables."""
        return self._own(text) if self._own else Entities.empty()

    def coded_matches(self, text: FoldedText) -> Entities:
        """The same over the user's ICD tables, less what names no disease or operation."""
        return self._coded(text) if self._coded else Entities.empty()

    @cached_property
    def _known(self) -> "_Matcher":
        if self._own:
            return self._matcher(~self.is_added | (self._is_findable & ~self._is_icd))
        starter = self.starter
        return _Matcher(starter.aliases, starter.type, starter.type_names)

    @cached_property
    def _own(self) -> "_Matcher | None":
        if not self._is_findable.any():
            return None
        own = self._is_findable & ~self._is_icd
        return self._matcher(own) if own[self.aliases.concept].any() else None

    @cached_property
    def _coded(self) -> "_Matcher | None":
        if not self._is_findable.any():
            return None
        is_illness = ~matches(self.concepts["concept_id"].chunk(0), _NO_ILLNESS)
        coded = self._is_findable & self._is_icd & is_illness
        return self._matcher(coded) if coded[self.aliases.concept].any() else None

    @cached_property
    def _is_icd(self) -> Mask:
        return is_icd(self.concepts["concept_id"].chunk(0))

    def _matcher(self, concepts: Mask) -> "_Matcher":
        aliases = self.aliases[np.flatnonzero(concepts[self.aliases.concept])]
        return _Matcher(aliases, self.type, self.type_names)


def load_ontology(paths: Sequence[Path] = (), codes: Sequence[Path] = ()) -> Ontology:
    """The starter ontology with the user's files, which take precedence over it."""
    return Ontology(_read(paths), *starter_concepts(), _read(codes))


def _read(paths: Sequence[Path]) -> list[pa.Table]:
    if not paths:
        return []
    from medner.ontology.files import read_concepts  # The readers are slow to import.

    return [read_concepts(Path(path)) for path in paths]


class _Matcher:
    def __init__(self, aliases: Aliases, types: Ints, type_names: tuple[str, ...]) -> None:
        _, self._lexicon, term = aliases.distinct
        pairs = np.sort(term * len(type_names) + types[aliases.concept])
        term, self._types = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], len(type_names))
        self._types_of_term = Spans.between(offsets_of(np.bincount(term)))
        self._type_names = type_names

    def __call__(self, text: FoldedText) -> Entities:
        spans, terms = self._lexicon.longest(text.codes)
        rows = self._types_of_term[terms]
        spans = spans[np.repeat(np.arange(len(spans)), rows.length)]
        types = self._types[rows.positions()]
        return Entities.of(spans, types, self._type_names, Origin.DICTIONARY)


def _aliases(concepts: pa.Table) -> Aliases:
    names, synonyms = concepts["concept_name"].chunk(0), concepts["synonyms"].chunk(0)
    terms = fold_terms(pa.concat_arrays([names, synonyms.flatten()]))
    concept = np.concatenate([np.arange(len(names)), synonyms.value_parent_indices().to_numpy()])
    aliases = Aliases(terms, concept, np.arange(len(terms)) >= len(names))
    return aliases[np.flatnonzero(pc.not_equal(concepts["type"], CATEGORY).to_numpy()[concept])]
