"""The job that trains the model of sentence breaks."""

from pathlib import Path

from medner.training.breaks import break_examples
from medner.training.examples import Corpus, Example, Label
from medner.training.recipe import load_recipe
from medner.training.trainer import Training

_DEV_SHARE = 0.005


def breaks_corpus(data: Path, *, held_out: bool) -> Corpus:
    examples = (
        Example(text, [Label(at, at + 1, "break") for at in breaks])
        for text, breaks in break_examples(data / "classics", held_out=held_out)
    )
    return Corpus.of("held-out books" if held_out else "punctuated books", examples)


def breaks_job(data: Path) -> Training:
    corpus, dev = breaks_corpus(data, held_out=False).split(_DEV_SHARE)
    return Training(recipe=load_recipe("breaks"), corpora=[corpus], dev=[dev])
