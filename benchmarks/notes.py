"""The real notes as the speed benchmarks' input."""

import json
from itertools import cycle
from pathlib import Path

from medner.sources.texts import read_texts


def real_notes(data: Path, characters: int | None = None) -> list[str]:
    """The unlabelled notes, repeated or cut short to about so many characters."""
    notes = list(read_texts([str(data / "emr" / "unlabelled")]))
    if characters is None:
        return notes
    chosen, total = [], 0
    for note in cycle(notes):
        if total >= characters:
            break
        chosen.append(note)
        total += len(note)
    return chosen


def write_notes(notes: list[str], path: Path) -> Path:
    with path.open("w", encoding="utf-8") as file:
        for number, text in enumerate(notes):
            file.write(json.dumps({"id": number, "text": text}, ensure_ascii=False) + "\n")
    return path
