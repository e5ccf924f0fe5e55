"""Scores the fact tables against labelled excerpts: rows by F1, and the cells of matched rows.

    python -m benchmarks.facts DATA_DIR [FILE...] [--table NAME] [--codes FILE] [--errors]

By default it reads benchmarks/data/facts. Rows are matched one to one: by name, where one name may
hold the other; prescriptions by most of their herbs; and cases by where they open. A cell that the
labels leave out is not judged. For `entities` only dated rows are labelled, so its figure is the
share of them that are found with the right date.
"""

import json
import math
from argparse import ArgumentParser
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import pyarrow as pa

from benchmarks.excerpts import Excerpt, read_excerpts
from medner.extractor import shared_extractor
from medner.folding import fold
from medner.schemas import DOCUMENTS, make_table
from medner.settings import Profile, Settings
from medner.text.books.repairs import repair

Row = dict[str, Any]

_OF_BOOKS = ("prescriptions", "monographs", "cases")
_NOT_CELLS = ("name", "opens", "optional_herbs", "role")
_OPEN_LISTS = ("indications", "effects", "symptoms", "syndromes")
"""The labels hold only the first few."""
_BY_OVERLAP = ("site", "histology", "value_text", "size_text", "reaction", "location", "outcome")
_NEAR = 20


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--table")
    parser.add_argument("--codes", type=Path, action="append", default=[])
    parser.add_argument("--errors", action="store_true", help="print each fault, and so the text")
    options = parser.parse_args()

    by_table = defaultdict(list)
    for file in options.files or sorted(Path(__file__).parent.glob("data/facts/*.jsonl")):
        for excerpt in read_excerpts(file, options.data):
            if options.table in (None, excerpt["table"]):
                by_table[file.stem, excerpt["table"]].append(excerpt)
    for (name, table), excerpts in by_table.items():
        tally: Counter[str] = Counter()
        found = _extracted(table, excerpts, tuple(options.codes))
        for number, excerpt in enumerate(excerpts):
            faults = list(_compare(excerpt, found[number], tally))
            if faults and options.errors:
                print(f"# {number}: {excerpt['text']!r}", *faults, sep="\n  ")
        print(f"{name}: {table}, {len(excerpts)} excerpts, {_figures(table, tally)}")


def _extracted(
    table: str, excerpts: list[Excerpt], codes: tuple[Path, ...]
) -> dict[int, list[Row]]:
    profile: Profile = "tcm" if table in _OF_BOOKS else "auto"
    dates = [e.get("date") and datetime.fromisoformat(e["date"]) for e in excerpts]
    columns = {
        "doc_id": [str(number) for number in range(len(excerpts))],
        "text": [excerpt["text"] for excerpt in excerpts],
        "date": pa.array(dates, pa.timestamp("us")),
    }
    extractor = shared_extractor(Settings(profile=profile, codes=codes))
    tables = extractor.extract(make_table(DOCUMENTS, columns))
    herbs, rows = defaultdict(list), defaultdict(list)
    for ingredient in tables["ingredients"].to_pylist():
        herbs[ingredient["prescription_id"]].append(ingredient["herb"])
    for row in tables[table].to_pylist():
        more = {
            "name": row.get("name", row.get("term")),
            "herbs": herbs[row.get("prescription_id")],
        }
        rows[int(row["doc_id"])].append(row | more)
    return rows


def _compare(excerpt: Excerpt, given: list[Row], tally: Counter[str]) -> Iterator[str]:
    """Adds to the tally, and gives the faults."""
    wanted = excerpt["rows"]
    tally.update(wanted=len(wanted), given=len(given))
    pairs = [
        (len(_wrong_cells(gold, row)), number, other)
        for number, gold in enumerate(wanted)
        for other, row in enumerate(given)
        if _is_match(excerpt, gold, row)
    ]
    missed, extra = dict(enumerate(wanted)), dict(enumerate(given))
    for wrong, number, other in sorted(pairs):
        if number in missed and other in extra:
            gold, row = missed.pop(number), extra.pop(other)
            tally.update(
                matched=1, whole=not wrong, cells=len(gold.keys() - _NOT_CELLS), wrong=wrong
            )
            for column in _wrong_cells(gold, row):
                yield f"{row['name']}: {column} is {row.get(column)}, not {gold[column]}"
    yield from (f"missed {json.dumps(gold, ensure_ascii=False)}" for gold in missed.values())
    if excerpt["table"] != "entities":
        quoted = (excerpt["text"][row["start_char"] : row["end_char"]] for row in extra.values())
        yield from (f"extra {words[:60]!r}" for words in quoted)


