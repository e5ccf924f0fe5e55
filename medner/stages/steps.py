"""The transforms from documents to linked entities. Each is one method of the Extractor."""

from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter
from typing import Any, ClassVar

import apache_beam as beam
from apache_beam.metrics import Metrics

from medner.batch import Batch
from medner.errors import MednerError
from medner.extractor import Extractor, shared_extractor
from medner.settings import Settings
from medner.stages.chunks import Chunk, advance


class Step(beam.PTransform):
    """Apply a function to each batch. It must keep the batch's documents, and their order."""

    def __init__(self, function: Callable[[Batch], Any], *, name: str | None = None) -> None:
        super().__init__(name or function.__name__)
        self._function, self._name = function, self.label

    def expand(self, chunks: beam.PCollection) -> beam.PCollection:
        return chunks | beam.FlatMap(advance, self._function, self._name).with_output_types(Chunk)


class ExtractorStep(beam.PTransform):
    """One method of the extractor, applied to each batch."""

    method: ClassVar[str]

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings

    def expand(self, chunks: beam.PCollection) -> beam.PCollection:
        step = _ApplyMethod(self._settings, self.method, type(self).__name__)
        return chunks | beam.ParDo(step).with_output_types(Chunk)


class _ApplyMethod(beam.DoFn):
    """Counts documents, characters and entities, as Beam metrics in the namespace `medner`."""

    def __init__(self, settings: Settings, method: str, name: str) -> None:
        self._settings, self._name = settings, name
        self._step = partial(_call, settings, method)
        self._documents = Metrics.counter("medner", "documents")
        self._characters = Metrics.counter("medner", "characters")
        self._entities = Metrics.counter("medner", "entities")
        self._milliseconds = Metrics.distribution("medner", "batch_milliseconds")

    def setup(self) -> None:
        shared_extractor(self._settings)

    def process(self, chunk: Chunk) -> Iterator[Chunk]:
        started = perf_counter()
        results = list(advance(chunk, self._step, self._name))
        self._milliseconds.update(round(1000 * (perf_counter() - started)))
        for result in results:
            if isinstance(batch := result.value, Batch):
                self._documents.inc(len(batch.documents))
                self._characters.inc(len(batch.text.source_codes) - len(batch.documents))
                self._entities.inc(len(batch.entities))
            yield result


class Segment(ExtractorStep):
    """Fold the text, and find its profile, sections, sentences and words."""

    method = "segment"


class AttachFeatures(ExtractorStep):
    """Match the ontology's terms."""

    method = "attach_features"


class Tag(ExtractorStep):
    """Find entities with the models."""

    method = "tag"


class Find(ExtractorStep):
    """Repair the entities' boundaries, and add those that dictionaries and rules find."""

    method = "find"


class Correct(ExtractorStep):
    """Drop and retype what the user's corrections name."""

    method = "correct"


class Annotate(ExtractorStep):
    """Add assertions, dates, values and relations."""

    method = "annotate"


class ApplyRules(beam.PTransform):
    """Find, Correct and Annotate."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings

    def expand(self, chunks: beam.PCollection) -> beam.PCollection:
        return chunks | Find(self._settings) | Correct(self._settings) | Annotate(self._settings)


class Link(ExtractorStep):
    """Give entities their concepts."""

    method = "link"


class Tabulate(ExtractorStep):
    """Make the rows of every table."""

    method = "tabulate"

    @classmethod
    def made(cls, chunks: beam.PCollection) -> bool:
        return isinstance(getattr(chunks.producer.parent, "transform", None), cls)


def current_extractor(settings: Settings, fingerprints: dict[str, str]) -> Extractor:
    """The process's extractor, loaded again if it is left from a run with other files."""
    if shared_extractor(settings).fingerprints != fingerprints:
        shared_extractor.cache_clear()
    extractor = shared_extractor(settings)
    if differing := [
        name for name in fingerprints if extractor.fingerprints[name] != fingerprints[name]
    ]:
        raise MednerError(
            f"A worker's {' and '.join(differing)} differ from those that the run began with. "
            "Install the same medner and the same files on every machine, and run again."
        )
    return extractor


def _call(settings: Settings, method: str, value: Any) -> Any:
    return getattr(shared_extractor(settings), method)(value)
