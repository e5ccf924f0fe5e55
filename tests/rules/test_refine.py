from dataclasses import replace

import pytest

from medner.ontology.catalog import load_ontology
from medner.rules.refine import add_terms, refine_bundled
from tests.helpers import marked_batch, parse_marked


def labels(batch):
    entities = batch.entities
    names = [entities.type_names[number] for number in entities.type]
    return sorted(zip(entities.spans.start, entities.spans.end, names, strict=True))


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("行{“胃切除术|procedure}”", "行“{胃切除术|procedure}”"),
        ("(即{顺铂)|drug}", "(即{顺铂|drug})"),
        ("{根治术(全胃|procedure})后", "{根治术(全胃)|procedure}后"),
        ("({直肠)腺癌|disease}", "{(直肠)腺癌|disease}"),
        ("甲{，|drug}乙", "甲，乙"),
        ("{{胃|body_part}癌|disease}", "{胃癌|disease}"),
        ("{{腹|body_part}痛|symptom}", "{{腹|body_part}痛|symptom}"),
        ("{{血小板|exam}|lab_test}", "{血小板|lab_test}"),
        ("予以吸氧", "予以{吸氧|treatment}"),
        ("伴意识障碍", "伴{意识障碍|symptom}"),
        ("无尿急", "无{尿急|symptom}"),
        ("血糖7.8，血糖稳定", "{血糖|lab_test}7.8，血糖稳定"),
        ("CK20", "CK20"),
    ],
)
def test_the_bundled_models_entities_are_settled(given, expected):
    batch = marked_batch(given)
    batch = replace(batch, matches=load_ontology().match(batch.text))
    assert labels(refine_bundled(batch)) == sorted(parse_marked(expected)[1])


@pytest.mark.parametrize(
    ("found", "terms", "expected"),
    [
        ("甲乙丙", "{甲乙|drug}丙", "{甲乙|drug}丙"),
        ("{甲|drug}乙丙", "{甲乙|drug}丙", "{甲乙|drug}丙"),
        ("{甲乙丙|disease}", "甲{乙丙|disease}", "{甲乙丙|disease}"),
        ("{甲|body_part}乙丙", "{甲乙|symptom}丙", "{{甲|body_part}乙|symptom}丙"),
        ("甲乙{丙|药物}", "{甲乙|drug}丙", "{甲乙|药物}{丙|药物}"),
    ],
)
def test_a_users_terms_join_the_models_entities(found, terms, expected):
    batch = add_terms(marked_batch(found), marked_batch(terms).entities)
    assert labels(batch) == sorted(parse_marked(expected)[1])
