"""Concepts from a table with or without a header, a word list, or jieba's user dictionary."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.arrays import Ints, Mask
from medner.ontology.cells import Cells, read_cells
from medner.ontology.concepts import Fields, MalformedError, matches
from medner.ontology.layouts import (
    CODE,
    HAN,
    Layout,
    guessed_layout,
    headers,
    is_type,
    named_layout,
)
from medner.sources.decoding import REPLACEMENT
from medner.sources.rows import HEADER_ROWS

_SAMPLE_ROWS = 1000
_CODED_LINE = rf"^(?P<id>{CODE})[\s\x{{3000}}]+(?P<name>.+)$"
_JIEBA_LINE = r"^(?P<name>.+?)(?:\s+\d+)?(?:\s+(?P<tag>[a-z_]+))?$"


def read_table(path: Path) -> Fields:
    cells = read_cells(path, {name for names in headers().values() for name in names})
    if not len(cells):
        return {}
    filled = cells.filled()
    for number, row in enumerate(cells.rows[:HEADER_ROWS].to_pylist()):
        # Rows above a header are a title, and so narrower than it.
        is_top = (filled[:number] < filled[number]).all()
        if is_top and (layout := named_layout(row, cells.lines[number])):
            body = cells[number + 1 :]
            # Exports that were joined repeat their header.
            repeats = pc.equal(pc.binary_join(body.rows, "\t"), "\t".join(row))
            return _fields(body[~repeats.to_numpy(zero_copy_only=False)], layout, len(row))
    if (filled == 1).all():
        return _word_list(cells)
    # A code alone on the first line is a fault, but a line of words is a title.
    body = cells[int(((filled > 1) | matches(cells.column(0), f"^{CODE}$")).argmax()) :]
    sample = body[:_SAMPLE_ROWS]
    width = int(np.median(sample.rows.value_lengths().to_numpy()) + 0.5)
    return _fields(body, guessed_layout(sample), width)


def _word_list(cells: Cells) -> Fields:
    """One term a line: alone, after its code, or before jieba's count and tag."""
    lines = _fields(cells, {"name": [0]}, 1)["name"]
    if matches(lines, _CODED_LINE).mean() > 0.9:
        ids, names = pc.extract_regex(lines, _CODED_LINE).flatten()
        return {"concept_id": ids.fill_null(""), "name": pc.coalesce(names, lines)}
    # The last word of `heart failure` is no tag.
    entries = pc.if_else(matches(lines, rf"{HAN}.*\s|\s\d+\s+[a-z]+$"), lines, None)
    names, tags = pc.extract_regex(entries, _JIEBA_LINE).flatten()
    labels = pa.array([*filter(is_type, tags.drop_null().unique().to_pylist())], pa.string())
    return {"name": pc.coalesce(names, lines), "type": pc.if_else(pc.is_in(tags, labels), tags, "")}


def _fields(cells: Cells, layout: Layout, width: int) -> Fields:
    fields = {field: cells.column(columns[0]) for field, columns in layout.items()}
    if "synonyms" in layout:
        lists = (_barred(cells.column(number)) for number in layout["synonyms"])
        fields["synonyms"] = pc.binary_join_element_wise(*lists, "|")
    if "parent_id" in layout:
        fields["parent_id"] = _barred(fields["parent_id"])
    faults: dict[str, Mask] = {
        "It has too many cells. Quote a cell that holds the separator.": cells.filled(width) > 0,
        "It has no name. Add one, or delete the line.": matches(fields["name"], "^$"),
        "It has invalid bytes. Save the file as UTF-8.": matches(fields["name"], REPLACEMENT),
    }
    for cause, faulty in faults.items():
        if faulty.any():
            raise MalformedError(cells.lines[faulty.argmax()], cause)
    if "concept_id" in fields and len(fields["concept_id"].unique()) < len(cells):
        return _merged(fields, cells.lines)
    return fields


def _merged(fields: Fields, lines: Ints) -> Fields:
    """One row for each id. In a table without synonyms, an id's later names are its synonyms."""
    ids, names, synonyms, parents = (
        fields[field].to_pylist() if field in fields else [""] * len(lines)
        for field in ("concept_id", "name", "synonyms", "parent_id")
    )
    rows_of: dict[str | int, list[int]] = {}
    for row, concept_id in enumerate(ids):
        rows = rows_of.setdefault(concept_id or row, [])
        rows.append(row)
        if names[row] != names[rows[0]]:
            if "synonyms" in fields:
                cause = f"The id {concept_id} has another name on line {lines[rows[0]]}."
                raise MalformedError(lines[row], f"{cause} Keep one, or change the id.")
            synonyms[row] = names[row]
    firsts = [rows[0] for rows in rows_of.values()]
    merged = {field: column.take(firsts) for field, column in fields.items()}
    for field, lists in (("synonyms", synonyms), ("parent_id", parents)):
        distinct = (dict.fromkeys(lists[row] for row in rows) for rows in rows_of.values())
        merged[field] = pa.array(map("|".join, distinct))
    return merged


def _barred(lists: pa.Array) -> pa.Array:
    """Lists joined by a bar. A column without any may use semicolons, commas or line breaks."""
    if matches(lists, r"\|").any():
        return lists
    return pc.replace_substring_regex(lists, r"(\D)[,，]|[;；、\n]", r"\1|")
