"""JSON Lines and JSON arrays of texts with spans: ours, Yidu's, CMeEE's and doccano's."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from medner.errors import UsageError
from medner.training.corpora.marks import Mark, to_labels
from medner.training.examples import Example

# What each format calls a field, in lower case.
_TEXT = ("text", "originaltext", "data")
_SPANS = ("entities", "label", "labels", "spans", "annotations")
_START = ("start", "start_char", "start_idx", "start_offset", "start_pos")
_END = ("end", "end_char", "end_idx", "end_offset", "end_pos")
_TYPE = ("label", "label_type", "type")
_QUOTE = ("entity", "mention", "text")

_BETWEEN_RECORDS = re.compile(r"[\s,\[\]\ufeff]*")


class Record(NamedTuple):
    fields: Mapping[str, Any]
    place: str
    """The file and the line where the record begins."""


def parse_records(path: Path, content: str) -> Iterator[Record]:
    """The objects one by one, since parsing an array whole would lose their line numbers."""
    decoder = json.JSONDecoder()
    line, start, end = 1, 0, 0
    while (at := _skip_separators(content, end)) < len(content):
        line += content.count("\n", start, at)
        start = at
        try:
            fields, end = decoder.raw_decode(content, start)
        except json.JSONDecodeError as error:
            raise UsageError(
                f"{path}, line {line}: the record is cut short or is not valid JSON "
                f"({error.msg}: line {error.lineno}, column {error.colno})."
            ) from None
        if not isinstance(fields, dict):
            raise UsageError(f'{path}, line {line}: expected an object with "text" and "entities".')
        yield Record(fields, f"{path}, line {line}")
    if content.lstrip().startswith("[") and "]" not in content[end:]:
        raise UsageError(f"{path} is cut short: nothing closes the array after line {line}.")


def read_record(record: Record) -> Example:
    fields = _lower_keys(record.fields)
    text = _first(fields, _TEXT)
    if not isinstance(text, str):
        raise UsageError(f'{record.place} has no text. Put it in a "text" field.')
    lists = [fields[name] for name in _SPANS if isinstance(fields.get(name), list)]
    if not lists:
        raise UsageError(
            f'{record.place} has no labels. Give it an "entities" list, empty if there are none.'
        )
    marks = [to_mark(span, record.place) for span in max(lists, key=len)]
    return Example(text, to_labels(text, marks))


def to_mark(span: object, place: str) -> Mark:
    """From an object with named fields, or from `[start, end, label]`."""
    if isinstance(span, list):
        span = dict(zip(("start", "end", "label"), span, strict=False))
    fields = _lower_keys(span) if isinstance(span, dict) else {}
    start, end, label, quote = (_first(fields, names) for names in (_START, _END, _TYPE, _QUOTE))
    if not all(re.fullmatch(r"-?\d{1,18}(\.0)?", str(offset)) for offset in (start, end)):
        raise UsageError(f'{place}: a span needs a "start" and an "end" that are whole numbers.')
    start, end = int(float(start)), int(float(end))
    if not isinstance(label, str | int) or not str(label).strip():
        raise UsageError(f'{place}: the span [{start}, {end}) has no label. Give it a "label".')
    return Mark(start, end, str(label).strip(), quote if isinstance(quote, str) else None, place)


def _skip_separators(content: str, at: int) -> int:
    separators = _BETWEEN_RECORDS.match(content, at)
    return separators.end() if separators else at


def _lower_keys(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name.lower(): value for name, value in fields.items()}


def _first(fields: Mapping[str, Any], names: Sequence[str]) -> Any:
    return next((fields[name] for name in names if name in fields), None)
