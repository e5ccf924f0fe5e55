import pytest

from medner.folding import fold
from medner.text.profiles import find_classical, find_tcm
from medner.text.segmentation import as_documents, segment

CASE_RECORD = (
    "患者，女，45岁。胃脘胀痛三月，嗳气泛酸，舌红苔薄黄，脉弦。"
    "证属肝胃不和，治以疏肝和胃，方用柴胡疏肝散加减：柴胡10g，白芍15g，枳壳10g。"
)
TCM_HOSPITAL_NOTE = [
    ("主诉：反复头晕2年，加重1周。", False),
    ("神志清，双肺呼吸音清，舌红苔黄，心率72次/分。", True),
    ("头颅CT未见异常。", False),
    ("中医诊断：眩晕。", True),
    ("证型：肝阳上亢。", True),
    ("西医诊断：高血压。", False),
    ("予天麻钩藤饮加减，水煎服。", True),
]


def profile(text):
    return segment(as_documents([text])).documents["profile"][0].as_py()


def tcm_passages(text, **options):
    batch = segment(as_documents([text]), **options)
    return batch.text.mentions(batch.sentences[batch.tcm_sentences]).to_pylist()


@pytest.mark.parametrize(
    "text",
    [
        "䗪虫𤸷痹，用桂枝",
        "太阳病，无汗而喘",
        "反恶 \r\n寒者",
        "太陽病發熱汗出惡風",
        "黄 （一两）",
        "<pb:KR3e0007_SBCK_001-1a>¶\n發熱¶",
        "<目录>卷一\n\n<篇名>头痛\n\n属性：头痛。",
        CASE_RECORD,
    ],
)
def test_tcm(text):
    assert profile(text) == "tcm"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "咳",
        "主诉：头痛",
        "肺癌？",
        "四肢无力",
        "患者  咳嗽\u3000伴发热",
        "No fever.",
        CASE_RECORD + "胃镜示浅表性胃炎。",
    ],
)
def test_emr(text):
    assert profile(text) == "emr"


def test_a_tcm_hospitals_note_is_emr_with_tcm_passages():
    note = "".join(sentence for sentence, _ in TCM_HOSPITAL_NOTE)
    assert profile(note) == "emr"
    assert tcm_passages(note) == [sentence for sentence, is_tcm in TCM_HOSPITAL_NOTE if is_tcm]
    assert tcm_passages(note, profile="emr") == []


def test_an_ordinary_note_has_no_tcm_passage():
    assert tcm_passages("患者腹胀3天，口干，小便黄。伸舌居中，脉搏80次/分。予奥美拉唑治疗。") == []


def test_classical_and_modern_are_told_apart():
    text = fold(["太阳病，无汗而喘者，麻黄汤主之。", CASE_RECORD])
    assert find_classical(text, find_tcm(text)).tolist() == [True, False]
