import gzip

import pytest

from benchmarks.formats import as_docx, as_jsonl, as_parquet, as_zip
from medner.errors import UsageError
from medner.sources import limits
from tests.sources.support import COUGH, PAIN, column, documents_of, read_file, reason_of


def test_members_are_read_by_their_own_format_and_rejected_alone():
    members = {
        "五月/1.TXT": COUGH.encode(),
        "b.parquet": as_parquet([{"text": PAIN}]),
        "inner.zip": as_zip({"c.docx.gz": gzip.compress(as_docx(COUGH))}),
        "old.doc": b"x",
        "__MACOSX/._1.TXT": b"\0",
        ".git/HEAD": b"x",
    }
    documents, [reject] = read_file("x/a.zip", as_zip(members))
    assert column(documents, "position") == ["五月/1.TXT", "b.parquet#1", "inner.zip#c.docx.gz"]
    assert column(documents, "text") == [COUGH, PAIN, COUGH]
    assert set(column(documents, "source")) == {"x/a.zip"}
    assert reject["reason"] == "unsupported_format"
    assert "old.doc" in reject["detail"]


def test_names_as_windows_writes_them_are_decoded_and_may_repeat():
    name = "入院记录".encode("gb18030")
    data = as_zip({"AAAAAAAA.txt": b"a", "BBBBBBBB.txt": b"b"})
    found = documents_of("a.zip", data.replace(b"A" * 8, name).replace(b"B" * 8, name))
    assert column(found, "position") == ["入院记录.txt", "2:入院记录.txt"]


def test_an_encrypted_member_is_named_as_such():
    data = bytearray(as_zip({"a.txt": b"a"}))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    assert reason_of("a.zip", bytes(data)) == "encrypted"


def test_a_wrong_call_names_the_member():
    with pytest.raises(UsageError, match=r"a\.zip: b\.csv: no text column"):
        read_file("a.zip", as_zip({"b.csv": f"x,y\n{COUGH},{PAIN}".encode()}))


def test_a_cut_off_gzip_file_keeps_its_whole_records():
    data = gzip.compress(as_jsonl([{"id": str(n), "text": COUGH} for n in range(2000)]))
    documents, rejects = read_file("a.jsonl.gz", data[: len(data) // 2])
    assert set(column(documents, "text")) == {COUGH}
    assert column(rejects, "reason") == ["damaged"]


def test_what_unpacks_to_too_much_is_refused_before_any_record(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 100_000)
    notes = as_jsonl([{"text": COUGH}] * 20_000)
    assert reason_of("a.jsonl.gz", gzip.compress(notes)) == "too_large"
    assert reason_of("a.zip", as_zip({"a.jsonl": notes})) == "too_large"


def test_inner_archives_share_one_allowance(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 100_000)
    inner = as_zip({"a.txt": b"a" * 60_000})
    documents, rejects = read_file("a.zip", as_zip({"1.zip": inner, "2.zip": inner}))
    assert (len(documents), column(rejects, "reason")) == (1, ["too_large"])


def test_nesting_has_a_limit():
    data = b"a"
    for _ in range(4):
        data = gzip.compress(data)
    assert reason_of("a.txt.gz.gz.gz.gz", data) == "too_large"
