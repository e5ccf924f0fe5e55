import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medner.errors import UsageError
from medner.training.corpora.reading import read_corpus

TEXT = "𤸷主诉：\r\n头痛三天"
HEADACHE = [(TEXT, [(6, 8, "症状")])]


@pytest.fixture
def read(tmp_path):
    def read(content, name="gold.txt", encoding="utf-8"):
        content = content if isinstance(content, str) else json.dumps(content, indent=1)
        (tmp_path / name).write_bytes(content.encode(encoding))
        return read_corpus(tmp_path / name).examples

    return read


def task(start, end, key="annotations", **answer):
    value = {"start": start, "end": end, "text": "头痛", "labels": ["症状"]}
    result = [{"type": "labels", "value": value}, {"type": "relation", "from_id": "a"}]
    return {"data": {"text": TEXT}, key: [{"result": result, **answer}]}


RECORDS = {
    "ours": {"text": TEXT, "entities": [{"start": 6, "end": 8, "label": "症状"}]},
    "yidu": {
        "originalText": TEXT,
        "entities": [{"start_pos": 6, "end_pos": 8, "label_type": "症状", "overlap": 0}],
    },
    "cmeee 1": {
        "text": TEXT,
        "entities": [{"start_idx": 6, "end_idx": 7, "type": "症状", "entity": "头痛"}],
    },
    "cmeee 2": {
        "text": TEXT,
        "entities": [{"start_idx": 6, "end_idx": 8, "type": "症状", "entity": "头痛"}],
    },
    "doccano": {"id": 1, "text": TEXT, "label": [[6, 8, "症状"]], "Comments": []},
    "older doccano": {"id": 1, "data": TEXT, "label": [[6, 8, "症状"]]},
    "doccano with relations": {
        "text": TEXT,
        "entities": [{"id": 4, "start_offset": 6, "end_offset": 8, "label": "症状"}],
        "relations": [],
    },
    "label studio in UTF-16": task(7, 9),
    "label studio in code points": task(6, 8),
    "label studio, CR LF as one": task(5, 7),
    "label studio's predictions": task(7, 9, "predictions"),
    "label studio's JSON-MIN": {
        "text": TEXT,
        "ner": [{"start": 7, "end": 9, "text": "头痛", "labels": ["症状"]}],
    },
}


@pytest.mark.parametrize("name", RECORDS)
def test_each_json_format_as_an_array_and_as_lines(read, name):
    assert read([RECORDS[name]]) == HEADACHE
    assert read(f"{json.dumps(RECORDS[name])}\r\n\r\n" * 2) == HEADACHE * 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gb18030", "utf-16"])
def test_other_encodings(read, encoding):
    assert read(json.dumps(RECORDS["yidu"], ensure_ascii=False), encoding=encoding) == HEADACHE


@pytest.mark.parametrize(
    "tags",
    [
        "O B-x I-x I-x B-x",
        "O B-x I-x E-x S-x",
        "O B-x M-x E-x S-x",
        "O B-x I-x L-x U-x",
        "O I-x I-x I-x B-x",
        "O x-B x-I x-I x-B",
        "o b_x i_x i_x b_x",
    ],
)
@pytest.mark.parametrize("separator", [" ", "\t", " n "])
def test_tag_schemes(read, tags, separator):
    lines = [f"{c}{separator}{tag}\r\n" for c, tag in zip("伴上腹痛咳", tags.split(), strict=True)]
    content = f"-DOCSTART- O\n\n{''.join(lines)}\n\n好 O"
    assert read(content) == [("伴上腹痛咳", [(1, 4, "x"), (4, 5, "x")]), ("好", [])]


def test_columns_keep_spaces_and_brackets(read):
    assert read("[ O\n{ O\n  O\n\u3000 O\n咳 S-x\n") == [("[{ \u3000咳", [(4, 5, "x")])]


def test_columns_of_words(read):
    content = "腹部\tB-body part\nPET\tB-x\nCT\tI-x\n"
    assert read(content) == [("腹部PET CT", [(0, 2, "body part"), (2, 8, "x")])]


