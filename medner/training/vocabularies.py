"""Learning each feature's vocabulary from the training text."""

from collections.abc import Callable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from medner.batch import Batch
from medner.model.architecture import Architecture, FeatureSpec
from medner.model.features import Featuriser, Vocabulary, ngrams
from medner.spans import Spans


def learn_features(architecture: Architecture, batches: Sequence[Batch], seed: int) -> Featuriser:
    specs = architecture.features
    return Featuriser({name: _learn(name, spec, batches, seed) for name, spec in specs.items()})


def _learn(name: str, spec: FeatureSpec, batches: Sequence[Batch], seed: int) -> Vocabulary:
    match name:
        case "characters":
            return _commonest(batches, lambda batch: ngrams(batch, 1), spec)
        case "bigrams":
            return _commonest(batches, lambda batch: ngrams(batch, 2), spec)
        case "words":
            return _commonest(batches, lambda batch: batch.words[batch.words.length > 1], spec)
        case "similarity":
            from medner.training.similarity import similarity_classes  # imports gensim

            return similarity_classes(batches, spec.max_size, seed)
    return {}


def _commonest(
    batches: Sequence[Batch], spans_of: Callable[[Batch], Spans], spec: FeatureSpec
) -> Vocabulary:
    terms = pa.chunked_array([batch.text.terms(spans_of(batch)) for batch in batches])
    counts = pa.Table.from_struct_array(pc.value_counts(terms))
    # A term that goes on after a line feed could reach into the next document.
    inside = pc.invert(pc.match_substring_regex(counts["values"], r"(?s)\n."))
    counts = counts.filter(pc.and_(inside, pc.greater_equal(counts["counts"], spec.min_count)))
    ranked = counts.sort_by([("counts", "descending"), ("values", "ascending")])
    return {term: n for n, term in enumerate(ranked["values"][: spec.max_size].to_pylist(), 1)}
