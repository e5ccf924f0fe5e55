"""Reading the project's own labels. labels/README.md describes the files."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from medner.errors import UsageError
from medner.training.examples import Example, Label

LABELS = Path(__file__).parents[3] / "labels"
PARTS = ("train", "dev", "test")

_CODES = {
    "d": "disease",
    "s": "symptom",
    "x": "sign",
    "m": "exam",
    "l": "lab_test",
    "i": "imaging",
    "o": "procedure",
    "g": "drug",
    "r": "treatment",
    "b": "body_part",
    "h": "herb",
    "f": "formula",
    "a": "acupoint",
    "p": "pulse",
    "t": "tongue",
    "z": "syndrome",
    "e": "effect",
    "c": "cause",
    "N": "name",
    "U": "number",
    "C": "contact",
    "P": "place",
    "O": "organisation",
    "D": "date",
}
_STATUSES = {"": "present", "~": "absent", "?": "other"}
_MARK = re.compile(rf"\[([^\[\]|]+)\|([{''.join(_CODES)}])([~?]?)\]")


class Mention(NamedTuple):
    start: int
    end: int
    type: str
    status: str = "present"
    """Or absent, or other: doubtful, conditional, planned or a relative's. In notes alone."""


@dataclass(frozen=True)
class Passage:
    source: str
    """A file under the data folder, or an invented note's specialty."""
    text: str
    mentions: Sequence[Mention]
    treats: Sequence[tuple[int, int]] = ()
    """Pairs of indices into `mentions`: a remedy, and what it is offered for."""

    @property
    def example(self) -> Example:
        return Example(self.text, [Label(*mention[:3]) for mention in self.mentions])


def classics(data: Path, part: str) -> list[Passage]:
    return list(_from_offsets(LABELS / "classics.jsonl", data, part))


def real_notes(data: Path, part: str) -> list[Passage]:
    return list(_from_offsets(LABELS / "notes.jsonl", data, part))


def invented_notes(part: str) -> list[Passage]:
    return [
        from_marks(note.strip(), path.stem)
        for path in sorted((LABELS / "invented" / part).glob("*.txt"))
        for note in path.read_text("utf-8").split("\n---\n")
    ]


def from_marks(marked: str, source: str = "") -> Passage:
    """`无[发热|s~]` is the text 无发热, with a symptom that is absent."""
    text, mentions, copied = "", [], 0
    for mark in _MARK.finditer(marked):
        text += marked[copied : mark.start()]
        end = len(text) + len(mark[1])
        mentions.append(Mention(len(text), end, _CODES[mark[2]], _STATUSES[mark[3]]))
        text, copied = text + mark[1], mark.end()
    return Passage(source, text + marked[copied:], mentions)


def _from_offsets(path: Path, data: Path, part: str) -> Iterator[Passage]:
    for line in path.read_text("utf-8").splitlines():
        row = json.loads(line)
        if row["part"] != part:
            continue
        whole = _source_text(data / row["source"], row)
        text = "".join(p if isinstance(p, str) else whole[slice(*p)] for p in row["pieces"])
        if crc32(text.encode()) != row["crc32"]:
            raise UsageError(f"{data / row['source']} is not the file that was labelled.")
        mentions = [Mention(*entity) for entity in row["entities"]]
        yield Passage(row["source"], text, mentions, [*map(tuple, row.get("treats", ()))])


def _source_text(path: Path, row: dict[str, Any]) -> str:
    if "id" not in row:
        return _book(path, row["encoding"])
    record = _records(path)[row["id"]]
    return record["sections"][row["section"]] if "section" in row else record["text"]


@lru_cache(maxsize=1)  # the rows are sorted by source
def _book(path: Path, encoding: str) -> str:
    return _bytes(path).decode(encoding, "replace")


@lru_cache(maxsize=1)
def _records(path: Path) -> dict[str, Any]:
    return {record["id"]: record for record in map(json.loads, _bytes(path).splitlines())}


def _bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {path}. Give the folder of public data.") from error
