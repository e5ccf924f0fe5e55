"""The material of the tcm model."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from medner.sources.texts import read_texts
from medner.text.segmentation import as_documents, segment
from medner.training.bundled import labels
from medner.training.bundled.material import (
    Material,
    apart_from,
    hospital_sections,
    ontology_terms,
    read_as,
    with_mentions,
)
from medner.training.bundled.variations import substituted, unpunctuated
from medner.training.examples import Corpus, Example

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
_PASSAGES_A_BOOK = 45
_REMEDIES = ("herb", "formula", "acupoint")
_FINDINGS = ("symptom", "disease", "syndrome", "cause", "pulse", "tongue")
LAYERS = ((*_REMEDIES, "effect", *_FINDINGS, "body_part"),)
_TYPES = frozenset(LAYERS[0])
_OF_PULSE_OR_TONGUE = re.compile("[脉舌苔]")
_LONGEST_FINDING = 4
"""The public sets' longer findings are mostly several of ours."""
_COPIES_OF_OURS = 2
_COPIES_WITH_OTHER_TERMS = 2


def material(data: Path, earlier: Path) -> Material:
    ours = _ours(data, "train")
    dev = Corpus("our dev labels", [p.example for p in labels.classics(data, "dev")], _TYPES)
    held = [dev, Corpus("held out", _ours(data, "dev") + _ours(data, "test"), _TYPES)]
    terms = ontology_terms(data / "ontology" / f"{name}.tsv" for name in _TABLES)
    terms = with_mentions({name: terms[name] for name in _REMEDIES}, ours)
    swapped = substituted(ours * _COPIES_WITH_OTHER_TERMS, terms, 0.4, Random(0))
    public = _public(data / "tcm")
    records = list(read_texts([str(data / "tcm" / "cases" / "train.jsonl")]))
    texts = _passages(data) + records + apart_from(held, hospital_sections(data))[::8]
    texts += [text for corpus in public for text in corpus.texts]

    return Material(
        layers=LAYERS,
        labelled=[
            Corpus("our labels", _vary(ours * _COPIES_OF_OURS, Random(0)), _TYPES),
            Corpus("our labels, with other terms", _vary(swapped, Random(0)), _TYPES),
        ],
        for_teacher=public,
        dev=[dev],
        unlabelled=[e.text for e in _vary([Example(text, ()) for text in texts], Random(0))],
        student={"model.encoder.hidden": 32, "model.decoder.hidden": 48, "training.epochs": 5},
    )


def _vary(examples: Sequence[Example], random: Random) -> list[Example]:
    return [unpunctuated(e) if random.random() < 0.15 else e for e in examples]


def _ours(data: Path, part: str) -> list[Example]:
    """The classics, and the notes that speak of TCM."""
    notes = [
        passage
        for passage in labels.real_notes(data, part) + labels.invented_notes(part)
        if any(mention.type in ("pulse", "tongue", "syndrome") for mention in passage.mentions)
    ]
    own = Corpus.of("", (passage.example for passage in labels.classics(data, part) + notes))
    return list(own.renamed(dict.fromkeys(own.types - _TYPES, "") | {"sign": "symptom"}).examples)


def _public(sets: Path) -> list[Corpus]:
    """People's labels, as far as they keep to our guideline. They leave many mentions out."""
    corpora = [
        read_as(sets / "evahan" / "train.jsonl", **EVAHAN),
        read_as(sets / "mc_tcmner" / "train.jsonl", **MC_TCMNER).renamed({"cause": ""}),
        read_as(sets / "tcm_literature" / "train.jsonl", **LITERATURE),
        read_as(sets / "formula_textbook" / "train.jsonl", **TEXTBOOK),
    ]
    return [replace(c, examples=[*map(_like_ours, c.examples)], partial=True) for c in corpora]


def _like_ours(example: Example) -> Example:
    def fits(mention: str, name: str) -> bool:
        if name == "effect":  # 益气养血 is two effects
            return len(mention) < _LONGEST_FINDING
        if name in _FINDINGS:
            return len(mention) <= _LONGEST_FINDING and not _OF_PULSE_OR_TONGUE.search(mention)
        return not mention.endswith(("穴", "加减", "方"))

    text, found = example
    return Example(text, [x for x in found if fits(text[x.start : x.end], x.type)])


def _passages(data: Path) -> list[str]:
    """Passages from all through each book, so that the few huge books don't drown the rest."""
    held = {data / p.source for part in ("dev", "test") for p in labels.classics(data, part)}
    books = sorted({*data.glob("classics/*.txt"), *data.glob("kanripo/*/*.txt")} - held)
    passages = []
    for book in read_texts([*map(str, books)]):
        own = _PASSAGE.findall(segment(as_documents([book]), profile="tcm").text.string)
        passages += own[:: len(own) // _PASSAGES_A_BOOK + 1]
    return passages
