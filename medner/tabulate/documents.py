"""The documents table, and the two that divide a document's text."""

import numpy as np

from medner import schemas
from medner.codes import NEWLINE, SPACE
from medner.schemas import STRING, STRINGS
from medner.tabulate.table import PLACE, Evidence, Rows, Table


def _documents(evidence: Evidence) -> Rows:
    return evidence.batch.documents


def _sections(evidence: Evidence) -> Rows:
    sections = evidence.batch.sections
    columns = {"heading": sections.heading, "path": sections.path, "kind": sections.kind}
    return evidence.place_in_source(sections.source_spans) | columns


def _words(evidence: Evidence) -> Rows:
    text, words = evidence.batch.text, evidence.batch.words
    words = words[~np.isin(text.codes[words.start], (SPACE, NEWLINE))]
    return evidence.place(words) | {"word": text.terms(words)}


DOCUMENTS = Table("documents", {field.name: field.type for field in schemas.DOCUMENTS}, _documents)
SECTIONS = Table(
    "sections", {**PLACE, "heading": STRING, "path": STRINGS, "kind": STRING}, _sections
)
WORDS = Table("words", {**PLACE, "word": STRING}, _words)
