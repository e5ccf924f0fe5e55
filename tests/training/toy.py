"""A tiny corpus that any network can learn in seconds."""

import json
from itertools import product

import pytest
import torch

from medner.training.examples import Corpus, Example, Label
from tests.helpers import parse_marked

_NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=_NEEDS_GPU)]
SYMPTOMS = ("头痛", "咳嗽", "发热", "乏力", "恶心")
DRUGS = ("布洛芬", "阿莫西林", "维生素", "止咳糖浆")
FORMS = ("患者{s}三天，服用{d}。", "予{d}后{s}好转。", "因{s}就诊，未用{d}。")
QUICK = {"training.epochs": 4, "model.encoder.width": 14, "model.encoder.hidden": 14}


def corpus(*marked):
    return Corpus.of(
        "toy", (Example(t, [Label(*x) for x in xs]) for t, xs in map(parse_marked, marked))
    )


def notes():
    cases = product(FORMS, SYMPTOMS, DRUGS)
    return corpus(*(f.format(s=f"{{{s}|症状}}", d=f"{{{d}|药物}}") for f, s, d in cases))


def write(corpus, path):
    records = (
        {"text": text, "entities": [{"start": s, "end": e, "label": n} for s, e, n in labels]}
        for text, labels in corpus.examples
    )
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return str(path)
