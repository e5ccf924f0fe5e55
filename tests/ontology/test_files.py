import pytest
from openpyxl import Workbook

from medner.errors import UsageError
from medner.ontology.files import read_concepts


@pytest.fixture
def read(tmp_path):
    def concepts(content, suffix=".tsv", encoding="utf-8"):
        path = tmp_path / f"own{suffix}"
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        rows = read_concepts(path).drop_columns("ontology").to_pylist()
        return [tuple(row.values()) for row in rows]

    return concepts


ASTHMA = ("D1", "哮喘", "disease", ["气喘病", "支气管哮喘"], ["D0"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
@pytest.mark.parametrize(
    "content",
    [
        "concept_id\ttype\tname\tsynonyms\tparent_id\nD1\tdisease\t哮喘\t气喘病|支气管哮喘\tD0\n",
        'Name,Concept ID,Type,Synonyms,Parent ID\r\n\r\n哮喘,D1,Disease,"气喘病,支气管哮喘",D0\r\n',
        "疾病目录;;\n序号;疾病编码;疾病名称;别名;简称;类型;上级编码\n"
        "1;D1; 哮喘 ;气喘病;支气管哮喘;疾病;D0",
        "code,name,type,parent\nD1,哮喘,disease,D0\nD1,气喘病,disease,D0\nD1,支气管哮喘,disease,D0",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, content, encoding):
    assert read(content, ".csv", encoding) == [ASTHMA]


def test_a_workbook(tmp_path):
    workbook = Workbook()
    for row in (["药材表"], ["Herb_id", "Chinese_name", "Latin_name"], [7, "艾叶", "Artemisia"]):
        workbook.active.append(row)
    workbook.save(tmp_path / "herbs.XLSX")
    (row,) = read_concepts(tmp_path / "herbs.XLSX").to_pylist()
    assert (row["concept_id"], row["concept_name"], row["ontology"]) == ("7", "艾叶", "herbs")


@pytest.mark.parametrize(
    "content",
    [
        "J45.9\t哮喘\nR51\t头痛\n",
        "诊断目录\nJ45.9,哮喘\nR51,头痛\n",
        "哮喘,J45.9\n头痛,R51\n",
        "1,J45.9,哮喘\n2,R51,头痛\n",
        "J45.9 哮喘\nR51 头痛\n",
    ],
)
def test_bare_icd10_codes_tell_their_types(read, content):
    assert read(content) == [
        ("J45.9", "哮喘", "disease", [], []),
        ("R51", "头痛", "symptom", [], []),
    ]


@pytest.mark.parametrize(("code", "type"), [("47.0901", "procedure"), ("D01", "term")])
def test_other_bare_codes(read, code, type):
    assert read(f"{code}\t阑尾切除术") == [(code, "阑尾切除术", type, [], [])]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("# 词表\n哮喘\n\nheart failure\n", [("哮喘", "term"), ("heart failure", "term")]),
        ("哮喘 3 n\n头痛 12\n艾叶 herb\n", [("哮喘", "term"), ("头痛", "term"), ("艾叶", "herb")]),
        ("哮喘\t120\n头痛\t80\n", [("哮喘", "term"), ("头痛", "term")]),
        ("哮喘,疾病\n头痛,症状\n", [("哮喘", "disease"), ("头痛", "symptom")]),
        ("名称\n哮喘\n", [("哮喘", "term")]),
    ],
)
def test_word_lists(read, content, expected):
    assert [row[:3] for row in read(content, ".txt")] == [(None, *row) for row in expected]


def test_obo(read):
    content = """format-version: 1.2

[Term]
id: X:1
name: 哮喘 ! a comment
synonym: "气喘 \\"病\\"" EXACT []
synonym: "咳嗽" RELATED []
is_a: X:0 {source="a"} ! 肺病

[Term]
id: X:2
name: 旧名
is_obsolete: true

[Typedef]
id: part_of
"""
    assert read(content, ".obo") == [("X:1", "哮喘", "term", ['气喘 "病"'], ["X:0"])]


OWL = """<?xml version="1.0" encoding="GB18030"?>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
  xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#" xmlns:owl="http://www.w3.org/2002/07/owl#">
  <owl:Class rdf:about="http://example.org/o#肺病"/>
  <owl:ObjectProperty rdf:about="http://example.org/o#treats"/>
  <owl:Class rdf:about="http://purl.obolibrary.org/obo/X_1">
    <rdfs:label xml:lang="en">asthma</rdfs:label>
    <rdfs:label xml:lang="zh">哮喘</rdfs:label>
    <rdfs:subClassOf rdf:resource="http://example.org/o#肺病"/>
    <rdfs:subClassOf><owl:Restriction/></rdfs:subClassOf>
  </owl:Class>
</rdf:RDF>
"""


def test_owl(read):
    assert read(OWL, ".owl", "gb18030") == [
        ("http://example.org/o#肺病", "肺病", "term", [], []),
        ("X:1", "哮喘", "term", ["asthma"], ["http://example.org/o#肺病"]),
    ]


def test_skos(read):
    content = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
<a> a skos:Concept ; skos:notation "A" ; skos:prefLabel "肺病" ; skos:narrower <b> .
<b> a skos:Concept ; skos:notation "B" ; skos:prefLabel "哮喘"@zh ; skos:altLabel "气喘病" .
"""
    assert read(content, ".ttl") == [
        ("A", "肺病", "term", [], []),
        ("B", "哮喘", "term", ["气喘病"], ["A"]),
    ]


@pytest.mark.parametrize(
    ("content", "suffix", "message"),
    [
        ("code,name\nD1,哮喘\n\nD2,\n", ".csv", "Line 4: It has no name"),
        ("code\tname\nD1\t哮喘\nD2 头痛\n", ".tsv", "Line 3: It has no name"),
        ("code,name\nD1,哮喘\nD2,头痛,其他\n", ".csv", "Line 3: It has too many cells"),
        ('code,name\nD1,哮喘\nD2,"头痛\n', ".csv", "Line 3 has a quote"),
        ("code,name,synonyms\nD1,哮喘,\nD1,头痛,\n", ".csv", "Line 3: .* another name on line 2"),
        ("code,type\nD1,disease\n", ".csv", "Line 1: No column holds the names"),
        ("编码,章名称,节名称\nD1,肺病,哮喘\n", ".csv", "Line 1: Several columns"),
        ("D1,哮喘,气喘病\nD2,头痛,头疼\n", ".csv", "Line 1: It is unclear"),
        ("[Term]\nid: X:1\nname 哮喘\n", ".obo", "Line 3: Write it as"),
        ("\n[Term]\nid: X:1\n", ".obo", "Line 2: The term lacks"),
        (OWL.removesuffix("</rdf:RDF>\n"), ".owl", "Line 12: The XML is broken"),
        ('<Ontology xmlns="http://www.w3.org/2002/07/owl#"/>', ".owl", "OWL/XML"),
        ("<a> <b> <c> .\n<a> <b> ;\n", ".ttl", "Line 2"),
        ("code,name\n", ".csv", "no concepts"),
        ("", ".tsv", "no concepts"),
        ("", ".obo", "no concepts"),
        (bytes(range(256)), ".tsv", "binary|invalid bytes"),
        ("{}", ".json", "not supported"),
    ],
)
def test_a_malformed_file_is_refused_with_its_line(read, content, suffix, message):
    with pytest.raises(UsageError, match=f"own{suffix}.*{message}"):
        read(content, suffix)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UsageError, match=r"gone\.tsv: No such file"):
        read_concepts(tmp_path / "gone.tsv")
