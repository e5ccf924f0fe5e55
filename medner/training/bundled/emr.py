"""The material of the emr model."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from zlib import crc32

from medner.sources.texts import read_texts
from medner.training.bundled.corrections import corrected, right_type
from medner.training.bundled.material import Material, apart_from, ontology_terms, read_as
from medner.training.bundled.variations import mirrored, substituted
from medner.training.examples import Corpus, Example, Label

CCKS_2019 = {
    "disease": "疾病和诊断",
    "body_part": "解剖部位",
    "imaging": "影像检查",
    "lab_test": "实验室检验",
    "procedure": "手术",
    "drug": "药物",
}
CCKS_2017 = {"symptom": "症状和体征", "exam": "检查和检验", "treatment": "治疗"}
# CMeEE's boundaries are not ours, so the teachers learn it as a task of its own.
_CMEEE = {f"cmeee_{label}": label for label in ("dis", "sym", "pro", "dru", "ite", "bod")}
_TABLES = ("icd10", "icd9cm3", "nhsa_drugs", "nhsa_lab_tests", "medical_kg_lexicon")
_VARYING = re.compile(r"[^\u4e00-\u9fff]|[上下左右两双]")


def material(data: Path) -> Material:
    notes = data / "emr"
    terms = ontology_terms(data / "ontology" / f"{name}.tsv" for name in _TABLES)
    terms = {name: terms[name] for name in ("disease", "procedure", "drug", "lab_test", "symptom")}
    terms["lab_test"] = [re.sub("(测定|检测)$", "", term) for term in terms["lab_test"]]
    # The table of procedures lists tests too.
    terms = {name: [t for t in own if right_type(t, name) == name] for name, own in terms.items()}

    swapped, swapped_dev = split(read_as(notes / "ccks2019" / "train.jsonl", **CCKS_2019))
    real = replace(swapped, examples=[*map(mirrored, swapped.examples)])
    general, general_dev = split(read_as(notes / "ccks2017" / "train.jsonl", **CCKS_2017))
    dev = [swapped_dev, general_dev]
    distant = substituted([*real.examples[::2], *swapped.examples[1::2]], terms, 0.5, Random(0))
    consultations = read_as(notes / "imcs" / "train.jsonl", symptom="Symptom")
    others = [
        *(read_as(notes / "cmeee" / name, **_CMEEE) for name in ("train.jsonl", "dev.jsonl")),
        read_as(notes / "cmedqaner" / "train.jsonl", symptom="symptom"),
        replace(consultations, examples=[e for e in consultations.examples if e.labels][::2]),
    ]
    real_notes = apart_from(dev, list(read_texts([str(notes / "unlabelled")])))

    return Material(
        layers=(tuple(CCKS_2019), tuple(CCKS_2017)),
        corpora=[swapped, real, general, _symptoms_2018(notes), _finer_2017(notes, terms)],
        dev=dev,
        teacher_layers=(tuple(_CMEEE),),
        teacher_corpora=[replace(real, name="distant labels", examples=distant), *others],
        unlabelled=[text for corpus in others for text in corpus.texts],
        templates=real_notes + general.texts + real.texts * 3,
        terms=terms,
        correct=corrected,
        vary=lambda labelled, random: [
            mirrored(e) if random.random() < 0.4 else e for e in labelled
        ],
    )


def split(corpus: Corpus) -> tuple[Corpus, Corpus]:
    """Train and dev. A note's side follows its opening, which its copies in other sets share."""

    def is_dev(example: Example) -> bool:
        return crc32(_VARYING.sub("", example.text)[:30].encode()) % 10 == 0

    return (
        replace(corpus, examples=[e for e in corpus.examples if not is_dev(e)]),
        replace(corpus, examples=[e for e in corpus.examples if is_dev(e)]),
    )


def _symptoms_2018(notes: Path) -> Corpus:
    """CCKS-2018 labels 腹痛 as a body part and a description. We take it for one symptom."""
    path = notes / "ccks2018" / "train.jsonl"
    corpus = split(read_as(path, symptom="独立症状", part="解剖部位", description="症状描述"))[0]

    def symptoms(labels: Sequence[Label]) -> list[Label]:
        joins = {end for start, end, name in labels if name == "part" and end - start == 1}
        return [
            Label(
                start - (name == "description" and start in joins and end - start == 1),
                end,
                "symptom",
            )
            for start, end, name in labels
            if name != "part"
        ]

    return Corpus.of(corpus.name, (Example(text, symptoms(x)) for text, x in corpus.examples))


def _finer_2017(notes: Path, terms: Mapping[str, Sequence[str]]) -> Corpus:
    """CCKS-2017's diseases, and those of its tests and treatments that an ontology can type."""
    path = notes / "ccks2017" / "train.jsonl"
    corpus = split(read_as(path, disease="疾病和诊断", other="检查和检验|治疗"))[0]
    types = {t: name for name in ("lab_test", "drug", "procedure") for t in terms[name] if t[1:]}

    def typed(text: str, labels: Sequence[Label]) -> Example:
        names = (
            x.type if x.type == "disease" else types.get(text[x.start : x.end]) for x in labels
        )
        return Example(text, [x._replace(type=n) for x, n in zip(labels, names, strict=True) if n])

    return replace(Corpus.of(corpus.name, (typed(*e) for e in corpus.examples)), partial=True)
