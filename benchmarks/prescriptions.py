"""Check ingredient lists against the books' own counts, and `contains` against labels.

    python -m benchmarks.prescriptions DATA_DIR [--only counts|labels] [--every N]

data/prescriptions.tsv is model-labelled. A row is a sample's seed, a book, the sampled place, and
as offsets into that book the passage around the place, the prescription's name and its
ingredients. A passage that holds no prescription has neither.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from medner.extractor import Extractor
from medner.folding import fold_terms
from medner.rules.columns import NONE
from medner.rules.prescriptions.annotations import stated_counts
from medner.rules.prescriptions.reading import Prescriptions
from medner.settings import Settings
from medner.sources.decoding import decode

LABELS = Path(__file__).parent / "data" / "prescriptions.tsv"
NAMED_BOOKS = ("457-伤寒论.txt", "499-金匮要略方论.txt")
MOST_PER_BOOK = 5
SAMPLES = {0: "development", 1: "test"}
"""By seed. The rules were mended on the first one's errors."""

_DOSE = "[一二三四五六七八九十半][两钱分升]"
_SIGN_OF_LIST = re.compile(f"{_DOSE}(?=.{{1,30}}{_DOSE})| (?:甘草|当归|茯苓|人参|白术) ", re.DOTALL)
_BETWEEN_PASSAGES = 60

Span = tuple[int, int]


class Label(NamedTuple):
    seed: int
    book: str
    place: int
    passage: Span
    name: Span | None
    herbs: list[Span]


def held_out(books: list[Path]) -> list[Path]:
    """The fifth of the books that was set aside before the rules were written."""
    return sorted(random.Random(0).sample(sorted(books), len(books) // 5))


def sampled_places(books: list[Path], seed: int) -> Iterator[tuple[str, int]]:
    """The starts of passages that hold doses or common herbs, in a seeded random order."""
    places = []
    for book in held_out(books):
        previous = -_BETWEEN_PASSAGES
        for sign in _SIGN_OF_LIST.finditer(decode(book.read_bytes())):
            if sign.start() - previous >= _BETWEEN_PASSAGES:
                places.append((book.name, sign.start()))
            previous = sign.end()
    random.Random(seed).shuffle(places)
    taken: Counter[str] = Counter()
    for name, place in places:
        taken[name] += 1
        if taken[name] <= MOST_PER_BOOK:
            yield name, place


def read_labels() -> list[Label]:
    def spans(cell: str) -> list[Span]:
        return [(int(start), int(end)) for start, end in re.findall(r"(\d+)-(\d+)", cell)]

    labels = []
    for line in LABELS.read_text("utf-8").splitlines()[1:]:
        seed, book, place, *cells = line.split("\t")
        (passage,), names, herbs = map(spans, cells)
        labels.append(Label(int(seed), book, int(place), passage, next(iter(names), None), herbs))
    return labels


def check_counts(extractor: Extractor, text: str) -> Counter[str]:
    """Each 上七味 outside brackets against the last list before it in its section, if any."""
    batch = extractor.find(extractor.tag(extractor.prepare([text])))
    if (found := batch.reading(Prescriptions)) is None:
        return Counter(characters=len(text))
    is_dosed = found.herbs.dose != NONE
    tally = Counter(characters=len(text), dosed=is_dosed.sum())
    tally.update(placed=(is_dosed & (found.herbs.list != NONE)).sum())
    sizes, breaks = found.sizes, found.page.breaks
    for place, count in stated_counts(found.page).items():
        row = np.searchsorted(found.lists.start, place) - 1
        section = breaks[np.searchsorted(breaks, place, side="right") - 1]
        size = sizes[row] if row >= 0 and found.lists.start[row] >= section else 0
        tally.update(stated=1, agreed=int(size == count))
    return tally


def found_pairs(extractor: Extractor, text: str) -> list[tuple[Span, Span]]:
    """The formula and the herb of each `contains` relation."""
    tables = extractor(text)
    columns = tables["entities"].select(["entity_id", "start_char", "end_char"]).to_pydict()
    # A repaired name takes in the space that stood for its lost character. The labels don't.
    span_of = {
        id: (start + text[start].isspace(), end - text[end - 1].isspace())
        for id, start, end in zip(*columns.values(), strict=True)
    }
    return [
        (span_of[row["head_id"]], span_of[row["tail_id"]])
        for row in tables["relations"].to_pylist()
        if row["type"] == "contains"
    ]


def check_label(text: str, pairs: list[tuple[Span, Span]], label: Label) -> Counter[str]:
    """A pair is right if its herb has the labelled span and its head the labelled name."""

    def term(span: Span) -> str:
        return "".join(fold_terms([text[slice(*span)]])[0].as_py().split())

    start, end = label.passage
    heads = {head for head, herb in pairs if start <= herb[0] < end} | {label.name}
    found = [(head, herb) for head, herb in pairs if head in heads]
    # A title such as 治噎方 names no formula.
    if label.name is None or term(label.name).endswith("方"):
        return Counter(found=len(found))
    right = sum(herb in label.herbs and term(head) == term(label.name) for head, herb in found)
    return Counter(found=len(found), labelled=len(label.herbs), right=right)


def print_counts(extractor: Extractor, books: list[Path], every: int) -> None:
    groups = {name: [book for book in books if book.name == name] for name in NAMED_BOOKS}
    print("stated  agreed  dosed herbs  in a prescription  characters  books")
    for name, group in (groups | {f"one in {every}": books[::every]}).items():
        tallies = (check_counts(extractor, decode(book.read_bytes())) for book in group)
        tally = sum(tallies, Counter[str]())
        agreed, placed = tally["agreed"] / tally["stated"], tally["placed"] / tally["dosed"]
        print(
            f"{tally['stated']:6}  {agreed:6.1%}  {tally['dosed']:11}  {placed:17.1%}"
            f"  {tally['characters']:10}  {name}"
        )


def print_scores(extractor: Extractor, books: list[Path]) -> None:
    labels = read_labels()
    seen: list[tuple[str, int]] = []
    for seed in SAMPLES:
        places = [(label.book, label.place) for label in labels if label.seed == seed]
        unseen = (place for place in sampled_places(books, seed) if place not in seen)
        if places != [*islice(unseen, len(places))]:
            raise SystemExit("These books are not those that were labelled.")
        seen += places
    scores: dict[int, Counter[str]] = {seed: Counter() for seed in SAMPLES}
    for book in books:
        if own := [label for label in labels if label.book == book.name]:
            text = decode(book.read_bytes())
            pairs = found_pairs(extractor, text)
            for label in own:
                scores[label.seed] += check_label(text, pairs, label)
    print(" pairs  precision  recall     F1  sample")
    for seed, name in SAMPLES.items():
        tally = scores[seed]
        right, found, labelled = tally["right"], tally["found"], tally["labelled"]
        f1 = 2 * right / (found + labelled)
        print(f"{labelled:6}  {right / found:9.1%}  {right / labelled:6.1%}  {f1:5.1%}  {name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["counts", "labels"])
    parser.add_argument("--every", type=int, default=1, metavar="N", help="count in every Nth book")
    arguments = parser.parse_args()
    books = sorted((arguments.data / "classics").glob("*.txt"))
    extractor = Extractor(Settings(profile="tcm"))

    if arguments.only != "labels":
        print_counts(extractor, books, arguments.every)
    if arguments.only != "counts":
        print_scores(extractor, books)


if __name__ == "__main__":
    main()
