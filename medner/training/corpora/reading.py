"""Labelled files to corpora."""

import json
from pathlib import Path

from medner.training.examples import Corpus, Example, Label


def read_corpus(path: Path) -> Corpus:
    records = map(json.loads, path.read_bytes().splitlines())
    examples = (
        Example(r["text"], [Label(e["start"], e["end"], e["label"]) for e in r["entities"]])
        for r in records
    )
    return Corpus.of(str(path), examples)
