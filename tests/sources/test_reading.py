import errno
import io
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.formats import NOTES, TABLES, as_csv, as_jsonl, as_parquet, as_zip
from medner.schemas import REJECTS
from medner.sources import limits
from medner.sources.reading import Part, ReadOptions, is_wanted, read, split
from medner.sources.records import CHUNK_CHARACTERS, POSITIONED_DOCUMENTS
from tests.sources.support import COUGH, PAIN, column, documents_of, read_file, reason_of, texts_of

ROWS = [
    {"id": "1", "pid": "007", "day": "2024-03-05", "bed": "012", "text": COUGH},
    {"id": "1", "pid": "008", "day": "2024/3/6 8:30", "bed": "013", "text": PAIN},
]


def parts_of(name, data, target_bytes):
    opener = lambda: io.BytesIO(data)  # noqa: E731
    return split(name, opener, Part(), ReadOptions(), target_bytes=target_bytes)


@pytest.mark.parametrize("name", TABLES)
def test_every_table_format_gives_the_same_documents(name):
    found = documents_of(name.upper(), TABLES[name](ROWS), patient_column="PID", date_column="day")
    assert column(found, "text") == [COUGH, PAIN]
    assert column(found, "source") == [name.upper()] * 2
    assert column(found, "record_id") == ["1", "1"]
    assert len(set(column(found, "position"))) == 2
    assert column(found, "patient_id") == ["007", "008"]
    assert [str(row["date"]) for row in found] == ["2024-03-05 00:00:00", "2024-03-06 08:30:00"]
    assert column(found, "meta") == [[("bed", "012")], [("bed", "013")]]


@pytest.mark.parametrize("name", NOTES)
def test_every_note_format_gives_the_text(name):
    assert texts_of(name, NOTES[name](COUGH)) == [COUGH]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
def test_a_text_file_is_unchanged(encoding):
    text = " 主诉：\r\n头痛三天，\x04伴有\x04发热。䗪虫𤸷痹，用桂枝\r"
    assert texts_of("a.TXT", text.encode(encoding)) == [text]


def test_big5():
    text = "太陽病，發熱汗出，惡風脈緩者，名為中風。"
    assert texts_of("a.txt", text.encode("big5")) == [text]


@pytest.mark.parametrize(("encoding", "repeats"), [("utf-8", 40), ("gb18030", 1), ("gb18030", 300)])
def test_invalid_bytes_give_a_warning_and_no_reject(encoding, repeats):
    data = (COUGH * repeats).encode(encoding) + b"\xff\n" + PAIN.encode(encoding)
    [document] = documents_of("book.txt", data)
    assert document["text"] == f"{COUGH * repeats}\ufffd\n{PAIN}"
    assert document["warnings"] == ["invalid_bytes"]


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "utf-16"])
@pytest.mark.parametrize("shift", range(3))
def test_a_long_text_is_read_wherever_the_sample_of_its_bytes_ends(encoding, shift):
    text = "a" * shift + "𤸷痹，" + COUGH * 300
    assert texts_of("a.txt", text.encode(encoding)) == [text]


def test_garbled_text_is_never_passed_on():
    assert reason_of("a.txt", bytes(range(256))) == "not_text"


def test_an_empty_text_file_is_a_document_and_an_empty_table_has_none():
    assert column(documents_of("a.txt", ""), "warnings") == [["empty_text"]]
    assert [documents_of(name, "\n") for name in ("a.csv", "a.jsonl", "a.json")] == [[]] * 3


@pytest.mark.parametrize("name", ["a/1.TXT", "part-00000", "病程.log", "scan.jpg", "a.csv.gz"])
def test_what_may_be_a_note_is_wanted(name):
    assert is_wanted(name)


@pytest.mark.parametrize("name", ["a/.DS_Store", "~$a.docx", "Readme.org", "Thumbs.db", "_SUCCESS"])
def test_what_is_never_a_note_is_not(name):
    assert not is_wanted(name)


def test_an_unknown_format_is_a_reject():
    assert reason_of("scan.jpg", b"\xff\xd8") == "unsupported_format"


def test_a_file_that_does_not_open_is_a_reject():
    def refuse():
        raise PermissionError(errno.EACCES, "no")

    assert split("a.csv", refuse, Part(), ReadOptions(), target_bytes=1) == [Part()]
    [chunk] = read("a.csv", refuse, Part(), ReadOptions())
    assert chunk.rejects["reason"].to_pylist() == ["unreadable"]


def test_a_file_name_that_is_not_utf_8_is_spelled_out():
    assert column(documents_of("\udcb2.txt", COUGH), "source") == ["\\udcb2.txt"]


