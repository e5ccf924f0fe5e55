"""The first step: from rows of documents to a batch with sections, sentences and words."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner import schemas
from medner.arrays import Mask
from medner.batch import Batch
from medner.codes import Strings
from medner.folding import FoldedText, fold
from medner.settings import Profile
from medner.text.books.reading import read_books
from medner.text.editions import find_editions, without_note_markup
from medner.text.forms.reading import with_forms_read
from medner.text.note_wraps import without_note_wraps
from medner.text.profiles import find_classical, find_tcm, find_tcm_passages
from medner.text.sentences import split_sentences
from medner.text.spacing import without_spacing
from medner.text.words import split_words


def as_documents(texts: Strings) -> pa.Table:
    """Rows of the documents table for bare texts. Their ids are their positions."""
    ids = pa.array(np.arange(len(texts))).cast(pa.string())
    return schemas.make_table(schemas.DOCUMENTS, {"doc_id": ids, "text": texts})


def segment(
    documents: pa.Table, *, profile: Profile = "auto", language_model: Path | None = None
) -> Batch:
    """Fold the documents, choose each one's profile, and find sections, sentences and words."""
    text = fold(documents["text"])
    is_tcm = find_tcm(text) if profile == "auto" else np.full(len(documents), profile == "tcm")
    if profile == "auto":
        is_tcm[find_editions(text)] = True
    books = read_books(_without_layout(text, is_tcm), is_tcm)
    text = books.text
    sentences = split_sentences(text)
    words = split_words(text, sentences, find_classical(text, is_tcm), language_model)
    tcm_sentences = is_tcm[text.document_of(sentences.start)]
    if profile == "auto" and len(passages := find_tcm_passages(text, ~is_tcm)):
        tcm_sentences[sentences.containing(passages)] = True
    profiles = ["tcm" if is_book else "emr" for is_book in is_tcm.tolist()]
    documents = _with_column(documents, "profile", pa.array(profiles, pa.string()))
    if books.facts:
        documents = _with_facts(documents, books.facts)
    return Batch(documents, text, is_tcm, books.sections, sentences, words, tcm_sentences)


def _without_layout(text: FoldedText, is_book: Mask) -> FoldedText:
    """A book's wraps and markup are left to its own reader."""
    text = without_spacing(text, is_book)
    text = without_note_wraps(text, ~is_book)
    text = without_note_markup(text, ~is_book)
    return with_forms_read(text, is_book)


def _with_facts(documents: pa.Table, facts: dict[int, dict[str, str]]) -> pa.Table:
    """Fill in what books say of themselves. A record's own fields stand."""
    titles: list[str | None] = [None] * len(documents)
    meta = documents["meta"].to_pylist()
    for row, stated in facts.items():
        titles[row] = stated.get("title")
        own = dict(meta[row] or ())
        new = [item for item in stated.items() if item[0] != "title" and item[0] not in own]
        meta[row] = [*own.items(), *new]
    title = pc.coalesce(documents["title"], pa.array(titles, pa.string()))
    documents = _with_column(documents, "title", title)
    return _with_column(documents, "meta", pa.array(meta, documents["meta"].type))


def _with_column(table: pa.Table, name: str, values: pa.Array | pa.ChunkedArray) -> pa.Table:
    return table.set_column(table.schema.get_field_index(name), name, values)
