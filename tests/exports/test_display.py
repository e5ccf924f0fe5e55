import re
from xml.etree import ElementTree

import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from medner.exports.display import to_html, to_terminal
from medner.exports.markup import marked_html
from medner.tabulate.registry import SCHEMAS
from tests.exports.outputs import ABSENT, Rows, sample_rows


def tables(rows):
    return {name: pa.Table.from_pylist(own, SCHEMAS[name]) for name, own in rows.tables.items()}


def test_terminal():
    rows = Rows()
    rows.document("0", "无胸痛，\x1b[2J血糖9")
    pain = rows.entity("胸痛", "symptom", **ABSENT)
    rows.relation(pain, "located_in", rows.entity("胸", "body_part"))
    rows.entity("血糖", "lab_test", value_text="9", unit="mmol/L")
    plain, coloured = (to_terminal(tables(rows), colour=colour) for colour in (False, True))
    assert plain.splitlines() == [
        "无胸痛，[2J血糖9",
        "",
        "1-3   胸痛  symptom    absent    胸痛 (OMOP:77670)",
        "1-2   胸    body_part",
        "8-10  血糖  lab_test   9 mmol/L",
        "",
        "胸痛 -located_in-> 胸",
    ]
    assert ";9m痛" in coloured
    assert re.sub(r"\x1b\[[\d;]+m", "", coloured) == plain


def test_a_notebook_gets_marks_and_no_markup_of_the_texts():
    html = to_html(tables(sample_rows()))
    assert 'data-assertion="absent"' in html
    assert "&lt;script&gt;" in html
    assert "<script" not in html


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 7), st.integers(1, 4)), max_size=6))
def test_any_overlap_marks_exactly_each_entitys_characters(spans):
    text = '<头&痛"𤸷>胸闷咳嗽'
    entities = [
        dict.fromkeys(SCHEMAS["entities"].names)
        | {"start_char": s, "end_char": s + size, "type": str(number)}
        for number, (s, size) in enumerate(spans)
    ]
    root = ElementTree.fromstring(f"<p>{marked_html(text, entities)}</p>")
    assert "".join(root.itertext()) == text
    for number, (start, size) in enumerate(spans):
        marks = root.findall(f".//mark[@data-type='{number}']")
        assert "".join("".join(mark.itertext()) for mark in marks) == text[start : start + size]
