import csv
import subprocess

import pytest

from medner.exports.export import export
from tests.exports.cypher import load
from tests.exports.outputs import AWKWARD, PRESENT, Rows, sample_rows


def read(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def folder(output, tmp_path_factory):
    folder = tmp_path_factory.mktemp("neo4j")
    export(output, to="neo4j", out=folder)
    return folder


@pytest.fixture(scope="module")
def ask(folder):
    return load(folder)


def test_the_documented_queries(ask, documented):
    formulas, notes = map(ask, documented("cypher"))
    assert [(name, book, set(treats)) for name, book, treats in formulas] == [
        ("桂枝汤", "甲书", {"恶寒", "头痛"})
    ]
    assert notes == [["n1", "11"]]


def test_only_affirmed_findings_are_facts(ask):
    assert ask("MATCH (:Patient {id: 'p1'})-[]->(fact) RETURN fact.name") == [["糖尿病"]]
    assert ask("MATCH (a)-[r:LOCATED_IN]->(b) RETURN a.name, b.name, r.count, r.evidence") == [
        ["胸痛", "胸", 1, ["n2:4:6:symptom:located_in:n2:4:5:body_part"]]
    ]


def test_mentions_keep_what_facts_leave_out(ask):
    query = "MATCH ({id: 'n1'})-[m:MENTIONS {type: 'disease'}]->(x) RETURN m.start_char, x.name, "
    assert ask(query + "m.assertion, m.subject") == [
        [1, "糖尿病", "present", "patient"],
        [12, "高血压", "present", "family"],
        [16, "肺癌", "possible", "patient"],
    ]


def test_each_version_of_a_formula_has_its_own_herbs(ask):
    assert ask(
        "MATCH (herb)<-[c:CONTAINS]-(:Prescription)-[:FOUND_IN]->()-[:PART_OF]->(book) "
        "RETURN book.title, herb.name, c.value, c.preparation"
    ) == [
        ["乙书", "桂枝", None, None],
        ["乙书", "甘草", None, None],
        ["甲书", "桂枝", 3.0, "去皮"],
        ["甲书", "芍药", 3.0, None],
    ]


def test_concepts_have_their_parents_and_synonyms(ask):
    assert ask("MATCH (c)-[:IS_A]->(parent) RETURN c.synonyms, parent.name") == [
        [["消渴；病", "DM"], "内分泌病"]
    ]


def test_text_and_meta_leave_only_on_request(output, folder, tmp_path):
    everything = "".join(path.read_text("utf-8") for path in folder.iterdir())
    assert "秘密" not in everything
    assert "张三" not in everything
    export(output, to="neo4j", out=tmp_path, with_text=True, with_meta=True)
    rows = {row["id:ID(Document)"]: row for row in read(tmp_path / "documents.csv")}
    assert rows["n1"]["meta"] == '{"姓名":"张三"}'
    assert rows["n1"]["date:localdatetime"] == "2026-01-02T00:00:00"
    assert rows["n3"]["text"] == f"'{AWKWARD}主诉：\r\n头痛"


def test_no_cell_is_a_formula(folder):
    cells = {c for path in folder.glob("*.csv") for row in read(path) for c in row.values()}
    assert f"'{AWKWARD}" in cells
    assert not [cell for cell in cells if cell.startswith("=")]


def test_the_script_names_every_file_from_any_folder(folder, tmp_path):
    (tmp_path / "neo4j-admin").write_text('#!/bin/sh\npwd; printf "%s\\n" "$@"')
    (tmp_path / "neo4j-admin").chmod(0o700)
    path = {"PATH": f"{tmp_path}:/usr/bin:/bin"}
    lines = subprocess.check_output(["sh", folder / "import.sh"], env=path, text=True).splitlines()
    assert lines[:5] == [str(folder), "database", "import", "full", "neo4j"]
    flagged = ["sh", folder / "import.sh", "--overwrite-destination"]
    assert subprocess.check_output(flagged, env=path, text=True).split()[4:6] == [
        "neo4j",
        flagged[2],
    ]
    named = subprocess.check_output([*flagged[:2], "tcm", "--verbose"], env=path, text=True)
    assert named.split()[4:6] == ["tcm", "--verbose"]
    files = {line.partition("=")[2] for line in lines if line.endswith(".csv")}
    assert files == {path.name for path in folder.glob("*.csv")}


def test_an_edge_counts_all_of_its_evidence_and_lists_three(tmp_path):
    rows = Rows()
    for doc_id in "edcba":
        rows.document(doc_id, "胸痛", patient_id="p")
        rows.entity("胸痛", "symptom", **PRESENT)
        rows.entity("胸", "body_part", **PRESENT)
    export(rows.write(tmp_path / "run"), to="neo4j", out=tmp_path / "graph")
    [fact] = read(tmp_path / "graph" / "has_fact.csv")
    assert fact["count:long"] == "5"
    assert fact["evidence:string[]"] == "a:0:2:symptom;b:0:2:symptom;c:0:2:symptom"


def test_ontologies_that_share_an_id_stay_apart(tmp_path):
    rows = Rows()
    rows.document("d", "人参汤")
    rows.tables["concepts"] = []
    for name, ontology in (("人参", "herbs"), ("人参汤", "formulas")):
        concept = {"concept_id": "7", "concept_name": name, "ontology": ontology}
        rows.tables["concepts"].append(concept)
        rows.entity(name, "x", **concept)
    export(rows.write(tmp_path / "run"), to="neo4j", out=tmp_path / "graph")
    for name, column in (("concepts", "id:ID(Entity)"), ("mentions", ":END_ID(Entity)")):
        ids = [row[column] for row in read(tmp_path / "graph" / f"{name}.csv")]
        assert sorted(ids) == ["formulas:7", "herbs:7"]


def test_the_books_fact_tables_and_a_graph_of_one_book(tmp_path):
    rows = sample_rows()
    rows.document(
        "b3",
        "黄连味苦。一人消渴，黄连一两。",
        profile="tcm",
        title="丙書",
        meta=[("dynasty", "明代")],
    )
    rows.tables["books"].append(
        {"doc_id": "b3", "title": "丙書", "dynasty": "明", "year_from": 1600}
    )
    rows.fact("monographs", rows.entity("黄连", "herb"), name="黄连", flavours=["苦"])
    rows.entity("消渴", "disease")
    herb = rows.entity("黄连", "herb", "一人")
    place = {"doc_id": "b3", "start_char": 5, "end_char": 15}
    rows.tables["cases"].append(place | {"case_id": "c", "visit": 1})
    uses = {"indications": ["消渴"], "indication_origins": ["sentence"]}
    rows.tables["prescriptions"].append(place | uses | {"prescription_id": "p"})
    rows.fact("ingredients", herb, prescription_id="p", grams=37.3)
    options = {"book": ["丙书"], "no_mentions": True}
    export(rows.write(tmp_path / "run"), to="neo4j", out=tmp_path / "graph", **options)
    ask = load(tmp_path / "graph")
    assert ask(
        "MATCH (:Visit)-[:PRESCRIBED]->(p)-[c:CONTAINS]->(herb)<-[:DESCRIBES]-(entry), "
        "(p)-[i:INDICATED_FOR]->(use) RETURN herb.name, c.grams, entry.flavours, use.name, i.origin"
    ) == [["黄连", 37.3, ["苦"], "消渴", "sentence"]]
    assert ask("MATCH (d)-[:PART_OF]->(b) RETURN d.id, b.dynasty, b.year_from") == [
        ["b3", "明", 1600]
    ]
    assert len(ask("MATCH (d:Document) RETURN d.id")) == 1
    assert not (tmp_path / "graph" / "mentions.csv").exists()
