import json
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medner.exports.export import export
from medner.training.corpora.reading import read_corpus
from tests.exports.outputs import Rows, sample_rows

FILES = {"brat": "", "label-studio": "tasks.json"}


def assert_round_trip(rows, to, folder):
    export(rows.write(folder / "run"), to=to, out=folder / to)
    expected = [
        (
            document["text"],
            sorted(
                (
                    e["start_char"],
                    e["end_char"],
                    e["type"].replace(" ", "_" if to == "brat" else " "),
                )
                for e in rows.tables["entities"]
                if e["doc_id"] == document["doc_id"]
            ),
        )
        for document in rows.tables["documents"]
        if document["text"]
    ]
    examples = read_corpus(folder / to / FILES[to]).examples
    assert sorted((text, sorted(labels)) for text, labels in examples) == sorted(expected)


@pytest.mark.parametrize("to", FILES)
def test_training_reads_them_back_without_moving_an_offset(to, tmp_path):
    assert_round_trip(sample_rows(), to, tmp_path)


@pytest.mark.parametrize("to", FILES)
@settings(derandomize=True, max_examples=4, deadline=None)
@given(st.lists(st.text('头痛𤸷 \t\r\n\u3000\u2028\\n";', max_size=12), min_size=8, max_size=8))
def test_whatever_lies_before_or_inside_an_entity(tmp_path_factory, to, fillers):
    rows = Rows()
    for number, filler in enumerate(fillers):
        rows.document(f"d{number}", f"患者{filler}恶{filler}寒，用黄 、 虫")
        rows.entity("黄 ", "herb")
        rows.entity(" 虫", "herb")
        rows.entity(f"恶{filler}寒", "症状")
    assert_round_trip(rows, to, tmp_path_factory.mktemp("any"))


def test_the_least_confident_come_first(output, tmp_path):
    for to in FILES:
        export(output, to=to, out=tmp_path / to, least_confident=True, limit=2)
    tasks = json.loads((tmp_path / "label-studio" / "tasks.json").read_bytes())
    scores = [(task["data"]["doc_id"], task["predictions"][0]["score"]) for task in tasks]
    assert scores == [("n3", 0.55), ("b1", 0.9)]
    names = sorted(path.name for path in tmp_path.glob("brat/*.txt"))
    assert names == ["0000001-n3.txt", "0000002-b1.txt"]


def test_the_interface_offers_every_label(tmp_path):
    rows = Rows()
    rows.document("d", "头痛")
    rows.entity("头痛", 'a"<b>')
    export(rows.write(tmp_path / "run"), to="label-studio", out=tmp_path)
    labels = ElementTree.parse(tmp_path / "config.xml").iter("Label")
    assert [label.get("value") for label in labels] == ['a"<b>']
