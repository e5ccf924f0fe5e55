"""The material of the emr model."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from zlib import crc32

from medner.sources.texts import read_texts
from medner.training.bundled import labels
from medner.training.bundled.material import (
    Material,
    Terms,
    apart_from,
    completed,
    hospital_sections,
    only,
    ontology_terms,
    read_as,
    tagged_by,
    with_mentions,
)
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
LAYERS = (tuple(CCKS_2019), ("symptom", "exam", "treatment"))
_TYPES = frozenset(LAYERS[0] + LAYERS[1])
_OURS = {"sign": "exam", "herb": "drug", "formula": "drug"}
# People and places are no entities here, which only their variety can teach.
_NAMED = {"name": "name", "place": "address", "organisation": "company|organization"}
_LIKE_CCKS = ("emr/unlabelled/oncology.jsonl", "emr/tumours/train.jsonl")
_TABLES = ("icd10", "icd9cm3", "nhsa_drugs", "nhsa_lab_tests", "medical_kg_lexicon", "chpo")
_SWAPPED_TYPES = ("disease", "procedure", "drug", "lab_test", "symptom")
_VARYING = re.compile(r"[^\u4e00-\u9fff]|[上下左右两双]")
_PLUS = ("+", "＋")
_COPIES_OF_OURS = 2
_COPIES_WITH_OTHER_TERMS = 3


def material(data: Path, earlier: Path) -> Material:
    """`earlier` is a model that knows CCKS-2019's conventions well."""
    notes = data / "emr"
    as_published, ccks_dev = split(read_as(notes / "ccks2019" / "train.jsonl", **CCKS_2019))
    ccks = [*as_published.examples, *map(mirrored, as_published.examples)]
    ours, our_dev = (_ours(data, part, earlier) for part in ("train", "dev"))
    held = [ccks_dev, *(_corpus("held out", _ours(data, p, earlier)) for p in ("dev", "test"))]

    news = read_as(data / "names" / "cluener.jsonl", **_NAMED)
    terms = with_mentions(_terms(data) | with_mentions({}, news.examples), ours)
    terms = {name: own for name, own in terms.items() if name != "body_part"}
    swapped = substituted(ours * _COPIES_WITH_OTHER_TERMS, terms, 0.5, Random(0))
    oncology, general, reports = (
        apart_from(held, list(read_texts([str(notes / name) for name in names])))
        for names in (
            ("unlabelled/oncology.jsonl", "tumours/train.jsonl"),
            ("unlabelled/general.jsonl", "cdee/train.jsonl"),
            ("reports/mixed.jsonl", "reports/ultrasound.jsonl"),
        )
    )
    prose, admissions = _prose(notes), apart_from(held, hospital_sections(data))
    like_ccks = _with_other_mentions([*oncology, *as_published.texts], ccks, earlier)

    return Material(
        layers=LAYERS,
        labelled=[
            replace(as_published, examples=ccks),
            _corpus("news", news.examples[::8]),
            _corpus("our labels", ours * _COPIES_OF_OURS),
            _corpus("our labels, with other terms", _with_inner_parts(swapped, earlier)),
        ],
        for_teacher=[
            Corpus.unlabelled("notes like CCKS's", like_ccks[::4], earlier),
            replace(prose, examples=prose.examples[::2], partial=True),
        ],
        dev=[ccks_dev, _corpus("our dev labels", our_dev)],
        unlabelled=[*general[::2], *reports[::2], *admissions[::3], *prose.texts],
        as_before=like_ccks,
        student={"training.epochs": 10},
    )


def split(corpus: Corpus) -> tuple[Corpus, Corpus]:
    """Train and dev. A note's side follows its opening, which its copies in other sets share."""

    def is_dev(example: Example) -> bool:
        return crc32(_VARYING.sub("", example.text)[:30].encode()) % 10 == 0

    return (
        replace(corpus, examples=[e for e in corpus.examples if not is_dev(e)]),
        replace(corpus, examples=[e for e in corpus.examples if is_dev(e)]),
    )


def _corpus(name: str, examples: Sequence[Example]) -> Corpus:
    return Corpus(name, [only(example, _TYPES) for example in examples], _TYPES)


def _ours(data: Path, part: str, earlier: Path) -> list[Example]:
    """Our labels, in which CCKS-2019's conventions have the last word on its own kind of note."""
    passages = labels.real_notes(data, part) + labels.invented_notes(part)
    own = Corpus.of("", (_joined(passage.example) for passage in passages)).renamed(_OURS)
    merged = []
    for passage, ours, found in zip(
        passages, own.examples, tagged_by(earlier, own.texts), strict=True
    ):
        if passage.source in _LIKE_CCKS:
            merged.append(completed(only(ours, LAYERS[1]), only(found, CCKS_2019), LAYERS))
        else:
            first = completed(
                only(ours, own.types - {"body_part"}), only(found, ["body_part"]), LAYERS
            )
            merged.append(completed(first, ours, LAYERS))
    return merged


def _joined(example: Example) -> Example:
    """In CCKS-2019, operations with a plus sign between them are one mention."""
    joined: list[Label] = []
    for label in example.labels:
        last = joined[-1] if joined else label
        if last.type == label.type == "procedure" and example.text[last.end : label.start] in _PLUS:
            label = label._replace(start=joined.pop().start)
        joined.append(label)
    return Example(example.text, joined)


def _with_other_mentions(texts: list[str], ccks: Sequence[Example], earlier: Path) -> list[str]:
    """Some texts as they are, and with mentions from elsewhere in CCKS."""
    found = [only(example, CCKS_2019) for example in tagged_by(earlier, texts)]
    others = substituted(found, with_mentions({}, ccks), 0.5, Random(0))
    random = Random(0)
    return [(mirrored(e) if random.random() < 0.3 else e).text for e in found + others]


def _with_inner_parts(examples: Sequence[Example], earlier: Path) -> list[Example]:
    """CCKS-2019 labels the 腹 of 腹痛, which a term that was put in for another lacks."""
    found = tagged_by(earlier, [example.text for example in examples])
    parts = (only(example, ["body_part"]) for example in found)
    return [completed(*pair, LAYERS) for pair in zip(examples, parts, strict=True)]


def _terms(data: Path) -> Terms:
    terms = ontology_terms(data / "ontology" / f"{name}.tsv" for name in _TABLES)
    terms["lab_test"] = [re.sub("(测定|检测)$", "", term) for term in terms["lab_test"]]
    # The table of procedures lists tests too, and that of phenotypes has headings.
    terms["procedure"] = [term for term in terms["procedure"] if term.endswith("术")]
    terms["symptom"] = [term for term in terms["symptom"] if len(term) < 8 and "异常" not in term]
    return {name: terms[name] for name in _SWAPPED_TYPES}


def _prose(notes: Path) -> Corpus:
    """CMeEE names diseases and drugs of every specialty. Its longer symptoms are whole clauses."""
    corpora = [
        read_as(notes / "cmeee" / name, disease="dis", drug="dru", symptom="sym")
        for name in ("train.jsonl", "dev.jsonl")
    ]
    examples = (
        Example(text, [x for x in found if x.type != "symptom" or x.end - x.start <= 4])
        for corpus in corpora
        for text, found in corpus.examples
    )
    return Corpus.of("CMeEE", examples)
