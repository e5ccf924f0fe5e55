"""`medner run` against peer jobs, as whole processes, and the time of each interface.

python -m benchmarks.speed DATA_DIR [PART...]

The parts are notes, books, stages, scaling, dask, library and interfaces.
"""

import argparse
import os
import re
import shutil
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from unittest.mock import patch

import medner
from benchmarks.accuracy import ccks_2019
from benchmarks.notes import distinct_notes, real_notes, write_notes
from benchmarks.peers import crfsuite_job
from benchmarks.plot import draw
from benchmarks.processes import Timing, timed
from medner.sources.texts import read_texts
from medner.tables.output import open_output
from medner.text.segmentation import as_documents
from medner.training.corpora.reading import read_corpus
from medner.training.evaluation import compare
from medner.training.examples import Example, Label
from medner.training.scores import Comparison

_CHARACTERS = 10_500_000
_PARAGRAPH = re.compile(r"(?<=\n)(?=\r?\n)")
_runs = count()


def run_medner(source: Path, work: Path, *more: str, cores: int) -> tuple[Timing, Path]:
    out = work / f"tables-{next(_runs)}"
    options = ["--out", str(out), "--device=cpu", f"--workers={cores}", *more]
    return timed("medner", "run", str(source), *options, cores=cores), out


def run_peer(module: str, texts: list[str], argument: object, work: Path) -> float:
    paths = write_notes(texts, work / "peer.jsonl"), work / f"peer-{next(_runs)}", argument
    return timed(f"benchmarks.peers.{module}", *map(str, paths), cores=1).seconds


def race(name: str, source: Path, texts: list[str], model: Path, work: Path) -> dict[str, float]:
    """Characters a second on one core: the median of three runs of each job, taken in turns."""
    run_peer("crfsuite_job", texts[:1], model, work)  # writes jieba's cache

    def medians(source: Path, texts: list[str]) -> Iterator[float]:
        rounds = [
            (
                run_medner(source, work, cores=1)[0].seconds,
                run_peer("crfsuite_job", texts, model, work),
            )
            for _ in range(3)
        ]
        return map(statistics.median, zip(*rounds, strict=True))

    ours, theirs = medians(source, texts)
    one = [next(text for text in texts if len(text) > 100)]
    our_start, their_start = medians(write_notes(one, work / "one.jsonl"), one)
    size = sum(map(len, texts))
    print(
        f"{name}, {size:,} characters: {size / ours:,.0f} against {size / theirs:,.0f}, "
        f"{theirs / ours:.2f} times; less the {our_start:.1f} and {their_start:.1f} s "
        f"that one text takes, {(theirs - their_start) / (ours - our_start):.2f}"
    )
    return {"medner": size / ours, "CRFsuite": size / theirs}


def notes(data: Path, work: Path) -> None:
    """The neural peers get less text, and their start-up is taken off."""
    model = work / "crfsuite"
    rest, dev = ccks_2019(data)
    crfsuite_job.train(rest.examples, model)
    find = crfsuite_job.Finder(model)
    found = [Example(text, [Label(*span) for span in find(text)]) for text in dev.texts]
    scores = {
        "medner": compare(dev, medner.load()).score().f1,
        "CRFsuite": Comparison(dev.examples, found).score().f1,
    }
    print("F1 on CCKS-2019 dev:", {name: round(f1, 1) for name, f1 in scores.items()})

    texts = distinct_notes(data)
    speeds = race("Notes", write_notes(texts, work / "notes.jsonl"), texts, model, work)
    for name, size in (("BiLSTM", 200_000), ("spaCy", 200_000), ("BERT", 10_000)):
        some, one = (run_peer("neural_jobs", real_notes(data, n), name, work) for n in (size, 1))
        speeds[name] = size / (some - one)
        print(f"  {name}: {speeds[name]:,.0f}")
    draw(speeds, scores, Path(__file__).parents[1] / "docs" / "speed.png")


def books(data: Path, work: Path) -> None:
    """Every eighth book. The peer reads no GB18030, and is given their paragraphs as records."""
    model = work / "crfsuite"
    labelled = read_corpus(data / "tcm/mc_tcmner/train.jsonl")
    crfsuite_job.train(labelled.examples, model)
    (shelf := work / "shelf").mkdir()
    for book in sorted(data.glob("classics/*.txt"))[::8]:
        shutil.copy(book, shelf)
    paragraphs = [part for book in read_texts([str(shelf)]) for part in _PARAGRAPH.split(book)]
    race("Books", shelf, [part for part in paragraphs if part], model, work)


