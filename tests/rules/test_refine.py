import pytest

from medner.extractor import shared_extractor
from medner.rules.refine import add_terms, refine_bundled
from medner.settings import Settings
from medner.text.note_sections import Headings, add_note_sections
from tests.helpers import marked_batch, parse_marked


def labels(batch):
    entities = batch.entities
    names = [entities.type_names[number] for number in entities.type]
    return sorted(zip(entities.spans.start, entities.spans.end, names, strict=True))


def refined(marked, profile):
    extractor = shared_extractor(Settings(device="cpu"))
    batch = marked_batch(marked, profile=profile)
    batch = add_note_sections(batch, Headings(extractor.rules["headings"].lists))
    return labels(refine_bundled(extractor.attach_features(batch), extractor.rules))


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("行{“胃切除术|procedure}”", "行“{胃切除术|procedure}”"),
        ("(即{顺铂)|drug}", "(即{顺铂|drug})"),
        ("{根治术(全胃|procedure})后", "{根治术(全胃)|procedure}后"),
        ("({直肠)腺癌|disease}", "{(直肠)腺癌|disease}"),
        ("甲{，|drug}乙", "甲，乙"),
        ("{{胃|body_part}癌|disease}", "{胃癌|disease}"),
        ("{{腹|body_part}痛|symptom}", "{{腹|body_part}痛|symptom}"),
        ("{{血小板|exam}|lab_test}", "{血小板|lab_test}"),
        ("予以吸氧", "予以{吸氧|treatment}"),
        ("今晨，意识障碍。", "今晨，{意识障碍|symptom}。"),
        ("食物不宜坚硬", "食物不宜坚硬"),
        ("血糖7.8，血糖稳定", "{血糖|lab_test}7.8，血糖稳定"),
        ("CK20", "CK20"),
        ("心{律齐|symptom}，瞳孔{正大等圆|symptom}", "心律齐，瞳孔正大等圆"),
        ("{胃|body_part}纳可，{律|exam}齐，{胃|body_part}大", "胃纳可，律齐，{胃|body_part}大"),
        ("心{律不齐|symptom}，胸廓{不对称|symptom}", "心{律不齐|symptom}，胸廓{不对称|symptom}"),
        ("{输血|treatment}史：否认{输血|treatment}史", "输血史：否认{输血|treatment}史"),
        ("一、{查体|exam}：{血压|exam}高", "一、查体：{血压|exam}高"),
        ("主诉 {咳嗽|symptom}", "主诉 {咳嗽|symptom}"),
        ("{高血压|disease}：无", "{高血压|disease}：无"),
    ],
)
def test_the_bundled_models_entities_are_settled(given, expected):
    assert refined(given, "emr") == sorted(parse_marked(expected)[1])


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("{头痛|symptom}", "{{头|body_part}痛|symptom}"),
        ("{心下痞|symptom}", "{{心下|body_part}痞|symptom}"),
        ("去心，空心服之耳", "去心，空心服之耳"),
        ("{恶心|symptom}，{气不足|symptom}", "{恶心|symptom}，{气不足|symptom}"),
        ("{足太阳病|disease}", "{足太阳病|disease}"),
        ("敷{脐|body_part}", "敷{脐|body_part}"),
    ],
)
def test_a_body_part_in_a_classic_lies_in_a_finding_or_is_the_models(given, expected):
    assert refined(given, "tcm") == sorted(parse_marked(expected)[1])


@pytest.mark.parametrize(
    ("found", "terms", "expected"),
    [
        ("甲乙丙", "{甲乙|drug}丙", "{甲乙|drug}丙"),
        ("{甲|drug}乙丙", "{甲乙|drug}丙", "{甲乙|drug}丙"),
        ("{甲乙丙|disease}", "甲{乙丙|disease}", "{甲乙丙|disease}"),
        ("{甲|body_part}乙丙", "{甲乙|symptom}丙", "{{甲|body_part}乙|symptom}丙"),
        ("甲乙{丙|药物}", "{甲乙|drug}丙", "{甲乙|药物}{丙|药物}"),
    ],
)
def test_a_users_terms_join_the_models_entities(found, terms, expected):
    batch = add_terms(marked_batch(found), marked_batch(terms).entities)
    assert labels(batch) == sorted(parse_marked(expected)[1])
