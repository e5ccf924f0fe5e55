"""Rebuild a bundled model. Finished steps are kept in the work folder, and not done again.

emr and tcm go on from the models of their names in WORK/earlier, which `make models` puts there.
"""

import logging
import re
from argparse import ArgumentParser
from pathlib import Path

from medner.model.saved import DESCRIPTION, REPLAY
from medner.training.bundled import emr, labels, tcm
from medner.training.bundled.breaks import breaks_job
from medner.training.bundled.material import Material
from medner.training.examples import Corpus
from medner.training.recipe import load_recipe
from medner.training.trainer import Training, train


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
        earlier = options.work / "earlier" / options.name
        material = {"emr": emr, "tcm": tcm}[options.name].material(options.data, earlier)
        teacher = options.work / f"{options.name}-teacher"
        if not (teacher / DESCRIPTION).exists():
            train(teacher_job(material, earlier), teacher)
        job = student_job(material, teacher, earlier)
    print(train(job, options.work / options.name))
    if options.name == "emr":  # Of all its texts, only the invented ones are ours to publish.
        notes = (re.sub(r"\n+", "\n", note.text) for note in labels.invented_notes("train"))
        (options.work / "emr" / REPLAY).write_text("\n\n".join(notes), "utf-8")


def teacher_job(material: Material, earlier: Path) -> Training:
    """A wide network goes on from an earlier model, and learns our guideline."""
    recipe = load_recipe("teacher", {"layers": material.layers, **material.teacher})
    corpora = [*material.labelled, *material.for_teacher]
    return Training(recipe=recipe, corpora=corpora, dev=material.dev, donor=earlier)


def student_job(material: Material, teacher: Path, earlier: Path) -> Training:
    """The teacher's strongest units learn to do its work, on far more text than is labelled."""
    recipe = load_recipe("student", {"layers": material.layers, **material.student})
    teachers = [teacher] * len(material.layers)
    corpora = [*material.labelled, Corpus.unlabelled("other text", material.unlabelled, *teachers)]
    if material.as_before:
        corpora.append(Corpus.unlabelled("notes", material.as_before, earlier, *teachers[1:]))
    return Training(recipe=recipe, corpora=corpora, dev=material.dev, donor=teacher)


if __name__ == "__main__":
    main()
