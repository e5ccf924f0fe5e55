"""Tests that share a name, told apart by their specimen or unit."""

import re
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from medner.batch import Batch

_SPECIMENS = {"urine": "尿", "stool": "粪便", "csf": "脑脊液", "sputum": "痰", "fluid": "积液"}
_NAMES_A_SPECIMEN = re.compile("尿[^酸素]|便|粪|脑脊液|CSF|痰|[胸腹]水|积液|涂片|培养|染色")
_IN_FULL = {
    ("PCT", "%"): "血小板压积",
    ("EGFR", "mL/min"): "肾小球滤过率",
    ("EGFR", "mL/min/1.73m2"): "肾小球滤过率",
    ("EGFR", "tissue"): "表皮生长因子受体",
    ("PR", "%"): "孕激素受体",
    ("PR", "tissue"): "孕激素受体",
}
"""By an abbreviation, and its unit or specimen."""
_NOT_BLOOD = pa.array(_SPECIMENS.keys())
_AMBIGUOUS = pa.array(term for term, _ in _IN_FULL)


def terms_in_context(batch: Batch) -> pa.Array:
    """Each entity's term, in full where it leans on its panel: 尿白细胞 for 尿常规：白细胞."""
    terms = batch.text.terms(batch.entities.spans)
    specimens = batch.annotations.attributes.get("specimen")
    units = batch.annotations.columns.get("unit")
    if specimens is not None and (leans := pc.is_in(specimens, _NOT_BLOOD)).true_count:
        terms = _reworded(terms, leans, specimens, _with_specimen)
    contexts = [context for context in (units, specimens) if context is not None]
    if contexts and (leans := pc.is_in(terms, _AMBIGUOUS)).true_count:
        terms = _reworded(terms, leans, pc.coalesce(*contexts), _in_full)
    return terms


def _in_full(term: str, context: str) -> str:
    return _IN_FULL.get((term, context), term)


def _with_specimen(term: str, specimen: str) -> str:
    return term if _NAMES_A_SPECIMEN.search(term) else _SPECIMENS[specimen] + term


def _reworded(
    terms: pa.Array, chosen: pa.Array, contexts: pa.Array, reword: Callable[[str, str], str]
) -> pa.Array:
    new = map(reword, terms.filter(chosen).to_pylist(), contexts.filter(chosen).to_pylist())
    return pc.replace_with_mask(terms, chosen, pa.array(new, pa.string()))
