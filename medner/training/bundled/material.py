"""What one bundled model learns from."""

import csv
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import numpy as np

from medner.bundled import BUNDLED
from medner.folding import fold
from medner.text.lexicon import Lexicon
from medner.training.corpora.reading import read_corpus
from medner.training.examples import Corpus, Example

_SHINGLE = 16
_MOST_SHARED = 0.5
_NOT_AS_WRITTEN = re.compile(r"其他|特指|[,，(（\[\s]|^.{16,}$")

Layers = tuple[tuple[str, ...], ...]


@dataclass(frozen=True, kw_only=True)
class Material:
    layers: Layers
    corpora: Sequence[Corpus]
    dev: Sequence[Corpus]
    teacher_layers: Layers = ()
    teacher_corpora: Sequence[Corpus] = ()
    """For the teachers alone: sets whose boundaries or noise a small model should be spared."""
    unlabelled: Sequence[str]
    templates: Sequence[str]
    """Unlabelled texts that are also used again with other mentions in them."""
    terms: Mapping[str, Sequence[str]]
    """Ontology terms to put in those, by type."""
    correct: Callable[[Example], Example] = lambda example: example
    """Mends what the teachers are known to label wrongly."""
    vary: Callable[[Sequence[Example], Random], list[Example]]
    """The labelled texts in all the forms that the small model must read."""
    student: Mapping[str, object] = field(default_factory=dict)
    """Where its settings differ from the student recipe's."""
    polishing_epochs: int = 0


def read_as(path: Path, **labels: str) -> Corpus:
    """A corpus with just some labels, given by our type; several are joined by a bar."""
    corpus = read_corpus(path)
    names = {label: name for name, joined in labels.items() for label in joined.split("|")}
    return corpus.renamed(dict.fromkeys(corpus.types, "") | names)


def ontology_terms(tables: Iterable[Path]) -> dict[str, list[str]]:
    """By type, the names that could stand in a text. Half are the starter's, being commoner."""
    starter, others = _names(sorted((BUNDLED / "ontology").glob("*.tsv"))), _names(tables)
    return {
        name: terms * max(1, len(others[name]) // len(terms)) + others[name]
        for name, terms in starter.items()
    }


def apart_from(dev: Sequence[Corpus], texts: Sequence[str]) -> list[str]:
    """The texts that aren't largely a copy of dev text."""
    held = fold([text for corpus in dev for text in corpus.texts]).string
    shingles = Lexicon([held[at : at + _SHINGLE] for at in range(len(held) - _SHINGLE)])
    text = fold(texts)
    copies = text.document_of(shingles.longest(text.codes)[0].start)
    share = _SHINGLE * np.bincount(copies, minlength=len(texts)) / text.documents.length
    return [text for text, shared in zip(texts, share, strict=True) if shared < _MOST_SHARED]


def _names(tables: Iterable[Path]) -> defaultdict[str, list[str]]:
    names: defaultdict[str, list[str]] = defaultdict(list)
    for path in tables:
        lines = path.read_text("utf-8").splitlines()
        for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
            aliases = [row["name"], *(row["synonyms"] or "").split("|")]
            names[row["type"]] += [a for a in aliases if a and not _NOT_AS_WRITTEN.search(a)]
    return names
