"""The steps from texts to tables. The Beam transforms and the Python API both call these."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property

import pyarrow as pa

from medner.batch import Batch
from medner.errors import UsageError
from medner.fingerprints import fingerprints
from medner.model.taggers import Taggers
from medner.ontology.catalog import load_ontology
from medner.ontology.linker import Linker
from medner.rules.apply import apply_rules
from medner.rules.pack import load_rules
from medner.rules.refine import add_terms, refine_bundled
from medner.settings import Settings
from medner.tables.rows import to_tables
from medner.tables.schemas import Tables
from medner.text.codes import Strings
from medner.text.note_sections import Headings, add_note_sections
from medner.text.segmentation import as_documents, segment
from medner.text.words import classical_segmenter


class Result(Tables):
    """Tables by name. A notebook shows them as marked-up text."""

    def _repr_html_(self) -> str:
        from medner.exports.display import to_html

        return to_html(self)


class Extractor:
    """Models, ontologies and rules, loaded. Call it with texts to get Arrow tables."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._taggers = Taggers(settings.model, settings.device)
        self.ontology = load_ontology(settings.ontology)
        self._linker = Linker(self.ontology)
        self.rules = load_rules(settings.rules)
        self._headings = Headings(self.rules["headings"].lists)
        if settings.language_model:
            classical_segmenter(settings.language_model)  # A bad file fails before any work.

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        return fingerprints(self.settings)

    @property
    def concepts(self) -> pa.Table:
        return self.ontology.concepts

    def __call__(self, texts: str | Iterable[str | None]) -> Result:
        batch = self.prepare(_as_array(texts))
        return Result(self.to_tables(self.link(self.apply_rules(self.tag(batch)))))

    def prepare(self, texts: Strings) -> Batch:
        """Bare texts as a model meets them."""
        return self.attach_features(self.segment(as_documents(texts)))

    def segment(self, documents: pa.Table) -> Batch:
        batch = segment(
            documents, profile=self.settings.profile, language_model=self.settings.language_model
        )
        return add_note_sections(batch, self._headings)

    def attach_features(self, batch: Batch) -> Batch:
        return replace(batch, matches=self.ontology.match(batch.text))

    def tag(self, batch: Batch) -> Batch:
        return self._taggers(batch)

    def apply_rules(self, batch: Batch) -> Batch:
        if self.settings.model is None:
            batch = refine_bundled(batch)
        batch = add_terms(batch, self.ontology.added_matches(batch.text))
        return apply_rules(batch, self.rules)

    def link(self, batch: Batch) -> Batch:
        return replace(batch, annotations=batch.annotations | self._linker.annotate(batch))

    def to_tables(self, batch: Batch) -> Tables:
        return to_tables(batch, words=self.settings.words)


@cache
def shared_extractor(settings: Settings) -> Extractor:
    """The one extractor that a worker process keeps for these settings."""
    return Extractor(settings)


def _as_array(texts: str | Iterable[str | None]) -> pa.Array:
    """A missing value becomes an empty text."""
    if not isinstance(texts, Mapping):  # a dict would give its keys
        with suppress(TypeError, ValueError, KeyError):  # their messages can quote the text
            values = [texts] if isinstance(texts, str) else texts
            return pa.array(values, pa.string(), from_pandas=True).fill_null("")
    raise UsageError("Give a string of valid Unicode, or a list or a column of such strings.")
