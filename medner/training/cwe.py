"""Character-enhanced word vectors (Chen et al., 2015), and merging the terms that are alike."""

from collections.abc import Mapping, Sequence

import numpy as np
from gensim.models import FastText, KeyedVectors

from medner.model.features import Vocabulary

_BUCKETS = 2**17


def train_cwe(sentences: Sequence[Sequence[str]], *, seed: int, epochs: int) -> KeyedVectors:
    """CBOW, in which a word stands for its own vector together with those of its characters.

    That is fastText with subwords of one character. Each character gets an entry too.
    """
    trained = FastText(
        sentences,
        min_n=1,
        max_n=1,
        bucket=_BUCKETS,
        min_count=1,
        epochs=epochs,
        seed=seed,
        workers=1,
    ).wv
    words = list(dict.fromkeys([*trained.index_to_key, *"".join(trained.index_to_key)]))
    vectors = KeyedVectors(trained.vector_size)
    vectors.add_vectors(words, trained[words])
    return vectors


def merge_alike(
    vocabulary: Vocabulary, types: Mapping[str, str], vectors: KeyedVectors, threshold: float
) -> Vocabulary:
    """Give each typed term the id of the closest earlier one of its type, if that is close enough.

    A term is held only against those that kept their own id, so likeness doesn't chain.
    """
    kept: dict[str, list[str]] = {}
    merged: dict[str, int] = {}
    count = 0
    for term in vocabulary:
        others = kept.setdefault(types[term], []) if term in types and term in vectors else []
        cosines = 1 - vectors.distances(term, others) if others else np.zeros(1)
        if cosines.max() > threshold:
            merged[term] = merged[others[cosines.argmax()]]
        else:
            others.append(term)
            merged[term] = count = count + 1
    return merged
