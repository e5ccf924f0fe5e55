"""The bundled models' scores, with the rules on and default settings.

python -m benchmarks.accuracy DATA_DIR [PART...]

The parts are dev, test, other-corpora, breaks, eight-bits, fine-tuning, forgetting and ablation.
"""

import argparse
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

import medner
from medner.extractor import Extractor
from medner.model.saved import BUNDLED_MODELS, GATES_GRAPH
from medner.sources.texts import read_texts
from medner.training.bundled import emr, tcm
from medner.training.bundled.breaks import breaks_corpus
from medner.training.bundled.labels import from_marks
from medner.training.bundled.material import read_as, tagged_by
from medner.training.bundled.variations import mirrored, unpunctuated
from medner.training.evaluation import compare
from medner.training.examples import Corpus, Example
from medner.training.recipe import load_recipe
from medner.training.scores import Comparison
from medner.training.trainer import Training, train


def show(name: str, corpus: Corpus, extractor: Extractor, *, by_type: bool = False) -> None:
    comparison = compare(corpus, extractor)
    (precision, recall, f1), (low, high) = comparison.score(), comparison.interval()
    overlapping = comparison.score(strict=False).f1
    print(
        f"{name:44} P {precision:.1f}  R {recall:.1f}  F1 {f1:.2f} ({low:.1f} to {high:.1f})"
        f"  overlapping {overlapping:.1f}"
    )
    if by_type:
        scores = (f"{t} {comparison.only(t).score().f1:.1f}" for t in sorted(corpus.types))
        print("   ", ", ".join(scores))


def changed(corpus: Corpus, change: Callable[[Example], Example]) -> Corpus:
    return replace(corpus, examples=[*map(change, corpus.examples)])


def ccks_2019(data: Path) -> tuple[Corpus, Corpus]:
    return emr.split(read_as(data / "emr/ccks2019/train.jsonl", **emr.CCKS_2019))


def dev(data: Path) -> None:
    extractor = medner.load()
    evahan = read_as(data / "tcm/evahan/dev.jsonl", **tcm.EVAHAN)
    cases = read_as(data / "tcm/mc_tcmner/dev.jsonl", **tcm.MC_TCMNER)
    show("CCKS-2019 dev", ccks_2019(data)[1], extractor)
    show("evahan dev", evahan, extractor, by_type=True)
    show("evahan dev, without punctuation", changed(evahan, unpunctuated), extractor)
    show("mc_tcmner dev", cases, extractor, by_type=True)


def test(data: Path) -> None:
    extractor = medner.load()
    corpus = read_as(data / "emr/ccks2019/test.jsonl", **emr.CCKS_2019)
    show("CCKS-2019 test, as published", corpus, extractor, by_type=True)
    show("CCKS-2019 test, as real notes are written", changed(corpus, mirrored), extractor)

    gold = {(str(n), *label) for n, (_, labels) in enumerate(corpus.examples) for label in labels}
    rows = extractor(corpus.texts)["entities"].to_pylist()
    rows = [row for row in rows if row["type"] in corpus.types and row["origin"] == "model"]
    keys = ((row["doc_id"], row["start_char"], row["end_char"], row["type"]) for row in rows)
    right = np.array([key in gold for key in keys])
    confidence = np.array([row["confidence"] for row in rows])
    bins = np.digitize(confidence, [0.55, 0.7, 0.85, 0.95])
    for inside in (bins == number for number in np.unique(bins)):
        mean, share = confidence[inside].mean(), right[inside].mean()
        print(f"    confidence {mean:.2f}: {share:.1%} of {inside.sum():,} are right")


def other_corpora(data: Path) -> None:
    """Sets with other sources and other guidelines, so that overlap says more than strict F1."""
    notes, books = medner.load(), medner.load(profile="tcm")
    answers = read_as(data / "emr/cmedqaner/dev.jsonl", disease="disease", drug="drug")
    show("cMedQANER dev, diseases and drugs", answers, notes)
    other_hospital = read_as(data / "emr/assertion/dev.jsonl", disease="disease")
    show("HIT's four notes, diseases", other_hospital, notes)
    show(
        "tcm_literature dev",
        read_as(data / "tcm/tcm_literature/dev.jsonl", **tcm.LITERATURE),
        books,
    )
    show(
        "formula_textbook dev",
        read_as(data / "tcm/formula_textbook/dev.jsonl", **tcm.TEXTBOOK),
        books,
    )