@pytest.mark.parametrize(("bom", "span"), [("", "6 8"), ("", "5 7"), ("\ufeff", "7 9")])
def test_brat(tmp_path, caplog, bom, span):
    (tmp_path / "a.txt").write_bytes((bom + TEXT).encode())
    (tmp_path / "a.ann").write_text(
        f"T1\t症状 {span}\t头痛\r\nA1\tabsent T1\n#1\tNote T1\tx\n", "utf-8"
    )
    (tmp_path / "unseen.txt").write_text("咳嗽", "utf-8")
    assert read_corpus(tmp_path).examples == HEADACHE
    assert "left out 1 texts" in caplog.text


def test_brat_fragments_join_across_a_line_break_only(tmp_path, read, caplog):
    (tmp_path / "a.txt").write_bytes("反恶 \r\n寒者，腹部隐痛".encode())
    content = "T1\tx 1 2;5 6\t恶 寒\nT2\tx 8 9;11 12\t腹 痛\n"
    assert read(content, "a.ann")[0].labels == [(1, 6, "x"), (8, 9, "x"), (11, 12, "x")]
    assert "line 2" in caplog.text


def test_label_studio_never_mixes_predictions_into_annotations(read, caplog):
    tasks = [task(7, 9), task(7, 9, "predictions"), task(7, 9, was_cancelled=True)]
    assert read(tasks) == HEADACHE
    assert "left out 2 tasks" in caplog.text


def test_label_studio_prefers_the_ground_truth(read, caplog):
    twice = task(7, 9, ground_truth=True)
    twice["annotations"].append({"result": []})
    assert read([twice]) == HEADACHE
    assert "several annotations" in caplog.text


GOOD = '{"text": "机密", "entities": []}\n'


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (GOOD + '{"text": "机密", "entities": [[1, 3, "x"]]}', "outside its text"),
        (GOOD + '{"text": "机密", "entities": [[-1, 1, "x"]]}', "outside its text"),
        (GOOD + '{"text": "机密", "entities": [[1, 1, "x"]]}', "empty"),
        (GOOD + '{"text": "机密", "entities": [[0, 1]]}', "no label"),
        (GOOD + '{"text": "机密", "entities": [[0, "机密", "x"]]}', "whole numbers"),
        (GOOD + '{"text": "机密", "entities": ["机密"]}', "whole numbers"),
        (GOOD + '{"text": "机密"}', "no labels"),
        (GOOD + '{"entities": []}', "no text"),
        (GOOD + '{"text": "机密', "not valid JSON"),
        (GOOD + '"机密"', "expected an object"),
        ("[" + GOOD + "," + GOOD, "cut short"),
        (f"[\n{json.dumps(task(1, 3))}]", "words that it quotes"),
        ('[\n{"data": {"text": "机密"}, "annotations": ["机密"]}]', "not a Label Studio task"),
        ("机 O\n密\n", "no label"),
        ("机 O\n密 机密\n", "no label"),
    ],
)
def test_a_fault_names_the_file_and_line_and_quotes_nothing(read, content, cause):
    with pytest.raises(UsageError, match=cause) as error:
        read(content)
    message = str(error.value)
    assert "gold.txt" in message
    assert "line 2" in message
    assert not set(message) & set("机密头痛")


@pytest.mark.parametrize("line", ["T2\tx 7 99\t头痛", "T2\t6 8", "头痛"])
def test_a_fault_in_brat(tmp_path, read, line):
    (tmp_path / "a.txt").write_bytes(TEXT.encode())
    with pytest.raises(UsageError, match=r"a\.ann, line 2"):
        read(f"T1\tx 6 8\t头痛\n{line}\n", "a.ann")


def test_nothing_to_read(tmp_path, read):
    with pytest.raises(UsageError, match="no brat"):
        read_corpus(tmp_path)
    with pytest.raises(UsageError, match="Cannot read"):
        read_corpus(tmp_path / "missing.jsonl")
    with pytest.raises(UsageError, match="no labelled text"):
        read("[]")


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(st.text("咳嗽 𤸷O", min_size=1, max_size=3), st.sampled_from("ab-"))))
def test_any_labelling_survives_bio(tmp_path_factory, pieces):
    text, labels, lines = "患", [], ["患\tO"]
    for piece, label in pieces:
        tags = ["O"] * 3 if label == "-" else [f"{role}-{label}" for role in "BII"]
        lines += map("{}\t{}".format, piece, tags)
        labels += [(len(text), len(text) + len(piece), label)] * (label != "-")
        text += piece
    path = tmp_path_factory.mktemp("bio") / "gold.bio"
    path.write_text("\n".join(lines), "utf-8")
    assert read_corpus(path).examples == [(text, labels)]


