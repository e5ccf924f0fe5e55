"""What `benchmarks.recipes` can run: the recipes on their papers' tasks, and the ablations."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from medner.training.corpora.reading import read_corpus
from medner.training.examples import Corpus, Example, Label

CASE_RECORDS = Path(__file__).parent / "data" / "case_records.tsv"


class Split(NamedTuple):
    train: Sequence[Corpus]
    dev: Sequence[Corpus]
    """Chooses the epoch. Without it, the trainer holds out a tenth of `train`."""
    scored: Mapping[str, Corpus]


@dataclass(frozen=True)
class Experiment:
    recipe: str
    splits: Callable[[Path], list[Split]]
    """With several, a model is trained on each, and their results are pooled."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    without: tuple[str, ...] = ()
    """Features to leave out."""
    unlabelled: tuple[str, ...] = ()
    book_vectors: bool = False


def _read(data: Path, folder: str, name: str = "train") -> Corpus:
    return read_corpus(data / folder / f"{name}.jsonl")


def ccks2017(data: Path) -> list[Split]:
    rest, dev = _read(data, "emr/ccks2017").split(0.2)
    return [Split([rest], [], {"dev": dev})]


def ccks2017_weak(data: Path, *, rest: str | None) -> list[Split]:
    """A tenth is fully labelled. The `rest` has half its labels, taken as "partial" or "full"."""
    [(corpora, _, scored)] = ccks2017(data)
    others, few = corpora[0].split(0.1)
    random = Random(0)
    halved = [
        Example(text, [x for x in labels if random.random() < 0.5])
        for text, labels in others.examples
    ]
    few, dev = few.split(0.15)
    more = [replace(others, examples=halved, partial=rest == "partial")] if rest else []
    return [Split([few, *more], [dev], scored)]


def ccks2019(data: Path, *, test: bool = False) -> list[Split]:
    """The dev tenth also chooses the epoch, as in the cascade paper."""
    rest, dev = _read(data, "emr/ccks2019").split(0.1)
    held_out = {"test": _read(data, "emr/ccks2019", "test")} if test else {}
    return [Split([rest], [dev], {"dev": dev, **held_out})]


def resume(data: Path) -> list[Split]:
    train, dev, test = (_read(data, "emr/resume", name) for name in ("train", "dev", "test"))
    return [Split([train], [dev], {"dev": dev, "test": test})]


def literature(data: Path) -> list[Split]:
    train, dev = (_read(data, "tcm/tcm_literature", name) for name in ("train", "dev"))
    return [Split([train], [], {"dev": dev})]


def shanghan(data: Path) -> list[Split]:
    train, test = (_read(data, "tcm/shanghan_sym", name) for name in ("train", "test"))
    return [Split([train], [], {"test": test})]


def shanghan_folds(data: Path) -> list[Split]:
    """Each fold is one stretch of the book, since neighbouring clauses repeat each other."""
    return _folds(_read(data, "tcm/shanghan_sym"), 4)


def case_records(data: Path) -> list[Split]:
    """Model-labelled passages. Labels are offsets from the start of their passage."""
    rows = [line.split("\t") for line in CASE_RECORDS.read_text("utf-8").splitlines()[1:]]
    books = {
        name: (data / "classics" / name).read_bytes().decode("gb18030", "replace")
        for name in {row[0] for row in rows}
    }
    examples = []
    for book, start, end, marks in rows:
        parts = (mark.replace("-", ":").split(":") for mark in marks.split())
        labels = [Label(int(first), int(last), name) for first, last, name in parts]
        examples.append(Example(books[book][int(start) : int(end)], labels))
    Random(0).shuffle(examples)
    return _folds(Corpus.of("case records", examples), 4)


def _folds(corpus: Corpus, count: int) -> list[Split]:
    examples, splits = corpus.examples, []
    for fold in range(count):
        start, end = fold * len(examples) // count, (fold + 1) * len(examples) // count
        rest = replace(corpus, examples=[*examples[:start], *examples[end:]])
        splits.append(Split([rest], [], {"folds": replace(corpus, examples=examples[start:end])}))
    return splits


