"""Documents from JSON Lines, and from JSON: one record, a list, or a list inside a wrapper."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO, NamedTuple

from medner.sources import limits
from medner.sources.fhir import is_resource, read_resources
from medner.sources.fields import read_fields
from medner.sources.json_records import flatten, ungrouped, unwrapped
from medner.sources.layouts import Fields
from medner.sources.lines import Lines, too_long
from medner.sources.readable import REPLACEMENT
from medner.sources.records import Part, ReadOptions, Record, Reject

# Not strict, because hand-built exports leave tabs unescaped.
_JSON = json.JSONDecoder(strict=False)
_VALUE_START = re.compile(r"[^\s,]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_RESOURCE_TYPE = '"resourceType"'
_BLOCK_CHARACTERS = 1 << 18


def split_json(
    stream: BinaryIO, start: Part, options: ReadOptions, target_bytes: int
) -> list[Part]:
    lines = Lines(stream, options.encoding)
    if not _has_record_a_line(lines, options):
        return [Part()]
    return lines.cut(
        (lines.number for _ in _filled(lines, start)), start, target_bytes=target_bytes
    )


def read_json(stream: BinaryIO, part: Part, options: ReadOptions) -> Iterator[Record]:
    """The content tells JSON from JSON Lines, since each is often saved under the other's name."""
    lines = Lines(stream, options.encoding)
    if _has_record_a_line(lines, options):
        return read_fields(lambda start: _line_rows(lines, start), part, options)
    lines.seek(Part())
    if _RESOURCE_TYPE in lines.text.read(_BLOCK_CHARACTERS):
        first = next(_values(lines), None)
        if isinstance(first, _Value) and is_resource(first.value):
            values = (v if isinstance(v, Reject) else v.value for v in _values(lines))
            return read_resources(values, options)
    return read_fields(lambda _: _value_rows(lines, options), part, options)


class _Value(NamedTuple):
    value: Any
    in_list: bool
    has_surrogate: bool


def _has_record_a_line(lines: Lines, options: ReadOptions) -> bool:
    """Lines that are pages of results, or FHIR's resources, are read as a run of values."""
    starts = (line.strip() for line in _filled(lines, Part()))
    first, second = next(starts, ""), next(starts, "")
    goes_on = first.startswith("[") or first.endswith(("{", "[")) or second.startswith('"')
    if goes_on or not second:
        return False
    with suppress(ValueError, RecursionError):
        value = _JSON.decode(first)
        return not is_resource(value) and ungrouped(value, options) == [value]
    return True


def _filled(lines: Lines, part: Part) -> Iterator[str]:
    lines.seek(part)
    return (line for line in lines if not line.isspace())


def _line_rows(lines: Lines, part: Part) -> Iterator[Fields | Reject]:
    for line in _filled(lines, part):
        if len(line) > limits.MAX_DOCUMENT_CHARACTERS:
            yield too_long(lines.number)
            continue
        try:
            # Files that were joined keep their byte order marks.
            value = _JSON.decode(line.removeprefix("\ufeff"))
            yield _fields(value, "\\" in line and bool(_SURROGATE_ESCAPE.search(line)))
        except (ValueError, RecursionError):
            yield Reject("bad_record", f"Line {lines.number} is not valid JSON. It may be cut off.")


def _value_rows(lines: Lines, options: ReadOptions) -> Iterator[Fields | Reject]:
    for found in _values(lines):
        if isinstance(found, Reject):
            yield found
        else:
            records = (ungrouped if found.in_list else unwrapped)(found.value, options)
            yield from (_fields(record, found.has_surrogate) for record in records)


def _values(lines: Lines) -> Iterator[_Value | Reject]:
    """The items of a list, or values that follow each other, parsed one at a time."""
    lines.seek(Part())
    text = lines.text.read(_BLOCK_CHARACTERS).lstrip()
    in_list = text.startswith("[")
    at = int(in_list)
    while True:
        at = start.start() if (start := _VALUE_START.search(text, at)) else len(text)
        try:
            value, end = _JSON.raw_decode(text, at)
        except (ValueError, RecursionError):
            text, at = text[at:], 0
            if len(text) > limits.MAX_JSON_VALUE_CHARACTERS:
                limit = f"{limits.MAX_JSON_VALUE_CHARACTERS:,} characters"
                yield Reject("too_large", f"No JSON value ends within {limit}. Use JSON Lines.")
                return
            if not (more := lines.text.read(max(len(text) // 2, _BLOCK_CHARACTERS))):
                break
            text += more
        else:
            yield _Value(value, in_list, bool(_SURROGATE_ESCAPE.search(text, at, end)))
            at = end
    if text.strip() != "]" * in_list:
        yield Reject("damaged", "The JSON is cut off or invalid from this record on.")


def _fields(value: Any, has_surrogate: bool) -> Fields | Reject:
    if isinstance(value, str):
        value = {"text": value}
    if not isinstance(value, dict):
        return Reject("bad_record", "The record is not a JSON object.")
    fields = flatten(value)
    if has_surrogate:
        # Half of a pair, left where a text was cut to length, is no character.
        return {name: _SURROGATE.sub(REPLACEMENT, item) for name, item in fields.items()}
    return fields
