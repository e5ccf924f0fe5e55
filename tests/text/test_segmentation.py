import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medner.text.segmentation import as_documents, segment
from tests.helpers import to_tables

PIECES = [
    *(
        "<目录>",
        "<篇名>",
        "属性：",
        "书名：甲\n",
        "作者：乙\n",
        "\\x",
        "\\r图\\p1.bmp\\r",
        "KT ",
        "1．",
    ),
    *(
        "<pb:a_1a>",
        "¶",
        "&KR0008;",
        "#+TITLE: ",
        "(各二/兩)",
        "卷一",
        "太陽病第一",
        "桂枝湯方",
        "序",
    ),
    *("\n", "\r\n", " \n", " ", "\u3000", "（", "）", "，", "。", "黄", "瘰", "香港脚", "CT示肺炎"),
    "太阳病发热汗出恶风脉缓者名为中风宜桂枝汤",
]
TEXTS = st.lists(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), max_size=4)


def described(texts, profile):
    """What segmenting finds, document by document."""
    batch = segment(as_documents(texts), profile=profile)
    tables = to_tables(batch, words=True)
    return [
        [
            table.filter(pa.compute.field("doc_id") == str(row)).drop_columns("doc_id").to_pylist()
            for table in (tables["documents"], tables["sections"], tables["words"])
        ]
        + [batch.tcm_sentences[batch.text.document_of(batch.sentences.start) == row].tolist()]
        for row in range(len(texts))
    ]


@pytest.mark.parametrize("profile", ["auto", "tcm"])
@settings(derandomize=True, deadline=None, max_examples=150)
@given(texts=TEXTS)
def test_results_do_not_depend_on_the_batch(texts, profile):
    assert described(texts, profile) == [described([text], profile)[0] for text in texts]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(TEXTS)
def test_any_markup_gives_sound_spans_and_a_row_that_segments_to_itself(texts):
    batch = segment(as_documents(texts), profile="tcm")
    text, sections = batch.text, batch.sections.source_spans
    for spans in (batch.sentences, batch.words):
        assert spans.positions().tolist() == list(range(len(text)))
    assert np.isin(batch.sentences.end, batch.words.end).all()
    assert (text.codes[text.documents.end - 1] == ord("\n")).all()
    assert (sections.length > 0).all()
    assert (sections.start[1:] >= sections.end[:-1]).all()
    assert segment(batch.documents, profile="tcm").documents.equals(batch.documents)


def test_a_records_own_title_and_fields_stand():
    documents = as_documents(["书名：甲\n作者：乙\n朝代：清\n太阳病"])
    own = documents.to_pylist()[0] | {"title": "丙", "meta": [("author", "丁")]}
    (row,) = segment(pa.Table.from_pylist([own], documents.schema)).documents.to_pylist()
    assert (row["title"], row["meta"]) == ("丙", [("author", "丁"), ("dynasty", "清")])
