"""Files as word processors, spreadsheets, browsers and record systems save them."""

import json
import struct

import pytest
import xlwt

from benchmarks.formats import as_pdf, as_zip, saved
from tests.sources.support import COUGH, PAIN, column, documents_of, texts_of

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
TYPES = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'


def word(body, **others):
    document = f"<w:document {WORD}><w:body>{body}</w:body></w:document>"
    return as_zip({"word/document.xml": document.encode(), **others})


def run(text, style=""):
    return f"<w:r><w:rPr>{style}</w:rPr><w:t>{text}</w:t></w:r>"


def control(settings, content):
    return f"<w:sdt><w:sdtPr>{settings}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


@pytest.mark.parametrize(
    ("inner", "shown"),
    [
        ('<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>', "☑"),
        ('<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>', "μ"),
        (run("m", '<w:rFonts w:ascii="Symbol"/>'), "μ"),
        (run("肺癌", "<w:vanish/>"), ""),
        (run("肺炎", '<w:vanish w:val="0"/>'), "肺炎"),
        (run("10") + run("9", '<w:vertAlign w:val="superscript"/>'), "10^9"),
        (control("<w:showingPlcHdr/>", run("如肺癌")), ""),
        (control('<w:checkbox><w:checked w:val="1"/></w:checkbox>', run("R")), "☑"),
        ('<w:r><w:ffData><w:checkBox><w:default w:val="0"/></w:checkBox></w:ffData></w:r>', "☐"),
        (
            '<w:r><w:ffData><w:ddList><w:result w:val="1"/><w:listEntry w:val="有"/>'
            '<w:listEntry w:val="无"/></w:ddList></w:ffData></w:r>',
            "无",
        ),
    ],
)
def test_word_gives_what_its_page_shows(inner, shown):
    body = f"<w:p>{run('甲')}{inner}{run('乙')}</w:p>"
    assert texts_of("a.docx", word(body)) == [f"甲{shown}乙"]
    older = f"<w:wordDocument {WORD}><w:body>{body}</w:body></w:wordDocument>"
    assert texts_of("a.doc", older) == [f"甲{shown}乙"]


def test_word_gives_a_file_that_is_inserted_in_it():
    parts = {
        "word/_rels/document.xml.rels": b'<a><b Id="r1" Type="x/aFChunk" Target="c.html"/></a>',
        "word/c.html": f"<html><p>{COUGH}</p></html>".encode(),
    }
    assert texts_of("a.docx", word('<w:altChunk id="r1"/>', **parts)) == [COUGH]


def binary_word(text):
    """The least of a Word 97 file: a compound file with a text of one piece."""
    end, size = 0xFFFFFFFE, 4096
    pieces = b"\x02" + struct.pack("<IIIHIH", 16, 0, len(text), 0, 2048, 0)
    main = bytearray(size)
    struct.pack_into("<HH", main, 0, 0xA5EC, 0xC1)
    for at, number in ((32, 14), (62, 22), (76, len(text)), (152, 93), (422, len(pieces))):
        struct.pack_into("<I", main, at, number)
    main[2048 : 2048 + 2 * len(text)] = text.encode("utf-16-le")

    def entry(name, kind, sibling, child, first, length):
        links = struct.pack("<HBBiii", 2 * len(name) + 2, kind, 1, -1, sibling, child)
        place = struct.pack("<IQ", first, length)
        return name.encode("utf-16-le").ljust(64, b"\0") + links + bytes(36) + place

    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(16)
    header += struct.pack("<5H6x10I", 0x3E, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, size, end, 0, end, 0, 0)
    sectors = struct.pack("<18I", end - 1, end, *range(3, 10), end, *range(11, 18), end)
    folder = entry("Root Entry", 5, -1, 1, end, 0) + entry("0Table", 2, 2, -1, 10, size)
    folder += entry("WordDocument", 2, -1, -1, 2, size)
    start = header.ljust(512, b"\xff") + sectors.ljust(512, b"\xff") + folder.ljust(512, b"\0")
    return start + main + pieces.ljust(size, b"\0")


def test_a_word_97_file_is_read():
    assert texts_of("a.doc", binary_word(f"{COUGH}\r{PAIN}\r")) == [f"{COUGH}\n{PAIN}"]


