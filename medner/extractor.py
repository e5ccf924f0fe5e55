"""The steps from texts to tables. The Beam transforms and the Python API both call these."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from medner.batch import Batch
from medner.codes import Strings
from medner.errors import UsageError
from medner.fingerprints import fingerprints
from medner.model.saved import SavedModel
from medner.model.taggers import Taggers
from medner.ontology.catalog import load_ontology
from medner.ontology.linker import Linker
from medner.ontology.own_terms import own_terms
from medner.own_steps import load_step
from medner.rules.apply import annotate, find
from medner.rules.files import load_rules
from medner.rules.refine import add_terms, refine_bundled
from medner.schemas import Tables
from medner.settings import Settings, Stage
from medner.tabulate.registry import tabulate
from medner.tabulate.table import Evidence
from medner.text.note_sections import Headings, add_note_sections
from medner.text.segmentation import as_documents, segment
from medner.text.words import classical_segmenter

if TYPE_CHECKING:
    from medner.corrections.corrector import Corrector
    from medner.rules.books.catalog import Catalog


class Extractor:
    """Models, ontologies and rules, loaded. Call it with texts to get Arrow tables."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._taggers = Taggers(settings)
        self.ontology = load_ontology(settings.ontology, settings.codes)
        self._linker = Linker(self.ontology)
        self.rules = load_rules(settings.rules)
        self._headings = Headings(self.rules["headings"].lists)
        self._corrector = self._load_corrections() if settings.corrections else None
        self._catalog = _load_catalog(settings.catalog) if settings.catalog else None
        self._own_steps = [(step.after, load_step(step)) for step in settings.steps]
        if settings.language_model:
            classical_segmenter(settings.language_model)  # A bad file fails before any work.

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        return fingerprints(self.settings)

    @property
    def concepts(self) -> pa.Table:
        return self.ontology.concepts

    def __call__(self, texts: str | Iterable[str | None]) -> Tables:
        return self.extract(as_documents(_as_array(texts)))

    def extract(self, documents: pa.Table) -> Tables:
        """The whole flow, for rows of the documents table."""
        batch = self.attach_features(self.segment(documents))
        batch = self.correct(self.find(self.tag(batch)))
        return self.tabulate(self.link(self.annotate(batch)))

    def prepare(self, texts: Strings) -> Batch:
        """Bare texts as a model meets them."""
        return self.attach_features(self.segment(as_documents(texts)))

    def segment(self, documents: pa.Table) -> Batch:
        batch = segment(
            documents, profile=self.settings.profile, language_model=self.settings.language_model
        )
        if self._catalog:
            batch = self._catalog.correct(batch)
        return add_note_sections(replace(batch, types=self.rules.types), self._headings)

    def attach_features(self, batch: Batch) -> Batch:
        return replace(batch, matches=self.ontology.match(batch.text))

    def tag(self, batch: Batch) -> Batch:
        return self._after("tag", self._taggers(batch))

    def find(self, batch: Batch) -> Batch:
        if self.settings.model is None:
            batch = refine_bundled(batch, self.rules)
        batch = add_terms(batch, own_terms(self.ontology, batch))
        return self._after("find", find(batch, self.rules))

    def correct(self, batch: Batch) -> Batch:
        if self._corrector:
            batch = self._corrector.correct_entities(batch)
        return self._after("correct", batch)

    def annotate(self, batch: Batch) -> Batch:
        return self._after("annotate", annotate(batch, self.rules))

    def link(self, batch: Batch) -> Batch:
        batch = batch.annotated(self._linker.annotate(batch))
        if self._corrector:
            batch = self._corrector.correct_links(batch)
        return self._after("link", batch)

    def tabulate(self, batch: Batch) -> Tables:
        evidence = Evidence(
            batch,
            settings=self.settings,
            rules=self.rules,
            ontology=self.ontology,
            linker=self._linker,
        )
        return tabulate(evidence)

    def _after(self, stage: Stage, batch: Batch) -> Batch:
        """Apply the user's own steps."""
        for after, step in self._own_steps:
            if after == stage:
                batch = step(batch)
        return batch

    def _load_corrections(self) -> "Corrector":
        # Most runs have none, and need not load the readers.
        from medner.corrections.corrector import Corrector
        from medner.corrections.files import read_corrections

        layers = [SavedModel(path).scheme.layers for path in self.settings.own_models]
        own_labels = [name for model in layers for layer in model for name in layer]
        return Corrector(
            [line for path in self.settings.corrections for line in read_corrections(path)],
            types=[*dict.fromkeys([*self.rules.types.entities, *own_labels])],
            concepts=self.concepts,
        )


@cache
def shared_extractor(settings: Settings) -> Extractor:
    """The one extractor that a worker process keeps for these settings."""
    return Extractor(settings)


def _load_catalog(path: Path) -> "Catalog":
    from medner.rules.books.catalog import Catalog  # with the readers, which few runs need here

    return Catalog(path)


def _as_array(texts: str | Iterable[str | None]) -> pa.Array:
    """A missing value becomes an empty text."""
    if not isinstance(texts, Mapping):  # a dict would give its keys
        with suppress(TypeError, ValueError, KeyError):  # their messages can quote the text
            values = [texts] if isinstance(texts, str) else texts
            return pa.array(values, pa.string(), from_pandas=True).fill_null("")
    raise UsageError("Give a string of valid Unicode, or a list or a column of such strings.")
