import numpy as np
import pytest

from medner.spans import Spans
from medner.text.segmentation import as_documents, segment
from tests.text.books.helpers import book, view

HERBS = "黄芩（二两） 黄连（酒洗） 大黄（煨） 神曲（炒） 人参 白术 橘皮（各一两）"
PROSE = "凡人饮食不节，起居不时，则脾胃受伤而诸病生焉，治之者当先察其虚实寒热之所在"


def test_a_symptom_across_a_wrap_is_one_term():
    text = book("反恶 \r\n寒者").text
    symptom = Spans(np.array([1]), np.array([3]))
    assert text.terms(symptom).to_pylist() == ["恶寒"]
    assert text.mentions(symptom).to_pylist() == ["恶 \r\n寒"]


@pytest.mark.parametrize(
    "source",
    [
        f"{PROSE} \n而后用药。",
        f"{PROSE} \n。",
        f"{PROSE} \n而 \n后用药，则愈。",
        "太阳病，反恶 \n寒者，虚故也，芍药甘草附子汤主之。",
        f"{HERBS} 枳 \n实（麸炒）",
        f"{HERBS} 麦门 \n冬（去心）",
        f"{HERBS} 麝香 \n一分 朱砂",
        "芎 （二两） 茯 \n神（二两）",
        "黄芩山 \n茱萸（各一两）",
        "附子（半 \n两，去皮） 干姜",
        "\n".join([PROSE] * 3 + ["而已。"]),
    ],
)
def test_wraps_are_joined(source):
    assert "\n" not in view(source)


@pytest.mark.parametrize(
    "source",
    [
        f"{PROSE}。 \n又方治之。",
        f"{HERBS} \n上七味，为末。",
        f"{HERBS} 甘草 \n生姜 大枣",
        f"{HERBS} 甘草 \n上为细末。",
        f"{HERBS} 陈皮 \n胡（四六） 口渴引饮。",
        f"{HERBS} 桃仁 \n黄（吴江，四十岁） 心痛。",
        "桂枝汤方 \n桂枝（三两）",
        "舌红苔黄\n脉弦数",
        "主诉：头痛三天，加重 \n现病史：头痛",
        f"<篇名>{PROSE}\n而后用药。",
    ],
)
def test_real_line_ends_stay(source):
    assert view(source).count("\n") == 1


def test_a_note_keeps_every_line_end_and_space():
    assert segment(as_documents(["反恶 \r\n寒者"]), profile="emr").text.string == "反恶 \n寒者\n"
