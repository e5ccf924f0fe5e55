"""Checks that a GPU gives the CPU's results, and times it.

python -m benchmarks.gpu DATA_DIR [--bert NAME_OR_FOLDER]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import transformers

import medner
from benchmarks.notes import real_notes, write_notes
from medner.model.saved import BUNDLED_MODELS, SavedModel
from medner.model.tagger import Tagger
from medner.model.viterbi import Tagging
from medner.model.windows import make_windows
from medner.training.bundled import emr, tcm
from medner.training.bundled.material import read_as
from medner.training.evaluation import compare
from medner.training.examples import Corpus
from medner.training.recipe import load_recipe
from medner.training.trainer import Training, train


def rate(characters: int, work: Callable[[], object]) -> str:
    """Characters a second: the best of three runs, after one that warms up."""
    seconds = []
    for _ in range(4):
        started = time.perf_counter()
        work()
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - started)
    return f"{characters / min(seconds[1:]):,.0f} characters a second"


def agreement(dev: list[Corpus]) -> None:
    extractors = medner.load(device="cpu"), medner.load(device="cuda")
    for corpus in dev:
        cpu, gpu = (compare(corpus, extractor).score().f1 for extractor in extractors)
        print(f"F1 on {Path(corpus.name).parent.name} dev: CPU {cpu:.2f}, GPU {gpu:.2f}")


def bundled_tagger(notes: list[str]) -> None:
    batch = medner.load(device="cpu").prepare(notes)
    tagger = Tagger.load(SavedModel(BUNDLED_MODELS / "emr"), "cuda")
    size = len(batch.text)
    print("emr tagger:", rate(size, lambda: tagger(batch, batch.sentences)))
    windows = make_windows(batch.text, batch.sentences, tagger.window)
    out = Tagging(np.zeros((size, 2), np.int16), np.zeros((size, 2), np.float32))
    print(
        "  transfers, features, network and Viterbi:",
        rate(size, lambda: tagger.backend.tag(batch, windows, out)),
    )


def cascade(notes: list[str], corpus: Corpus, bert: str, folder: Path) -> None:
    """Neither model is trained, which leaves the networks' work the same."""
    recipe = load_recipe("cascade", {"training.epochs": 0, "model.encoder.pretrained": bert})
    train(Training(recipe=recipe, corpora=[corpus]), folder)
    extractor, size = medner.load(folder, device="cuda"), sum(map(len, notes))
    print("cascade:", rate(size, lambda: extractor.tag(extractor.prepare(notes))))

    model = transformers.BertForTokenClassification.from_pretrained(
        bert, num_hidden_layers=6, id2label=dict(enumerate(["O", "B-X", "I-X"])), dtype=torch.half
    )
    model.classifier.bias.data[0] = 100  # it finds nothing, which spares it making entities
    tokenizer = transformers.AutoTokenizer.from_pretrained(bert, model_max_length=512)
    pipeline = transformers.pipeline("token-classification", model, tokenizer=tokenizer, device=0)
    pieces = sorted(
        (note[at : at + 500] for note in notes for at in range(0, len(note), 500)), key=len
    )
    print("Hugging Face's pipeline:", rate(size, lambda: pipeline(pieces, batch_size=64)))


def whole_job(notes: list[str], folder: Path) -> None:
    source = write_notes(notes, folder / "notes.jsonl")
    for device, workers in (("cuda", 1), ("cuda", 4), ("cpu", 4)):
        options = [
            "--out",
            f"{folder}/{device}{workers}",
            "--device",
            device,
            f"--workers={workers}",
        ]
        started = time.perf_counter()
        command = [sys.executable, "-m", "medner", "run", str(source), *options]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        speed = sum(map(len, notes)) / (time.perf_counter() - started)
        print(f"medner run, {device}, {workers} workers: {speed:,.0f} characters a second")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--bert", default="google-bert/bert-base-chinese")
    options = parser.parse_args()
    transformers.logging.set_verbosity_error()
    print(torch.cuda.get_device_name())
    notes_dev = emr.split(read_as(options.data / "emr/ccks2019/train.jsonl", **emr.CCKS_2019))[1]
    agreement([notes_dev, read_as(options.data / "tcm/mc_tcmner/dev.jsonl", **tcm.MC_TCMNER)])
    bundled_tagger(real_notes(options.data))
    with tempfile.TemporaryDirectory() as folder:
        cascade(real_notes(options.data, 200_000), notes_dev, options.bert, Path(folder, "cascade"))
        whole_job(real_notes(options.data, 30_000_000), Path(folder))


if __name__ == "__main__":
    main()