@pytest.mark.parametrize("name", [*TABLES, "note.docx", "note.pdf"])
def test_a_cut_off_file_never_raises_or_quotes_its_content(name):
    data = TABLES[name](ROWS) if name in TABLES else NOTES[name](COUGH)
    for size in (len(data) * 3 // 4, len(data) - 20):
        documents, rejects = read_file(name, data[:size])
        assert documents or rejects
        assert all(detail.isascii() for detail in column(rejects, "detail"))


@pytest.mark.parametrize("name", ["notes.jsonl", "notes.json", "notes.csv", "notes.parquet"])
def test_a_document_over_the_limit_is_rejected_alone(name, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DOCUMENT_CHARACTERS", 100)
    data = TABLES[name]([{"text": COUGH}, {"text": PAIN * 40}, {"text": PAIN}])
    documents, rejects = read_file(name, data)
    assert column(documents, "position") == ["1", "3"]
    assert column(rejects, "reason") == ["too_large"]


def test_a_text_file_over_the_limit_is_rejected(monkeypatch):
    monkeypatch.setattr(limits, "MAX_TEXT_BYTES", 100_000)
    assert reason_of("a.txt", COUGH * 10_000) == "too_large"


def test_records_come_in_bounded_chunks_with_fixed_schemas():
    data = as_jsonl([{"text": COUGH * 100}] * 600)
    chunks = list(read("a.jsonl", lambda: io.BytesIO(data), Part(), ReadOptions()))
    assert [len(chunk.documents) * 1000 for chunk in chunks[:2]] == [CHUNK_CHARACTERS] * 2
    assert all(c.documents.schema == POSITIONED_DOCUMENTS for c in chunks)
    assert all(c.rejects.schema == REJECTS for c in chunks)


def test_a_file_that_is_read_whole_is_not_opened_to_be_split():
    opened = []
    for name in ("a.txt", "a.csv.gz"):
        parts = split(name, lambda: opened.append(1), Part(), ReadOptions(), target_bytes=10)
        assert parts == [Part()]
    assert not opened


def test_a_table_without_text_is_one_reject_however_it_is_split():
    data = as_csv([{"code": f"A{number}"} for number in range(9)])
    _, rejects = read_file("a.csv", data, parts=parts_of("a.csv", data, 1))
    assert column(rejects, "reason") == ["no_text_column"]


SPLIT = {
    "a.jsonl": as_jsonl,
    "a.csv": lambda rows: "出院记录\r\n\r\n".encode() + as_csv(rows),
    "gb.csv": lambda rows: as_csv(rows, encoding="gb18030", separator="|"),
    "le.tsv": lambda rows: as_csv(rows, encoding="utf-16", separator="\t"),
    "be.csv": lambda rows: b"\xfe\xff" + as_csv(rows, encoding="utf-16-be"),
    "one.parquet": as_parquet,
    "many.parquet": lambda rows: as_parquet(rows, group_rows=7),
    "a.zip": lambda rows: as_zip({f"{row['id']}.txt": row["text"].encode() for row in rows}),
}


# In GB18030 or UTF-16, 億, 上 and 丢 hold the byte of a bar, a line feed and a quote.
@pytest.mark.parametrize("name", SPLIT)
@settings(derandomize=True, max_examples=8, deadline=None)
@given(
    st.lists(st.text('",|\t\r\n 億上丢𤸷a', max_size=12), min_size=1, max_size=5),
    st.integers(1, 9000),
)
def test_parts_give_the_records_of_the_whole_file(name, noises, target_bytes):
    texts = [f"{noises[n % len(noises)]}{COUGH * 15}\n{n}{noises[0]}" for n in range(100)]
    data = SPLIT[name]([{"id": str(n), "text": text} for n, text in enumerate(texts)])
    parts = pickle.loads(pickle.dumps(parts_of(name, data, min(target_bytes, len(data) - 1))))
    whole = documents_of(name, data)
    assert len(parts) > 1
    assert column(whole, "text") == texts
    assert documents_of(name, data, parts=parts) == whole


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.text('",\r\n{}a', max_size=8), min_size=1, max_size=5))
def test_parts_of_a_damaged_file_give_the_same_records_and_rejects(noises):
    for name, header, row in (("a.csv", "id,text", "1,{}"), ("a.jsonl", "", '{{"text":"{}"}}')):
        rows = [row.format(COUGH * 20) + noises[n % len(noises)] * (n > 30) for n in range(90)]
        data = "\n".join([header, *rows]).encode()
        assert read_file(name, data, parts=parts_of(name, data, 1)) == read_file(name, data)
