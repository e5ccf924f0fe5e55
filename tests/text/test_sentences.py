import numpy as np

from medner.text.segmentation import as_documents, segment
from medner.text.sentences import unpunctuated_passages, with_breaks

BARE = "太阳病发热汗出恶风脉缓者名为中风宜桂枝汤"


def test_sentences_end_at_marks_and_line_ends():
    batch = segment(as_documents(["咳嗽，发热。头痛？\n无", "腹痛"]))
    expected = ["咳嗽,发热。", "头痛?", "\n", "无\n", "腹痛\n"]
    assert batch.text.terms(batch.sentences).to_pylist() == expected


def test_only_long_bare_prose_of_a_book_is_unpunctuated():
    texts = [
        f"太阳病，发热。{BARE}\n头痛",
        "人参 白术 茯苓 甘草 当归 川芎 白芍 地黄",
        "患者于三天前无明显诱因出现右下腹持续性疼痛",
    ]
    batch = segment(as_documents(texts))
    assert batch.text.terms(unpunctuated_passages(batch)).to_pylist() == [BARE]


def test_breaks_cut_sentences_and_words():
    batch = with_breaks(segment(as_documents(["肺癌", "太阳病发热汗出恶风"])), np.array([5, 6, 6]))
    assert batch.text.terms(batch.sentences).to_pylist() == [
        "肺癌\n",
        "太阳病",
        "发",
        "热汗出恶风\n",
    ]
    assert batch.tcm_sentences.tolist() == [False, True, True, True]
    assert np.isin(batch.sentences.end, batch.words.end).all()
