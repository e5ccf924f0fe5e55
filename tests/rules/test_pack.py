import pytest

from medner.errors import UsageError
from medner.rules.files import load_rules
from tests.rules.meaning import entities_of

ADDITIONS = """
[cues]
denied_before = ["冇"]
ignored = ["考虑"]

[headings]
nursing = ["护理要点"]

[units]
"AU" = ["任意单位"]
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
def test_a_file_adds_words_and_moves_bundled_ones(tmp_path, encoding):
    path = tmp_path / "rules.toml"
    path.write_text(ADDITIONS, encoding, newline="\r\n")
    rules = load_rules(path)
    marked = (
        "护理要点：冇{发热|symptom}，无{咳嗽|symptom}，考虑{肺炎|disease}，{抗体|lab_test}5任意单位"
    )
    rows = entities_of(marked, rules=rules)
    assert [row["assertion"] for row in rows] == ["absent", "absent", "present", "present"]
    assert (rows[-1]["section"], rows[-1]["unit"]) == ("护理要点", "AU")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('[cues]\ndenied_before = ["冇" "唔"]\n', "not valid TOML.*line 2"),
        ('[cues]\n\ndenied_before = ["冇"', "not valid TOML.*line 3"),
        ('# [cuez]\n[cuez]\nx = ["冇"]', "line 2: cuez is not a table"),
        ('[degrees]\nafter = ["甲"]\n[cues]\nafter = ["乙"]', "line 4: .cues. has no list after"),
        ('[cues]\ndenied_before = "冇"', "line 2: denied_before must be a list"),
        ('[cues]\ndenied_before = ["冇", 1]', "line 2: denied_before must be a list"),
        ('[cues]\ndenied_before = [" "]', "line 2: denied_before must be a list"),
        ('[units]\n"" = []', "line 2: .* needs a name"),
    ],
)
def test_a_malformed_file_is_refused_with_its_line(tmp_path, source, message):
    path = tmp_path / "rules.toml"
    path.write_text(source, "utf-8")
    with pytest.raises(UsageError, match=message):
        load_rules(path)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(UsageError, match="missing"):
        load_rules(tmp_path / "missing.toml")
