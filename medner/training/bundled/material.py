"""What one bundled model learns from."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa

from medner.extractor import shared_extractor
from medner.folding import fold
from medner.model.saved import SavedModel
from medner.model.tagger import Tagger
from medner.ontology.concepts import starter_concepts
from medner.ontology.files import read_concepts
from medner.settings import Settings
from medner.text.lexicon import Lexicon
from medner.training.corpora.reading import read_corpus
from medner.training.examples import Corpus, Example
from medner.training.labelling import teach

_SHINGLE = 16
_MOST_SHARED = 0.5
_NOT_AS_WRITTEN = re.compile(r"其他|特指|[,，(（\[\s]|^.{16,}$")

Layers = tuple[tuple[str, ...], ...]
Terms = dict[str, list[str]]


@dataclass(frozen=True, kw_only=True)
class Material:
    layers: Layers
    labelled: Sequence[Corpus]
    """Both the teacher and the student learn these as they are."""
    for_teacher: Sequence[Corpus]
    """Public sets that leave mentions out, and text on which to imitate the earlier model."""
    dev: Sequence[Corpus]
    unlabelled: Sequence[str]
    """Text on which the student imitates the teacher."""
    as_before: Sequence[str] = ()
    """The same, but in its first layer the student imitates the earlier model."""
    teacher: Mapping[str, object] = field(default_factory=dict)
    student: Mapping[str, object] = field(default_factory=dict)
    """Where their settings differ from their recipes'."""


def tagged_by(model: Path, texts: Sequence[str]) -> list[Example]:
    """The texts with all that a model finds in them, without the rules."""
    tagger = Tagger.load(SavedModel(model), "auto")
    prepare = shared_extractor(Settings()).prepare
    return list(teach(texts, [tagger], tagger.scheme.types, prepare).examples)


def completed(first: Example, second: Example, layers: Layers) -> Example:
    """A text's labels, and those of a second labelling that overlap none of them in their layer."""
    labels = list(first.labels)
    for layer in layers:
        taken = {at for x in first.labels if x.type in layer for at in range(x.start, x.end)}
        labels += [
            x for x in second.labels if x.type in layer and taken.isdisjoint(range(x.start, x.end))
        ]
    return Example(first.text, sorted(labels))


def only(example: Example, types: Collection[str]) -> Example:
    return Example(example.text, [label for label in example.labels if label.type in types])


def with_mentions(terms: Terms, examples: Iterable[Example]) -> Terms:
    """By type, some terms and, as often, the distinct mentions of some examples."""
    found = defaultdict(set)
    for text, labels in examples:
        for start, end, name in labels:
            found[name].add(text[start:end])
    return {
        name: sorted(own) * max(1, len(terms.get(name, ())) // len(own)) + [*terms.get(name, ())]
        for name, own in found.items()
    }


def read_as(path: Path, **labels: str) -> Corpus:
    """A corpus with just some labels, given by our type; several are joined by a bar."""
    corpus = read_corpus(path)
    names = {label: name for name, joined in labels.items() for label in joined.split("|")}
    return corpus.renamed(dict.fromkeys(corpus.types, "") | names)


def hospital_sections(data: Path) -> list[str]:
    """The sections of a TCM hospital's admission notes."""
    lines = (data / "tcm" / "hospital_notes" / "train.jsonl").read_bytes().splitlines()
    return [text for line in lines for text in json.loads(line)["sections"].values() if text]


def ontology_terms(tables: Iterable[Path]) -> dict[str, list[str]]:
    """By type, the names that could stand in a text. Half are the starter's, being commoner."""
    starter, others = _names(starter_concepts()), _names(map(read_concepts, tables))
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


def _names(tables: Iterable[pa.Table]) -> defaultdict[str, list[str]]:
    names: defaultdict[str, list[str]] = defaultdict(list)
    for table in tables:
        for row in table.select(["type", "concept_name", "synonyms"]).to_pylist():
            aliases = [row["concept_name"], *(row["synonyms"] or ())]
            names[row["type"]] += [a for a in aliases if a and not _NOT_AS_WRITTEN.search(a)]
    return names
