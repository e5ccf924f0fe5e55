"""The material of the tcm model."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from medner.sources.texts import read_texts
from medner.text.segmentation import as_documents, segment
from medner.training.bundled.material import Material, apart_from, ontology_terms, read_as
from medner.training.bundled.variations import substituted, unpunctuated
from medner.training.examples import Example

EVAHAN = {
    "disease": "ZD",
    "syndrome": "ZZ",
    "formula": "ZF",
    "herb": "ZP",
    "symptom": "ZS",
    "acupoint": "ZA",
}
MC_TCMNER = {"symptom": "SYM", "herb": "HER", "formula": "PRE", "cause": "CAU", "effect": "EFF"}
LITERATURE = {
    "herb": "中药",
    "formula": "方剂",
    "symptom": "临床表现",
    "syndrome": "中医证候",
    "disease": "中医诊断|西医诊断",
    "effect": "中医治则",
}
TEXTBOOK = {"herb": "组成", "formula": "方剂名", "effect": "功用"}
_TABLES = ("herbs_formulas", "symmap", "bencao_aliases", "acupoints")
_PASSAGE = re.compile(r"(?s).{250,600}?[。\n]|.{600}")
_PASSAGES_A_BOOK = 170
_STUDENT = {
    "model.dropout": 0.05,
    "model.features.characters.dropout": 0.01,
    "model.features.bigrams.dropout": 0.1,
    "model.features.words.dropout": 0.1,
    "training": {"epochs": 14, "rate": 8e-3, "weight_decay": 0.05, "batch_characters": 40_000},
}


def material(data: Path) -> Material:
    sets = data / "tcm"
    terms = ontology_terms(data / "ontology" / f"{name}.tsv" for name in _TABLES)
    terms = {name: terms[name] for name in ("herb", "formula", "acupoint")}
    evahan = read_as(sets / "evahan" / "train.jsonl", **EVAHAN)
    corpora = [
        replace(evahan, examples=[*evahan.examples] * 2),  # the smallest set, and the only books
        read_as(sets / "mc_tcmner" / "train.jsonl", **MC_TCMNER),
        read_as(sets / "tcm_literature" / "train.jsonl", **LITERATURE),
        read_as(sets / "formula_textbook" / "train.jsonl", **TEXTBOOK),
        read_as(sets / "shanghan_sym" / "train.jsonl", symptom="SYM"),
    ]
    dev = [
        read_as(sets / "evahan" / "dev.jsonl", **EVAHAN),
        read_as(sets / "mc_tcmner" / "dev.jsonl", **MC_TCMNER),
    ]
    distant = substituted(evahan.examples, terms, 0.5, Random(0))

    def vary(labelled: Sequence[Example], random: Random) -> list[Example]:
        return [*labelled, *(unpunctuated(e) for e in labelled if random.random() < 0.25)]

    return Material(
        layers=(
            ("herb", "formula", "acupoint", "effect"),
            ("symptom", "disease", "syndrome", "cause"),
        ),
        corpora=corpora,
        dev=dev,
        teacher_corpora=[replace(evahan, name="distant labels", examples=distant)],
        unlabelled=apart_from(dev, _passages(data / "classics")),
        templates=[text for corpus in corpora for text in corpus.texts],
        terms=terms,
        vary=vary,
        student=_STUDENT,
        polishing_epochs=1,
    )


def _passages(books: Path) -> list[str]:
    """Passages from all through each book, so that the few huge books don't drown the rest."""
    passages = []
    for book in read_texts([str(books)]):
        own = _PASSAGE.findall(segment(as_documents([book]), profile="tcm").text.string)
        passages += own[:: len(own) // _PASSAGES_A_BOOK + 1]
    return passages
