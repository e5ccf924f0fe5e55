import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from benchmarks.formats import as_docx, as_pdf, as_xlsx, saved
from medner.sources import limits
from tests.sources.support import COUGH, PAIN, documents_of, reason_of, texts_of


def test_word_gives_tables_controls_and_accepted_changes_in_order():
    document = docx.Document()
    paragraph = document.add_paragraph("主诉：")
    for tag, inner in (
        ("sdt", "<w:sdtContent><w:r><w:t>咳嗽</w:t></w:r></w:sdtContent>"),
        ("del", "<w:r><w:delText>两天</w:delText></w:r>"),
        ("ins", "<w:r><w:t>三天</w:t></w:r>"),
    ):
        paragraph._p.append(parse_xml(f"<w:{tag} {nsdecls('w')}>{inner}</w:{tag}>"))
    left, right = document.add_table(1, 2).rows[0].cells
    left.text, right.text = "体温", "38℃"
    document.add_paragraph("一\n二")
    assert texts_of("a.docx", saved(document.save)) == ["主诉：咳嗽三天\n体温\t38℃\n一\n二"]


def test_a_word_file_without_text_is_rejected():
    assert reason_of("a.docx", as_docx("")) == "no_text"


@pytest.mark.parametrize("name", ["a.docx", "a.xlsx"])
def test_office_files_with_a_password_are_named_as_such(name):
    old_format = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
    assert reason_of(name, old_format + "EncryptedPackage".encode("utf-16-le")) == "encrypted"
    assert reason_of(name, old_format) == "damaged"


def test_an_office_file_that_unpacks_to_too_much_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
    assert reason_of("a.xlsx", as_xlsx([{"text": COUGH}])) == "too_large"


def test_pdf_lines_that_the_margin_broke_are_joined_across_pages():
    long = f"现病史：{PAIN * 8}"
    assert texts_of("a.pdf", as_pdf(f"主诉：咳嗽\n{long[:60]}", f"{long[60:]}\n查体")) == [
        f"主诉：咳嗽\n{long}\n查体"
    ]


def test_a_scan_is_rejected_and_a_scanned_page_is_noted():
    assert reason_of("a.pdf", as_pdf("")) == "no_text"
    assert documents_of("a.pdf", as_pdf(COUGH, ""))[0]["warnings"] == ["pages_without_text"]


def test_a_pdf_with_a_password_is_named_as_such():
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'1' * 64}>/U<{'2' * 64}>>>"
    assert reason_of("a.pdf", as_pdf(COUGH, trailer=lock)) == "encrypted"


def test_an_m_in_a_pdfs_symbol_font_is_a_micro_sign():
    symbol = (
        b"/Font<</S<</Type/Font/Subtype/TrueType/BaseFont/ABC+SymbolMT/Encoding/WinAnsiEncoding>>"
    )
    drawn = b"<0035006d00670036> Tj /S 10 Tf (m) Tj /F 10 Tf <0067> Tj"
    data = as_pdf("某" * 30).replace(f"<{'67d0' * 30}> Tj".encode(), drawn.ljust(125))
    assert texts_of("a.pdf", data.replace(b"/Font<<", symbol)) == ["5mg6μg"]


def test_boxes_in_a_pdf_stand_where_they_are_drawn():
    words, boxes = (text.encode("utf-16-be").hex() for text in ("　哮喘　　痛风", "□　　　■"))
    # Both strings start at the same place, and the boxes fill the gaps between the words.
    drawn = f"<{words}> Tj 0 0 Td <{boxes}> Tj".encode()
    data = as_pdf("某" * 30).replace(f"<{'67d0' * 30}> Tj".encode(), drawn.ljust(125))
    assert texts_of("a.pdf", data) == ["□哮喘 ■痛风"]
