"""From entities to concepts."""

import pyarrow as pa
import pyarrow.compute as pc

from medner.batch import Batch
from medner.entities import Annotations
from medner.ontology.catalog import Ontology


class Linker:
    def __init__(self, ontology: Ontology) -> None:
        self._ontology = ontology

    def annotate(self, batch: Batch) -> Annotations:
        aliases = self._ontology.aliases
        rows = pc.index_in(batch.text.terms(batch.entities.spans), aliases.term)
        concepts = self._ontology.concepts.take(pa.array(aliases.concept).take(rows))
        names = ("concept_id", "concept_name", "ontology")
        columns = {name: concepts[name].combine_chunks() for name in names}
        score = pc.if_else(rows.is_valid(), 1.0, None).cast(pa.float32())
        return Annotations(columns | {"link_score": score})
