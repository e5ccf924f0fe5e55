"""Train and score named experiments with the published recipes, and write WORK/NAME.json.

    python -m benchmarks.recipes DATA_DIR WORK NAME... [--bert FOLDER] [--set KEY=VALUE]

Scores are of the saved model with its own name rules, and without the job's other rules. Speed is
that of features, network and decoding, on one thread. Vectors from the books are read from
WORK/vectors: `medner embed DATA_DIR/classics --out WORK/vectors`.
"""

import argparse
import json
import logging
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from benchmarks.recipe_experiments import EXPERIMENTS, Experiment, Split
from medner.batch import Batch
from medner.cli.train import setting
from medner.entities import Entities
from medner.extractor import shared_extractor
from medner.model import devices
from medner.model.saved import SavedModel
from medner.model.tagger import Tagger
from medner.settings import Device, Settings
from medner.sources.texts import read_texts
from medner.training.examples import Example, Label
from medner.training.labelling import label
from medner.training.recipe import Recipe, load_recipe
from medner.training.scores import Comparison
from medner.training.trainer import Training, train

Find = Callable[[Sequence[str]], list[Example]]

_TIMED_SECONDS = 0.5


def run(name: str, options: argparse.Namespace) -> dict[str, Any]:
    experiment, folder = EXPERIMENTS[name], options.work / name
    gold: dict[str, list[Example]] = defaultdict(list)
    found: dict[str, list[Example]] = defaultdict(list)
    for split in experiment.splits(options.data):
        split = _cut(split, options.texts)
        shutil.rmtree(folder, ignore_errors=True)
        wall, cpu = time.perf_counter(), time.process_time()
        if experiment.recipe == "crfsuite":
            find = train_crfsuite(split, folder)
        else:
            find = train_recipe(experiment, split, folder, options)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        for part, corpus in split.scored.items():
            gold[part] += corpus.examples
            found[part] += find(corpus.texts)
    result: dict[str, Any] = {
        "scores": {part: _scores(Comparison(gold[part], found[part])) for part in gold},
        "device": devices.resolve(options.device),
        "training_seconds": round(wall),
        "training_cpu_seconds": round(cpu),
        "megabytes": round(sum(file.stat().st_size for file in folder.iterdir()) / 1e6, 1),
    }
    if experiment.recipe != "crfsuite":
        texts = split.train[0].texts
        result["characters_a_second"] = {
            device: speed(folder, texts, device)
            for device in dict.fromkeys(("cpu", result["device"]))
        }
    return result


def train_recipe(
    experiment: Experiment, split: Split, folder: Path, options: argparse.Namespace
) -> Find:
    job = Training(
        recipe=_recipe(experiment, options),
        corpora=split.train,
        dev=split.dev,
        unlabelled=list(read_texts([str(options.data / n) for n in experiment.unlabelled])),
        vectors=options.work / "vectors" if experiment.book_vectors else None,
        device=options.device,
    )
    train(job, folder)
    tagger = Tagger.load(SavedModel(folder), options.device)

    def tag(texts: Sequence[str]) -> Batch:
        batch = shared_extractor(Settings()).prepare(texts)
        return replace(batch, entities=Entities.merge(tagger(batch, batch.sentences)))

    return lambda texts: label(texts, tag)


def speed(folder: Path, texts: Sequence[str], device: Device) -> int:
    """By CPU time, or on a GPU by the clock. The batch grows until it takes long enough to time."""
    tagger = Tagger.load(SavedModel(folder), device)
    clock = time.process_time if device == "cpu" else time.perf_counter
    count = 1
    while True:
        batch = shared_extractor(Settings()).prepare(texts[:count])
        started = clock()
        tagger(batch, batch.sentences)
        seconds = clock() - started
        if count >= len(texts) or (count > 1 and seconds > _TIMED_SECONDS):
            return round(len(batch.text) / seconds)
        count *= 4


def train_crfsuite(split: Split, folder: Path) -> Find:
    """The usual baseline: character n-grams in a window of five."""
    from benchmarks.peers import crfsuite_job

    folder.mkdir(parents=True)
    crfsuite_job.train(split.train[0].examples, folder / "model")
    find = crfsuite_job.Finder(folder / "model")
    return lambda texts: [Example(text, [Label(*span) for span in find(text)]) for text in texts]


def _recipe(experiment: Experiment, options: argparse.Namespace) -> Recipe:
    settings = {**experiment.settings, **dict(options.set)}
    if options.bert and experiment.recipe == "cascade":
        settings["model.encoder.pretrained"] = options.bert
    recipe = load_recipe(experiment.recipe, settings)
    features = {
        name: spec.model_copy(update={"font": options.font}) if name == "glyphs" else spec
        for name, spec in recipe.model.features.items()
        if name not in experiment.without
    }
    return recipe.model_copy(
        update={"model": recipe.model.model_copy(update={"features": features})}
    )


def _cut(split: Split, count: int | None) -> Split:
    """A trial's few texts. It never scores a test file."""
    if count is None:
        return split
    corpora, dev = ([replace(c, examples=c.examples[:count]) for c in part] for part in split[:2])
    return Split(corpora, dev, {"trial": corpora[0]})


def _scores(comparison: Comparison) -> dict[str, Any]:
    types = sorted({x.type for example in comparison.gold for x in example.labels})
    return {
        **{name: round(value, 2) for name, value in comparison.score()._asdict().items()},
        "interval": [round(bound, 1) for bound in comparison.interval()],
        "types": {name: round(comparison.only(name).score().f1, 1) for name in types},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("data", type=Path)
    add("work", type=Path)
    add("names", nargs="+", choices=EXPERIMENTS, metavar="NAME", help=", ".join(EXPERIMENTS))
    add("--device", choices=("auto", "cpu", "cuda"), default="auto")
    add("--bert", metavar="FOLDER", help="the cascade's encoder")
    add("--font", metavar="FILE", help="for glyphs")
    add("--set", type=setting, action="append", default=[], metavar="KEY=VALUE")
    add("--texts", type=int, metavar="N", help="try the experiments out on so many texts")
    options = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("medner").setLevel(logging.INFO)
    torch.set_num_threads(1)
    for name in options.names:
        result = run(name, options)
        (options.work / f"{name}.json").write_text(json.dumps(result, ensure_ascii=False), "utf-8")
        f1 = (f"{part} F1 {scores['f1']:.2f}" for part, scores in result["scores"].items())
        print(f"{name:32}{', '.join(f1)}", flush=True)


if __name__ == "__main__":
    main()
