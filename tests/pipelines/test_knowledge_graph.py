import shutil
import subprocess
import sys
from pathlib import Path

from medner.cli.main import main
from tests.exports.cypher import load

PROGRAM = Path(__file__).parents[2] / "pipelines" / "knowledge_graph.py"


def test_from_a_book_to_a_graph_that_answers(tmp_path):
    book = tmp_path / "方书.txt"
    book.write_text(
        "书名：方书\n朝代：汉\n<篇名>桂枝汤\n内容：桂枝（三两） 甘草（二两）\n", "utf-8"
    )
    assert main(["run", str(book), "--out", str(tmp_path / "classics"), "--workers", "1"]) == 0
    config = shutil.copy(PROGRAM.with_suffix(".toml"), tmp_path)
    subprocess.run([sys.executable, PROGRAM, config], check=True)

    assert load(tmp_path / "graph" / "neo4j")(
        "MATCH (herb)<-[c:CONTAINS]-(p:Prescription)-[:FOUND_IN]->()-[:PART_OF]->(book) "
        "RETURN book.title, p.name, herb.name, c.value"
    ) == [["方书", "桂枝汤", "桂枝", 3.0], ["方书", "桂枝汤", "甘草", 2.0]]
    assert '"桂枝汤"@zh' in (tmp_path / "graph" / "classics.ttl").read_text("utf-8")
