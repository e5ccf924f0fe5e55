"""`medner run` against peer jobs, as whole processes, and the time of each interface.

python -m benchmarks.speed DATA_DIR [PART...]

The parts are peers, stages, scaling, dask, books and interfaces.
"""

import argparse
import cProfile
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from itertools import count
from pathlib import Path

import medner
from benchmarks.accuracy import ccks_2019
from benchmarks.notes import real_notes, write_notes
from benchmarks.peers import crfsuite_job
from benchmarks.plot import draw
from benchmarks.processes import Timing, timed
from medner.bundled import BUNDLED
from medner.tables.output import open_output
from medner.text.segmentation import as_documents
from medner.training.corpora.reading import read_corpus
from medner.training.evaluation import compare
from medner.training.examples import Example, Label
from medner.training.scores import Comparison

_CHARACTERS = 10_500_000
_runs = count()


def run_medner(
    source: Path, work: Path, *more: str, cores: int, reuse: bool = True
) -> tuple[Timing, Path]:
    out = work / f"tables-{next(_runs)}"
    options = ["--out", str(out), "--device=cpu", f"--workers={cores}", *more]
    module = "medner" if reuse else "benchmarks.without_reuse"
    return timed(module, "run", str(source), *options, cores=cores), out


def peers(data: Path, work: Path) -> None:
    """Each on one core. The neural peers get less text, and their start-up is taken off."""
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

    def notes(size: int) -> Path:
        return write_notes(real_notes(data, size), work / "notes.jsonl")

    def peer(module: str, argument: object, size: int) -> float:
        paths = notes(size), work / f"peer-{next(_runs)}", argument
        return timed(f"benchmarks.peers.{module}", *map(str, paths), cores=1).seconds

    jobs: dict[str, Callable[[int], float]] = {
        "medner": lambda size: run_medner(notes(size), work, cores=1, reuse=False)[0].seconds,
        "medner, reusing links": lambda size: run_medner(notes(size), work, cores=1)[0].seconds,
        "CRFsuite": lambda size: peer("crfsuite_job", model, size),
    }
    for job in jobs.values():
        job(100_000)  # compiles, and writes jieba's cache
    for size in (sum(map(len, real_notes(data))), _CHARACTERS):
        rounds = [{name: job(size) for name, job in jobs.items()} for _ in range(3)]
        speeds = {name: size / statistics.median(r[name] for r in rounds) for name in jobs}
        if size == _CHARACTERS:
            for name, less in (("BiLSTM", 500_000), ("spaCy", 500_000), ("BERT", 20_000)):
                speeds[name] = less / (
                    peer("neural_jobs", name, less) - peer("neural_jobs", name, 1)
                )
        print(f"{size:,} characters:")
        for name, speed in speeds.items():
            print(f"  {name:22}{speed:10,.0f} a second{speed / speeds['CRFsuite']:8.3f} times")
    del speeds["medner, reusing links"]
    draw(speeds, scores, Path(__file__).parents[1] / "docs" / "speed.png")


def stages(data: Path, work: Path) -> None:
    """One pass over distinct notes, so that the linker's memory of terms starts empty."""
    notes, extractor = real_notes(data), medner.load(device="cpu")
    extractor([(BUNDLED / "samples/notes/ward.csv").read_text("utf-8")])
    steps = "segment", "attach_features", "tag", "find", "annotate", "link", "tabulate"
    for label in ("first pass", "second pass"):
        seconds: Counter[str] = Counter()
        for first in range(0, len(notes), 1000):
            value = as_documents(notes[first : first + 1000])
            for step in steps:
                started = time.process_time_ns()
                value = getattr(extractor, step)(value)
                seconds[step] += time.process_time_ns() - started
        size = sum(map(len, notes))
        print(f"ns a character, {label}:", ", ".join(f"{s} {seconds[s] / size:.0f}" for s in steps))

    batch = extractor.prepare(notes[:1000])
    with cProfile.Profile() as profile:
        extractor.tag(batch)
    costs = sorted((entry.inlinetime, str(entry.code)) for entry in profile.getstats())
    for own, code in costs[:-6:-1]:
        print(f"  of tag: {1e9 * own / len(batch.text):4.0f} {code[:90]}")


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


def books(data: Path, work: Path) -> None:
    for source in (data / "emr" / "unlabelled", data / "classics"):
        timing, out = run_medner(source, work, cores=2)
        manifest = open_output(out).manifest
        print(
            f"{source.name}, {manifest.counts.characters:,} characters: {timing}; {manifest.rows}"
        )
        report = timed("medner", "report", str(out), "--out", f"{out}.html", cores=2)
        print(f"  its report: {report}")


def interfaces(data: Path, work: Path) -> None:
    ten = write_notes(real_notes(data)[::880][:10], work / "ten.jsonl")
    commands = {
        "medner --help": lambda: timed("medner", "--help"),
        "medner tag": lambda: timed("medner", "tag", "患者咳嗽三天，无发热。"),
        "medner run, ten notes": lambda: run_medner(ten, work, cores=2)[0],
    }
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


PARTS = {part.__name__: part for part in (peers, stages, scaling, dask, books, interfaces)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART")
    options = parser.parse_args()
    for part in options.parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[part](options.data, Path(folder))
