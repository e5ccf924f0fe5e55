import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from benchmarks.formats import as_jsonl, saved
from medner.sources import json_files, limits
from tests.sources.support import COUGH, PAIN, column, documents_of, read_file, reason_of, texts_of

NOTES = [{"text": COUGH}, {"text": PAIN}]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize(
    "data",
    [
        as_jsonl(NOTES).replace(b"\n", b"\r\n\r\n"),
        json.dumps(NOTES),
        json.dumps([COUGH, PAIN], indent=0),
        json.dumps({"RECORDS": NOTES}, indent=2),
        json.dumps({"code": 0, "data": {"rows": NOTES}}),
        "\n".join(json.dumps(note, indent=2) for note in NOTES),
    ],
)
def test_shapes(name, data, monkeypatch):
    monkeypatch.setattr(json_files, "_BLOCK_CHARACTERS", 7)
    assert texts_of(name, data) == [COUGH, PAIN]


@pytest.mark.parametrize("data", ["[]", '{"RECORDS": []}'])
def test_an_empty_export_has_no_records(data):
    assert documents_of("a.json", data) == []


def test_a_record_with_a_list_is_no_wrapper_and_its_values_become_strings():
    record = {"dx": [{"a": 1}], "id": 10**20, "who": {"no": "01"}, "w": float("nan"), "text": "咳"}
    [found] = documents_of("a.json", json.dumps(record), patient_column="who.no")
    assert (found["record_id"], found["patient_id"]) == (str(10**20), "01")
    assert found["meta"] == [("dx", '[{"a": 1}]')]


@pytest.mark.parametrize("bad", ['{"text": "咳嗽', "7", '{"other": 1}', "[" * 5000])
def test_a_bad_line_is_rejected_alone(bad):
    documents, rejects = read_file("a.jsonl", f'{{"text": "a"}}\n{bad}\n{{"text": "b"}}')
    assert column(documents, "position") == ["1", "3"]
    assert [reject["detail"].isascii() for reject in rejects] == [True]


@pytest.mark.parametrize(
    ("history", "text"),
    [
        ({"哮喘": False, "痛风": True, "肝炎": None}, "哮喘：false\n痛风：true"),
        ([{"label": "哮喘", "checked": False}, {"label": "痛风", "checked": True}], "痛风"),
    ],
)
def test_a_section_may_be_a_form(history, text):
    data = json.dumps({"主诉": COUGH, "既往史": history})
    assert texts_of("a.json", data) == [f"【主诉】\n{COUGH}\n【既往史】\n{text}"]


def test_a_cut_off_list_keeps_its_whole_records():
    documents, rejects = read_file("a.json", json.dumps(NOTES)[:-9])
    assert (column(documents, "text"), column(rejects, "reason")) == ([COUGH], ["damaged"])


def test_half_a_surrogate_pair_is_replaced():
    assert texts_of("a.jsonl", '{"text": "a\\ud83d"}\n{"text": "\\ud83d\\ude00"}') == [
        "a\ufffd",
        "😀",
    ]


def test_an_endless_value_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_JSON_VALUE_CHARACTERS", 1000)
    assert reason_of("a.json", json.dumps({"rows": NOTES * 10_000})) == "too_large"


def test_a_time_past_the_year_9999_is_kept_as_text():
    times = pa.array([0, 253_402_300_799], pa.timestamp("s", "+08:00"))
    data = saved(lambda file: pq.write_table(pa.table({"to": times, "text": [COUGH] * 2}), file))
    first, second = (dict(row["meta"])["to"] for row in documents_of("a.parquet", data))
    assert (first, second[:11]) == ("1970-01-01 08:00:00+08:00", "10000-01-01")


def test_parquet_types_read_as_json_values_do():
    columns = {
        "id": pa.array([7.0, None]),
        "at": pa.array([1709598600 * 10**9 + 1, None], pa.timestamp("ns", "+08:00")),
        "who": pa.array([{"no": "01"}, None]),
        "text": pa.array([COUGH.encode(), None]),
    }
    data = saved(lambda file: pq.write_table(pa.table(columns), file))
    first, second = documents_of("a.parquet", data, date_column="at")
    assert (first["record_id"], first["text"], first["meta"]) == ("7", COUGH, [("who.no", "01")])
    assert str(first["date"]) == "2024-03-05 08:30:00"
    assert second["warnings"] == ["empty_text"]