def binary_workbook():
    book = xlwt.Workbook()
    sheet = book.add_sheet("a")
    for row, number, value in ((0, 0, "id"), (0, 2, "text"), (1, 0, 7), (1, 2, COUGH)):
        sheet.write(row, number, value)
    return saved(book.save)


@pytest.mark.parametrize(
    "data",
    [
        binary_workbook(),
        f"id\t\ttext\n7\t\t{COUGH}\n".encode("gbk"),
        f"<table><tr><th colspan=2>id<th>text<tr><td>7<td><td>{COUGH}</table>",
        '<?xml version="1.0"?><Workbook xmlns="{0}" xmlns:s="{0}"><Worksheet><Table>{1}{2}'
        "</Table></Worksheet></Workbook>".format(
            "urn:schemas-microsoft-com:office:spreadsheet",
            '<Row><Cell><Data>id</Data></Cell><Cell s:Index="3"><Data>text</Data></Cell></Row>',
            f'<Row><Cell s:MergeAcross="1"><Data>7</Data></Cell><Cell><Data>{COUGH}</Data></Cell>'
            "</Row>",
        ),
    ],
    ids=["binary", "text", "html", "xml"],
)
def test_whatever_is_called_xls_is_read(data):
    found = documents_of("a.xls", data)
    assert (column(found, "record_id"), column(found, "text")) == (["7"], [COUGH])


@pytest.mark.parametrize(
    ("inner", "shown"),
    [
        ('<input type="radio" checked><input type="checkbox">', "☑☐"),
        ('<input type="radio" title="有"><input type="radio" title="无" checked><br>', "☐有☑无\n"),
        ('<i role="checkbox" aria-checked="false">肺癌</i>', "☐肺癌"),
        ('<i class="is-checked"><input type="checkbox"></i>', "☑"),
        ('<b class="list"><i class="item">肺癌</i></b><i class="item">肺炎</i>', "肺炎"),
        ('<i class="d-none">肺癌</i>', ""),
        ("<select><option>有<option selected>无</select>", "无"),
        ("<select><option>否认<option>有</select>", "否认"),
        ("<select><option>肺癌<option>肺炎</select>", "☐"),
        ('<input placeholder="肺癌"><i hidden>肺癌</i><i style="display: none">肺癌</i>', ""),
        ('<i class="a off">肺癌</i><i class="screen">肺炎</i>', "肺炎"),
        ('<font face="Symbol">m</font>10<sup>9</sup>', "μ10^9"),
    ],
)
def test_a_page_gives_its_form_as_it_is_filled_in(inner, shown):
    style = (
        "<style>.off, #b, .list .item {display:none} @media print {.screen {display:none}}</style>"
    )
    assert texts_of("a.html", f"{style}<p>甲{inner}乙</p>") == [f"甲{shown}乙"]


def test_cells_that_span_leave_the_others_in_their_columns():
    page = "<table><tr><th colspan=2>病<th>无<tr><td rowspan=2>肺<td>咳<tr><td>喘<td>√</table>"
    assert texts_of("a.html", page) == ["病\t\t无\n肺\t咳\n\t喘\t√"]
    wide = f'<w:tc><w:tcPr><w:gridSpan w:val="2"/></w:tcPr>{run("病")}</w:tc>'
    assert texts_of("a.docx", word(f"<w:tr>{wide}<w:tc>{run('无')}</w:tc></w:tr>")) == ["病\t\t无"]


def test_a_pdf_keeps_its_running_lines_out_of_its_sentences():
    text = f"现病史：{PAIN * 8}"
    pages = (f"某医院\n{text[:60]}\n第1页 共2页", f"某医院\n{text[60:]}\n第2页 共2页")
    assert texts_of("a.pdf", as_pdf(*pages)) == [f"某医院\n{text}\n第2页 共2页"]


