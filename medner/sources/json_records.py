"""The records in a JSON value, and a record's values as flat fields."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from medner.sources.columns import expected_names, has_role, heading_of, is_prose, name_key
from medner.sources.embedded import is_unchosen
from medner.sources.fields import kind_of
from medner.sources.records import ReadOptions, as_string


def flatten(record: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """A record's values as strings. Nested objects get dotted names, and most lists stay JSON."""
    fields = {}
    for name, value in record.items():
        if isinstance(value, str):
            fields[prefix + name] = value
        elif isinstance(value, dict) and heading_of(name) and _is_form(value):
            answers = (
                f"{key}：{as_string(answer)}" for key, answer in value.items() if as_string(answer)
            )
            fields[prefix + name] = "\n".join(answers)
        elif isinstance(value, dict):
            fields |= flatten(value, f"{prefix}{name}.")
        elif not isinstance(value, list):
            fields[prefix + name] = as_string(value)
        elif sections := _as_sections(value):
            fields |= sections
        elif (heading_of(name) or has_role(name, "text")) and all(map(_line, value)):
            fields[prefix + name] = "\n".join(_line(i) for i in value if not is_unchosen(i))
        else:
            fields[prefix + name] = json.dumps(value, ensure_ascii=False, default=str)
    return fields


def unwrapped(value: Any, options: ReadOptions) -> list[Any]:
    """The records in a wrapper such as {"data": {"rows": [...]}}, else the value itself."""
    if isinstance(value, dict) and (rows := _table_rows(value)):
        return rows
    leaves = list(_leaves("", value))
    lists = [leaf for _, leaf in leaves if isinstance(leaf, list)]
    strings = [(name, leaf) for name, leaf in leaves if isinstance(leaf, str)]
    has_text = any(_holds_text(name, text, options) for name, text in strings)
    if has_text or not lists or any(map(_as_sections, lists)):
        return [value]
    objects = [[item for item in items if isinstance(item, dict)] for items in lists]
    notes = [i for items in objects if any(_has_note(i, options) for i in items) for i in items]
    # A sentence beside the list is the note only if the list says less.
    prose = sum(len(text) for name, text in strings if kind_of(name, [text]) == "prose")
    if prose and prose > len(str(notes)):
        return [value]
    shared = _shared_fields(leaves, options)
    if notes:
        return [record for note in notes for record in ungrouped(shared | note, options)]
    if records := [item for items in objects for item in items]:
        return records
    is_empty = not any(lists) and all(s.isascii() or has_role(n, "status") for n, s in strings)
    return [] if is_empty else [value]


def ungrouped(item: Any, options: ReadOptions) -> list[Any]:
    """The notes in an item of a list, which may be a page of results or a patient."""
    lists = (leaf for name, leaf in _leaves("", item) if isinstance(leaf, list) and name)
    inner = (note for notes in lists for note in notes if isinstance(note, dict))
    return unwrapped(item, options) if any(_has_note(n, options) for n in inner) else [item]


def _table_rows(table: dict[str, Any]) -> list[Any]:
    """The rows of a table that is no list of objects, as pandas and some services write it."""
    match table:
        case {"columns": [str(), *_] as names, "data": [list(), *_] as rows}:
            return [dict(zip(names, row, strict=False)) for row in rows]
        case {"data": str(inner)} if inner.startswith("[{"):
            with suppress(ValueError):
                return json.loads(inner)
    columns = list(table.values())
    if columns and all(isinstance(column, dict) and column for column in columns):
        if all(key.isdigit() for column in columns for key in column):
            return [{name: table[name].get(row) for name in table} for row in columns[0]]
        if len(columns) > 1 and all(re.search(r"\d", key) and not heading_of(key) for key in table):
            return [{"id": key} | row for key, row in table.items()]
    lengths = {len(column) if isinstance(column, list) else 0 for column in columns}
    is_even = len(columns) > 1 and len(lengths) == 1 and lengths != {0}
    # Lists that are all named after sections hold the paragraphs of one note.
    if is_even and not all(map(heading_of, table)) and not isinstance(columns[0][0], dict | list):
        return [dict(zip(table, row, strict=True)) for row in zip(*columns, strict=True)]
    return []


def _holds_text(name: str, text: str, options: ReadOptions) -> bool:
    if options.text_columns:
        return name_key(name) in (name_key(c.rpartition(".")[2]) for c in options.text_columns)
    return bool(text) and name_key(name) in expected_names(ReadOptions())


def _has_note(item: Any, options: ReadOptions) -> bool:
    for name, leaf in _leaves("", item):
        if isinstance(leaf, str) and (_holds_text(name, leaf, options) or is_prose([leaf])):
            return True
        if isinstance(leaf, list) and any(_has_note(inner, options) for inner in leaf):
            return True
    return False


def _shared_fields(leaves: list[tuple[str, Any]], options: ReadOptions) -> dict[str, Any]:
    """The patient and the date that an object states once for all the notes in it."""
    wanted = [name_key(name) for name in (options.patient_column, options.date_column) if name]
    return {name: value for name, value in leaves if name_key(name) in wanted}


def _as_sections(items: list[Any]) -> dict[str, str]:
    """The texts of a list such as [{"title": "主诉", "content": "..."}], by their headings."""
    sections: dict[str, str] = {}
    for item in items:
        heading, text = _with_role(item, "label"), _with_role(item, "text", "value")
        if heading in sections:
            return {}
        sections[heading or f"section {len(sections) + 1}"] = text or ""
    names_parts = any(heading_of(name) and not has_role(name, "also_a_value") for name in sections)
    return sections if names_parts and any(sections.values()) else {}


def _is_form(section: dict[str, Any]) -> bool:
    """Whether a section holds answers to questions, as {"高血压": false} does."""
    is_question = (
        not (key.isascii() or heading_of(key) or has_role(key, "text")) for key in section
    )
    return all(is_question) and not any(isinstance(v, dict | list) for v in section.values())


def _line(item: Any) -> str:
    """An item of a list of paragraphs or diagnoses."""
    return item if isinstance(item, str) else _with_role(item, "text", "label", "value") or ""


def _with_role(item: Any, *roles: str) -> str | None:
    fields = item.items() if isinstance(item, dict) else ()
    strings = [(name, value) for name, value in fields if isinstance(value, str)]
    return next((value for role in roles for name, value in strings if has_role(name, role)), None)


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for item in value.items():
            yield from _leaves(*item)
    else:
        yield name, value
