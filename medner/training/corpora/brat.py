"""brat's standoff format: each NAME.txt has its labels in NAME.ann."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

from medner.errors import UsageError
from medner.training.corpora.files import read_text
from medner.training.corpora.marks import Mark, to_labels
from medner.training.examples import Example, Label

_log = logging.getLogger(__name__)

_SPAN = re.compile(r"T\w*\s+(?P<type>\S+)\s+(?P<ranges>\d+\s\d+(?:;\d+ \d+)*)(?:\s(?P<quote>.*))?")
# Relations, events, attributes, normalisations, notes and equivalences.
_OTHER = re.compile(r"([REAMN#]\d\w*|\*)\s")


def read_brat_folder(folder: Path) -> Iterator[Example]:
    files = sorted(p for p in folder.rglob("*") if not p.name.startswith("."))
    annotations = [path for path in files if path.suffix.lower() == ".ann"]
    if not annotations:
        raise UsageError(
            f"{folder} holds no brat .ann file. For any other format, name the file itself."
        )
    labelled = {path.with_suffix("") for path in annotations}
    if bare := sum(p.suffix.lower() == ".txt" and p.with_suffix("") not in labelled for p in files):
        _log.warning("%s: left out %d texts that have no .ann file", folder, bare)
    return map(read_brat_document, annotations)


def read_brat_document(path: Path) -> Example:
    text = read_text(path.with_suffix(".TXT" if path.suffix.isupper() else ".txt"))
    marks: list[Mark] = []
    for number, line in enumerate(re.split(r"\r\n?|\n", read_text(path)), 1):
        if line.strip() and not _OTHER.match(line):
            marks += _marks(line, f"{path}, line {number}")
    labels: list[Label] = []
    for index, label in enumerate(to_labels(text, marks)):
        if not index or marks[index].place != marks[index - 1].place:
            labels.append(label)
        elif text[labels[-1].end : label.start].isspace():
            # brat cuts a span into fragments at each line break.
            labels[-1] = labels[-1]._replace(end=label.end)
        else:
            _log.warning("%s: the parts of a broken span are read apart", marks[index].place)
            labels.append(label)
    return Example(text, labels)


def _marks(line: str, place: str) -> Iterator[Mark]:
    """One for each fragment of a span. They share the line's `place`."""
    span = _SPAN.fullmatch(line)
    if span is None:
        raise UsageError(f"{place} has no label. A span is written as: T1<tab>symptom 4 6<tab>头痛")
    ranges = [tuple(map(int, pair.split())) for pair in span["ranges"].split(";")]
    quote, at = span["quote"] or "", 0
    for start, end in ranges:
        part = quote if len(ranges) == 1 else quote[at : at + end - start]
        yield Mark(start, end, span["type"], part, place)
        at += end - start + 1
