"""Character and word vectors, trained with word2vec."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from gensim.models import KeyedVectors, Word2Vec

from medner.batch import Batch
from medner.errors import UsageError
from medner.spans import Spans
from medner.text.segmentation import as_documents, segment
from medner.training.batching import in_chunks

Method = Literal["skip-gram", "cbow"]

_BATCH_CHARACTERS = 500_000


def train_vectors(
    sentences: Iterable[Sequence[str]],
    *,
    dimension: int = 100,
    method: Method = "skip-gram",
    seed: int = 0,
    epochs: int = 5,
    min_count: int = 5,
    workers: int = 1,
) -> KeyedVectors:
    """Vectors for the tokens of some sentences. With one worker, a seed always gives the same.

    `sentences` is read once, and kept in a private temporary file between epochs.
    """
    model = Word2Vec(
        vector_size=dimension,
        sg=method == "skip-gram",
        seed=seed,
        min_count=min_count,
        workers=workers,
    )
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="medner-") as corpus:
        corpus.writelines(" ".join(tokens) + "\n" for tokens in sentences)
        corpus.flush()
        model.build_vocab(corpus_file=corpus.name)
        if not len(model.wv):
            raise UsageError(
                f"No token occurs {min_count} times. Give more text, or a lower minimum count."
            )
        model.train(corpus_file=corpus.name, total_words=model.corpus_total_words, epochs=epochs)
    return model.wv


def word2vec_lines(vectors: KeyedVectors) -> Iterator[str]:
    """The lines of a file in word2vec's text format."""
    yield f"{len(vectors)} {vectors.vector_size}\n"
    for token, vector in zip(vectors.index_to_key, vectors.vectors, strict=True):
        yield f"{token} {' '.join(f'{value:.5f}' for value in vector.tolist())}\n"


def segmented(texts: Iterable[str]) -> Iterator[Batch]:
    """Batches of texts, folded and segmented just as the main job does it."""
    return (segment(as_documents(chunk)) for chunk in in_chunks(texts, _BATCH_CHARACTERS))


def tokens_by_line(batch: Batch, tokens: Spans) -> Iterator[list[str]]:
    """The tokens of each line, which is a paragraph: many books end every phrase with 。."""
    joined = " ".join(batch.text.terms(tokens).to_pylist())
    return (line.split() for line in joined.split("\n"))


def words_by_line(batch: Batch) -> Iterator[list[str]]:
    return tokens_by_line(batch, batch.words)


def characters_by_line(batch: Batch) -> Iterator[list[str]]:
    return (list(line.replace(" ", "")) for line in batch.text.string.split("\n"))
