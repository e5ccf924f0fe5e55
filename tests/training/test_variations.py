from random import Random

from medner.training.bundled.material import apart_from
from medner.training.bundled.variations import mirrored, substituted, unpunctuated
from tests.training.toy import corpus


def example(marked):
    return corpus(marked).examples[0]


def test_mirroring_swaps_sides_and_keeps_labels():
    assert mirrored(example("{左上肺|a}，双侧")) == example("{右下肺|a}，两侧")


def test_labels_follow_their_text_when_punctuation_goes():
    assert unpunctuated(example("，{甲、乙|a}。（{丙|b}）")) == example("{甲乙|a}{丙|b}")


def test_a_substituted_mention_takes_its_inner_labels_with_it():
    given = example("无{{腹|part}痛|symptom}，{胸|part}片")
    (result,) = substituted([given], {"symptom": ["食欲不振"]}, 1.0, Random(0))
    assert result == example("无{食欲不振|symptom}，{胸|part}片")


def test_copies_of_dev_text_are_kept_from_the_teachers():
    held = "".join(map(chr, range(0x4E00, 0x4E40)))
    assert apart_from([corpus(held)], [f"又{held}", "患者咳嗽三天。"]) == ["患者咳嗽三天。"]
