import json
import re
from zlib import crc32

import pytest

from medner.errors import UsageError
from medner.training.bundled import labels
from medner.training.bundled.labels import Mention


def test_marks_give_offsets_types_and_statuses():
    passage = labels.from_marks("无[发热|s~]，拟[手术|o?][1]")
    assert passage.text == "无发热，拟手术[1]"
    assert passage.mentions == [
        Mention(1, 3, "symptom", "absent"),
        Mention(5, 7, "procedure", "other"),
    ]


@pytest.mark.parametrize("part", [*labels.PARTS, "identifiers", "identifier_practice"])
def test_no_invented_note_has_a_broken_mark(part):
    notes = labels.invented_notes(part)
    assert notes
    assert [note.source for note in notes if re.search(r"\|\w[~?]?\]", note.text)] == []


def test_no_book_is_in_two_parts():
    rows = [*map(json.loads, (labels.LABELS / "classics.jsonl").read_bytes().splitlines())]
    assert len({row["source"] for row in rows}) == len({(r["source"], r["part"]) for r in rows})


def test_a_passage_is_put_together_from_its_book_and_checked(tmp_path, monkeypatch):
    row = {"source": "book.txt", "encoding": "gb18030", "part": "dev", "pieces": [[0, 1], [3, 4]]}
    row |= {"crc32": crc32("头痛".encode()), "entities": [[0, 2, "symptom"]]}
    (tmp_path / "classics.jsonl").write_text(json.dumps(row))
    monkeypatch.setattr(labels, "LABELS", tmp_path)
    for folder, text in (("same", "头\r\n痛"), ("other", "腹\r\n痛")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "book.txt").write_bytes(text.encode("gb18030"))
    assert [passage.text for passage in labels.classics(tmp_path / "same", "dev")] == ["头痛"]
    with pytest.raises(UsageError, match="not the file that was labelled"):
        labels.classics(tmp_path / "other", "dev")
