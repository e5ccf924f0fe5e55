import numpy as np
import pytest

from medner.spans import Spans
from medner.text.segmentation import as_documents, segment

NOTE = (
    "患者两周前劳累后出现胸闷,休息后可以缓解,起病以来没有咳嗽、咳痰及咯血。"
    "既往体健,否认高血压、糖尿病和冠心病等慢性疾病,否认手术史。"
)


def view(text):
    return segment(as_documents([text]), profile="emr").text.string.strip()


@pytest.mark.parametrize("width", range(16, 40))
def test_a_wrapped_note_is_one_line(width):
    wrapped = "\r\n".join(NOTE[at : at + width] for at in range(0, len(NOTE), width))
    assert view(wrapped).replace("。\n", "。") == NOTE


def test_a_page_number_inside_a_sentence_is_left_out():
    assert view("患者两周前劳累后出现胸闷,休息后缓解,病程中无\n\n第 1 页\n\f发热。").endswith(
        "无发热。"
    )


def test_so_is_the_header_that_follows_it():
    wrapped = "某院\n患者两周前劳累后出现胸闷,休息后缓解,病程中无\n第1页\n某院\n发热。"
    assert view(wrapped).endswith("无发热。")


@pytest.mark.parametrize(
    "text",
    [
        "患者两周前劳累后出现胸闷,休息后缓解,无发热\n高血压病史十年。",
        "患者两周前劳累后出现胸闷,休息后缓解,过敏:无\n高血压病史十年。",
        "主诉:劳累后胸闷两周,加重一天,没有发热\n既往史:高血压十年,糖尿病五年,无肝炎\n诊断:冠心病。",
        "1.患者劳累后胸闷两周,加重一天,无发热\n2.高血压十年,糖尿病五年,否认有肝炎\n3.冠心病。",
        "发热 无 咳嗽 有 胸痛 无 咯血 无",
        "患者**,于**医院行**术,肿块2*3*4CM",
        "血糖<3.9,血压>140",
    ],
)
def test_other_line_ends_spaces_and_signs_stay(text):
    assert view(text) == text


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("咳 嗽 两 天 ， 体 温 3 8 . 5 ℃\n无 痰", "咳嗽两天,体温38.5℃\n无痰"),
        ("患者 两 天 前 咳嗽 ， 无 发热 ， BP 120 / 80 。", "患者两天前咳嗽,无发热,BP 120/80。"),
        ("心影正常，未见\n积液。<s>发热</s>", "心影正常,未见积液。"),
        ("咳嗽，未 见咯血，否 认糖尿 病 头晕", "咳嗽,未见咯血,否认糖尿病 头晕"),
        ("有糖尿 病史 头晕", "有糖尿病史 头晕"),
        ("咳嗽两天，无\n发热", "咳嗽两天,无发热"),
        ("## 主诉\n- **咳嗽**两天\n~~发热~~", "主诉\n咳嗽两天"),
        ("**体温**：**38.2**℃", "体温:38.2℃"),
        ("# 化验\n| 项目 | 结果 |\n|---|---|\n| 血钾 | 3.1 |", "化验\n项目 结果\n血钾 3.1"),
        ("否认<b>哮喘</b><br>血糖&lt;3，5×10<sup>9</sup>/L", "否认哮喘\n血糖<3,5×10^9/L"),
        ("无&lt;span style=&quot;a&quot;&gt;痰&lt;/span&gt;&amp;nbsp;37&deg;C", "无痰 37℃"),
        ("巴氏征(&mdash;)，无痰&lt;span style=&quot;font", "巴氏征(—),无痰"),
        ("否认哮喘、\n痛风。", "否认哮喘、痛风。"),
        ("无发热\\r\\n咳嗽\\n头痛", "无发热\n咳嗽\n头痛"),
        ("⻩疸，⻣折，50\uf06dg", "黄疸,骨折,50ΜG"),
    ],
)
def test_spacing_and_markup_are_left_out(text, read):
    assert view(text) == read


def test_a_quote_takes_the_whole_of_an_entity():
    text = segment(as_documents(["无痰", "尿蛋白&plusmn;，37&deg;C"]), profile="emr").text
    spans = Spans(np.array([3, 6, 8]), np.array([7, 7, 11]))
    assert text.mentions(spans).to_pylist() == ["尿蛋白&plusmn;", "&plusmn;", "37&deg;C"]
