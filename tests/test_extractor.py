"""Texts in and tables out, through the Python API and the bundled models."""

import io
import json
import sys

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import medner
from medner.bundled import BUNDLED
from medner.cli.main import main
from medner.tables.output import open_output
from tests import runs

SAMPLES = [path.read_text("utf-8") for path in sorted((BUNDLED / "samples").rglob("*.*"))]
PIECES = [*"".join(SAMPLES).split("，"), "\r\n", " ", "㎏", "𤸷", "\u200b", "(", "Ⅲ", "\0"]


@pytest.fixture(scope="module")
def extract():
    return medner.load(device="cpu")


def spans(tables):
    return [(r["mention"], r["start_char"], r["end_char"]) for r in tables["entities"].to_pylist()]


def without_ids(table, doc_id):
    rows = [row for row in table.to_pylist() if row["doc_id"] == str(doc_id)]
    return [{k: v for k, v in row.items() if k not in ("doc_id", "entity_id")} for row in rows]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("患者  咳嗽\u3000伴发热", [("咳嗽", 4, 6), ("发热", 8, 10)]),
        ("CINⅢ级，体重60㎏，伴贫血", [("贫血", 13, 15)]),
        ("䗪虫𤸷痹，用桂枝", [("桂枝", 6, 8)]),
        ("主诉：\r\n头痛", [("头痛", 5, 7)]),
        ("一般情况可。" * 100 + "诊断：肺炎。", [("肺炎", 603, 605)]),
        ("反恶 \r\n寒者", [("恶 \r\n寒", 1, 6)]),
    ],
)
def test_offsets_point_into_the_source(extract, text, expected):
    assert set(expected) <= set(spans(extract(text)))


def test_signs_and_tracings_are_neither_lab_tests_nor_procedures(extract):
    text = "神经系统查体：四肢肌张力正常，双侧巴氏征阴性。心电图：窦性心律。血糖6.1mmol/L。"
    types = {row["mention"]: row["type"] for row in extract(text)["entities"].to_pylist()}
    assert {types[sign] for sign in ("肌张力", "双侧巴氏征")} == {"exam"}
    assert "神经系统查体" not in types  # a heading
    assert (types["心电图"], types["血糖"]) == ("imaging", "lab_test")
    assert types.get("窦性心律") not in ("disease", "symptom")


@pytest.mark.parametrize(
    ("text", "term", "assertion"),
    [
        ("否认高血压、糖尿病，但有咳嗽。", "糖尿病", "absent"),
        ("否认高血压、糖尿病，但有咳嗽。", "咳嗽", "present"),
        ("无明显诱因出现发热", "发热", "present"),
        ("四肢无力", "无力", "present"),
        ("非霍奇金淋巴瘤", "非霍奇金淋巴瘤", "present"),
        ("未分化癌", "未分化癌", "present"),
        ("不排除肺炎", "肺炎", "possible"),
        ("肺癌？", "肺癌", "possible"),
        ("肺结核待排", "肺结核", "possible"),
        ("如出现胸痛，及时就诊", "胸痛", "conditional"),
        ("压痛（-）", "压痛", "absent"),
        ("移动性浊音阴性", "移动性浊音", "absent"),
        ("太阳病，无汗而喘", "无汗", "present"),
    ],
)
def test_models_and_rules_together_get_the_meaning(extract, text, term, assertion):
    rows = extract(text)["entities"].to_pylist()
    assert (term, assertion) in {(row["term"], row["assertion"]) for row in rows}


def test_a_term_across_a_windows_edge_is_found_once_and_whole(extract):
    unit = "患者一般情况尚可予以口服阿司匹林肠溶片"  # 19 characters, so it meets every edge
    count = 100_000 // len(unit)
    starts = [start for mention, start, _ in spans(extract(unit * count)) if "阿司" in mention]
    assert starts == [unit.index("阿") + n * len(unit) for n in range(count)]
    assert {m for m, *_ in spans(extract(unit * 99)) if "阿司" in m} == {"阿司匹林肠溶片"}


def assert_batch_is_like_each_alone(extract, texts):
    together = extract(texts)["entities"]
    for number, text in enumerate(texts):
        rows = without_ids(together, number)
        assert rows == without_ids(extract(text)["entities"], 0)
        assert all(text[row["start_char"] : row["end_char"]] == row["mention"] for row in rows)


