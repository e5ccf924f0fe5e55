import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.rules.meaning import tables_of


def tumours(*marked):
    return tables_of(*marked)["tumours"].to_pylist()


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("左乳癌术后。", {"site": "左乳", "side": "left", "histology": None, "size_mm": None}),
        ("（胃角）隆起型低分化腺癌", {"site": "胃角", "histology": "腺癌", "grade": "低分化"}),
        ("肺癌。病理：左肺下叶小细胞癌", {"site": "左肺下叶", "histology": "小细胞癌"}),
        ("肠癌。腹腔镜辅助下直肠癌根治术", {"site": "直肠"}),
        ("双侧卵巢高级别浆液性癌 FIGO ⅢC", {"side": "both", "grade": "高级别", "stage": "IIIC"}),
        ("结肠腺癌，部分为印戒细胞癌", {"histology": "腺癌"}),
        ("喉癌(ypT1bN2aM0，Ⅳa期)", {"t": "T1b", "n": "N2a", "m": "M0", "stage": "IVA"}),
        ("宫颈鳞癌Ib1期，切口I期愈合", {"stage": "IB1", "histology": "鳞癌"}),
        ("卵巢腺癌(包含移行细胞癌成分)Ic3期", {"stage": "IC3", "histology": "腺癌"}),
        ("肺腺癌cT2N3M1b(骨)IV期", {"m": "M1b", "stage": "IV"}),
        ("胸腔镜下左肺上叶切除，病理：鳞癌", {"site": "左肺上叶"}),
        ("直肠癌。病理：大肠管状腺癌", {"site": "直肠", "histology": "管状腺癌"}),
        ("宫颈癌。病理：(子宫)鳞癌", {"site": "宫颈", "histology": "鳞癌"}),
        ("小肠淋巴瘤。脾内结节，考虑淋巴瘤", {"site": "小肠"}),
        ("(卵巢肿物穿刺，病理号123)：腺癌", {"site": "卵巢"}),
        ("胸腺瘤B3型", {"site": "胸腺"}),
        ("诊为Ⅳ期胃癌", {"stage": "IV"}),
        ("术中见胃窦肿物，约5×4cm。病理：胃窦腺癌，大小4×3cm", {"size_mm": 40}),
        ("左乳见软组织信号肿块，大小约5.4cm。左乳癌", {"size_mm": 54}),
        ("胃底、体腺癌", {"site": "胃底、体"}),
        ("肾癌，高血压II期，MRI示T2高信号", {"stage": None, "t": None}),
        ("右肾上极见肿块，约32mm×4.1cm。右肾癌可能。", {"size_mm": 41, "assertion": "possible"}),
        ("直肠癌。直肠肿物下缘距肛缘6cm，大小3*2cm", {"size_text": "3*2cm", "size_mm": 30}),
        ("右肺癌术后。右肺中叶结节，直径4mm。", {"site": "右肺", "size_text": None}),
        ("胰头占位，考虑恶性。", {"site": "胰头", "assertion": "possible"}),
        ("胃癌。淋巴结转移(3/20)：小弯3/12，大弯0/8", {"nodes_positive": 3, "nodes_examined": 20}),
        ("胃癌。淋巴结：小弯2/9；大弯0/9", {"nodes_positive": 2, "nodes_examined": 18}),
        ("胃癌。小弯淋巴结7枚，大弯4枚，均未见转移", {"nodes_positive": 0, "nodes_examined": 11}),
        ("远端胃癌根治术。病理：胃窦腺癌", {"site": "胃窦"}),
        ("(降结肠)：大肠管状腺癌", {"site": "降结肠", "histology": "管状腺癌"}),
        (
            "膀胱肿瘤电切。病理：非浸润性泌尿上皮癌",
            {"site": "膀胱", "histology": "非浸润性泌尿上皮癌"},
        ),
        ("(腋窝淋巴结)滤泡性淋巴瘤，Ann Arbor Ⅲ期", {"site": "腋窝淋巴结", "stage": "III"}),
        ("左肝肝细胞癌，右肝肝细胞癌", {"side": "both"}),
        ("胸部CT示左肺肿块，约25mm。左肺腺癌", {"size_mm": 25}),
        ("左肺癌累及胸壁", {"site": "左肺"}),
        ("肾癌，pT1a。淋巴结检出9枚，转移2枚", {"t": "T1a", "nodes_positive": 2}),
        (
            "肿瘤部位：盲肠\n肿瘤大小：3×2cm\n类型：腺癌\n分级：中分化",
            {"site": "盲肠", "size_mm": 30, "grade": "中分化"},
        ),
        ("右肺中叶结节，考虑肺癌", {"site": "右肺中叶"}),
        ("左乳癌。左乳内下象限见肿块，约2cm", {"site": "左乳", "size_mm": 20}),
        ("胃癌。胃角见肿物，约2cm", {"site": "胃角"}),
        ("<左肾>透明细胞癌", {"site": "左肾"}),
        ("(直肠)绒毛状腺瘤，局灶癌变", {"site": "直肠"}),
        ("胸水查见腺癌，考虑来源于肺", {"site": "肺", "histology": "腺癌"}),
        ("盲肠肿物，病理：大肠腺癌", {"site": "盲肠"}),
        ("左卵巢畸胎癌", {"site": "左卵巢"}),
        ("宫颈癌，侵至1/2处，淋巴结0/8", {"nodes_examined": 8}),
        ("肺癌伴纵隔淋巴结转移", {"site": "肺"}),
        ("胃癌伴淋巴结转移，Ⅲ期", {"stage": "III"}),
        ("乳腺癌。淋巴结待查，CK5/6(-)，2021/3/4复查", {"nodes_examined": None}),
    ],
)
def test_one_primary_tumour(text, wanted):
    (row,) = tumours(text)
    assert row["role"] == "primary"
    assert {column: row[column] for column in wanted} == wanted


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("结肠癌伴肝、左肺多发转移", ["肝", "左肺"]),
        ("肺癌脑转移。肝脏未见转移。", ["脑"]),
        ("肺癌转移，已转移至右肾上腺", ["右肾上腺"]),
        ("肝、纵隔及右肺门淋巴结转移", ["肝", "纵隔及右肺门淋巴结"]),
        ("1.肾囊肿 2.双肺多发结节，较前增大，考虑转移", ["双肺"]),
        ("胸骨、腰2、3椎体骨质破坏，转移可能", ["胸骨", "腰2、3椎体"]),
        ("肝转移。肝右叶转移瘤同前。", ["肝右叶"]),
        ("行子宫、阑尾、盆腔转移灶切除术", ["盆腔"]),
        ("上腹不适，胸腹部CT提示肝内结节，考虑转移", ["肝"]),
        ("结肠腺癌。(肝)腺癌，符合肠癌转移", ["肝"]),
        ("肺癌。肾上腺结节，转移？", ["肾上腺"]),
        ("肝转移。肝S2、7结节，考虑转移", ["肝S2、7"]),
        ("股骨、髋骨病灶，考虑骨转移", ["股骨", "髋骨"]),
        ("多发骨质破坏，考虑转移", ["骨"]),
        ("脾内结节，左肾结节，考虑转移", ["脾", "左肾"]),
        ("(腹壁结节)脂肪组织中见腺癌转移", ["腹壁"]),
        ("肝内结节，未除外转移", ["肝"]),
        ("胸7、腰2、腰4椎体转移", ["胸7、腰2、腰4椎体"]),
        ("左肺不张、胸膜转移", ["胸膜"]),
        ("腹膜后淋巴结肿大，考虑转移性淋巴结", ["腹膜后淋巴结"]),
        ("(右锁骨上)淋巴结转移性鳞癌", ["右锁骨上"]),
        ("卵巢癌。阑尾及大网膜组织查见癌", ["阑尾", "大网膜"]),
        ("行子宫、盆腔转移灶、直肠转移灶切除术", ["盆腔", "直肠"]),
        ("转移性右下腹痛，谷氨酰转移酶升高", []),
    ],
)
def test_sites_of_metastasis(text, wanted):
    assert [row["site"] for row in tumours(text) if row["role"] == "metastasis"] == wanted


