import json

from medner.cli.main import main


def test_json_lines_hold_the_users_concepts_alone(tmp_path, capsys):
    terms, table = tmp_path / "terms.txt", tmp_path / "icd.csv"
    terms.write_text("左肾囊肿\r\n\r\n肾脓肿\r\n头痛\r\n", "gb18030")
    table.write_text("N28.101,肾囊肿\nJ45.9,哮喘\n", "utf-8")
    assert main(["link", str(terms), "--ontology", str(table), "--json"]) == 0
    sure, unsure, absent = map(json.loads, capsys.readouterr().out.splitlines())
    cyst = {"concept_id": "N28.101", "concept_name": "肾囊肿", "score": 0.95}
    assert sure == {"term": "左肾囊肿", **cyst, "candidates": [cyst]}
    assert (unsure["concept_id"], unsure["score"]) == (None, None)
    assert unsure["candidates"][0]["concept_id"] == "N28.101"
    assert absent["candidates"] == []


def test_plain_output_links_to_the_starter(tmp_path, capsys):
    terms = tmp_path / "terms.txt"
    terms.write_text("COPD\n星云\n", "utf-8")
    assert main(["link", str(terms)]) == 0
    assert capsys.readouterr().out == "COPD\tICD10:J44.9\t慢性阻塞性肺疾病\t1.0\n星云\t\t\t\n"


def test_a_missing_list_is_a_wrong_call(tmp_path, capsys):
    assert main(["link", str(tmp_path / "gone.txt")]) == 2
    assert "gone.txt" in capsys.readouterr().err
