import pytest

from tests.rules.prescriptions.test_reading import marked_tables, related


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{头痛|symptom}，{发热|symptom}，{桂枝汤|formula}主之。", ["桂枝汤: 头痛 发热"]),
        ("{腹痛|symptom}。{下利|symptom}。宜{理中汤|formula}。", ["理中汤: 腹痛 下利"]),
        ("{咳|symptom}者，难已。若{呕|symptom}者，与{温胆汤|formula}。", ["温胆汤: 呕"]),
        (
            "{渴|symptom}者，{五苓散|formula}主之；{呕|symptom}者，{温胆汤|formula}主之。",
            ["五苓散: 渴", "温胆汤: 呕"],
        ),
        (
            "{理中丸|formula}\n治{霍乱|disease}，{腹痛|symptom}。\n{口渴|symptom}者，{五苓散|formula}主之。",
            ["理中丸: 霍乱 腹痛", "五苓散: 口渴"],
        ),
        (
            "{理中丸|formula}\n{腹痛|symptom}。{口渴|symptom}者忌服。\n{人参|herb}（一两）\n{呕|symptom}加姜。",
            ["理中丸: 腹痛"],
        ),
        ("{理中丸|formula} 方见一卷{霍乱|disease}。", []),
        (
            "或{发热|symptom}"
            + "，日久而其人不自知" * 12
            + "者；或{便秘|symptom}者，通宜{承气汤|formula}。",
            ["承气汤: 发热 便秘"],
        ),
        ("治{口渴|symptom}，用{知母|herb}为末，{蜜|herb}丸，每服十丸。", ["知母: 口渴"]),
        ("{汗出|symptom}者，不可与{麻黄汤|formula}。", []),
        ("{头痛|symptom}一症，{桂枝汤|formula}之义详矣。", []),
        ("{齿痛|symptom}，{合谷|acupoint}主之。", ["合谷: 齿痛"]),
        ("{头痛|symptom}，取{百会|acupoint}、{风池|acupoint}。", ["百会: 头痛", "风池: 头痛"]),
        ("{极泉|acupoint} 在腋下。针三分。主{心痛|symptom}。{干呕|symptom}。", ["极泉: 心痛 干呕"]),
        (
            "既往{胃痛|disease}。\n中医诊断：{感冒|disease} {风寒证|syndrome}\n"
            "治法：解表\n方药：{桂枝汤|formula}加减",
            ["桂枝汤: 感冒 风寒证"],
        ),
        ("{腹胀|symptom}∶{尺泽|acupoint} {阴市|acupoint}", ["尺泽: 腹胀", "阴市: 腹胀"]),
        ("治{鼻衄|symptom}，用{白茅根|herb}捣汁服。", ["白茅根: 鼻衄"]),
        (
            "一男子{咳嗽|symptom}，服{二陈汤|formula}益甚，余用{六味丸|formula}而愈。",
            ["六味丸: 咳嗽"],
        ),
        (
            "一小儿{发热|symptom}，用{小柴胡汤|formula}数剂不应，用{补中益气汤|formula}而愈。",
            ["补中益气汤: 发热"],
        ),
        (
            "{发热|symptom}，宜{小柴胡汤|formula}。如不应，用{白虎汤|formula}。",
            ["小柴胡汤: 发热", "白虎汤: 发热"],
        ),
        ("{发热|symptom}，若误用{麻黄汤|formula}、{葛根汤|formula}，多致不起。", []),
        ("{汗出|symptom}者，{麻黄汤|formula}不可与也。", []),
        ("{久痢|disease}，{乌梅丸|formula}主之，孕妇不可服。", ["乌梅丸: 久痢"]),
        ("{头痛|symptom}，否认{发热|symptom}，予{桂枝汤|formula}。", ["桂枝汤: 头痛"]),
    ],
)
def test_treats(text, expected):
    assert related(marked_tables(text), "treats") == expected


def test_a_relation_says_where_it_is_stated():
    tables = marked_tables(
        "<篇名>{消渴|disease}\n内容：\\x{养中散|formula}\\x 治{口干|symptom}。\n"
        "{人参|herb} {麦冬|herb} {甘草|herb}（各一两）\n上为末。"
    )
    terms = {row["entity_id"]: row["term"] for row in tables["entities"].to_pylist()}
    treats = (row for row in tables["relations"].to_pylist() if row["type"] == "treats")
    origins = {terms[row["tail_id"]]: row["origin"] for row in treats}
    assert origins == {"口干": "sentence", "消渴": "chapter"}
