"""Which matches of the user's tables are mentions."""

import numpy as np

from medner.arrays import Mask
from medner.batch import Batch
from medner.entities import Entities
from medner.ontology.catalog import Ontology
from medner.spans import Spans

_SHORTEST_CODED = 3


def own_terms(ontology: Ontology, batch: Batch) -> Entities:
    """The terms of the user's tables that stand in the text as whole words."""
    listed, coded = ontology.added_matches(batch.text), ontology.coded_matches(batch.text)
    if not (len(listed) or len(coded)):
        return listed
    found = batch.entities.spans[~batch.are("qualifier")]
    # 无尿 is no mention in 无尿频, where it ends inside another.
    listed = listed[~_cuts(listed.spans, found)]

    # A classification has tens of thousands of names, many of them everyday words. One counts
    # only where the tagger has nothing to say, and where the starter doesn't know better.
    spans, words = coded.spans, batch.words
    is_new = ~spans.overlaps(found) & ~spans.within(batch.matches.spans)
    is_whole = np.isin(spans.start, words.start) & np.isin(spans.end, words.end)
    return Entities.merge(listed, coded[is_new & is_whole & (spans.length >= _SHORTEST_CODED)])


def _cuts(spans: Spans, others: Spans) -> Mask:
    """Which spans begin or end inside one of the others."""
    around_start, around_end = (Spans(at - 1, at + 1) for at in (spans.start, spans.end))
    return around_start.within(others) | around_end.within(others)
