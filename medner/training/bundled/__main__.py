"""Rebuild a bundled model. Finished steps are kept in the work folder, and not done again."""

import logging
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq

from medner.extractor import Extractor
from medner.model.saved import DESCRIPTION, SavedModel
from medner.model.tagger import Tagger
from medner.settings import Settings
from medner.training.bundled import emr, tcm
from medner.training.bundled.breaks import breaks_job
from medner.training.bundled.material import Material
from medner.training.bundled.variations import substituted
from medner.training.examples import Corpus, Example, Label
from medner.training.labelling import teach
from medner.training.recipe import load_recipe
from medner.training.trainer import Training, train

_TEACHERS = 3
_COPIES_OF_TEMPLATES = 3
_COPIES_OF_GOLD = 2
_POLISHING_RATE = 4e-4


def main() -> None:
    parser = ArgumentParser(prog="python -m medner.training.bundled", description=__doc__)
    parser.add_argument("name", choices=["emr", "tcm", "breaks"])
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("work", type=Path, help="the model is left here, under its name")
    options = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("medner").setLevel(logging.INFO)
    if options.name == "breaks":
        job = breaks_job(options.data)
    else:
        material = {"emr": emr, "tcm": tcm}[options.name].material(options.data)
        steps = options.work / f"{options.name}-steps"
        job = polishing_job(material, _trained(student_job(material, steps), steps / "student"))
    print(f"dev F1 {train(job, options.work / options.name):.2f}")


def student_job(material: Material, steps: Path) -> Training:
    """The small model learns from the labelled sets, and from text that the teachers label."""
    types = frozenset(name for layer in material.layers for name in layer)
    saved = steps / "labelled.parquet"
    if not saved.exists():
        _write(_label(material, _teachers(material, steps), types), saved)
    examples = material.vary([*map(material.correct, _read(saved))], Random(0))
    taught = Corpus("model-labelled text", examples, types)
    gold = [replace(c, examples=[*c.examples] * _COPIES_OF_GOLD) for c in material.corpora]
    recipe = load_recipe("student", {"layers": material.layers, **material.student})
    return Training(recipe=recipe, corpora=[*gold, taught], dev=material.dev)


def polishing_job(material: Material, student: Path) -> Training:
    """A last, gentle pass over the labelled sets alone. With no epochs it only calibrates."""
    schedule: dict[str, float] = {"epochs": material.polishing_epochs, "batch_characters": 6_000}
    schedule |= dict.fromkeys(("rate", "pretrained_rate"), _POLISHING_RATE)
    recipe = load_recipe("student", {"layers": material.layers, "training": schedule})
    gold = [replace(c, examples=material.vary(c.examples, Random(0))) for c in material.corpora]
    return Training(recipe=recipe, corpora=gold, dev=material.dev, start=student)


def _teachers(material: Material, steps: Path) -> list[Path]:
    """One BERT is pretrained further on our text, and then fine-tuned with several seeds."""
    layers = {"layers": material.layers + material.teacher_layers}
    job = Training(
        recipe=load_recipe("transformer", layers),
        corpora=[*material.corpora, *material.teacher_corpora],
        dev=material.dev,
    )
    pretraining = replace(
        job,
        recipe=load_recipe("transformer", layers | {"training.epochs": 0}),
        unlabelled=[*material.unlabelled, *dict.fromkeys(material.templates)],
    )
    base = _trained(pretraining, steps / "pretrained")
    return [
        _trained(replace(job, start=base, seed=seed), steps / f"teacher-{seed}")
        for seed in range(_TEACHERS)
    ]


def _trained(job: Training, folder: Path) -> Path:
    if not (folder / DESCRIPTION).exists():
        train(job, folder)
    return folder


def _label(material: Material, folders: Sequence[Path], types: frozenset[str]) -> list[Example]:
    teachers = [Tagger.load(SavedModel(folder), "auto") for folder in folders]
    prepare = Extractor(Settings()).prepare
    templates = teach(material.templates, teachers, types, prepare).examples
    terms = _with_mentions(material.terms, templates)
    copies = substituted([*templates] * _COPIES_OF_TEMPLATES, terms, 0.5, Random(0))
    texts = [*material.unlabelled, *(example.text for example in copies)]
    return [*templates, *teach(texts, teachers, types, prepare).examples]


def _with_mentions(
    terms: Mapping[str, Sequence[str]], examples: Sequence[Example]
) -> dict[str, list[str]]:
    """By type, the ontologies' terms and, as often, the mentions that the teachers found."""
    found = defaultdict(set)
    for text, labels in examples:
        for start, end, name in labels:
            found[name].add(text[start:end])
    return {
        name: sorted(own) * max(1, len(terms.get(name, ())) // len(own)) + [*terms.get(name, ())]
        for name, own in found.items()
    }


def _write(examples: Sequence[Example], path: Path) -> None:
    label = pa.struct({"start": pa.int32(), "end": pa.int32(), "type": pa.string()})
    texts, labels = zip(*examples, strict=True)
    table = pa.table({"text": texts, "labels": pa.array(labels, pa.list_(label))})
    pq.write_table(table, path.with_suffix(".tmp"), compression="zstd")
    path.with_suffix(".tmp").replace(path)


def _read(path: Path) -> list[Example]:
    rows = pq.read_table(path).to_pylist()
    return [Example(row["text"], [Label(**label) for label in row["labels"]]) for row in rows]


if __name__ == "__main__":
    main()
