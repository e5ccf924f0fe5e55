"""Tests that share a name, told apart by their specimen or unit."""

import re
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from medner.batch import Batch

_SPECIMENS = {"urine": "尿", "stool": "粪便", "csf": "脑脊液", "sputum": "痰", "fluid": "积液"}
_NAMES_A_SPECIMEN = re.compile("尿[^酸素]|便|粪|脑脊液|CSF|痰|[胸腹]水|积液|涂片|培养|染色")
_BY_UNIT = {("PCT", "%"): "血小板压积"}
_NOT_BLOOD = pa.array(_SPECIMENS.keys())
_NEEDING_UNIT = pa.array(term for term, _ in _BY_UNIT)


def terms_in_context(batch: Batch) -> pa.Array:
    """Each entity's term, in full where it leans on its panel: 尿白细胞 for 尿常规：白细胞."""
    terms = batch.text.terms(batch.entities.spans)
    specimens = batch.annotations.attributes.get("specimen")
    units = batch.annotations.columns.get("unit")
    if specimens is not None and (leans := pc.is_in(specimens, _NOT_BLOOD)).true_count:
        terms = _reworded(terms, leans, specimens, _with_specimen)
    if units is not None and (leans := pc.is_in(terms, _NEEDING_UNIT)).true_count:
        terms = _reworded(terms, leans, units, lambda term, unit: _BY_UNIT.get((term, unit), term))
    return terms


def _with_specimen(term: str, specimen: str) -> str:
    return term if _NAMES_A_SPECIMEN.search(term) else _SPECIMENS[specimen] + term


def _reworded(
    terms: pa.Array, chosen: pa.Array, contexts: pa.Array, reword: Callable[[str, str], str]
) -> pa.Array:
    new = map(reword, terms.filter(chosen).to_pylist(), contexts.filter(chosen).to_pylist())
    return pc.replace_with_mask(terms, chosen, pa.array(new, pa.string()))