def stages(data: Path, work: Path) -> None:
    """One pass over distinct text, after a few texts that load what is needed."""
    shelf = [*read_texts([*map(str, sorted(data.glob("classics/*.txt"))[4::16])])]
    steps = "segment", "attach_features", "tag", "find", "annotate", "link", "tabulate"
    for name, texts, at_once in (("notes", distinct_notes(data), 1000), ("books", shelf, 2)):
        extractor, seconds = medner.load(device="cpu"), Counter[str]()
        extractor([text[:3000] for text in texts[:: len(texts) // 20]])
        for first in range(0, len(texts), at_once):
            value = as_documents(texts[first : first + at_once])
            for step in steps:
                started = time.process_time_ns()
                value = getattr(extractor, step)(value)
                seconds[step] += time.process_time_ns() - started
        size = sum(map(len, texts))
        print(f"ns a character, {name}:", ", ".join(f"{s} {seconds[s] / size:.0f}" for s in steps))


def scaling(data: Path, work: Path) -> None:
    for size in (_CHARACTERS, 10 * _CHARACTERS):
        source = write_notes(real_notes(data, size), work / "notes.jsonl")
        for cores in (1, 2):
            timing = run_medner(source, work, cores=cores)[0]
            print(f"{size:,} characters, {cores} workers: {timing}")


def dask(data: Path, work: Path) -> None:
    from distributed import LocalCluster

    source = write_notes(real_notes(data, 10 * _CHARACTERS), work / "notes.jsonl")
    for workers in (1, 2):
        place = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        with LocalCluster(n_workers=workers, threads_per_worker=1, **place) as cluster:
            flags = (
                "--",
                "--runner=DaskRunner",
                f"--dask_client_address={cluster.scheduler_address}",
            )
            timing = run_medner(source, work, *flags, cores=2)[0]
            print(f"Dask, {workers} workers: {timing.seconds:.1f} s")


def library(data: Path, work: Path) -> None:
    """All the classics on two cores, and then what a scholar does with them."""
    timing, out = run_medner(data / "classics", work, cores=2)
    manifest = open_output(out).manifest
    print(f"{manifest.counts.characters:,} characters: {timing}; {manifest.rows}")
    commands = {
        "report.html": ["report"],
        "edition": ["report"],
        "study": ["study", "--treats", "消渴"],
        "graph": ["export", "--to", "neo4j", "--no-mentions"],
    }
    for name, command in commands.items():
        print(
            f"  {name}: {timed('medner', *command, str(out), '--out', str(work / name), cores=2)}"
        )


def interfaces(data: Path, work: Path) -> None:
    ten = write_notes(real_notes(data)[::880][:10], work / "ten.jsonl")
    commands = {
        "medner --help": lambda: timed("medner", "--help"),
        "medner tag": lambda: timed("medner", "tag", "患者咳嗽三天，无发热。"),
        "medner run, ten notes": lambda: run_medner(ten, work, cores=2)[0],
    }
    with patch.dict(os.environ, NUMBA_CACHE_DIR=str(work / "compiled")):
        print(f"the first run, on ten notes: {run_medner(ten, work, cores=2)[0]}")
    for name, command in commands.items():
        print(f"{name}: {statistics.median(command().seconds for _ in range(5)):.2f} s")
    extractor = medner.load(device="cpu")
    sentences = [sentence for note in real_notes(data)[::20] for sentence in note.split("。")]
    cases = read_corpus(data / "tcm/mc_tcmner/dev.jsonl").texts
    texts = {
        "sentences of notes": sentences,
        "sentences of classics": [sentence for case in cases for sentence in case.split("。")],
        "a classical sentence that names a formula": ["头痛发热，汗出恶风者，桂枝汤主之。"] * 200,
    }
    for name, some in texts.items():
        times = []
        for text in (text for text in some if 10 <= len(text) <= 40):
            started = time.perf_counter()
            extractor(text)
            times.append(time.perf_counter() - started)
        print(f"Python, {name}: median {1e3 * statistics.median(times):.2f} ms")


PARTS = {part.__name__: part for part in (notes, books, stages, scaling, dask, library, interfaces)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART")
    options = parser.parse_args()
    for part in options.parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[part](options.data, Path(folder))
