import gzip
import io
import json

import pytest

from benchmarks.formats import as_csv, as_jsonl, as_zip
from medner.sources.reading import Part, ReadOptions, read, split
from tests.sources.support import COUGH, PAIN, column, documents_of, read_file, texts_of


@pytest.mark.parametrize(
    "names",
    [
        ("主诉", "出院诊断"),
        ("ZS", "CYZD"),
        ("chief_complaint", "出院诊断名称"),
        ("a.主诉", "出院诊断1"),
    ],
)
def test_sections_go_by_any_of_their_names(names):
    data = as_csv([{"诊断编码": "J18", "zd": "J18.9", names[0]: "咳嗽", names[1]: "肺炎"}])
    assert texts_of("a.csv", data) == ["【主诉】\n咳嗽\n【出院诊断】\n肺炎"]


def test_a_lone_column_of_diagnoses_keeps_its_heading():
    assert texts_of("a.csv", "住院号,出院诊断\n01,肺炎\n") == ["【出院诊断】\n肺炎"]


def test_a_field_that_the_first_records_lack_is_read():
    rows = [{"主诉": COUGH, "现病史": PAIN}] * 300
    rows += [{"id": "9", "主诉": COUGH, "家族史": "痛风"}, {"content": PAIN}]
    *_, late, other = documents_of("a.jsonl", as_jsonl(rows))
    assert (late["text"], late["record_id"]) == (f"【主诉】\n{COUGH}\n【家族史】\n痛风", "9")
    assert other["text"] == PAIN


def test_the_columns_read_and_the_prose_left_out_are_named():
    rows = [{"科室": "内科", "text": COUGH, "出院诊断": "肺炎", "附言": ""}] * 300
    data = as_csv([*rows, rows[0] | {"附言": PAIN}])
    [chunk] = read("a.csv", lambda: io.BytesIO(data), Part(), ReadOptions())
    assert (chunk.columns_read, chunk.columns_left_out) == ({"text"}, {"出院诊断", "附言"})


PAGE = {"code": 0, "msg": "本次数据查询成功！", "data": [{"nr": COUGH}, {"nr": PAIN}]}


@pytest.mark.parametrize(
    ("data", "pages"),
    [(json.dumps(PAGE), 1), (json.dumps([PAGE] * 2), 2), (as_jsonl([PAGE] * 2), 2)],
)
def test_a_message_beside_the_records_is_no_note(data, pages):
    assert texts_of("a.json", data) == [COUGH, PAIN] * pages


def test_an_empty_page_has_no_records():
    assert documents_of("a.json", json.dumps(PAGE | {"data": []})) == []


def test_notes_take_the_patient_whom_they_are_listed_under():
    data = json.dumps([{"pid": 7, "notes": [{"text": COUGH}, {"text": PAIN}]}])
    assert column(documents_of("a.json", data, patient_column="pid"), "patient_id") == ["7", "7"]


def test_lists_of_sections_and_diagnoses_make_one_note():
    parts = [{"title": "主诉", "content": "咳嗽"}, {"title": "现病史", "content": COUGH}]
    parts.append({"title": "既往史", "content": None})
    [found] = documents_of(
        "a.json", json.dumps({"id": 1, "parts": parts, "诊断": ["肺炎", "贫血"]})
    )
    assert found["text"] == f"【主诉】\n咳嗽\n【现病史】\n{COUGH}\n【诊断】\n肺炎\n贫血"


@pytest.mark.parametrize("odd", [f"text,id\n{PAIN},2\n", f"{PAIN}\n"])
def test_an_irregular_table_gives_the_same_rows_when_split(odd):
    data = ("id,text\n" + f"1,{COUGH}\n" * 900 + odd * 900).encode()
    parts = split("a.csv", lambda: io.BytesIO(data), Part(), ReadOptions(), target_bytes=1)
    assert read_file("a.csv", data, parts=parts) == read_file("a.csv", data)


@pytest.mark.parametrize(
    "ending", [".1", ".bak", "-20240305", ".2024-03-05", " (2)", ".1.gz", ".gz.2"]
)
def test_a_rotated_export_is_read_by_its_first_suffix(ending):
    data = as_csv([{"id": "1", "text": COUGH}])
    assert texts_of(f"export.csv{ending}", gzip.compress(data) if "gz" in ending else data) == [
        COUGH
    ]


def test_a_zip_member_is_named_in_meta():
    [found] = documents_of("a.zip", as_zip({"b.zip": as_zip({"五月/7.txt": COUGH.encode()})}))
    assert found["meta"] == [("zip_member", "b.zip#五月/7.txt")]
