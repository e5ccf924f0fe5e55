import pytest

from tests.sources.support import COUGH, PAIN, column, documents_of, reason_of, texts_of

SECTIONED = f"【主诉】\n{COUGH}\n【其他情况】\n{PAIN}"


@pytest.mark.parametrize(
    "form",
    [
        "<note>\n <主诉>\n\t{a}\n </主诉><!-- x -->\n"
        "<其他情况><![CDATA[{b}]]></其他情况><空/></note>",
        '<emr xmlns="urn:x"><note><body><主诉>{a}</主诉>'
        "<其他情况><p>{b}</p></其他情况></body></note></emr>",
        '<note><section name="主诉">{a}</section><section name="其他情况">{b}</section></note>',
        '<note><item name="主诉" value="{a}"/><item name="其他情况" value="{b}"/></note>',
        "<note><section><title>主诉</title><text>{a}</text></section>"
        "<section><title>其他情况</title><p>{b}</p></section></note>",
        '<?xml version="1.0" encoding="GBK"?>'
        "<note><主诉>{a}\x0b</主诉><其他情况>{b}&#x1F;</其他情况></note>",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "utf-16"])
def test_xml_section_names_become_headings(form, encoding):
    assert texts_of("a.xml", form.format(a=COUGH, b=PAIN).encode(encoding)) == [SECTIONED]


def test_xml_fields_fill_their_columns():
    data = f'<note id="7" ward="03"><住院号>001</住院号><主诉>{COUGH}</主诉></note>'
    [found] = documents_of("a.xml", data, patient_column="住院号")
    assert (found["record_id"], found["patient_id"]) == ("7", "001")
    assert (found["text"], found["meta"]) == (f"【主诉】\n{COUGH}", [("ward", "03")])


@pytest.mark.parametrize(
    "form",
    [
        '<rows><row id="1" text="{a}"/><row id="2" text="{b}"/></rows>',
        '<x><made>2024</made><notes><note id="1">{a}</note><note id="2">{b}</note></notes></x>',
    ],
)
def test_an_xml_export_has_a_document_for_each_record(form):
    found = documents_of("a.xml", form.format(a=COUGH, b=PAIN))
    assert (column(found, "record_id"), column(found, "text")) == (["1", "2"], [COUGH, PAIN])


def test_xml_with_a_text_element_is_read_like_a_row():
    data = f"<note><who><id>P</id></who><id>7</id><dx>甲</dx><dx>乙</dx><text>{COUGH}</text></note>"
    [found] = documents_of("a.xml", data, patient_column="who.id")
    assert (found["record_id"], found["patient_id"], found["text"]) == ("7", "P", COUGH)
    assert found["meta"] == [("dx", "甲"), ("dx 4", "乙")]


def test_xml_loads_no_external_entity(tmp_path):
    other = tmp_path / "other.txt"
    other.write_text("outside")
    data = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{other.as_uri()}">]><a>&e;</a>'
    assert reason_of("a.xml", data) == "damaged"


def test_xml_entities_expand_only_within_reason():
    nested = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    assert texts_of("a.xml", f'<!DOCTYPE a [<!ENTITY e0 "咳">{nested}]><a>&e1;</a>') == ["咳" * 10]
    assert reason_of("a.xml", f'<!DOCTYPE a [<!ENTITY e0 "咳">{nested}]><a>&e9;</a>') == "damaged"


CDA = f"""<ClinicalDocument xmlns="urn:hl7-org:v3">
<id root="2.16.156" extension="RN1"/><title>入院记录</title><effectiveTime value="20240305083000"/>
<recordTarget><patientRole><id extension="001"/><patient><name>某某</name></patient></patientRole>
</recordTarget><component><structuredBody>
<component><section><code code="10154-3" displayName="CHIEF COMPLAINT"/><text/>
 <entry><observation><code displayName="主诉"/><value>{COUGH}</value></observation></entry>
</section></component>
<component><section><title>查体</title><text><paragraph>腹<content>软</content></paragraph></text>
 <entry><observation><code displayName="腹部"/><value>腹软</value></observation></entry>
 <entry><observation><code displayName="体温"/><value value="37.5" unit="℃"/></observation></entry>
 <entry><observation><code displayName="压痛"/><value value="false"/></observation></entry>
 <entry><observation negationInd="true"><value displayName="黄疸"/></observation></entry>
 <component><section><code code="10160-0"/><entry><manufacturedLabeledDrug><name>布洛芬</name>
 </manufacturedLabeledDrug></entry></section></component>
</section></component></structuredBody></component></ClinicalDocument>"""


def test_cda_gives_its_header_narrative_and_entries():
    [found] = documents_of("a.xml", CDA)
    assert found["text"] == (
        f"【主诉】\n{COUGH}\n【查体】\n腹软\n体温：37.5℃\n压痛：无\n无黄疸\n【用药】\n布洛芬"
    )
    assert (found["record_id"], found["patient_id"], found["title"]) == ("RN1", "001", "入院记录")
    assert str(found["date"]) == "2024-03-05 08:30:00"


def test_cda_with_only_an_attachment_has_no_text():
    body = '<component><nonXMLBody><text representation="B64">AAAA</text></nonXMLBody></component>'
    assert reason_of("a.xml", f"<ClinicalDocument>{body}</ClinicalDocument>") == "no_text"


def test_html_gives_what_a_browser_shows():
    page = """<html><head><meta charset=gbk><title>病历</title><style>p {}</style></head><body>
    <h2>主诉</h2><p>咳<b>嗽</b>三
      天<script>alert(1)</script>，T&gt;38<br>发热<del>头痛</del>
    <table><tr><td>血压<td><input value="130/90"></table><pre>一\n二</pre></body></html><p>附注"""
    [found] = documents_of("a.htm", page.encode("gb18030"))
    assert found["text"] == "主诉\n咳嗽三天，T>38\n发热\n血压\t130/90\n一\n二\n附注"
    assert found["title"] == "病历"


@pytest.mark.parametrize("page", ["", "<img src=scan.png>"])
def test_html_without_text_is_rejected(page):
    assert reason_of("a.html", page) == "no_text"


def test_html_too_deep_to_parse_is_not_cut_short_silently():
    assert reason_of("a.html", f"{COUGH}{'<font>' * 5000}{PAIN}") == "damaged"
