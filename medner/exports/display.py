"""Results for the eye: in a terminal, and in a notebook."""

import colorsys
import re
import unicodedata
from collections.abc import Iterator, Sequence
from html import escape

from medner.exports.markup import (
    TEMPLATES,
    Row,
    by_document,
    concept,
    hue,
    marked_html,
    qualifiers,
    runs,
)
from medner.schemas import Tables

_NOTEBOOK_DOCUMENTS = 20
_NOTEBOOK_CHARACTERS = 5000
# A text's own control characters could move the cursor or retitle the window.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def to_terminal(tables: Tables, *, colour: bool) -> str:
    """Each text, then a line for each of its entities and relations."""
    relations = by_document(tables["relations"].to_pylist())
    blocks = []
    for document, entities in _documents(tables):
        pieces = runs(document["text"], entities)
        blocks += [
            "".join(_paint(piece, covering, colour) for piece, covering in pieces),
            _entity_lines(entities, colour) or "No entities.",
            _relation_lines(relations[document["doc_id"]], entities),
        ]
    return "\n\n".join(filter(None, blocks))


def to_html(tables: Tables) -> str:
    """A fragment without scripts: the start of the first texts, with their entities marked."""
    shown = {**tables, "documents": tables["documents"].slice(0, _NOTEBOOK_DOCUMENTS)}
    style = (TEMPLATES / "marks.css").read_text("utf-8")
    parts, types = [], set()
    for document, entities in _documents(shown):
        text = document["text"][:_NOTEBOOK_CHARACTERS]
        more = "…" if len(document["text"]) > len(text) else ""
        parts.append(f"<p>{marked_html(text, entities)}{more}</p>")
        types |= {entity["type"] for entity in entities}
    if hidden := len(tables["documents"]) - len(parts):
        parts.append(f"<p>… and {hidden:,} more</p>")
    legend = " ".join(f'<mark style="--hue:{hue(t)}">{escape(t)}</mark>' for t in sorted(types))
    body = f"{''.join(parts)}<small>{legend}</small>"
    return f'<style>{style}</style><div class="medner-text" lang="zh">{body}</div>'


def _documents(tables: Tables) -> Iterator[tuple[Row, list[Row]]]:
    entities = by_document(tables["entities"].to_pylist())
    for document in tables["documents"].select(["doc_id", "text"]).to_pylist():
        yield document, entities[document["doc_id"]]


def _entity_lines(entities: Sequence[Row], colour: bool) -> str:
    rows = [
        (
            f"{e['start_char']}-{e['end_char']}",
            e["term"],
            e["type"],
            " ".join(qualifiers(e)),
            concept(e),
        )
        for e in entities
    ]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for entity, row in zip(entities, rows, strict=True):
        cells = (
            _paint(cell, [entity] if column == 1 else [], colour) + " " * (width - _width(cell))
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
            if width
        )
        lines.append("  ".join(cells).rstrip())
    return "\n".join(lines)


def _relation_lines(relations: Sequence[Row], entities: Sequence[Row]) -> str:
    term = {entity["entity_id"]: entity["term"] for entity in entities}
    lines = (f"{term[r['head_id']]} -{r['type']}-> {term[r['tail_id']]}" for r in relations)
    return _CONTROL.sub("", "\n".join(lines))


def _paint(text: str, covering: Sequence[Row], colour: bool) -> str:
    """In the innermost entity's colour; underlined where entities overlap, struck where denied."""
    text = _CONTROL.sub("", text)
    if not (colour and covering):
        return text
    channels = colorsys.hls_to_rgb(hue(covering[-1]["type"]) / 360, 0.48, 0.75)
    red, green, blue = (round(5 * channel) for channel in channels)
    style = f"1;38;5;{16 + 36 * red + 6 * green + blue}"
    if len(covering) > 1:
        style += ";4"
    if any(entity["assertion"] == "absent" for entity in covering):
        style += ";9"
    return f"\x1b[{style}m{text}\x1b[0m"


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)
