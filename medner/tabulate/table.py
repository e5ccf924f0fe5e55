"""How a table is declared, and what its builder has to go on."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa

from medner.batch import Batch
from medner.ontology.catalog import Ontology
from medner.ontology.linker import Linker
from medner.rules.pack import RulePack
from medner.schemas import INTEGER, STRING, make_table
from medner.settings import Settings
from medner.spans import Spans

Rows: TypeAlias = Mapping[str, Any] | list[dict[str, Any]] | pa.Table
"""Columns by name, or a list of rows, in the order of their documents. What is left out is null."""

PLACE = {"doc_id": STRING, "start_char": INTEGER, "end_char": INTEGER}
CITATION = {**PLACE, "entity_id": STRING}
"""The columns that every fact table begins with."""

_Result = TypeVar("_Result")


class Evidence:
    """A finished batch, and what it was read with."""

    def __init__(
        self,
        batch: Batch,
        *,
        settings: Settings,
        rules: RulePack,
        ontology: Ontology,
        linker: Linker,
    ) -> None:
        self.batch = batch
        self.settings = settings
        self.rules = rules
        self.ontology = ontology
        self.linker = linker
        self._results: dict[object, Any] = {}

    def shared(self, work: Callable[["Evidence"], _Result]) -> _Result:
        """`work(self)`, done once however many tables ask for it."""
        if work not in self._results:
            self._results[work] = work(self)
        return self._results[work]

    def rows_of(self, table: "Table") -> pa.Table:
        """Another table of this batch. Those of `entities` line up with `batch.entities`."""
        return self.shared(table.build)

    def place(self, spans: Spans) -> dict[str, pa.Array]:
        """The PLACE columns for non-empty spans of the folded text."""
        return self.place_in_source(self.batch.text.to_source(spans))

    def place_in_source(self, source_spans: Spans) -> dict[str, pa.Array]:
        offsets = self.batch.text.source_offsets
        document = np.searchsorted(offsets, source_spans.start, side="right") - 1
        return {
            "doc_id": self.batch.documents["doc_id"].combine_chunks().take(document),
            "start_char": pa.array((source_spans.start - offsets[document]).astype(np.int32)),
            "end_char": pa.array((source_spans.end - offsets[document]).astype(np.int32)),
        }


class Table:
    """A table whose rows belong to documents. It exists once `registry.TABLES` lists it."""

    def __init__(
        self, name: str, columns: Mapping[str, pa.DataType], builder: Callable[[Evidence], Rows]
    ) -> None:
        self.name = name
        self.schema = pa.schema(columns)
        self.names = frozenset(columns)
        self._row = pa.struct(self.schema)
        self._builder = builder
        self._empty: pa.Table | None = None

    def build(self, evidence: Evidence) -> pa.Table:
        rows = self._builder(evidence)
        if isinstance(rows, pa.Table):
            rows = dict(zip(rows.column_names, rows.columns, strict=True))
        if not rows:
            if self._empty is None:  # Making one takes longer than most short texts do.
                self._empty = self.schema.empty_table()
            return self._empty
        if isinstance(rows, list):
            return pa.Table.from_struct_array(pa.array(rows, self._row))
        return make_table(self.schema, rows)
