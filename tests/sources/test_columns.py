import pytest

from benchmarks.formats import as_csv
from medner.errors import UsageError
from tests.sources.support import COUGH, PAIN, column, documents_of, read_file, texts_of


@pytest.mark.parametrize("name", ["text", " Content ", "内容", "病历内容", "现病史", "NOTE_TEXT"])
def test_a_usual_name_is_the_text_column(name):
    assert texts_of("a.csv", as_csv([{"id": "1", "科室": "内科", name: "咳嗽"}])) == ["咳嗽"]


def test_so_is_the_only_column_of_prose():
    assert texts_of("a.csv", as_csv([{"科室": "呼吸内科", "jlnr": COUGH}])) == [COUGH]


def test_an_empty_text_column_does_not_hide_a_filled_one():
    assert texts_of("a.csv", as_csv([{"text": "", "现病史": COUGH}])) == [f"【现病史】\n{COUGH}"]


def test_section_columns_become_sections_of_one_document():
    [found] = documents_of(
        "a.csv", as_csv([{"主诉": "咳嗽", "既往史": "", "科室": "内科", "补充": PAIN}])
    )
    assert found["text"] == f"【主诉】\n咳嗽\n【补充】\n{PAIN}"
    assert found["meta"] == [("科室", "内科")]


def test_named_columns_come_in_the_order_given():
    data = as_csv([{"a": COUGH, "b": PAIN, "text": "无"}])
    assert texts_of("a.csv", data, text_columns=("B", "a")) == [f"【b】\n{PAIN}\n【a】\n{COUGH}"]


def test_two_columns_of_prose_are_listed_without_their_content():
    with pytest.raises(UsageError, match=r"^a\.csv: no text column.*one of: id, a, b\.$"):
        read_file("a.csv", as_csv([{"id": "1", "a": COUGH, "b": PAIN}]))


@pytest.mark.parametrize(
    "option",
    [{"text_columns": ("x",)}, {"patient_column": "x"}, {"date_column": "x"}, {"key": "x"}],
)
def test_a_named_column_must_exist(option):
    with pytest.raises(UsageError, match=r"x names no column\. The columns are: id, text"):
        read_file("a.csv", f"id,text\n1,{COUGH}", **option)


@pytest.mark.parametrize(
    "header", ["姓名,性别,病情描述", "xm,xb,jlnr", "列1,列2,列3", "谁,性别,大夫写的"]
)
def test_a_header_with_unusual_names_is_told_from_its_data(header):
    assert texts_of("a.csv", f"{header}\n张三,男,{COUGH}\n李四,女,{PAIN}\n") == [COUGH, PAIN]
    assert texts_of("a.csv", f"{header}\n") == []


def test_words_above_numbers_are_a_header_and_a_known_name_among_the_notes_is_not():
    assert texts_of("a.csv", f"甲,乙,丙\n1,病程记录,{COUGH}\n2,主诉,{PAIN}\n") == [COUGH, PAIN]


@pytest.mark.parametrize(
    "rows", ["张三,P001,咳嗽", "张三,男,咳嗽", "张三,男,咳嗽\n李四,女,头痛", "张三,艾滋病,复诊记录"]
)
def test_short_rows_without_a_header_are_rejected_unquoted(rows):
    documents, [reject] = read_file("a.csv", rows)
    assert not documents
    assert "no header" in reject["detail"]
    assert reject["detail"].isascii()


@pytest.mark.parametrize(
    "data",
    [
        f"1,{COUGH}\n2,{PAIN}",
        f"{COUGH}\n{PAIN}",
        f"张三,男,高血压,咳嗽三天伴发热\n李四,女,糖尿病,{COUGH}\n王五,男,肺癌,{PAIN}",
        f"张三,病程记录,{COUGH}\n李四,病程记录,{PAIN}",
    ],
)
def test_a_table_without_a_header_keeps_its_first_row(data):
    found = documents_of("a.csv", data)
    assert column(found, "text") == [line.split(",")[-1] for line in data.split("\n")]
    assert all(name.startswith("column ") for row in found for name, _ in row["meta"])


@pytest.mark.parametrize(
    "first", ["张三,艾滋病,复诊记录", "张三,艾滋病,病程记录", "张三,HIV,出院小结"]
)
def test_a_short_first_note_is_no_header(first):
    data = f"{first}\n李四,高血压,{COUGH}\n王五,肺炎,{PAIN}\n"
    assert texts_of("a.csv", data) == [first.split(",")[2], COUGH, PAIN]
    with pytest.raises(UsageError, match="no header") as raised:
        read_file("a.csv", data, patient_column="pid")
    assert str(raised.value).isascii()


def test_the_key_is_the_record_id_and_must_be_filled():
    documents, rejects = read_file("a.csv", f"id,no,text\n1, 01,{COUGH}\n2,,{PAIN}", key="no")
    assert [(row["record_id"], row["meta"]) for row in documents] == [("01", [("id", "1")])]
    assert column(rejects, "reason") == ["no_key"]


def test_an_unreadable_date_stays_in_meta_with_a_warning():
    [found] = documents_of("a.csv", f"标题,day,text\n病程,01/02/2024,{COUGH}", date_column="day")
    assert (found["title"], found["date"]) == ("病程", None)
    assert (found["meta"], found["warnings"]) == ([("day", "01/02/2024")], ["unreadable_date"])
