import pytest

import medner
from medner.errors import UsageError

HEADER = "term,action,to,type,context\n"
NOTE = "否认高血压。腹痛3天。查糖尿病。糖尿病门诊随访。"


def corrected(tmp_path, lines, *, header=HEADER, encoding="utf-8"):
    (tmp_path / "fix.csv").write_text(header + lines, encoding)
    return medner.load(corrections=tmp_path / "fix.csv")(NOTE)


def named(tables, term):
    return [row for row in tables["entities"].to_pylist() if row["term"] == term]


def test_each_action(tmp_path):
    tables = corrected(
        tmp_path, "腹痛,drop\n高血压,retype,症状\n糖尿病,relink,肺炎\n高血压,unlink\n"
    )
    ids = set(tables["entities"]["entity_id"].to_pylist())
    (retyped,) = named(tables, "高血压")
    assert named(tables, "腹痛") == []
    assert all({r["head_id"], r["tail_id"]} <= ids for r in tables["relations"].to_pylist())
    assert (retyped["type"], retyped["assertion"]) == ("symptom", "absent")
    assert (retyped["origin"], retyped["concept_id"]) == ("correction", None)
    assert {(r["concept_name"], r["link_score"]) for r in named(tables, "糖尿病")} == {("肺炎", 1)}


@pytest.mark.parametrize(
    ("line", "left"),
    [
        ("糖尿病,drop,,,查糖尿病", [16]),
        ("糖尿病,drop,,,随访", [12]),
        ("糖尿病,drop,,drug", [12, 16]),
    ],
)
def test_a_type_or_a_context_narrows_a_line(tmp_path, line, left):
    assert [r["start_char"] for r in named(corrected(tmp_path, line), "糖尿病")] == left


def test_a_file_as_a_spreadsheet_saves_it(tmp_path):
    header = "我们的更正\r\n\r\nAction;Term\r\n"
    tables = corrected(tmp_path, "DROP; 高血壓 \r\n", header=header, encoding="gb18030")
    assert named(tables, "高血压") == []


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("张三,delete", "the action must be"),
        (",drop", "the term is empty"),
        ("张三,retype", "retype needs a type"),
        ("张三,retype,person", "a type must be one of"),
        ("张三,relink,没有这个", "no concept has"),
        ("张三,drop,disease", "drop takes nothing"),
    ],
)
def test_a_bad_line_is_refused_by_its_number_and_not_quoted(tmp_path, line, message):
    with pytest.raises(UsageError, match=f"line 4: {message}") as refusal:
        corrected(tmp_path, f"腹痛,drop\n\n{line}\n")
    assert "张三" not in str(refusal.value)


def test_a_file_without_the_header_is_refused(tmp_path):
    with pytest.raises(UsageError, match="needs the header"):
        corrected(tmp_path, "腹痛,drop\n", header="")
