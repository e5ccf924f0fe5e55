"""Text with its entities marked, and the words and colours that describe them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from itertools import pairwise
from pathlib import Path
from typing import Any
from zlib import crc32

from medner.entity_types import EntityType, bundled_types

Row = Mapping[str, Any]

TEMPLATES = Path(__file__).parent / "templates"

_USUAL = {"assertion": "present", "subject": "patient", "temporality": "current"}


def by_document(rows: Iterable[Row]) -> defaultdict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row["doc_id"]].append(row)
    return groups


def hue(entity_type: str) -> int:
    """In degrees. A user's own label gets one that is the same in every run."""
    declared = bundled_types().entities.get(entity_type, EntityType())
    return crc32(entity_type.encode()) % 360 if declared.hue is None else declared.hue


def qualifiers(entity: Row) -> list[str]:
    """What sets an entity apart from a plain, present finding: `absent`, `family`, a dose."""
    unusual = [entity[name] for name, usual in _USUAL.items() if entity[name] not in (usual, None)]
    value = [entity["value_text"]] if entity["value_text"] else []
    if value and entity["unit"] and entity["unit"] not in value[0] and value[0][-1].isdigit():
        value[0] += f" {entity['unit']}"
    return (
        unusual
        + value
        + [f"{key}={text}" for key, text in dict(entity["attributes"] or ()).items()]
    )


def concept(entity: Row) -> str:
    return f"{entity['concept_name']} ({entity['concept_id']})" if entity["concept_id"] else ""


def runs(text: str, entities: Sequence[Row], *, offset: int = 0) -> Iterator[tuple[str, list[Row]]]:
    """The text cut at every entity's edge, each piece with the entities over it, outermost first.

    `offset` is where the text starts in its document.
    """
    waiting = sorted(entities, key=lambda e: (-e["start_char"], e["end_char"]))
    edges = {e[edge] - offset for e in entities for edge in ("start_char", "end_char")}
    cuts = sorted({0, len(text)} | {edge for edge in edges if 0 < edge < len(text)})
    covering: list[Row] = []
    for start, end in pairwise(cuts):
        while waiting and waiting[-1]["start_char"] <= start + offset:
            covering.append(waiting.pop())
        covering = [entity for entity in covering if entity["end_char"] > start + offset]
        yield text[start:end], list(covering)


def marked_html(text: str, entities: Sequence[Row], *, offset: int = 0) -> str:
    """Nested `mark` elements. Where two entities cross, the later one is marked in two parts."""
    parts: list[str] = []
    opened: list[Row] = []
    for piece, covering in runs(text, entities, offset=offset):
        kept = 0
        while kept < min(len(opened), len(covering)) and opened[kept] is covering[kept]:
            kept += 1
        parts += ["</mark>" * (len(opened) - kept), *map(_mark, covering[kept:]), escape(piece)]
        opened = covering
    return "".join(parts) + "</mark>" * len(opened)


def _mark(entity: Row) -> str:
    lines = (" · ".join([entity["type"], *qualifiers(entity)]), concept(entity))
    attributes = {
        "style": f"--hue:{hue(entity['type'])}",
        "data-type": entity["type"],
        "data-assertion": entity["assertion"] != "present" and entity["assertion"],
        "data-subject": entity["subject"] != "patient" and entity["subject"],
        "title": "\n".join(filter(None, lines)),
    }
    pairs = (f' {name}="{escape(value)}"' for name, value in attributes.items() if value)
    return f"<mark{''.join(pairs)}>"
