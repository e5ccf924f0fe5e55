import pytest

from tests.rules.meaning import entities_of, relations_of

SITES = {
    "{左胸|body_part}{胁肋|body_part}{隐痛|symptom}": ["隐痛>左胸", "隐痛>胁肋"],
    "{{左胸胁肋|body_part}隐痛|symptom}": ["左胸胁肋隐痛>左胸胁肋"],
    "{腰|body_part}及{右腿|body_part}无{胀痛|symptom}": ["胀痛>腰", "胀痛>右腿"],
    "{全腹|body_part}无{压痛|exam}、{反跳痛|exam}": ["压痛>全腹", "反跳痛>全腹"],
    "{腹部|body_part}{疼痛|symptom}、{恶心|symptom}": ["疼痛>腹部"],
    "{下肢|body_part}{麻木|symptom}、{腰部|body_part}{疼痛|symptom}": ["麻木>下肢", "疼痛>腰部"],
    "{疼痛|symptom}位于{右上腹|body_part}": ["疼痛>右上腹"],
    "{右肺上叶|body_part}{腺癌|disease}": ["腺癌>右肺上叶"],
    "{{肺|body_part}炎|disease}": [],
    "{咽|body_part}红{{头|body_part}痛|symptom}": ["头痛>头"],
    "{双肺|body_part}{呼吸音|exam}清，{发热|symptom}": [],
}
DEGREES = {
    "{咳嗽|symptom}不多": ["咳嗽>不多"],
    "{咳嗽不多|symptom}": ["咳嗽不多>不多"],
    "轻度{腹部|body_part}{压痛|exam}": ["压痛>轻度"],
    "{重度贫血|disease}": ["重度贫血>重度"],
    "{头痛|symptom}{要命|degree}": ["头痛>要命"],
    "{轻度|degree}{水肿|symptom}": ["水肿>轻度"],
    "无明显{头痛|symptom}": [],
    "{疼痛|symptom}明显减轻": [],
    "{微小病变|disease}，病情严重": [],
}
THERAPIES = {
    "予{布洛芬|drug}0.3g治疗{头痛|symptom}、{发热|symptom}": ["布洛芬>头痛", "布洛芬>发热"],
    "含服{硝酸甘油|drug}后{胸痛|symptom}缓解": ["硝酸甘油>胸痛"],
    "因{肺炎|disease}给予{头孢|drug}2g、{阿奇霉素|drug}": ["头孢>肺炎", "阿奇霉素>肺炎"],
    "{高血压|disease}病史10年，规律口服{硝苯地平|drug}": ["硝苯地平>高血压"],
    "诊断为{肺炎|disease}、{痛风|disease}，给予{头孢|drug}": [],
    "服用{头孢|drug}后出现{皮疹|symptom}": [],
    "服用{布洛芬|drug}后{头痛|symptom}无缓解": [],
    "未用{布洛芬|drug}治疗{头痛|symptom}": [],
    "因{头痛|symptom}就诊。口服{二甲双胍|drug}": [],
}


@pytest.mark.parametrize(("marked", "expected"), SITES.items())
def test_located_in(marked, expected):
    assert relations_of(marked, "located_in") == expected


@pytest.mark.parametrize(("marked", "expected"), DEGREES.items())
def test_has_degree(marked, expected):
    assert relations_of(marked, "has_degree") == expected


@pytest.mark.parametrize(("marked", "expected"), THERAPIES.items())
def test_treats(marked, expected):
    assert relations_of(marked, "treats") == expected


def test_degrees_are_rule_entities_in_classical_text_too():
    rows = entities_of("微{恶寒|symptom}，{渴|symptom}甚，甚则{喘|symptom}", profile="tcm")
    degrees = [(row["mention"], row["origin"]) for row in rows if row["type"] == "degree"]
    assert degrees == [("微", "rule"), ("甚", "rule")]
