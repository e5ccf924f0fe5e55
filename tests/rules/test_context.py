import pytest

from medner.rules.roles import Role
from tests.rules.meaning import entities_of

ASSERTIONS = {
    "否认{高血压|disease}、{糖尿病|disease}，但有{咳嗽|symptom}。": "absent absent present",
    "无明显诱因出现{发热|symptom}": "present",
    "无明显{诱因|cause}{发热|symptom}": "present present",
    "{四肢无力|symptom}伴{头晕|symptom}": "present present",
    "四肢无力、{头晕|symptom}": "present",
    "{非霍奇金淋巴瘤|disease}、{未分化癌|disease}": "present present",
    "不排除{肺炎|disease}": "possible",
    "{肺癌|disease}？": "possible",
    "{肺结核|disease}待排": "possible",
    "如出现{胸痛|symptom}，及时就诊": "conditional",
    "{压痛|exam}（-）": "absent",
    "{移动性浊音|exam}阴性": "absent",
    "{哮喘|disease}：- {痛风|disease}：+ {肝炎|disease}史：——": "absent present absent",
    "{肺癌|disease} - 术后，{哮喘|disease} -": "present absent",
    "{恶心|symptom}{呕吐|symptom}：0级，{腹泻|symptom}10次": "absent absent present",
    "{糖尿病足|disease}0级，{肌力|exam}0级": "present present",
    # Lists, and where they end
    "无{压痛|exam}，{反跳痛|exam}及{肌紧张|exam}，{腹胀|symptom}": "absent absent absent present",
    "无{恶心|symptom}，{呕吐|symptom}。": "absent absent",
    "无{发热|symptom}，{咳嗽|symptom}。": "absent absent",
    "无{发热|symptom}，{胸痛|symptom}，{腹泻|symptom}，无异常": "absent absent absent",
    "无{发热|symptom}，{纳差|symptom}。": "absent present",
    "无{发热|symptom}，{咳嗽|symptom}，夜间为著": "absent present",
    "无{咳嗽|symptom}，{咳痰|symptom}三天": "absent present",
    "无{发热|symptom}，{咳嗽|symptom}、{咳痰|symptom}等症状好转": "absent present present",
    "否认{糖尿病|disease}，{高血压|disease}病等病史": "absent absent",
    "无{胸闷|symptom}、濒死感、{大汗|symptom}": "absent absent",
    "无意识障碍、{抽搐|symptom}": "absent",
    "无{头痛|symptom}、伴{恶心|symptom}": "absent present",
    "否认近期有{咳嗽|symptom}": "absent",
    "无{发热|symptom}、{咳嗽|symptom}较前减轻": "absent present",
    "无{发热|symptom} {咳嗽|symptom}三天": "absent present",
    "{腹痛|symptom}(无放射){腹泻|symptom}": "present present",
    "未见大于1.5cm的{结节|symptom}": "absent",
    "无{水肿|symptom}.{咳嗽|symptom}": "absent present",
    "未见异常 {胸部CT|imaging}": "present",
    "无{发热|symptom}既往史：{哮喘|disease}": "absent present",
    # Cues that look back
    "{巴氏征|exam}、{克氏征|exam}均阴性": "absent absent",
    "{压痛|exam}(+)、{反跳痛|exam}(-)": "present absent",
    "{乳腺癌|disease}受体阴性": "present",
    "{水肿|symptom}：无；{咳嗽|symptom}无明显缓解": "absent present",
    "{皮疹|symptom}已消失，{咳嗽|symptom}未完全消失": "absent present",
    "{高血压|disease}、{肺癌|disease}？": "present possible",
    "{肺炎|disease}或{肺结核|disease}可能": "possible possible",
    "{咳嗽|symptom}可能与{反流|disease}有关": "present possible",
    "{发热|symptom}待查，{肺炎|disease}待查": "present possible",
    "考虑：1.{肺炎|disease} 2.{肺癌|disease}": "possible possible",
    "1.考虑{肺炎|disease} 2.{脂肪肝|disease}": "possible present",
    "{肺炎|disease}、{肺结核|disease}可能。": "possible possible",
    "有{出血|symptom}、副损伤、{感染|disease}可能": "possible possible",
    "{高血压|disease}，{肺炎|disease}可能": "present possible",
    "{高血压|disease}、{肺结核|disease}待排": "present possible",
    "{梅毒|disease}、{艾滋病|disease}筛查阴性": "absent absent",
    # Forms
    "{高血压|disease}：无  {糖尿病|disease}：有  {冠心病|disease}：否": "absent present absent",
    "吸烟史：无 {糖尿病|disease}：有": "present",
    "吸烟：无 {糖尿病|disease}10年": "present",
    "{高血压|disease} 无 {糖尿病|disease} 有 {冠心病|disease} 无": "absent present absent",
    "{发热|symptom}：无{咳嗽|symptom}：有{腹泻|symptom}：无": "absent present absent",
    "是否有{高血压|disease}：否 是否有{糖尿病|disease}：是": "absent present",
    "术中见：无{腹水|symptom}": "absent",
    "心脏：未闻及 {杂音|exam}": "absent",
    "无{发热|symptom} 有 {咳嗽|symptom}": "absent present",
    # Risks
    "随时有{心跳骤停|disease}、{脑疝|disease}可能。": "conditional conditional",
    "术后并发症包括{感染|disease}、假体松动、{肺栓塞|disease}。": "conditional conditional",
    "预防{深静脉血栓|disease}": "conditional",
    "有{出血|symptom}、{感染|disease}、吻合口瘘等风险": "conditional conditional",
    "{高血压|disease}增加{卒中|disease}风险": "present conditional",
    "有{肺结核|disease}接触史": "conditional",
    # Line ends
    "否认{肝炎|disease}、\r\n{结核|disease}病史。": "absent absent",
    "{肺炎|disease}、 \n{肺结核|disease}可能": "possible possible",
    "否认{肝炎|disease}\n{咳嗽|symptom}": "absent present",
    # Therapies
    "{青霉素|drug}皮试阴性，予{青霉素|drug}": "absent present",
    "{头孢|drug}皮试：阳性": "conditional",
    "如{发热|symptom}可口服{布洛芬|drug}": "conditional conditional",
    "精神可，口服{布洛芬|drug}": "present",
    "未行{化疗|treatment}": "absent",
    "因{胃癌|disease}拒绝{胃切除术|procedure}": "present absent",
    "未予重视{头痛|symptom}加重": "present",
    "无{化疗|treatment}禁忌": "present",
    "对{青霉素|drug}、{头孢|drug}类药物过敏": "conditional conditional",
    "{青霉素|drug}{过敏|symptom}": "conditional present",
    "否认{青霉素|drug}过敏史": "absent",
    "过敏史：{磺胺|drug}": "conditional",
    "转外科评估{肺移植|procedure}，有时需{布洛芬|drug}": "possible present",
    "建议{冠脉造影|procedure}，必要时{支架植入术|procedure}": "possible conditional",
    "予{肝素|drug}预防{血栓|disease}及{补液|treatment}": "present conditional present",
    "鉴别诊断：{肺结核|disease}，多有{盗汗|symptom}，无{咯血|symptom}": "possible possible absent",
    # Answers and ticks
    "{高血压|disease}【否】{糖尿病|disease}【是】": "absent present",
    "{高血压|disease}(×) {糖尿病|disease}(√) {哮喘|disease}[-]": "absent present absent",
    "{高血压|disease}：不详；{哮喘|disease}：否认；{结核|disease}：未见": "possible absent absent",
    "{咳嗽|symptom}：无{咳嗽|symptom}": "absent",
    "{咳嗽|symptom}:无,{发热|symptom}:有": "absent present",
    "{移动性浊音|exam}-，{冠心病|disease}-{心绞痛|disease}": "absent present present",
    # Phrases parted by spaces, and denials of a quality
    "无{脓肿|symptom} 小肠镜 {溃疡|symptom}": "absent present",
    "未见{积气|symptom} 诊断{骨髓炎|disease}": "absent present",
    "肝内见类圆形无{强化|symptom}{低密度灶|symptom}": "absent present",
    "非{犬吠样咳嗽|symptom}，不带{血丝|symptom}": "absent absent",
    "否认E.{coli感染|disease}、{肺炎|disease}": "absent absent",
    # Gone, ruled out, or still to be
    "原{右侧气胸|disease}已吸收": "absent",
    "{肺炎|disease}可能双侧{胸腔积液|symptom}": "possible present",
    "因{出血|symptom}停止{化疗|treatment}": "present present",
    "{胸水|symptom}较前吸收": "present",
    "外院误诊为{癫痫|disease}": "absent",
    "建议增强CT除外{夹层|disease}": "possible",
    "经增强CT除外{夹层|disease}": "absent",
    "B超提示{肝硬化|disease}可能(具体不详)": "possible",
    # Warnings, teaching and delusions
    "可能发生：\n1.{出血|symptom}，需输血；\n2.{感染|disease}。\n现{发热|symptom}": (
        "conditional conditional present"
    ),
    "可能发生:①{出血|symptom}②{窒息|disease}": "conditional conditional",
    "1.告知{出血|symptom}风险；2.{咳嗽|symptom}": "conditional present",
    "可能损伤输尿管，导致{尿瘘|disease}": "conditional",
    "当心{低血压|disease}，垫高床头防{误吸|disease}": "conditional conditional",
    "已向患者讲解{深静脉血栓|disease}的危害": "conditional",
    "告知患者{肺癌|disease}诊断": "present",
    "交代病情后，患者出现{胸痛|symptom}": "present",
    "患者坚信自己得了{癌症|disease}，{失眠|symptom}": "conditional present",
    "{高血压3级|disease}高危": "present",
    "嘱患者出现{黑便|symptom}、{头晕|symptom}来院": "conditional conditional",
    "出院医嘱：出现{胸痛|symptom}，随诊": "conditional",
    "嘱其卧床后出现{便秘|symptom}": "present",
    "注意{积血|symptom} {感染|disease}": "conditional conditional",
    "嘱卧床，患者出现{便秘|symptom}": "present",
    "出院医嘱：{疼痛|symptom}时口服{布洛芬|drug}": "conditional conditional",
    "{疼痛|symptom}时口服{布洛芬|drug}可缓解": "present present",
    "{呼吸音|exam}消失，{压痛|exam}消失": "present absent",
    "因{气促|symptom}停止": "present",
    "{息肉|disease}可能(见{中等回声|symptom})": "possible present",
    "脊柱无侧弯 右膝{擦伤|symptom}": "present",
    "{预防接种|treatment}史不详，{化疗|treatment}不详": "possible present",
    # English
    "No {胸痛|symptom}, denied {發燒|symptom}": "absent absent",
    "denies {pain|symptom}, {SOB|symptom} or {DOE|symptom}, but {AF|disease}": (
        "absent absent absent present"
    ),
    "{Af|disease}，r/o {NSTEMI|disease}": "present possible",
    "Nodule with {effusion|symptom}": "present",
    # Users' own labels
    "无{发热|症状}、{黄疸|体征项}，未用{激素|药物}": "absent absent absent",
}
CLASSICAL = {
    "太阳病，{无汗|symptom}而{喘|symptom}": "present present",
    "{发热|symptom}而不{渴|symptom}，不{恶寒|symptom}": "present absent absent",
    "{不恶寒|symptom}{反恶热|symptom}": "present present",
    "无{汗|symptom}{恶风|symptom}": "absent present",
    "无{大热|symptom}{口燥渴|symptom}{心烦|symptom}": "absent present present",
    "无{恶寒|symptom}{发热|symptom}": "absent absent",
    "若{脉浮|symptom}，{发热|symptom}者，{小便不利|symptom}": "conditional conditional present",
    "{腰痛|symptom}如{折|symptom}": "present present",
    "不可与{桂枝汤|formula}": "absent",
    "可用{桂枝汤|formula}": "present",
    "上方去{地龙|herb}、{僵蚕|herb}加{黄芩|herb}": "absent absent present",
    "{桂枝|herb}去皮 {芍药|herb}": "present present",
}
SUBJECTS = {
    "父亲患{糖尿病|disease}": "family",
    "由父亲陪同入院，诉{头痛|symptom}": "patient",
    "母亲代诉{腹泻|symptom}两天": "patient",
    "新生儿，其母有{乙肝|disease}，生后出现{黄疸|symptom}": "family patient",
    "其兄生后出现{黄疸|symptom}": "family",
    "其姐患{手足口病|disease}，昨日起出现{皮疹|symptom}": "family patient",
    "同事中有人患{流感|disease}": "family",
    "与丈夫外出时{晕厥|symptom}": "patient",
    "母患{乙肝|disease}，患者现{乏力|symptom}": "family patient",
    "有{高血压|disease}、{冠心病|disease}家族史": "family family",
    "否认{高血压|disease}及家族遗传病史": "patient",
    "供者有{乙肝|disease}": "family",
    "因乳母恚怒患{发热|symptom}，儿患{目痛|symptom}": "family patient",
    "女儿说最近{牙龈出血|symptom}": "patient",
    "父亲患{糖尿病|disease}，3天前出现{头痛|symptom}": "family patient",
    "女儿反映：父亲常{迷路|symptom}": "patient",
    "mother had {DM|disease}": "family",
    "家族史：\n父亲：{胃癌|disease}\n口内：{溃疡|symptom}": "family patient",
    "家族史，{胃癌|disease}，现病史，{头痛|symptom}": "family patient",
    "父母体健，{高血压|disease}病史三年": "patient",
    "家族史：父母体健，否认{糖尿病|disease}。\n查体：{水肿|symptom}": "family patient",
    "家族史：患者否认{肿瘤|disease}。患者{咳嗽|symptom}": "family patient",
}
TIMES = {
    "既往{肺结核|disease}，现{咳嗽|symptom}": "past current",
    "{高血压|disease}、{糖尿病|disease}病史十年": "past past",
    "3年前出现{头晕|symptom}，行{颈动脉支架术|procedure}": "current past",
    "既往史：{高血压|disease}，口服{硝苯地平|drug}。现病史：{头痛|symptom}": "past current current",
    "停用{华法林|drug}后{血尿|symptom}好转": "past current",
    "结合{肺炎|disease}现病史": "current",
    "随时可能出现{心力衰竭|disease}、死亡": "current",
    "因胃肠不适已停用{西格列汀|drug}": "past",
    "s/p {appendectomy|procedure}": "past",
    "2019年{剖宫产|procedure}1次": "past",
    "3月前行{胃切除术|procedure}，3天前行{胃镜|imaging}": "past current",
    "2016-3-1行{胃切除术|procedure}。2016-9-1复查{CT|imaging}": "past current",
    "5年前开始口服{阿司匹林|drug}": "current",
}
STATUSES = {
    "予{头孢|drug}，未用{激素|drug}": "given withheld",
    "暂停{二甲双胍|drug}，予{胰岛素|drug}": "stopped given",
    "{美托洛尔|drug} 47.5mg qd  05-03 停止\n{阿司匹林|drug} 100mg qd": "stopped given",
    "{培哚普利|drug}因{干咳|symptom}停用": "stopped",
    "{阿司匹林|drug}、{氯吡格雷|drug}已停用，{他汀|drug}续服": "stopped stopped given",
    "予{止血敏|drug}后{出血|symptom}停止": "given",
    "口服{华法林|drug}3年，出现{黑便|symptom}后自行停药": "stopped",
    "口服{华法林|drug}，切勿自行停药": "given",
    "将{头孢|drug}改为{美罗培南|drug}": "stopped given",
    "{美托洛尔|drug}改为每日两次": "given",
    "拟下周行第9周期{化疗|treatment}": "planned",
    "明日行{胆囊切除术|procedure}": "planned",
    "定于2024年7月16日全麻下行{腺样体切除术|procedure}": "planned",
    "遵医嘱口服{华法林|drug}，嘱定期{换药|treatment}": "given planned",
    "考虑{化疗|treatment}。考虑{结石|disease}行{胆囊切除术|procedure}": "planned given",
    "按计划行{化疗|treatment}": "given",
    "完善术前准备后行{胃切除术|procedure}": "given",
    "若复发，再用{利妥昔单抗|drug}": "planned",
    "建议：①{速尿|drug}；②继续{华法林|drug}；③{瓣膜置换术|procedure}": "planned given planned",
    "考虑{化疗|treatment}后骨髓抑制，可能与{顺铂|drug}有关": "given given",
    "原定{胃癌根治术|procedure}因{发热|symptom}取消": "withheld",
    "建议{化疗|treatment}，患者及家属拒绝。": "withheld",
    "行{胃切除术|procedure}，术后拒绝{化疗|treatment}": "given withheld",
    "痰培养示鲍曼不动杆菌，对{美罗培南|drug}耐药": "tested",
    "药敏：{头孢他啶|drug} S，{庆大霉素|drug} R。予{头孢他啶|drug}": "tested tested given",
    "药敏：{头孢|drug} R\n现方案：{亚胺培南|drug}": "tested given",
    "慎用{华法林|drug}，不要自行服用{布洛芬|drug}": "planned withheld",
    "备{输血|treatment}，自备{胰岛素|drug}，应家属要求{止痛|treatment}": "planned given given",
    "根据药敏予{美罗培南|drug}": "given",
    "{吉非替尼|drug}耐药后": "given",
    "藥物過敏：{盤尼西林|drug}、{阿斯匹靈|drug}。": "allergy allergy",
    "否认{青霉素|drug}过敏，{头孢|drug}皮试阴性": "allergy allergy",
    "过敏史：无。今予{头孢|drug}": "given",
}
TAKEN = ("given", "stopped")
SIDES = {
    "{左肾囊肿|disease}、{右肾结石|disease}、{肝囊肿|disease}": ["left", "right", None],
    "{双下肢|body_part}{麻木|symptom}、{疼痛|symptom}": ["both", "both", "both"],
    "左侧{气胸|disease}，{耳鸣|symptom}(右)，Rt {effusion|symptom}": ["left", "right", "right"],
    "右眼{视力|exam}0.8，{左膝关节|body_part}{活动度|exam}": ["right", "left", "left"],
    "{右肺癌伴双肺转移|disease}": ["right"],
    "{左、右肾积水|disease}": ["both"],
    "3cm左右{肿块|symptom}，{左心衰|disease}，{左氧氟沙星|drug}，{双相障碍|disease}": [None] * 4,
}