def _ontology_rnn() -> dict[str, Experiment]:
    full = Experiment("ontology-rnn", ccks2017)
    words = {
        "characters": {"dropout": 0.03},
        "words": {"dropout": 0.3, "min_count": 2, "shortest": 1, "vectors": "cwe"},
        "word_positions": {"character_mean": True},
    }
    tenth = replace(full, splits=partial(ccks2017_weak, rest=None))
    return {
        "": full,
        "-rnn": replace(full, settings={"model.encoder.cell": "rnn"}),
        "-lstm": replace(full, settings={"model.encoder.cell": "lstm"}),
        "-words": replace(full, settings={"model.features": words}),
        "-unmerged": replace(full, settings={"model.features.units.merge_above": 1}),
        "-tenth": tenth,
        "-tenth-unlabelled": replace(tenth, unlabelled=("emr/unlabelled/oncology.jsonl",)),
        "-tenth-partial": replace(full, splits=partial(ccks2017_weak, rest="partial")),
        "-tenth-naive": replace(full, splits=partial(ccks2017_weak, rest="full")),
    }


def _cascade() -> dict[str, Experiment]:
    on_dev = Experiment("cascade", ccks2019)
    on_test = replace(on_dev, splits=partial(ccks2019, test=True))
    return {
        "": on_test,
        "-unlabelled": replace(on_test, unlabelled=("emr/unlabelled",)),
        "-no-attention": replace(on_dev, settings={"model.decoder.attention": False}),
        "-one-crf": replace(on_dev, settings={"model.decoder": {"kind": "crf"}}),
    }


def _case_lstm() -> dict[str, Experiment]:
    full = Experiment("case-lstm", literature)
    words = {
        "characters": {"max_size": 0},
        "words": {"dropout": 0.03, "shortest": 1, "vectors": "skip-gram"},
        "word_positions": {},
    }
    one_way = {
        f"-{cell}": replace(
            full, settings={"model.encoder.cell": cell, "model.encoder.two_way": False}
        )
        for cell in ("rnn", "lstm", "gru")
    }
    plain = {"model.encoder.cell": "lstm"}
    return {
        "": full,
        **one_way,
        "-bilstm": replace(full, settings=plain),
        "-random": replace(full, settings=plain | {"model.features.characters.vectors": None}),
        "-words": replace(full, settings=plain | {"model.features": words}),
        "-cases": Experiment(
            "case-lstm", case_records, unlabelled=("classics/419-*", "classics/420-*")
        ),
    }


def _flat_glyph() -> dict[str, Experiment]:
    on_test = Experiment("flat-glyph", partial(ccks2019, test=True))
    long = {"model.encoder.layers": 2, "training.epochs": 20}
    on_dev = Experiment("flat-glyph", ccks2019, long)
    return {
        "": on_test,
        "-resume": replace(on_test, splits=resume),
        "-long": replace(on_test, settings=long),
        "-long-resume": replace(on_dev, splits=resume),
        "-long-no-shapes": replace(on_dev, without=("glyphs", "wubi")),
        "-long-no-glyphs": replace(on_dev, without=("glyphs",)),
        "-long-grid-4": replace(on_dev, settings=long | {"model.features.glyphs.grid": 4}),
    }


def _classics_crf() -> dict[str, Experiment]:
    folds = Experiment("classics-crf", shanghan_folds, book_vectors=True)
    no_rules = replace(folds, settings={"name_rules": []})
    characters = {"characters": {"dropout": 0.2}, "bigrams": {"dropout": 0.3}}
    return {
        "": replace(folds, splits=shanghan),
        "-folds": folds,
        "-no-rules": no_rules,
        "-no-similarity": replace(no_rules, without=("nearest_name",)),
        "-no-speech": replace(no_rules, without=("parts_of_speech",)),
        "-no-cues": replace(no_rules, without=("cues",)),
        "-characters": replace(folds, settings={"name_rules": [], "model.features": characters}),
    }


_VARIANTS = {
    "ontology-rnn": _ontology_rnn(),
    "cascade": _cascade(),
    "case-lstm": _case_lstm(),
    "flat-glyph": _flat_glyph(),
    "classics-crf": _classics_crf(),
}

EXPERIMENTS = {
    **{name + end: one for name, variants in _VARIANTS.items() for end, one in variants.items()},
    **{f"{name}-small": Experiment(name, shanghan) for name in _VARIANTS},
    "crfsuite": Experiment("crfsuite", literature),
    "crfsuite-cases": Experiment("crfsuite", case_records),
}
