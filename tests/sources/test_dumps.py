"""Exports as database clients, pandas and record editors write them."""

import base64
import json

import pytest

from tests.sources.support import COUGH, PAIN, column, documents_of, texts_of

ROWS = f"1,{COUGH}\n2,{PAIN}\n"
EXPORTS = {
    "sqlplus.csv": f"SQL> @notes\n\nID,NR\n----- ---\n{ROWS}\n已选择2行。\nSQL> spool off\n",
    "sqlcmd.csv": f"id,content\n-----,----\n{ROWS}\n(2 行受影响)\n\n完成时间: 2024-01-01T10:00\n",
    "psql.csv": f" id | content \n----+-----\n  1 | {COUGH}\n  2 | {PAIN}\n(2 rows)\n",
    "mysql.csv": f"id,content\n{ROWS}2 rows in set (0.00 sec)\n",
    "zeros.csv": f'id,content\n="1",{COUGH}\n="2",{PAIN}\n',
    "unicode.csv": f"id,content\n1,{json.dumps(COUGH)}\n2,{json.dumps(PAIN)}\n",
    "group.csv": f"id,病历,\n,内容,科室\n1,{COUGH},内科\n2,{PAIN},外科\n",
    "codes_above.csv": f"ID,NR\n编号,病历内容\n{ROWS}",
    "codes_below.csv": f"编号,病历内容\nID,NR\n{ROWS}",
    "phpmyadmin.xml": '<export><database name="d">'
    + "".join(
        f'<table name="t"><column name="id">{n}</column><column name="text">{t}</column></table>'
        for n, t in enumerate((COUGH, PAIN), 1)
    )
    + "</database></export>",
    "hive.csv": f"id,content\n{ROWS}".replace(",", "\x01"),
    "table.txt": f"id,病历内容\n{ROWS}".replace(",", "\t").encode("utf-16"),
    "lines.txt": f'{{"id": 1, "text": "{COUGH}"}}\n{{"id": 2, "text": "{PAIN}"}}\n',
    "columns.json": json.dumps({"id": {"0": 1, "1": 2}, "text": {"0": COUGH, "1": PAIN}}),
    "split.json": json.dumps({"columns": ["id", "text"], "data": [[1, COUGH], [2, PAIN]]}),
    "index.json": json.dumps({"1": {"text": COUGH}, "2": {"text": PAIN}}),
    "lists.json": json.dumps({"id": [1, 2], "text": [COUGH, PAIN]}),
    "string.json": json.dumps(
        {"msg": "成功", "data": json.dumps([{"id": 1, "text": COUGH}, {"id": 2, "text": PAIN}])}
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_its_rows_and_nothing_else(name):
    documents = documents_of(name, EXPORTS[name])
    assert column(documents, "text") == [COUGH, PAIN]
    assert column(documents, "record_id") == ["1", "2"]


@pytest.mark.parametrize(
    "note", [f"主诉\t头痛\n现病史\t{COUGH}\n", f"姓名\t诊断\n某某\t肺炎\n{COUGH}\n{PAIN}\n"]
)
def test_a_note_that_opens_with_a_table_is_one_note(note):
    assert texts_of("a.txt", note) == [note]


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("头痛。\\\n\\\n2\\,无\\\\热", "头痛。\n\n2,无\\热"),
        ("头痛。\r\\\n无热\\n无汗", "头痛。\r\n无热\n无汗"),
        ('"以\\"头痛\\",入院"', '以"头痛",入院'),
        ("见D:\\图片\\", "见D:\\图片\\"),
    ],
)
def test_a_dumps_backslashes_are_read_as_it_meant_them(cell, text):
    assert texts_of("a.csv", f"id,text\n1,{cell}\n2,{PAIN}\n") == [text, PAIN]


def test_a_short_first_row_is_no_second_header():
    table = f",姓名,主诉,备注\na,某甲,头痛,\nb,某乙,{COUGH},好\nc,某丙,{PAIN},好\n"
    assert texts_of("a.csv", table) == ["头痛", COUGH, PAIN]


def test_a_row_for_each_section_keeps_the_headings_that_change_its_meaning():
    table = f"章节,内容\n主诉,{COUGH}\n家族史,痛风\n家族史,家族史：哮喘\n\x1a"
    assert texts_of("a.csv", table) == [COUGH, "【家族史】\n痛风", "家族史：哮喘"]


def test_json_in_a_cell_gives_its_sections():
    cell = json.dumps({"version": 2, "zs": COUGH, "家族史": {"text": "糖尿病"}})
    line = json.dumps({"content": cell})
    assert texts_of("a.jsonl", line) == [f"【主诉】\n{COUGH}\n【家族史】\n糖尿病"]


@pytest.mark.parametrize(
    ("inside", "text"),
    [
        ("<p><run>否认</run><run>肝炎。</run></p>", "否认肝炎。"),
        ('否认<pick><i>肝炎</i><i selected="1">结核</i></pick>史。', "否认结核史。"),
        ('<i name="肝炎" IsChecked="false"/><i name="结核" IsChecked="true"/>', "结核"),
        ('<span>体健。</span><span visible="false">肝炎</span>', "体健。"),
    ],
)
def test_an_editors_xml_is_read_as_it_was_filled_in(inside, text):
    xml = f'<note><主诉 checked="0">{COUGH}</主诉><既往史>{inside}</既往史></note>'
    assert texts_of("a.xml", xml) == [f"【主诉】\n{COUGH}\n【既往史】\n{text}"]


def test_a_paragraph_in_a_cell_does_not_end_its_row():
    cells = "\n".join(f"<td>\n<p>{cell}</p>\n</td>" for cell in ("血钾", "", "2.9"))
    assert texts_of("a.html", f"<table><tr>\n{cells}\n</tr></table>") == ["血钾\t\t2.9"]


def test_fhir_in_xml():
    data = base64.b64encode(COUGH.encode()).decode()
    [found] = documents_of(
        "a.xml",
        '<Bundle xmlns="http://hl7.org/fhir"><entry><resource><DocumentReference>'
        '<id value="d1"/><subject><reference value="Patient/7"/></subject>'
        f'<content><attachment><data value="{data}"/></attachment></content>'
        "</DocumentReference></resource></entry></Bundle>",
    )
    assert (found["text"], found["record_id"], found["patient_id"]) == (COUGH, "d1", "7")


def test_a_patients_number_is_the_same_when_saved_as_a_decimal():
    found = documents_of("a.csv", f"p,text\n7.0,{COUGH}\n7,{PAIN}\n", patient_column="p")
    assert column(found, "patient_id") == ["7", "7"]


@pytest.mark.parametrize(
    ("opening", "meta"),
    [
        (
            '<main><header data-type="book"><h1>試驗方</h1>'
            "<dl><dt>朝代</dt><dd>明</dd></dl></header>",
            [("dynasty", "明")],
        ),
        ('<h1 id="firstHeading">試驗方</h1><div id="mw-content-text">', []),
    ],
)
def test_a_librarys_page_gives_its_book(opening, meta):
    heading = '<h2>芎芷散<span class="mw-editsection">[編輯]</span></h2>'
    page = f"<nav>首頁</nav>{opening}{heading}<p>川芎<small>一兩</small>白芷</p>"
    [found] = documents_of("a.html", page)
    assert (found["title"], found["meta"]) == ("試驗方", meta)
    assert found["text"] == "### 芎芷散\n川芎（一兩）白芷"
