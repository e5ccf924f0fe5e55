"""Labels made by models: for scoring them, and for teaching a smaller one."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np

from medner.batch import Batch
from medner.entities import Entities
from medner.model.tagger import Tagger
from medner.training.batching import Prepare, in_chunks
from medner.training.examples import Corpus, Example, Label

_BATCH_CHARACTERS = 2_000_000


def label(texts: Sequence[str], find: Callable[[Sequence[str]], Batch]) -> list[Example]:
    """Each text with the entities that `find` gives it."""
    examples = []
    for chunk in in_chunks(texts, _BATCH_CHARACTERS):
        batch = find(chunk)
        entities = batch.entities
        document = batch.text.document_of(entities.spans.start)
        spans, offset = batch.text.to_source(entities.spans), batch.text.source_offsets[document]
        types = np.array(entities.type_names, object)[entities.type]
        labels = [
            *map(Label, (spans.start - offset).tolist(), (spans.end - offset).tolist(), types)
        ]
        bounds = np.searchsorted(document, np.arange(len(chunk) + 1))
        examples += [
            Example(text, labels[bounds[n] : bounds[n + 1]]) for n, text in enumerate(chunk)
        ]
    return examples


def teach(
    texts: Sequence[str], teachers: Sequence[Tagger], types: Collection[str], prepare: Prepare
) -> Corpus:
    """The mentions of `types` that most of the teachers agree on."""

    def vote(chunk: Sequence[str]) -> Batch:
        batch = prepare(chunk)
        # Merging with an empty list of all types gives every teacher the same type numbers.
        names = [name for teacher in teachers for name in teacher.scheme.types]
        blank = replace(Entities.empty(), type_names=tuple(names))
        votes = [Entities.merge(blank, teacher(batch, batch.sentences)) for teacher in teachers]
        found = Entities.merge(*votes)
        counts = np.unique(np.concatenate([vote.keys() for vote in votes]), return_counts=True)[1]
        wanted = np.array([name in types for name in found.type_names])[found.type]
        return replace(batch, entities=found[wanted & (2 * counts > len(teachers))])

    return Corpus("model-labelled text", label(texts, vote), frozenset(types))
