import random

import jieba
import numpy as np
import pytest

from medner.errors import UsageError
from medner.folding import fold, fold_terms
from medner.spans import Spans
from medner.text.segmentation import as_documents, segment
from medner.text.words import Segmenter, modern_segmenter, package_folder, read_dictionary
from medner.training.language_model import arpa_lines

MODERN = "患者三天前无明显诱因出现右下腹持续性疼痛伴恶心呕吐查体腹肌紧张给予头孢曲松静脉滴注后好转"
CLASSICAL = "是故圣人不治已病治未病不治已乱治未乱此之谓也夫病已成而后药之譬犹渴而穿井不亦晚乎"


def cut(segmenter, string):
    text = fold([string])
    starts = np.zeros(len(text), np.bool_)
    segmenter.mark_starts(text.codes, text.documents, starts)
    return text.terms(Spans.between(np.flatnonzero(starts))).to_pylist()


def words(text, **options):
    batch = segment(as_documents([text]), **options)
    return batch.text.mentions(batch.words).to_pylist()[:-1]


def samples(dictionary, sentence):
    """The sentence, and runs of random dictionary words, which are full of ambiguous joins."""
    common = dictionary[0].take(np.argsort(-dictionary[1], kind="stable")[:3000])
    pairs = zip(common.to_pylist(), fold_terms(common).to_pylist(), strict=True)
    plain = [word for word, folded in pairs if word == folded]
    draw = random.Random(0)
    return [sentence, *("".join(draw.choices(plain, k=12)) for _ in range(200))]


def test_modern_words_are_jiebas(tmp_path):
    tokenizer = jieba.Tokenizer()
    tokenizer.tmp_dir = tmp_path
    dictionary = read_dictionary(package_folder("jieba") / "dict.txt", delimiter=" ")
    for sample in ["予120MG,每日2次。", *samples(dictionary, MODERN)]:
        assert cut(modern_segmenter(), sample) == tokenizer.lcut(sample, HMM=False)


def test_with_its_dictionary_alone_classical_words_are_jiayans():
    jiayan = pytest.importorskip("jiayan")
    path = package_folder("jiayan") / "data" / "dict.txt"
    # Its constructor would write a cache into site-packages.
    tokenizer = object.__new__(jiayan.WordNgramTokenizer)
    tokenizer.PREFIX, tokenizer.total = tokenizer.gen_prefix_dict(path)
    dictionary = read_dictionary(path, delimiter=",")
    segmenter = Segmenter(*dictionary)
    for sample in samples(dictionary, CLASSICAL):
        assert cut(segmenter, sample) == list(tokenizer.tokenize(sample))


def test_the_mined_lexicon_keeps_tcm_words_whole():
    assert words("反惡 \r\n寒者，桂枝湯加茯苓") == [
        "反",
        "惡 \r\n寒",
        "者",
        "，",
        "桂枝湯",
        "加",
        "茯苓",
    ]


def test_jiayans_hmm_keeps_spaces_and_rare_characters_in_place(tmp_path):
    pytest.importorskip("kenlm")
    draw = random.Random(0)
    vocabulary = ["恶寒", "桂枝", "呕吐", *CLASSICAL, *MODERN]
    corpus = fold(["".join(draw.choices(vocabulary, k=5000))])
    model = tmp_path / "characters.arpa"
    model.write_text("".join(arpa_lines(corpus.codes)), "utf-8")
    found = words("惡 \r\n寒而嘔吐，  䗪𤸷，桂枝", profile="tcm", language_model=model)
    assert found == ["惡 \r\n寒", "而", "嘔吐", "，", " ", " ", "䗪", "𤸷", "，", "桂枝"]


def test_a_file_that_is_no_language_model_is_refused_unquoted(tmp_path):
    pytest.importorskip("kenlm")
    (tmp_path / "note.txt").write_text("患者张三\n" * 50, "utf-8")
    with pytest.raises(UsageError, match="medner embed") as error:
        words("太阳病，无汗而喘", language_model=tmp_path / "note.txt")
    assert "张三" not in str(error.value)
