import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medner.text.segmentation import as_documents, segment


def view(text, profile="emr"):
    return segment(as_documents([text]), profile=profile).text.string.strip()


@pytest.mark.parametrize(
    ("form", "read"),
    [
        ("既往史：□哮喘 ☑痛风 □肝炎", "既往史:痛风"),
        ("既往史：□哮喘☑痛风□肝炎☑胃炎", "既往史:痛风、胃炎"),
        ("既往史：□ 哮喘 ■ 痛风", "既往史:痛风"),
        ("既往史：☐哮喘 ☒痛风", "既往史:痛风"),
        ("既往史：□哮喘、√痛风、□肝炎。", "既往史:痛风。"),
        ("既往史：○哮喘 ●痛风", "既往史:痛风"),
        ("既往史：哮喘□ 痛风☑ 肝炎□", "既往史:痛风"),
        ("哮喘（ ） 痛风（√） 肝炎（ ）", "痛风"),
        ("[ ] 哮喘\n[x] 痛风", "痛风"),
        ("□恶心，呕吐 ☑头痛 □其他（如眩晕）", "头痛"),
        ("既往史：□哮喘□痛风□肝炎", "既往史:"),
        ("既往史：⬜哮喘 ☑\ufe0f痛风", "既往史:痛风"),
        ("既往史：£哮喘 R痛风", "既往史:痛风"),
        ("症状：口头晕 ☑乏力 口干", "症状:乏力,口干"),
        ("痛风（是□ 否☑）", "痛风(否)"),
        ("病史\t有\t无\n哮喘\t√\n痛风\t\t√\n肝炎\n胃炎\t☐\t☐", "病史 有 无\n哮喘:有\n痛风:无"),
        ("\t否\t是\t\t否\t是\n哮喘\t☑\t☐\t痛风\t☐\t☑", "否 是  否 是\n哮喘:无,痛风:有"),
        ("# 表\n| 病 | 是 | 否 |\n|---|---|---|\n| 哮喘 | | √ |", "表\n病 是 否\n哮喘:无"),
        ("病史 有 无\n哮喘 □ ☑\n痛风 √", "病史 有 无\n哮喘:无"),
        ("☑无发热 ☑咳嗽", "无发热,咳嗽"),
        ("咳嗽：☑无 □有", "咳嗽:无"),
        ("咳嗽 ☑无 □有 发热：□无 ☑有", "咳嗽:无,发热:有"),
        ("咳嗽□无☑有发热☑无□有", "咳嗽:有,发热:无"),
        ("咳嗽：无☑ 有□  发热：无□ 有☑", "咳嗽:无,发热:有"),
        ("是否有哮喘？□是 ☑否", "是否有哮喘:否"),
        ("是否有哮喘？\n□是 ☑否", "是否有哮喘:否"),
        ("胸痛：\n☑无\n□有\n头痛三天", "胸痛:无\n头痛三天"),
        ("过敏史：☑无 □有：青霉素", "过敏史:无"),
        ("过敏史：□无 ☑有（青霉素）", "过敏史:有(青霉素)"),
        ("☑有 □无药物过敏史", "有药物过敏史"),
        ("患者□有 ☑无 发热。", "患者:无发热。"),
        ("□有 ☑无 发热 ☑有 □无 咳嗽", "无发热 ,有咳嗽"),
        ("咳嗽：□无 □有 发热：□无 ☑有", "发热:有"),
        ("疼痛：□轻 □中 □重\n头晕", "头晕"),
        ("胸痛：☐\n头晕", "头晕"),
        ("既往史：□哮喘 □痛风", "既往史:"),
        ("哮喘(×) 痛风(√)", "哮喘:无,痛风"),
        ("(×)哮喘 (√)痛风", "无哮喘,痛风"),
        ("☒哮喘 ☑痛风", "无哮喘,痛风"),
        ("哮喘(X) 痛风(√)", "哮喘:无,痛风"),
        ("(v)哮喘 ( )痛风", "哮喘"),
        ("- [ ] 哮喘\n头晕", "头晕"),
        ("◇哮喘 ◆痛风", "痛风"),
        ("¨哮喘 þ痛风", "痛风"),
        ("黄疸：☑(-) □(+)", "黄疸:(-)"),
        ("哮喘 □Yes ☑No", "哮喘:无"),
        ("症状\t无\t轻\t重\n头痛\t×\n恶心\t\tv", "症状 无 轻 重\n头痛:无\n恶心:有"),
        ("哮喘\t痛风\n否\t是", "痛风\n否 是"),
        ("哮喘：1.无 2.有 [1]", "哮喘:无"),
        ("哮喘 [2] 1.有 2.无 痛风 [1] 1.有 2.无", "哮喘:无 痛风:有"),
        ("哮喘（0=无，1=有）：0", "哮喘:无"),
        ("哮喘：A.有 B.无 （B）", "哮喘:无"),
        ("症状 1无 2头痛 3头晕\n4心悸 □2/□4/□", "症状:头痛、心悸"),
        ("哮喘：①无 ②有\n头晕", "头晕"),
        ("哮喘：0\n痛风：1", "哮喘:无\n痛风:有"),
        ("哮喘：N 痛风：true", "哮喘:无 痛风:有"),
        ("【哮喘】\nfalse\n【过敏史】\n无", "哮喘:无\n【过敏史】\n无"),
        ("哮喘：____ 痛风：有", "痛风:有"),
        ("既往史：哮喘（有、无） 痛风 有/无", "既往史:"),
        ("哮喘（有/无）：有", "哮喘:有"),
        ("患者[无]发热，{否认}哮喘。", "患者无发热,否认哮喘。"),
    ],
)
def test_a_form_says_what_was_chosen(form, read):
    assert view(form) == read


@pytest.mark.parametrize(
    "text",
    [
        *("患者□□,于□年□月入院", "二○一○年患肺炎", "肿块3×4CM,HBSAG( )", "□肿三天", "[1]咳嗽"),
        *("诊断:1.无汗症 2.高血压(2)", "疼痛评分:0 出血量:0", "哮喘[无]痛风[有]", "◆哮喘 ◆痛风"),
    ],
)
def test_other_squares_and_brackets_stay(text):
    assert view(text) == text


def test_a_book_keeps_its_lost_characters_and_a_tcm_form_is_read():
    assert view("□者 □也", "tcm") == "□者 □也"
    assert view("舌质：□淡 ☑红", "tcm") == "舌质:红"


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(
        st.lists(
            st.sampled_from(
                [
                    *"□☑☒√○● ：？，。\n无有痛#|\t、",
                    "(×)",
                    "( )",
                    "1无",
                    "2有",
                    "[1]",
                    ":0",
                    "有/无",
                    "**",
                    "咳嗽",
                    "<br>",
                    "</b>",
                ]
            ),
            max_size=14,
        ).map("".join),
        min_size=1,
        max_size=3,
    ),
    st.sampled_from(["emr", "tcm"]),
)
def test_a_view_keeps_its_order_and_is_the_same_in_any_batch(texts, profile):
    text = segment(as_documents(texts), profile=profile).text
    assert (text.source_index[1:] > text.source_index[:-1]).all()
    alone = (segment(as_documents([each]), profile=profile).text.string for each in texts)
    assert text.string == "".join(alone)
