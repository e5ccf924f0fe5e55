"""Linking: accuracy on the held-out fifth, speed, and the share of real mentions that get a link.

python -m benchmarks.linking DATA_DIR
"""

import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc

import medner
from medner.ontology.catalog import load_ontology
from medner.ontology.linker import Linker
from medner.sources.texts import read_texts
from medner.training.link_sets import TABLES, read_link_set, score_links

BATCH_CHARACTERS = 250_000
EVERY_NTH_BOOK = 10
LARGE_TABLE = 200_000


def accuracy(data: Path) -> None:
    print(f"{'held out':12}{'terms':>7}{'top-1':>8}{'linked':>8}{'right':>8}{'terms/s':>9}")
    for name, table in TABLES.items():
        terms = read_link_set(data, name, held_out=True)
        linker = Linker(load_ontology([data / table]), added_only=True)
        linker.link_terms(["左侧的某种疾病"])  # builds the index
        started = time.process_time()
        links = linker.link_terms([term.text for term in terms])
        speed = len(terms) / (time.process_time() - started)
        scores = score_links(terms, links)
        shares = "".join(f"{s:8.1%}" for s in (scores.top_1, scores.linked, scores.precision))
        print(f"{name:12}{scores.terms:7}{shares}{speed:9,.0f}")


def coverage(name: str, texts: Sequence[str]) -> None:
    extractor = medner.load()
    linker = Linker(extractor.ontology)
    Linker(extractor.ontology).link_terms(["左侧的某种疾病"])  # loads the compiled loops
    characters = sum(map(len, texts))
    step = max(BATCH_CHARACTERS * len(texts) // characters, 1)
    matching = linking = 0.0
    scores = []
    for start in range(0, len(texts), step):
        batch = extractor.find(extractor.tag(extractor.prepare(texts[start : start + step])))
        started = time.process_time()
        extractor.ontology.match(batch.text)
        matched = time.process_time()
        scores.append(linker.annotate(batch).columns["link_score"])
        matching, linking = matching + matched - started, linking + time.process_time() - matched
    score = pa.concat_arrays(scores)
    by_name = pc.sum(pc.equal(score, 1)).as_py() / len(score)
    shares = f"{1 - score.null_count / len(score):8.1%}{by_name:9.1%}"
    costs = f"{matching * 1e6 / characters:10.3f}{linking * 1e6 / characters:10.3f}"
    print(f"{name:12}{characters:11,}{len(score):10,}{shares}{costs}")


def loading(data: Path) -> None:
    """A large table is made by repeating the names of the ICD-10 table, each time prefixed."""
    names = load_ontology([data / TABLES["diagnoses"]]).concepts["concept_name"].to_pylist()
    rows = (f"C{n}\t{chr(0x4E00 + n // 40_000)}{names[n % 40_000]}\n" for n in range(LARGE_TABLE))
    with TemporaryDirectory() as folder:
        path = Path(folder, "large.tsv")
        path.write_text("".join(rows), "utf-8")
        for name, paths in (("the starter", []), (f"{LARGE_TABLE:,} more terms", [path])):
            started = time.process_time()
            Linker(load_ontology(paths)).link_terms(["左侧的某种疾病"])
            print(f"Loading and indexing {name}: {time.process_time() - started:.2f} s")


def main(data: Path) -> None:
    accuracy(data)
    loading(data)
    print(f"{'':12}{'characters':>11}{'mentions':>10}{'linked':>8}{'by name':>9}", end="")
    print(f"{'match µs':>10}{'link µs':>10}")
    coverage("notes", [*read_texts([str(data / "emr/unlabelled")])])
    books = sorted((data / "classics").glob("*.txt"))[::EVERY_NTH_BOOK]
    coverage("books", [*read_texts([*map(str, books)])])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
