"""What the identifier tagger learns from."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from medner.folding import fold, fold_terms
from medner.privacy.features import LAST_CHARACTER, PAIR_SLOTS, Knowledge, dictionary, pair_slots
from medner.privacy.identifiers import NAME, ORGANISATION, PLACE, words
from medner.training.bundled.labels import Mention, Passage, classics
from medner.training.bundled.material import hospital_sections
from medner.training.privacy.planting import Planter

UNKNOWN = "unknown"
"""The type of a mention that may or may not be an identifier. Nothing is learned there."""

_FAMILIAR = (
    "emr/cmeee/train", "emr/cmedqaner/train", "emr/imcs/train", "emr/cdee/train",
    "emr/reports/mixed", "emr/tumours/train", "tcm/leaflets/train", "tcm/tcm_literature/train",
)  # fmt: skip
_TERM_TABLES = {
    "finding": ("icd10", "chpo"),
    "drug": ("nhsa_drugs", "herbs_formulas"),
    "procedure": ("icd9cm3",),
}
_TYPES_OF_TERMS = {"disease", "symptom", "drug", "herb", "formula", "procedure", "phenotype"}
_MAY_NAME_SOMETHING = re.compile(
    r"医院|[县镇村市省乡*某×]|卫生|诊所|主任|医师|医生|教授|中心|公司|大学|生于|籍"
)
_SENTENCE = re.compile(r"[^。\n]{4,200}[。\n]")
_VILLAGE = re.compile(r"[一-鿿]{2}[沟湾坪铺桥坝岭庄店集口营堡岗塘寨屯场]")
_NAME_LIKE = ("n", "a", "nz", "nr", "ns")
"""jieba's nouns, adjectives and proper names."""
_CLAUSE_END = re.compile(r"(?<=[，。；])")
_PAIR_GRADES = (1, 3, 10, 50, 300)
_SURNAME_GRADES = (0.01, 6, 30, 200, 1000)
_SHARE_GRADES = (0.01, 0.04, 0.12, 0.3)
_HELD_OUT_NEWS = {"dev": 0, "test": 1}
_VARIED_COPIES, _FRAMES, _REAL_SENTENCES, _PERSONAL_SENTENCES = 3, 32_000, 6_000, 3_000


