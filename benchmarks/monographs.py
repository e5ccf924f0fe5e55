"""Compares the monographs of the herbals and acupuncture books with modern tables.

    python -m benchmarks.monographs DATA_DIR

Old books differ from modern ones and from each other, so a disagreement need not be a fault of
reading. Each figure is therefore given twice: for single entries, and for what most books say of a
herb or point that at least three of them describe.
"""

import csv
import re
from argparse import ArgumentParser
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from medner.extractor import Extractor
from medner.folding import fold_terms
from medner.settings import Settings

Row = dict[str, Any]
Agrees = Callable[[Any, Any], bool]

_BOOKS = re.compile("本草|药性|药鉴|针灸|针经|灸经|饮食须知|饮膳正要")
_WARMTH = {"寒": "cool", "凉": "cool", "冷": "cool", "平": "neutral", "温": "warm", "热": "warm"}
_DEPTHS = re.compile(r"([\d.]+)[～~－-]([\d.]+)寸")
_FEWEST_BOOKS = 3


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    books = [path for path in sorted(data.glob("classics/*.txt")) if _BOOKS.search(path.name)]
    entries = [*_entries(books)]
    print(f"{len(books)} books:", dict(Counter(entry["type"] for entry in entries)))

    herbs = _by_name(data / "tcm/tables/herb_properties.tsv")
    uses = _by_name(data / "tcm/tables/herb_effects.tsv")
    points = _by_name(data / "tcm/tables/acupoints.tsv")
    nature = {name: _WARMTH.get(row["nature"][-1:]) for name, row in herbs.items()}
    warmth = [e | {"natures": [_WARMTH[word[-1]] for word in e["natures"] or ()]} for e in entries]
    _compare(warmth, "natures", nature, lambda old, new: old == new)
    for column in ("flavours", "meridians"):
        modern = {name: [*filter(None, row[column].split("|"))] for name, row in herbs.items()}
        _compare(entries, column, modern, lambda old, new: old in new)
    effects = {name: row["effects"] for name, row in uses.items()}
    _compare(entries, "effects", effects, lambda old, new: old in new)
    depths = {name: _DEPTHS.search(row["needling"]) for name, row in points.items()}
    _compare(entries, "depth", depths, lambda old, new: float(new[1]) <= old <= float(new[2]))
    _compare(entries, "depth", depths, lambda old, new: old <= float(new[2]), "depth, or less")


def _entries(books: list[Path]) -> Iterator[Row]:
    extractor = Extractor(Settings(profile="tcm"))
    for book in books:
        rows = extractor(book.read_bytes().decode("gb18030", "replace"))["monographs"].to_pylist()
        yield from (row | {"book": book.name} for row in rows)


def _by_name(path: Path) -> dict[str, Row]:
    with path.open(encoding="utf-8") as lines:
        rows = [*csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE, restval="")]
    return dict(zip(fold_terms([row["name"] for row in rows]).to_pylist(), rows, strict=True))


def _compare(
    entries: list[Row], column: str, modern: dict[str, Any], agrees: Agrees, title: str = ""
) -> None:
    """An entry agrees if any of its values does; the books, if their commonest value does."""
    single: list[bool] = []
    votes: dict[str, Counter[Any]] = defaultdict(Counter)
    books = defaultdict(set)
    for entry in entries:
        name, cell = entry["name"], entry[column]
        if cell and modern.get(name):
            values = cell if isinstance(cell, list) else [cell]
            single.append(any(agrees(value, modern[name]) for value in values))
            votes[name].update(values)
            books[name].add(entry["book"])
    most = [
        agrees(counts.most_common(1)[0][0], modern[name])
        for name, counts in votes.items()
        if len(books[name]) >= _FEWEST_BOOKS
    ]
    print(f"{title or column}: entries {_share(single)}; most books {_share(most)}")


def _share(agreed: list[bool]) -> str:
    return f"{100 * sum(agreed) / max(len(agreed), 1):.0f}% of {len(agreed):,}"


if __name__ == "__main__":
    main()
