import pytest

from medner.rules.apply import annotate, find
from tests.helpers import marked_batch, to_tables
from tests.rules.meaning import bundled_rules, tables_of

ALLERGIES = {
    "自述对{青霉素|drug}、芒果及粉尘过敏": "青霉素 芒果 粉尘",
    "有“磺胺”类药物过敏史": "磺胺",
    "对头孢类抗生素、对乙酰氨基酚过敏": "头孢类 对乙酰氨基酚",
    "对山药、桃等食物过敏": "山药 桃",
    "海鲜过敏、否认其他药物过敏史": "海鲜 -其他药物",
    "否认食物及药物过敏史": "-食物 -药物",
    "无食物药物过敏史": "-食物 -药物",
    "无手术、外伤、输血及药物过敏史": "-药物",
    "否认高血压、糖尿病、药物过敏史": "-药物",
    "否认药物过敏史及食物过敏史，但对花粉过敏": "-药物 -食物 花粉",
    "否认过敏史": "-None",
    "NKDA": "-None",
    "过敏史：无": "-None",
    "药物过敏史：无 食物过敏史：鸡蛋": "-药物 鸡蛋",
    "过敏史：否认药物过敏史": "-药物",
    "【过敏史】\n青霉素（皮疹）、碘造影剂": "青霉素>皮疹 碘造影剂",
    "藥物過敏：盤尼西林、阿斯匹靈。": "盘尼西林 阿斯匹灵",
    "allergic to penicillin.": "PENICILLIN",
    "对青霉素过敏，表现为全身皮疹、瘙痒": "青霉素>全身皮疹、瘙痒",
    "头孢曲松皮试阳性": "头孢曲松",
    "输注{紫杉醇|drug}10分钟后出现过敏反应": "紫杉醇",
    "对头孢菌素不过敏": "-头孢菌素",
    "对多种药物过敏，如青霉素、链霉素": "青霉素 链霉素",
    "有药物过敏史(青霉素)": "青霉素",
    "有药物过敏史(具体不详)": "药物",
    "过敏史：有(磺胺)": "磺胺",
    "过敏史：青霉素(+)，普鲁卡因(-)": "青霉素 -普鲁卡因",
    "药物过敏史：头孢拉定，皮疹": "头孢拉定>皮疹",
    "予{苯海拉明|drug}防紫杉醇过敏": "",
    "对虾过敏，食后起荨麻疹": "虾>荨麻疹",
    "可疑造影剂过敏": "?造影剂",
    "过敏史不详，予抗过敏治疗，过敏性鼻炎，痛觉过敏，青霉素皮试阴性": "",
    "过敏史：\n个人史：无": "",
    "母亲对青霉素过敏": "",
    "可能出现造影剂过敏，告知药物过敏风险": "",
    "输液顺利，未见过敏反应": "",
}
HABITS = {
    "吸烟30余年，每日约20支，否认饮酒史": "smoking current 20支 30; alcohol never",
    "吸烟史40年，1包/天，已戒烟5年": "smoking former 1包 40",
    "吸烟20支/日×30年。已戒3年": "smoking former 20支 30",
    "有20年吸烟史，未戒烟": "smoking current 20",
    "饮酒二十年，以白酒为主，每天半斤，已戒酒": "alcohol former 0.5斤 20",
    "饮白酒约250ml/d，吸烟10-20支/天": "alcohol current 250ml; smoking current",
    "每日饮酒二两": "alcohol current 2两",
    "吸烟、饮酒史50年": "smoking current 50; alcohol current 50",
    "无烟酒嗜好": "smoking never; alcohol never",
    "否认吸烟及饮酒史": "smoking never; alcohol never",
    "不吸烟，偶有饮酒": "smoking never; alcohol current",
    "无吸烟史有饮酒史": "smoking never; alcohol current",
    "吸烟史：无 饮酒史：有，10年": "smoking never; alcohol current 10",
    "吸烟(-)，饮酒(+)": "smoking never; alcohol current",
    "吸烟史：吸烟10年": "smoking current 10",
    "曾戒烟2年，后复吸": "smoking current",
    "烟酒不沾": "smoking never; alcohol never",
    "长期饮酒，折合酒精80g/d": "alcohol current 80g",
    "已戒烟、戒酒": "smoking former; alcohol former",
    "Smoking: 1 PPD, quit": "smoking former 1包",
    "3年前戒烟": "smoking former",
    "抽菸30年，菸酒已戒": "smoking former 30; alcohol former",
    "Smoking: 1 PPD for 30 years": "smoking current 1包 30",
    "嘱戒烟、戒酒，避免饮酒。戒烟限酒": "",
    "2天前饮酒后腹痛": "",
    "父亲长期吸烟。有被动吸烟史。饮酒史不详": "",
}


def allergy(row):
    sign = {"present": "", "absent": "-", "possible": "?"}[row["assertion"]]
    return f"{sign}{row['name']}" + (f">{row['reaction']}" if row["reaction"] else "")


def habit(row):
    amount = row["per_day"] and f"{row['per_day']:g}{row['unit']}"
    years = row["years"] and f"{row['years']:g}"
    return " ".join(filter(None, (row["name"], row["status"], amount, years)))


@pytest.mark.parametrize(("text", "expected"), ALLERGIES.items())
def test_allergies(text, expected):
    assert " ".join(map(allergy, tables_of(text)["allergies"].to_pylist())) == expected


@pytest.mark.parametrize(("text", "expected"), HABITS.items())
def test_habits(text, expected):
    assert "; ".join(map(habit, tables_of(text)["habits"].to_pylist())) == expected


@pytest.mark.parametrize(("table", "texts"), [("allergies", ALLERGIES), ("habits", HABITS)])
def test_a_note_gives_the_same_rows_in_any_batch(table, texts):
    def rows(*texts):
        return tables_of(*texts)[table].drop_columns(["doc_id", "entity_id"]).to_pylist()

    assert rows(*texts) == [row for text in texts for row in rows(text)]


@pytest.mark.parametrize(
    ("text", "count"), [("不吸烟，不饮酒", 2), ("饮酒一升", 0), ("吸烟熏之。" + "又方。" * 999, 0)]
)
def test_text_taken_for_tcm_has_habits_only_if_it_is_a_short_modern_history(text, count):
    assert len(tables_of(text, profile="tcm")["habits"]) == count


def test_an_allergy_cites_its_entity_and_leaves_with_it():
    marked, rules = "对{青霉素|drug}、芒果过敏", bundled_rules()
    tables = tables_of(marked)
    assert tables["allergies"]["entity_id"].to_pylist() == [tables["entities"][0][0].as_py(), None]

    batch = find(marked_batch(marked), rules)
    corrected = to_tables(annotate(batch.keep(~batch.are("drug")), rules))
    assert corrected["allergies"]["name"].to_pylist() == ["芒果"]