class Material:
    def __init__(self, data: Path, labelled: Sequence[Passage]) -> None:
        self._random = Random(0)
        notes = [
            row["text"]
            for name in ("general", "oncology")
            for row in _rows(data, f"emr/unlabelled/{name}")
        ]
        notes += hospital_sections(data)
        # Pairs are counted in other text than is practised on, or all would seem familiar.
        familiar = [row["text"] for name in _FAMILIAR for row in _rows(data, name)]
        familiar += [note for number, note in enumerate(notes) if number % 4]
        terms = {slot: _terms(data, tables) for slot, tables in _TERM_TABLES.items()}
        familiar += [term for some in terms.values() for term in some[::2]]
        familiar += [row["name"] for row in _table(data, "ontology/thuocl_medical")]
        self._sentences = sorted(_plain_sentences(notes[::4]))
        self._notes = list(labelled)
        self._classics = [Passage(p.source, p.text, []) for p in classics(data, "train")]
        self._news = [*news(data, "train"), *_resumes(data)]

        surnames = {
            row["surname"]: float(row["frequency"]) for row in _table(data, "names/surnames")
        }
        surnames = dict(zip(fold_terms(list(surnames)).to_pylist(), surnames.values(), strict=True))
        names = [p.text[m.start : m.end] for p in self._news for m in p.mentions if m.type == NAME]
        names = sorted({name for name in names if is_chinese_name(name, surnames)})
        known = dictionary()
        entries = list(
            zip(known.words.to_pylist(), known.speech.to_pylist(), known.counts, strict=True)
        )
        listed = [
            w
            for w, speech, _ in entries
            if speech == "nr" and len(w) == 3 and surnames.get(w[0], 0) > 200
        ]
        given_names = [name[1:] for name in names * 5 + listed + [name[:2] for name in names * 3]]
        divisions = [
            row["name"] for row in _table(data, "names/divisions") if row["level"] != "province"
        ]
        self.knowledge = Knowledge(
            _grades(
                {name[0]: count for name, count in reversed(surnames.items())}, _SURNAME_GRADES
            ),
            _grades(_shares(given_names, [word for word, *_ in entries]), _SHARE_GRADES),
            _pair_grades([text for text in familiar if text]),
            _pair_grades([name[:2] for name in divisions]) > 0,
        )
        self._planter = Planter(
            surnames=surnames,
            given_names=given_names,
            divisions=divisions,
            fillers={
                **terms,
                **_dictionary_words(entries),
                "firm": _mentions(self._news, ORGANISATION, "[一-鿿]{2,12}"),
                "short_drug": _mentions(labelled, "drug", "[一-鿿]{3}"),
            },
        )
        talk = [row["text"] + "\n" for row in _rows(data, "emr/imcs/train")[::4]]
        self._impersonal = sorted(
            filter(self._planter.has_stand_in, {*self._sentences, *_plain_sentences(talk)})
        )

    def epoch(self) -> list[Passage]:
        """Each call plants other identifiers."""
        sample = self._random.sample
        passages = [
            *self._notes,
            *(self._planter.varied(note) for note in self._notes * _VARIED_COPIES),
            *(self._planter.framed(self._clause(), self._clause()) for _ in range(_FRAMES)),
            *map(self._planter.personal, sample(self._impersonal, _PERSONAL_SENTENCES)),
            *(Passage("real", text, []) for text in sample(self._sentences, _REAL_SENTENCES)),
            *sample(self._classics, len(self._classics) // 4),
            *sample(self._news, len(self._news) // 2),
        ]
        return sample(passages, len(passages))

    def _clause(self) -> str:
        clauses = _CLAUSE_END.split(self._random.choice(self._sentences))
        return self._random.choice(clauses)[-20:]


def news(data: Path, part: str) -> list[Passage]:
    """CLUENER has one file. Of every ten sentences, one is for dev and one for test."""
    provinces = tuple(words()["cues"]["province"])
    localities = tuple(words()["cues"]["locality"])

    def kind(label: str, mention: str) -> str:
        if (
            label == "address"
            and mention.endswith(localities)
            and not mention.startswith(provinces)
        ):
            return PLACE
        return {"name": NAME, "company": ORGANISATION, "position": "position"}.get(label, UNKNOWN)

    passages = []
    for number, row in enumerate(_rows(data, "names/cluener")):
        if _HELD_OUT_NEWS.get(part, 2) == min(number % 10, 2):
            spans = [(e["start"], e["end"], e["label"]) for e in row["entities"]]
            mentions = [Mention(s, e, kind(label, row["text"][s:e])) for s, e, label in spans]
            passages.append(Passage("news", row["text"], mentions))
    return passages


def is_chinese_name(name: str, surnames: Iterable[str]) -> bool:
    return bool(re.fullmatch("[一-鿿]{2,3}", name)) and name[0] in surnames


def _mentions(passages: Sequence[Passage], kind: str, shape: str) -> list[str]:
    found = {p.text[m.start : m.end] for p in passages for m in p.mentions if m.type == kind}
    return sorted(mention for mention in found if re.fullmatch(shape, mention))


def _dictionary_words(entries: Sequence[tuple[str, str, int]]) -> dict[str, list[str]]:
    """Each entry is a word, its part of speech and its count."""
    pairs = [entry for entry in entries if len(entry[0]) == 2]
    return {
        "word": [word for word, speech, count in pairs if speech in _NAME_LIKE and count > 30],
        "verb": [word for word, speech, count in pairs if speech == "v" and count > 300],
        "village": [w for w, speech, _ in entries if speech == "ns" and _VILLAGE.fullmatch(w)],
    }


def _resumes(data: Path) -> Iterator[Passage]:
    kinds = {"NAME": NAME, "ORG": ORGANISATION, "LOC": UNKNOWN}
    for row in _rows(data, "emr/resume/train"):
        mentions = [
            Mention(e["start"], e["end"], kinds.get(e["label"], "other")) for e in row["entities"]
        ]
        if any(mention.type == NAME for mention in mentions):
            yield Passage("resume", row["text"], mentions)


def _plain_sentences(notes: Sequence[str]) -> set[str]:
    sentences = (sentence for note in notes for sentence in _SENTENCE.findall(note))
    return {sentence for sentence in sentences if not _MAY_NAME_SOMETHING.search(sentence)}


def _terms(data: Path, tables: Sequence[str]) -> list[str]:
    rows = (row for table in tables for row in _table(data, f"ontology/{table}"))
    return [
        row["name"] for row in rows if row["type"] in _TYPES_OF_TERMS and 1 < len(row["name"]) < 9
    ]


def _shares(given_names: Sequence[str], all_words: Sequence[str]) -> dict[str, float]:
    """How much of each character's use is in given names."""
    in_names, in_words = Counter("".join(given_names)), Counter("".join(all_words))
    return {c: count / (count + in_words[c] + 5) for c, count in in_names.items()}


def _grades(values: dict[str, Any], bounds: Sequence[float]) -> NDArray[np.uint8]:
    grades = np.zeros(LAST_CHARACTER + 1, np.uint8)
    for character, value in values.items():
        if ord(character) < LAST_CHARACTER:
            grades[ord(character)] = np.digitize(value, bounds)
    return grades


def _pair_grades(texts: list[str]) -> NDArray[np.uint8]:
    counts = np.bincount(pair_slots(fold(texts).codes), minlength=PAIR_SLOTS)
    return np.digitize(counts, _PAIR_GRADES).astype(np.uint8)


def _rows(data: Path, name: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (data / f"{name}.jsonl").read_bytes().splitlines()]


def _table(data: Path, name: str) -> list[dict[str, str]]:
    with (data / f"{name}.tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