def labels(marked, column, **options):
    return " ".join(row[column] for row in entities_of(marked, **options))


@pytest.mark.parametrize(("marked", "expected"), ASSERTIONS.items())
def test_assertion(marked, expected):
    assert labels(marked, "assertion") == expected


@pytest.mark.parametrize(("marked", "expected"), CLASSICAL.items())
def test_assertion_in_classical_text(marked, expected):
    assert labels(marked, "assertion", profile="tcm") == expected


@pytest.mark.parametrize(("marked", "expected"), SUBJECTS.items())
def test_subject(marked, expected):
    assert labels(marked, "subject") == expected


@pytest.mark.parametrize(("marked", "expected"), TIMES.items())
def test_temporality(marked, expected):
    assert labels(marked, "temporality") == expected


@pytest.mark.parametrize(("marked", "expected"), STATUSES.items())
def test_the_status_of_a_therapy(marked, expected):
    rows = [row for row in entities_of(marked) if "status" in row]
    assert " ".join(row["status"] for row in rows) == expected
    assert all(row["assertion"] != "present" for row in rows if row["status"] not in TAKEN)


@pytest.mark.parametrize(("marked", "expected"), SIDES.items())
def test_side(marked, expected):
    assert [row["side"] for row in entities_of(marked)] == expected


