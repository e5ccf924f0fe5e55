"""What a document gives away of its patient: in its text, its columns, its title and file name."""

import re
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from pathlib import PurePath
from typing import Any

import numpy as np

from medner.folding import fold
from medner.privacy.features import LAST_CHARACTER, dictionary
from medner.privacy.finder import Findings, bundled_finder, packed
from medner.privacy.identifiers import AGE, CONTACT, DATE, NAME, NUMBER, words
from medner.spans import Spans

Document = Mapping[str, Any]
"""A row of the documents table."""

_HAN_NAME = re.compile(r"[一-鿿]{2,4}")
_CODE = re.compile(r"(?=.*\d)(?:.{5,}|[A-Z].{3})")
_BETWEEN_VALUES = re.compile(r"[,;、/|()]")
_WORDS_OF_HEADER = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LONGEST_VALUE = 100
_COMMON_WORD = 50
"""A count in jieba's dictionary."""


def patient_of(document: Document) -> str:
    """A document without a patient is its own."""
    patient = document["patient_id"]
    return f"patient {patient}" if patient else f"document {document['doc_id']}"


def known_terms(document: Document, findings: Findings) -> set[tuple[str, str]]:
    """The terms to remove from all of the patient's notes, each with its kind."""
    in_text = (
        ("".join(findings.text[start:end].split()), kind)
        for start, end, kind in findings.identifiers
    )
    terms = {term for term in (*in_text, *_in_columns(document)) if _is_telling(*term)}
    terms |= {(name, NAME) for label in _labels(document) for name in _names_in(label)}
    short_names = (short for term, kind in terms if kind == NAME for short in _short_names(term))
    return terms | {(name, NAME) for name in short_names if not _is_plain_word(name)}


def _short_names(name: str) -> list[str]:
    """周明远 is also called 明远, and 买买提·艾力 买买提."""
    if "·" in name:
        return [part for part in name.split("·") if len(part) > 1]
    return [name[-2:]] if len(name) > 2 and _HAN_NAME.fullmatch(name) else []


def _in_columns(document: Document) -> Iterator[tuple[str, str]]:
    cells = [(document[column], NUMBER) for column in ("patient_id", "record_id")]
    cells += [
        (value, kind) for name, value in document["meta"] or () if (kind := _kind_of_column(name))
    ]
    cells = [(value, kind) for value, kind in cells if 0 < len(value or "") < _LONGEST_VALUE]
    for value, (_, kind) in zip(packed([value for value, _ in cells]), cells, strict=True):
        for term in {value, *_BETWEEN_VALUES.split(value)} - set(words()["words"]["nothing"]):
            # A column of ids may hold names.
            is_name = kind == NUMBER and _HAN_NAME.fullmatch(term) and not _is_plain_word(term)
            yield term, NAME if is_name else kind


@lru_cache(maxsize=4096)
def _kind_of_column(header: str) -> str | None:
    latin = [word.upper() for word in _WORDS_OF_HEADER.findall(header)]
    (whole,) = packed([header])
    for kind, signs in words()["columns"].lists.items():
        # A short Latin sign must be a word of its own: there is no `id` in `resident`.
        if any(sign in (latin if sign.isascii() and len(sign) < 4 else whole) for sign in signs):
            return None if kind == "none" else kind
    return None


def _is_telling(term: str, kind: str) -> bool:
    """A bare surname or a bed's number means something else in another place."""
    if kind in (NUMBER, CONTACT):
        return bool(_CODE.fullmatch(term)) or (kind == CONTACT and len(term) > 5)
    return (
        kind not in (DATE, AGE)
        and len(term) > (3 if term.isascii() else 1)
        and not term.isdecimal()
    )


def _labels(document: Document) -> list[str]:
    path = PurePath(document["source"] or "")
    return [path.stem, path.parent.name, document["title"] or ""]


@lru_cache(maxsize=4096)
def _names_in(label: str) -> list[str]:
    """The 张三 of 张三的出院记录 and of 0312_张三."""
    surnames = bundled_finder().tagger.knowledge.surnames
    pieces = _between_names().split(packed([label.replace(" ", "_")])[0])
    return [
        piece
        for piece in pieces
        if _HAN_NAME.fullmatch(piece)
        and surnames[min(ord(piece[0]), LAST_CHARACTER)]
        and not (_is_plain_word(piece) or bundled_finder().holds_term(piece))
    ]


@cache
def _between_names() -> re.Pattern[str]:
    return words().regex(r"[^一-鿿]+|的|{words.documents}|{cues.patient}|{cues.title}")


@lru_cache(maxsize=65_536)
def _is_plain_word(term: str) -> bool:
    known, whole = dictionary(), Spans(np.array([0]), np.array([len(term)]))
    (entry,) = known.lexicon.lookup(fold([term]).codes, whole)
    if entry < 0:
        return False
    return known.counts[entry] >= _COMMON_WORD and not known.speech[entry].as_py().startswith("nr")
