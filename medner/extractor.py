"""The steps from texts to tables. The Beam transforms and the Python API both call these."""

from dataclasses import replace
from functools import cache

import pyarrow as pa

from medner.batch import Batch
from medner.ontology.catalog import load_ontology
from medner.ontology.linker import Linker
from medner.rules.apply import apply_rules
from medner.rules.pack import load_rules
from medner.settings import Settings
from medner.tables.rows import to_tables
from medner.tables.schemas import Tables
from medner.text.codes import Strings
from medner.text.note_sections import Headings, add_note_sections
from medner.text.segmentation import as_documents, segment


class Extractor:
    """Models, ontologies and rules, loaded. Call it with texts to get Arrow tables."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.ontology = load_ontology(settings.ontology)
        self._linker = Linker(self.ontology)
        self.rules = load_rules(settings.rules)
        self._headings = Headings(self.rules["headings"].lists)

    @property
    def concepts(self) -> pa.Table:
        return self.ontology.concepts

    def __call__(self, texts: str | Strings) -> Tables:
        batch = self.segment(as_documents([texts] if isinstance(texts, str) else texts))
        for step in (self.attach_features, self.tag, self.apply_rules, self.link):
            batch = step(batch)
        return self.to_tables(batch)

    def segment(self, documents: pa.Table) -> Batch:
        batch = segment(documents, profile=self.settings.profile)
        return add_note_sections(batch, self._headings)

    def attach_features(self, batch: Batch) -> Batch:
        return replace(batch, matches=self.ontology.match(batch.text))

    def tag(self, batch: Batch) -> Batch:
        return replace(batch, entities=batch.matches)

    def apply_rules(self, batch: Batch) -> Batch:
        return apply_rules(batch, self.rules)

    def link(self, batch: Batch) -> Batch:
        return replace(batch, annotations=batch.annotations | self._linker.annotate(batch))

    def to_tables(self, batch: Batch) -> Tables:
        return to_tables(batch, words=self.settings.words)


@cache
def shared_extractor(settings: Settings) -> Extractor:
    """The one extractor that a worker process keeps for these settings."""
    return Extractor(settings)
