from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medner.errors import MednerError
from tests.helpers import apply_rules, marked_batch, to_tables
from tests.rules.meaning import bundled_rules

NOTE = "无{{腹|body_part}痛|symptom}，轻度{咳嗽|symptom}3天，{体温|exam}38℃，否认{肺炎|disease}。"
COUNT = 12


def annotated():
    batch = apply_rules(marked_batch(NOTE, NOTE), bundled_rules())
    assert len(batch.entities) == COUNT
    return batch


def rows(batch, table):
    return to_tables(batch)[table].to_pylist()


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.booleans(), min_size=COUNT, max_size=COUNT))
def test_kept_entities_keep_their_columns_and_the_relations_among_them(kept):
    whole = annotated()
    part = whole.keep(np.array(kept))
    wanted = [row for row, stays in zip(rows(whole, "entities"), kept, strict=True) if stays]
    ids = {row["entity_id"] for row in wanted}
    assert rows(part, "entities") == wanted
    assert rows(part, "relations") == [
        row for row in rows(whole, "relations") if {row["head_id"], row["tail_id"]} <= ids
    ]


def test_added_entities_take_their_place_with_nothing_known_of_them():
    whole = annotated()
    is_disease = whole.are("disease")
    again = whole.keep(~is_disease).add(whole.entities[is_disease])
    assert rows(again, "relations") == rows(whole, "relations") != []
    for old, new in zip(rows(whole, "entities"), rows(again, "entities"), strict=True):
        assert new["entity_id"] == old["entity_id"]
        assert new["assertion"] == (None if old["type"] == "disease" else old["assertion"])


def test_entities_cannot_be_replaced_under_their_annotations():
    batch = annotated()
    with pytest.raises(MednerError, match="out of line"):
        replace(batch, entities=batch.entities[~batch.are("degree")])


def test_a_misspelt_type_is_an_error_and_not_an_empty_answer():
    with pytest.raises(KeyError, match="findings"):
        annotated().are("findings")
