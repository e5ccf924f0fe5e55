"""Tests that share a name, told apart by their specimen or unit."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medner.batch import Batch

_SPECIMENS = {"urine": "尿", "stool": "粪便", "csf": "脑脊液", "sputum": "痰", "fluid": "积液"}
_NAMES_A_SPECIMEN = "尿[^酸素]|便|粪|脑脊液|CSF|痰|[胸腹]水|积液|涂片|培养|染色"
_BY_UNIT = {("PCT", "%"): "血小板压积"}


def terms_in_context(batch: Batch) -> pa.Array:
    """Each entity's term, in full where it leans on its panel: 尿白细胞 for 尿常规：白细胞."""
    terms = batch.text.terms(batch.entities.spans)
    if (specimens := batch.annotations.attributes.get("specimen")) is not None:
        known = pc.index_in(specimens, pa.array(_SPECIMENS.keys()))
        if known.null_count < len(known):
            prefixes = pa.array(_SPECIMENS.values()).take(known).fill_null("")
            is_full = pc.match_substring_regex(terms, _NAMES_A_SPECIMEN)
            terms = pc.if_else(is_full, terms, pc.binary_join_element_wise(prefixes, terms, ""))
    if (units := batch.annotations.columns.get("unit")) is not None:
        for (term, unit), meant in _BY_UNIT.items():
            fits = pc.and_(pc.equal(terms, term), pc.equal(units, unit)).fill_null(False)
            if np.any(fits):
                terms = pc.if_else(fits, meant, terms)
    return terms
