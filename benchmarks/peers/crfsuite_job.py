"""The peer job: Beam, jieba, CRFsuite on character n-grams, and Parquet.

python -m benchmarks.peers.crfsuite_job NOTES.jsonl OUT MODEL
"""

import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pycrfsuite

from benchmarks.peers.job import Span, run, spans_of


def features(text: str) -> list[tuple[str, ...]]:
    """In a window of five: the characters, their pairs, and the middle three."""
    p = f"^^{text}$$"
    return [
        (
            *("a" + a, "b" + b, "c" + c, "d" + d, "e" + e),
            *("f" + a + b, "g" + b + c, "h" + c + d, "i" + d + e, "j" + b + c + d),
        )
        for a, b, c, d, e in zip(p, p[1:], p[2:], p[3:], p[4:], strict=False)
    ]


def train(examples: Iterable[tuple[str, Sequence[Span]]], model: Path) -> None:
    trainer = pycrfsuite.Trainer(
        params={"c1": 0.1, "c2": 0.1, "max_iterations": 100}, verbose=False
    )
    for text, labels in examples:
        tags = ["O"] * len(text)
        for start, end, name in labels:
            tags[start:end] = [f"B{name}", *[f"I{name}"] * (end - start - 1)]
        trainer.append(features(text), tags)
    trainer.train(str(model))


class Finder:
    def __init__(self, model: str | Path) -> None:
        self._tagger = pycrfsuite.Tagger()
        self._tagger.open(str(model))

    def __call__(self, text: str) -> Iterator[Span]:
        return spans_of(self._tagger.tag(features(text)))


if __name__ == "__main__":
    notes, out, model = sys.argv[1:]
    run(notes, out, lambda: Finder(model))
