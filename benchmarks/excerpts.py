"""Labelled excerpts of public text, stored as offsets.

    python -m benchmarks.excerpts DATA_DIR LABELLED.jsonl > benchmarks/data/facts/NAME.jsonl

A line names its `table`, and its text by `source` (a path under DATA_DIR), `start` and `end`; in a
JSON Lines source also by `id`, and `section` if the record has sections. Its `rows` are all that
the table should hold for that text. This command replaces each cell that quotes the text by a span.
"""

import json
import re
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

Excerpt = dict[str, Any]


def read_excerpts(path: Path, data: Path) -> Iterator[Excerpt]:
    """With their `text`, and with strings in the place of spans. A line may bring its own text."""
    for line in path.read_text("utf-8").splitlines():
        excerpt = json.loads(line)
        if "text" not in excerpt:
            excerpt["text"] = _source_text(data, excerpt)[excerpt["start"] : excerpt["end"]]
        yield excerpt | {"rows": _each_cell(excerpt["rows"], partial(_spelled, excerpt["text"]))}


def _source_text(data: Path, excerpt: Excerpt) -> str:
    path = data / excerpt["source"]
    if path.suffix != ".jsonl":
        return path.read_bytes().decode(
            "utf-8" if "kanripo" in path.parts else "gb18030", "replace"
        )
    record = _records(path)[excerpt["id"]]
    return record["sections"][excerpt["section"]] if excerpt.get("section") else record["text"]


@cache
def _records(path: Path) -> dict[str, Any]:
    with path.open(encoding="utf-8") as lines:
        return {record["id"]: record for record in map(json.loads, lines)}


def _each_cell(rows: list[Excerpt], change: Callable[[Any], Any]) -> list[Excerpt]:
    return [
        {
            name: [*map(change, cell)] if isinstance(cell, list) else change(cell)
            for name, cell in row.items()
        }
        for row in rows
    ]


def _spelled(text: str, cell: Any) -> Any:
    if not isinstance(cell, dict):
        return cell
    return re.sub(r"\s*\n\s*", "", text[slice(*cell["at"])])


def _as_span(text: str, cell: Any) -> Any:
    if not isinstance(cell, str) or cell.isascii():
        return cell
    found = re.search(r"(?:\s*\n\s*)?".join(map(re.escape, cell)), text)
    return {"at": found.span()} if found else cell


if __name__ == "__main__":
    for excerpt in read_excerpts(Path(sys.argv[2]), Path(sys.argv[1])):
        rows = _each_cell(excerpt["rows"], partial(_as_span, excerpt.pop("text")))
        print(json.dumps(excerpt | {"rows": rows}, ensure_ascii=False, separators=(",", ":")))
