"""Trains the scorers behind --profile auto.

python -m medner.training.profiles DATA_DIR
"""

import argparse
import json
import random
import re
from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save_file
from scipy import optimize, sparse, special

from medner.arrays import Codes, offsets_of
from medner.bundled import bundled_rows
from medner.codes import to_codes
from medner.entity_types import standard_type
from medner.folding import fold_terms
from medner.sources.texts import read_texts
from medner.spans import Spans
from medner.text.profiles import SLOTS, WEIGHTS, Scorer, slots
from medner.text.sentences import PUNCTUATION
from medner.training.breaks import read_classics

# Corpora, and how many stretches each gives.
_NOTES = {
    "emr/unlabelled/general.jsonl": 50_000,
    "emr/ccks2018/train.jsonl": 35_000,
    "emr/cmeee/train.jsonl": 50_000,
    "emr/cmedqaner/train.jsonl": 12_000,
    "emr/imcs/train.jsonl": 12_000,
    "linking/diagnoses.jsonl": 8_000,
}
_TEXTBOOK = "tcm/formula_textbook/train.jsonl"
_CASES = "tcm/mc_tcmner/train.jsonl"
_PAPERS = "tcm/tcm_literature/train.jsonl"
_LABELLED = "emr/ccks2019/train.jsonl"
_LENGTHS = (2, 3, 4, 4, 5, 6, 8, 10, 14, 20, 30)
_PENALTY = 0.15
_MARK = re.compile(f"[{PUNCTUATION}]")


def train_profiles(data: Path, out: Path = WEIGHTS) -> None:
    draw = random.Random(0)
    classics = _stretches([*read_classics(data / "classics", held_out=False)], 100_000, draw)
    classics += _stretches([*read_texts([str(data / "kanripo")])], 8_000, draw)
    notes = [s for name, n in _NOTES.items() for s in _stretches(_texts(data / name), n, draw)]
    textbook = _stretches(_texts(data / _TEXTBOOK), 12_000, draw)
    papers = _stretches(_texts(data / _PAPERS), 45_000, draw)
    cases = _stretches(_texts(data / _CASES), 45_000, draw)
    headed = _headed(notes, draw)
    modern_tcm = textbook + headed["tcm"]

    # TCM papers quote scans and laboratory tests, and some notes describe the tongue.
    # A first model, which has seen no paper, finds the stretches to leave out.
    first = _fit(classics + modern_tcm, notes)
    clean_notes = list(compress(notes, first(*_as_spans(notes)) < 1))
    clean_papers = list(compress(papers, first(*_as_spans(papers)) > -1))
    terms, narrative = _western_terms(data / _LABELLED, draw)
    scorers = {
        "tcm": _fit(classics + modern_tcm + cases + clean_papers, clean_notes + headed["western"]),
        "classical": _fit(classics, notes + papers),
        "western": _fit(
            terms + headed["western"], narrative + classics[::4] + modern_tcm + cases + clean_papers
        ),
    }
    tensors = {}
    for question, scorer in scorers.items():
        tensors[f"{question}.weights"] = scorer.weights
        tensors[f"{question}.scale_and_bias"] = np.array([scorer.scale, scorer.bias], np.float32)
    save_file(tensors, str(out))


def _records(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def _texts(path: Path) -> list[str]:
    return [record["text"] for record in _records(path)]


def _headed(stretches: Sequence[str], draw: random.Random) -> dict[str, list[str]]:
    """Examples of headings that settle the matter whatever follows, since no corpus has them."""
    return {
        medicine: [f"{word}:{draw.choice(stretches)[:6]}" for word in words.split("|") * 100]
        for medicine, words in bundled_rows("text/profile_headings.tsv")
    }


def _western_terms(path: Path, draw: random.Random) -> tuple[list[str], list[str]]:
    """Stretches of notes around a Western term, and stretches between their entities."""
    terms, between = [], []
    for record in _records(path):
        text, at = record["text"], 0
        for entity in sorted(record["entities"], key=lambda entity: entity["start"]):
            start, end = entity["start"], entity["end"]
            between.append(text[at:start])
            at = end
            if standard_type(entity["label"]) != "body_part":
                for _ in range(3):
                    terms.append(text[max(start - draw.randrange(6), 0) : end + draw.randrange(6)])
    return fold_terms(terms).to_pylist(), _stretches(between, 40_000, draw)


def _stretches(texts: Sequence[str], count: int, draw: random.Random) -> list[str]:
    """Short stretches of folded text, one in six without its punctuation."""
    stretches = []
    for text in draw.choices(texts, [len(text) ** 0.7 for text in texts], k=count):
        length = draw.choice(_LENGTHS)
        start = draw.randrange(max(len(text) - length, 0) + 1)
        stretches.append(text[start : start + length])
    folded = fold_terms(stretches).to_pylist()
    return [_MARK.sub("", s) if row % 6 == 0 else s for row, s in enumerate(folded)]


def _as_spans(stretches: Sequence[str]) -> tuple[Codes, Spans]:
    codes, offsets = to_codes(stretches)
    return codes, Spans(offsets[:-1], offsets[1:] - 1)


def _features(stretches: Sequence[str]) -> sparse.csr_array:
    """What a scorer adds up, a row for each stretch."""
    codes, spans = _as_spans(["".join(stretch.split()) for stretch in stretches])
    previous = np.roll(codes, 1).astype(np.int64)
    previous[spans.start] = 0
    columns = np.stack(slots(previous, codes), 1)[spans.positions()].ravel()
    values = np.repeat(1 / np.sqrt(np.maximum(spans.length, 1)), 2 * spans.length)
    return sparse.csr_array((values, columns, offsets_of(2 * spans.length)), (len(spans), SLOTS))


def _fit(positive: Sequence[str], negative: Sequence[str]) -> Scorer:
    features = _features([*positive, *negative])
    labels = np.arange(features.shape[0]) < len(positive)

    def loss_and_gradient(solution: np.ndarray) -> tuple[float, np.ndarray]:
        weights, bias = solution[:-1], solution[-1]
        odds = features @ weights + bias
        errors = special.expit(odds) - labels
        loss = (np.logaddexp(0, odds) - labels * odds).sum() + _PENALTY / 2 * weights @ weights
        return loss, np.append(errors @ features + _PENALTY * weights, errors.sum())

    solution = optimize.minimize(
        loss_and_gradient,
        np.zeros(SLOTS + 1),
        method="L-BFGS-B",
        jac=True,
        options={"maxiter": 100},
    ).x
    scale = np.abs(solution[:-1]).max() / 127
    return Scorer(np.round(solution[:-1] / scale).astype(np.int8), scale, solution[-1])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public corpora")
    train_profiles(parser.parse_args().data)
