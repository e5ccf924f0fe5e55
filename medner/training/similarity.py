"""Features that say how close a word's vector is to those of known names."""

from collections.abc import Sequence

import numpy as np

from medner.batch import Batch
from medner.model.features import ONTOLOGY_TYPES, Vocabulary
from medner.training.material import Material
from medner.training.vectors import train_vectors, words_by_line

_BINS = 5
_NEIGHBOURS = 3
_NAME_BINS = 10


def similarity_classes(batches: Sequence[Batch], most_words: int, seed: int) -> Vocabulary:
    """A class for each common word: the type of its nearest terms, and their cosine in bins."""
    lines = (line for batch in batches for line in words_by_line(batch))
    vectors = train_vectors(lines, method="cbow", seed=seed, epochs=3, min_count=2)
    words = [word for word in vectors.index_to_key if len(word) > 1][:most_words]
    terms = _terms_by_type(batches)
    closeness = np.zeros((len(words), len(ONTOLOGY_TYPES)), np.float32)
    if not words:
        return {}
    word_vectors = vectors.get_normed_vectors()[[vectors.get_index(word) for word in words]]
    for number, name in enumerate(ONTOLOGY_TYPES):
        own = np.array([word in terms[name] for word in words])
        if own.sum() > _NEIGHBOURS:
            cosines = word_vectors @ word_vectors[own].T
            cosines[own, np.arange(own.sum())] = 0  # a term is not its own neighbour
            closeness[:, number] = np.sort(cosines)[:, -_NEIGHBOURS:].mean(1)
    rank = closeness.max(1).argsort(kind="stable").argsort()
    classes = 1 + closeness.argmax(1) * _BINS + rank * _BINS // len(words)
    return dict(zip(words, classes.tolist(), strict=True))


def nearest_name_bins(material: Material, most_words: int) -> Vocabulary:
    """For each common word, its cosine with the nearest other name, in ten equally wide bins."""
    vectors = material.vectors("words", "cbow")
    names = {name for label in material.mentions for name in material.names(label)}
    rows = np.array([n for n, word in enumerate(vectors.index_to_key) if word in names])
    if len(rows) < 2:
        return {}
    unit = vectors.get_normed_vectors()
    words = vectors.index_to_key[:most_words]
    nearest = np.full(len(words), -1.0)
    for row in rows:
        cosines = unit[: len(words)] @ unit[row]
        cosines[row : row + 1] = -1  # a name is not its own neighbour
        nearest = np.maximum(nearest, cosines)
    low, high = np.percentile(nearest, [1, 99])
    edges = np.linspace(low, high, _NAME_BINS + 1)[1:-1]
    return dict(zip(words, (1 + np.digitize(nearest, edges)).tolist(), strict=True))


def _terms_by_type(batches: Sequence[Batch]) -> dict[str, set[str]]:
    terms: dict[str, set[str]] = {name: set() for name in ONTOLOGY_TYPES}
    for batch in batches:
        for name, found in terms.items():
            spans = batch.matches.spans[batch.matches.is_type(name)]
            found.update(batch.text.terms(spans).unique().to_pylist())
    return terms
