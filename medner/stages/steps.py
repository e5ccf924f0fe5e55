"""The transforms from documents to linked entities. Each is one method of the Extractor."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

import apache_beam as beam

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


class ExtractorStep(Step):
    """A step of the extractor that each worker process loads once."""

    method: ClassVar[str]

    def __init__(self, settings: Settings) -> None:
        super().__init__(partial(_call, settings, self.method), name=type(self).__name__)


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