def _is_match(excerpt: Excerpt, gold: Row, row: Row) -> bool:
    if excerpt["table"] == "cases":
        opening = "".join(excerpt["text"][max(row["start_char"] - _NEAR, 0) :].split())
        return "".join(gold["opens"].split()) in opening[: 2 * _NEAR + len(gold["opens"])]
    if excerpt["table"] == "prescriptions":
        shared, herbs = _shared_herbs(gold, row)
        return 2 * shared > max(len(gold["herbs"]), len(herbs))
    if excerpt["table"] == "tumours":
        is_same_site = gold.get("site") is None or _shares_organ(gold["site"], row["site"])
        return gold["role"] == row["role"] and is_same_site
    return _overlap(gold["name"], row["name"])


def _wrong_cells(gold: Row, row: Row) -> list[str]:
    return [name for name in gold if name not in _NOT_CELLS and not _is_right(name, gold, row)]


def _is_right(column: str, gold: Row, row: Row) -> bool:
    wanted, given = gold[column], row.get(column)
    if column == "herbs":
        shared, herbs = _shared_herbs(gold, row)
        return shared == len(wanted) == len(herbs)
    if isinstance(wanted, list):
        found = sum(any(_overlap(item, other) for other in given or ()) for item in wanted)
        if column in _OPEN_LISTS and wanted:
            return 2 * found >= len(wanted)
        return found == len(wanted) == len(given or ())
    if wanted is None or given is None:
        return wanted is given
    if isinstance(wanted, int | float):
        return math.isclose(wanted, given, rel_tol=1e-3)
    if column == "code":
        return given.removeprefix("ICD10:").startswith(wanted)
    return _overlap(wanted, given) if column in _BY_OVERLAP else _plain(wanted) == _plain(given)


def _shared_herbs(gold: Row, row: Row) -> tuple[int, list[str]]:
    def is_among(herb: str, herbs: list[str]) -> bool:
        return any(_overlap(herb, other) for other in herbs)

    optional = gold.get("optional_herbs", [])
    herbs = [h for h in row["herbs"] if is_among(h, gold["herbs"]) or not is_among(h, optional)]
    return sum(is_among(herb, herbs) for herb in gold["herbs"]), herbs


def _shares_organ(one: str, other: str | None) -> bool:
    return bool(set(one) & set(other or "") - set("左右双两侧上中下叶段部"))


def _overlap(one: str | None, other: str | None) -> bool:
    if not (one and other):
        return one == other
    return _plain(one) in _plain(other) or _plain(other) in _plain(one)


def _plain(value: object) -> str:
    """Folded as the books are, so that 浓朴 is 厚朴."""
    text = fold([str(value)])
    return "".join(repair(text, text.documents).string.split())


def _figures(table: str, tally: Counter[str]) -> str:
    def share(part: int, whole: int) -> str:
        return f"{100 * part / max(whole, 1):.1f}"

    matched, wanted, given = tally["matched"], tally["wanted"], tally["given"]
    if table == "entities":
        return f"{wanted} dated rows: {share(tally['whole'], wanted)}% right"
    return (
        f"{wanted} rows: precision {share(matched, given)}, recall {share(matched, wanted)}, "
        f"F1 {share(2 * matched, wanted + given)}; "
        f"{share(tally['cells'] - tally['wrong'], tally['cells'])}% of cells right"
    )


if __name__ == "__main__":
    main()
