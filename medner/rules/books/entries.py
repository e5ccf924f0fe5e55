"""Finds where each entry on a herb or an acupoint begins and ends, and tags its names."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from medner.batch import Batch
from medner.entities import Entities, Origin
from medner.rules.books.herbs import HerbNames
from medner.rules.books.outline import Span, outline_of
from medner.rules.books.points import PointNames
from medner.rules.books.properties import Aliases
from medner.rules.pack import RulePack
from medner.spans import Spans, in_order


class Entry(NamedTuple):
    type: str
    name: Span
    """Empty where the edition has lost it."""
    end: int
    aliases: tuple[Span, ...]


@dataclass(frozen=True, slots=True)
class Entries:
    entries: list[Entry]


def add_entries(batch: Batch, rules: RulePack) -> Batch:
    """An entry vouches for its name and aliases, whatever the tagger made of them."""
    if not batch.is_tcm.any():
        return batch
    batch = batch.with_reading(outline_of(batch))
    if not (entries := [*_entries(batch, rules)]):
        return batch
    for type in ("herb", "acupoint"):
        names = [name for e in entries if e.type == type for name in (e.name, *e.aliases)]
        if names := [(start, end) for start, end in names if start < end]:
            batch = _with_names(batch, in_order(Spans(*np.array(names).T)).outermost(), type)
    return batch.with_reading(Entries(entries))


def _entries(batch: Batch, rules: RulePack) -> Iterator[Entry]:
    text, herbs, points = batch.text.string, HerbNames(batch, rules), PointNames(batch)
    for book in outline_of(batch).books.values():
        for chapter, herb_names in zip(book, herbs.of(book), strict=True):
            if not ((point_names := points.of(chapter)) or herb_names):
                continue
            type, names = ("acupoint", point_names) if point_names else ("herb", herb_names)
            ends = [*(start for start, _ in names[1:]), chapter.end]
            for name, end in zip(names, ends, strict=False):
                yield Entry(type, name, end, rules.compiled(Aliases).of(text, name, end))


def _with_names(batch: Batch, names: Spans, type: str) -> Batch:
    found = batch.entities.spans
    name = names.containing(found.start)
    is_same = (found.start == names.start[name]) & (found.end == names.end[name]) & batch.are(type)
    is_kept = is_same | ~found.overlaps(names)
    is_new = np.ones(len(names), np.bool_)
    is_new[name[is_same]] = False
    if not is_kept.all():
        batch = batch.keep(is_kept)
    return batch.add(Entities.of(names[is_new], 0, [type], Origin.RULE)) if is_new.any() else batch