def breaks(data: Path) -> None:
    extractor = medner.load(BUNDLED_MODELS / "breaks", profile="tcm")
    corpus = breaks_corpus(data, held_out=True)
    extractor.find = lambda batch: batch  # type: ignore[method-assign]
    show("Sentence breaks in held-out books", corpus, extractor)


def eight_bits(data: Path) -> None:
    sets = {
        "emr": ccks_2019(data)[1],
        "tcm": read_as(data / "tcm/mc_tcmner/dev.jsonl", **tcm.MC_TCMNER),
    }
    for name, corpus in sets.items():
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(BUNDLED_MODELS / name, folder, dirs_exist_ok=True)
            show(f"{name} alone, 8 bits", corpus, medner.load(folder, device="cpu"))
            Path(folder, GATES_GRAPH).unlink()
            show(f"{name} alone, 32 bits", corpus, medner.load(folder, device="cpu"))


def fine_tuning(data: Path) -> None:
    """CCKS-2017's diseases, body parts and tests follow other guidelines than the bundled model."""
    labels = {"disease": "疾病和诊断", "body_part": "身体部位", "symptom": "症状和体征"}
    labels |= {"exam": "检查和检验", "treatment": "治疗"}
    rest, held = emr.split(read_as(data / "emr/ccks2017/train.jsonl", **labels))
    fifty = replace(rest, examples=rest.examples[:: len(rest.examples) // 50][:50])
    job = Training(recipe=load_recipe("small"), corpora=[fifty])
    show("The bundled model", held, medner.load(), by_type=True)
    _train_and_show("50 notes, from nothing", job, held)
    _train_and_show(
        "50 notes, from the bundled model", replace(job, start=BUNDLED_MODELS / "emr"), held
    )


def forgetting(data: Path) -> None:
    """What tuning on twenty corrected sentences changes in real notes."""
    drugs = ("康复新", "星瑞宁", "舒维他", "百洛汀", "克林美")
    forms = (
        "患者[头晕|s]三天，予[{}|g]治疗。",
        "因[高血压|d]长期口服[{}|g]。",
        "今日加用[{}|g]，[咳嗽|s]好转。",
        "[{}|g]已停，诉[乏力|s]。",
    )
    marked = (form.format(drug) for drug in drugs for form in forms)
    corpus = Corpus.of("corrections", (from_marks(text).example for text in marked))
    base = BUNDLED_MODELS / "emr"
    notes = [*read_texts([str(data / "emr/unlabelled/general.jsonl")])][::40]
    with tempfile.TemporaryDirectory() as folder:
        job = Training(recipe=load_recipe("small"), corpora=[corpus], start=base)
        print(train(job, Path(folder)))
        kept = Comparison(tagged_by(base, notes), tagged_by(Path(folder), notes)).score().recall
    print(f"In {len(notes)} real notes, {100 - kept:.1f}% of the mentions are gone or changed")


def ablation(data: Path) -> None:
    """The small recipe on CCKS-2019 alone, with and without each kind of knowledge."""
    rest, held = ccks_2019(data)
    text = {"characters": {"dropout": 0.03}, "word_positions": {"dropout": 0.1}}
    extras = {"ontology": {"dropout": 0.1}, "similarity": {"dropout": 0.1}}
    for names in ((), ("ontology",), ("similarity",)):
        features = text | {name: extras[name] for name in names}
        recipe = load_recipe("small", {"model.features": features, "training.epochs": 12})
        job = Training(recipe=recipe, corpora=[changed(rest, mirrored)])
        _train_and_show(
            f"Characters and words{''.join(f', {n}' for n in names)}", job, changed(held, mirrored)
        )


def _train_and_show(name: str, job: Training, held: Corpus) -> None:
    with tempfile.TemporaryDirectory() as folder:
        train(job, Path(folder))
        show(name, held, medner.load(folder), by_type=True)


PARTS = {
    part.__name__.replace("_", "-"): part
    for part in (dev, test, other_corpora, breaks, eight_bits, fine_tuning, forgetting, ablation)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART")
    options = parser.parse_args()
    for name in options.parts or PARTS:
        PARTS[name](options.data)
