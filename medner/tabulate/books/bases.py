"""The herbs that a derived prescription takes over: those of 四君子汤 in 即四君子汤加陈皮."""

from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.entity_types import standard_type
from medner.ontology.catalog import Ontology
from medner.ontology.compositions import formula_herbs
from medner.rules.columns import NONE, holds, take
from medner.rules.prescriptions.derived import Derivation
from medner.rules.prescriptions.reading import Prescriptions
from medner.rules.prescriptions.settling import rows_at
from medner.spans import Spans
from medner.tabulate.entities import ENTITIES
from medner.tabulate.table import Evidence

Herb = dict[str, Any]
_OF_HERB = ["herb", "concept_id", "concept_name"]


class Bases:
    """A base's herbs are those that its book has last listed for it, or else the standard ones."""

    def __init__(self, evidence: Evidence, found: Prescriptions, written: pa.Table) -> None:
        """`written` are the herbs that the text spells out, with their `prescription`."""
        self._evidence, self._found = evidence, found
        is_main = pc.equal(written["role"], "main")
        self._written = written.select(["prescription", *_OF_HERB]).filter(is_main)
        self._owners = self._written["prescription"].to_numpy()
        self._entities = evidence.rows_of(ENTITIES).select(["term", "concept_id", "type"])
        self._inherited: dict[int, list[Herb]] = {}
        self._last_named: dict[str | None, int] = {}
        self._last_listed = NONE

    def herbs(self) -> list[Herb]:
        """Rows for the ingredients table, each with the span of its base as `place`."""
        found, batch = self._found, self._evidence.batch
        documents = batch.text.document_of(found.lists.start).tolist()
        names = take(self._entities["term"], rows_at(batch.entities, found.heads, "formula"))
        for row, name in enumerate(names.to_pylist()):
            if documents[row] != documents[row - 1]:
                self._last_named, self._last_listed = {}, NONE
            if derivation := found.derivations.get(row):
                self._inherited[row] = self._inherit(row, derivation)
            # A visit's change builds on the last visit's, but a named variant on the original.
            if (not name) if derivation else (name or not found.is_recipe[row]):
                self._last_listed = row
            self._last_named[name] = row
        return [herb for herbs in self._inherited.values() for herb in herbs]

    def _inherit(self, row: int, derivation: Derivation) -> list[Herb]:
        herbs = []
        for base in derivation.bases:
            if not (own := self._of_base(base[0])):
                return []  # A part would pass for the whole.
            herbs += [herb | {"prescription": row, "place": base} for herb in own]
        changed = [
            self._entity_at(start, "herb") for start in derivation.removed + derivation.added
        ]
        left_out = {herb["concept_id"] or herb["term"] for herb in changed if herb}
        distinct = {herb["concept_id"] or herb["herb"]: herb for herb in herbs}
        return [herb for key, herb in distinct.items() if key not in left_out]

    def _of_base(self, start: int) -> list[Herb]:
        formula = self._entity_at(start, "formula")
        if formula is None:
            return self._listed(self._last_listed) if self._means_last_list(start) else []
        listed = self._listed(self._last_named.get(formula["term"], NONE))
        ids = sorted(formula_herbs().get(formula["concept_id"], ()))
        if len(listed) > 1 or not ids:  # One herb may be all that is left of a damaged list.
            return listed
        names = _herb_names(self._evidence.ontology)
        return [{"herb": names[id], "concept_id": id, "concept_name": names[id]} for id in ids]

    def _means_last_list(self, start: int) -> bool:
        """前方 does, but under a new heading 此方 is the heading's own."""
        page, lists = self._found.page, self._found.lists
        word = page.text.string[start : start + 2]
        kind = self._evidence.rules["derivations"].name_of.get(word)
        if self._last_listed == NONE or kind not in ("earlier", "last"):
            return False
        between = Spans(lists.end[[self._last_listed]], np.array([start + 1]))
        return kind == "last" or not holds(between, page.chapters)[0]

    def _listed(self, row: int) -> list[Herb]:
        if self._inherited.get(row) == []:
            return []
        first, stop = self._owners.searchsorted([row, row + 1])
        return self._inherited.get(row, []) + self._written.slice(first, stop - first).to_pylist()

    def _entity_at(self, start: int, type: str) -> Herb | None:
        first, stop = self._evidence.batch.entities.spans.start.searchsorted([start, start + 1])
        entities = self._entities.slice(first, stop - first).to_pylist()
        return next((entity for entity in entities if standard_type(entity["type"]) == type), None)


@lru_cache(1)
def _herb_names(ontology: Ontology) -> dict[str, str]:
    herbs = ontology.concepts.filter(pc.equal(ontology.concepts["type"], "herb"))
    ids, names = herbs["concept_id"].to_pylist(), herbs["concept_name"].to_pylist()
    return dict(zip(ids, names, strict=True))
