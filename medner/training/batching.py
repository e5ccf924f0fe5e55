"""Feeding many texts to the job's steps in bounded memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from medner.batch import Batch

Prepare = Callable[[Sequence[str]], Batch]
"""Segments texts and attaches their features, exactly as the job will."""


def in_chunks(texts: Iterable[str], characters: int) -> Iterator[list[str]]:
    """Consecutive texts. Each chunk ends as soon as it holds so many characters."""
    pending: list[str] = []
    size = 0
    for text in texts:
        pending.append(text)
        size += len(text)
        if size >= characters:
            yield pending
            pending, size = [], 0
    if pending:
        yield pending