def test_padding_never_reaches_a_result(extract):
    assert_batch_is_like_each_alone(
        extract, ["", "咳", "咳嗽三天", "".join(SAMPLES)[-500:], *SAMPLES]
    )


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("，".join), max_size=6))
def test_any_batch_gives_what_its_texts_give_alone(extract, texts):
    assert_batch_is_like_each_alone(extract, texts)


def test_a_note_from_a_tcm_hospital_keeps_both_kinds_of_entity(extract):
    tables = extract(
        "胸部CT提示肺炎，予阿莫西林口服。舌红，苔黄腻。中医诊断：痰热壅肺证。方药：黄芩10g 桔梗6g。"
    )
    assert tables["documents"]["profile"].to_pylist() == ["emr"]
    assert {"imaging", "drug", "syndrome", "herb"} <= set(tables["entities"]["type"].to_pylist())


def test_names_and_places_beside_a_herb_in_a_note_are_no_herbs(extract):
    text = "行腹腔镜胆囊切除术，术后予头孢呋辛。舌红苔黄，予柴胡、黄芩。术者祁山川/助手折木兰"
    rows = extract(text)["entities"].to_pylist()
    assert [row["term"] for row in rows if row["type"] == "herb"] == ["柴胡", "黄芩"]


def test_traditional_script_gives_the_same_entities(extract):
    columns = ["start_char", "term", "type", "concept_id"]
    simplified, traditional = (
        extract(text)["entities"].select(columns)
        for text in ("发热恶寒，咳而胁痛者，加干姜。", "發熱惡寒，欬而脇痛者，加乾薑。")
    )
    assert len(simplified) >= 4
    assert simplified == traditional


def test_unpunctuated_books_get_sentence_breaks(extract):
    batch = extract.tag(
        extract.prepare(["治伤寒头痛发热汗出恶风者桂枝汤主之若无汗而喘者麻黄汤主之"])
    )
    assert any(s.endswith("桂枝汤主之") for s in batch.text.terms(batch.sentences).to_pylist())


def test_a_users_term_is_found_without_retraining(extract, tmp_path):
    table = runs.write(tmp_path / "own.tsv", "concept_id\ttype\tname\nX1\tdrug\t蓝色方块\n")
    text = "患者今日带来蓝色方块。"
    assert spans(extract(text)) == []
    (row,) = medner.load(ontology=table)(text)["entities"].to_pylist()
    assert (row["mention"], row["type"], row["concept_id"]) == ("蓝色方块", "drug", "X1")
    assert row["origin"] == "dictionary"


def test_the_job_the_tag_command_and_python_agree(extract, tmp_path, capsys):
    note = BUNDLED / "samples/notes/admission.txt"
    expected = extract(note.read_text("utf-8"))
    runs.run(note, tmp_path / "out", device="cpu")
    (file,) = open_output(tmp_path / "out").files("entities")
    written = runs.pq.read_table(file)
    assert without_ids(written, written["doc_id"][0]) == without_ids(expected["entities"], 0)

    assert main(["tag", note.read_text("utf-8"), "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert [(r["mention"], r["start_char"], r["end_char"]) for r in printed] == spans(expected)


def test_results_show_in_a_notebook_with_markup_escaped(extract):
    page = extract("<script>咳嗽")._repr_html_()
    assert "咳嗽" in page
    assert "<script>" not in page


def test_any_column_of_strings_will_do(extract):
    texts = ["咳嗽", None, "发热"]
    expected = extract(["咳嗽", "", "发热"])["entities"]
    for column in (
        texts,
        iter(texts),
        pd.Series(texts),
        pa.array(texts),
        pa.chunked_array([texts]),
    ):
        assert extract(column)["entities"] == expected
    assert len(extract([])["entities"]) == 0


@pytest.mark.parametrize(
    "texts", [None, [1], {"咳嗽": "发热"}, "咳嗽\ud800", pd.DataFrame({"a": ["咳"]})]
)
def test_anything_else_is_refused_without_quoting_it(extract, texts):
    with pytest.raises(medner.UsageError, match="Give a string") as caught:
        extract(texts)
    assert caught.value.__context__ is None


def test_a_locale_without_chinese_still_gets_valid_json(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True))
    assert main(["tag", "咳嗽", "--json"]) == 0
    assert json.loads(sys.stdout.buffer.getvalue())[0]["mention"] == "咳嗽"
