"""Batches from sentences with their entities marked inline."""

import re
from dataclasses import replace
from functools import cache

import numpy as np

from medner.entities import Entities, Origin
from medner.extractor import shared_extractor
from medner.ontology.linker import Linker
from medner.rules.apply import annotate, find
from medner.settings import Settings
from medner.spans import Spans
from medner.tabulate.registry import tabulate
from medner.tabulate.table import Evidence
from medner.text.segmentation import as_documents, segment

_MARK = re.compile(r"\{|\|(\w+)\}")


def parse_marked(marked):
    """`无{{腹|body_part}痛|symptom}` gives the plain text and its (start, end, type) triples."""
    text, opened, entities, at = "", [], [], 0
    for mark in _MARK.finditer(marked):
        text += marked[at : mark.start()]
        at = mark.end()
        if mark[1]:
            entities.append((opened.pop(), len(text), mark[1]))
        else:
            opened.append(len(text))
    return text + marked[at:], entities


def marked_batch(*marked, profile="emr"):
    """A segmented batch whose entities are the marked ones, so that no model is involved."""
    texts, marks = zip(*map(parse_marked, marked), strict=True)
    batch = segment(as_documents(texts), profile=profile)
    rows = [
        (offset + start, offset + end, label)
        for offset, entities in zip(batch.text.source_offsets, marks, strict=False)
        for start, end, label in entities
    ]
    names = sorted({label for *_, label in rows})
    start, end, types = (
        np.array([(s, e, names.index(label)) for s, e, label in rows], np.int64).reshape(-1, 3).T
    )
    spans = batch.text.from_source(Spans(start, end))
    return replace(batch, entities=Entities.merge(Entities.of(spans, types, names, Origin.MODEL)))


def apply_rules(batch, rules):
    return annotate(find(replace(batch, types=rules.types), rules), rules)


def to_tables(batch, *, words=False, rules=None):
    """The tables of a batch as it is, with the starter ontology at the builders' hand."""
    extractor = shared_extractor(Settings(device="cpu"))
    evidence = Evidence(
        batch,
        settings=Settings(words=words),
        rules=rules or extractor.rules,
        ontology=extractor.ontology,
        linker=_linker(extractor.ontology),
    )
    return tabulate(evidence)


_linker = cache(Linker)
