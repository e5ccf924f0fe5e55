"""Which columns of a table hold what: by its header, or else by their look."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.bundled import bundled_rows
from medner.ontology.cells import Cells
from medner.ontology.concepts import CATEGORY, TYPES, MalformedError, matches, type_of_label
from medner.sources.columns import name_key

CODE = r"[A-Za-z:_./-]*\d[!-~†]*"
HAN = r"\p{Han}"

Layout = dict[str, list[int]]
"""The columns of each field. Only synonyms may have several."""


@cache
def headers() -> dict[str, list[str]]:
    """Patterns for the header of each field, the preferred ones first."""
    return {field: patterns.split("|") for field, patterns in bundled_rows("linking/columns.tsv")}


def named_layout(row: Sequence[str], line: int) -> Layout | None:
    """The layout that a row gives, if it is a header."""
    free = {column: re.sub(r"\(.*\)", "", name_key(cell)) for column, cell in enumerate(row)}
    layout: Layout = {}
    for field, patterns in headers().items():
        found = [[c for c, key in free.items() if fnmatchcase(key, p)] for p in patterns]
        best = next(filter(None, found), [])
        if field == "name" and len(best) > 1:
            raise MalformedError(line, "Several columns hold names. Call one of them `name`.")
        if best:
            layout[field] = sorted(set().union(*found)) if field == "synonyms" else best[:1]
            free = {column: key for column, key in free.items() if column not in layout[field]}
    if "name" in layout:
        # 高血压,疾病 is a term with its type.
        is_data = len(layout) == 1 and layout["name"] != [0] and is_type(row[layout["name"][0]])
        return None if is_data else layout
    if len(layout) > 1 or ("concept_id" in layout and any(free.values())):
        raise MalformedError(line, "No column holds the names. Call one `name`.")
    return None


def guessed_layout(sample: Cells) -> Layout:
    """A name, with a code or a type or both. Counts and columns in Latin letters are ignored."""
    columns: dict[str, list[int]] = {}
    for number in range(int(sample.rows.value_lengths().to_numpy().max())):
        column = sample.column(number)
        if len(values := column.filter(pc.not_equal(column, ""))):
            columns.setdefault(_look_of(values), []).append(number)
    names = columns.get("chinese") or columns.get("latin", [])
    if len(names) != 1:
        raise MalformedError(
            sample.lines[0],
            "It is unclear what the columns hold. "
            "Add a header: name, and any of concept_id, type, synonyms and parent_id.",
        )
    # Whole numbers before the name are ids, failing other codes. After it, they are counts.
    numbers = [number for number in columns.get("number", []) if number < names[0]]
    ids = columns.get("code") or numbers[-1:]
    layout = {"name": names, "concept_id": ids[:1], "type": columns.get("type", [])[:1]}
    return {field: found for field, found in layout.items() if found}


def is_type(label: str) -> bool:
    return type_of_label(label) in (*TYPES, CATEGORY)


def _look_of(values: pa.Array) -> str:
    shares = {
        "number": matches(values, r"^\d+$").all(),
        "code": matches(values, f"^{CODE}$").mean(),
        "type": np.mean([*map(is_type, values.to_pylist())]),
        "chinese": matches(values, HAN).mean(),
    }
    return next((look for look, share in shares.items() if share > 0.5), "latin")
