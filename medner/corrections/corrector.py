"""Applies corrections: drops and new types before the annotations, and links after the linker."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.batch import Batch
from medner.corrections.files import Correction
from medner.entities import Entities, Origin
from medner.entity_types import standard_type

_LINK_COLUMNS = ("concept_id", "concept_name", "ontology")

_ByTerm = dict[str, list[Correction]]


class Corrector:
    """Where several lines fit an entity, one with a context wins, then one with a type, and then
    the last."""

    def __init__(
        self, lines: Iterable[Correction], *, types: Collection[str], concepts: pa.Table
    ) -> None:
        self._concepts = concepts
        self._of_entities: _ByTerm = defaultdict(list)
        self._of_links: _ByTerm = defaultdict(list)
        self._targets: dict[str, int] = {}
        for line in sorted(lines, key=lambda line: (bool(line.context), bool(line.type))):
            for label in (line.type, line.to if line.action == "retype" else ""):
                if label and label not in types and standard_type(label) not in types:
                    raise line.refusal(f"a type must be one of {', '.join(types)}")
            if line.action == "relink":
                self._targets[line.to] = _concept_row(concepts, line)
            by_term = self._of_links if line.action.endswith("link") else self._of_entities
            by_term[line.term].insert(0, line)

    def correct_entities(self, batch: Batch) -> Batch:
        if not (chosen := _choose(batch, self._of_entities)):
            return batch
        retyped = {row: _label(batch, line.to) for row, line in chosen.items() if line.to}
        names = sorted({*retyped.values()})
        types = np.array([*map(names.index, retyped.values())], np.int64)
        spans = batch.entities.spans[np.array([*retyped], np.int64)]
        is_kept = np.ones(len(batch.entities), np.bool_)
        is_kept[[*chosen]] = False
        return batch.keep(is_kept).add(Entities.of(spans, types, names, Origin.CORRECTION))

    def correct_links(self, batch: Batch) -> Batch:
        if not (chosen := _choose(batch, self._of_links)):
            return batch
        is_changed = np.zeros(len(batch.entities), np.bool_)
        is_changed[[*chosen]] = True
        rows = pa.array([self._targets.get(line.to) for line in chosen.values()], pa.int64())
        new = {name: self._concepts[name].take(rows).combine_chunks() for name in _LINK_COLUMNS}
        new["link_score"] = pc.if_else(rows.is_valid(), pa.scalar(1, pa.float32()), None)
        columns = dict(batch.annotations.columns)
        for name, values in new.items():
            columns[name] = pc.replace_with_mask(columns[name], pa.array(is_changed), values)
        return replace(batch, annotations=replace(batch.annotations, columns=columns))


def _choose(batch: Batch, by_term: _ByTerm) -> dict[int, Correction]:
    """The line for each entity that has one, in the order of the entities."""
    if not by_term:
        return {}
    terms = batch.text.terms(batch.entities.spans)
    rows = pc.indices_nonzero(pc.is_in(terms, pa.array([*by_term], pa.string())))
    chosen = {}
    for row, term in zip(rows.to_pylist(), terms.take(rows).to_pylist(), strict=True):
        if line := next((line for line in by_term[term] if _fits(batch, row, line)), None):
            chosen[row] = line
    return chosen


def _fits(batch: Batch, row: int, line: Correction) -> bool:
    """A context that holds the term must stand around it. Any other must be in its sentence."""
    entities = batch.entities
    label = entities.type_names[entities.type[row]]
    if line.type and standard_type(line.type) != standard_type(label):
        return False
    if not line.context:
        return True
    start, end = int(entities.spans.start[row]), int(entities.spans.end[row])
    if line.term in line.context:
        start, end = max(end - len(line.context), 0), start + len(line.context)
    else:
        sentence = batch.sentences.start.searchsorted(start, side="right") - 1
        start, end = batch.sentences.start[sentence], batch.sentences.end[sentence]
    return line.context in batch.text.string[start:end]


def _label(batch: Batch, given: str) -> str:
    """A user's model may have its own label for a type."""
    return given if given in batch.entities.type_names else standard_type(given)


def _concept_row(concepts: pa.Table, line: Correction) -> int:
    for column in ("concept_id", "concept_name"):
        rows = pc.indices_nonzero(pc.equal(concepts[column], line.to))
        if len(concepts["concept_id"].take(rows).unique()) > 1:
            raise line.refusal("several concepts have the name under `to`, so give an id")
        if len(rows):
            return rows[-1].as_py()  # A user's own table comes after the starter.
    raise line.refusal("no concept has the id or name under `to`")
