"""Some documents, searched and redacted, and their rows of the documents table."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from re import Pattern
from typing import Any

import pyarrow as pa

from medner.folding import fold
from medner.privacy.finder import KnownTerms, bundled_finder, packed
from medner.privacy.identifiers import words
from medner.privacy.known import Document, patient_of
from medner.privacy.redaction import Redaction, redactions
from medner.privacy.secret import Secret
from medner.schemas import DOCUMENTS

REVIEW = pa.schema(
    {
        "doc_id": pa.string(),
        "new_doc_id": pa.string(),
        "kind": pa.string(),
        "start_char": pa.int32(),
        "end_char": pa.int32(),
        "original": pa.string(),
        "replacement": pa.string(),
    }
)


@dataclass(frozen=True, kw_only=True)
class Redacted:
    """One document."""

    old: Document
    doc_id: str
    """The new one."""
    patient: str
    day: date | None
    offset: timedelta
    redaction: Redaction
    is_classic: bool
    """A book of imperial times names nobody who lives, and stays as it is."""


class Redactor:
    def __init__(self, secret: Secret, known: KnownTerms, classics: Collection[str]) -> None:
        self._secret, self._known, self._classics = secret, known, classics

    def documents(self, rows: pa.Table) -> list[Redacted]:
        documents = rows.to_pylist()
        patients = [patient_of(document) for document in documents]
        days = [document["date"] and document["date"].date() for document in documents]
        are_classics = [document["doc_id"] in self._classics for document in documents]
        texts = [document["text"] for document in documents]
        searched = fold(
            ["" if skips else text for text, skips in zip(texts, are_classics, strict=True)]
        )
        found = bundled_finder()(searched, self._known, patients)
        done = redactions(texts, searched, found, patients=patients, days=days, secret=self._secret)
        return [
            Redacted(
                old=document,
                doc_id=self._secret.pseudonym("document", document["doc_id"]),
                patient=patient,
                day=day,
                offset=self._secret.offset(patient),
                redaction=redaction,
                is_classic=is_classic,
            )
            for document, patient, day, redaction, is_classic in zip(
                documents, patients, days, done, are_classics, strict=True
            )
        ]

    def cells(self, cells: Sequence[tuple[Redacted, str]]) -> list[str]:
        """Strings that belong to documents, but aren't in their text. Most are repeats."""
        if not cells:
            return []
        keys = [(cell, owner.patient, owner.day) for owner, cell in cells]
        distinct = list(dict.fromkeys(keys))
        texts, patients, days = zip(*distinct, strict=True)
        folded = fold(texts)
        found = bundled_finder()(folded, self._known, patients, is_prose=False)
        done = redactions(texts, folded, found, patients=patients, days=days, secret=self._secret)
        new = {key: redaction.text for key, redaction in zip(distinct, done, strict=True)}
        return [new[key] for key in keys]

    def table(self, documents: Sequence[Redacted], *, keep_meta: Collection[str]) -> pa.Table:
        """The documents table. A column that is not named here is null."""
        named = [
            (document, name, value)
            for document in documents
            for name, value in document.old["meta"] or ()
            if name in keep_meta and value and not document.is_classic
        ]
        meta: dict[str, list[tuple[str, str]]] = {document.doc_id: [] for document in documents}
        # Each is read under its name, which tells that 93 is an age.
        fields = self.cells(
            [(document, f"{name.replace(':', '')}:{value}") for document, name, value in named]
        )
        for (document, name, _), field in zip(named, fields, strict=True):
            meta[document.doc_id].append((name, field.partition(":")[2]))
        titles = packed([document.old["title"] or "" for document in documents])
        rows = [
            self._row(document, title, meta[document.doc_id])
            for document, title in zip(documents, titles, strict=True)
        ]
        return pa.Table.from_pylist(rows, DOCUMENTS)

    def _row(self, document: Redacted, title: str, meta: list[tuple[str, str]]) -> dict[str, Any]:
        old = document.old
        kind_of_note = _kind_of_note().search(title)
        row = {
            "doc_id": document.doc_id,
            **pseudonyms(old, self._secret),
            "date": old["date"] and old["date"] + document.offset,
            "title": kind_of_note and kind_of_note[0],
            "profile": old["profile"],
            "text": document.redaction.text,
            "meta": meta,
            "warnings": old["warnings"],
        }
        if document.is_classic:
            facts = [item for item in old["meta"] if item[0] in ("author", "dynasty", "year")]
            row |= {"title": old["title"], "meta": facts}
        return row


def pseudonyms(row: Document, secret: Secret) -> dict[str, str | None]:
    """For the columns that say where a document or a reject came from."""
    names = row.keys() & {"source", "record_id", "patient_id"}
    return {name: row[name] and secret.pseudonym(name, row[name]) for name in names}


def review_rows(documents: Sequence[Redacted]) -> pa.Table:
    rows = [
        (
            document.old["doc_id"],
            document.doc_id,
            kind,
            start,
            end,
            document.redaction.old[start:end],
            new,
        )
        for document in documents
        for start, end, kind, new in document.redaction.replacements
    ]
    return pa.table(list(zip(*rows, strict=True)), schema=REVIEW) if rows else REVIEW.empty_table()


@cache
def _kind_of_note() -> Pattern[str]:
    return words().regex("{words.documents}")