@pytest.mark.parametrize(
    "content",
    [
        "1 诉 O\n2 胸 B-sym\n3 闷 I-sym\n4 。 O\n\n1 乏 B-sym\n2 力 I-sym\n",
        "1 诉 O\n2 胸 B-sym\n3 闷 I-sym\n4 。 O\n1 乏 B-sym\n2 力 I-sym\n",
        "sent_id\tword\ttag\n7\t诉\tO\n7\t胸闷\tB-sym\n7\t。\tO\n8\t乏力\tB-sym\n",
        "诉 O\n胸 B-sym\n闷 I-sym\n。 O\n乏 B-sym\n力 I-sym\n",
        '{"text": "诉胸闷。", "label": {"sym": {"胸闷": [[1, 2]]}}}\n'
        '{"text": "乏力", "label": {"sym": {"乏力": [[0, 1]]}}}',
        '[["诉胸闷。", {"entities": [[1, 3, "sym"]]}], ["乏力", {"entities": [[0, 2, "sym"]]}]]',
        '{"classes": ["sym"], "annotations": [["诉胸闷。", {"entities": [[1, 3, "sym"]]}], null,'
        '["乏力", {"entities": [[0, 2, "sym"]]}]]}',
        '{"text": "诉胸闷。", "ents": [{"start": 1, "end": 3, "label": "sym"}]}\n'
        '{"tokens": ["乏", "力"], "ner_tags": ["B-sym", "I-sym"]}',
        "s1  诉  O\ns1  胸  B-sym\ns1  闷  I-sym\ns1  。  O\ns2  乏  B-sym\ns2  力  I-sym\n",
        "诉 胸 闷 。\tO B-sym I-sym O\n乏 力\tB-sym I-sym\n",
        "text_a\tlabel\n诉\2胸\2闷\2。\tO\2B-sym\2I-sym\2O\n乏\2力\tB-sym\2I-sym\n",
    ],
)
def test_numbered_columns_and_other_tools_json(tmp_path, content):
    (tmp_path / "labels").write_text(content, "utf-8")
    examples = read_corpus(tmp_path / "labels").examples
    found = [(text, [text[start:end] for start, end, _ in labels]) for text, labels in examples]
    assert found == [("诉胸闷。", ["胸闷"]), ("乏力", ["乏力"])]


@pytest.mark.parametrize("start", [4, 5])
def test_spans_show_how_a_file_counts_line_ends(tmp_path, start):
    record = {"text": "症状：\r\n胸闷两周", "label": [[start, start + 2, "sym"]]}
    (tmp_path / "a.jsonl").write_text(json.dumps(record))
    [(_, [label])] = read_corpus(tmp_path / "a.jsonl").examples
    assert (label.start, label.end) == (5, 7)


def test_tags_that_are_numbers_are_refused(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"tokens": ["a"], "ner_tags": [1]}')
    with pytest.raises(UsageError, match="numbers for tags"):
        read_corpus(tmp_path / "a.jsonl")


def test_columns_in_a_csv_file_with_the_sentence_on_its_first_line(tmp_path):
    rows = "Sentence #,Word,Tag\nSentence: 1,胸,B-sym\n,闷,I-sym\nSentence: 2,咳,B-sym\n"
    (tmp_path / "a.csv").write_text(rows, "utf-8")
    assert [text for text, _ in read_corpus(tmp_path / "a.csv").examples] == ["胸闷", "咳"]


def test_spans_that_may_count_tokens_are_refused(tmp_path):
    record = {"text": "患者胸闷", "tokens": ["患者", "胸闷"], "entities": [[1, 2, "sym"]]}
    (tmp_path / "a.jsonl").write_text(json.dumps(record))
    with pytest.raises(UsageError, match="tokens or characters"):
        read_corpus(tmp_path / "a.jsonl")
