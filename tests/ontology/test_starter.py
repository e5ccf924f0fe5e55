"""The starter ontology's concepts say no more than their names."""

import pytest

from medner.ontology.linker import Linker

BROAD_AND_NARROW = [
    ("心肌梗死", "急性心肌梗死"),
    ("不孕症", "女性不孕症"),
    ("鼻窦炎", "慢性鼻窦炎"),
    ("肾功能不全", "肾衰竭"),
    ("全子宫切除术", "经腹全子宫切除术"),
    ("尿蛋白定量", "24小时尿蛋白定量"),
]


@pytest.mark.parametrize("terms", BROAD_AND_NARROW)
def test_a_broad_term_has_a_concept_of_its_own(starter, terms):
    links = Linker(starter).link_terms(terms)
    assert tuple(link["concept_name"] for link in links) == terms