def test_dcwriter_gives_its_body_without_lists_or_deletions():
    def element(kind, inner="", style="0"):
        return f'<Element xsi:type="{kind}" StyleIndex="{style}">{inner}</Element>'

    def group(kind, *elements, more=""):
        return element(kind, f"<XElements>{''.join(elements)}</XElements>{more}")

    def words(text, style="0"):
        return element("XString", f"<Text>{text}</Text>", style)

    choices = "<FieldSettings><ListSource><Items><Item><Text>有</Text></Item></Items></ListSource>"
    body = group(
        "XTextBody",
        group("XInputField", words("无"), more=f"{choices}</FieldSettings>"),
        words("肺癌", style="1"),
        words("咳嗽"),
        element("XParagraphFlag"),
        element("XTextCheckBox", "<Checked>true</Checked><Caption>痛风</Caption>"),
        element("XTextCheckBox", "<Text>哮喘</Text>"),
        element("XInputField", "<BackgroundText>有无</BackgroundText>"),
    )
    styles = '<Styles><Style Index="1"><DeleterIndex>0</DeleterIndex></Style></Styles>'
    data = (
        f"<XTextDocument {TYPES}><XElements>{group('XTextHeader', words('某医院'))}{body}"
        f"</XElements><ContentStyles>{styles}</ContentStyles></XTextDocument>"
    )
    assert texts_of("a.xml", data) == ["无咳嗽\n☑痛风☐哮喘☐"]


@pytest.mark.parametrize("choice", ['value="无"', 'value="0"', 'selectedIndex="1"'])
def test_a_drop_down_in_xml_may_name_its_choice(choice):
    options = '<item value="1">有</item><item value="0">无</item>'
    data = f"<主诉><t>患者</t><combo {choice}>{options}</combo><t>发热。</t></主诉>"
    assert texts_of("a.xml", data) == ["【主诉】\n患者无发热。"]


@pytest.mark.parametrize(
    "stored",
    [
        {"ops": [{"insert": "无", "attributes": {"color": "red"}}, {"insert": "发热。"}]},
        {
            "main": [
                {"control": {"value": "无", "valueSets": [{"value": "有"}]}},
                {"value": "发热。"},
            ]
        },
    ],
)
def test_a_web_editors_pieces_are_one_sentence(stored):
    assert texts_of("a.jsonl", json.dumps({"text": json.dumps(stored)})) == ["无发热。"]


def test_tei_is_one_book_with_its_headings_and_notes():
    data = (
        "<TEI><teiHeader><titleStmt><title>试验方</title><author>张三</author></titleStmt>"
        "</teiHeader><text><div><head>头痛</head><p>川\n<lb/>芎<note>一两</note>"
        "<choice><sic>日</sic><corr>白</corr></choice>芷</p></div><div><p>又方</p></div></text></TEI>"
    )
    [found] = documents_of("a.xml", data)
    assert found["text"] == "## 头痛\n川芎（一两）白芷\n又方"
    assert (found["title"], found["meta"]) == ("试验方", [("author", "张三")])


def cda(numbers):
    ids = "".join(f'<id root="2.16.156.10011.1.{kind}" extension="{n}"/>' for kind, n in numbers)
    return (
        f'<ClinicalDocument {TYPES}><effectiveTime value="20250101"/><recordTarget><patientRole>'
        f'{ids}</patientRole></recordTarget><author><time value="20240305"/></author><section>'
        '<code code="0" displayName="SOME SECTION"/><entry><observation>'
        '<code displayName="腹泻标志"/><value xsi:type="BL" value="false"/></observation></entry>'
        "</section></ClinicalDocument>"
    )


@pytest.mark.parametrize("flag", ['"BL" value="false"', '"BL" value="F"', '"INT" value="0"'])
def test_cda_gives_flags_as_answers_and_the_date_of_writing(flag):
    [found] = documents_of("a.xml", cda([]).replace('"BL" value="false"', flag))
    assert (found["text"], str(found["date"])) == ("【其他】\n腹泻：无", "2024-03-05 00:00:00")


@pytest.mark.parametrize(
    ("numbers", "patient"),
    [
        ([(19, "9"), (12, "7")], "7"),
        ([(12, "-"), (11, "7")], "门诊号:7"),
        ([(12, "7"), (3, "X1")], "X1"),
    ],
)
def test_a_patient_is_known_by_the_kind_of_number_and_not_its_place(numbers, patient):
    assert column(documents_of("a.xml", cda(numbers)), "patient_id") == [patient]
