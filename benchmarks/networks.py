"""Accuracy against cost, for students of several sizes on a short schedule.

python -m benchmarks.networks DATA_DIR WORK_DIR [--plot FILE]

WORK_DIR is that of `make models`, which holds tcm's teacher.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

from matplotlib.figure import Figure

import medner
from benchmarks.completeness import score_classics
from medner.model.saved import DESCRIPTION, SavedModel
from medner.model.tagger import Tagger
from medner.training.bundled import labels, tcm
from medner.training.bundled.__main__ import student_job
from medner.training.trainer import train

SIZES = ((16, 32), (32, 48), (48, 64))
"""The LSTM's units a direction, and the hidden layer's."""


def products(model: SavedModel) -> int:
    """The multiplications that a character takes."""
    names = [
        f"encoder.{way}.weight_{of}_l0" for way in ("onward", "backward") for of in ("ih", "hh")
    ]
    return sum(model.tensor(n).size for n in (*names, "decoder.hidden.weight", "decoder.weight"))


def nanoseconds(model: SavedModel, texts: list[str]) -> float:
    """The tagger's CPU time a character: the best of three runs."""
    tagger, batch = Tagger.load(model, "cpu"), medner.load().prepare(texts)
    seconds = []
    for _ in range(3):
        started = time.process_time()
        tagger(batch, batch.sentences)
        seconds.append(time.process_time() - started)
    return 1e9 * min(seconds) / len(batch.text)


def draw(points: dict[str, tuple[int, float]], path: Path) -> None:
    figure = Figure(figsize=(6, 3), layout="constrained")
    axes = figure.subplots()
    axes.plot(*zip(*points.values(), strict=True), marker="o")
    for name, point in points.items():
        axes.annotate(name, point, (0, 6), textcoords="offset points", ha="center")
    axes.set(xlabel="Multiplications a character", ylabel="Mean F1 on dev classics")
    axes.margins(0.15, 0.3)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    earlier, teacher = options.work / "earlier" / "tcm", options.work / "tcm-teacher"
    material = tcm.material(options.data, earlier)
    material = replace(material, unlabelled=material.unlabelled[::4])
    folders = {}
    for units, hidden in SIZES:
        folder = folders[f"{units} units"] = options.work / f"tcm-{units}"
        size = {"model.encoder.hidden": units, "model.decoder.hidden": hidden, "training.epochs": 1}
        if not (folder / DESCRIPTION).exists():
            train(student_job(replace(material, student=size), teacher, earlier), folder)

    dev, points = labels.classics(options.data, "dev"), {}
    for name, folder in (folders | {"teacher": teacher}).items():
        model, counts = SavedModel(folder), score_classics(medner.load({"tcm": folder}), dev)
        scores = {kind: count.f1 for kind, count in counts.items() if kind != "treats"}
        points[name] = products(model), sum(scores.values()) / len(scores)
        cost = nanoseconds(model, [passage.text for passage in dev] * 8)
        shown = ", ".join(f"{kind} {f1:.1f}" for kind, f1 in scores.items())
        print(f"{name}: {products(model):,} products, {cost:,.0f} ns a character; {shown}")
    if options.plot:
        draw(points, options.plot)


if __name__ == "__main__":
    main()
