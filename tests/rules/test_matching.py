import pytest

import medner
from medner.errors import UsageError
from medner.rules.files import load_rules
from tests.rules.meaning import entities_of, relations_of

RULES = r"""
[types.device]
traits = ["therapy"]

[relations.causes]
heads = ["disease"]
tails = ["finding"]
cues = ["导致"]

[words]
tubes = ["導尿管", "胃管"]

[[patterns]]
type = "device"
regex = '(?:（?(?P<size>\d+)fr）?)?{words.tubes}'

[[patterns]]
type = "exam"
regex = '(?P<mention>疼痛评分)为(?P<value>[一二三\d]+)'
sections = ["主诉"]
attributes = { unit = "分" }

[[patterns]]
drop = true
regex = '胃癌科'
"""


def loaded(tmp_path, source):
    (tmp_path / "rules.toml").write_text(source, "utf-8")
    return load_rules(tmp_path / "rules.toml")


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    return loaded(tmp_path_factory.mktemp("rules"), RULES)


def test_a_new_type_is_found_with_its_attributes_and_treated_by_its_traits(rules):
    first, second = entities_of("留置(16Fr)导尿管，拒绝{胃|body_part}管。", rules=rules)
    assert (first["mention"], first["type"], first["size"]) == ("(16Fr)导尿管", "device", "16")
    assert (second["mention"], second["assertion"], second["origin"]) == ("胃管", "absent", "rule")


def test_a_pattern_holds_in_its_sections_alone(rules):
    rows = entities_of("主诉：疼痛评分为三。\n现病史：疼痛评分为二。", rules=rules)
    assert [(r["mention"], r["value"], r["unit"]) for r in rows] == [("疼痛评分", 3, "分")]


def test_a_pattern_drops_what_it_covers(rules):
    (row,) = entities_of("{胃癌|disease}科诊为{胃癌|disease}", rules=rules)
    assert row["start_char"] == 5


def test_no_match_runs_from_one_document_into_the_next(tmp_path):
    rules = loaded(tmp_path, "[[patterns]]\ntype = 'drug'\nregex = '甲\\s*乙'")
    assert [row["doc_id"] for row in entities_of("甲", "乙", "甲 乙", rules=rules)] == ["2"]


def test_a_new_relation_is_found_by_its_cue(rules):
    marked = "{肺炎|disease}导致{发热|symptom}、{咳嗽|symptom}，{头痛|symptom}"
    assert relations_of(marked, "causes", rules=rules) == ["肺炎>发热", "肺炎>咳嗽"]


GOOD = "[[patterns]]\ntype = 'drug'\nregex = '甲'\n"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (GOOD + "[[patterns]]\ntype = 'drug'\nregex = '(甲'", "line 6: the regex is not valid"),
        (GOOD + "[[patterns]]\nregex = '甲'", "line 4: a pattern needs"),
        ("[[patterns]]\nregex = '甲'\ntype = 'device'", "line 3: there is no type device"),
        ("[[patterns]]\ntype = 'drug'\nregex = '{cuez}'", "line 3: there is no table or list"),
        (GOOD + "section = '主诉'", "line 4: section is not one of"),
        (GOOD + "replaces = ['drugs']", "line 4: drugs is not one of"),
        (GOOD + "attributes = { size = 3 }", "line 4: each attribute"),
        ("[patterns]\nregex = '甲'", "line 1: begin each pattern"),
        ("[types.device]\n\ntraits = ['thing']", "line 3: thing is not one of"),
        ("[types.sym]", "line 1: sym is another name for symptom"),
        ('[relations."a\'b"]', "line 1: a name is a-z"),
        ("[relations.causes]\nheads = ['disease']", "line 1: a relation needs heads and tails"),
    ],
)
def test_a_bad_declaration_is_refused_with_its_line(tmp_path, source, message):
    with pytest.raises(UsageError, match=message):
        loaded(tmp_path, source)


def test_a_declared_type_is_not_linked_to_a_standard_one(tmp_path):
    (tmp_path / "rules.toml").write_text(RULES, "utf-8")
    rows = medner.load(rules=tmp_path / "rules.toml")("留置胃管。")["entities"].to_pylist()
    assert [row["concept_id"] for row in rows if row["type"] == "device"] == [None]
