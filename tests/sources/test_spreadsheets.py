from datetime import datetime

import openpyxl
import pytest
import xlwt

from benchmarks.formats import as_xlsx, saved
from medner.errors import UsageError
from medner.sources.rows import read_rows
from tests.sources.support import COUGH, PAIN, column, documents_of, read_file, texts_of


@pytest.mark.parametrize("name", ["text", "记录"])
@pytest.mark.parametrize(
    "form",
    [
        "id;bed;{name}\r\n1;01;{a}\r\n2;02;{b}",
        "id\tbed\t{name}\r1\t01\t{a}\r2\t02\t{b}\r",
        'id, bed, {name}\n1, 01, "{a}"\n2, 02, {b}\n',
        "sep=|\nid|bed|{name}\n1|01|{a}\n2|02|{b}\n",
        "内科病历,,\n导出日期,2024-03-05,\n\nid,bed,{name}\n,,\n1,01,{a}\n \n2,02,{b}\n,,\n",
        '\ufeff"ID","bed","{name}",\n"1","01","{a}",\n"2","02","{b}",\n',
        "id,bed,{name}\n1,01,{a}\nid,bed,{name}\n2,02,{b}\n",
    ],
)
def test_a_table_as_users_save_it_reads_like_a_clean_one(form, name):
    clean = documents_of("a.csv", f"id,bed,text\n1,01,{COUGH}\n2,02,{PAIN}\n")
    assert documents_of("a.csv", form.format(name=name, a=COUGH, b=PAIN)) == clean


def test_one_column_keeps_its_unquoted_commas():
    assert texts_of("a.csv", "text\n咳嗽,发热\n腹痛,腹泻\n") == ["咳嗽,发热", "腹痛,腹泻"]


def test_a_cell_that_only_starts_with_a_quote_is_kept_as_it_is():
    assert texts_of("a.tsv", 'id\ttext\n1\t"头痛"三天\n') == ['"头痛"三天']


@pytest.mark.parametrize("bad", ['2,"咳嗽三', "2,咳嗽,发热", "2"])
def test_a_bad_row_is_rejected_alone(bad):
    documents, rejects = read_file("a.csv", f'id,text\n1,{COUGH}\n{bad}\n3,{PAIN}\n4,"{PAIN}"\n')
    assert column(documents, "record_id") == column(documents, "position") == ["1", "3", "4"]
    assert [reject["detail"].isascii() for reject in rejects] == [True]


def test_a_short_row_is_cut_off_only_where_the_file_ends_in_it():
    documents, rejects = read_file("a.csv", f"id,text,bed\n1,{COUGH}\n2,上腹疼")
    assert (column(documents, "text"), column(rejects, "reason")) == ([COUGH], ["bad_record"])


def test_a_workbook_is_read_as_it_is_shown():
    book = openpyxl.Workbook()
    for row in (["内科病历"], [], ["id", "day", "bed", "text"], [7, datetime(2024, 3, 5), 3.0]):
        book.active.append(row)
    book.active["A4"].number_format = "0000"
    book.active["D4"] = "咳嗽_x000D_\n发热"
    book.active["F4"] = "待查"
    [found] = documents_of("a.xlsx", saved(book.save))
    assert (found["record_id"], found["text"]) == ("0007", "咳嗽\r\n发热")
    assert found["meta"] == [("day", "2024-03-05"), ("bed", "3"), ("column 6", "待查")]


@pytest.mark.parametrize("suffix", ["xlsx", "xls"])
def test_a_patient_whose_cell_is_merged_keeps_each_note(suffix):
    rows = [["who", "text"], ["P1", COUGH], [None, PAIN], [None, COUGH + PAIN]]
    if suffix == "xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.active.merge_cells("A2:A3")
    else:
        sheet = (book := xlwt.Workbook()).add_sheet("notes")
        sheet.write(0, 0, "who")
        sheet.write_merge(1, 2, 0, 0, "P1")
        for number, (_, text) in enumerate(rows):
            sheet.write(number, 1, text)
    found = documents_of(f"a.{suffix}", saved(book.save), patient_column="who")
    assert column(found, "patient_id") == ["P1", "P1", None]


def test_every_sheet_of_notes_is_read_or_rejected():
    book = openpyxl.Workbook()
    sheets = {
        "codes": [["code", "name"], ["A1", "内科"]],
        "May": [["text"], [COUGH]],
        "June": [["内容"], [PAIN]],
        "unclear": [["a", "b"], [COUGH, PAIN]],
    }
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    documents, [reject] = read_file("a.xlsx", saved(book.save))
    assert column(documents, "position") == ["May#1", "June#1"]
    assert "unclear" in reject["detail"]


def test_a_workbook_without_notes_is_rejected_with_its_columns():
    _, [reject] = read_file("a.xlsx", as_xlsx([{"code": "A1", "name": "内科"}]))
    assert "one of: code, name" in reject["detail"]


@pytest.mark.parametrize(("header", "end"), [("id,text", ""), ("id,text,bed", ",03")])
def test_an_unquoted_line_break_is_rejoined(header, end):
    data = f"{header}\n1,{COUGH}\n\n{PAIN}\nT 38.2{end}\n2,{PAIN}{end}\n"
    found = documents_of("a.csv", data)
    assert column(found, "record_id") == ["1", "2"]
    assert column(found, "text") == [f"{COUGH}\n\n{PAIN}\nT 38.2", PAIN]


@pytest.mark.parametrize("piece", ["无发热,无咳嗽", "共2条记录"])
def test_a_line_that_is_no_row_and_fits_no_cell_is_rejected(piece):
    documents, [reject] = read_file("a.csv", f"id,text\n1,{COUGH}\n2,{PAIN}\n{piece}\n")
    assert column(documents, "text") == [COUGH, PAIN]
    assert (reject["reason"], reject["record_id"]) == ("bad_record", None)


@pytest.mark.parametrize("second", ["text,id", "内容,编号"])
def test_a_joined_export_is_read_by_its_own_header(second):
    found = documents_of("a.csv", f"id,text\n1,{COUGH}\n{second}\n{PAIN},2\nid,text\n3,{COUGH}\n")
    assert column(found, "text") == [COUGH, PAIN, COUGH]


def test_joined_exports_may_keep_their_byte_order_marks():
    documents, rejects = read_file("a.csv", f'\ufeff"id",text\n1,{COUGH}\n' * 2 + "\ufeff")
    assert (column(documents, "text"), rejects) == ([COUGH, COUGH], [])


def test_a_reject_that_names_its_line_has_no_second_number():
    _, [reject] = read_file("a.csv", f"id,text\n1,{COUGH}\n2,咳嗽,发热\n")
    assert reject["detail"] == "Line 3 has 3 cells, but the header has 2."


def test_rows_have_their_line_numbers(tmp_path):
    path = tmp_path / "terms.csv"
    path.write_bytes('编码;名称\n\n01;"急性\n肺炎"\n02;慢性胃炎\n'.encode("gb18030"))
    rows = [(row.line, row.cells) for row in read_rows(path)]
    assert rows == [(1, ["编码", "名称"]), (3, ["01", "急性\n肺炎"]), (5, ["02", "慢性胃炎"])]


@pytest.mark.parametrize("name", ["cut.csv", "cut.xlsx"])
def test_rows_of_a_broken_table_are_a_wrong_call(tmp_path, name):
    (tmp_path / name).write_text('a,b\n1,"2')
    with pytest.raises(UsageError, match=name):
        read_rows(tmp_path / name)
