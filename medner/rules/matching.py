"""Applies the [[patterns]] of the rule files: each match adds an entity, or drops some."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from medner.arrays import Mask
from medner.batch import Batch
from medner.entities import Annotations, Entities, Origin
from medner.rules.pack import Pattern, RulePack
from medner.rules.patterns import read_number
from medner.spans import Spans

MENTION = "mention"
"""The group that is the entity, where that is not the whole match."""
_TEXT_COLUMNS = ("value_text", "unit", "side", "assertion", "subject", "temporality")


def apply_patterns(batch: Batch, rules: RulePack) -> Batch:
    """In the order of the files, so that a user's patterns have the last word."""
    for pattern in rules.patterns:
        if not (matches := _matches(batch, pattern)):
            continue
        spans = _mentions(matches)
        fits = (spans.length > 0) & _in_sections(batch, spans, pattern.sections)
        if not fits.any():
            continue
        matches, spans = [matches[row] for row in np.flatnonzero(fits)], spans[fits]
        batch = batch.keep(~_displaced(batch, pattern, spans))
        if pattern.type:
            entities = Entities.of(spans, 0, [pattern.type], Origin.RULE)
            batch = batch.add(entities, _described(pattern, matches))
    return batch


def _matches(batch: Batch, pattern: Pattern) -> list[re.Match[str]]:
    """A document at a time, so that no match, nor what it looks at, reaches into another."""
    documents = batch.text.documents
    if pattern.profile:
        documents = documents[batch.is_tcm == (pattern.profile == "tcm")]
    if not len(documents):
        return []
    text, bounds = (
        batch.text.string,
        zip(documents.start.tolist(), documents.end.tolist(), strict=True),
    )
    return [
        match for start, end in bounds for match in pattern.regex.finditer(text, start, end - 1)
    ]


def _mentions(matches: list[re.Match[str]]) -> Spans:
    group = MENTION if MENTION in matches[0].re.groupindex else 0
    return Spans(*np.array([match.span(group) for match in matches], np.int64).T)


def _in_sections(batch: Batch, spans: Spans, wanted: Sequence[str]) -> Mask:
    if not wanted:
        return np.ones(len(spans), np.bool_)
    names = zip(batch.sections.kind.to_pylist(), batch.sections.heading.to_pylist(), strict=True)
    is_wanted = [kind in wanted or heading in wanted for kind, heading in names]
    return np.array([*is_wanted, False])[batch.section_of(spans.start)]


def _displaced(batch: Batch, pattern: Pattern, spans: Spans) -> Mask:
    """The entities that give way to the matches."""
    found = batch.entities.spans
    if pattern.replaces:
        return found.overlaps(spans) & batch.are(*pattern.replaces)
    if pattern.type:
        return found.overlaps(spans) & (batch.are(pattern.type) | found.within(spans))
    return found.overlaps(spans)


def _described(pattern: Pattern, matches: list[re.Match[str]]) -> Annotations:
    """Each named group fills the column of its name, or else the attribute."""
    said = {
        name: [m[name] for m in matches] for name in pattern.regex.groupindex if name != MENTION
    }
    said |= {name: [value] * len(matches) for name, value in pattern.attributes.items()}
    numbers = said.pop("value", None)
    attributes = {name: pa.array(values, pa.string()) for name, values in said.items()}
    columns = {name: attributes.pop(name) for name in _TEXT_COLUMNS if name in attributes}
    if numbers:
        columns["value"] = pa.array([read_number(n) if n else None for n in numbers], pa.float64())
    return Annotations(columns, attributes)
