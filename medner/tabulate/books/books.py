"""The books table: who wrote each book, and when."""

from typing import Any

import numpy as np
import pyarrow as pa

from medner.rules.books.periods import read_dynasty, read_years
from medner.schemas import INTEGER, STRING
from medner.tabulate.table import CITATION, Evidence, Rows, Table


def _build(evidence: Evidence) -> Rows:
    """A book has a title, and a dynasty or chapters. A case record has a patient or a date."""
    batch = evidence.batch
    if not batch.is_tcm.any() or batch.documents["title"].null_count == len(batch.documents):
        return []
    offsets, sections = batch.text.source_offsets, batch.sections
    is_chapter = np.isin(sections.kind.to_pylist(), ("chapter", "page"))
    with_chapters = set(offsets.searchsorted(sections.source_spans.start[is_chapter], "right") - 1)
    documents = batch.documents.select(["doc_id", "title", "meta", "patient_id", "date"])
    rows = []
    for number, document in enumerate(documents.to_pylist()):
        facts = dict(document["meta"] or ())
        if not (batch.is_tcm[number] and document["title"]):
            continue
        if document["patient_id"] or document["date"]:
            continue
        if facts.get("dynasty") or number in with_chapters:
            whole = {"start_char": 0, "end_char": int(offsets[number + 1] - offsets[number] - 1)}
            rows.append(document | whole | {"author": facts.get("author")} | _period(facts))
    return rows


def _period(facts: dict[str, str]) -> dict[str, Any]:
    dynasty = read_dynasty(facts.get("dynasty"))
    years = read_years(facts.get("year")) or read_years(facts.get("dynasty"))
    return {
        "dynasty": dynasty and dynasty.name,
        "dynasty_from": dynasty and dynasty.year_from,
        "year_from": years and years[0],
        "year_to": years and years[1],
        "dynasty_conflict": bool(dynasty and years and dynasty.contradicts(*years)),
    }


BOOKS = Table(
    "books",
    {
        **CITATION,
        "title": STRING,
        "author": STRING,
        "dynasty": STRING,
        "year_from": INTEGER,
        "year_to": INTEGER,
        "dynasty_from": INTEGER,
        "dynasty_conflict": pa.bool_(),
    },
    _build,
)
