"""Documents from JSON Lines, and from JSON: one record, a list, or a list inside a wrapper."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, BinaryIO

from medner.sources import limits
from medner.sources.columns import Fields, expected_names, is_prose, name_key, read_fields
from medner.sources.decoding import REPLACEMENT
from medner.sources.lines import Lines, too_long
from medner.sources.records import Part, ReadOptions, Record, Reject
from medner.sources.rows import as_string

# Not strict, because hand-built exports leave tabs unescaped.
_JSON = json.JSONDecoder(strict=False)
_BETWEEN_VALUES = re.compile(r"[\s,]*")
_SURROGATE = re.compile("[\ud800-\udfff]")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_BLOCK_CHARACTERS = 1 << 18


def split_json(
    stream: BinaryIO, start: Part, options: ReadOptions, target_bytes: int
) -> list[Part]:
    lines = Lines(stream)
    if not _is_json_lines(lines):
        return [Part()]
    return lines.cut(
        (lines.number for _ in _filled(lines, start)), start, target_bytes=target_bytes
    )


def read_json(stream: BinaryIO, part: Part, options: ReadOptions) -> Iterator[Record]:
    """The content tells JSON from JSON Lines, since each is often saved under the other's name."""
    lines = Lines(stream)
    if _is_json_lines(lines):
        return read_fields(lambda start: _line_rows(lines, start), part, options)
    return read_fields(lambda _: _value_rows(lines, options), part, options)


def flatten(record: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """A record's values as strings. Nested objects get dotted names, and lists stay JSON."""
    fields = {}
    for name, value in record.items():
        if isinstance(value, str):
            fields[prefix + name] = value
        elif isinstance(value, dict):
            fields |= flatten(value, f"{prefix}{name}.")
        elif isinstance(value, list):
            fields[prefix + name] = json.dumps(value, ensure_ascii=False, default=str)
        else:
            fields[prefix + name] = as_string(value)
    return fields


def _is_json_lines(lines: Lines) -> bool:
    starts = (line.strip() for line in _filled(lines, Part()))
    first, second = next(starts, ""), next(starts, "")
    goes_on = first.startswith("[") or first.endswith(("{", "[")) or second.startswith('"')
    return bool(second) and not goes_on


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
            yield _fields(_JSON.decode(line.removeprefix("\ufeff")), _SURROGATE_ESCAPE.search(line))
        except (ValueError, RecursionError):
            yield Reject("bad_record", f"Line {lines.number} is not valid JSON. It may be cut off.")


def _value_rows(lines: Lines, options: ReadOptions) -> Iterator[Fields | Reject]:
    """The items of a list, or values that follow each other, parsed one at a time."""
    lines.seek(Part())
    text = lines.text.read(_BLOCK_CHARACTERS).lstrip()
    in_list = text.startswith("[")
    at = int(in_list)
    while True:
        at = _BETWEEN_VALUES.match(text, at).end()  # type: ignore[union-attr]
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
            escapes, at = _SURROGATE_ESCAPE.search(text, at, end), end
            records = [value] if in_list else _unwrapped(value, options)
            yield from (_fields(record, escapes) for record in records)
    if text.strip() != "]" * in_list:
        yield Reject("damaged", "The JSON is cut off or invalid from this record on.")


def _unwrapped(value: Any, options: ReadOptions) -> list[Any]:
    """The records in a wrapper such as {"data": {"rows": [...]}}, else the value itself."""
    leaves = list(_leaves("", value))
    strings = [(name, leaf) for name, leaf in leaves if isinstance(leaf, str)]
    lists = [leaf for _, leaf in leaves if isinstance(leaf, list)]
    if any(name_key(name) in expected_names(options) or is_prose([s]) for name, s in strings):
        return [value]
    records = [item for items in lists for item in items if isinstance(item, dict)]
    is_empty_export = lists and not any(lists) and all(s.isascii() for _, s in strings)
    return records if records or is_empty_export else [value]


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for item in value.items():
            yield from _leaves(*item)
    else:
        yield name, value


def _fields(value: Any, surrogate: re.Match[str] | None) -> Fields | Reject:
    if isinstance(value, str):
        value = {"text": value}
    if not isinstance(value, dict):
        return Reject("bad_record", "The record is not a JSON object.")
    fields = flatten(value)
    if surrogate:
        # Half of a pair, left where a text was cut to length, is no character.
        return {name: _SURROGATE.sub(REPLACEMENT, item) for name, item in fields.items()}
    return fields
