"""Where a note speaks of the patient's own allergies or habits."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from medner.batch import Batch
from medner.rules.pack import RulePack
from medner.rules.patterns import any_of

_LOOK_BACK = 60
_LONGEST_CASE = 2000
_NOT_OF_THE_PATIENT = ("family_history", "risks", "education", "differential_diagnosis")


class Statement(NamedTuple):
    start: int
    end: int
    """Of the word that marks it, such as 过敏."""
    kind: str
    """The list of that word."""
    section: str | None
    document_end: int


def find_statements(batch: Batch, rules: RulePack, table: str) -> Iterator[Statement]:
    """A text that was taken for TCM counts if it is short, and has a word of modern histories."""
    text, words = batch.text, rules[table]
    may_be_note = ~batch.is_tcm | (text.documents.length <= _LONGEST_CASE)
    if not may_be_note.any():
        return
    spans, word = words.lexicon.longest(text.codes)
    if not len(spans):
        return
    kinds = np.array([words.name_of[words.words[each]] for each in word.tolist()])
    document, is_note = text.document_of(spans.start), ~batch.is_tcm
    is_note[document[(kinds != "ignored") & (kinds != "alcohol")]] = True
    rows = np.flatnonzero((is_note & may_be_note)[document] & (kinds != "ignored"))
    sections = np.array([*batch.sections.kind.to_pylist(), None])[batch.section_of(spans.start)]
    columns = spans.start, spans.end, kinds, sections, text.documents.end[document]
    for statement in map(Statement, *(column[rows].tolist() for column in columns)):
        if _is_the_patients(text.string, statement, rules):
            yield statement


def sentence_start(text: str, at: int, marks: str = "。;\n") -> int:
    """Or as far back as a statement can reach."""
    floor = max(at - _LOOK_BACK, 0)
    return max(floor, *[text.rfind(mark, floor, at) + 1 for mark in marks])


def _is_the_patients(text: str, statement: Statement, rules: RulePack) -> bool:
    """The last one named in the sentence is its subject. If nobody is, the section tells."""
    at = statement.start
    named = [*rules.compiled(_compile_subjects).finditer(text, sentence_start(text, at), at)]
    if named and named[-1].lastgroup != "turn":
        return named[-1].lastgroup == "patient"
    return statement.section not in _NOT_OF_THE_PATIENT


def _compile_subjects(rules: RulePack) -> re.Pattern[str]:
    # English words are left out, since a pattern would find them inside others.
    relative, patient = (
        any_of(word for word in rules["cues"][name] if not word.isascii() and len(word) > 1)
        for name in ("family_before", "patient")
    )
    return re.compile(
        f"(?P<relative>{relative}(?![及均和、]|体健|健在|已故|代诉|说|[^,]{{0,6}}体健))"
        f"|(?P<patient>{patient}|个人史)|(?P<turn>,(?:否认|既往|过敏史))"
    )
