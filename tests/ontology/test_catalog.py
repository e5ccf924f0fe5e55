from collections import Counter

from medner import schemas
from medner.entities import Origin
from medner.folding import fold
from medner.ontology.catalog import load_ontology
from medner.ontology.concepts import CATEGORY, TYPES


def found(match, text):
    folded = fold([text])
    entities = match(folded)
    assert (entities.origin == Origin.DICTIONARY).all()
    types = [entities.type_names[number] for number in entities.type]
    return list(zip(folded.mentions(entities.spans).to_pylist(), types, strict=True))


def test_the_longest_term_is_matched_in_any_width_case_or_script(starter):
    assert found(starter.match, "２型糖尿病，copd，乾薑") == [
        ("２型糖尿病", "disease"),
        ("copd", "disease"),
        ("乾薑", "herb"),
    ]


def test_an_alias_of_two_types_gives_an_entity_for_each(starter):
    assert found(starter.match, "幽门") == [("幽门", "acupoint"), ("幽门", "body_part")]


def test_added_matches_are_the_users_terms_alone_and_never_categories(starter, table):
    ontology = load_ontology([table("C1 category 星云类", "C2 疾病 星云热 星热 C1", "C3 - 云母贴")])
    assert found(ontology.added_matches, "头痛，星云类，星热，云母贴") == [
        ("星热", "disease"),
        ("云母贴", "term"),
    ]
    assert found(starter.added_matches, "头痛") == []


def test_concepts_hold_the_users_rows_first(starter, table):
    concepts = load_ontology([table("C2 disease 星云热 星热|云热 C1")]).concepts
    assert concepts.schema == schemas.CONCEPTS
    assert [*concepts[:1].to_pylist()[0].values()] == [
        *("C2", "星云热", "disease", "own"),
        *(["星热", "云热"], ["C1"]),
    ]
    assert concepts[1:].equals(starter.concepts)


def test_the_starter_is_large_and_consistent(starter):
    rows = starter.concepts.to_pylist()
    parents = {row["concept_id"]: row["parent_ids"] for row in rows}
    types = Counter(row["type"] for row in rows)
    assert len(parents) == len(rows)
    assert set(types) <= {*TYPES, CATEGORY}
    assert len(rows) - types[CATEGORY] > 2000
    level = set(parents)
    for _ in range(10):
        level = {parent for concept in level for parent in parents[concept]}
    assert not level, "the parents form a cycle"
