import base64
import gzip
import html
import json

import pytest

from benchmarks.formats import as_csv, as_docx, as_jsonl
from medner.errors import UsageError
from tests.sources.support import COUGH, PAIN, column, documents_of, read_file, reason_of, texts_of

NOTE = f"{COUGH}\n{PAIN}"
PAGE = f"<p>{COUGH}</p><div><b>{PAIN}</b></div>"


def rtf(text):
    return "".join(f"\\'{byte:02x}" for byte in text.encode("gbk"))


def b64(data):
    return base64.b64encode(data).decode()


FORMS = {
    "html": PAGE,
    "escaped html": html.escape(PAGE),
    "xml": f"<a><id>1</id><text><![CDATA[{PAGE}]]></text></a>",
    "rtf": f"{{\\rtf1\\ansi\\ansicpg936 {rtf(COUGH)}\\par {rtf(PAIN)}}}",
    "base64": b64(NOTE.encode()),
    "base64 of GBK": b64(NOTE.encode("gbk")),
    "base64 of gzip": b64(gzip.compress(PAGE.encode())),
    "base64 of Word": b64(as_docx(NOTE)),
    "hexadecimal": "0x" + NOTE.encode().hex(),
    "GBK as Latin-1": NOTE.encode("gbk").decode("latin-1"),
    "UTF-8 as Latin-1": NOTE.encode().decode("latin-1"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_note_is_read_out_of_its_wrapping(form):
    assert texts_of("a.jsonl", as_jsonl([{"id": "1", "blob": FORMS[form]}] * 2)) == [NOTE] * 2


@pytest.mark.parametrize("form", ["html", "xml", "rtf", "base64", "GBK as Latin-1"])
@pytest.mark.parametrize("name", ["a.txt", "a.doc"])
def test_so_is_a_file_that_is_saved_under_another_name(name, form):
    assert texts_of(name, FORMS[form]) == [NOTE]


@pytest.mark.parametrize(
    "text", ["<3天前>咳嗽，血糖<5", "<b>主诉</b>：咳嗽\n发热", "<目录>\n<篇名>序\n"]
)
def test_text_with_a_few_angle_brackets_is_unchanged(text):
    assert texts_of("a.csv", as_csv([{"text": text}])) == texts_of("a.txt", text) == [text]


def test_placeholders_and_nulls_are_no_notes():
    data = f"id,pid,主诉,现病史\n1,NULL,<CLOB>,[BLOB]\n2,\\N,NULL,null\n3,7,{COUGH},(HUGECLOB)\n"
    documents, [reject] = read_file("a.csv", data, patient_column="pid")
    assert (reject["reason"], reject["record_id"]) == ("no_text", "1")
    assert column(documents, "warnings") == [["empty_text"], ["text_missing"]]
    assert column(documents, "patient_id") == [None, "7"]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("A1B2C3D4E5F6G7H8", "no_chinese"),
        ("患者锟斤拷锟斤拷", "garbled"),
        ((COUGH + PAIN).encode().decode("gbk", "ignore"), "garbled"),
        ("弢爩鬰麣龘灪籱", "garbled"),
    ],
)
def test_a_text_that_cannot_be_read_has_a_warning(text, warning):
    assert column(documents_of("a.csv", f"text\n{text}\n"), "warnings") == [[warning]]


def cut_export(text, encoding):
    return f"id,text\n1,{text}痛".encode(encoding)[:-1] + f"\n2,{PAIN}\n".encode(encoding)


@pytest.mark.parametrize(("encoding", "text"), [("gb18030", COUGH), ("utf-8", COUGH)])
def test_a_field_cut_inside_a_character_spoils_only_itself(encoding, text):
    assert texts_of("a.csv", cut_export(text, encoding)) == [text + "\ufffd", PAIN]


def test_the_encoding_is_told_after_any_amount_of_ascii():
    data = ("id,text\n" + "1,none\n" * 3000 + f"2,{COUGH}\n").encode("gbk")
    assert texts_of("a.csv", data)[-1] == COUGH


def test_a_named_encoding_is_for_what_cannot_be_told():
    data = COUGH.encode("utf-16-le")
    assert "--encoding" in read_file("a.txt", data)[1][0]["detail"]
    for each in (data, COUGH.encode()):
        assert texts_of("a.txt", each, encoding="utf-16-le") == [COUGH]
    with pytest.raises(UsageError, match="--encoding gkb"):
        read_file("a.txt", data, encoding="gkb")


def test_rtf_leaves_out_hidden_text_and_reads_symbols():
    data = (
        r"{\rtf1\ansi\deff0{\fonttbl{\f0\fcharset134 SimSun;}{\f1\fcharset2{\*\panose 05}Symbol;}}"
        rf"{{\header {rtf('页眉')}}}\u21683?{{\v {rtf('肺癌')}}}50{{\f1 m}}g\par 10{{\super 9}}/L}}"
    )
    assert texts_of("a.rtf", data) == ["咳50μg\n10^9/L"]


def test_hl7_gives_a_document_for_each_report():
    message = (
        "MSH|^~\\&|A|B|C|D|20240306||ORU^R01|M{n}|P|2.4\rPID|1||P7^^^H\r"
        "OBR|1||R{n}|CT^胸部CT|||20240305083000\r"
        f"OBX|1|TX|A^检查所见||{COUGH}\\.br\\{PAIN}||||||F\rOBX|2|TX|A^检查所见||肺癌||||||D\r"
        "OBX|3|NM|K^血钾||3.1|mmol/L||L|||F\r"
    )
    found = documents_of("a.hl7", message.format(n=1) + message.format(n=2))
    assert column(found, "record_id") == ["R1", "R2"]
    assert found[0]["text"] == f"【检查所见】\n{NOTE}\n血钾：3.1mmol/L↓"
    assert (found[0]["patient_id"], str(found[0]["date"])) == ("P7", "2024-03-05 08:30:00")


def test_fhir_gives_its_notes_from_a_bundle_or_from_lines():
    note = {
        "resourceType": "DocumentReference",
        "id": "n1",
        "subject": {"reference": "Patient/7"},
        "date": "2024-03-05T08:30:00+08:00",
        "content": [{"attachment": {"contentType": "text/html", "data": b64(PAGE.encode())}}],
    }
    resources = [{"resourceType": "Patient", "id": "7"}, note]
    bundle = {"resourceType": "Bundle", "entry": [{"resource": each} for each in resources]}
    for data in (json.dumps(bundle), as_jsonl(resources)):
        [found] = documents_of("a.json", data)
        assert (found["text"], found["record_id"], found["patient_id"]) == (NOTE, "n1", "7")
    assert reason_of("a.json", json.dumps(note | {"status": "entered-in-error"})) == "bad_record"
