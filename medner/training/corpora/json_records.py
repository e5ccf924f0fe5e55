"""Labelled texts in JSON: ours, and those of common corpora and tools."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from medner.errors import UsageError
from medner.training.corpora.columns import tagged_example
from medner.training.corpora.marks import Mark, counted_as_shown, to_labels
from medner.training.examples import Example

# What each format calls a field, in lower case.
_TEXT = ("text", "originaltext", "data", "sentence", "content")
_TOKENS = ("tokens", "words", "chars", "text", "sentence")
_TAGS = ("ner_tags", "tags", "ner", "labels", "label")
_SPANS = ("entities", "label", "labels", "spans", "annotations", "ents")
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
    text: dict[str, str] = {}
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
        if isinstance(fields, str) and not text:  # spaCy pairs a text with an object of labels.
            text = {"text": fields}
            continue
        if not isinstance(fields, dict):
            break
        yield from (Record(text | each, f"{path}, line {line}") for each in _unpacked(fields))
        text = {}
    if text or at < len(content):
        raise UsageError(f'{path}, line {line}: expected an object with "text" and "entities".')
    if content.lstrip().startswith("[") and "]" not in content[end:]:
        raise UsageError(f"{path} is cut short: nothing closes the array after line {line}.")


def read_records(records: Sequence[Record]) -> Iterator[Example]:
    readings = [_as_tokens(record) or _as_marks(record) for record in records]
    counting = counted_as_shown([each for each in readings if not isinstance(each, Example)])
    for each in readings:
        yield each if isinstance(each, Example) else Example(each[0], to_labels(*each, counting))


def _unpacked(fields: dict[str, Any]) -> list[dict[str, Any]]:
    """The records in an object, of which spaCy's older files have several."""
    match fields:
        case {"answer": "reject" | "ignore"}:  # Prodigy keeps what its user turned down.
            return []
        case {"classes": _, "annotations": list(pairs)}:
            return [{"text": pair[0], **pair[1]} for pair in pairs if pair]
        case {"paragraphs": list(paragraphs)}:
            sentences = (each["tokens"] for part in paragraphs for each in part["sentences"])
            return [
                {"tokens": [t.get("orth") for t in tokens], "tags": [t.get("ner") for t in tokens]}
                for tokens in sentences
            ]
    return [fields]


def _as_tokens(record: Record) -> Example | None:
    """A record with a tag for each token, or for each character of its text."""
    fields = _lower_keys(record.fields)
    words, tags = _first(fields, _TOKENS), _first(fields, _TAGS)
    if not (isinstance(tags, list) and tags and isinstance(tags[0], str | int)):
        return None
    if not all(isinstance(tag, str) for tag in tags):
        raise UsageError(f"{record.place} has numbers for tags. Save their names, as B-symptom.")
    if not isinstance(words, list | str) or len(words) != len(tags):
        if any(isinstance(fields.get(name), list) for name in _SPANS if fields.get(name) != tags):
            return None  # The tags are those of the whole text.
        raise UsageError(f"{record.place} does not have one tag for each of its tokens.")
    return tagged_example([*map(str, words)], tags, record.place)


def _as_marks(record: Record) -> tuple[str, list[Mark]]:
    fields = _lower_keys(record.fields)
    text = _first(fields, _TEXT)
    if not isinstance(text, str):
        raise UsageError(f'{record.place} has no text. Put it in a "text" field.')
    if isinstance(fields.get("label"), dict):
        return text, _cluener_marks(fields["label"], record.place)
    lists = [fields[name] for name in _SPANS if isinstance(fields.get(name), list)]
    if not lists:
        raise UsageError(
            f'{record.place} has no labels. Give it an "entities" list, empty if there are none.'
        )
    marks = [to_mark(span, record.place) for span in max(lists, key=len)]
    if _may_count_tokens(marks, fields.get("tokens")):
        raise UsageError(
            f"{record.place}: its spans may count tokens or characters. "
            'Give each span its "text", or leave out "tokens".'
        )
    return text, marks


def _may_count_tokens(marks: Sequence[Mark], tokens: object) -> bool:
    if not (marks and isinstance(tokens, list) and all(isinstance(t, str) for t in tokens)):
        return False
    bounds = {0, *accumulate(map(len, tokens))}
    cuts_token = any(not mark.quote and not {mark.start, mark.end} <= bounds for mark in marks)
    return cuts_token and all(mark.end <= len(tokens) for mark in marks)


def _cluener_marks(by_type: Mapping[str, Any], place: str) -> list[Mark]:
    """From {"symptom": {"头痛": [[3, 4]]}}. The quotes show that each end is inclusive."""
    try:
        spans = [
            {"start": start, "end": end, "label": label, "text": quote}
            for label, by_quote in by_type.items()
            for quote, ranges in by_quote.items()
            for start, end in ranges
        ]
    except (AttributeError, TypeError, ValueError):
        raise UsageError(f"{place} has a label that is not in CLUENER's form.") from None
    return sorted(to_mark(span, place) for span in spans)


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
