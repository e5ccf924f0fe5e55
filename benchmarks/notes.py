"""Real texts as the speed benchmarks' input."""

import json
from itertools import cycle
from pathlib import Path

from medner.sources.texts import read_texts
from medner.training.bundled.material import hospital_sections

_OTHER_NOTES = ("ccks2019/train.jsonl", "tumours/train.jsonl", "cdee/train.jsonl", "reports")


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


def distinct_notes(data: Path) -> list[str]:
    """All the real notes and reports, each once, so that no memory of terms is flattered."""
    others = read_texts([str(data / "emr" / name) for name in _OTHER_NOTES])
    return [*dict.fromkeys([*real_notes(data), *others, *hospital_sections(data)])]


def write_notes(notes: list[str], path: Path) -> Path:
    with path.open("w", encoding="utf-8") as file:
        for number, text in enumerate(notes):
            file.write(json.dumps({"id": number, "text": text}, ensure_ascii=False) + "\n")
    return path
