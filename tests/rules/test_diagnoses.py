"""Lists of diagnoses. No entity is marked unless it matters, since a tagger may miss any."""

import time
from dataclasses import replace

import pytest

from medner.extractor import shared_extractor
from medner.settings import Settings
from medner.text.note_sections import Headings, add_note_sections
from tests.helpers import marked_batch, to_tables


def diagnoses(*texts):
    extractor = shared_extractor(Settings(device="cpu"))
    batch = add_note_sections(marked_batch(*texts), Headings(extractor.rules["headings"].lists))
    batch = replace(batch, matches=extractor.ontology.match(batch.text))
    return to_tables(batch)["diagnoses"].to_pylist()


def cells(text, *columns):
    return [" ".join(str(row[column]) for column in columns) for row in diagnoses(text)]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (
            "入院诊断：1.胃溃疡2.2型糖尿病3.高血压病2级 高危组。给予抑酸。",
            "胃溃疡 2型糖尿病 高血压病",
        ),
        ("初步诊断：①肺炎②2型糖尿病③痛风", "肺炎 2型糖尿病 痛风"),
        ("出院诊断：\n1、肺炎\n2、星云热\n出院医嘱：\n1、休息", "肺炎 星云热"),
        ("【出院诊断】\n（一）肺炎\n（二）贫血\n", "肺炎 贫血"),
        ("初 步 诊 断：肺炎 贫血 低钾血症", "肺炎 贫血 低钾血症"),
        ("印象：脂肪肝；胆囊结石。建议复查。", "脂肪肝 胆囊结石"),
        ("入院诊断为胆囊炎，予以抗感染。", "胆囊炎"),
        ("诊断：左肺癌伴左肺不张", "左肺癌 左肺不张"),
        ("诊断：1.头晕待查-贫血", "头晕 贫血"),
        ("病理诊断：（胃角）胃黏膜，呈慢性萎缩性胃炎。", "慢性萎缩性胃炎"),
        ("术后诊断：同术前。", ""),
        ("诊断：低钠、低钾低氯血症", "低钠 低钾 低氯血症"),
        ("诊断：1.脑外伤①脑震荡②头皮血肿2.气胸3.贫血", "脑外伤 脑震荡 头皮血肿 气胸 贫血"),
        ("诊断：1.孕1产0孕38周 2.妊娠合并贫血", "孕1产0孕38周 妊娠合并贫血"),
        ("死亡诊断：肺炎\n死亡原因：呼吸衰竭", "肺炎"),
        ("诊断：肺栓塞不能排除", "肺栓塞"),
        ("其母3年前诊断：乳腺癌。", ""),
        ("诊断：CKD stage 3", "CKD"),
        ("诊断：{CAD|disease} with {CHF|disease}", "CAD CHF"),
        ("诊断：伴有幻觉的抑郁发作", "伴有幻觉的抑郁发作"),
        ("诊断：胃溃疡伴出血，肺炎伴感染性休克", "胃溃疡伴出血 肺炎 感染性休克"),
        ("诊断：主动脉夹层Stanford A型", "主动脉夹层"),
        ("诊断：胃癌肝转移", "胃癌 肝转移"),
        ("诊断：冠心病 心律失常-房颤 心功能Ⅲ级", "冠心病 心律失常 房颤"),
        ("诊断：冠心病不稳定型心绞痛", "冠心病 不稳定型心绞痛"),
        ("诊断：面部、左手皮肤裂伤", "面部、左手皮肤裂伤"),
        ("诊断：1.腰3、4椎体骨折 2.贫血", "腰3、4椎体骨折 贫血"),
        ("中医诊断：咳嗽病（风寒袭肺证）", "咳嗽病 风寒袭肺证"),
        ("病理诊断：（胃体）腺癌，侵及肌层，切缘未见癌。", "(胃体)腺癌"),
        ("诊断：1.肺炎。给予1.头孢曲松 2.氨溴索。", "肺炎"),
        ("鉴别诊断：1.肺结核 2.肺癌", ""),
        ("诊断依据：咳嗽，肺炎。曾被诊断为哮喘。", ""),
        ("超声诊断：肝胆未见异常。", ""),
    ],
)
def test_each_single_diagnosis_is_a_row(text, names):
    assert cells(text, "name") == names.split()


def test_a_part_of_a_list_has_the_kind_of_its_heading():
    text = "入院诊断：中医诊断：胸痹 西医诊断：冠心病\n"
    text += "出院诊断：心绞痛\n病理诊断：肺腺癌\n补充诊断：贫血"
    assert cells(text, "kind") == ["tcm", "admission", "discharge", "pathology", "other"]
    text = "入院诊断：\n中医：不寐病\n西医：失眠症"
    assert cells(text, "name", "kind") == ["不寐病 tcm", "失眠症 admission"]


def test_doubt_rank_and_code():
    text = "初步诊断：1.右肺下叶癌？2.心房颤动伴心力衰竭 3.发热待查 4.肺结核待排"
    text += " 5.肺栓塞（已排除） 6.慢阻肺伴急性加重"
    assert cells(text, "rank", "assertion", "code") == [
        "1 possible C34.3",
        "2 present I48.9",
        "2 present I50.9",
        "3 present None",
        "4 possible A16.2",
        "5 absent I26.9",
        "6 present J44.1",
    ]


def test_a_complication_of_diabetes_has_the_type_in_its_list():
    assert cells("诊断：2型糖尿病 糖尿病肾病", "code") == ["E11", "E11.2"]
    assert cells("诊断：糖尿病肾病", "code") == ["E14.2"]
    assert cells("诊断：2型糖尿病 双眼糖尿病视网膜病变", "code") == ["E11", "E11.3"]


def test_only_a_tumour_keeps_its_code_after_an_operation():
    assert cells("诊断：阑尾炎术后，直肠癌术后", "code") == ["Z98.8", "C20"]


def test_a_row_cites_its_words_and_its_entity():
    first, second = diagnoses("诊断：1.{肺炎|disease} 2.星云热")
    assert (first["start_char"], first["end_char"]) == (5, 7)
    assert first["entity_id"].endswith("5:7:disease")
    assert second["entity_id"] is None


def test_a_list_ends_with_its_document():
    rows = diagnoses("入院诊断：", "肺炎", "西医诊断：贫血")
    assert [(row["name"], row["kind"]) for row in rows] == [("贫血", "other")]


@pytest.mark.parametrize("filler", ["肺炎 ", "1.", "(", "III", "诊断：", "癌", "- "])
def test_time_is_linear(filler):
    diagnoses("诊断：肺炎")
    started = time.process_time()
    diagnoses("诊断：" + filler * 10_000)
    assert time.process_time() - started < 3