@pytest.mark.parametrize(
    "text",
    [
        "父亲患{肝癌|disease}。",
        "否认胃癌史。",
        "血管瘤？肝癌？",
        "肺癌待排",
        "胃息肉切除，告知有恶变可能",
        "平滑肌瘤与食管癌鉴别",
        "行肠癌筛查",
        "癌胚抗原正常，血CA 2.1，CA125升高。",
    ],
)
def test_no_tumour_of_the_patients(text):
    assert tumours(text) == []


@pytest.mark.parametrize(
    ("opening", "wanted"),
    [
        ("", [("纵隔淋巴结", True), ("腹膜后淋巴结", False)]),
        ("患者CT示", [("腹膜后淋巴结", False)]),
    ],
)
def test_regional_nodes_have_a_row_only_in_a_scans_report(opening, wanted):
    _, *nodes = tumours(f"{opening}肺癌，强化不均，纵隔淋巴结转移。腹膜后淋巴结转移。")
    assert [(row["site"], row["is_regional"]) for row in nodes] == wanted


def test_a_specimen_from_a_metastasis_is_no_second_primary():
    rows = tumours("病理：右卵巢腺癌。诊断：胃癌伴卵巢转移。")
    assert [(r["role"], r["site"]) for r in rows] == [("primary", "胃"), ("metastasis", "卵巢")]


def test_a_leukaemia_is_not_the_histology_of_a_carcinoma():
    rows = tumours("胃癌术后。现确诊急性髓系白血病。")
    assert [(r["site"], r["histology"]) for r in rows] == [("胃", None), (None, "急性髓系白血病")]


def test_two_primaries_keep_their_own_cells():
    rows = tumours("左肺腺癌，pT1N0M0。右肺鳞癌，pT2N1M0。")
    assert [(r["site"], r["histology"], r["t"]) for r in rows] == [
        ("左肺", "腺癌", "T1"),
        ("右肺", "鳞癌", "T2"),
    ]


PIECES = "左 右肺 肝 腺 癌 转移 淋巴结 、 ， 。 ( ) 1 2/9 3cm 肿块 考虑 T2N0 术后 及 Ca \r\n"
TEXTS = st.lists(st.sampled_from(PIECES.split(" ")), max_size=10).map("".join)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(TEXTS, TEXTS)
def test_a_note_gives_the_same_rows_in_any_batch(first, second):
    def cells(rows):
        return [{**row, "doc_id": None, "entity_id": None} for row in rows]

    assert cells(tumours(first, second)) == cells(tumours(first) + tumours(second))