def test_there_is_no_role_beyond_the_bits_of_an_integer():
    assert max(Role) < 2**63
    with pytest.raises(OverflowError, match="no bit left"):
        Role._generate_next_value_("ONE_TOO_MANY", 1, 63, [])


def test_a_list_does_not_run_into_the_next_document():
    rows = entities_of("否认{肝炎|disease}、", "{咳嗽|symptom}、")
    assert [row["assertion"] for row in rows] == ["absent", "present"]


def test_only_labels_other_than_the_default_keep_a_cue():
    denied, plain = entities_of("家族史：否认{糖尿病|disease}。主诉：{咳嗽|symptom}")
    assert dict(denied["attributes"]) == {
        "assertion_cue": "否认",
        "subject_cue": "家族史",
        "temporality_cue": "家族史",
    }
    assert plain["attributes"] == []


def test_sites_and_degrees_fall_with_their_finding():
    rows = entities_of(
        "无剧烈{{腹|body_part}痛|symptom}，无{头|body_part}{晕|symptom}，{双肺|body_part}正常"
    )
    assert [(row["mention"], row["assertion"]) for row in rows] == [
        *((mention, "absent") for mention in ("剧烈", "腹痛", "腹", "头", "晕")),
        ("双肺", None),
    ]


def test_a_denial_is_cut_off_a_finding_in_a_note():
    rows = entities_of("{无明显发热|symptom}、{咳嗽|symptom}，{无力|symptom}，{无痛性血尿|symptom}")
    assert [(row["mention"], row["assertion"]) for row in rows] == [
        ("发热", "absent"),
        ("咳嗽", "absent"),
        ("无力", "present"),
        ("无痛性血尿", "present"),
    ]
